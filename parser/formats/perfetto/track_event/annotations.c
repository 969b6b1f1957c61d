/* Debug annotations, which nest, so they are read in place. */
#include "parser/formats/perfetto/track_event/track_event.h"
#include "parser/import/facts.h"
#include "protos/numbers.h"

#define LOST_ARGS                                                                                  \
    TL_HARMS("slice", "Debug annotations were malformed, too deep or without their text")

/* Where args are not wanted, a walk only counts faults, and builds no key. */
typedef struct {
    tl_import *im;
    const tl_payload *payload;
    tl_args args;
} walk;

/* The field's wire type tells the kind of value. */
static void put_field(walk *w, tl_arg_path at, const tl_wire_field *field) {
    double real;
    memcpy(&real, &field->value, sizeof real);
    if (field->bytes)
        tl_args_text(&w->args, at, tl_wire_text(field));
    else if ((field->tag & 7) == TL_WIRE_FIXED64)
        tl_args_real(&w->args, at, real);
    else
        tl_args_int(&w->args, at, (int64_t)field->value);
}

static tl_string_id interned(walk *w, uint32_t number, uint64_t iid) {
    tl_string_id text = tl_payload_string(w->im, w->payload, number, iid);
    if (!text)
        tl_discard(w->im, w->payload->timed->ts, "track_event_unknown_interned_string", LOST_ARGS);
    return text;
}

/* The next key of an older dictionary, whose keys and values are two lists. */
static tl_str next_key(tl_wire *keys) {
    for (tl_wire_field field; tl_wire_next(keys, &field);)
        if (field.tag == TL_BYTES_TAG(PB_NestedValue_dict_keys)) return tl_wire_text(&field);
    return (tl_str){0};
}

static void walk_nested(walk *w, tl_arg_path at, tl_wire bytes) {
    if (at.depth > TL_MAX_ARG_DEPTH) {
        tl_discard(w->im, w->payload->timed->ts, "debug_annotation_too_deep", LOST_ARGS);
        return;
    }
    tl_wire keys = bytes;
    size_t index = 0;
    for (tl_wire_field f; tl_wire_next(&bytes, &f);) {
        switch (f.tag) {
        case TL_BYTES_TAG(PB_NestedValue_dict_values):
            walk_nested(w, tl_args_member(&w->args, at, next_key(&keys)), tl_wire_inside(&f));
            break;
        case TL_BYTES_TAG(PB_NestedValue_array_values):
            walk_nested(w, tl_args_element(&w->args, at, index++), tl_wire_inside(&f));
            break;
        case TL_VARINT_TAG(PB_NestedValue_int_value):
        case TL_VARINT_TAG(PB_NestedValue_bool_value):
        case TL_FIXED64_TAG(PB_NestedValue_double_value):
        case TL_BYTES_TAG(PB_NestedValue_string_value): put_field(w, at, &f); break;
        default: break;
        }
    }
    if (!tl_wire_done(bytes))
        tl_discard(w->im, w->payload->timed->ts, "debug_annotation_malformed", LOST_ARGS);
}

static tl_str name_of(walk *w, tl_wire annotation) {
    for (tl_wire_field f; tl_wire_next(&annotation, &f);) {
        if (f.tag == TL_BYTES_TAG(PB_DebugAnnotation_name)) return tl_wire_text(&f);
        if (f.tag == TL_VARINT_TAG(PB_DebugAnnotation_name_iid))
            return tl_pool_get(w->im->recording->pool,
                               interned(w, PB_InternedData_debug_annotation_names, f.value));
    }
    return (tl_str){0};
}

static void walk_value(walk *w, tl_arg_path at, tl_wire bytes) {
    if (at.depth > TL_MAX_ARG_DEPTH) {
        tl_discard(w->im, w->payload->timed->ts, "debug_annotation_too_deep", LOST_ARGS);
        return;
    }
    size_t index = 0;
    for (tl_wire_field f; tl_wire_next(&bytes, &f);) {
        switch (f.tag) {
        case TL_BYTES_TAG(PB_DebugAnnotation_dict_entries):
            walk_value(w, tl_args_member(&w->args, at, name_of(w, tl_wire_inside(&f))),
                       tl_wire_inside(&f));
            break;
        case TL_BYTES_TAG(PB_DebugAnnotation_array_values):
            walk_value(w, tl_args_element(&w->args, at, index++), tl_wire_inside(&f));
            break;
        case TL_BYTES_TAG(PB_DebugAnnotation_nested_value):
            walk_nested(w, at, tl_wire_inside(&f));
            break;
        case TL_VARINT_TAG(PB_DebugAnnotation_string_value_iid):
            tl_args_string(&w->args, at,
                           interned(w, PB_InternedData_debug_annotation_string_values, f.value));
            break;
        case TL_VARINT_TAG(PB_DebugAnnotation_bool_value):
        case TL_VARINT_TAG(PB_DebugAnnotation_uint_value):
        case TL_VARINT_TAG(PB_DebugAnnotation_int_value):
        case TL_VARINT_TAG(PB_DebugAnnotation_pointer_value):
        case TL_FIXED64_TAG(PB_DebugAnnotation_double_value):
        case TL_BYTES_TAG(PB_DebugAnnotation_string_value):
        case TL_BYTES_TAG(PB_DebugAnnotation_legacy_json_value): put_field(w, at, &f); break;
        default: break;
        }
    }
    if (!tl_wire_done(bytes))
        tl_discard(w->im, w->payload->timed->ts, "debug_annotation_malformed", LOST_ARGS);
}

bool tl_annotation_is_plain(const tl_annotation_tables *tables, tl_wire annotation) {
    for (tl_wire_field f; tl_wire_next(&annotation, &f);) {
        switch (f.tag) {
        case TL_VARINT_TAG(PB_DebugAnnotation_name_iid):
            if (!tl_interned_find(tables->names, f.value)) return false;
            break;
        case TL_VARINT_TAG(PB_DebugAnnotation_string_value_iid):
            if (!tl_interned_find(tables->values, f.value)) return false;
            break;
        case TL_BYTES_TAG(PB_DebugAnnotation_dict_entries):
        case TL_BYTES_TAG(PB_DebugAnnotation_array_values):
        case TL_BYTES_TAG(PB_DebugAnnotation_nested_value): return false;
        default: break;
        }
    }
    return tl_wire_done(annotation);
}

void tl_annotate(tl_import *im, const tl_payload *event, tl_arg_owner owner) {
    walk w = {im, event};
    tl_arg_path root = tl_args_begin(&w.args, im, owner, TL_STR("debug"));
    if (!w.args.wanted && !im->counts) return;
    tl_wire bytes = event->bytes;
    for (tl_wire_field f; tl_wire_next(&bytes, &f);)
        if (f.tag == TL_BYTES_TAG(PB_TrackEvent_debug_annotations))
            walk_value(&w, tl_args_member(&w.args, root, name_of(&w, tl_wire_inside(&f))),
                       tl_wire_inside(&f));
}
