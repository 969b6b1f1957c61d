/* heapprofd's profiles. Each dump has totals by call stack, which become changes here. */
#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/subjects/heap/series.h"
#include "parser/subjects/profile/callstacks.h"
#include "protos/numbers.h"

#include <inttypes.h>

extern tl_subject tl_native_heap_subject;

typedef struct {
    int64_t ts, count, size;
    tl_upid upid;
    tl_string_id heap_name;
    int32_t stack_id;
} allocation_row;

#define TL_ROW allocation_row
static const tl_column_def allocation_columns[] = {
    TL_INT_COLUMN(ts, "ts", "When the dump was taken"),
    TL_ID_COLUMN(upid, "The process"),
    TL_TEXT_COLUMN(heap_name, "Such as `libc.malloc`; `com.android.art` reports no frees"),
    TL_ID_COLUMN(stack_id, "Where it was allocated, in `stack_frame`"),
    TL_INT_COLUMN(count, "count", "Sampled allocations; negative for frees"),
    TL_INT_COLUMN(size, "bytes", "The estimate of all that they stand for; negative for frees"),
    {0},
};
#undef TL_ROW

static tl_table_def allocation_table = {
    .name = "heap_allocation",
    .doc = "What each call stack allocated since heapprofd's dump before, and in another row what "
           "was freed of it.",
    .row_size = sizeof(allocation_row),
    .columns = allocation_columns,
    .built = TL_ONLY_IF_ASKED,
    .needs = "stack",
    .packed = true,
};

typedef struct {
    int64_t count, size;
} amount;

typedef struct {
    amount allocated, freed;
} totals;

/* It is interned as bytes, so it has no padding. Android 10 may reuse an iid for another stack. */
typedef struct {
    uint64_t iid;
    uint32_t session;
    tl_upid upid;
    tl_string_id heap_name;
    int32_t stack_id;
} site_key;

typedef struct {
    tl_pool *sites;
    TL_VEC(totals) latest; /* by the id of a site's key */

    /* The scan's. */
    tl_dump_series_set series;
    tl_map reported; /* by pid and field */
    bool has_gap;
} profiles;

static void destroy(void *state) {
    profiles *p = state;
    tl_unref(p->sites);
    tl_unref(p->latest.at);
    tl_dump_series_set_free(&p->series);
    tl_map_free(&p->reported);
}

/* No heap comes near this, and sums of such numbers stay far from overflow. */
static int64_t bounded(uint64_t number) { return (int64_t)TL_MIN(number, UINT64_C(1) << 50); }

static totals totals_of(const Pb__HeapDump *dump, const Pb__HeapSample *sample) {
    if (!sample->has_self_max)
        return (totals){{bounded(sample->alloc_count), bounded(sample->self_allocated)},
                        {bounded(sample->free_count), bounded(sample->self_freed)}};
    /* The profilers from before this field wrote a wrong count at the peak. */
    uint64_t count = dump->orig_sampling_interval_bytes ? sample->self_max_count : 0;
    return (totals){{bounded(count), bounded(sample->self_max)}};
}

/* NULL on failure. */
static totals *latest_of(tl_import *im, site_key key) {
    profiles *p = tl_state(im, &tl_native_heap_subject);
    if (!p->sites && !(p->sites = tl_pool_new(im->ctx))) return NULL;
    size_t id = tl_pool_intern(im->ctx, p->sites, (tl_str){(const char *)&key, sizeof key});
    return id && TL_EXTEND(im->ctx, &p->latest, id + 1) ? &p->latest.at[id] : NULL;
}

static void add_change(tl_import *im, allocation_row change, amount to, amount from) {
    change.count = to.count - from.count;
    change.size = to.size - from.size;
    if (!change.count && !change.size) return;
    allocation_row *row = tl_import_row(im, &allocation_table);
    if (row) *row = change;
}

static void add_sample(tl_import *im, const tl_payload *payload, const Pb__HeapSample *sample,
                       allocation_row row, bool has_frees) {
    site_key key = {sample->callstack_id, tl_payload_stretch(payload)->session, row.upid,
                    row.heap_name, row.stack_id};
    totals *latest = latest_of(im, key);
    if (!latest) return;
    totals now = totals_of(payload->message, sample);
    /* The profiler forgets a stack once all of it is freed, and may count it again from zero. What
     * a stack held at the peak simply falls when there is a new peak. */
    bool fell = now.allocated.size < latest->allocated.size || now.freed.size < latest->freed.size;
    if (fell && !sample->has_self_max) *latest = (totals){0};
    add_change(im, row, now.allocated, latest->allocated);
    if (has_frees) add_change(im, row, latest->freed, now.freed);
    *latest = now;
}

