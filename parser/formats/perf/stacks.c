/* A file's symbols are read when an address first falls in it. */
#include "parser/formats/perf/stacks.h"

#include "parser/formats/perf/abi.h"
#include "parser/formats/perf/kernel.h"
#include "parser/symbols/demangle.h"
#include "parser/symbols/dso.h"
#include "parser/symbols/spaces.h"

typedef enum { OF_PROCESS, OF_KERNEL, OF_MODULE } file_kind;

/* What tells one mapped file from another. It is interned, so it has no padding. */
typedef struct {
    tl_string_id name;
    tl_build_id build_id;
    uint8_t kind, unused[2];
} file_key;

typedef struct {
    file_key key;
    tl_dso dso; /* it has no status until it has been looked for */
} mapped_file;

typedef struct {
    uint64_t base; /* the address that offset 0 of the file would have */
    int32_t file;
} mapping;

typedef struct {
    uint64_t version; /* of the space */
    tl_frame frame;   /* it has no location in an unused entry */
} remembered;

enum { CACHE_BITS = 15 };

typedef struct {
    tl_spaces spaces;
    tl_space kernel;
    tl_perf_kernel kernel_symbols;
    bool kernel_looked_for;
    TL_VEC(mapping) mappings;
    TL_VEC(mapped_file) files; /* by the id of their key, less one */
    tl_pool *file_keys;
    tl_elf_files elf_files;
    tl_map names; /* from where a mangled name is in memory to its string */
    TL_VEC(tl_frame) frames;
    remembered cache[1 << CACHE_BITS];
} resolver;

static void destroy(void *state) {
    resolver *r = state;
    tl_spaces_free(&r->spaces);
    tl_unref(r->kernel_symbols.kallsyms);
    tl_unref(r->mappings.at);
    tl_unref(r->files.at);
    tl_unref(r->file_keys);
    tl_elf_files_free(&r->elf_files);
    tl_map_free(&r->names);
    tl_unref(r->frames.at);
}

static const tl_module module = {sizeof(resolver), NULL, destroy};

/* Its place in `files`, or -1 on failure. */
static int32_t file_of(tl_import *im, resolver *r, const tl_perf_mmap *mmap) {
    tl_string_id name = tl_import_text(im, mmap->name);
    file_key key = {name, tl_perf_build_id(tl_perf_of(im), name, mmap->build_id), OF_PROCESS};
    if (mmap->pid == TL_PERF_KERNEL_PID) key.kind = mmap->anchor.at ? OF_KERNEL : OF_MODULE;

    if (!key.name || (!r->file_keys && !(r->file_keys = tl_pool_new(im->ctx)))) return -1;
    if (!TL_RESERVE(im->ctx, &r->files, r->files.len + 1)) return -1;
    size_t id = tl_pool_intern(im->ctx, r->file_keys, (tl_str){(const char *)&key, sizeof key});
    if (id > r->files.len) r->files.at[r->files.len++] = (mapped_file){key};
    return (int32_t)id - 1;
}

void tl_perf_map(tl_import *im, const tl_perf_mmap *mmap) {
    resolver *r = tl_import_state(im, &module);
    int32_t file = r ? file_of(im, r, mmap) : -1;
    if (file < 0) return;
    mapping added = {mmap->anchor.at ? mmap->offset : mmap->start - mmap->offset, file};
    if (!TL_PUSH(im->ctx, &r->mappings, added)) return;
    tl_spaces_map(im->ctx, &r->spaces, mmap->pid, mmap->start, mmap->end,
                  (int32_t)r->mappings.len - 1);
    if (mmap->pid == TL_PERF_KERNEL_PID) r->kernel = tl_space_of(&r->spaces, mmap->pid);
}

void tl_perf_fork(tl_import *im, int32_t pid, int32_t parent, bool inherits_mappings) {
    resolver *r = tl_import_state(im, &module);
    if (r && inherits_mappings && parent != TL_PERF_KERNEL_PID)
        tl_spaces_fork(im->ctx, &r->spaces, pid, parent);
    else if (r)
        tl_spaces_clear(im->ctx, &r->spaces, pid);
}

static bool has_kernel_symbols(tl_import *im, resolver *r, file_kind kind) {
    if (!r->kernel_looked_for) r->kernel_symbols = tl_perf_kernel_symbols(im, tl_perf_of(im));
    r->kernel_looked_for = true;
    return r->kernel_symbols.kallsyms && (kind == OF_KERNEL || !r->kernel_symbols.shift);
}

