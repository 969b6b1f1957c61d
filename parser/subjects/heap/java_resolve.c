/* What follows from the whole of a dump: targets, roots, reachability and native sizes. */
#include "parser/subjects/heap/java_graph.h"

#include <stdlib.h>

typedef struct {
    uint64_t id;
    int32_t object;
} numbered;

/* Ids are addresses, and most references lead nearby. Sorted ids keep such lookups in the cache,
 * where a hash table would not. A bucket is a range of ids of 2 to the power `shift`. */
typedef struct {
    numbered *sorted;
    size_t len;
    int32_t *starts; /* of each bucket in `sorted`, and then the end */
    int shift;
} id_index;

static void destroy_index(void *block) {
    id_index *index = block;
    tl_unref(index->sorted);
    tl_unref(index->starts);
}

static int compare_ids(const void *first, const void *second) {
    const numbered *a = first, *b = second;
    if (a->id != b->id) return a->id < b->id ? -1 : 1;
    return a->object - b->object;
}

static size_t bucket_of(const id_index *index, uint64_t id) {
    return (id - index->sorted[0].id) >> index->shift;
}

static id_index *index_of(tl_ctx *ctx, const tl_java_graph *graph) {
    TL_AUTO id_index *index = tl_new(ctx, sizeof *index, destroy_index);
    if (!index || !(index->sorted = tl_array(ctx, graph->objects.len, sizeof *index->sorted)))
        return NULL;
    bool is_sorted = true;
    for (size_t object = 0; object < graph->objects.len; object++) {
        uint64_t id = graph->objects.at[object].id;
        if (!id) continue;
        if (index->len && id < index->sorted[index->len - 1].id) is_sorted = false;
        index->sorted[index->len++] = (numbered){id, (int32_t)object};
    }
    if (!index->len) return tl_ref(index);
    if (!is_sorted) qsort(index->sorted, index->len, sizeof *index->sorted, compare_ids);

    uint64_t greatest = index->sorted[index->len - 1].id;
    while (bucket_of(index, greatest) > index->len / 2 + 1) index->shift++;
    size_t buckets = bucket_of(index, greatest) + 1;
    if (!(index->starts = tl_zeros(ctx, buckets + 1, sizeof *index->starts))) return NULL;
    for (size_t i = 0; i < index->len; i++)
        index->starts[bucket_of(index, index->sorted[i].id) + 1]++;
    for (size_t bucket = 0; bucket < buckets; bucket++)
        index->starts[bucket + 1] += index->starts[bucket];
    return tl_ref(index);
}

/* The first object with that id. */
static int32_t find(const id_index *index, uint64_t id) {
    if (!index->len || id < index->sorted[0].id || id > index->sorted[index->len - 1].id)
        return TL_NO_OBJECT;
    size_t bucket = bucket_of(index, id);
    int32_t low = index->starts[bucket], high = index->starts[bucket + 1];
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (index->sorted[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return index->sorted[low].id == id ? index->sorted[low].object : TL_NO_OBJECT;
}

/* An object may be a root for several reasons. As in trace_processor, it shows the first of those
 * with the highest rank. */
static int rank_of(tl_root_kind kind) {
    switch (kind) {
    case TL_ROOT_STICKY_CLASS: return 4;
    case TL_ROOT_JNI_GLOBAL: return 3;
    case TL_ROOT_JNI_LOCAL: return 2;
    case TL_NO_ROOT: return 0;
    default: return 1;
    }
}

static bool resolve_ids(tl_ctx *ctx, tl_java_graph *graph) {
    TL_AUTO id_index *index = index_of(ctx, graph);
    if (!index) return false;
    TL_EACH (reference, &graph->references) {
        int32_t object = find(index, reference->to.id);
        reference->to.object = object;
    }
    TL_EACH (root, &graph->roots) {
        int32_t found = find(index, root->id);
        if (found == TL_NO_OBJECT) continue;
        tl_java_object *object = &graph->objects.at[found];
        if (rank_of(root->kind) > rank_of(object->root)) object->root = (uint8_t)root->kind;
    }
    TL_EACH (object, &graph->objects)
        if (object->is_shared && object->root == TL_NO_ROOT) object->root = TL_ROOT_VM_INTERNAL;
    return true;
}

static bool mark_reachable(tl_ctx *ctx, tl_java_graph *graph) {
    TL_AUTO int32_t *queue = tl_array(ctx, graph->objects.len, sizeof *queue);
    if (!queue) return false;
    tl_java_object *objects = graph->objects.at;
    size_t len = 0;
    for (size_t object = 0; object < graph->objects.len; object++) {
        objects[object].reachable = objects[object].root != TL_NO_ROOT;
        if (objects[object].reachable) queue[len++] = (int32_t)object;
    }
    for (size_t next = 0; next < len; next++) {
        const tl_java_object *owner = &objects[queue[next]];
        size_t end = tl_java_references_end(graph, (size_t)queue[next]);
        for (size_t i = (size_t)owner->first_reference; i < end; i++) {
            const tl_java_reference *reference = &graph->references.at[i];
            int32_t target = reference->to.object;
            if (target == TL_NO_OBJECT || objects[target].reachable) continue;
            if (!tl_java_holds(owner, reference)) continue;
            objects[target].reachable = true;
            queue[len++] = target;
        }
    }
    return true;
}

/* What an object, which may be TL_NO_OBJECT, has in that field. Cleaners and their thunks have
 * only a few fields, so a damaged one with many is not searched through for each cleaner. */
static int32_t follow(const tl_java_graph *graph, int32_t object, tl_field_role role) {
    enum { MOST_FIELDS = 32 };
    if (object == TL_NO_OBJECT) return TL_NO_OBJECT;
    size_t first = (size_t)graph->objects.at[object].first_reference;
    size_t end = TL_MIN(tl_java_references_end(graph, (size_t)object), first + MOST_FIELDS);
    for (size_t i = first; i < end; i++)
        if (graph->references.at[i].field.role == role) return graph->references.at[i].to.object;
    return TL_NO_OBJECT;
}

/* A cleaner that has run is its own `next`. */
static bool add_native_sizes(tl_ctx *ctx, tl_java_graph *graph) {
    if (!graph->registry_sizes.len) return true;
    graph->native_sizes = tl_zeros(ctx, graph->objects.len, sizeof *graph->native_sizes);
    if (!graph->native_sizes) return false;
    for (int32_t cleaner = 0; (size_t)cleaner < graph->objects.len; cleaner++) {
        const tl_java_type *type = graph->objects.at[cleaner].type;
        if (!type || !type->is_cleaner) continue;
        if (follow(graph, cleaner, TL_CLEANER_NEXT) == cleaner) continue;
        int32_t owner = follow(graph, cleaner, TL_REFERENT);
        int32_t thunk = follow(graph, cleaner, TL_CLEANER_THUNK);
        int32_t registry = follow(graph, thunk, TL_THUNK_REGISTRY);
        if (owner == TL_NO_OBJECT || registry == TL_NO_OBJECT) continue;
        int32_t place = tl_map_get(&graph->registry_index, (uint64_t)registry, -1);
        if (place >= 0) graph->native_sizes[owner] += graph->registry_sizes.at[place];
    }
    return true;
}

bool tl_java_graph_resolve(tl_ctx *ctx, tl_java_graph *graph) {
    return tl_ctx_ok(ctx) && resolve_ids(ctx, graph) && mark_reachable(ctx, graph) &&
           add_native_sizes(ctx, graph);
}
