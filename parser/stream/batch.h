/* Segments, which a scan finds, and the batches of events that they decode to. */
#ifndef TL_STREAM_BATCH_H
#define TL_STREAM_BATCH_H

#include "parser/base/platform.h"
#include "parser/base/pool.h"
#include "parser/input/window.h"
#include "parser/stream/event.h"

/* A piece of a recording that can be decoded on its own, best some tens of KiB. Its events may be
 * in any order, and segments may overlap in time. Events of one time come out by queue, then in the
 * order in which the segments were added, then as they were decoded. */
typedef struct {
    int64_t first_ts; /* no event in it is earlier; the closer, the less is held at once */
    uint32_t queue;
    uint32_t len;    /* its size in bytes, which also measures progress */
    uint64_t offset; /* the reader's */
    uint64_t detail; /* the reader's */
} tl_segment;

/* A queue whose events go last in a tie, and have no bearing on the order of any others. */
#define TL_QUEUE_ASIDE (UINT32_MAX - 1)

/* The events of a batch that are of one queue. They are in time order. */
typedef struct {
    size_t end; /* in the batch's `events`; they begin where the part before ends */
    int64_t last_ts;
    uint32_t queue;
} tl_batch_part;

typedef struct tl_batch {
    tl_ctx *ctx;           /* the decoding thread's */
    tl_window *window;     /* likewise */
    tl_pool *names;        /* likewise; what is interned there lasts for the whole pass */
    TL_VEC(char) events;   /* end to end, each of tl_event_size(width) */
    TL_VEC(uint8_t) bytes; /* what tl_batch_read read */
    tl_arena arena;        /* for anything else that events point to */

    TL_VEC(tl_batch_part) parts;

    /* Of the events after the last part. */
    int64_t last_ts; /* of the one appended last; at first the segment's first_ts */
    bool disordered;

    const tl_segment *segment;
    struct tl_decoder *decoder; /* its owner */
    struct tl_batch *link;      /* the next in whatever list it is in */
} tl_batch;

/* A batch's events lie end to end, and these two step through them. */
static inline const tl_event *tl_event_at(const char *at) { return (const tl_event *)at; }

static inline const char *tl_event_after(const char *at) {
    return at + tl_event_size(tl_event_at(at)->width);
}

/* Reads a segment's bytes, followed by TL_SLACK zeros, into memory that lasts as long as the
 * batch's events. Once for each batch; the reader may change them in place. */
uint8_t *tl_batch_read(tl_batch *batch, const tl_input *input, uint64_t offset, size_t len);

bool tl_batch_grow(tl_batch *batch, size_t len);

/* Room for one more event, with nothing in it, and for a spare slot after it. */
static inline tl_event *tl_batch_append(tl_batch *batch, int64_t ts, size_t width) {
    if (TL_UNLIKELY(ts < batch->last_ts)) batch->disordered = true;
    batch->last_ts = ts;
    size_t begin = batch->events.len, end = begin + tl_event_size(width);
    if (TL_UNLIKELY(end + sizeof(tl_field_value) > batch->events.cap) && !tl_batch_grow(batch, end))
        return NULL;
    batch->events.len = end;
    char *at = batch->events.at + begin;
    /* Since its last use another core has read the buffer. Few events are longer than two lines. */
    tl_platform_prefetch_to_write(at + 768);
    tl_platform_prefetch_to_write(at + 768 + 64);
    return (tl_event *)at;
}

/* Appends a kernel event whose slots are not initialised. `ts` lies in [first_ts, TL_MAX_TS] and
 * `cpu` below TL_MAX_CPUS. NULL on failure. */
static inline tl_event *tl_batch_bare_event(tl_batch *batch, tl_event_type *type, int64_t ts,
                                            int cpu, int32_t tid) {
    int width = type->width;
    tl_event *ev = tl_batch_append(batch, ts, width);
    if (!ev) return NULL;
    ev->ts = ts;
    ev->type = type;
    ev->tid = ev->mentioned = tid;
    ev->mention_kind = type->mention_kind;
    ev->cpu = (uint16_t)cpu;
    ev->flags = 0;
    ev->width = (uint8_t)width;
    ev->early = false;
    return ev;
}

/* The same with fields that are all absent, for the reader to fill before it appends the next. */
static inline tl_event *tl_batch_event(tl_batch *batch, tl_event_type *type, int64_t ts, int cpu,
                                       int32_t tid) {
    tl_event *ev = tl_batch_bare_event(batch, type, ts, cpu, tid);
    if (ev) tl_event_clear(ev);
    return ev;
}

/* Takes back the event that was appended last. */
static inline void tl_batch_drop(tl_batch *batch, const tl_event *last) {
    batch->events.len = (size_t)((const char *)last - batch->events.at);
}

/* Appends a record whose data lasts as long as the batch. False on failure. */
static inline bool tl_batch_record_of(tl_batch *batch, int64_t ts, tl_record_fn *import,
                                      const void *data) {
    tl_event *ev = tl_batch_append(batch, ts, 1);
    if (!ev) return false;
    *ev = (tl_event){.ts = ts, .width = 1};
    memcpy(ev->slots, &(tl_record){import, data}, sizeof(tl_record));
    return true;
}

/* Appends a record, and returns `size` zeroed bytes for its data. NULL on failure. */
void *tl_batch_record(tl_batch *batch, int64_t ts, tl_record_fn *import, size_t size);

/* Makes a part of the events since the last one, for a segment that has those of several queues.
 * Any that are left in the end are of the segment's own. Fails if a time is out of range. */
bool tl_batch_end_part(tl_batch *batch, uint32_t queue);

#endif
