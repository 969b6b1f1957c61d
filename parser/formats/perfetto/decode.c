/* Which of a bundle's events count, by their time, and what is said of the others. */
#include "parser/formats/perfetto/decode.h"

#include "parser/formats/perfetto/scan.h"
#include "parser/import/facts.h"

#include <inttypes.h>

tl_decoding tl_decoding_of(tl_perfetto *reader, const tl_bundle *bundle, const tl_bundle_part *part,
                           tl_batch *batch) {
    const tl_session *session = &reader->packets.sessions.at[bundle->session];
    tl_decoding d = {reader,         batch,          bundle->cpu,        bundle,
                     part->first_ts, part->first_ts, session->data_start};
    if (!session->keeps_leftovers) d.earliest = TL_MAX(d.earliest, session->started);
    int64_t plain_from = TL_MAX(d.earliest, d.data_start);
    if (!bundle->route.hops && plain_from >= 0 && plain_from < TL_MAX_TS) {
        d.plain_from = (uint64_t)plain_from;
        d.plain_span = (uint64_t)(TL_MAX_TS - plain_from);
    }
    return d;
}

tl_event *tl_decoding_any_event(tl_decoding *d, tl_event_type *type, uint64_t ns, uint64_t tid) {
    int64_t ts = tl_clocks_convert(&d->reader->packets.clocks, &d->bundle->route, ns);
    if (ts < 0) {
        d->timeless++;
    } else if (ts < d->first_ts) {
        d->malformed++;
    } else if (ts < d->earliest) {
        d->leftovers++;
    } else {
        tl_event *ev = tl_batch_bare_event(d->batch, type, ts, d->cpu, (int32_t)tid);
        if (ev && ts < d->data_start) tl_event_set_early(ev);
        return ev;
    }
    return NULL;
}

/* An event of an unknown kind may be any that the config asked for and that has no message here. */
static void report_unlisted_events(tl_import *im, int64_t ts, const void *data) {
    (void)ts;
    (void)data;
    if (im->first) tl_recording_failed(im->ctx, im->recording, TL_STR(TL_SOURCE_UNLISTED));
}

void tl_decoding_report(const tl_decoding *d) {
    if (!(d->leftovers | d->timeless | d->incomplete | d->unknown | d->undescribed | d->malformed |
          d->compact_errors))
        return;
    const tl_table_set kernel = "ftrace_event";
    const struct {
        int64_t count;
        const char *name;
        tl_severity severity;
        tl_harm harm;
    } stats[] = {
        {d->leftovers, "ftrace_packet_before_tracing_start", TL_INFO, TL_HARMLESS},
        {d->timeless, "ftrace_event_time_out_of_range", TL_ERROR,
         TL_HARMS(kernel, "Kernel events were dropped because their clock puts them out of range")},
        {d->incomplete, "ftrace_bundle_tokenizer_errors", TL_ERROR,
         TL_HARMS(kernel, "Kernel events were dropped for lack of a time, a thread or a payload")},
        {d->unknown, "ftrace_event_of_unknown_kind", TL_INFO, TL_HARMLESS},
        {d->undescribed, "ftrace_generic_descriptor_errors", TL_ERROR,
         TL_HARMS(kernel, "Kernel events were dropped because the trace does not describe them")},
        /* These two are damage. */
        {d->malformed, "ftrace_event_malformed", TL_ERROR, TL_HARMLESS},
        {d->compact_errors, "compact_sched_has_parse_errors", TL_ERROR, TL_HARMLESS},
    };
    for (size_t i = 0; i < TL_COUNT(stats); i++)
        if (stats[i].count)
            tl_batch_discard(d->batch, d->first_ts, stats[i].name, stats[i].severity,
                             stats[i].count, stats[i].harm);
    if (d->unknown || d->undescribed)
        tl_batch_record(d->batch, d->first_ts, report_unlisted_events, 1);
    if (d->malformed || d->compact_errors)
        tl_batch_damage(d->batch, d->first_ts,
                        "skipped malformed events of CPU %d in the packet at byte %" PRIu64, d->cpu,
                        d->bundle->place);
}
