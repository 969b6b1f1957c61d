/* Seams between recordings, and buffers that wrapped. */
#include "parser/formats/text/parts.h"

#include <inttypes.h>
#include <stdlib.h>

void tl_text_parts_event(tl_text_parts *parts, int cpu, int64_t ts) {
    size_t number = parts->spans.len + 1;
    tl_text_span *span = &parts->span;
    if (TL_UNLIKELY(parts->part_of_cpu[cpu] != number)) {
        if (!parts->cpu_count) *span = (tl_text_span){ts, ts};
        span->shares_cpu |= parts->part_of_cpu[cpu] != 0;
        parts->part_of_cpu[cpu] = number;
        parts->cpus[parts->cpu_count].cpu = cpu;
        parts->cpus[parts->cpu_count++].first_ts = ts;
    }
    span->first_ts = TL_MIN(span->first_ts, ts);
    span->last_ts = TL_MAX(span->last_ts, ts);
}

static void report_wrap(tl_import *im, const tl_text_parts *parts, int64_t overwritten) {
    TL_AUTO char *reason =
        tl_format(im->ctx, "the ring buffers wrapped, and their oldest %" PRId64 " events are gone",
                  overwritten);
    int64_t from = parts->span.shares_cpu ? parts->span.first_ts : 0;
    for (int i = 0; reason && i < parts->cpu_count; i++) {
        tl_loss loss = {TL_LAYER_KERNEL, parts->cpus[i].cpu, TL_NIL, reason};
        tl_loss_add(im, loss, from, parts->cpus[i].first_ts);
    }
}

static void add_counts(tl_text_parts *parts) {
    tl_entry_counts counts = parts->counts;
    bool is_repeat = counts.kept == parts->previous.kept &&
                     counts.written == parts->previous.written && !parts->span.shares_cpu;
    if (is_repeat || !counts.written) return;
    parts->previous = counts;
    parts->promised = tl_count_sum(parts->promised, counts.kept);
    parts->overwritten = tl_count_sum(parts->overwritten, counts.written - counts.kept);
}

void tl_text_parts_next(tl_import *im, tl_text_parts *parts) {
    if (!parts->cpu_count) return;
    int64_t overwritten = parts->counts.written - parts->counts.kept;
    if (overwritten) report_wrap(im, parts, overwritten);
    add_counts(parts);
    if (!TL_PUSH(im->ctx, &parts->spans, parts->span)) return;
    parts->counts = (tl_entry_counts){0};
    parts->span = (tl_text_span){0};
    parts->cpu_count = 0;
}

static int by_start(const void *left, const void *right) {
    const tl_text_span *a = left, *b = right;
    return (a->first_ts > b->first_ts) - (a->first_ts < b->first_ts);
}

void tl_text_parts_finish(tl_import *im, tl_text_parts *parts) {
    tl_text_parts_next(im, parts);
    add_counts(parts); /* of a last header, whose events are all cut off */
    bool joined = false;
    TL_EACH (span, &parts->spans) joined |= span->shares_cpu;
    if (!joined) return;

    tl_loss seam = {TL_LAYER_BUFFER, TL_ALL_CPUS, TL_NIL,
                    "the text holds several recordings joined end to end, and nothing of the time "
                    "between them"};
    qsort(parts->spans.at, parts->spans.len, sizeof *parts->spans.at, by_start);
    int64_t reached = parts->spans.at[0].last_ts;
    TL_EACH (span, &parts->spans) {
        if (span->first_ts > reached) tl_loss_add(im, seam, reached, span->first_ts);
        reached = TL_MAX(reached, span->last_ts);
    }
}
