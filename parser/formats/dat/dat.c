/* Recognising a trace.dat, the steps of its scan, and its decoder. */
#include "parser/formats/dat/dat.h"

#include "parser/formats/dat/special.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/import/repair.h"
#include "parser/import/subject.h"
#include "parser/import/threads.h"
#include "parser/subjects/profile/event_stacks.h"

#include <inttypes.h>

enum { SMALLEST_PAGE = 256 };

static void destroy(void *block) {
    tl_dat *dat = block;
    tl_unref(dat->input);
    tl_unref(dat->inflated);
    tl_unref(dat->tracing);
    tl_unref(dat->tracks.at);
}

static void destroy_scan(void *block) {
    tl_dat_scan *scan = block;
    tl_cursor_free(&scan->cursor);
    tl_cursor_free(&scan->pages);
    tl_unref(scan->inflater);
    tl_unref(scan->buffers.at);
    tl_unref(scan->stats.at);
    tl_map_free(&scan->stats_places);
}

static ptrdiff_t start_of(tl_str head) {
    return tl_magic_offset(head, (const tl_str[]){TL_TRACING_MAGIC, {0}});
}

static tl_recognition recognise(tl_str head) { return start_of(head) < 0 ? TL_NOT_MINE : TL_MINE; }

static void decode(void *reader, const tl_segment *segment, tl_batch *batch) {
    const tl_dat *dat = reader;
    const tl_dat_track *track = &dat->tracks.at[segment->detail];
    const uint8_t *bytes = tl_batch_read(batch, track->compressed ? dat->inflated : dat->input,
                                         segment->offset, segment->len);
    for (size_t at = 0; bytes && at < segment->len; at += track->page_size) {
        for (tl_page page = tl_page_open(dat, bytes + at, track->page_size); tl_page_next(&page);) {
            const tl_tracepoint *format = tl_tracing_format_of(dat->tracing, page.record, page.len);
            if (!format) continue;
            if (TL_UNLIKELY(format->role > TL_ROLE_MARKER))
                tl_dat_decode_special(format, batch, &page, track->cpu);
            else if (!tl_tracing_decode(dat->tracing, format, batch, page.ts, track->cpu,
                                        page.record, page.len))
                return;
        }
    }
}

static void finish(tl_import *im) {
    tl_tracing_name_threads(((const tl_dat *)im->recording->stream.reader)->tracing, im);
    tl_processes_name_for_main_threads(im);
}

bool tl_dat_add_instance(tl_dat_scan *scan, uint64_t offset) {
    if (scan->buffers.len == TL_MAX_INSTANCES)
        return tl_fail(scan->im->ctx, TL_BAD_TRACE, "it has more instances than the limit of %d",
                       TL_MAX_INSTANCES);
    return TL_PUSH(scan->im->ctx, &scan->buffers, offset);
}

static bool check_page_size(tl_ctx *ctx, uint32_t size) {
    return (size >= SMALLEST_PAGE && size <= TL_LARGEST_PAGE && !(size & (size - 1))) ||
           tl_fail(ctx, TL_BAD_TRACE,
                   "its page size, %" PRIu32 ", is not a power of two from %d to "
                   "the limit of %d",
                   size, SMALLEST_PAGE, TL_LARGEST_PAGE);
}

bool tl_dat_add_track(tl_dat_scan *scan, tl_dat_track track) {
    tl_ctx *ctx = scan->im->ctx;
    if (track.cpu >= TL_MAX_CPUS)
        return tl_fail(ctx, TL_BAD_TRACE, "it has a CPU beyond the limit of %d CPUs", TL_MAX_CPUS);
    return check_page_size(ctx, track.page_size) && TL_PUSH(ctx, &scan->dat->tracks, track);
}

bool tl_dat_unusable(tl_dat_scan *scan, tl_tracing_part part, uint64_t offset) {
    static const char *const names[] = {"header",         "event formats",  "event formats",
                                        "kernel symbols", "printk formats", "command lines",
                                        "list of CPUs"};
    return tl_fail(scan->im->ctx, TL_BAD_TRACE,
                   "it is a trace.dat that is cut or corrupt in its %s, "
                   "from byte %" PRIu64 " of %" PRIu64 ", so no event can be read",
                   names[part], offset, scan->dat->input->size);
}

