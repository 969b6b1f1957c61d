/* Memory that drivers hold for processes: ION, DMA heaps, FastRPC and the GPU. */
#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/packets/lookup.h"
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/slices.h"
#include "protos/numbers.h"

#include <inttypes.h>

enum { LEN, TOTAL, WHICH };

typedef struct {
    tl_track_def total, change, buffers;
} heap;

static const heap ion = {{"android_ion", TL_GLOBAL, "bytes"},
                         {"android_ion_change", TL_OF_THREAD, "bytes"},
                         {"android_ion_allocations", TL_GLOBAL}};
static const heap dma = {{"android_dma_heap", TL_GLOBAL, "bytes"},
                         {"android_dma_heap_change", TL_OF_THREAD, "bytes"},
                         {"android_dma_allocations", TL_GLOBAL}};
static const heap fastrpc = {{"fastrpc", TL_GLOBAL, "bytes"},
                             {"fastrpc_change", TL_OF_THREAD, "bytes"}};

/* The total goes to `<name><suffix>`, and the change to the emitter's `<name>_change<suffix>`.
 * Returns the change's row. */
static int32_t add_change(tl_import *im, int64_t ts, const heap *kind, const char *name,
                          const char *suffix, double total, double change) {
    if (!suffix) return -1;
    tl_track_key key = {&kind->total, tl_track_format(im, "%s%s", name, suffix)};
    tl_counter_add(im, tl_track(im, key), ts, total);
    key = (tl_track_key){&kind->change, tl_track_format(im, "%s_change%s", name, suffix),
                         im->emitter};
    return tl_counter_add(im, tl_track(im, key), ts, change);
}

static int32_t add_stat(tl_import *im, const tl_event *ev, const heap *kind, const char *name,
                        const char *suffix) {
    return add_change(im, ev->ts, kind, name, suffix, (double)tl_event_int(ev, TOTAL),
                      (double)tl_event_int(ev, LEN));
}

/* A slice for each buffer's lifetime. */
static void add_buffer(tl_import *im, const tl_event *ev, const heap *kind, tl_str track) {
    tl_track_key lanes = {&kind->buffers, tl_import_text(im, track)};
    int64_t len = tl_event_int(ev, LEN), cookie = tl_event_int(ev, WHICH);
    if (len > 0)
        tl_async_begin(
            im, lanes, cookie, true, ev->ts,
            (tl_slice){tl_slice_format(im, "%" PRId64 " kB", len / 1024), .kind = "buffer"});
    else
        tl_async_end(im, lanes, cookie, ev->ts);
}

/* These two give the total from before the change. */
static void add_ion_heap_change(tl_import *im, const tl_event *ev, double sign) {
    tl_str name = tl_event_has(ev, WHICH) ? tl_event_str(ev, WHICH) : TL_STR("unknown");
    TL_AUTO char *suffix = tl_format(im->ctx, "%s%.*s", name.len ? "." : "", TL_STR_ARGS(name));
    double change = sign * (double)tl_event_int(ev, LEN);
    add_change(im, ev->ts, &ion, "mem.ion", suffix, (double)tl_event_int(ev, TOTAL) + change,
               change);
}

static void on_ion_heap_grow(tl_import *im, const tl_event *ev) { add_ion_heap_change(im, ev, 1); }

static void on_ion_heap_shrink(tl_import *im, const tl_event *ev) {
    add_ion_heap_change(im, ev, -1);
}

static void on_ion_stat(tl_import *im, const tl_event *ev) {
    add_stat(im, ev, &ion, "mem.ion", "");
    add_buffer(im, ev, &ion, TL_STR("mem.ion_buffer"));
}

static void on_dma_heap_stat(tl_import *im, const tl_event *ev) {
    tl_counter_arg(im, add_stat(im, ev, &dma, "mem.dma_heap", ""), "inode",
                   tl_event_int(ev, WHICH));
    add_buffer(im, ev, &dma, TL_STR("mem.dma_buffer"));
}

static void on_fastrpc_dma_stat(tl_import *im, const tl_event *ev) {
    static const char *const channels[] = {"ASDP", "MDSP", "SDSP", "CDSP"}; /* as Perfetto spells */
    int64_t id = tl_event_int(ev, WHICH);
    TL_AUTO char *suffix = (uint64_t)id < TL_COUNT(channels)
                               ? tl_format(im->ctx, "[%s]", channels[id])
                               : tl_format(im->ctx, "[%" PRId64 "]", id);
    add_stat(im, ev, &fastrpc, "mem.fastrpc", suffix);
}

/* A pid of 0 stands for the GPU's total. */
static void add_gpu_memory(tl_import *im, int64_t ts, int32_t pid, int64_t gpu, double bytes) {
    static const tl_track_def global = {"gpu_memory", TL_GLOBAL, "bytes"};
    static const tl_track_def of_process = {"process_gpu_memory", TL_OF_PROCESS, "bytes"};
    tl_utid main_thread = tl_thread_claim(im, pid, pid);
    tl_track_key key = {pid ? &of_process : &global, tl_import_text(im, TL_STR("GPU Memory")),
                        tl_thread_row_of(im, main_thread)->upid, gpu};
    tl_counter_add(im, tl_track(im, key), ts, bytes);
}

/* The driver frees a process's memory after its death, so an unknown pid makes no process. */
static void on_gpu_mem_total(tl_import *im, const tl_event *ev) {
    enum { SIZE, PID, GPU };
    int32_t pid = (int32_t)tl_event_int(ev, PID);
    if (tl_thread_find(im, pid) < 0) {
        tl_tally(im, "gpu_mem_total_unknown_process", TL_INFO, TL_NIL, 1, TL_HARMLESS);
        return;
    }
    add_gpu_memory(im, ev->ts, pid, tl_event_int(ev, GPU), (double)tl_event_int(ev, SIZE));
}

/* Android gives each total as it stands when the recording starts. */
static void on_initial_gpu_memory(tl_import *im, int64_t ts, const void *data) {
    const Pb__GpuMemoryTotal *total = ((const tl_payload *)data)->message;
    add_gpu_memory(im, ts, (int32_t)total->pid, total->gpu_id, (double)total->size);
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_gpu_mem_total_event, .in_time = on_initial_gpu_memory, .aside = true,
     .feeds = "counter"},
    {0},
};

#define HEAP_FIELDS(which) {"len", "total_allocated", which}, "counter"

static const tl_event_def events[] = {
    {"ion_heap_grow", on_ion_heap_grow, HEAP_FIELDS("heap_name")},
    {"ion_heap_shrink", on_ion_heap_shrink, HEAP_FIELDS("heap_name")},
    {"ion_stat", on_ion_stat, HEAP_FIELDS("buffer_id")},
    {"dma_heap_stat", on_dma_heap_stat, HEAP_FIELDS("inode")},
    {"fastrpc_dma_stat", on_fastrpc_dma_stat, HEAP_FIELDS("cid")},
    {"gpu_mem_total", on_gpu_mem_total, {"size", "pid", "gpu_id"}, "counter"},
    {0},
};

static const tl_recipe recipes[] = {
    {"heaps",
     .android_events = "ion/ion_stat "
                       "kmem/ion_heap_grow "
                       "kmem/ion_heap_shrink "
                       "dmabuf_heap/dma_heap_stat "
                       "gpu_mem/gpu_mem_total",
     .within = "counter",
     .tracks = "name=mem.ion*\nname=mem.dma_heap\nname=mem.fastrpc*\nname=GPU Memory"},
    {0},
};

tl_subject tl_heaps_subject = {
    .name = "heaps",
    .events = events,
    .packets = packets,
    .recipes = recipes,
};
