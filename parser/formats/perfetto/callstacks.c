/* A stack lists frames, a frame names a function and a mapping, and a mapping lists the parts of
 * its path. What is missing anywhere is nil. */
#include "parser/formats/perfetto/callstacks.h"

#include "parser/symbols/demangle.h"
#include "protos/numbers.h"

#include <limits.h>
#include <stdio.h>

static tl_str text_of(const tl_import *im, tl_string_id id) {
    return tl_pool_get(im->recording->pool, id);
}

static tl_string_id path_of(tl_import *im, const tl_payload *payload, const Pb__Mapping *mapping) {
    char path[PATH_MAX];
    size_t len = 0;
    for (size_t i = 0; i < mapping->n_path_string_ids && len + 1 < sizeof path; i++) {
        tl_str part = text_of(im, tl_payload_string(im, payload, PB_InternedData_mapping_paths,
                                                    mapping->path_string_ids[i]));
        part.len = TL_MIN(part.len, sizeof path - len - 2);
        len += snprintf(path + len, sizeof path - len, "/%.*s", TL_STR_ARGS(part));
    }
    if (len < 2) return TL_NO_STRING;
    if (strcmp(path, "/kernel") == 0) return tl_import_text(im, TL_STR("[kernel.kallsyms]"));
    return tl_import_text(im,
                          tl_str_of(path + (path[1] == '[' || path[1] == '/'))); /* as in [vdso] */
}

static tl_string_id symbol_of(tl_import *im, const tl_payload *payload, uint64_t iid) {
    tl_known known = tl_lookup(im, tl_payload_entry(payload, PB_InternedData_function_names, iid),
                               &pb__interned_string__descriptor, sizeof(tl_string_id));
    const Pb__InternedString *name = known.message;
    tl_string_id *symbol = known.note;
    if (!name || !name->str.len) return TL_NO_STRING;
    if (*symbol) return *symbol;
    tl_str mangled = text_of(im, tl_import_text(im, tl_pb_text(name->str)));
    tl_demangled room;
    return *symbol = mangled.at ? tl_import_text(im, tl_demangle(mangled.at, &room)) : TL_NO_STRING;
}

static tl_frame_id make_frame(tl_import *im, const tl_payload *payload,
                              const Pb__StackFrame *frame) {
    tl_known known =
        tl_lookup(im, tl_payload_entry(payload, PB_InternedData_mappings, frame->mapping_id),
                  &pb__mapping__descriptor, sizeof(tl_string_id));
    const Pb__Mapping *mapping = known.message;
    tl_string_id *path = known.note; /* -1 if it has none */
    if (path && !*path && !(*path = path_of(im, payload, mapping))) *path = -1;
    tl_string_id dso = path && *path > 0 ? *path : TL_NO_STRING;

    tl_frame named = TL_UNKNOWN_FRAME;
    named.symbol = symbol_of(im, payload, frame->function_name_id);
    named.dso = dso;
    /* The kernel's addresses are withheld. */
    if (dso && frame->rel_pc) named.offset = (int64_t)(frame->rel_pc - mapping->load_bias);
    return tl_frame_named(im, named);
}

typedef struct {
    bool made;
    tl_frame_id id;
} known_frame;

static tl_frame_id frame_of(tl_import *im, const tl_payload *payload, uint64_t iid) {
    tl_known known = tl_lookup(im, tl_payload_entry(payload, PB_InternedData_frames, iid),
                               &pb__stack_frame__descriptor, sizeof(known_frame));
    known_frame *frame = known.note;
    if (!frame) return tl_frame_named(im, TL_UNKNOWN_FRAME);
    if (!frame->made) *frame = (known_frame){true, make_frame(im, payload, known.message)};
    return frame->id;
}

typedef struct {
    bool made;
    tl_frame_id leaf;
    int32_t id;
} stack;

static stack make_stack(tl_import *im, const tl_payload *payload, const Pb__Callstack *callstack) {
    size_t count = callstack ? callstack->n_frame_ids : 0;
    TL_AUTO tl_frame_id *frames = count ? tl_array(im->ctx, count, sizeof *frames) : NULL;
    if (!frames) return (stack){true, tl_frame_named(im, TL_UNKNOWN_FRAME), TL_NIL32};
    for (size_t depth = 0; depth < count; depth++)
        frames[depth] = frame_of(im, payload, callstack->frame_ids[count - 1 - depth]);
    return (stack){true, frames[0], tl_stack_intern(im, frames, count)};
}

void tl_callstack_resolve(tl_import *im, const tl_payload *payload, tl_wire callstack,
                          tl_sample *sample) {
    tl_known known = tl_lookup(im, callstack, &pb__callstack__descriptor, sizeof(stack));
    stack none = {0}, *found = known.note ? known.note : &none;
    if (!found->made) *found = make_stack(im, payload, known.message);
    sample->leaf = found->leaf;
    sample->stack_id = found->id;
}