static void look_for(tl_import *im, resolver *r, mapped_file *file) {
    const file_key *key = &file->key;
    if (key->kind == OF_PROCESS)
        file->dso = tl_dso_find(im->ctx, &r->elf_files, im->recording->symfs,
                                tl_pool_get(im->recording->pool, key->name).at, &key->build_id);
    else
        file->dso.status = has_kernel_symbols(im, r, key->kind) ? "found" : "no kallsyms";

    tl_dso_row *row = tl_import_row(im, &tl_dso_table);
    if (!row) return;
    tl_build_id_hex hex = tl_build_id_format(&key->build_id);
    *row = (tl_dso_row){.dso = key->name,
                        .build_id = tl_import_text(im, tl_str_of(*hex.text ? hex.text : NULL)),
                        .status = tl_import_text(im, tl_str_of(file->dso.status))};
}

static tl_string_id symbol_named(tl_import *im, resolver *r, const char *mangled) {
    if (!mangled) return TL_NO_STRING;
    tl_string_id id = tl_map_get(&r->names, (uintptr_t)mangled, TL_NO_STRING);
    if (id) return id;
    tl_demangled room;
    id = tl_import_text(im, tl_demangle(mangled, &room));
    tl_map_put(im->ctx, &r->names, (uintptr_t)mangled, id);
    return id;
}

static tl_frame look_up(tl_import *im, resolver *r, tl_space space, uint64_t ip) {
    int32_t found = tl_space_find(&r->spaces, space, ip);
    if (found == TL_UNMAPPED)
        return tl_frame_of(im, (int64_t)ip, TL_NO_STRING, TL_NO_STRING, TL_NIL);
    mapped_file *file = &r->files.at[r->mappings.at[found].file];
    if (!file->dso.status) look_for(im, r, file);
    uint64_t offset = ip - r->mappings.at[found].base;
    const char *name =
        file->key.kind == OF_PROCESS
            ? tl_dso_symbol(&file->dso, offset)
            : tl_perf_kernel_symbol(&r->kernel_symbols, ip, file->key.kind == OF_MODULE);
    return tl_frame_of(im, (int64_t)ip, symbol_named(im, r, name), file->key.name, (int64_t)offset);
}

static inline tl_frame frame_at(tl_import *im, resolver *r, tl_space space, uint64_t ip) {
    remembered *entry = &r->cache[tl_hash_int(ip + (space.version << 40)) >> (64 - CACHE_BITS)];
    if (entry->version != space.version || entry->frame.ip != (int64_t)ip || !entry->frame.location)
        *entry = (remembered){space.version, look_up(im, r, space, ip)};
    return entry->frame;
}

static tl_perf_mode mode_after(uint64_t marker) {
    if (marker == (uint64_t)TL_PERF_CONTEXT_KERNEL) return TL_PERF_KERNEL;
    bool of_host =
        marker == (uint64_t)TL_PERF_CONTEXT_USER || marker == (uint64_t)TL_PERF_CONTEXT_HV;
    return of_host ? TL_PERF_USER : TL_PERF_GUEST;
}

void tl_perf_resolve(tl_import *im, const tl_perf_sample *sample, tl_sample *row) {
    resolver *r = tl_import_state(im, &module);
    if (!r || !TL_RESERVE(im->ctx, &r->frames, sample->chain.left / 8)) return;
    tl_space spaces[TL_PERF_GUEST + 1] = {[TL_PERF_KERNEL] = r->kernel};
    if (sample->pid != TL_PERF_KERNEL_PID)
        spaces[TL_PERF_USER] = tl_space_of(&r->spaces, sample->pid);
    tl_perf_mode mode = sample->mode;
    row->leaf = frame_at(im, r, spaces[sample->ip == TL_NIL ? TL_PERF_GUEST : mode], sample->ip);

    size_t count = 0;
    for (size_t at = 0; at < sample->chain.left; at += 8) {
        uint64_t ip = tl_load64(sample->chain.at + at, sample->chain.big_endian);
        if (ip >= (uint64_t)TL_PERF_CONTEXT_MAX)
            mode = mode_after(ip);
        else
            r->frames.at[count++] = frame_at(im, r, spaces[mode], ip);
    }
    row->stack_id = tl_stack_intern(im, r->frames.at, count);
}
