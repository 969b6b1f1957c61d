/* Java heap dumps: which packets make a dump, and its rows. */
#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/subjects/heap/java_graph.h"
#include "parser/subjects/heap/series.h"
#include "protos/numbers.h"

#include <inttypes.h>

extern tl_subject tl_java_heap_subject;

typedef struct {
    int64_t ts, self_size, native_size;
    tl_upid upid;
    tl_string_id type_name, root_type;
    bool reachable;
} object_row;

#define TL_ROW object_row
static const tl_column_def object_columns[] = {
    TL_ROW_NUMBER_COLUMN("id", "The object in this dump; it has another id in the next"),
    TL_INT_COLUMN(ts, "ts", "When the dump was taken"),
    TL_ID_COLUMN(upid, "The process"),
    TL_TEXT_COLUMN(type_name, "Its class; `java.lang.Class<C>` holds the static fields of C"),
    TL_INT_COLUMN(self_size, "bytes", "Its own size in the Java heap"),
    TL_INT_COLUMN(native_size, "bytes", "Native memory that is registered to be freed with it"),
    TL_FLAG_COLUMN(reachable, "A root leads to it by references that are `strong`"),
    TL_TEXT_COLUMN(root_type, "Why it is a root, such as `ROOT_JNI_GLOBAL`; nil if it is none"),
    {0},
};
#undef TL_ROW

static tl_table_def object_table = {
    .name = "heap_object",
    .doc = "The objects in each dump of a Java heap, including garbage.",
    .row_size = sizeof(object_row),
    .columns = object_columns,
    .built = TL_ONLY_IF_ASKED,
    .needs = "heap_reference",
    .packed = true,
};

typedef struct {
    int32_t owner_id, owned_id;
    tl_string_id field_name;
    bool strong;
} reference_row;

#define TL_ROW reference_row
static const tl_column_def reference_columns[] = {
    TL_ID_COLUMN(owner_id, "The row of `heap_object` that has the reference"),
    TL_ID_COLUMN(owned_id, "The row that it leads to; nil if the dump lacks that object"),
    TL_TEXT_COLUMN(field_name, "The declaring class and the field; nil in an array"),
    TL_FLAG_COLUMN(strong, "False for the referent of a weak, finalizer or phantom reference"),
    {0},
};
#undef TL_ROW

static tl_table_def reference_table = {
    .name = "heap_reference",
    .doc = "The references between those objects, other than null.",
    .row_size = sizeof(reference_row),
    .columns = reference_columns,
    .built = TL_ONLY_IF_ASKED,
    .needs = "heap_object",
    .sources = "heap_object",
    .packed = true,
};

typedef struct {
    tl_map graph_index;             /* by a dump's generation */
    TL_VEC(tl_java_graph *) graphs; /* NULL once its rows are added */
    tl_dump_series_set series;      /* the scan's */
} dumps;

static void destroy(void *state) {
    dumps *d = state;
    tl_map_free(&d->graph_index);
    TL_EACH (graph, &d->graphs) tl_unref(*graph);
    tl_unref(d->graphs.at);
    tl_dump_series_set_free(&d->series);
}

static tl_string_id root_name(tl_import *im, tl_root_kind kind) {
    static const char *const names[TL_ROOT_KINDS] = {
        "ROOT_UNKNOWN",           "ROOT_JNI_GLOBAL",      "ROOT_JNI_LOCAL",    "ROOT_JAVA_FRAME",
        "ROOT_NATIVE_STACK",      "ROOT_STICKY_CLASS",    "ROOT_THREAD_BLOCK", "ROOT_MONITOR_USED",
        "ROOT_THREAD_OBJECT",     "ROOT_INTERNED_STRING", "ROOT_FINALIZING",   "ROOT_DEBUGGER",
        "ROOT_REFERENCE_CLEANUP", "ROOT_VM_INTERNAL",     "ROOT_JNI_MONITOR"};
    return kind == TL_NO_ROOT ? TL_NO_STRING : tl_import_text(im, tl_str_of(names[kind]));
}

static void add_references(tl_import *im, const tl_java_graph *graph, size_t object,
                           int32_t first_id) {
    const tl_java_object *owner = &graph->objects.at[object];
    size_t end = tl_java_references_end(graph, object);
    for (size_t i = (size_t)owner->first_reference; i < end; i++) {
        const tl_java_reference *reference = &graph->references.at[i];
        int32_t target = reference->to.object;
        reference_row *row = tl_import_row(im, &reference_table);
        if (!row) return;
        *row = (reference_row){.owner_id = first_id + (int32_t)object,
                               .owned_id = target == TL_NO_OBJECT ? TL_NIL32 : first_id + target,
                               .field_name = reference->field.name,
                               .strong = tl_java_holds(owner, reference)};
    }
}

