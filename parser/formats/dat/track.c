/* The scan of one CPU's pages. It walks every record, to know each page's times and where the gaps
 * begin and end, and decodes none. */
#include "parser/formats/dat/page.h"
#include "parser/import/facts.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { SEGMENT = 64 << 10, MOST_DAMAGES = 1000 };

typedef struct {
    tl_dat_scan *scan;
    const tl_dat_track *track;
    tl_cpu_buffer buffer;
    tl_segment segment; /* under way, unless its length is 0 */
    int64_t events;
    bool damaged;
    char fault[160]; /* why bytes were skipped since the latest event, or empty */
} walker;

static TL_PRINTF(2) void skip(walker *w, const char *format, ...) {
    w->damaged = true;
    if (*w->fault) return;
    va_list args;
    va_start(args, format);
    vsnprintf(w->fault, sizeof w->fault, format, args);
    va_end(args);
}

static void end_fault(walker *w, int64_t ts) {
    tl_import *im = w->scan->im;
    int64_t from = w->buffer.last_ts == TL_NIL ? 0 : w->buffer.last_ts;
    if (++w->scan->damages <= MOST_DAMAGES)
        tl_loss_add(im, (tl_loss){TL_LAYER_FILE, w->track->cpu, TL_NIL, w->fault}, from, ts);
    else if (w->scan->damages == MOST_DAMAGES + 1)
        tl_damage(im, TL_NIL, "more than %d places are damaged; the rest are not listed",
                  MOST_DAMAGES);
    *w->fault = '\0';
}

static void end_segment(walker *w) {
    tl_import *im = w->scan->im;
    if (w->segment.len && w->segment.first_ts <= TL_MAX_TS)
        TL_PUSH(im->ctx, &im->recording->stream.segments, w->segment);
    w->segment.len = 0;
    w->segment.first_ts = INT64_MAX;
}

static void add_event(walker *w, const tl_tracepoint *format, int64_t ts) {
    tl_dat_scan *scan = w->scan;
    if (TL_UNLIKELY(*w->fault)) end_fault(w, ts);
    if (TL_UNLIKELY(ts < w->buffer.last_ts) && w->buffer.last_ts != TL_NIL) scan->steps_back++;
    tl_buffer_event(scan->im, &w->buffer, ts);
    w->segment.first_ts = TL_MIN(w->segment.first_ts, ts);
    scan->im->recording->has_waking |= format->type->def == scan->waking;
    scan->has_stacks |= format->role >= TL_ROLE_KERNEL_STACK;
    w->events++;
    scan->totals.read++;
}

/* `place` is where the page is in the file, or the chunk that held it. */
static void scan_page(walker *w, const uint8_t *bytes, uint64_t place) {
    tl_dat_scan *scan = w->scan;
    const char *what = w->track->compressed ? "a page in the chunk" : "the page";
    tl_page page = tl_page_open(scan->dat, bytes, w->track->page_size);
    if (page.follows_loss) {
        tl_buffer_miss(&w->buffer, page.missed);
        scan->totals.lost_by_marks = tl_count_sum(scan->totals.lost_by_marks, page.missed);
    }
    while (tl_page_next(&page)) {
        const tl_tracepoint *format =
            tl_tracing_format_of(scan->dat->tracing, page.record, page.len);
        if (format) {
            add_event(w, format, page.ts);
        } else {
            skip(w, "%s at byte %" PRIu64 " has a record that fits none of the file's formats",
                 what, place);
            scan->unknown_records++;
        }
    }
    if (page.broken) skip(w, "%s at byte %" PRIu64 " is corrupt", what, place);
}

/* The whole pages among `size` bytes of the file, or of what was inflated from `chunk`. */
static void scan_pages(walker *w, uint64_t offset, uint64_t size, uint64_t chunk) {
    const tl_dat *dat = w->scan->dat;
    uint32_t page_size = w->track->page_size;
    tl_cursor *pages = &w->scan->pages;
    tl_cursor_seek(pages, chunk ? dat->inflated : dat->input, offset, size);
    for (tl_str page; tl_ctx_ok(pages->ctx) && (page = tl_cursor_bytes(pages, page_size)).at;
         offset += page_size) {
        if (w->segment.len >= SEGMENT || w->segment.offset + w->segment.len != offset)
            end_segment(w);
        if (!w->segment.len) w->segment.offset = offset;
        w->segment.len += page_size;
        scan_page(w, (const uint8_t *)page.at, chunk ? chunk : offset);
    }
}

