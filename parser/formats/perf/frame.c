/* Framing: finds the records, steps over damage to the next sound one, and unpacks the compressed
 * ones. Each run of whole records becomes segments. */
#include "parser/formats/perf/events.h"
#include "parser/formats/perf/record.h"
#include "parser/formats/perf/simpleperf.h"
#include "parser/input/inflate.h"

#include <inttypes.h>

enum {
    SEGMENT_SIZE = 64 << 10,
    PROOF = 4,                 /* so many likely records in a row show where damage ends */
    REACH = (PROOF + 1) << 16, /* and lie within this many bytes */
    HIGHEST_TYPE = 0xFFFF,     /* Android's simpleperf numbers its own from 0x8000 */
};

typedef struct {
    tl_perf_scan *scan;
    tl_peeker *peeker;
    uint64_t detail, end;
    bool is_cut; /* more should have followed `end` */
    uint64_t at, segment_start;

    tl_input *unpacked; /* a later part, if this one has compressed records */
    tl_inflater *inflater;
    bool stream_broken;
} walk;

static const char *place_of(const walk *w) { return tl_perf_place(w->scan->perf, w->detail); }

/* Takes over the reference to `message`. */
static void note_skip(const walk *w, char *message) {
    tl_perf_skip skip = {w->scan->im->recording->stream.segments.len, message};
    if (message && !TL_PUSH(w->scan->im->ctx, &w->scan->skips, skip)) tl_unref(message);
}

/* Ends the segment under way, and goes on at `next`. */
static void end_segment(walk *w, uint64_t next) {
    tl_import *im = w->scan->im;
    tl_segment segment = {.len = (uint32_t)(w->at - w->segment_start),
                          .offset = w->segment_start,
                          .detail = w->detail};
    if (segment.len) TL_PUSH(im->ctx, &im->recording->stream.segments, segment);
    if (w->detail == TL_PERF_IN_FILE) tl_import_scanned(im, w->at);
    w->at = w->segment_start = next;
}

/* At most `len` bytes; fewer only at the end, and on failure. */
static tl_perf_cursor look_ahead(const walk *w, uint64_t offset, size_t len) {
    len = TL_MIN(len, w->end - offset);
    const uint8_t *at = tl_peek(w->scan->im->ctx, w->peeker, offset, len);
    return (tl_perf_cursor){at, at ? len : 0, w->scan->perf->big_endian};
}

/* The length of the data that follows a record and that its size leaves out. */
static uint64_t payload_size(tl_perf_record record) {
    if (tl_simpleperf_owns(&record)) return 0;
    if (record.type == TL_PERF_HEADER_TRACING_DATA) return tl_perf_u32(&record.body);
    return record.type == TL_PERF_AUXTRACE ? tl_perf_u64(&record.body) : 0;
}

static bool is_whole_and_known(const tl_perf_record *record) {
    return !record->body.overrun && tl_perf_type_known(record->type) &&
           record->body.left >= tl_perf_types[record->type].least_size;
}

/* Whether records begin here, to judge by their headers. The kernel's are whole words. */
static bool records_begin(tl_perf_cursor c, bool is_cut) {
    for (int seen = 0; seen < PROOF; seen++) {
        if (c.left < TL_PERF_HEADER_SIZE) return seen && (!c.left || is_cut);
        tl_perf_record record = tl_perf_next_record(&c);
        bool last = is_cut && seen && record.body.overrun && record.size > TL_PERF_HEADER_SIZE;
        if (last) return tl_perf_type_known(record.type);
        if (!is_whole_and_known(&record)) return false;
        if (record.type < TL_PERF_HEADER_ATTR && record.size % 8) return false;
        if (payload_size(record)) return seen > 0;
    }
    return true;
}

/* Garbage looks like a record of an unknown type too, but no header follows it. */
static bool header_follows(tl_perf_cursor c) {
    if (c.left < TL_PERF_HEADER_SIZE) return true;
    tl_perf_record next = tl_perf_next_record(&c);
    return next.type && next.type <= HIGHEST_TYPE && next.size >= TL_PERF_HEADER_SIZE;
}

static void salvage(walk *w) {
    tl_ctx *ctx = w->scan->im->ctx;
    uint64_t from = w->at, to = from + 1;
    while (to < w->end && tl_ctx_ok(ctx) && !records_begin(look_ahead(w, to, REACH), w->is_cut))
        to++;
    end_segment(w, to);
    note_skip(w, tl_format(ctx,
                           to < w->end
                               ? "the record at byte %" PRIu64 "%s is corrupt; skipped %" PRIu64
                                 " bytes to the next sound one"
                               : "the record at byte %" PRIu64 "%s is cut short or corrupt; "
                                 "skipped the last %" PRIu64 " bytes of data",
                           from, place_of(w), to - from));
}

static void add_event(const walk *w, tl_perf_cursor body) {
    tl_perf_cursor head = body;
    tl_perf_u32(&head);
    uint32_t size = tl_perf_u32(&head);
    size = TL_MIN(TL_MAX(size, (uint32_t)TL_PERF_FIRST_ATTR_SIZE), body.left);
    tl_perf_cursor attr = tl_perf_part(&body, size);
    tl_perf_add_event(w->scan->im->ctx, w->scan->perf, attr, body);
}

