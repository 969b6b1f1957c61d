/* Address spaces and mapped files. A file's symbols are read only if a frame fell in it. */
#include "parser/subjects/profile/mappings.h"

#include "parser/symbols/jit.h"

extern tl_subject tl_mappings_subject;

typedef struct {
    tl_string_id dso, build_id, status;
} dso_row;

#define TL_ROW dso_row
static const tl_column_def dso_columns[] = {
    TL_TEXT_COLUMN(dso, "Its name on the recorded machine"),
    TL_TEXT_COLUMN(build_id, "In hex, if recorded"),
    TL_TEXT_COLUMN(status,
                   "Of its symbols: `found`, `unchecked` (no build id), `stripped`, `not found`, "
                   "`another build`, `modified since`, `not a file`, `no map`, "
                   "`another user's map` or `no kallsyms`"),
    {0},
};
#undef TL_ROW

tl_table_def tl_dso_table = {
    .name = "dso",
    .doc = "Each mapped file that a sample or frame fell in, and whether it gave symbols.",
    .row_size = sizeof(dso_row),
    .columns = dso_columns,
    .needs = "sample",
    .sources = "sample",
    .rows_from = "sample stack_frame",
};

/* What tells one mapped file from another. It is interned as bytes, so it has no padding. */
typedef struct {
    uint64_t namer;
    int64_t detail;
    tl_string_id name;
    tl_build_id build_id;
    uint8_t unused[7];
} file_key;

typedef struct {
    uint64_t base;
    int32_t file;
} mapping;

typedef struct {
    uint64_t ip, version; /* of the space, doubled, and one more for a return address */
    tl_frame_id frame;
    bool used;
} cached_frame;

enum { CACHE_BITS = 16 };

typedef struct {
    tl_spaces spaces;
    TL_VEC(mapping) mappings;
    TL_VEC(tl_mapped_file) files; /* by the id of their key, less one */
    tl_pool *file_keys;
    tl_elf_files elf_files;
    cached_frame *cache;
} mappings;

static void destroy(void *state) {
    mappings *m = state;
    tl_spaces_free(&m->spaces);
    tl_unref(m->mappings.at);
    TL_EACH (file, &m->files) tl_unref(file->names);
    tl_unref(m->files.at);
    tl_unref(m->file_keys);
    tl_elf_files_free(&m->elf_files);
    tl_unref(m->cache);
}

static mappings *mappings_of(const tl_import *im) { return tl_state(im, &tl_mappings_subject); }

static int32_t intern_file(tl_ctx *ctx, mappings *m, tl_mapped_file file) {
    file_key key = {(uintptr_t)file.namer, file.detail, file.name, file.build_id};
    if (!m->file_keys) m->file_keys = tl_pool_new(ctx);
    if (!m->file_keys || !TL_RESERVE(ctx, &m->files, m->files.len + 1)) return TL_NO_FILE;
    size_t id = tl_pool_intern(ctx, m->file_keys, (tl_str){(const char *)&key, sizeof key});
    if (id > m->files.len) m->files.at[m->files.len++] = file;
    return (int32_t)id - 1;
}

static const char *name_of(const tl_import *im, const tl_mapped_file *file) {
    return tl_pool_get(im->recording->pool, file->name).at;
}

static bool is_anonymous(const char *name) {
    static const char *const beginnings[] = {"//anon",  "/dev/zero", "/anon_hugepage", "/SYSV",
                                             "/memfd:", "[anon:",    "[heap]",         "[stack"};
    for (size_t i = 0; i < TL_COUNT(beginnings); i++)
        if (tl_str_starts(tl_str_of(name), tl_str_of(beginnings[i]))) return true;
    return false;
}

bool tl_mapped_file_is_in_memory(const tl_import *im, const tl_mapped_file *file) {
    return *name_of(im, file) == '[' || is_anonymous(name_of(im, file));
}

static const char *open_jit_map(tl_import *im, tl_mapped_file *file) {
    const char *status;
    file->names = tl_jit_map_find(im->ctx, im->recording->symfs, (int32_t)file->detail, &status);
    return status;
}

static tl_symbol jit_symbol(tl_import *im, const tl_mapped_file *file, uint64_t ip,
                            uint64_t offset) {
    (void)im;
    (void)offset;
    const tl_elf_symbol *symbol = file->names ? tl_jit_symbol(file->names, ip) : NULL;
    return symbol ? (tl_symbol){symbol->name, symbol->start} : (tl_symbol){0};
}

/* Its `detail` is the pid. */
static const tl_namer jit_namer = {open_jit_map, jit_symbol};

static const char *open_function(tl_import *im, tl_mapped_file *file) {
    (void)im;
    (void)file;
    return "found";
}

static tl_symbol function_symbol(tl_import *im, const tl_mapped_file *file, uint64_t ip,
                                 uint64_t offset) {
    (void)ip;
    (void)offset;
    return (tl_symbol){name_of(im, file)};
}

static const tl_namer function_namer = {open_function, function_symbol};

