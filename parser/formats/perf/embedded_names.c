/* Naming addresses by simpleperf's embedded symbols. Each kind of file has its own kind of address.
 */
#include "parser/base/words.h"
#include "parser/formats/perf/kernel.h"
#include "parser/formats/perf/simpleperf.h"

enum { PROT_JIT_SYMFILE = 0x4000 }; /* simpleperf's mark on Java that the JIT compiled */

/* How a mapping's addresses become its symbols'. It is interned as bytes, so it has no padding,
 * and its id is the mapped file's `detail`. */
typedef struct {
    uint64_t bias; /* to add to the offset in the file */
    int32_t file;
    int32_t by_ip; /* the address is the instruction's own, and there is no bias */
} lookup;

typedef struct {
    tl_pool *lookups;
    tl_map has_jit_mapped; /* by pid */
} naming;

static void destroy(void *state) {
    naming *n = state;
    tl_unref(n->lookups);
    tl_map_free(&n->has_jit_mapped);
}

static const tl_module module = {sizeof(naming), NULL, destroy};

static const tl_embedded *embedded_of(const tl_import *im) {
    return &tl_perf_of(im)->simpleperf->embedded;
}

static lookup lookup_of(tl_import *im, const tl_mapped_file *file) {
    const naming *n = tl_import_state(im, &module);
    lookup found;
    memcpy(&found, tl_pool_get(n->lookups, file->detail).at, sizeof found);
    return found;
}

