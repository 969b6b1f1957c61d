/* Debug annotations, which nest, so they are read in place. A member's arg is named `outer.inner`,
 * and an element's `outer[0]`. */
#include "parser/formats/perfetto/track_event/track_event.h"
#include "parser/import/facts.h"
#include "parser/subjects/timeline/slices.h"
#include "protos/numbers.h"

#include <stdio.h>

enum { MOST_DEPTH = 32, LONGEST_KEY = 256 };

#define LOST_ARGS                                                                                  \
    TL_HARMS("slice", "Debug annotations were malformed, too deep or without their text")

#define DOUBLE_TAG(number) ((uint64_t)(number) << 3 | TL_WIRE_FIXED64)

/* The pass that counts stats walks too, but builds no key. */
typedef struct {
    tl_import *im;
    const tl_payload *payload;
    tl_slice_id slice;
    bool wanted;
    char key[LONGEST_KEY];
} walk;

/* A value's place: the length of its key, and how many values enclose it. */
typedef struct {
    size_t len;
    int depth;
} place;

static place extended(walk *w, place at, tl_str text) {
    size_t len = w->wanted ? TL_MIN(text.len, sizeof w->key - at.len) : 0;
    if (len) memcpy(w->key + at.len, text.at, len);
    return (place){at.len + len, at.depth};
}

static place member(walk *w, place at, tl_str name) {
    at.depth++;
    return extended(w, extended(w, at, TL_STR(".")), name);
}

static place element(walk *w, place at, size_t index) {
    char text[24] = "";
    if (w->wanted) snprintf(text, sizeof text, "[%zu]", index);
    at.depth++;
    return extended(w, at, tl_str_of(text));
}

static void put(walk *w, place at, int64_t integer, tl_cell real, tl_string_id text) {
    tl_entry_row *row = w->wanted ? tl_import_row(w->im, &tl_slice_args_table) : NULL;
    if (row)
        *row = (tl_entry_row){integer, real, w->slice,
                              tl_import_text(w->im, (tl_str){w->key, at.len}), text};
}

/* The field's wire type tells the kind of value. */
static void put_field(walk *w, place at, const tl_wire_field *field) {
    if (!w->wanted) return;
    double real;
    memcpy(&real, &field->value, sizeof real);
    if (field->bytes)
        put(w, at, TL_NIL, TL_NIL, tl_import_text(w->im, tl_wire_text(field)));
    else if ((field->tag & 7) == TL_WIRE_FIXED64)
        put(w, at, TL_NIL, tl_cell_of_real(real), TL_NO_STRING);
    else
        put(w, at, (int64_t)field->value, TL_NIL, TL_NO_STRING);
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

static void walk_nested(walk *w, place at, tl_wire bytes) {
    if (at.depth > MOST_DEPTH)
        return tl_discard(w->im, w->payload->timed->ts, "debug_annotation_too_deep", LOST_ARGS);
    tl_wire keys = bytes;
    size_t index = 0;
    for (tl_wire_field f; tl_wire_next(&bytes, &f);) {
        switch (f.tag) {
        case TL_BYTES_TAG(PB_NestedValue_dict_values):
            walk_nested(w, member(w, at, next_key(&keys)), tl_wire_inside(&f));
            break;
        case TL_BYTES_TAG(PB_NestedValue_array_values):
            walk_nested(w, element(w, at, index++), tl_wire_inside(&f));
            break;
        case TL_VARINT_TAG(PB_NestedValue_int_value):
        case TL_VARINT_TAG(PB_NestedValue_bool_value):
        case DOUBLE_TAG(PB_NestedValue_double_value):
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

static void walk_value(walk *w, place at, tl_wire bytes) {
    if (at.depth > MOST_DEPTH)
        return tl_discard(w->im, w->payload->timed->ts, "debug_annotation_too_deep", LOST_ARGS);
    size_t index = 0;
    for (tl_wire_field f; tl_wire_next(&bytes, &f);) {
        switch (f.tag) {
        case TL_BYTES_TAG(PB_DebugAnnotation_dict_entries):
            walk_value(w, member(w, at, name_of(w, tl_wire_inside(&f))), tl_wire_inside(&f));
            break;
        case TL_BYTES_TAG(PB_DebugAnnotation_array_values):
            walk_value(w, element(w, at, index++), tl_wire_inside(&f));
            break;
        case TL_BYTES_TAG(PB_DebugAnnotation_nested_value):
            walk_nested(w, at, tl_wire_inside(&f));
            break;
        case TL_VARINT_TAG(PB_DebugAnnotation_string_value_iid):
            put(w, at, TL_NIL, TL_NIL,
                interned(w, PB_InternedData_debug_annotation_string_values, f.value));
            break;
        case TL_VARINT_TAG(PB_DebugAnnotation_bool_value):
        case TL_VARINT_TAG(PB_DebugAnnotation_uint_value):
        case TL_VARINT_TAG(PB_DebugAnnotation_int_value):
        case TL_VARINT_TAG(PB_DebugAnnotation_pointer_value):
        case DOUBLE_TAG(PB_DebugAnnotation_double_value):
        case TL_BYTES_TAG(PB_DebugAnnotation_string_value):
        case TL_BYTES_TAG(PB_DebugAnnotation_legacy_json_value): put_field(w, at, &f); break;
        default: break;
        }
    }
    if (!tl_wire_done(bytes))
        tl_discard(w->im, w->payload->timed->ts, "debug_annotation_malformed", LOST_ARGS);
}

void tl_annotate(tl_import *im, const tl_payload *event, tl_slice_id slice) {
    walk w = {im, event, slice, slice != TL_NO_SLICE && tl_slice_args_wanted(im)};
    if (!w.wanted && !im->counts) return;
    place root = extended(&w, (place){0}, TL_STR("debug"));
    tl_wire bytes = event->bytes;
    for (tl_wire_field f; tl_wire_next(&bytes, &f);)
        if (f.tag == TL_BYTES_TAG(PB_TrackEvent_debug_annotations))
            walk_value(&w, member(&w, root, name_of(&w, tl_wire_inside(&f))), tl_wire_inside(&f));
}
