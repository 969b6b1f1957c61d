/* The two layouts of the section of symbols. In both, each entry follows its length. */
#include "parser/formats/perf/embedded.h"

#include "parser/base/words.h"
#include "parser/packets/wire.h"
#include "parser/symbols/demangle.h"

#include <stdlib.h>

enum { FILE_PATH = 1, FILE_KIND, FILE_MIN_VADDR, FILE_SYMBOL, FILE_ELF = 6, FILE_MODULE };
enum { SYMBOL_ADDRESS = 1, SYMBOL_SIZE, SYMBOL_NAME };
enum { DETAIL_OFFSET = 1 };

/* Android's dynamic linker has a prefix before each of its names, and simpleperf shows them so. */
static tl_str linkers_name(tl_ctx *ctx, tl_embedded *embedded, const char *mangled) {
    tl_demangled room;
    tl_str name = tl_demangle(mangled, &room);
    TL_AUTO char *shown = tl_format(ctx, "[linker]%.*s", TL_STR_ARGS(name));
    return shown ? tl_arena_copy(ctx, &embedded->names, tl_str_of(shown)) : (tl_str){0};
}

static void add_symbol(tl_ctx *ctx, tl_embedded *embedded, uint64_t address, uint32_t size,
                       tl_str name) {
    if (!name.len) return;
    tl_str copy = tl_arena_copy(ctx, &embedded->names, name);
    if (copy.at && tl_take(&copy, TL_STR("__dl_"))) copy = linkers_name(ctx, embedded, copy.at);
    if (copy.at) TL_PUSH(ctx, &embedded->symbols, (tl_embedded_symbol){address, copy.at, size});
}

static tl_str take_string(tl_perf_cursor *c) {
    tl_str text = tl_perf_text(*c);
    tl_perf_take(c, text.len + 1);
    return text;
}

/* The oldest files end an entry before its offset. */
static bool read_plain(tl_import *im, tl_embedded *embedded, tl_perf_cursor c,
                       tl_embedded_file *file) {
    file->path = tl_import_text(im, take_string(&c));
    file->kind = tl_perf_u32(&c);
    file->min_vaddr = tl_perf_u64(&c);
    for (uint32_t count = tl_perf_u32(&c); count && !c.overrun; count--) {
        uint64_t address = tl_perf_u64(&c);
        uint32_t size = tl_perf_u32(&c);
        add_symbol(im->ctx, embedded, address, size, take_string(&c));
    }
    bool has_offset = file->kind != TL_EMBEDDED_DEX && c.left >= sizeof file->offset;
    file->offset = has_offset ? tl_perf_u64(&c) : TL_EMBEDDED_NO_OFFSET;
    return !c.overrun;
}

static bool read_symbol_message(tl_ctx *ctx, tl_embedded *embedded, tl_wire fields) {
    uint64_t address = 0, size = 0;
    tl_str name = {0};
    for (tl_wire_field field; tl_wire_next(&fields, &field);) {
        if (field.tag == TL_VARINT_TAG(SYMBOL_ADDRESS)) address = field.value;
        if (field.tag == TL_VARINT_TAG(SYMBOL_SIZE)) size = field.value;
        if (field.tag == TL_BYTES_TAG(SYMBOL_NAME)) name = tl_wire_text(&field);
    }
    add_symbol(ctx, embedded, address, (uint32_t)size, name);
    return tl_wire_done(fields);
}

static bool read_message(tl_import *im, tl_embedded *embedded, tl_perf_cursor c,
                         tl_embedded_file *file) {
    tl_wire fields = {c.at, c.at + c.left};
    for (tl_wire_field field, inner; tl_wire_next(&fields, &field);) {
        switch (field.tag) {
        case TL_BYTES_TAG(FILE_PATH): file->path = tl_import_text(im, tl_wire_text(&field)); break;
        case TL_VARINT_TAG(FILE_KIND): file->kind = field.value; break;
        case TL_VARINT_TAG(FILE_MIN_VADDR): file->min_vaddr = field.value; break;
        case TL_BYTES_TAG(FILE_SYMBOL):
            if (!read_symbol_message(im->ctx, embedded, tl_wire_inside(&field))) return false;
            break;
        case TL_BYTES_TAG(FILE_ELF):
        case TL_BYTES_TAG(FILE_MODULE):
            if (tl_wire_find(tl_wire_inside(&field), TL_VARINT_TAG(DETAIL_OFFSET), &inner))
                file->offset = inner.value;
            break;
        default: break;
        }
    }
    return tl_wire_done(fields) && file->path;
}

static int by_address(const void *one, const void *other) {
    const tl_embedded_symbol *a = one, *b = other;
    if (a->address != b->address) return a->address < b->address ? -1 : 1;
    if (a->size != b->size) return a->size < b->size ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void add_file(tl_import *im, tl_embedded *embedded, tl_embedded_file file) {
    if (file.count)
        qsort(embedded->symbols.at + file.first, file.count, sizeof(tl_embedded_symbol),
              by_address);
    int32_t index = (int32_t)embedded->files.len;
    if (!TL_PUSH(im->ctx, &embedded->files, file)) return;
    tl_map_put(im->ctx, &embedded->file_of_path, file.path, index);

    tl_str path = tl_pool_get(im->recording->pool, file.path);
    while (tl_take_through(&path, TL_STR("/"))) continue;
    uint64_t pid;
    if (file.kind == TL_EMBEDDED_JIT_MAP && tl_take(&path, TL_STR("perf-")) &&
        tl_take_digits(&path, 10, &pid))
        tl_map_put(im->ctx, &embedded->jit_map_of_pid, pid, index);
}

bool tl_embedded_read(tl_import *im, tl_embedded *embedded, tl_perf_cursor section,
                      bool is_protobuf) {
    bool all_sound = true;
    while (section.left && tl_ctx_ok(im->ctx)) {
        tl_perf_cursor entry = tl_perf_part(&section, tl_perf_u32(&section));
        if (section.overrun) return false;
        tl_embedded_file file = {.first = embedded->symbols.len};
        bool sound = is_protobuf ? read_message(im, embedded, entry, &file)
                                 : read_plain(im, embedded, entry, &file);
        file.count = embedded->symbols.len - file.first;
        if (sound) add_file(im, embedded, file);
        all_sound &= sound;
    }
    return all_sound;
}

void tl_embedded_free(tl_embedded *embedded) {
    tl_unref(embedded->files.at);
    tl_unref(embedded->symbols.at);
    tl_map_free(&embedded->file_of_path);
    tl_map_free(&embedded->jit_map_of_pid);
    tl_arena_free(&embedded->names);
}
