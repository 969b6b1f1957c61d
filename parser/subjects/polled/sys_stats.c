/* Polled readings of the whole system, which become counters. */
#include "parser/import/facts.h"
#include "parser/packets/payloads.h"
#include "parser/subjects/kernel/power.h"
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/tracks.h"
#include "protos/numbers.h"
#include "protos/polled.pb-c.h"

extern tl_subject tl_sys_stats_subject;

typedef struct {
    int64_t ts, user, user_nice, system, idle, io_wait, irq, softirq, steal;
    int16_t cpu;
} tl_cpu_times_row;

#define TL_ROW tl_cpu_times_row
static const tl_column_def cpu_times_columns[] = {
    TL_TS_COLUMN,
    TL_ID_COLUMN(cpu, "The CPU"),
    TL_INT_COLUMN(user, "ns", "In user mode"),
    TL_INT_COLUMN(user_nice, "ns", "In user mode, at low priority"),
    TL_INT_COLUMN(system, "ns", "In the kernel"),
    TL_INT_COLUMN(idle, "ns", "Idle"),
    TL_INT_COLUMN(io_wait, "ns", "Idle, with I/O outstanding"),
    TL_INT_COLUMN(irq, "ns", "In hard interrupts"),
    TL_INT_COLUMN(softirq, "ns", "In soft interrupts"),
    TL_INT_COLUMN(steal, "ns", "Taken by the hypervisor"),
    {0},
};
#undef TL_ROW

static tl_table_def tl_cpu_times_table = {
    .name = "cpu_times",
    .doc = "Polled, cumulative time of each CPU in each mode.",
    .row_size = sizeof(tl_cpu_times_row),
    .columns = cpu_times_columns,
    .built = TL_WITH_THE_LOAD,
    .window = {.carried_by = "cpu"},
    .must_be_seen = true,
};

/* One packet being imported. */
typedef struct {
    tl_import *im;
    int64_t ts, page_size;
    const Pb__SysStats *stats;
} poll;

static void add(const poll *p, const tl_track_def *def, tl_string_id name, int32_t owner,
                double value) {
    tl_counter_add(p->im, tl_track(p->im, (tl_track_key){def, name, owner}), p->ts, value);
}

static void add_global(const poll *p, const tl_track_def *def, const char *name, double value) {
    add(p, def, tl_track_text(p->im, tl_str_of(name)), 0, value);
}

static void read_meminfo(const poll *p) {
    static const tl_track_def def = {"meminfo", TL_GLOBAL, "bytes"};
    static const char *const labels[] = {
        "MemUnspecified", "MemTotal",     "MemFree",        "MemAvailable", "Buffers",
        "Cached",         "SwapCached",   "Active",         "Inactive",     "Active(anon)",
        "Inactive(anon)", "Active(file)", "Inactive(file)", "Unevictable",  "Mlocked",
        "SwapTotal",      "SwapFree",     "Dirty",          "Writeback",    "AnonPages",
        "Mapped",         "Shmem",        "Slab",           "SReclaimable", "SUnreclaim",
        "KernelStack",    "PageTables",   "CommitLimit",    "Committed_AS", "VmallocTotal",
        "VmallocUsed",    "VmallocChunk", "CmaTotal",       "CmaFree",      "Gpu",
        "Zram",           "Misc",         "ION_heap",       "ION_heap_pool"};
    for (size_t i = 0; i < p->stats->n_meminfo; i++) {
        const Pb__KeyedValue *entry = p->stats->meminfo[i];
        if ((uint32_t)entry->key < TL_COUNT(labels))
            add_global(p, &def, labels[entry->key], (double)entry->value * 1024);
        else
            tl_discard(p->im, p->ts, "meminfo_unknown_keys", TL_HARMLESS);
    }
}

static void read_vmstat(const poll *p) {
    static const tl_track_def def = {"vmstat", TL_GLOBAL};
    for (size_t i = 0; i < p->stats->n_vmstat; i++) {
        const Pb__KeyedValue *entry = p->stats->vmstat[i];
        const ProtobufCEnumValue *key =
            protobuf_c_enum_descriptor_get_value(&pb__vmstat_key__descriptor, entry->key);
        if (key)
            add_global(p, &def, key->name, (double)entry->value);
        else
            tl_discard(p->im, p->ts, "vmstat_unknown_keys", TL_HARMLESS);
    }
}