static void on_dump(tl_import *im, int64_t ts, const void *data) {
    static const char stackless[] =
        "Allocations have no stack, because the trace does not hold the one that they name";
    const tl_payload *payload = data;
    const Pb__HeapDump *dump = payload->message;
    if (dump->rejected_concurrent && !dump->n_samples) return;
    tl_str heap = dump->heap_name.len ? tl_pb_text(dump->heap_name) : TL_STR("libc.malloc");
    bool has_frees = !tl_str_equal(heap, TL_STR("com.android.art"));
    allocation_row row = {ts, .upid = TL_NIL32, .heap_name = tl_import_text(im, heap)};
    if (dump->pid && dump->pid <= INT32_MAX) row.upid = tl_process(im, (int64_t)dump->pid);
    tl_import_offer(im, &allocation_table);
    tl_import_offer(im, &tl_stack_frame_table);

    for (size_t i = 0; i < dump->n_samples; i++) {
        tl_entry_id entry = tl_callstack_entry(payload, dump->samples[i]->callstack_id);
        if (!entry)
            tl_discard(im, ts, "stackprofile_invalid_callstack_id",
                       TL_HARMS("heap_allocation", stackless));
        if (!tl_stacks_wanted(im)) continue;
        row.stack_id = tl_callstack_of(im, payload, entry, TL_MAX(row.upid, -1)).id;
        if (tl_import_wants(im, &allocation_table))
            add_sample(im, payload, dump->samples[i], row, has_frees);
    }
}

/* --- The scan --- */

/* Each dump's totals start at the beginning, so a loss has no place in time. */
static void add_loss(tl_import *im, const char *reason) {
    tl_loss loss = {TL_LAYER_BUFFER, TL_ALL_CPUS, TL_NIL, reason, "heap_allocation"};
    tl_loss_add(im, loss, TL_NIL, TL_NIL);
}

static const struct {
    uint32_t field;
    const char *stat, *cause;
} early_ends[] = {
    {PB_HeapDump_buffer_overran, "heapprofd_buffer_overran",
     "its buffer overran; raise shmem_size_bytes or sampling_interval_bytes, or set block_client"},
    {PB_HeapDump_buffer_corrupted, "heapprofd_buffer_corrupted",
     "the process corrupted its buffer"},
    {PB_HeapDump_hit_guardrail, "heapprofd_hit_guardrail",
     "the profiler reached its limit of memory or CPU time; raise sampling_interval_bytes"},
    {PB_HeapDump_client_error, "heapprofd_client_error",
     "the profiler's part in the process met an error"},
};

/* Every part of a dump repeats its flags. */
static bool is_new_flag(tl_scan *scan, profiles *p, uint64_t pid, const tl_wire_field *field) {
    uint64_t key = tl_map_key((uint32_t)pid, (uint32_t)field->tag);
    return field->value && !tl_map_get(&p->reported, key, false) &&
           tl_map_put(scan->ctx, &p->reported, key, true);
}

static void scan_flags(tl_scan *scan, profiles *p, tl_wire dump) {
    uint64_t pid = tl_number_in(dump, PB_HeapDump_pid);
    for (tl_wire_field field; tl_wire_next(&dump, &field);) {
        if (field.tag == TL_VARINT_TAG(PB_HeapDump_rejected_concurrent) &&
            is_new_flag(scan, p, pid, &field))
            tl_note(scan->im,
                    "heapprofd did not profile pid %" PRIu64
                    ", since another recording already did",
                    pid);
        for (size_t i = 0; i < TL_COUNT(early_ends); i++) {
            if (field.tag != TL_VARINT_TAG(early_ends[i].field)) continue;
            if (!is_new_flag(scan, p, pid, &field)) continue;
            tl_tally(scan->im, early_ends[i].stat, TL_DATA_LOSS, (uint32_t)pid, 1, TL_HARMLESS);
            TL_AUTO char *reason =
                tl_format(scan->ctx, "the heap profile of pid %" PRIu64 " ended early, because %s",
                          pid, early_ends[i].cause);
            if (reason) add_loss(scan->im, reason);
        }
    }
}

