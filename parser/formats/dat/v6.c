/* Version 6: the tracing data, a count of CPUs, options, and where each CPU's pages are. */
#include "parser/formats/dat/file.h"

#include <inttypes.h>

enum { BUFFER = 3, TAG = 10, LONGEST_CLOCKS = 4096 };

static bool is_tag(tl_str tag, const char *name) { return tl_str_equal(tag, (tl_str){name, TAG}); }

static void read_options(tl_dat_scan *scan) {
    tl_cursor *cursor = &scan->cursor;
    for (int id; (id = (int)tl_cursor_int(cursor, 2)) && tl_ctx_ok(cursor->ctx);) {
        tl_str data = tl_cursor_counted(cursor, 4);
        if (!data.at) return;
        if (id == BUFFER && data.len > 8)
            tl_dat_add_instance(scan, tl_load(data.at, 8, cursor->big_endian));
        else
            tl_dat_read_option(scan, id, data);
    }
}

static bool read_tracks(tl_dat_scan *scan, int instance) {
    tl_cursor *cursor = &scan->cursor;
    tl_cursor_seek(cursor, scan->dat->input, scan->buffers.at[instance], UINT64_MAX);
    tl_str tag = tl_cursor_bytes(cursor, TAG);
    if (is_tag(tag, "options  ") && instance == 0) {
        read_options(scan);
        tag = tl_cursor_bytes(cursor, TAG);
    }
    if (is_tag(tag, "latency  "))
        scan->text = (tl_dat_track){.offset = cursor->at, .size = UINT64_MAX};
    if (!is_tag(tag, "flyrecord")) return false;
    for (int cpu = 0; cpu < scan->cpu_count; cpu++) {
        tl_dat_track track = {instance, cpu, scan->dat->tracing->page_size};
        track.offset = tl_cursor_int(cursor, 8);
        track.size = tl_cursor_int(cursor, 8);
        if (cursor->cut || !tl_dat_add_track(scan, track)) return false;
    }
    if (instance == 0 && scan->clock_follows) {
        uint64_t size = tl_cursor_int(cursor, 8);
        if (size <= LONGEST_CLOCKS) tl_dat_read_clock(scan, tl_cursor_bytes(cursor, size));
    }
    return true;
}

bool tl_dat_read_v6(tl_dat_scan *scan) {
    tl_cursor *cursor = &scan->cursor;
    for (int part = 0; part < TL_TRACING_PARTS; part++) {
        uint64_t offset = cursor->at;
        if (!tl_tracing_read_part(scan->dat->tracing, cursor, part))
            return tl_dat_unusable(scan, part, offset);
    }
    uint64_t cpus = tl_cursor_int(cursor, 4);
    if (cpus > TL_MAX_CPUS)
        return tl_fail(cursor->ctx, TL_BAD_TRACE, "it claims %" PRIu64 " CPUs, and the limit is %d",
                       cpus, TL_MAX_CPUS);
    scan->cpu_count = (int)cpus;
    if (!tl_dat_add_instance(scan, cursor->at)) return false;
    if (!read_tracks(scan, 0) && !scan->text.offset)
        return tl_dat_unusable(scan, TL_TRACING_PARTS, scan->buffers.at[0]);
    for (size_t i = 1; i < scan->buffers.len && tl_ctx_ok(cursor->ctx); i++)
        if (!read_tracks(scan, (int)i))
            tl_damage(scan->im, TL_NIL, "the instance at byte %" PRIu64 " is cut off or corrupt",
                      scan->buffers.at[i]);
    return tl_ctx_ok(cursor->ctx);
}
