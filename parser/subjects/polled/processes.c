/* What is polled of processes: their memory, and their threads' time. */
#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/packets/payloads.h"
#include "parser/subjects/kernel/memory.h"
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/tracks.h"
#include "protos/numbers.h"
#include "protos/polled.pb-c.h"

typedef struct {
    int64_t ts, freq, time;
    tl_utid utid;
    int16_t cpu;
} tl_time_in_state_row;

#define TL_ROW tl_time_in_state_row
static const tl_column_def time_in_state_columns[] = {
    TL_TS_COLUMN,
    TL_ID_COLUMN(utid, "The thread"),
    TL_ID_COLUMN(cpu, "The first CPU of the cluster"),
    TL_INT_COLUMN(freq, "kHz", "The frequency"),
    TL_INT_COLUMN(time, "ns", "Time run there so far"),
    {0},
};
#undef TL_ROW

static tl_table_def tl_time_in_state_table = {
    .name = "time_in_state",
    .doc = "Polled, cumulative time of each thread at each frequency.",
    .row_size = sizeof(tl_time_in_state_row),
    .columns = time_in_state_columns,
    .built = TL_WITH_THE_LOAD,
    .window = {.carried_by = "utid cpu freq"},
    .must_be_seen = true,
};

static int64_t bytes_of(uint64_t kilobytes) { return (int64_t)(kilobytes << 10); }

