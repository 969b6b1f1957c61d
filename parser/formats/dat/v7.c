/* Version 7: sections, which may be compressed, and a chain of options that says where they are.
 * The chain ends at the end of the file, so a cut file is read by going from section to section. */
#include "parser/formats/dat/file.h"

#include <inttypes.h>

/* An option that points to a section has the section's id. */
enum { OPTIONS = 0, DONE = 0, BUFFER = 3, FIRST_PART = 16, LATENCY = 22, SECTION_HEADER = 16 };

typedef struct {
    int id;
    bool compressed;
    uint64_t offset, size; /* of what follows the header */
} section;

static bool read_header(tl_dat_scan *scan, uint64_t offset, section *out) {
    tl_cursor *cursor = &scan->cursor;
    tl_cursor_seek(cursor, scan->dat->input, offset, UINT64_MAX);
    out->id = (int)tl_cursor_int(cursor, 2);
    out->compressed = tl_cursor_int(cursor, 2) & 1;
    tl_cursor_int(cursor, 4);
    out->size = tl_cursor_int(cursor, 8);
    out->offset = cursor->at;
    return !cursor->cut && (scan->inflater || !out->compressed);
}

/* Puts `content` on what the section holds. */
static bool open_section(tl_dat_scan *scan, uint64_t offset, int id, tl_cursor *content) {
    section s;
    uint64_t size;
    content->big_endian = scan->cursor.big_endian;
    if (!offset || !read_header(scan, offset, &s) || s.id != id) return false;
    if (!s.compressed) {
        tl_cursor_seek(content, scan->dat->input, s.offset, s.size);
        return true;
    }
    if (!tl_dat_inflate(scan, &size)) return false;
    tl_cursor_seek(content, scan->dat->inflated, scan->dat->inflated->size - size, size);
    return true;
}

/* `option` is on its data. False if that is not a buffer's description. */
static bool read_buffer(tl_dat_scan *scan, tl_cursor *option) {
    section s;
    uint64_t offset = tl_cursor_int(option, 8);
    bool is_top = !tl_cursor_string(option).len;
    tl_cursor_string(option); /* its clock */
    tl_dat_track track = {.page_size = tl_cursor_int(option, 4)};
    uint64_t cpus = tl_cursor_int(option, 4);
    if (option->cut || cpus * 20 > option->end - option->at) return false;
    if (!read_header(scan, offset, &s) || s.id != BUFFER) s.compressed = scan->inflater;
    if (!is_top && !scan->buffers.len && !tl_dat_add_instance(scan, 0)) return false;
    track.instance = (int)scan->buffers.len;
    track.compressed = s.compressed;
    for (bool ok = tl_dat_add_instance(scan, offset); ok && cpus--;) {
        uint64_t cpu = tl_cursor_int(option, 4);
        track.cpu = (int)TL_MIN(cpu, TL_MAX_CPUS);
        track.offset = tl_cursor_int(option, 8);
        track.size = tl_cursor_int(option, 8);
        ok = tl_dat_add_track(scan, track);
    }
    return true;
}

/* Reads one section of options, and sets `*offset` to the next. False if it does not end well. */
static bool read_options(tl_dat_scan *scan, uint64_t *offset) {
    TL_CURSOR content = {scan->im->ctx};
    if (!open_section(scan, *offset, OPTIONS, &content)) return false;
    for (uint64_t end = content.end; tl_ctx_ok(content.ctx);) {
        int id = (int)tl_cursor_int(&content, 2);
        uint64_t size = tl_cursor_int(&content, 4), next = content.at + size;
        if (content.cut || next > end) return false;
        content.end = next;
        if (id == DONE) {
            *offset = tl_cursor_int(&content, 8);
            return !content.cut;
        }
        if (id >= FIRST_PART && id < FIRST_PART + TL_TRACING_PARTS && size == 8)
            scan->parts[id - FIRST_PART] = tl_cursor_int(&content, 8);
        else if (id == BUFFER && !read_buffer(scan, &content))
            return false;
        else if (id != BUFFER && size && size <= TL_MAX_LINE)
            tl_dat_read_option(scan, id, tl_cursor_bytes(&content, size));
        content.at = next;
        content.end = end;
    }
    return false;
}

