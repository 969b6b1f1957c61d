/* Each type and field is read and named when an object first uses it. */
#include "parser/subjects/heap/java_types.h"

#include "protos/numbers.h"

void tl_java_types_free(tl_java_types *types) {
    tl_map_free(&types->type_index);
    tl_map_free(&types->field_index);
    tl_unref(types->types.at);
    tl_unref(types->fields.at);
    tl_arena_free(&types->arena);
}

static tl_field_role role_of(tl_str name) {
    static const char *const names[] = {
        [TL_REFERENT] = "java.lang.ref.Reference.referent",
        [TL_CLEANER_NEXT] = "sun.misc.Cleaner.next",
        [TL_CLEANER_THUNK] = "sun.misc.Cleaner.thunk",
        [TL_THUNK_REGISTRY] = "libcore.util.NativeAllocationRegistry$CleanerThunk.this$0",
    };
    for (size_t role = TL_REFERENT; role < TL_COUNT(names); role++)
        if (tl_str_equal(name, tl_str_of(names[role]))) return (tl_field_role)role;
    return TL_PLAIN_FIELD;
}

tl_java_field tl_java_field_of(tl_import *im, tl_java_types *types, tl_name_map map, uint64_t id) {
    const tl_interned *interned = &types->packets->interned;
    const tl_entry_table *names =
        tl_interned_table(interned, types->generation, PB_HeapGraph_field_names);
    uint64_t key = tl_map_key(tl_interned_find(names, id), map);
    int32_t index = tl_map_get(&types->field_index, key, -1);
    if (index >= 0) return types->fields.at[index];

    tl_str rest = tl_interned_text(interned, types->generation, PB_HeapGraph_field_names, id);
    tl_str name = tl_str_cut(&rest, ' ');
    if (rest.at) name = rest; /* that was the field's type */
    tl_java_field field = {.role = role_of(name)};
    if (name.len) field.name = tl_field_name(im, types->packets, map, name);
    if (TL_PUSH(im->ctx, &types->fields, field))
        tl_map_put(im->ctx, &types->field_index, key, (int32_t)types->fields.len - 1);
    return field;
}

static tl_java_type *make_type(tl_import *im, tl_java_types *types, const Pb__HeapType *source) {
    enum { WEAK = 9, PHANTOM = 11 }; /* a finalizer's is between them */
    size_t count = source->n_reference_field_id;
    tl_java_type *type = tl_arena_alloc(im->ctx, &types->arena, sizeof *type);
    tl_java_field *fields = tl_arena_alloc(im->ctx, &types->arena, (count + 1) * sizeof *fields);
    if (!type || !fields) return NULL;

    tl_str name = TL_PB_TEXT(source, class_name);
    tl_str location = tl_interned_text(&types->packets->interned, types->generation,
                                       PB_HeapGraph_location_names, source->location_id);
    tl_name_map map = tl_name_map_of_file(types->packets, location, types->own);
    for (size_t i = 0; i < count; i++)
        fields[i] = tl_java_field_of(im, types, map, source->reference_field_id[i]);
    *type = (tl_java_type){.name = tl_class_name(im, types->packets, map, name),
                           .map = map,
                           .size = (int64_t)TL_MIN(source->object_size, UINT32_MAX),
                           .is_weak = source->kind >= WEAK && source->kind <= PHANTOM,
                           .is_cleaner = tl_str_equal(name, TL_STR("sun.misc.Cleaner")),
                           .field_count = count,
                           .fields = fields,
                           .super_id = source->superclass_id};
    return type;
}

const tl_java_type *tl_java_type_of(tl_import *im, tl_java_types *types, uint64_t id) {
    int32_t index = tl_map_get(&types->type_index, id, -1);
    if (index >= 0) return types->types.at[index];
    tl_wire entry =
        tl_interned_entry(&types->packets->interned, types->generation, PB_HeapGraph_types, id);
    if (!entry.at) return NULL;
    const Pb__HeapType *source =
        tl_unpack(im->ctx, &types->arena, &pb__heap_type__descriptor, entry);
    tl_java_type *type = source ? make_type(im, types, source) : NULL;
    if (TL_PUSH(im->ctx, &types->types, type))
        tl_map_put(im->ctx, &types->type_index, id, (int32_t)types->types.len - 1);
    return type;
}
