/* Recognising perf.data, and the order of the scan's steps. */
#include "parser/formats/perf/perf.h"

#include "parser/formats/perf/events.h"
#include "parser/formats/perf/folder.h"
#include "parser/formats/perf/kernel.h"
#include "parser/formats/perf/overwrite.h"
#include "parser/formats/perf/simpleperf.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/import/repair.h"

enum { USUAL_BRANCH_DEPTH = 32 };

static ptrdiff_t start_of(tl_str head) {
    static const tl_str magics[] = {
        TL_MAGIC("PERFILE2"), TL_MAGIC("2ELIFREP"), TL_MAGIC("PERFFILE"), {0}};
    return tl_magic_offset(head, magics);
}

static tl_recognition recognise(tl_str head) { return start_of(head) < 0 ? TL_NOT_MINE : TL_MINE; }

static void destroy(void *block) {
    tl_perf *perf = block;
    TL_EACH (part, &perf->parts) {
        tl_unref(part->input);
        tl_unref(part->place);
    }
    tl_unref(perf->parts.at);
    tl_unref(perf->deferred.at);
    tl_map_free(&perf->deferred_of_cookie);
    tl_unref(perf->events.at);
    tl_map_free(&perf->event_of_id);
    tl_unref(perf->build_ids.at);
    tl_map_free(&perf->build_id_of_name);
    tl_unref(perf->kernel.kallsyms);
    tl_unref(perf->tracing);
    tl_unref(perf->simpleperf);
}

bool tl_perf_add_part(tl_ctx *ctx, tl_perf *perf, tl_input *input, char *place) {
    TL_AUTO char *own = place;
    if (!input || !place || !TL_RESERVE(ctx, &perf->parts, perf->parts.len + 1)) return false;
    perf->parts.at[perf->parts.len++] = (tl_perf_source){tl_ref(input), tl_ref(place)};
    return true;
}

static bool has_something(const tl_perf_scan *scan) {
    if (scan->perf->events.len && scan->im->recording->stream.segments.len) return true;
    return tl_fail(scan->im->ctx, TL_BAD_TRACE, "this perf.data has %s%s%s",
                   scan->perf->events.len ? "no records" : "no description of its events",
                   scan->skips.len ? ": " : "", scan->skips.len ? scan->skips.at->message : "");
}

/* How much a wrapped ring lost is not known, so there is then no total. */
static void report_total_loss(const tl_perf_scan *scan) {
    if (!tl_perf_rings_wrapped(&scan->rings)) {
        tl_metadata_int(scan->im, "lost_events", scan->lost);
        return;
    }
    tl_loss loss = {TL_LAYER_KERNEL, TL_ALL_CPUS, TL_NIL,
                    "a ring buffer of `perf record --overwrite` wrapped, and only its newest "
                    "records are kept; record with a larger -m",
                    tl_perf_fed_tables(scan->perf, NULL)};
    tl_loss_add(scan->im, loss, TL_NIL, TL_NIL);
}

static bool scan_steps(tl_perf_scan *scan) {
    tl_import *im = scan->im;
    tl_perf *perf = scan->perf;
    if (!tl_perf_load_kallsyms(im, perf) || !tl_perf_read_header(scan)) return false;
    tl_perf_read_later_features(scan);
    if (!tl_perf_open_folder(scan) || !tl_perf_frame(scan)) return false;
    if (!has_something(scan) || !tl_perf_survey(scan)) return false;
    tl_perf_read_features(scan);
    tl_simpleperf_finish(scan);
    report_total_loss(scan);
    tl_perf_finish_events(im, perf);
    if (perf->kernel.kallsyms && !perf->kernel.shift) {
        tl_unref(perf->tracing->kallsyms);
        perf->tracing->kallsyms = tl_ref(perf->kernel.kallsyms);
    }
    bool has_tracepoints = tl_perf_fed_tables(perf, NULL) == NULL;
    if (!has_tracepoints) im->recording->stream.concurrent = true;
    return tl_ctx_ok(im->ctx);
}

static bool scan_file(tl_import *im) {
    tl_recording *recording = im->recording;
    tl_perf *perf = recording->stream.reader = tl_new(im->ctx, sizeof *perf, destroy);
    if (!perf || !(perf->tracing = tl_tracing_new(im->ctx, &recording->catalog))) return false;
    if (!tl_repair_input(im, start_of)) return false;
    perf->file = recording->input;
    perf->branch_depth = USUAL_BRANCH_DEPTH;
    if (!tl_perf_add_part(im->ctx, perf, recording->input, tl_zeros(im->ctx, 1, 1))) return false;
    recording->stream.decode = tl_perf_decode;
    tl_recording_mark(recording, "sample dso");

    tl_perf_scan scan = {im, perf, {perf->file}};
    bool ok = scan_steps(&scan);
    TL_EACH (skip, &scan.skips) tl_unref(skip->message);
    tl_unref(scan.skips.at);
    tl_unref(scan.survey);
    tl_unref(scan.peeker.buffer.at);
    return ok;
}

const tl_reader tl_perf_reader = {"perf", recognise, scan_file};