static void add_rows(tl_import *im, tl_java_graph *graph) {
    size_t first_id = tl_import_len(im, &object_table);
    if (first_id + graph->objects.len > TL_MAX_ROWS)
        tl_fail(im->ctx, TL_NO_MEMORY, "the heap dumps have more than %d objects", TL_MAX_ROWS);
    if (!tl_java_graph_resolve(im->ctx, graph)) return;
    for (size_t i = 0; i < graph->objects.len; i++) {
        const tl_java_object *object = &graph->objects.at[i];
        object_row *row = tl_import_row(im, &object_table);
        if (!row) return;
        *row = (object_row){.ts = graph->ts,
                            .self_size = object->size,
                            .native_size = graph->native_sizes ? graph->native_sizes[i] : 0,
                            .upid = graph->upid,
                            .type_name = object->type ? object->type->name : TL_NO_STRING,
                            .root_type = root_name(im, object->root),
                            .reachable = object->reachable};
        add_references(im, graph, i, (int32_t)first_id);
    }
}

static void close_graph(tl_import *im, tl_java_graph **graph) {
    if (*graph) add_rows(im, *graph);
    tl_unref(*graph);
    *graph = NULL;
}

/* What the decode finds in a packet. */
typedef struct {
    tl_payload payload;
    tl_timed_payload timed;
    uint64_t pid;
    bool continued;
} graph_packet;

static void import_packet(tl_import *im, int64_t ts, const void *data) {
    const graph_packet *packet = data;
    const tl_payload *payload = &packet->payload;
    bool has_pid = packet->pid && packet->pid <= INT32_MAX;
    tl_upid upid = has_pid ? tl_process(im, (int64_t)packet->pid) : TL_NIL32;
    if (ts >= tl_payload_session(payload)->started) tl_import_reach_aside(im, ts);
    tl_import_offer(im, &object_table);
    tl_import_offer(im, &reference_table);
    if (!tl_import_wants(im, &object_table)) return;

    dumps *d = tl_state(im, &tl_java_heap_subject);
    tl_generation generation = payload->timed->generation;
    int32_t index = tl_map_get(&d->graph_index, generation, (int32_t)d->graphs.len);
    if (!TL_EXTEND(im->ctx, &d->graphs, (size_t)index + 1)) return;
    tl_java_graph **graph = &d->graphs.at[index];
    if (!*graph) *graph = tl_java_graph_new(im, payload, upid);
    if (!*graph || !tl_map_put(im->ctx, &d->graph_index, generation, index)) return;
    tl_java_graph_read(im, *graph, payload->bytes);
    if (!packet->continued) close_graph(im, graph);
}

static void decode(const tl_packets *packets, tl_payload_cursor cursor, tl_batch *batch) {
    do {
        graph_packet *data = tl_batch_record(batch, cursor.timed.ts, import_packet, sizeof *data);
        if (!data) return;
        *data = (graph_packet){.payload = {packets, &data->timed, NULL, cursor.bytes},
                               .timed = cursor.timed,
                               .pid = tl_number_in(cursor.bytes, PB_HeapGraph_pid),
                               .continued = tl_number_in(cursor.bytes, PB_HeapGraph_continued)};
    } while (tl_payload_next(&cursor));
}

/* --- The scan --- */

static void add_loss(tl_import *im, const tl_dump_series *series, const char *what) {
    TL_AUTO char *reason =
        tl_format(im->ctx, "the Java heap dump of pid %" PRIu64 " %s", series->pid, what);
    if (!reason) return;
    int64_t ts = series->first.ts >= 0 ? series->first.ts : TL_NIL;
    tl_loss_add(im, (tl_loss){TL_LAYER_BUFFER, TL_ALL_CPUS, TL_NIL, reason, "heap_object"}, ts, ts);
}

static const char cut_short[] = "was cut short; record for longer, or with a larger buffer";

typedef struct {
    uint64_t pid, index;
    bool has_index, continued;
} packet_head;

