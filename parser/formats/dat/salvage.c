/* Finding the CPUs of a version 7 file that has lost its index. They lie in order, each from a
 * multiple of the page size, and one without events takes no room. */
#include "parser/formats/dat/file.h"

static uint64_t aligned(uint64_t offset, uint64_t page_size) {
    return (offset + page_size - 1) / page_size * page_size;
}

static uint64_t int_at(tl_dat_scan *scan, uint64_t offset, size_t size) {
    tl_cursor_seek(&scan->cursor, scan->dat->input, offset, size);
    return tl_cursor_int(&scan->cursor, size);
}

static uint64_t end_of_chunks(tl_dat_scan *scan, uint64_t offset, uint64_t end) {
    uint64_t count = int_at(scan, offset, 4);
    for (offset += 4; count && offset < end; count--) offset += 8 + int_at(scan, offset, 4);
    return offset;
}

/* The next CPU begins where time starts again. */
static uint64_t end_of_pages(tl_dat_scan *scan, uint64_t offset, uint64_t end) {
    for (uint64_t before = 0, time; offset < end && (time = int_at(scan, offset, 8)) >= before;
         offset += scan->dat->tracing->page_size)
        before = time;
    return offset;
}

static bool had_events(const tl_dat_scan *scan, int instance, int cpu) {
    const tl_dat_stats *stats = tl_dat_stats_of(scan, instance, cpu);
    return !stats || stats->events;
}

void tl_dat_find_tracks(tl_dat_scan *scan, uint64_t offset, uint64_t end, bool compressed) {
    tl_dat_track track = {(int)scan->buffers.len - 1, 0, scan->dat->tracing->page_size, compressed};
    bool is_cut = end == scan->dat->input->size;
    scan->unindexed = true;
    for (; track.cpu < (scan->cpu_count ? scan->cpu_count : TL_MAX_CPUS); track.cpu++) {
        if (!had_events(scan, track.instance, track.cpu)) continue;
        track.offset = aligned(offset, track.page_size);
        if (track.offset >= end && (!is_cut || !scan->cpu_count)) return;
        offset = (compressed ? end_of_chunks : end_of_pages)(scan, track.offset, end);
        /* Plain pages do not say how many they are, so those that reach the cut may have more. */
        bool is_open = is_cut && offset >= end && (!compressed || track.offset >= end);
        track.size = offset - track.offset + (is_open ? track.page_size : 0);
        if (!tl_dat_add_track(scan, track)) return;
    }
}