/* Returns where the chain breaks, or 0. */
static uint64_t follow_options(tl_dat_scan *scan, uint64_t first) {
    for (uint64_t offset = first, next = first; next; offset = next)
        if (!read_options(scan, &next) || (next && next <= offset)) return offset;
    return 0;
}

static bool is_described(const tl_dat_scan *scan, uint64_t offset) {
    TL_EACH (described, &scan->buffers)
        if (*described == offset) return true;
    return false;
}

/* A recorder that dies leaves its last section's size at 0. */
static void walk_sections(tl_dat_scan *scan, uint64_t offset) {
    uint64_t file_size = scan->dat->input->size;
    section s;
    while (tl_ctx_ok(scan->im->ctx) && read_header(scan, offset, &s)) {
        uint64_t end = s.size && s.size < file_size - s.offset ? s.offset + s.size : file_size;
        int part = s.id - FIRST_PART;
        if (part >= 0 && part < TL_TRACING_PARTS) scan->parts[part] = offset;
        if (s.id == LATENCY && !scan->text.offset)
            scan->text = (tl_dat_track){
                .compressed = s.compressed, .offset = s.offset, .size = end - s.offset};
        if (s.id == BUFFER && !is_described(scan, offset) && tl_dat_add_instance(scan, offset))
            tl_dat_find_tracks(scan, s.offset, end, s.compressed);
        offset = end;
    }
}

/* Names and symbols can be done without. */
static bool read_parts(tl_dat_scan *scan) {
    TL_CURSOR content = {scan->im->ctx};
    for (int part = 0; part < TL_TRACING_PARTS && tl_ctx_ok(content.ctx); part++) {
        uint64_t offset = scan->parts[part];
        if (!offset && part != TL_TRACING_HEADERS) continue;
        if (open_section(scan, offset, FIRST_PART + part, &content) &&
            tl_tracing_read_part(scan->dat->tracing, &content, part))
            continue;
        if (part < TL_TRACING_KALLSYMS) return tl_dat_unusable(scan, part, offset);
        tl_damage(scan->im, TL_NIL,
                  "the section at byte %" PRIu64 " is cut or corrupt, so some "
                  "threads or kernel functions may have no name",
                  offset);
    }
    return tl_ctx_ok(content.ctx);
}

static bool read_codec(tl_dat_scan *scan) {
    tl_ctx *ctx = scan->im->ctx;
    tl_str name = tl_cursor_string(&scan->cursor);
    if (!name.at || tl_str_equal(name, TL_STR("none"))) return true;
    scan->codec = tl_str_equal(name, TL_STR("zstd")) ? TL_ZSTD : TL_ZLIB;
    if (scan->codec == TL_ZLIB && !tl_str_equal(name, TL_STR("zlib")))
        return tl_fail(ctx, TL_BAD_TRACE,
                       "it is a trace.dat compressed with '%.*s'; only zstd and "
                       "zlib are read",
                       (int)TL_MIN(name.len, 32), name.at);
    scan->dat->inflated = tl_spool_new(ctx);
    return scan->dat->inflated && (scan->inflater = tl_inflater_new(ctx, scan->dat->inflated));
}

bool tl_dat_read_v7(tl_dat_scan *scan) {
    tl_cursor *cursor = &scan->cursor;
    if (!read_codec(scan)) return false;
    tl_cursor_string(cursor); /* the codec's version */
    uint64_t options = tl_cursor_int(cursor, 8), sections = cursor->at;
    if (cursor->cut) return tl_dat_unusable(scan, TL_TRACING_HEADERS, sections);
    uint64_t broken = options ? follow_options(scan, options) : sections;
    if (broken || !scan->buffers.len) walk_sections(scan, sections);
    if (broken || scan->unindexed)
        tl_damage(scan->im, TL_MAX_TS,
                  "the file is cut or corrupt, and its options %s byte %" PRIu64 " are missing%s",
                  broken ? "at" : "after", broken ? broken : options,
                  scan->unindexed ? "; its CPUs were numbered by their order in the file" : "");
    return read_parts(scan);
}
