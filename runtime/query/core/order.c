/* A radix sort, and selection. */
#include "runtime/query/core/order.h"

#include "parser/base/hash.h"

enum { FEW = 48, DIGIT_BITS = 11, SHORT_DIGIT_BITS = 8, SHORT = 4096 };

int tl_str_compare(tl_str a, tl_str b) {
    int order = memcmp(a.at, b.at, TL_MIN(a.len, b.len));
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

typedef struct {
    int64_t *keys;
    int32_t *rows;
} keyed;

static void insertion_sort(keyed list, size_t len) {
    for (size_t i = 1; i < len; i++) {
        int64_t key = list.keys[i];
        int32_t row = list.rows[i];
        size_t at = i;
        for (; at > 0 && list.keys[at - 1] > key; at--) {
            list.keys[at] = list.keys[at - 1];
            list.rows[at] = list.rows[at - 1];
        }
        list.keys[at] = key;
        list.rows[at] = row;
    }
}

/* One stable pass, by the digit `(key - least) >> shift & mask`. */
static void distribute(keyed from, keyed to, size_t len, uint64_t least, int shift, size_t mask) {
    uint32_t next[1 << DIGIT_BITS];
    memset(next, 0, (mask + 1) * sizeof *next);
    for (size_t i = 0; i < len; i++) next[(from.keys[i] - least) >> shift & mask]++;
    for (uint32_t digit = 0, start = 0; digit <= mask; digit++) {
        uint32_t count = next[digit];
        next[digit] = start;
        start += count;
    }
    for (size_t i = 0; i < len; i++) {
        uint32_t at = next[(from.keys[i] - least) >> shift & mask]++;
        to.keys[at] = from.keys[i];
        to.rows[at] = from.rows[i];
    }
}

static bool radix_sort(tl_ctx *ctx, keyed list, size_t len) {
    int64_t least = list.keys[0];
    uint64_t varying = 0;
    for (size_t i = 0; i < len; i++) least = TL_MIN(least, list.keys[i]);
    for (size_t i = 0; i < len; i++) varying |= list.keys[i] - (uint64_t)least;

    TL_AUTO int64_t *spare_keys = tl_array(ctx, len, sizeof *spare_keys);
    TL_AUTO int32_t *spare_rows = tl_array(ctx, len, sizeof *spare_rows);
    if (!spare_keys || !spare_rows) return false;
    keyed from = list, to = {spare_keys, spare_rows};
    int bits = len < SHORT ? SHORT_DIGIT_BITS : DIGIT_BITS;
    size_t mask = ((size_t)1 << bits) - 1;
    for (int shift = 0; shift < 64 && tl_ctx_ok(ctx); shift += bits) {
        if (!(varying >> shift & mask)) continue;
        distribute(from, to, len, least, shift, mask);
        keyed sorted = to;
        to = from;
        from = sorted;
    }
    if (from.keys != list.keys) {
        memcpy(list.keys, from.keys, len * sizeof *list.keys);
        memcpy(list.rows, from.rows, len * sizeof *list.rows);
    }
    return tl_ctx_ok(ctx);
}

bool tl_sort_keys(tl_ctx *ctx, int64_t *keys, int32_t *rows, size_t len) {
    size_t sorted = 1;
    while (sorted < len && keys[sorted - 1] <= keys[sorted]) sorted++;
    if (sorted >= len) return true;
    if (len > FEW) return radix_sort(ctx, (keyed){keys, rows}, len);
    insertion_sort((keyed){keys, rows}, len);
    return true;
}

/* Moves the keys up to `limit` to the front, without a branch to mispredict, and counts them. */
static size_t partition(int64_t *keys, size_t len, int64_t limit) {
    size_t low = 0;
    for (size_t i = 0; i < len; i++) {
        int64_t key = keys[i];
        keys[i] = keys[low];
        keys[low] = key;
        low += key <= limit;
    }
    return low;
}

/* Pivots are drawn with the hash seed, so no input is reliably slow. Among many keys, that of a
 * sample which lies a little past the rank, towards the middle, leaves the least to do. */
static int64_t pivot_for(const int64_t *keys, size_t len, size_t rank, uint64_t round) {
    enum { SAMPLE = 255, PAST = 12, MANY = 32 * SAMPLE };
    if (len < MANY) return keys[(tl_hash_int(round) >> 32) % len];
    int64_t sample[SAMPLE];
    for (size_t i = 0; i < SAMPLE; i++)
        sample[i] = keys[(tl_hash_int(round * SAMPLE + i) >> 32) % len];
    size_t place = rank * SAMPLE / len;
    return tl_select_key(sample, SAMPLE, rank < len / 2 ? place + PAST : place - PAST);
}

int64_t tl_select_key(int64_t *keys, size_t len, size_t rank) {
    for (uint64_t round = 0; len > 1; round++) {
        int64_t pivot = pivot_for(keys, len, rank, round);
        size_t through = partition(keys, len, pivot);
        if (rank >= through) {
            keys += through;
            len -= through;
            rank -= through;
        } else if (through < len) {
            len = through;
        } else { /* the pivot is the greatest, so only setting its equals apart gains anything */
            len = pivot == INT64_MIN ? 0 : partition(keys, len, pivot - 1);
            if (rank >= len) return pivot;
        }
    }
    return keys[0];
}
