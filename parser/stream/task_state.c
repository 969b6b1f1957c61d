/* Decoding prev_state. */
#include "parser/stream/task_state.h"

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

uint32_t tl_state_of_bits(int64_t bits, int kernel) {
    /* The character of each bit, from the lowest. */
    const char *layout = kernel >= TL_KERNEL(4, 14)  ? "SDTtXZPI+"
                         : kernel >= TL_KERNEL(4, 8) ? "SDTtXZxKWPN +"
                                                     : "SDTtXZxKWPN+";
    if (kernel >= TL_KERNEL(4, 14) && (bits & 0xFE00)) return TL_STATE_INVALID;
    char letters[16];
    size_t count = 0;
    for (int bit = 0; layout[bit]; bit++)
        if (bits >> bit & 1) letters[count++] = layout[bit];
    return tl_state_of_letters((tl_str){letters, count});
}
