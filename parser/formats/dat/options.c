/* The options that say how to read times, what the kernel lost, and what the machine was. */
#include "parser/base/words.h"
#include "parser/formats/dat/file.h"
#include "parser/import/facts.h"

#include <stdio.h>

enum { DATE = 1, CPUSTAT = 2, TRACECLOCK = 4, UNAME = 5, OFFSET = 7, CPUCOUNT = 8, TSC2NSEC = 14 };

static void add_time_offset(tl_dat *dat, tl_str text, uint64_t unit) {
    int64_t offset;
    if (tl_take_int(&text, 10, &offset))
        dat->time_offset = (int64_t)((uint64_t)dat->time_offset + (uint64_t)offset * unit);
}

static int64_t count_after(tl_str text, tl_str label) {
    int64_t count = tl_int_after(text, label, 0);
    return TL_MIN(TL_MAX(count, 0), TL_MAX_TS);
}

static int64_t sum_after(tl_str text, tl_str one, tl_str other) {
    return tl_count_sum(count_after(text, one), count_after(text, other));
}

/* The text of per_cpu/cpuN/stats; or "Buffer: NAME", before those of another instance. */
static void read_stats(tl_dat_scan *scan, tl_str text) {
    tl_ctx *ctx = scan->im->ctx;
    if (tl_contains(text, TL_STR("Buffer: "))) scan->stats_instance++;
    int64_t cpu = tl_int_after(text, TL_STR("CPU:"), -1);
    uint64_t key = tl_map_key(scan->stats_instance, cpu);
    if (cpu < 0 || cpu >= TL_MAX_CPUS || tl_map_get(&scan->stats_places, key, -1) >= 0) return;
    tl_dat_stats stats = {
        .cpu = (int)cpu,
        .events = sum_after(text, TL_STR("\nentries:"), TL_STR("\nread events:")),
        .read = count_after(text, TL_STR("\nread events:")),
        .overwritten = count_after(text, TL_STR("\noverrun:")),
        .refused = sum_after(text, TL_STR("\ncommit overrun:"), TL_STR("\ndropped events:")),
    };
    if (TL_PUSH(ctx, &scan->stats, stats))
        tl_map_put(ctx, &scan->stats_places, key, (int32_t)scan->stats.len - 1);
    int64_t *lost = &scan->totals.lost_by_counters;
    *lost = tl_count_sum(*lost, tl_count_sum(stats.overwritten, stats.refused));
}

tl_dat_stats *tl_dat_stats_of(const tl_dat_scan *scan, int instance, int cpu) {
    int32_t at = tl_map_get(&scan->stats_places, tl_map_key(instance, cpu), -1);
    return at < 0 ? NULL : &scan->stats.at[at];
}

void tl_dat_read_clock(tl_dat_scan *scan, tl_str text) {
    if (!tl_take_through(&text, TL_STR("["))) return;
    tl_str clock = tl_str_cut(&text, ']');
    tl_metadata_text(scan->im, "trace_clock", clock);
    static const char *const ticking[] = {"counter", "uptime", "x86-tsc", "ppc-tb"};
    for (size_t i = 0; i < TL_COUNT(ticking); i++)
        scan->counts_ticks |= tl_str_equal(clock, tl_str_of(ticking[i]));
}

/* "SYSTEM HOST RELEASE MACHINE" */
static void read_uname(tl_import *im, tl_str text) {
    tl_metadata_text(im, "system_name", tl_str_cut(&text, ' '));
    tl_str_cut(&text, ' ');
    tl_metadata_text(im, "system_release", tl_str_cut(&text, ' '));
    tl_metadata_text(im, "system_machine", text);
    snprintf(im->recording->machine, sizeof im->recording->machine, "%.*s", TL_STR_ARGS(text));
}

void tl_dat_read_option(tl_dat_scan *scan, int id, tl_str data) {
    tl_dat *dat = scan->dat;
    bool big_endian = dat->tracing->big_endian;
    if (id == TRACECLOCK) scan->clock_follows = !data.len || !*data.at;
    if (!data.at) return;
    tl_str text = {data.at, strnlen(data.at, data.len)};
    switch (id) {
    case DATE: add_time_offset(dat, text, 1000); break;
    case OFFSET: add_time_offset(dat, text, 1); break;
    case CPUSTAT: read_stats(scan, text); break;
    case TRACECLOCK: tl_dat_read_clock(scan, text); break;
    case UNAME: read_uname(scan->im, text); break;
    case CPUCOUNT:
        if (data.len == 4 && !scan->cpu_count)
            scan->cpu_count = (int)TL_MIN(tl_load(data.at, 4, big_endian), TL_MAX_CPUS);
        return;
    case TSC2NSEC:
        if (data.len != 16 || tl_load(data.at + 4, 4, big_endian) > 32) return;
        dat->multiplier = tl_load(data.at, 4, big_endian);
        dat->shift = tl_load(data.at + 4, 4, big_endian);
        return;
    default: return;
    }
}
