// Spends its time in code that V8 compiles.
function isPrime(number) {
  for (let factor = 2; factor * factor <= number; factor++) if (number % factor === 0) return false;
  return true;
}

function countPrimes(limit) {
  let count = 0;
  for (let number = 2; number < limit; number++) if (isPrime(number)) count++;
  return count;
}

console.log(countPrimes(700000));
