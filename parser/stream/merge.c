/* A stretch has a few dozen sorted runs and some thousand events. A radix sort of their times takes
 * the same time however the runs interleave. It is stable, so laying the runs out by queue and
 * segment settles the ties. It takes only two digits, the leading ones, which tell nearly all
 * events apart; the few that are *close* are then compared. */
#include "parser/stream/merge.h"

#include "parser/base/platform.h"

#include <stdlib.h>

enum {
    PLACE_BITS = 32, /* of a key, below its digits */
    DIGIT_BITS = 10, /* the counts of both digits fit the first-level cache */
    DIGITS = 1 << DIGIT_BITS,
};

typedef struct {
    uint32_t low[DIGITS], high[DIGITS];
} digit_counts;

void tl_merge_free(tl_merge *merge) {
    tl_unref(merge->runs.at);
    tl_unref(merge->unsorted.at);
    tl_unref(merge->queues.at);
    tl_unref(merge->keys.at);
    tl_unref(merge->spare_keys.at);
}

static int by_queue_and_segment(const void *left, const void *right) {
    const tl_run *a = *(const tl_run *const *)left, *b = *(const tl_run *const *)right;
    if (a->queue != b->queue) return a->queue < b->queue ? -1 : 1;
    return a->batch->segment < b->batch->segment ? -1 : 1;
}

/* Lists the runs in the order of a tie, and makes room for their events. */
static bool take_runs(tl_ctx *ctx, tl_merge *merge, const tl_run *runs) {
    size_t most = 0;
    merge->runs.len = 0;
    for (const tl_run *run = runs; run; run = run->next) {
        if (!TL_PUSH(ctx, &merge->runs, run)) return false;
        most += (size_t)(run->end - run->begin) / tl_event_size(0);
    }
    if (most > UINT32_MAX) return tl_fail(ctx, TL_NO_MEMORY, "too many events overlap in time");
    if (runs) qsort(merge->runs.at, merge->runs.len, sizeof(tl_run *), by_queue_and_segment);
    return TL_RESERVE(ctx, &merge->unsorted, most) && TL_RESERVE(ctx, &merge->queues, most) &&
           TL_RESERVE(ctx, &merge->keys, most) && TL_RESERVE(ctx, &merge->spare_keys, most);
}

static size_t low_digit(uint64_t key) { return key >> PLACE_BITS & (DIGITS - 1); }
static size_t high_digit(uint64_t key) { return key >> (PLACE_BITS + DIGIT_BITS); }
static uint32_t place_of(uint64_t key) { return (uint32_t)key; }

static void prefetch_start(const tl_run *run) {
    for (const char *at = run->begin; at < TL_MIN(run->end, run->begin + 768); at += 64)
        __builtin_prefetch(at);
}

/* Lists the events with their keys, and counts the digits. */
static void gather(tl_merge *merge, digit_counts *counts) {
    int64_t earliest = INT64_MAX, latest = 0;
    TL_EACH (run, &merge->runs) {
        earliest = TL_MIN(earliest, tl_event_at((*run)->begin)->ts);
        latest = TL_MAX(latest, (*run)->last_ts);
    }
    const int bits = 64 - __builtin_clzll((uint64_t)(latest - earliest) | 1);
    const int shift = TL_MAX(bits - 2 * DIGIT_BITS, 0);

    const tl_event **unsorted = merge->unsorted.at;
    uint32_t *queues = merge->queues.at;
    uint64_t *keys = merge->keys.at, count = 0;
    TL_EACH (run, &merge->runs) {
        uint32_t queue = (*run)->queue;
        if (run + 1 < merge->runs.at + merge->runs.len) prefetch_start(run[1]);
        for (const char *at = (*run)->begin, *end = (*run)->end; at < end; count++) {
            uint64_t digits = (uint64_t)(tl_event_at(at)->ts - earliest) >> shift;
            counts->low[digits % DIGITS]++;
            counts->high[digits / DIGITS]++;
            keys[count] = digits << PLACE_BITS | count;
            unsorted[count] = tl_event_at(at);
            queues[count] = queue;
            __builtin_prefetch(at + 768); /* each event's place depends on the one before */
            __builtin_prefetch(at + 768 + 64);
            at = tl_event_after(at);
        }
    }
    merge->keys.len = count;
}

/* Sorts the keys by their digits, stably. */
static void sort_keys(tl_merge *merge, digit_counts *places) {
    uint32_t low_before = 0, high_before = 0;
    for (size_t digit = 0; digit < DIGITS; digit++) {
        uint32_t low = places->low[digit], high = places->high[digit];
        places->low[digit] = low_before;
        places->high[digit] = high_before;
        low_before += low;
        high_before += high;
    }
    const size_t count = merge->keys.len;
    uint64_t *keys = merge->keys.at, *spare = merge->spare_keys.at;
    for (size_t i = 0; i < count; i++) spare[places->low[low_digit(keys[i])]++] = keys[i];
    for (size_t i = 0; i < count; i++) keys[places->high[high_digit(spare[i])]++] = spare[i];
}