static void add_cpu_times(const poll *p, const Pb__CpuTimes *t) {
    static const tl_track_def def = {"cpustat", TL_OF_CPU, "ns"};
    static const char *const names[] = {"cpu.times.user_ns",        "cpu.times.user_nice_ns",
                                        "cpu.times.system_mode_ns", "cpu.times.idle_ns",
                                        "cpu.times.io_wait_ns",     "cpu.times.irq_ns",
                                        "cpu.times.softirq_ns",     "cpu.times.steal_ns"};
    if (!t->has_cpu_id || t->cpu_id >= TL_MAX_CPUS) {
        tl_discard(p->im, p->ts, "invalid_cpu_times",
                   TL_HARMS("cpu_times counter",
                            "Polls of CPU time were dropped for lack of a possible CPU"));
        return;
    }
    const int64_t ns[] = {(int64_t)t->user_ns,        (int64_t)t->user_nice_ns,
                          (int64_t)t->system_mode_ns, (int64_t)t->idle_ns,
                          (int64_t)t->io_wait_ns,     (int64_t)t->irq_ns,
                          (int64_t)t->softirq_ns,     (int64_t)t->steal_ns};
    for (size_t i = 0; i < TL_COUNT(ns); i++)
        add(p, &def, tl_track_text(p->im, tl_str_of(names[i])), (int32_t)t->cpu_id, (double)ns[i]);
    tl_cpu_times_row *row = tl_import_row(p->im, &tl_cpu_times_table);
    if (row)
        *row = (tl_cpu_times_row){p->ts, ns[0], ns[1], ns[2], ns[3],
                                  ns[4], ns[5], ns[6], ns[7], (int16_t)t->cpu_id};
}

static void add_interrupts(const poll *p, const tl_track_def *def, Pb__InterruptCount **counts,
                           size_t len) {
    for (size_t i = 0; i < len; i++)
        add(p, def, tl_track_format(p->im, "%s (id: %d)", def->type, counts[i]->irq), 0,
            (double)counts[i]->count);
}

static void read_proc_stat(const poll *p) {
    static const tl_track_def irqs = {"num_irq", TL_GLOBAL, "count"};
    static const tl_track_def softirqs = {"num_softirq", TL_GLOBAL, "count"};
    static const tl_track_def totals = {"proc_stat_total", TL_GLOBAL, "count"};
    const Pb__SysStats *s = p->stats;
    for (size_t i = 0; i < s->n_cpu_stat; i++) add_cpu_times(p, s->cpu_stat[i]);
    add_interrupts(p, &irqs, s->num_irq, s->n_num_irq);
    add_interrupts(p, &softirqs, s->num_softirq, s->n_num_softirq);
    if (s->has_num_forks) add_global(p, &totals, "num_forks", (double)s->num_forks);
    if (s->has_num_irq_total) add_global(p, &totals, "num_irq_total", (double)s->num_irq_total);
    if (s->has_num_softirq_total)
        add_global(p, &totals, "num_softirq_total", (double)s->num_softirq_total);
}

static void read_frequencies(const poll *p) {
    const Pb__SysStats *s = p->stats;
    for (size_t i = 0; i < s->n_devfreq; i++)
        tl_clock_rate_add(p->im, p->ts, tl_pb_text(s->devfreq[i]->key),
                          (double)s->devfreq[i]->value);
    for (size_t cpu = 0; cpu < s->n_cpufreq_khz; cpu++)
        tl_cpu_frequency_add(p->im, p->ts, cpu, s->cpufreq_khz[cpu]);
    for (size_t i = 0; i < s->n_gpufreq_mhz; i++)
        tl_gpu_frequency_add(p->im, p->ts, 0, (double)s->gpufreq_mhz[i] * 1000);
}

static void read_buddyinfo(const poll *p) {
    enum { MOST_ORDERS = 30 };
    static const tl_track_def def = {"buddyinfo", TL_GLOBAL, "count"};
    for (size_t i = 0; i < p->stats->n_buddy_info; i++) {
        const Pb__BuddyInfo *zone = p->stats->buddy_info[i];
        if (zone->n_order_pages > MOST_ORDERS)
            tl_discard(p->im, p->ts, "buddyinfo_impossible_order",
                       TL_HARMS("counter", "Polls of buddyinfo were cut at the limit of orders"));
        for (size_t order = 0; order < TL_MIN(zone->n_order_pages, MOST_ORDERS); order++) {
            tl_string_id name = tl_track_format(
                p->im, "mem.buddyinfo[%.*s][%.*s][%lld kB]", TL_STR_ARGS(tl_pb_text(zone->node)),
                TL_STR_ARGS(tl_pb_text(zone->zone)), (long long)(p->page_size << order) / 1024);
            add(p, &def, name, 0, zone->order_pages[order]);
        }
    }
}

