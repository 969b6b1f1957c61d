/* Rows of `loss`, and totals, for the kernel's ring buffers. */
#include "parser/formats/tracepoint/buffer.h"

#include "parser/import/facts.h"

void tl_buffer_miss(tl_cpu_buffer *buffer, int64_t count) {
    if (!buffer->in_gap) buffer->missed = 0;
    bool known = buffer->missed != TL_NIL && count != TL_NIL;
    buffer->missed = known ? tl_count_sum(buffer->missed, count) : TL_NIL;
    buffer->in_gap = buffer->overran = true;
}

void tl_buffer_end_gap(tl_import *im, tl_cpu_buffer *buffer, int64_t ts) {
    if (!buffer->in_gap) return;
    buffer->in_gap = false;
    tl_loss loss = {TL_LAYER_KERNEL, buffer->cpu, buffer->missed,
                    "the kernel's ring buffer filled before it was read"};
    tl_loss_add(im, loss, buffer->last_ts == TL_NIL ? 0 : buffer->last_ts, ts);
}

void tl_buffer_report(tl_import *im, tl_buffer_totals totals) {
    tl_metadata_int(im, "lost_events", TL_MAX(totals.lost_by_marks, totals.lost_by_counters));
    tl_metadata_int(im, "read_events", totals.read);
}

void tl_buffer_note_ticks(tl_import *im) {
    tl_note(im, "the trace clock counts ticks, which are shown as if they were nanoseconds; for "
                "real times, record with trace_clock set to local, mono or boot");
}
