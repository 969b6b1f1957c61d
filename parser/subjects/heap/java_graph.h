/* The objects and references of one Java heap dump, while a pass gathers its packets. */
#ifndef TL_SUBJECTS_HEAP_JAVA_GRAPH_H
#define TL_SUBJECTS_HEAP_JAVA_GRAPH_H

#include "parser/subjects/heap/java_types.h"

enum { TL_NO_OBJECT = -1 };

typedef enum {
    TL_ROOT_UNKNOWN = 0,
    TL_ROOT_JNI_GLOBAL = 1,
    TL_ROOT_JNI_LOCAL = 2,
    TL_ROOT_STICKY_CLASS = 5,
    TL_ROOT_VM_INTERNAL = 13,
    TL_ROOT_KINDS = 15,
    TL_NO_ROOT = TL_ROOT_KINDS,
} tl_root_kind;

typedef struct {
    uint64_t id;              /* the dump's own; 0 if it is not known */
    const tl_java_type *type; /* or NULL */
    int64_t size;             /* or TL_NIL */
    int32_t first_reference;  /* they run up to the next object's first */
    uint8_t root;             /* a tl_root_kind */
    bool is_shared;           /* it is the zygote's or the boot image's */
    bool reachable;
} tl_java_object;

/* None is to null. */
typedef struct {
    union {
        uint64_t id;    /* as read */
        int32_t object; /* once the graph is resolved: its index, or TL_NO_OBJECT */
    } to;
    tl_java_field field;
} tl_java_reference;

typedef struct {
    uint64_t id;
    tl_root_kind kind;
} tl_java_root;

/* Reference-counted. */
typedef struct {
    int64_t ts;
    tl_upid upid;
    tl_java_types types;
    TL_VEC(tl_java_object) objects;
    TL_VEC(tl_java_reference) references;
    TL_VEC(tl_java_root) roots;
    tl_map registry_index; /* from an object to its place in `registry_sizes` */
    TL_VEC(int64_t) registry_sizes;
    int64_t *native_sizes; /* by object, once it is resolved; NULL if all are 0 */

    /* What carries over from one packet to the next. */
    uint64_t next_index, last_id;
    bool knows_id, is_shared;
} tl_java_graph;

tl_java_graph *tl_java_graph_new(tl_import *im, const tl_payload *payload, tl_upid upid);

/* Whether the bytes are a HeapObject or HeapRoots that can be read to its end. */
bool tl_java_part_is_sound(tl_wire part);

/* Adds the objects and roots of a HeapGraph whose parts are sound. */
void tl_java_graph_read(tl_import *im, tl_java_graph *graph, tl_wire packet);

/* After the last packet: finds what each reference leads to, what is reachable, and the native
 * sizes. */
bool tl_java_graph_resolve(tl_ctx *ctx, tl_java_graph *graph);

static inline size_t tl_java_references_end(const tl_java_graph *graph, size_t object) {
    if (object + 1 == graph->objects.len) return graph->references.len;
    return (size_t)graph->objects.at[object + 1].first_reference;
}

/* Whether a reference of that object keeps its target alive. */
static inline bool tl_java_holds(const tl_java_object *owner, const tl_java_reference *reference) {
    return reference->field.role != TL_REFERENT || !owner->type || !owner->type->is_weak;
}

#endif