static void read_slabs(const poll *p) {
    static const tl_track_def def = {"slabinfo", TL_GLOBAL, "bytes"};
    for (size_t i = 0; i < p->stats->n_slab_info; i++) {
        const Pb__SlabInfo *slab = p->stats->slab_info[i];
        add(p, &def, tl_track_format(p->im, "mem.slab.%.*s", TL_STR_ARGS(tl_pb_text(slab->name))),
            0, (double)slab->pages_per_slab * slab->num_slabs * (double)p->page_size);
    }
}

/* Each device's last reading, whose counters are the differences from it. */
typedef struct {
    tl_map index; /* by the device's name */
    TL_VEC(Pb__DiskStat) last;
} disks;

static void destroy_disks(void *block) {
    disks *known = block;
    tl_map_free(&known->index);
    tl_unref(known->last.at);
}

static void add_disk(const poll *p, const Pb__DiskStat *disk, const char *what, const char *measure,
                     const tl_track_def *def, double value) {
    tl_string_id name = tl_track_format(p->im, "diskstat.[%.*s].%s_%s",
                                        TL_STR_ARGS(tl_pb_text(disk->device_name)), what, measure);
    add(p, def, name, 0, value);
}

static void add_transfer(const poll *p, const Pb__DiskStat *disk, const char *what,
                         uint64_t sectors, uint64_t ms) {
    static const tl_track_def amount = {"diskstat", TL_GLOBAL, "MB"};
    static const tl_track_def throughput = {"diskstat", TL_GLOBAL, "MB/s"};
    double megabytes = (double)(int64_t)sectors / 2048;
    add_disk(p, disk, what, "amount", &amount, megabytes);
    add_disk(p, disk, what, "throughput", &throughput,
             ms ? megabytes * 1000 / (double)(int64_t)ms : 0);
}

static void add_disk_changes(const poll *p, const Pb__DiskStat *now, const Pb__DiskStat *last) {
    static const tl_track_def flushes = {"diskstat", TL_GLOBAL, "count"};
    static const tl_track_def flush_time = {"diskstat", TL_GLOBAL, "ms"};
#define CHANGE(field) (now->field - last->field)
    add_transfer(p, now, "read", CHANGE(read_sectors), CHANGE(read_time_ms));
    add_transfer(p, now, "write", CHANGE(write_sectors), CHANGE(write_time_ms));
    add_transfer(p, now, "discard", CHANGE(discard_sectors), CHANGE(discard_time_ms));
    add_disk(p, now, "flush", "amount", &flushes, (double)(int64_t)CHANGE(flush_count));
    add_disk(p, now, "flush", "time", &flush_time, (double)(int64_t)CHANGE(flush_time_ms));
#undef CHANGE
}

static void read_disks(const poll *p) {
    disks *known = tl_state(p->im, &tl_sys_stats_subject);
    for (size_t i = 0; i < p->stats->n_disk_stat; i++) {
        const Pb__DiskStat *now = p->stats->disk_stat[i];
        tl_string_id device = tl_import_text(p->im, tl_pb_text(now->device_name));
        int32_t index = tl_map_get(&known->index, device, -1);
        if (index >= 0) {
            add_disk_changes(p, now, &known->last.at[index]);
            known->last.at[index] = *now;
        } else if (TL_PUSH(p->im->ctx, &known->last, *now)) {
            tl_map_put(p->im->ctx, &known->index, device, (int32_t)known->last.len - 1);
        }
    }
}

static void read_pressure(const poll *p) {
    static const tl_track_def def = {"psi", TL_GLOBAL, "ns"};
    static const char *const names[] = {"psi.resource.unspecified",
                                        "psi.cpu.some",
                                        "psi.cpu.full",
                                        "psi.io.some",
                                        "psi.io.full",
                                        "psi.mem.some",
                                        "psi.mem.full"};
    for (size_t i = 0; i < p->stats->n_psi; i++) {
        const Pb__PsiSample *sample = p->stats->psi[i];
        if ((uint32_t)sample->resource < TL_COUNT(names))
            add_global(p, &def, names[sample->resource], (double)sample->total_ns);
        else
            tl_discard(p->im, p->ts, "psi_unknown_resource", TL_HARMLESS);
    }
}

/* The recorder casts millidegrees to uint64 before it divides them by 1000, so a temperature below
 * zero lies just under 2^64 / 1000. */