static bool begin_stream(walk *w) {
    tl_ctx *ctx = w->scan->im->ctx;
    tl_perf *perf = w->scan->perf;
    if (!w->unpacked) {
        TL_AUTO tl_input *spool = tl_spool_new(ctx);
        char *place = tl_format(ctx, " of the decompressed records%s", place_of(w));
        if (!tl_perf_add_part(ctx, perf, spool, place)) return false;
        perf->parts.at[perf->parts.len - 1].is_unpacked = true;
        w->unpacked = spool;
    }
    if (!w->inflater && !(w->inflater = tl_inflater_new(ctx, w->unpacked))) return false;
    w->stream_broken = false;
    return tl_inflater_begin(ctx, w->inflater, TL_ZSTD);
}

/* The pieces make one stream, so after a corrupt one nothing can be read until a new frame. */
static void unpack(walk *w, tl_perf_record record) {
    tl_ctx *ctx = w->scan->im->ctx;
    tl_perf_cursor piece = record.body;
    if (record.type == TL_PERF_COMPRESSED2)
        piece = tl_perf_part(&record.body, tl_perf_u64(&record.body));
    bool new_frame = piece.left >= 4 && memcmp(piece.at, "\x28\xB5\x2F\xFD", 4) == 0;
    if ((!w->inflater || (w->stream_broken && new_frame)) && !begin_stream(w)) return;
    if (w->stream_broken) return;
    w->stream_broken = piece.overrun || tl_inflater_feed(ctx, w->inflater, piece.at, piece.left) ==
                                            TL_INFLATE_CORRUPT;
    if (w->stream_broken)
        note_skip(w, tl_format(ctx,
                               "the compressed record at byte %" PRIu64
                               "%s is corrupt, and the later ones depend on it",
                               w->at, place_of(w)));
}

static void read_formats(const walk *w, uint64_t offset, uint64_t size) {
    tl_ctx *ctx = w->scan->im->ctx;
    if (!tl_tracing_load(ctx, w->scan->perf->tracing, w->peeker->input, offset, size))
        note_skip(w, tl_format(ctx, "the formats of tracepoints at byte %" PRIu64 "%s are corrupt",
                               offset, place_of(w)));
}

/* Takes the record at the cursor, unless it is broken. The cursor ends with the segment. */
static bool take_record(walk *w, tl_perf_cursor *c) {
    tl_perf_record record = tl_perf_next_record(c);
    if (!is_whole_and_known(&record) &&
        (record.body.overrun || tl_perf_type_known(record.type) || !header_follows(*c)))
        return false;
    uint64_t payload = payload_size(record);
    if (payload > w->end - w->at - record.size) return false;

    if (record.type == TL_PERF_HEADER_ATTR && w->scan->is_pipe) add_event(w, record.body);
    if (record.type == TL_PERF_COMPRESSED || record.type == TL_PERF_COMPRESSED2) {
        if (w->scan->perf->parts.at[w->detail].is_unpacked) return false;
        unpack(w, record);
    }
    if (tl_simpleperf_owns(&record) && !tl_simpleperf_read_record(w->scan, record))
        note_skip(w, tl_format(w->scan->im->ctx,
                               "simpleperf's record at byte %" PRIu64 "%s is corrupt", w->at,
                               place_of(w)));
    w->at += record.size;
    if (!payload && w->at - w->segment_start < SEGMENT_SIZE) return true;
    end_segment(w, w->at + payload);
    if (payload && record.type == TL_PERF_HEADER_TRACING_DATA)
        read_formats(w, w->at - payload, payload);
    c->left = 0;
    return true;
}

static void survey_framed(const walk *w) {
    if (!w->scan->is_pipe) tl_perf_survey_segments(w->scan, w->peeker);
}

static void walk_records(walk *w) {
    w->segment_start = w->at;
    while (w->at < w->end && tl_ctx_ok(w->scan->im->ctx)) {
        tl_perf_cursor c = look_ahead(w, w->at, SEGMENT_SIZE + UINT16_MAX + TL_PERF_HEADER_SIZE);
        bool sound = true;
        while (sound && c.left) sound = take_record(w, &c);
        if (!sound) salvage(w);
        survey_framed(w);
    }
    end_segment(w, w->end);
    survey_framed(w);
    tl_unref(w->inflater);
}

static void walk_file(tl_perf_scan *scan) {
    tl_ctx *ctx = scan->im->ctx;
    uint64_t size = scan->perf->file->size, held = size - scan->data.offset;
    bool is_short = scan->data.size > held;
    walk w = {scan, &scan->peeker, TL_PERF_IN_FILE, .at = scan->data.offset};
    w.end = w.at + TL_MIN(scan->data.size, held);
    w.is_cut = is_short || scan->unfinished || scan->is_pipe;
    walk_records(&w);
    if (is_short)
        note_skip(&w, tl_format(ctx,
                                "the file is cut short: it ends at byte %" PRIu64
                                ", without the last %" PRIu64 " bytes of its data or its build ids",
                                size, scan->data.size - held));
    if (scan->unfinished)
        note_skip(&w, tl_format(ctx,
                                "perf was killed or is still recording: the file ends at byte "
                                "%" PRIu64 ", without its last records or its build ids",
                                size));
}

bool tl_perf_frame(tl_perf_scan *scan) {
    walk_file(scan);
    for (size_t part = TL_PERF_IN_FILE + 1; part < scan->perf->parts.len; part++) {
        tl_peeker peeker = {scan->perf->parts.at[part].input};
        walk_records(&(walk){scan, &peeker, part, peeker.input->size, true});
        tl_unref(peeker.buffer.at);
    }
    return tl_ctx_ok(scan->im->ctx);
}
