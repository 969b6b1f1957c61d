/* Gathering payloads into runs, and runs into segments. */
#include "parser/packets/queue.h"

#include "parser/packets/packets.h"

enum {
    SMALLEST_SEGMENT = 512, /* that is worth a batch of its own */
    WIDEST_GAP = 1 << 10,
};

void tl_payload_queue_free(tl_payload_queue *queue) {
    tl_unref(queue->runs.at);
    tl_unref(queue->steps.at);
}

/* Payloads that lie close together share a segment, which saves a read for each. One may be queued
 * twice in a row. Time steps back where another writer's chunk begins, and ending the segment there
 * spares its decoder a sort. */
static bool extends(const tl_segment *segment, const tl_timed_payload *last,
                    const tl_timed_payload *payload) {
    if (segment->len >= TL_LARGEST_PAYLOAD_SEGMENT) return false;
    if (payload->ts < last->ts && segment->len >= SMALLEST_SEGMENT) return false;
    if (payload->offset - (last->offset + last->len) <= WIDEST_GAP) return true;
    return payload->offset == last->offset && payload->len == last->len;
}

static bool continues_run(const tl_timed_payload *last, const tl_timed_payload *payload) {
    return payload->def == last->def && payload->generation == last->generation &&
           payload->defaults == last->defaults && payload->stretch == last->stretch;
}

static bool begin_run(tl_ctx *ctx, tl_payload_queue *queue, const tl_timed_payload *payload) {
    queue->last = *payload;
    return TL_PUSH(ctx, &queue->runs,
                   (tl_payload_run){*payload, queue->steps.len, .ends_segment = true});
}

void tl_payload_queue_add(tl_ctx *ctx, tl_payload_queue *queue, tl_stream *stream,
                          uint32_t stream_queue, const tl_timed_payload *payload) {
    if (!queue->segment ||
        !extends(&stream->segments.at[queue->segment - 1], &queue->last, payload)) {
        tl_segment fresh = {payload->ts, stream_queue, payload->len, payload->offset,
                            queue->runs.len * TL_SEGMENT_KINDS + TL_PACKETS};
        if (begin_run(ctx, queue, payload) && TL_PUSH(ctx, &stream->segments, fresh))
            queue->segment = stream->segments.len;
        return;
    }
    tl_segment *segment = &stream->segments.at[queue->segment - 1];
    segment->first_ts = TL_MIN(segment->first_ts, payload->ts);
    if (continues_run(&queue->last, payload) &&
        tl_payload_queue_step(ctx, queue, segment, payload->ts, payload->place, payload->offset,
                              payload->len))
        return;
    if (!begin_run(ctx, queue, payload)) return;
    queue->runs.at[queue->runs.len - 2].ends_segment = false;
    segment->len = (uint32_t)(payload->offset + payload->len - segment->offset);
}