static double degrees_of(uint64_t temp) {
    const uint64_t wrapped_zero = UINT64_MAX / 1000;
    if (temp > wrapped_zero / 2 && temp <= wrapped_zero)
        return (double)((int64_t)temp - (int64_t)wrapped_zero);
    return (double)(int64_t)temp;
}

/* A track is named for its zone's type, which several zones may share. */
static void read_thermal_zones(const poll *p) {
    static const tl_track_def def = {"thermal_temperature_sys", TL_GLOBAL, "C"};
    for (size_t i = 0; i < p->stats->n_thermal_zone; i++) {
        const Pb__ThermalZone *zone = p->stats->thermal_zone[i];
        if (!zone->has_temp) continue; /* it could not be read */
        tl_string_id type = tl_import_text(p->im, tl_pb_text(zone->type));
        tl_string_id name = tl_import_text(p->im, TL_PB_TEXT(zone, name));
        tl_track_id track = tl_track(p->im, (tl_track_key){&def, type, .extra = name});
        tl_track_describe(p->im, track, TL_NO_STRING, name);
        tl_counter_add(p->im, track, p->ts, degrees_of(zone->temp));
    }
}

static void add_idle_states(const poll *p, const Pb__CpuIdleState *cpu) {
    static const tl_track_def def = {"cpu_idle_state", TL_OF_CPU, "us"};
    if (cpu->cpu_id >= TL_MAX_CPUS) {
        tl_discard(
            p->im, p->ts, "impossible_cpu",
            TL_HARMS("counter", "Polls of idle states were dropped for CPUs past the limit"));
        return;
    }
    for (size_t i = 0; i < cpu->n_cpuidle_state_entry; i++) {
        const Pb__CpuIdleEntry *entry = cpu->cpuidle_state_entry[i];
        tl_string_id name = tl_track_format(p->im, "cpuidle%u.%.*s", cpu->cpu_id,
                                            TL_STR_ARGS(tl_pb_text(entry->state)));
        add(p, &def, name, (int32_t)cpu->cpu_id, (double)entry->duration_us);
    }
}

static void on_sys_stats(tl_import *im, int64_t ts, const void *data) {
    const tl_payload *payload = data;
    const poll p = {im, ts, payload->packets->page_size, payload->message};
    read_meminfo(&p);
    read_vmstat(&p);
    read_proc_stat(&p);
    read_frequencies(&p);
    read_buddyinfo(&p);
    read_slabs(&p);
    read_disks(&p);
    read_pressure(&p);
    read_thermal_zones(&p);
    for (size_t i = 0; i < p.stats->n_cpuidle_state; i++)
        add_idle_states(&p, p.stats->cpuidle_state[i]);
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_sys_stats, .in_time = on_sys_stats, .feeds = "counter cpu_times"},
    {0},
};

static const tl_recipe recipes[] = {
    {"cpu_times", .config = {TL_SYS_STATS_CONFIG("stat_period_ms: 250\n"
                                                 "stat_counters: STAT_CPU_TIMES")}},
    {"meminfo", .config = {TL_SYS_STATS_CONFIG("meminfo_period_ms: 250")}, .within = "counter",
     .tracks = "type=meminfo\nname=MemTotal\nname=MemFree\nname=MemAvailable"},
    {"vmstat", .config = {TL_SYS_STATS_CONFIG("vmstat_period_ms: 250")}, .within = "counter",
     .tracks = "type=vmstat\nname=pgfault\nname=pgmajfault\nname=nr_free_pages"},
    {"psi", .config = {TL_SYS_STATS_CONFIG("psi_period_ms: 250")}, .within = "counter",
     .tracks = "name=psi.*"},
    {"diskstat", .config = {TL_SYS_STATS_CONFIG("diskstat_period_ms: 250")}, .within = "counter",
     .tracks = "name=diskstat.*"},
    {"buddyinfo", .config = {TL_SYS_STATS_CONFIG("buddyinfo_period_ms: 1000")}, .within = "counter",
     .tracks = "type=buddyinfo"},
    {"devfreq", .config = {TL_SYS_STATS_CONFIG("devfreq_period_ms: 500")}, .within = "counter",
     .tracks = "type=clock_frequency"},
    {0},
};

tl_subject tl_sys_stats_subject = {
    .name = "sys_stats",
    .tables = TL_TABLES(&tl_cpu_times_table),
    .packets = packets,
    .recipes = recipes,
    .state_size = sizeof(disks),
    .destroy = destroy_disks,
};
