/* The payloads that wait for their place in time. An app's trace has millions of a few bytes each,
 * so the scan keeps little of them. Neighbours that agree in all but their time and position form a
 * *run*, in which each is a *step* from the one before. */
#ifndef TL_PACKETS_QUEUE_H
#define TL_PACKETS_QUEUE_H

#include "parser/packets/interned.h"
#include "parser/stream/stream.h"

/* An offset with this bit is in the spool of inflated packets, and not in the file. */
#define TL_INFLATED (UINT64_C(1) << 63)

/* A payload that is imported at its place in time. */
typedef struct {
    int64_t ts;
    uint64_t place, offset;
    uint32_t len;
    tl_generation generation;
    const struct tl_payload_def *def;
    tl_generation defaults; /* as its sequence had them */
    uint32_t stretch;
} tl_timed_payload;

enum { TL_LATER_BITS = 36, TL_GAP_BITS = 10, TL_LEAD_BITS = 7, TL_LEN_BITS = 11 };

/* A payload that is too large or too far for one starts another run. */
typedef struct {
    int64_t later : TL_LATER_BITS; /* in nanoseconds */
    uint64_t gap : TL_GAP_BITS;    /* the bytes between the two */
    uint64_t lead : TL_LEAD_BITS;  /* the bytes of its packet before it, unless that is inflated */
    uint64_t len : TL_LEN_BITS;
} tl_payload_step;

typedef struct {
    tl_timed_payload first;
    size_t first_step;
    uint32_t steps;
    bool ends_segment;
} tl_payload_run;

/* Zeros are empty. */
typedef struct {
    TL_VEC(tl_payload_run) runs;
    TL_VEC(tl_payload_step) steps;

    /* For the scan. */
    size_t segment; /* the latest, plus one */
    tl_timed_payload last;
} tl_payload_queue;

void tl_payload_queue_free(tl_payload_queue *queue);

/* Adds a payload to the queue's latest segment in `stream`, or to a new one in `stream_queue`. */
void tl_payload_queue_add(tl_ctx *ctx, tl_payload_queue *queue, tl_stream *stream,
                          uint32_t stream_queue, const tl_timed_payload *payload);

enum { TL_LARGEST_PAYLOAD_SEGMENT = 64 << 10 };

/* Adds a payload that differs from the last only in these, if a step can reach it and it belongs in
 * the same segment. It is not earlier than the segment. */
static inline bool tl_payload_queue_step(tl_ctx *ctx, tl_payload_queue *queue, tl_segment *segment,
                                         int64_t ts, uint64_t place, uint64_t offset,
                                         uint64_t len) {
    tl_timed_payload *last = &queue->last;
    int64_t later = ts - last->ts;
    uint64_t gap = offset - (last->offset + last->len), lead = offset - place;
    if (offset & TL_INFLATED) lead = place == last->place ? 0 : UINT64_MAX;
    uint64_t surplus = ((uint64_t)later + (UINT64_C(1) << (TL_LATER_BITS - 1))) >> TL_LATER_BITS |
                       gap >> TL_GAP_BITS | lead >> TL_LEAD_BITS | len >> TL_LEN_BITS;
    if (surplus || segment->len >= TL_LARGEST_PAYLOAD_SEGMENT ||
        !TL_PUSH(ctx, &queue->steps, (tl_payload_step){later, gap, lead, len}))
        return false;
    queue->runs.at[queue->runs.len - 1].steps++;
    segment->len = (uint32_t)(offset + len - segment->offset);
    last->ts = ts;
    last->place = place;
    last->offset = offset;
    last->len = (uint32_t)len;
    return true;
}

/* Goes through the payloads of one run, from its first. */
typedef struct {
    tl_timed_payload timed; /* the current one */
    tl_wire bytes;          /* likewise */
    const tl_payload_step *next;
    uint32_t left; /* after the current one */
} tl_payload_cursor;

static inline bool tl_payload_next(tl_payload_cursor *cursor) {
    if (!cursor->left) return false;
    cursor->left--;
    tl_payload_step step = *cursor->next++;
    tl_timed_payload *timed = &cursor->timed;
    timed->ts += step.later;
    timed->offset += timed->len + step.gap;
    timed->len = step.len;
    if (!(timed->offset & TL_INFLATED)) timed->place = timed->offset - step.lead;
    cursor->bytes.at = cursor->bytes.end + step.gap;
    cursor->bytes.end = cursor->bytes.at + step.len;
    return true;
}

#endif
