/* Decoding prev_state. */
#include "parser/stream/task_state.h"

#include "parser/base/number.h"

#include <ctype.h>

uint32_t tl_state_of_letters(tl_str letters) {
    uint32_t state = 0;
    int count = 0;
    for (const char *letter = "SDTtXZPxKWNI"; letters.len && *letter && count < 3; letter++)
        if (memchr(letters.at, *letter, letters.len)) state |= (uint32_t)*letter << 8 * count++;
    if (state == ('D' | 'N' << 8)) return 'I'; /* as later kernels call it */
    if (state) return state;
    return letters.len && memchr(letters.at, '+', letters.len) ? TL_STATE_PREEMPTED
                                                               : TL_STATE_RUNNABLE;
}

int tl_kernel_of_release(tl_str release) {
    int64_t major, minor;
    if (!tl_parse_decimal(tl_str_cut(&release, '.'), &major)) return 0;
    size_t digits = 0;
    while (digits < release.len && isdigit((unsigned char)release.at[digits])) digits++;
    if (!tl_parse_decimal((tl_str){release.at, digits}, &minor)) return 0;
    return major > 0 && major < 1000 && minor < 1000 ? (int)TL_KERNEL(major, minor) : 0;
}

uint32_t tl_state_of_bits(int64_t bits, int kernel) {
    /* The character of each bit, from the lowest. */
    const char *layout = "SDTtXZxKWPN+";
    if (kernel >= TL_KERNEL(4, 8)) layout = "SDTtXZxKWPN +";
    if (kernel >= TL_KERNEL(4, 14)) layout = "SDTtXZPI+";
    if (kernel >= TL_KERNEL(4, 14) && (bits & 0xFE00)) return TL_STATE_INVALID;
    if (!(bits & ~3) && bits != 3) return (uint32_t) "RSD"[bits]; /* nearly every switch */
    char letters[16];
    size_t count = 0;
    for (int bit = 0; layout[bit]; bit++)
        if (bits >> bit & 1) letters[count++] = layout[bit];
    return tl_state_of_letters((tl_str){letters, count});
}
