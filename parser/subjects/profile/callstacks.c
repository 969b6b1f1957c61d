/* A stack lists frames, a frame names a function and a mapping, and a mapping lists the parts of
 * its path. What is missing anywhere is nil. */
#include "parser/subjects/profile/callstacks.h"

#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/subjects/profile/appended_names.h"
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

typedef struct {
    bool made;
    tl_string_id path;
    uint64_t module, load_bias;
} mapped_file;

static mapped_file file_of(tl_import *im, const tl_payload *payload, uint64_t iid) {
    tl_known known = tl_lookup(im, tl_payload_entry(payload, PB_InternedData_mappings, iid),
                               &pb__mapping__descriptor, sizeof(mapped_file));
    const Pb__Mapping *mapping = known.message;
    mapped_file *file = known.note;
    if (!file) return (mapped_file){0};
    if (file->made) return *file;
    tl_string_id path = path_of(im, payload, mapping);
    tl_string_id build_id =
        tl_payload_string(im, payload, PB_InternedData_build_ids, mapping->build_id);
    uint64_t module = tl_module_key(text_of(im, path), text_of(im, build_id));
    return *file = (mapped_file){true, path, module, mapping->load_bias};
}

typedef struct {
    size_t first, count;
} frame_range;

/* A name depends on the map of the process, so entries are known by their id and that map. */
typedef struct {
    tl_map frame_index, stack_index;
    TL_VEC(frame_range) frames; /* each a range of `calls` */
    TL_VEC(tl_frame_id) calls;  /* those inlined at a frame, and then the frame's own */
    TL_VEC(tl_callstack) stacks;
    TL_VEC(tl_frame_id) path; /* of the stack that is being made */
} known_stacks;

static void destroy(void *state) {
    known_stacks *known = state;
    tl_map_free(&known->frame_index);
    tl_map_free(&known->stack_index);
    tl_unref(known->frames.at);
    tl_unref(known->calls.at);
    tl_unref(known->stacks.at);
    tl_unref(known->path.at);
}

static const tl_module module = {sizeof(known_stacks), NULL, destroy};

static tl_string_id text_unless_empty(tl_import *im, ProtobufCBinaryData text) {
    return text.len ? tl_import_text(im, tl_pb_text(text)) : TL_NO_STRING;
}

/* Past the limit, the innermost calls are left out. */
static void add_lines(tl_import *im, known_stacks *known, tl_frame frame,
                      const Pb__AddressSymbols *symbols) {
    enum { MOST_INLINED = 64 };
    size_t count = symbols->n_lines;
    for (size_t i = count - TL_MIN(count, MOST_INLINED); i < count; i++) {
        const Pb__SymbolLine *line = symbols->lines[i];
        tl_frame call = frame;
        call.inlined = i + 1 < count;
        if (line->function_name.len || call.inlined)
            call.symbol = text_unless_empty(im, line->function_name);
        call.file = text_unless_empty(im, line->source_file_name);
        call.line = (int32_t)TL_MIN(line->line_number, INT32_MAX);
        TL_PUSH(im->ctx, &known->calls, tl_frame_named(im, call));
    }
}

static void add_calls(tl_import *im, known_stacks *known, const tl_payload *payload,
                      const Pb__StackFrame *source, tl_name_map own) {
    mapped_file file = file_of(im, payload, source->mapping_id);
    tl_frame frame = TL_UNKNOWN_FRAME;
    frame.symbol = symbol_of(im, payload, source->function_name_id);
    frame.dso = file.path;
    /* The kernel's addresses are withheld. */
    if (file.path && source->rel_pc) frame.offset = (int64_t)(source->rel_pc - file.load_bias);

    tl_name_map map = tl_name_map_of_frame(payload->packets, text_of(im, file.path), own);
    if (map && frame.symbol)
        frame.symbol = tl_method_name(im, payload->packets, map, text_of(im, frame.symbol));

    const Pb__AddressSymbols *symbols =
        tl_appended_symbols(im, payload->packets, file.module, source->rel_pc);
    if (symbols)
        add_lines(im, known, frame, symbols);
    else
        TL_PUSH(im->ctx, &known->calls, tl_frame_named(im, frame));
}

static tl_entry_id entry_of(const tl_payload *payload, uint32_t number, uint64_t iid) {
    const tl_interned *interned = &payload->packets->interned;
    return tl_interned_find(tl_interned_table(interned, payload->timed->generation, number), iid);
}

static frame_range frame_of(tl_import *im, known_stacks *known, const tl_payload *payload,
                            uint64_t iid, tl_name_map own) {
    tl_entry_id entry = entry_of(payload, PB_InternedData_frames, iid);
    uint64_t key = tl_map_key(entry, own);
    int32_t index = tl_map_get(&known->frame_index, key, -1);
    if (index >= 0) return known->frames.at[index];

    tl_wire bytes = tl_interned_bytes(&payload->packets->interned, entry);
    const Pb__StackFrame *source = tl_lookup(im, bytes, &pb__stack_frame__descriptor, 0).message;
    frame_range range = {known->calls.len};
    if (source)
        add_calls(im, known, payload, source, own);
    else
        TL_PUSH(im->ctx, &known->calls, tl_frame_named(im, TL_UNKNOWN_FRAME));
    range.count = known->calls.len - range.first;
    if (TL_PUSH(im->ctx, &known->frames, range))
        tl_map_put(im->ctx, &known->frame_index, key, (int32_t)known->frames.len - 1);
    return range;
}