static uint32_t queue_at(const tl_merge *merge, size_t at) {
    return merge->queues.at[place_of(merge->keys.at[at])];
}

static const tl_event *event_at(const tl_merge *merge, size_t at) {
    return merge->unsorted.at[place_of(merge->keys.at[at])];
}

static int by_time_and_place(const void *left, const void *right, void *merge) {
    const tl_event **unsorted = ((const tl_merge *)merge)->unsorted.at;
    uint32_t a = place_of(*(const uint64_t *)left), b = place_of(*(const uint64_t *)right);
    if (unsorted[a]->ts != unsorted[b]->ts) return unsorted[a]->ts < unsorted[b]->ts ? -1 : 1;
    return a < b ? -1 : 1;
}

/* Sorts the keys in [begin, end), which are close, by their exact times. Most often they are two.
 */
static void order_close(tl_merge *merge, size_t begin, size_t end) {
    enum { FEW = 16 };
    uint64_t *keys = merge->keys.at;
    if (end - begin > FEW) {
        tl_platform_sort(keys + begin, end - begin, sizeof *keys, by_time_and_place, merge);
        return;
    }
    for (size_t next = begin + 1; next < end; next++) {
        uint64_t key = keys[next];
        int64_t ts = event_at(merge, next)->ts;
        size_t at = next;
        for (; at > begin && event_at(merge, at - 1)->ts > ts; at--) keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

/* Moves the events of `last_queue` to the front of the tie in [begin, end). Returns the queue of
 * the last one then that is not aside. */
static uint32_t order_tie(const tl_merge *merge, size_t begin, size_t end, uint32_t last_queue,
                          const tl_event **events) {
    const tl_event **out = events + begin;
    uint32_t latest = last_queue;
    for (size_t at = begin; at < end; at++)
        if (queue_at(merge, at) == last_queue) *out++ = event_at(merge, at);
    for (size_t at = begin; at < end; at++) {
        uint32_t queue = queue_at(merge, at);
        if (queue == last_queue) continue;
        *out++ = event_at(merge, at);
        if (queue != TL_QUEUE_ASIDE) latest = queue;
    }
    return latest;
}

/* The queue of the last event in [begin, end) that is not aside, or else `before`. */
static uint32_t last_queue_in(const tl_merge *merge, size_t begin, size_t end, uint32_t before) {
    for (size_t at = end; at > begin; at--)
        if (queue_at(merge, at - 1) != TL_QUEUE_ASIDE) return queue_at(merge, at - 1);
    return before;
}

/* How far the order of ties is settled, and the queue of the event before that place. */
typedef struct {
    size_t end;
    uint32_t last_queue;
} settled;

/* False if the first tie in [begin, end) depends on a queue that is unknown. */
static bool order_ties(const tl_merge *merge, size_t begin, size_t end, settled *done,
                       const tl_event **events) {
    for (size_t at = begin, next; at < end; at = next) {
        next = at + 1;
        while (next < end && event_at(merge, next)->ts == event_at(merge, at)->ts) next++;
        if (queue_at(merge, at) == queue_at(merge, next - 1)) continue; /* all are of that one */
        uint32_t before = last_queue_in(merge, done->end, at, done->last_queue);
        if (before == TL_QUEUE_UNKNOWN) return false;
        *done = (settled){next, order_tie(merge, at, next, before, events)};
    }
    return true;
}

static bool are_close(uint64_t key, uint64_t other) { return (key ^ other) >> PLACE_BITS == 0; }

static bool list_in_order(tl_merge *merge, bool sticky, uint32_t last_queue, tl_merged *merged) {
    const size_t count = merge->keys.len;
    const uint64_t *keys = merge->keys.at;
    const tl_event **unsorted = merge->unsorted.at, **events = merged->events.at;
    settled done = {0, last_queue};
    for (size_t at = 0; at < count;) {
        for (; at + 1 < count && !TL_UNLIKELY(are_close(keys[at], keys[at + 1])); at++)
            events[at] = unsorted[place_of(keys[at])];
        size_t end = at + 1;
        while (end < count && are_close(keys[at], keys[end])) end++;
        order_close(merge, at, end);
        for (size_t i = at; i < end; i++) events[i] = event_at(merge, i);
        if (sticky && !order_ties(merge, at, end, &done, events)) return false;
        at = end;
    }
    merged->events.len = count;
    merged->last_queue = last_queue_in(merge, done.end, count, done.last_queue);
    return true;
}

bool tl_merge_runs(tl_ctx *ctx, tl_merge *merge, const tl_run *runs, bool sticky,
                   uint32_t last_queue, tl_merged *merged) {
    if (!take_runs(ctx, merge, runs)) return false;
    digit_counts counts = {0};
    gather(merge, &counts);
    if (merge->runs.len > 1) sort_keys(merge, &counts);
    return TL_RESERVE(ctx, &merged->events, merge->keys.len) &&
           list_in_order(merge, sticky, last_queue, merged);
}