static bool read_layout(tl_dat_scan *scan) {
    tl_ctx *ctx = scan->im->ctx;
    tl_tracing *tracing = scan->dat->tracing;
    tl_cursor_seek(&scan->cursor, scan->dat->input, 0, UINT64_MAX);
    if (!tl_tracing_read_start(tracing, &scan->cursor))
        return tl_dat_unusable(scan, TL_TRACING_HEADERS, 0);
    bool is_v6 = strcmp(tracing->version, "6") == 0;
    if (!is_v6 && strcmp(tracing->version, "7") != 0)
        return tl_fail(ctx, TL_BAD_TRACE, "it is a trace.dat of version %s; only 6 and 7 are read",
                       tracing->version);
    return check_page_size(ctx, tracing->page_size) &&
           (is_v6 ? tl_dat_read_v6 : tl_dat_read_v7)(scan);
}

static bool fail_for_no_events(const tl_dat_scan *scan) {
    tl_ctx *ctx = scan->im->ctx;
    const char *damage = tl_first_damage(scan->im);
    if (damage) return tl_fail(ctx, TL_BAD_TRACE, "it has no event that can be read: %s", damage);
    return tl_fail(ctx, TL_BAD_TRACE, "it is a trace.dat with no events; were any enabled?");
}

/* Only `read events` proves a loss: a sound recording can fall a page short of `entries`. */
static void report_shortfall(const tl_dat_scan *scan, const tl_dat_stats *stats) {
    if (stats->held == TL_NIL || stats->held >= stats->read || scan->unindexed) return;
    tl_loss loss = {TL_LAYER_FILE, stats->cpu, stats->read - stats->held,
                    "the file holds fewer than the kernel counts as read, so it was cut, split or "
                    "filtered"};
    tl_loss_add(scan->im, loss, TL_NIL, TL_NIL);
}

static void report(const tl_dat_scan *scan) {
    tl_import *im = scan->im;
    tl_buffer_report(im, scan->totals);
    tl_loss elsewhere = {TL_LAYER_KERNEL, TL_ALL_CPUS, scan->totals.lost_by_counters,
                         "the kernel counts lost events on a CPU of which the file has no data"};
    if (elsewhere.events && !tl_import_len(im, &tl_loss_table))
        tl_loss_add(im, elsewhere, TL_NIL, TL_NIL);
    TL_EACH (stats, &scan->stats) report_shortfall(scan, stats);
    if (scan->unknown_records) /* each is in a gap of its CPU already */
        tl_tally(im, "dat_unknown_records", TL_DATA_LOSS, TL_NIL, scan->unknown_records,
                 TL_HARMLESS);
    if (scan->counts_ticks && !scan->dat->multiplier) tl_buffer_note_ticks(im);
    if (scan->steps_back)
        tl_note(im,
                "time runs backwards on a CPU in %" PRId64 " place%s: the clock jumped, or the "
                "file is corrupt",
                scan->steps_back, scan->steps_back > 1 ? "s" : "");
}

static bool scan_file(tl_import *im) {
    if (!tl_repair_input(im, start_of)) return false;
    tl_recording *recording = im->recording;
    tl_dat *dat = recording->stream.reader = tl_new(im->ctx, sizeof *dat, destroy);
    TL_AUTO tl_dat_scan *scan = tl_new(im->ctx, sizeof *scan, destroy_scan);
    if (!dat || !scan || !(dat->tracing = tl_tracing_new(im->ctx, &recording->catalog)))
        return false;
    dat->input = tl_ref(recording->input);
    *scan = (tl_dat_scan){
        im, dat, {im->ctx}, .pages = {im->ctx}, .waking = tl_event_def_named("sched_waking")};
    if (!read_layout(scan)) return false;
    if (scan->text.offset && !dat->tracks.len) return tl_dat_scan_text(scan);
    scan->bytes_left = dat->input->size;
    for (size_t i = 0; i < dat->tracks.len && tl_ctx_ok(im->ctx); i++) tl_dat_scan_track(scan, i);
    if (!scan->totals.read) return fail_for_no_events(scan);
    report(scan);
    if (scan->has_stacks) tl_event_stacks_recorded(im);
    recording->stream.decode = decode;
    recording->finish = finish;
    return tl_ctx_ok(im->ctx);
}

const tl_reader tl_dat_reader = {"trace.dat", recognise, scan_file};