static void add_memory(tl_import *im, int64_t ts, tl_upid upid, const Pb__PolledProcess *p) {
#define PART(field, part)                                                                          \
    if (p->has_##field) tl_memory_of_process(im, ts, upid, part, bytes_of(p->field))
    PART(vm_rss_kb, TL_MEMORY_RSS);
    PART(rss_anon_kb, TL_MEMORY_ANON);
    PART(rss_file_kb, TL_MEMORY_FILE);
    PART(rss_shmem_kb, TL_MEMORY_SHMEM);
    PART(vm_swap_kb, TL_MEMORY_SWAP);
#undef PART
    if (p->has_oom_score_adj) tl_memory_of_process(im, ts, upid, TL_MEMORY_SCORE, p->oom_score_adj);
}

static void add_counters(tl_import *im, int64_t ts, tl_upid upid, const Pb__PolledProcess *p) {
    static const tl_track_def runtime = {"process_runtime", TL_OF_PROCESS, "ns"};
    static const char *const sizes[] = {
        [PB_PolledProcess_vm_size_kb] = "mem.virt",
        [PB_PolledProcess_vm_locked_kb] = "mem.locked",
        [PB_PolledProcess_vm_hwm_kb] = "mem.rss.watermark",
        [PB_PolledProcess_chrome_private_footprint_kb] = "chrome.private_footprint_kb",
        [PB_PolledProcess_chrome_peak_resident_set_kb] = "chrome.peak_resident_set_kb",
        [PB_PolledProcess_smr_rss_kb] = "mem.smaps.rss",
        [PB_PolledProcess_smr_pss_kb] = "mem.smaps.pss",
        [PB_PolledProcess_smr_pss_anon_kb] = "mem.smaps.pss.anon",
        [PB_PolledProcess_smr_pss_file_kb] = "mem.smaps.pss.file",
        [PB_PolledProcess_smr_pss_shmem_kb] = "mem.smaps.pss.smem",
        [PB_PolledProcess_smr_swap_pss_kb] = "mem.smaps.swap.pss",
        [PB_PolledProcess_dmabuf_rss_kb] = "mem.dmabuf_rss"};
    for (unsigned i = 0; i < p->base.descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &p->base.descriptor->fields[i];
        int64_t kilobytes;
        if (field->id < TL_COUNT(sizes) && sizes[field->id] && tl_pb_get_int(p, field, &kilobytes))
            tl_memory_counter(im, ts, upid, sizes[field->id], (double)kilobytes * 1024);
    }
    if (p->has_runtime_user_mode)
        tl_counter_add(im, tl_track_named(im, &runtime, TL_STR("runtime.user_ns"), upid), ts,
                       (double)p->runtime_user_mode);
    if (p->has_runtime_kernel_mode)
        tl_counter_add(im, tl_track_named(im, &runtime, TL_STR("runtime.kernel_ns"), upid), ts,
                       (double)p->runtime_kernel_mode);
}

static void add_time_row(tl_import *im, int64_t ts, tl_utid utid, tl_listed_frequency frequency,
                         uint64_t ns) {
    tl_time_in_state_row *row = tl_import_row(im, &tl_time_in_state_table);
    if (row)
        *row = (tl_time_in_state_row){ts, frequency.khz, (int64_t)ns, utid, (int16_t)frequency.cpu};
}

/* An index counts from 1 through every CPU's frequencies. A full entry leaves out only zeros. */
static void add_time_in_state(tl_import *im, int64_t ts, const tl_packets *packets, tl_utid utid,
                              const Pb__PolledThread *thread) {
    size_t count = TL_MIN(thread->n_cpu_freq_indices, thread->n_cpu_freq_ticks);
    if (!count && !thread->cpu_freq_full) return;
    if (packets->ticks_per_second <= 0 || !packets->frequencies.len) {
        tl_discard(im, ts, "thread_time_in_state_out_of_order",
                   TL_HARMS("time_in_state", "Threads' time in state was dropped for lack "
                                             "of the CPUs' frequencies or the tick"));
        return;
    }
    TL_AUTO uint64_t *ticks = tl_zeros(im->ctx, packets->frequencies.len, sizeof *ticks);
    if (!ticks) return;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = thread->cpu_freq_indices[i] - 1;
        if (index < packets->frequencies.len)
            ticks[index] = thread->cpu_freq_ticks[i];
        else
            tl_discard(im, ts, "thread_time_in_state_unknown_cpu_freq",
                       TL_HARMS("time_in_state",
                                "Threads' time at a frequency that no CPU lists was dropped"));
    }
    /* trace_processor took a tick for a whole number of milliseconds, which at 100 Hz it is. */
    uint64_t ns_per_tick = 1000000000 / packets->ticks_per_second;
    if (ns_per_tick > 1000000) ns_per_tick -= ns_per_tick % 1000000;
    for (size_t i = 0; i < packets->frequencies.len; i++)
        if (packets->frequencies.at[i].leads && (ticks[i] || thread->cpu_freq_full))
            add_time_row(im, ts, utid, packets->frequencies.at[i], ticks[i] * ns_per_tick);
}

static void on_process_stats(tl_import *im, int64_t ts, const void *data) {
    const tl_payload *payload = data;
    const Pb__ProcessStats *stats = payload->message;
    for (size_t i = 0; i < stats->n_processes; i++) {
        const Pb__PolledProcess *process = stats->processes[i];
        for (size_t k = 0; k < process->n_threads; k++) {
            tl_utid utid = tl_thread_claim(im, process->threads[k]->tid, process->pid);
            add_time_in_state(im, ts, payload->packets, utid, process->threads[k]);
        }
        tl_upid upid = tl_process(im, process->pid);
        add_memory(im, ts, upid, process);
        add_counters(im, ts, upid, process);
        if (process->base.n_unknown_fields)
            tl_discard(im, ts, "proc_stat_unknown_counters", TL_HARMLESS);
    }
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_process_stats, .in_time = on_process_stats,
     .feeds = "memory counter time_in_state"},
    {0},
};

static const tl_recipe recipes[] = {
    {"time_in_state", .note = "Perfetto no longer polls it"},
    {0},
};

tl_subject tl_process_stats_subject = {
    .name = "process_stats",
    .tables = TL_TABLES(&tl_time_in_state_table),
    .packets = packets,
    .recipes = recipes,
};