/* Most recordings list only the symbols that were hit, so the nearest one is no guess. */
static tl_symbol symbol_at(const tl_embedded *embedded, const tl_embedded_file *file,
                           uint64_t address) {
    size_t low = file->first, high = file->first + file->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (embedded->symbols.at[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == file->first) return (tl_symbol){0};
    const tl_embedded_symbol *symbol = &embedded->symbols.at[low - 1];
    if (address - symbol->address >= symbol->size) return (tl_symbol){0};
    return (tl_symbol){symbol->name, symbol->address};
}

static const tl_embedded_file *kernel_of(tl_import *im) {
    tl_string_id name = tl_import_text(im, TL_STR(TL_PERF_KERNEL_NAME));
    int32_t found = tl_map_get(&embedded_of(im)->file_of_path, name, -1);
    return found < 0 ? NULL : &embedded_of(im)->files.at[found];
}

/* The very build, under --symfs, has the symbols that the device's copy was stripped of, and its
 * source lines. */
static bool has_better_copy(tl_import *im, const tl_mapped_file *file) {
    if (!im->recording->symfs || !file->build_id.len) return false;
    tl_elf_files opened = {0};
    tl_dso_places places = {im->recording->symfs};
    const char *path = tl_pool_get(im->recording->pool, file->name).at;
    tl_dso dso = tl_dso_find(im->ctx, &opened, &places, path, &file->build_id);
    bool is_better = strcmp(dso.status, "found") == 0;
    tl_elf_files_free(&opened);
    return is_better;
}

static const char *open_file(tl_import *im, tl_mapped_file *mapped) {
    lookup how = lookup_of(im, mapped);
    const tl_embedded_file *file = &embedded_of(im)->files.at[how.file];
    if (file->kind == TL_EMBEDDED_ELF && !how.by_ip && has_better_copy(im, mapped)) return NULL;
    if (file->count) return "found";
    if (file->kind > TL_EMBEDDED_MODULE) return "stripped";
    const tl_embedded_file *kernel = kernel_of(im);
    if (kernel && kernel->count) return "found";
    return tl_perf_kernel_namer.open(im, &(tl_mapped_file){.detail = TL_PERF_KERNEL_ITSELF});
}

static tl_symbol find_symbol(tl_import *im, const tl_mapped_file *mapped, uint64_t ip,
                             uint64_t offset) {
    const tl_embedded *embedded = embedded_of(im);
    lookup how = lookup_of(im, mapped);
    const tl_embedded_file *file = &embedded->files.at[how.file];
    tl_symbol symbol = symbol_at(embedded, file, how.by_ip ? ip : offset + how.bias);
    if (symbol.name || file->kind > TL_EMBEDDED_MODULE) return symbol;

    const tl_embedded_file *kernel = kernel_of(im);
    if (kernel) symbol = symbol_at(embedded, kernel, ip);
    if (symbol.name) return symbol;
    int64_t part = file->kind == TL_EMBEDDED_MODULE ? TL_PERF_MODULE : TL_PERF_KERNEL_ITSELF;
    return tl_perf_kernel_namer.symbol(im, &(tl_mapped_file){.detail = part}, ip, offset);
}

static const tl_namer namer = {open_file, find_symbol};

static void claim(tl_import *im, lookup how, tl_mapped_file *file) {
    naming *n = tl_import_state(im, &module);
    if (n && !n->lookups) n->lookups = tl_pool_new(im->ctx);
    if (!n || !n->lookups) return;
    tl_string_id id = tl_pool_intern(im->ctx, n->lookups, (tl_str){(const char *)&how, sizeof how});
    if (!id) return;
    file->namer = &namer;
    file->detail = id;
}

static lookup lookup_for(const tl_embedded *embedded, int32_t index, const tl_perf_mmap *mmap) {
    const tl_embedded_file *file = &embedded->files.at[index];
    bool has_offset = file->offset != TL_EMBEDDED_NO_OFFSET;
    if (mmap->protection & PROT_JIT_SYMFILE) return (lookup){0, index, true};
    switch (file->kind) {
    case TL_EMBEDDED_MODULE:
        return (lookup){file->min_vaddr - mmap->offset - (has_offset ? file->offset : 0), index};
    case TL_EMBEDDED_ELF:
        return (lookup){file->min_vaddr - (has_offset ? file->offset : mmap->offset), index};
    case TL_EMBEDDED_DEX: return (lookup){0, index};
    default: return (lookup){0, index, true};
    }
}

static bool is_anonymous(tl_str name) {
    return tl_str_starts(name, TL_STR("//anon")) || tl_str_starts(name, TL_STR("[anon:"));
}

void tl_embedded_claim(tl_import *im, const tl_perf_mmap *mmap, tl_mapped_file *file) {
    if (!tl_perf_of(im)->simpleperf) return;
    const tl_embedded *embedded = embedded_of(im);
    int32_t index = tl_map_get(&embedded->file_of_path, file->name, -1);
    if (index < 0 && mmap->pid == TL_KERNEL_PID && kernel_of(im))
        index = (int32_t)(kernel_of(im) - embedded->files.at);
    if (index < 0 && is_anonymous(mmap->name)) {
        index = tl_map_get(&embedded->jit_map_of_pid, (uint64_t)mmap->pid, -1);
        if (index >= 0) file->name = embedded->files.at[index].path;
    }
    if (index >= 0) claim(im, lookup_for(embedded, index, mmap), file);
}

void tl_embedded_map_jit(tl_import *im, int32_t pid) {
    if (!tl_perf_of(im)->simpleperf) return;
    const tl_embedded *embedded = embedded_of(im);
    int32_t index = tl_map_get(&embedded->jit_map_of_pid, (uint64_t)pid, -1);
    naming *n = index < 0 ? NULL : tl_import_state(im, &module);
    if (!n || tl_map_get(&n->has_jit_mapped, (uint64_t)pid, false)) return;
    tl_map_put(im->ctx, &n->has_jit_mapped, (uint64_t)pid, true);

    const tl_embedded_file *map = &embedded->files.at[index];
    tl_mapped_file file = {.name = map->path};
    claim(im, (lookup){0, index, true}, &file);
    for (size_t i = map->first; i < map->first + map->count && file.namer; i++) {
        tl_embedded_symbol symbol = embedded->symbols.at[i];
        uint64_t end = symbol.address + symbol.size;
        if (end > symbol.address) tl_mapping_add(im, pid, symbol.address, end, 0, file);
    }
}