static void skip_cut(walker *w) {
    skip(w, "the file is cut at byte %" PRIu64, w->scan->dat->input->size);
}

bool tl_dat_inflate(tl_dat_scan *scan, uint64_t *size) {
    tl_cursor *cursor = &scan->cursor;
    const tl_dat *dat = scan->dat;
    uint64_t packed = tl_cursor_int(cursor, 4), promised = tl_cursor_int(cursor, 4);
    uint64_t len = TL_MIN(packed, cursor->end - cursor->at), before = dat->inflated->size, reached;
    *size = 0;
    if (cursor->cut) return false;
    tl_inflated result = tl_inflate_range(cursor->ctx, scan->inflater, scan->codec, dat->input,
                                          cursor->at, len, &reached);
    cursor->at += len;
    cursor->cut = len < packed;
    bool whole = result == TL_INFLATE_WHOLE && dat->inflated->size - before == promised;
    if (whole || (cursor->cut && result == TL_INFLATE_PARTIAL))
        *size = dat->inflated->size - before;
    return whole;
}

/* The track's size may leave out the count of chunks. */
static void scan_chunks(walker *w, uint64_t present) {
    tl_dat_scan *scan = w->scan;
    tl_cursor *cursor = &scan->cursor;
    tl_cursor_seek(cursor, scan->dat->input, w->track->offset, present + 4);
    uint64_t left = tl_cursor_int(cursor, 4);
    for (uint64_t size; left && !cursor->cut && tl_ctx_ok(cursor->ctx); left--) {
        uint64_t chunk = cursor->at;
        bool whole = tl_dat_inflate(scan, &size);
        scan_pages(w, scan->dat->inflated->size - size, size, chunk);
        if (!whole && present < w->track->size && cursor->cut) skip_cut(w);
        if (!whole || size % w->track->page_size)
            skip(w, "the compressed chunk at byte %" PRIu64 " is corrupt", chunk);
    }
    if (present == w->track->size && (cursor->cut || cursor->at < w->track->offset + present))
        skip(w, "the count of chunks at byte %" PRIu64 " is corrupt", w->track->offset);
}

/* The counters tell of the same losses as the pages' marks, so they only stand in for those. */
static void add_counted_loss(walker *w) {
    tl_dat_stats *stats = tl_dat_stats_of(w->scan, w->track->instance, w->track->cpu);
    if (!stats) return;
    stats->held = w->damaged ? TL_NIL : w->events;
    tl_loss wrapped = {TL_LAYER_KERNEL, stats->cpu, stats->overwritten,
                       "its ring buffer wrapped, and the oldest are gone"};
    tl_loss refused = {TL_LAYER_KERNEL, stats->cpu, stats->refused,
                       "the kernel dropped them while its ring buffer was full"};
    if (stats->overwritten && !w->buffer.overran)
        tl_loss_add(w->scan->im, wrapped, 0, TL_MIN(w->buffer.first_ts, TL_MAX_TS));
    if (stats->refused) tl_loss_add(w->scan->im, refused, TL_NIL, TL_NIL);
}

void tl_dat_scan_track(tl_dat_scan *scan, size_t index) {
    const tl_dat_track *track = &scan->dat->tracks.at[index];
    walker w = {scan, track, tl_buffer_of(track->cpu), {INT64_MAX, track->cpu, .detail = index}};
    uint64_t file_size = scan->dat->input->size;
    uint64_t present = TL_MIN(track->size, file_size - TL_MIN(track->offset, file_size));
    if (present > scan->bytes_left) {
        skip(&w, "its data at byte %" PRIu64 " overlaps another CPU's", track->offset);
    } else if (present) {
        scan->bytes_left -= present;
        if (track->compressed)
            scan_chunks(&w, present);
        else
            scan_pages(&w, track->offset, present, 0);
    }
    if (present < track->size) skip_cut(&w);
    if (!track->compressed && track->size % track->page_size)
        skip(&w, "its data at byte %" PRIu64 " ends amid a page", track->offset);
    end_segment(&w);
    if (*w.fault) end_fault(&w, TL_MAX_TS);
    tl_buffer_end_gap(scan->im, &w.buffer, TL_MAX_TS);
    add_counted_loss(&w);
    tl_import_scanned(scan->im, file_size - scan->bytes_left);
}