static tl_callstack make_stack(tl_import *im, known_stacks *known, const tl_payload *payload,
                               tl_entry_id entry, tl_name_map own) {
    tl_wire bytes = tl_interned_bytes(&payload->packets->interned, entry);
    const Pb__Callstack *callstack = tl_lookup(im, bytes, &pb__callstack__descriptor, 0).message;
    size_t count = callstack ? callstack->n_frame_ids : 0;
    size_t leaf_depth = 0;
    known->path.len = 0;
    for (size_t depth = 0; depth < count && tl_ctx_ok(im->ctx); depth++) {
        uint64_t iid = callstack->frame_ids[count - 1 - depth];
        frame_range calls = frame_of(im, known, payload, iid, own);
        for (size_t i = 0; i < calls.count; i++)
            TL_PUSH(im->ctx, &known->path, known->calls.at[calls.first + i]);
        if (depth == 0) leaf_depth = calls.count - 1;
    }
    if (!count || !tl_ctx_ok(im->ctx))
        return (tl_callstack){tl_frame_named(im, TL_UNKNOWN_FRAME), TL_NIL32};
    return (tl_callstack){known->path.at[leaf_depth],
                          tl_stack_intern(im, known->path.at, known->path.len)};
}

tl_entry_id tl_callstack_entry(const tl_payload *payload, uint64_t iid) {
    return entry_of(payload, PB_InternedData_callstacks, iid);
}

tl_callstack tl_callstack_of(tl_import *im, const tl_payload *payload, tl_entry_id entry,
                             tl_upid upid) {
    known_stacks *known = tl_import_state(im, &module);
    if (!known) return (tl_callstack){TL_NIL32, TL_NIL32};
    tl_name_map own = tl_name_map_of_process(im, payload, upid);
    uint64_t key = tl_map_key(entry, own);
    int32_t index = tl_map_get(&known->stack_index, key, -1);
    if (index >= 0) return known->stacks.at[index];

    tl_callstack stack = make_stack(im, known, payload, entry, own);
    if (TL_PUSH(im->ctx, &known->stacks, stack))
        tl_map_put(im->ctx, &known->stack_index, key, (int32_t)known->stacks.len - 1);
    return stack;
}

static bool is_well_formed(tl_wire callstack) {
    for (tl_wire_field frame, field; tl_wire_next(&callstack, &frame);) {
        if (frame.tag != TL_BYTES_TAG(PB_InlineCallstack_frames)) continue;
        tl_wire fields = tl_wire_inside(&frame);
        while (tl_wire_next(&fields, &field)) continue;
        if (!tl_wire_done(fields)) return false;
    }
    return tl_wire_done(callstack);
}

static tl_frame_id frame_in_place(tl_import *im, tl_wire fields) {
    tl_frame frame = TL_UNKNOWN_FRAME;
    for (tl_wire_field f; tl_wire_next(&fields, &f);) {
        if (f.tag == TL_BYTES_TAG(PB_InlineFrame_function_name) && f.value)
            frame.symbol = tl_import_text(im, tl_wire_text(&f));
        if (f.tag == TL_BYTES_TAG(PB_InlineFrame_source_file) && f.value)
            frame.file = tl_import_text(im, tl_wire_text(&f));
        if (f.tag == TL_VARINT_TAG(PB_InlineFrame_line_number))
            frame.line = (int32_t)TL_MIN(f.value, INT32_MAX);
    }
    return tl_frame_named(im, frame);
}

static tl_callstack stack_in_place(tl_import *im, tl_wire callstack) {
    known_stacks *known = tl_import_state(im, &module);
    if (!known) return (tl_callstack){TL_NIL32, TL_NIL32};
    known->path.len = 0;
    for (tl_wire_field frame; tl_wire_next(&callstack, &frame);)
        if (frame.tag == TL_BYTES_TAG(PB_InlineCallstack_frames))
            TL_PUSH(im->ctx, &known->path, frame_in_place(im, tl_wire_inside(&frame)));
    size_t count = known->path.len;
    if (!count) return (tl_callstack){tl_frame_named(im, TL_UNKNOWN_FRAME), TL_NIL32};

    tl_frame_id *path = known->path.at;
    for (size_t i = 0; i < count / 2; i++) {
        tl_frame_id outer = path[i];
        path[i] = path[count - 1 - i];
        path[count - 1 - i] = outer;
    }
    return (tl_callstack){path[0], tl_stack_intern(im, path, count)};
}

tl_callstack tl_callstack_in(tl_import *im, const tl_payload *payload, tl_stack_fields fields,
                             int64_t pid) {
    tl_wire_field field;
    tl_wire in_place = {0};
    tl_entry_id entry = TL_NO_ENTRY;
    bool is_given = true;
    if (tl_wire_find(payload->bytes, TL_BYTES_TAG(fields.in_place), &field)) {
        if (is_well_formed(tl_wire_inside(&field))) in_place = tl_wire_inside(&field);
    } else if (tl_wire_find(payload->bytes, TL_VARINT_TAG(fields.iid), &field) && field.value) {
        entry = tl_callstack_entry(payload, field.value);
    } else {
        is_given = false;
    }

    if (in_place.at || entry)
        tl_import_offer(im, &tl_stack_frame_table);
    else if (is_given)
        tl_discard(im, payload->timed->ts, "callstack_unreadable",
                   TL_HARMS(fields.harmed, "Call stacks were dropped, because they are malformed "
                                           "or the trace does not hold them"));
    if (!tl_stacks_wanted(im)) return (tl_callstack){TL_NIL32, TL_NIL32};
    if (in_place.at) return stack_in_place(im, in_place);
    return tl_callstack_of(im, payload, entry, pid ? tl_process_find(im, pid) : -1);
}
