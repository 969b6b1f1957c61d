/* Reading a dump's objects in place, since they come by the million. */
#include "parser/subjects/heap/java_graph.h"
#include "parser/subjects/heap/series.h"
#include "protos/numbers.h"

static void destroy(void *block) {
    tl_java_graph *graph = block;
    tl_java_types_free(&graph->types);
    tl_unref(graph->objects.at);
    tl_unref(graph->references.at);
    tl_unref(graph->roots.at);
    tl_map_free(&graph->registry_index);
    tl_unref(graph->registry_sizes.at);
    tl_unref(graph->native_sizes);
}

tl_java_graph *tl_java_graph_new(tl_import *im, const tl_payload *payload, tl_upid upid) {
    tl_java_graph *graph = tl_new(im->ctx, sizeof *graph, destroy);
    if (!graph) return NULL;
    graph->ts = payload->timed->ts;
    graph->upid = upid;
    graph->types.packets = payload->packets;
    graph->types.generation = payload->timed->generation;
    graph->types.own = tl_name_map_of_process(im, payload, TL_MAX(upid, -1));
    graph->knows_id = true;
    return graph;
}

/* The only bytes in either message are packed numbers. */
bool tl_java_part_is_sound(tl_wire part) {
    for (tl_wire_field field; tl_wire_next(&part, &field);) {
        if (!field.bytes || field.tag >> 3 > PB_HeapObject_runtime_internal_object_id) continue;
        tl_wire numbers = tl_wire_inside(&field);
        for (uint64_t number; !tl_wire_done(numbers);)
            if (!tl_wire_number(&numbers, &number)) return false;
    }
    return tl_wire_done(part);
}

/* Gives an object's fields in turn: those that it lists or, without any, those of its class and
 * then of each superclass. */
typedef struct {
    bool is_listed;
    tl_wire_list listed;
    tl_name_map map;
    const tl_java_type *type;
    size_t taken; /* of that type's */
    int climbed;
} field_cursor;

static tl_java_field next_field(tl_import *im, tl_java_types *types, field_cursor *cursor) {
    enum { MOST_SUPERCLASSES = 100 }; /* which also ends a cycle of them */
    uint64_t id;
    if (cursor->is_listed) {
        if (!tl_wire_list_next(&cursor->listed, &id)) return (tl_java_field){0};
        return tl_java_field_of(im, types, cursor->map, id);
    }
    while (cursor->type && cursor->taken == cursor->type->field_count) {
        id = cursor->type->super_id;
        bool goes_on = id && ++cursor->climbed <= MOST_SUPERCLASSES;
        cursor->type = goes_on ? tl_java_type_of(im, types, id) : NULL;
        cursor->taken = 0;
    }
    return cursor->type ? cursor->type->fields[cursor->taken++] : (tl_java_field){0};
}

/* What a first walk over an object finds, besides what it puts in the object itself. */
typedef struct {
    uint64_t type_id, base;
    bool lists_fields, has_references, has_internal_references;
} object_head;

static void add_reference(tl_ctx *ctx, tl_java_graph *graph, uint64_t id, tl_java_field field) {
    if (graph->references.len == TL_MAX_ROWS)
        tl_fail(ctx, TL_NO_MEMORY, "a heap dump has more than %d references", TL_MAX_ROWS);
    else
        TL_PUSH(ctx, &graph->references, (tl_java_reference){{id}, field});
}

static void read_references(tl_import *im, tl_java_graph *graph, tl_wire bytes, object_head head,
                            const tl_java_type *type) {
    field_cursor fields = {.is_listed = head.lists_fields,
                           .listed = {bytes, TL_VARINT_TAG(PB_HeapObject_reference_field_id)},
                           .map = type ? type->map : TL_NO_ENTRY,
                           .type = type};
    tl_wire_list targets = {bytes, TL_VARINT_TAG(PB_HeapObject_reference_object_id)};
    for (uint64_t id; tl_wire_list_next(&targets, &id);) {
        tl_java_field field = next_field(im, &graph->types, &fields);
        if (id) add_reference(im->ctx, graph, id + head.base, field);
    }
}

static void read_internal_references(tl_import *im, tl_java_graph *graph, tl_wire bytes) {
    tl_java_field field = {tl_import_text(im, TL_STR("runtimeInternalObjects"))};
    tl_wire_list targets = {bytes, TL_VARINT_TAG(PB_HeapObject_runtime_internal_object_id)};
    for (uint64_t id; tl_wire_list_next(&targets, &id);)
        if (id) add_reference(im->ctx, graph, id, field);
}

