/* The header of a file, and the sections that it points to. */
#include "parser/formats/perf/events.h"
#include "parser/formats/perf/simpleperf.h"
#include "parser/import/loss.h"

#include <inttypes.h>

enum {
    PIPE_HEADER_SIZE = 16,
    FILE_HEADER_SIZE = 104,
    SECTION_SIZE = 16,
    FEATURE_TRACING_DATA = 1,
    FEATURE_HOSTNAME = 3,
    PERFS_FEATURES = 64,
};

/* A cursor over a section, good until the next; `overrun` if the file does not hold it all. */
static tl_perf_cursor look_at(tl_perf_scan *scan, tl_perf_section section) {
    uint64_t size = scan->perf->file->size;
    bool within = section.offset <= size && section.size <= size - section.offset &&
                  section.size <= TL_MAX_PACKET;
    const uint8_t *at =
        within ? tl_peek(scan->im->ctx, &scan->peeker, section.offset, section.size) : NULL;
    if (!at) return (tl_perf_cursor){(const uint8_t *)"", .overrun = true};
    return (tl_perf_cursor){at, section.size, scan->perf->big_endian};
}

static tl_perf_section next_section(tl_perf_cursor *c) {
    uint64_t offset = tl_perf_u64(c);
    return (tl_perf_section){offset, tl_perf_u64(c)};
}

static bool bad_header(tl_perf_scan *scan, const char *what, uint64_t offset) {
    return tl_fail(scan->im->ctx, TL_BAD_TRACE,
                   "this perf.data is cut short or corrupt in %s at byte %" PRIu64
                   ", without which its records cannot be read",
                   what, offset);
}

/* Each entry is an attr and the section of its ids. */
static bool read_events(tl_perf_scan *scan, tl_perf_section list, uint64_t entry_size) {
    tl_ctx *ctx = scan->im->ctx;
    tl_perf_cursor entries = look_at(scan, list);
    if (entry_size < TL_PERF_FIRST_ATTR_SIZE + SECTION_SIZE || entries.left < entry_size)
        return bad_header(scan, "its list of events", list.offset);
    TL_AUTO uint8_t *copy = tl_array(ctx, entries.left, 1);
    if (!copy) return false;
    entries.at = memcpy(copy, entries.at, entries.left);

    /* The lists of ids do not overlap, so together they are no longer than the file. */
    for (uint64_t room = scan->perf->file->size; entries.left >= entry_size;) {
        tl_perf_cursor attr = tl_perf_part(&entries, entry_size - SECTION_SIZE);
        tl_perf_section place = next_section(&entries);
        tl_perf_cursor ids = look_at(scan, place);
        if (ids.overrun || ids.left > room) return bad_header(scan, "an event's ids", place.offset);
        room -= ids.left;
        if (!tl_perf_add_event(ctx, scan->perf, attr, ids)) return false;
    }
    return true;
}

/* The bitmap is an array of longs, so a 32-bit big-endian machine has the halves the other way
 * round. Every perf that sets bits in both halves names the host. */
static uint64_t feature_bits(tl_perf_cursor *c) {
    uint64_t bits = tl_perf_u64(c), swapped = bits << 32 | bits >> 32;
    return c->big_endian && (swapped >> FEATURE_HOSTNAME & 1 || !(uint32_t)bits) &&
                   !(bits >> FEATURE_HOSTNAME & 1)
               ? swapped
               : bits;
}

bool tl_perf_read_header(tl_perf_scan *scan) {
    uint64_t file_size = scan->perf->file->size;
    tl_perf_cursor c = look_at(scan, (tl_perf_section){0, TL_MIN(file_size, FILE_HEADER_SIZE)});
    const uint8_t *magic = tl_perf_take(&c, 8);
    if (magic && memcmp(magic, "PERFFILE", 8) == 0)
        return tl_fail(scan->im->ctx, TL_BAD_TRACE,
                       "this is a version 1 perf.data, from before Linux 3.4, which is not read; "
                       "`perf inject -i OLD -o NEW` rewrites it");
    c.big_endian = scan->perf->big_endian = magic && *magic == '2';

    scan->is_pipe = tl_perf_u64(&c) == PIPE_HEADER_SIZE;
    if (scan->is_pipe) {
        scan->data = (tl_perf_section){PIPE_HEADER_SIZE, file_size - PIPE_HEADER_SIZE};
        return true;
    }
    uint64_t entry_size = tl_perf_u64(&c);
    tl_perf_section events = next_section(&c);
    scan->data = next_section(&c);
    next_section(&c); /* names of events, which EVENT_DESC has replaced */
    scan->features[0] = feature_bits(&c);
    if (c.overrun) return bad_header(scan, "its header", file_size);
    for (size_t i = 1; i < TL_COUNT(scan->features); i++) scan->features[i] = tl_perf_u64(&c);
    if (scan->data.offset < FILE_HEADER_SIZE || scan->data.offset > file_size)
        return bad_header(scan, "what precedes the data", TL_MIN(scan->data.offset, file_size));
    scan->unfinished = scan->data.size == 0;
    if (scan->unfinished) scan->data.size = file_size - scan->data.offset;
    return read_events(scan, events, entry_size);
}

static bool read_feature(tl_perf_scan *scan, int feature, tl_perf_section section) {
    tl_perf *perf = scan->perf;
    if (feature == FEATURE_TRACING_DATA)
        return tl_tracing_load(scan->im->ctx, perf->tracing, perf->file, section.offset,
                               section.size);
    if (feature >= PERFS_FEATURES && !tl_simpleperf_has_feature(feature)) return true;
    tl_perf_cursor content = look_at(scan, section);
    if (content.overrun) return false;
    if (feature >= PERFS_FEATURES) return tl_simpleperf_read_feature(scan, feature, content);
    return tl_perf_read_feature(scan, feature, content);
}

/* `holds` is what the sections in [first, end) are for. */
static void read_features(tl_perf_scan *scan, int first, int end, const char *holds) {
    uint64_t file_size = scan->perf->file->size;
    if (scan->unfinished || scan->data.size > file_size - scan->data.offset) return;
    tl_perf_section entry = {scan->data.offset + scan->data.size, SECTION_SIZE};
    uint64_t first_bad = 0;
    int bad = 0;
    for (int feature = 0; feature < end; feature++) {
        if (!(scan->features[feature / 64] >> feature % 64 & 1)) continue;
        tl_perf_cursor listed = look_at(scan, entry);
        tl_perf_section section = listed.overrun ? entry : next_section(&listed);
        if (feature >= first && (listed.overrun || !read_feature(scan, feature, section)) && !bad++)
            first_bad = section.offset <= file_size ? section.offset : entry.offset;
        entry.offset += SECTION_SIZE;
    }
    if (bad)
        tl_damage(scan->im, TL_NIL,
                  "%d of the sections that describe the recording are cut short or corrupt, the "
                  "first at byte %" PRIu64 "; %s may be missing",
                  bad, first_bad, holds);
}

void tl_perf_read_features(tl_perf_scan *scan) {
    read_features(scan, 0, PERFS_FEATURES, "names of events, their formats or build ids");
}

void tl_perf_read_later_features(tl_perf_scan *scan) {
    read_features(scan, PERFS_FEATURES, TL_COUNT(scan->features) * 64,
                  "symbols or names of events");
}