static void scan_dump(tl_scan *scan, const tl_packet *packet, profiles *p, tl_wire dump) {
    enum { MONOTONIC_COARSE = 4 };
    static const tl_payload_def def = {PB_TracePacket_profile_packet, .in_time = on_dump,
                                       .part = &pb__heap_dump__descriptor, .aside = true};
    scan_flags(scan, p, dump);
    tl_scan_queue_stamped(scan, packet, &def, dump,
                          (tl_stamp){PB_HeapDump_timestamp, MONOTONIC_COARSE, 1});
}

/* Android 10's tables are kept as if they were InternedData. False if the entry is malformed. */
static bool scan_table(tl_scan *scan, const tl_packet *packet, tl_dump_series *series,
                       const tl_wire_field *field) {
    static const struct {
        uint32_t own, interned;
    } tables[] = {
        {PB_ProfilePacket_strings, PB_InternedData_function_names},
        {PB_ProfilePacket_strings, PB_InternedData_mapping_paths},
        {PB_ProfilePacket_strings, PB_InternedData_build_ids},
        {PB_ProfilePacket_frames, PB_InternedData_frames},
        {PB_ProfilePacket_callstacks, PB_InternedData_callstacks},
        {PB_ProfilePacket_mappings, PB_InternedData_mappings},
    };
    for (size_t i = 0; i < TL_COUNT(tables); i++) {
        if (field->tag != TL_BYTES_TAG(tables[i].own)) continue;
        series->has_tables = true;
        if (!tl_dump_series_keep(scan, packet->sequence->generation, tables[i].interned,
                                 tl_wire_inside(field)))
            return false;
    }
    return true;
}

static bool scan_profile(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    profiles *p = tl_state(scan->im, &tl_native_heap_subject);
    tl_dump_series *series = tl_dump_series_of(scan, &p->series, packet);
    if (!series) return true;
    uint64_t index = series->next_index;
    series->is_open = false;
    for (tl_wire_field field; tl_wire_next(&bytes, &field);) {
        if (field.tag == TL_VARINT_TAG(PB_ProfilePacket_index))
            index = field.value;
        else if (field.tag == TL_VARINT_TAG(PB_ProfilePacket_continued))
            series->is_open = field.value != 0;
        else if (field.tag == TL_BYTES_TAG(PB_ProfilePacket_process_dumps))
            scan_dump(scan, packet, p, tl_wire_inside(&field));
        else if (!scan_table(scan, packet, series, &field))
            return false;
    }
    if (index != series->next_index) {
        p->has_gap = true;
        tl_tally(scan->im, "heapprofd_missing_packet", TL_DATA_LOSS, TL_NIL, 1, TL_HARMLESS);
    }
    series->next_index = index + 1;
    if (series->has_tables && !series->is_open) { /* the next dump numbers its own */
        packet->sequence->generation = ++scan->generations;
        series->has_tables = false;
    }
    return tl_wire_done(bytes);
}

/* Only the first pass has a scan, and so any series. */
static void finish(tl_import *im, void *state) {
    const profiles *p = state;
    bool is_cut = false;
    TL_EACH (series, &p->series.all) is_cut = is_cut || series->is_open;
    if (p->has_gap)
        add_loss(im,
                 "packets of the heap profile are missing; raise the size of the trace's buffer");
    if (is_cut) add_loss(im, "the last dump of the heap profile was cut short");
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_profile_packet, .in_scan = scan_profile, .feeds = "heap_allocation"},
    {0},
};

static const tl_recipe recipes[] = {
    {"heap_allocation",
     .config = {{"android.heapprofd", "heapprofd_config",
                 "process_cmdline: \"$APP\"\n"
                 "sampling_interval_bytes: 4096\n"
                 "shmem_size_bytes: 8388608\n"
                 "block_client: true\n"
                 "continuous_dump_config { dump_phase_ms: 1000 dump_interval_ms: 2000 }"},
                TL_PROCESS_STATS_CONFIG("scan_all_processes_on_start: true")},
     .note = "heapprofd sees only what is allocated during the recording, and on a user build only "
             "in an app that is profileable or debuggable"},
    {0},
};

tl_subject tl_native_heap_subject = {
    .name = "native_heap",
    .tables = TL_TABLES(&allocation_table),
    .packets = packets,
    .recipes = recipes,
    .state_size = sizeof(profiles),
    .finish = finish,
    .destroy = destroy,
};
