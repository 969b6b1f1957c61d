/* Filling and ordering batches. */
#include "parser/stream/batch.h"

#include "parser/base/limits.h"

#include <stdlib.h>

_Static_assert(sizeof(tl_record) <= sizeof(tl_field_value), "a record takes the place of one slot");

uint8_t *tl_batch_read(tl_batch *batch, const tl_input *input, uint64_t offset, size_t len) {
    if (!TL_RESERVE(batch->ctx, &batch->bytes, len + TL_SLACK)) return NULL;
    uint8_t *bytes = batch->bytes.at;
    memset(bytes + len, 0, TL_SLACK);
    return tl_window_read(batch->ctx, batch->window, input, offset, len, bytes) ? bytes : NULL;
}

bool tl_batch_grow(tl_batch *batch, size_t len) {
    return TL_RESERVE(batch->ctx, &batch->events, len + sizeof(tl_field_value));
}

void *tl_batch_record(tl_batch *batch, int64_t ts, tl_record_fn *import, size_t size) {
    void *data = tl_arena_alloc(batch->ctx, &batch->arena, size);
    if (!data || !tl_batch_record_of(batch, ts, import, data)) return NULL;
    return memset(data, 0, size);
}

static const tl_event *event_at(const tl_batch *batch, size_t offset) {
    return (const tl_event *)(batch->events.at + offset);
}

static int by_time_and_place(const void *left, const void *right) {
    const tl_event *a = *(const tl_event *const *)left, *b = *(const tl_event *const *)right;
    return a->ts < b->ts || (a->ts == b->ts && a < b) ? -1 : 1;
}

/* Sorts the events from `begin` on, stably. */
static bool reorder(tl_batch *batch, size_t begin, size_t count) {
    TL_AUTO const tl_event **order = tl_array(batch->ctx, count, sizeof *order);
    TL_AUTO char *sorted = tl_array(batch->ctx, batch->events.len - begin, 1);
    if (!order || !sorted) return false;
    for (size_t i = 0, at = begin; i < count; at += tl_event_size(order[i++]->width))
        order[i] = event_at(batch, at);
    qsort(order, count, sizeof *order, by_time_and_place);
    for (size_t i = 0, at = 0; i < count; at += tl_event_size(order[i++]->width))
        memcpy(sorted + at, order[i], tl_event_size(order[i]->width));
    batch->last_ts = order[count - 1]->ts;
    memcpy(batch->events.at + begin, sorted, batch->events.len - begin);
    return true;
}

static bool sort_from(tl_batch *batch, size_t begin) {
    int64_t first_ts = batch->segment->first_ts;
    if (!batch->disordered && first_ts >= 0 && batch->last_ts <= TL_MAX_TS) return true;
    size_t count = 0;
    for (size_t at = begin; at < batch->events.len; count++) {
        const tl_event *ev = event_at(batch, at);
        /* The scan saw other times here, so these are other bytes. */
        if (ev->ts < first_ts || ev->ts < 0 || ev->ts > TL_MAX_TS)
            return tl_fail(batch->ctx, TL_BAD_TRACE, "the file changed while it was being read");
        at += tl_event_size(ev->width);
    }
    return reorder(batch, begin, count);
}

bool tl_batch_end_part(tl_batch *batch, uint32_t queue) {
    size_t begin = batch->parts.len ? batch->parts.at[batch->parts.len - 1].end : 0;
    if (begin < batch->events.len) {
        if (!sort_from(batch, begin)) return false;
        tl_batch_part part = {batch->events.len, batch->last_ts, queue};
        if (!TL_PUSH(batch->ctx, &batch->parts, part)) return false;
    }
    batch->last_ts = batch->segment->first_ts;
    batch->disordered = false;
    return true;
}
