/* The classes and fields of Java heap dumps. The scan keeps a dump's among the interned entries,
 * under a generation of the dump's own and their field in HeapGraph, so they are known wherever in
 * the dump they stand. */
#ifndef TL_SUBJECTS_HEAP_JAVA_TYPES_H
#define TL_SUBJECTS_HEAP_JAVA_TYPES_H

#include "parser/subjects/profile/appended_names.h"

/* The fields that mean something to the analysis. */
typedef enum {
    TL_PLAIN_FIELD,
    TL_REFERENT,
    TL_CLEANER_NEXT,
    TL_CLEANER_THUNK,
    TL_THUNK_REGISTRY,
} tl_field_role;

typedef struct {
    tl_string_id name; /* CLASS.FIELD, or none */
    tl_field_role role;
} tl_java_field;

typedef struct {
    tl_string_id name;
    tl_name_map map;
    int64_t size; /* of an object that states none */
    bool is_weak; /* its referent is not held */
    bool is_cleaner;
    size_t field_count; /* of its own fields that are references */
    tl_java_field *fields;
    uint64_t super_id;
} tl_java_type;

/* One dump's. Set the first three members, and leave the rest as zeros. */
typedef struct {
    const tl_packets *packets;
    tl_generation generation;
    tl_name_map own; /* the process's */
    tl_map type_index, field_index;
    TL_VEC(tl_java_type *) types;
    TL_VEC(tl_java_field) fields;
    tl_arena arena;
} tl_java_types;

void tl_java_types_free(tl_java_types *types);

/* NULL if the dump has no such type, and on failure. */
const tl_java_type *tl_java_type_of(tl_import *im, tl_java_types *types, uint64_t id);

tl_java_field tl_java_field_of(tl_import *im, tl_java_types *types, tl_name_map map, uint64_t id);

#endif
