// Spends its time in instances of a generic function, in formatting and in the allocator.
use std::hint::black_box;

#[inline(never)]
fn checksum<T: Copy + Into<u64>>(values: &[T]) -> u64 {
    values.iter().fold(7, |sum, &value| (sum * 31 + value.into()) % 1_000_003)
}

#[inline(never)]
fn spell(number: u32) -> String {
    format!("{number:>12} {number:x}")
}

fn main() {
    let wide: Vec<u32> = (0..40).collect();
    let mut sum = 0;
    for number in 0..200_000 {
        sum += checksum(spell(number).as_bytes()) + checksum(black_box(&wide));
    }
    println!("{sum}");
}