void tl_mapping_add(tl_import *im, int32_t pid, uint64_t start, uint64_t end, uint64_t base,
                    tl_mapped_file file) {
    mappings *m = mappings_of(im);
    if (!file.name) return;
    if (!file.namer && !file.build_id.len && is_anonymous(name_of(im, &file))) {
        file.namer = &jit_namer;
        file.detail = pid;
    }
    int32_t id = intern_file(im->ctx, m, file);
    if (id == TL_NO_FILE || !TL_PUSH(im->ctx, &m->mappings, (mapping){base, id})) return;
    tl_spaces_map(im->ctx, &m->spaces, pid, start, end, (int32_t)m->mappings.len - 1);
}

void tl_mapping_add_function(tl_import *im, int32_t pid, uint64_t start, uint64_t end,
                             tl_string_id name) {
    tl_mapping_add(im, pid, start, end, start, (tl_mapped_file){name, .namer = &function_namer});
}

void tl_mapping_remove(tl_import *im, int32_t pid, uint64_t start, uint64_t end) {
    tl_spaces_map(im->ctx, &mappings_of(im)->spaces, pid, start, end, TL_UNMAPPED);
}

void tl_mappings_fork(tl_import *im, int32_t pid, int32_t parent) {
    tl_spaces_fork(im->ctx, &mappings_of(im)->spaces, pid, parent);
}

void tl_mappings_clear(tl_import *im, int32_t pid) {
    tl_spaces_clear(im->ctx, &mappings_of(im)->spaces, pid);
}

tl_space tl_mappings_of(const tl_import *im, int32_t pid) {
    return tl_space_of(&mappings_of(im)->spaces, pid);
}

bool tl_is_mapped(const tl_import *im, tl_space space, uint64_t address) {
    return tl_space_find(&mappings_of(im)->spaces, space, address) != TL_UNMAPPED;
}

static tl_frame_id look_up(tl_import *im, tl_space space, uint64_t ip, bool is_return) {
    const mappings *m = mappings_of(im);
    int32_t found = tl_space_find(&m->spaces, space, ip);
    if (found == TL_UNMAPPED) {
        tl_frame frame = TL_UNKNOWN_FRAME;
        frame.ip = (int64_t)ip;
        return tl_frame_named(im, frame);
    }
    mapping in = m->mappings.at[found];
    return tl_frame_in_file(im, in.file, ip, ip - in.base, is_return);
}

tl_frame_id tl_frame_at(tl_import *im, tl_space space, uint64_t ip, bool is_return) {
    mappings *m = mappings_of(im);
    if (!m->cache) m->cache = tl_zeros(im->ctx, 1 << CACHE_BITS, sizeof *m->cache);
    if (!m->cache) return TL_NIL32;
    uint64_t version = space.version * 2 + is_return;
    cached_frame *entry = &m->cache[tl_hash_int(ip + (version << 40)) >> (64 - CACHE_BITS)];
    if (entry->ip != ip || entry->version != version || !entry->used)
        *entry = (cached_frame){ip, version, look_up(im, space, ip, is_return), true};
    return entry->frame;
}

tl_dso tl_mapped_dso_find(tl_import *im, const char *path, const tl_build_id *build_id) {
    tl_dso_places places = {im->recording->symfs, im->recording->modified};
    return tl_dso_find(im->ctx, &mappings_of(im)->elf_files, &places, path, build_id);
}

static void look_for(tl_import *im, tl_mapped_file *file) {
    if (file->namer) file->dso.status = file->namer->open(im, file);
    if (!file->dso.status) {
        file->namer = NULL;
        file->dso = tl_mapped_dso_find(im, name_of(im, file), &file->build_id);
    }
    dso_row *row = tl_import_row(im, &tl_dso_table);
    if (!row) return;
    tl_build_id_hex hex = tl_build_id_format(&file->build_id);
    *row = (dso_row){.dso = file->name,
                     .build_id = tl_import_text(im, tl_str_of(*hex.text ? hex.text : NULL)),
                     .status = tl_import_text(im, tl_str_of(file->dso.status))};
}

const tl_mapped_file *tl_mapped_file_found(tl_import *im, int32_t id) {
    tl_mapped_file *file = &mappings_of(im)->files.at[id];
    if (!file->dso.status) look_for(im, file);
    return file;
}

tl_symbol tl_mapped_symbol(tl_import *im, int32_t id, uint64_t ip, uint64_t offset) {
    const tl_mapped_file *file = tl_mapped_file_found(im, id);
    if (file->namer) return file->namer->symbol(im, file, ip, offset);
    const tl_elf_symbol *symbol = tl_dso_symbol(im->ctx, &file->dso, offset);
    return symbol ? (tl_symbol){symbol->name, symbol->start} : (tl_symbol){0};
}

static const tl_recipe recipes[] = {
    {"dso"},
    {0},
};

tl_subject tl_mappings_subject = {
    .name = "mappings",
    .tables = TL_TABLES(&tl_dso_table),
    .recipes = recipes,
    .state_size = sizeof(mappings),
    .destroy = destroy,
};