/* False if the packet is malformed. */
static bool read_head(tl_wire bytes, packet_head *head) {
    for (tl_wire_field field; tl_wire_next(&bytes, &field);) {
        switch (field.tag) {
        case TL_VARINT_TAG(PB_HeapGraph_pid): head->pid = field.value; break;
        case TL_VARINT_TAG(PB_HeapGraph_continued): head->continued = field.value != 0; break;
        case TL_VARINT_TAG(PB_HeapGraph_index):
            head->index = field.value;
            head->has_index = true;
            break;
        case TL_BYTES_TAG(PB_HeapGraph_objects):
        case TL_BYTES_TAG(PB_HeapGraph_roots):
            if (!tl_java_part_is_sound(tl_wire_inside(&field))) return false;
            break;
        default: break;
        }
    }
    return tl_wire_done(bytes);
}

static void follow_series(tl_scan *scan, const tl_packet *packet, tl_dump_series *series,
                          packet_head head) {
    bool restarts = head.has_index && head.index == 0;
    if (!series->is_open || restarts || (head.pid && head.pid != series->pid)) {
        if (series->is_open) add_loss(scan->im, series, cut_short);
        *series =
            (tl_dump_series){.pid = head.pid, .generation = ++scan->generations, .first = *packet};
    }
    if (head.has_index && head.index != series->next_index) {
        tl_tally(scan->im, "heap_graph_missing_packet", TL_DATA_LOSS, TL_NIL, 1, TL_HARMLESS);
        if (!series->has_gap)
            add_loss(scan->im, series, "lacks some packets; record with a larger buffer");
        series->has_gap = true;
        series->next_index = head.index;
    }
    series->next_index++;
    series->is_open = head.continued;
}

static bool keep_names(tl_scan *scan, tl_generation generation, tl_wire bytes) {
    for (tl_wire_field field; tl_wire_next(&bytes, &field);) {
        bool is_name = field.tag == TL_BYTES_TAG(PB_HeapGraph_types) ||
                       field.tag == TL_BYTES_TAG(PB_HeapGraph_field_names) ||
                       field.tag == TL_BYTES_TAG(PB_HeapGraph_location_names);
        if (is_name && !tl_dump_series_keep(scan, generation, (uint32_t)(field.tag >> 3),
                                            tl_wire_inside(&field)))
            return false;
    }
    return true;
}

/* A dump's packets are queued at the time of its first, and with its own generation, by which the
 * passes know them. */
static bool scan_packet(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    static const tl_payload_def def = {PB_TracePacket_heap_graph, .decode = decode, .aside = true};
    packet_head head = {0};
    if (!read_head(bytes, &head)) return false;
    dumps *d = tl_state(scan->im, &tl_java_heap_subject);
    tl_dump_series *series = tl_dump_series_of(scan, &d->series, packet);
    if (!series) return true;
    follow_series(scan, packet, series, head);

    tl_sequence of_dump = *packet->sequence;
    of_dump.generation = series->generation;
    tl_packet part = *packet;
    part.sequence = &of_dump;
    part.ts = series->first.ts;
    part.clock = series->first.clock;
    part.ns = series->first.ns;
    tl_scan_queue(scan, &part, &def, bytes);
    packet->sequence->after_drop = false;
    return keep_names(scan, series->generation, bytes);
}

/* Only the first pass has a scan, and so any series. */
static void finish(tl_import *im, void *state) {
    dumps *d = state;
    TL_EACH (graph, &d->graphs) close_graph(im, graph);
    TL_EACH (series, &d->series.all)
        if (series->is_open) add_loss(im, series, cut_short);
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_heap_graph, .in_scan = scan_packet, .feeds = "heap_object"},
    {0},
};

#define DUMPING                                                                                    \
    .config = {{"android.java_hprof", "java_hprof_config", "process_cmdline: \"$APP\""},           \
               TL_PROCESS_STATS_CONFIG("scan_all_processes_on_start: true")},                      \
    .note = "the Java heap is dumped as the recording starts, so the app must be running then; "   \
            "on a user build it must be profileable or debuggable"

static const tl_recipe recipes[] = {
    {"heap_object", DUMPING},
    {"heap_reference", DUMPING},
    {0},
};

tl_subject tl_java_heap_subject = {
    .name = "java_heap",
    .tables = TL_TABLES(&object_table, &reference_table),
    .packets = packets,
    .recipes = recipes,
    .state_size = sizeof(dumps),
    .finish = finish,
    .destroy = destroy,
};