/* The lowest bit tells only whether malloc gave the memory. */
static void note_registry(tl_ctx *ctx, tl_java_graph *graph, uint64_t size) {
    int64_t bytes = (int64_t)TL_MIN(size & ~UINT64_C(1), UINT32_MAX);
    if (TL_PUSH(ctx, &graph->registry_sizes, bytes))
        tl_map_put(ctx, &graph->registry_index, graph->objects.len,
                   (int32_t)graph->registry_sizes.len - 1);
}

static object_head read_head(tl_ctx *ctx, tl_java_graph *graph, tl_wire bytes,
                             tl_java_object *object) {
    enum { ZYGOTE = 2, BOOT_IMAGE = 3 };
    object_head head = {0};
    for (tl_wire_field f; tl_wire_next(&bytes, &f);) {
        switch (f.tag >> 3) {
        case PB_HeapObject_id:
            graph->last_id = f.value;
            graph->knows_id = true;
            object->id = f.value;
            break;
        case PB_HeapObject_id_delta:
            graph->last_id += f.value;
            if (graph->knows_id) object->id = graph->last_id;
            break;
        case PB_HeapObject_type_id: head.type_id = f.value; break;
        case PB_HeapObject_self_size:
            if (f.value) object->size = (int64_t)TL_MIN(f.value, UINT32_MAX);
            break;
        case PB_HeapObject_reference_field_id:
            if (f.value || !f.bytes) head.lists_fields = true;
            break;
        case PB_HeapObject_reference_object_id: head.has_references = true; break;
        case PB_HeapObject_reference_field_id_base: head.base = f.value; break;
        case PB_HeapObject_native_allocation_registry_size_field:
            note_registry(ctx, graph, f.value);
            break;
        case PB_HeapObject_heap_type_delta:
            graph->is_shared = f.value == ZYGOTE || f.value == BOOT_IMAGE;
            break;
        case PB_HeapObject_runtime_internal_object_id: head.has_internal_references = true; break;
        default: break;
        }
    }
    return head;
}

static void read_object(tl_import *im, tl_java_graph *graph, tl_wire bytes) {
    tl_java_object object = {
        .size = TL_NIL, .first_reference = (int32_t)graph->references.len, .root = TL_NO_ROOT};
    object_head head = read_head(im->ctx, graph, bytes, &object);
    object.is_shared = graph->is_shared;
    object.type = tl_java_type_of(im, &graph->types, head.type_id);
    if (object.size == TL_NIL && object.type) object.size = object.type->size;
    if (head.has_references) read_references(im, graph, bytes, head, object.type);
    if (head.has_internal_references) read_internal_references(im, graph, bytes);
    if (graph->objects.len == TL_MAX_ROWS)
        tl_fail(im->ctx, TL_NO_MEMORY, "a heap dump has more than %d objects", TL_MAX_ROWS);
    else
        TL_PUSH(im->ctx, &graph->objects, object);
}

static void read_roots(tl_ctx *ctx, tl_java_graph *graph, tl_wire bytes) {
    uint64_t kind = tl_number_in(bytes, PB_HeapRoots_root_type);
    if (kind >= TL_ROOT_KINDS) kind = TL_ROOT_UNKNOWN;
    tl_wire_list ids = {bytes, TL_VARINT_TAG(PB_HeapRoots_object_ids)};
    for (uint64_t id; tl_wire_list_next(&ids, &id);)
        TL_PUSH(ctx, &graph->roots, (tl_java_root){id, (tl_root_kind)kind});
}

void tl_java_graph_read(tl_import *im, tl_java_graph *graph, tl_wire packet) {
    /* After a gap, an id that counts from the one before would be another object's. */
    tl_wire_field field;
    if (tl_wire_find(packet, TL_VARINT_TAG(PB_HeapGraph_index), &field)) {
        if (field.value != graph->next_index) graph->knows_id = false;
        graph->next_index = field.value;
    }
    graph->next_index++;

    while (tl_wire_next(&packet, &field) && tl_ctx_ok(im->ctx)) {
        if (field.tag == TL_BYTES_TAG(PB_HeapGraph_objects))
            read_object(im, graph, tl_wire_inside(&field));
        else if (field.tag == TL_BYTES_TAG(PB_HeapGraph_roots))
            read_roots(im->ctx, graph, tl_wire_inside(&field));
    }
}
