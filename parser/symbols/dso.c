/* The places where a mapped file and its debug file are looked for. Every file of the right build
 * is asked for whichever of code, symbols and lines are still missing. */
#include "parser/symbols/dso.h"

#include "parser/input/deflate.h"
#include "parser/input/input.h"
#include "parser/symbols/symtab.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    tl_ctx *ctx;
    tl_elf_files *files;
    const char *path, *name; /* the second is the last part of the first, with its slash */
    tl_build_id build_id;
    bool saw_other_build;
    tl_dso found;
} search;

tl_build_id_hex tl_build_id_format(const tl_build_id *build_id) {
    tl_build_id_hex hex = {""};
    for (size_t i = 0; i < build_id->len; i++)
        snprintf(hex.text + 2 * i, 3, "%02x", build_id->bytes[i]);
    return hex;
}

char *tl_build_id_path(tl_ctx *ctx, const char *folder, const tl_build_id *build_id,
                       const char *name) {
    tl_build_id_hex hex = tl_build_id_format(build_id);
    return tl_format(ctx, "%s/.build-id/%.2s/%s%s", folder, hex.text, hex.text + 2, name);
}

char *tl_build_id_cache(tl_ctx *ctx) {
    const char *home = getenv("HOME");
    return home && *home ? tl_format(ctx, "%s/.debug", home) : NULL;
}

static void take(tl_dso *dso, tl_elf *elf) {
    if (!dso->image || (elf->has_code && !dso->image->has_code)) dso->image = elf;
    if (!dso->symbols && elf->has_symtab) dso->symbols = elf;
    if (!dso->debug && elf->has_lines) dso->debug = elf;
}

static bool is_complete(const tl_dso *dso) {
    return dso->image && dso->image->has_code && dso->symbols && dso->debug;
}

/* These two take over the reference to `path`. */

static tl_elf *open_path(const search *s, char *path) {
    TL_AUTO char *own = path;
    return path && !is_complete(&s->found) ? tl_elf_open(s->ctx, s->files, path) : NULL;
}

static void try_path(search *s, char *path) {
    tl_elf *elf = open_path(s, path);
    if (!elf) return;
    if (tl_build_id_equal(&elf->build_id, &s->build_id))
        take(&s->found, elf);
    else
        s->saw_other_build = true;
}

static bool has_checksum(tl_ctx *ctx, const char *path, uint32_t expected) {
    enum { STEP = 1 << 20 };
    tl_ctx reading = {.cancel = ctx->cancel};
    TL_AUTO tl_input *file = tl_input_open(&reading, path);
    TL_AUTO uint8_t *bytes = tl_array(&reading, STEP, 1);
    uint32_t crc = 0;
    for (uint64_t at = 0; tl_ctx_ok(&reading) && at < file->size; at += STEP) {
        size_t len = TL_MIN(file->size - at, STEP);
        if (tl_input_read(&reading, file, at, len, bytes)) crc = tl_crc32(crc, bytes, len);
    }
    if (reading.status != TL_BAD_TRACE) tl_ctx_adopt(ctx, &reading);
    return reading.status == TL_OK && crc == expected;
}

/* Without build ids, only the checksum in the link shows that the two files belong together. */
static void try_linked(search *s, char *path) {
    if (s->build_id.len) {
        try_path(s, path);
        return;
    }
    tl_elf *elf = open_path(s, path);
    if (elf && has_checksum(s->ctx, elf->path, s->found.image->debuglink_crc)) take(&s->found, elf);
}

static void follow_debuglink(search *s, const char *root) {
    const char *link = s->found.image ? s->found.image->debuglink : NULL;
    if (!link || !s->name) return;
    int folder_len = (int)(s->name - s->path);
    try_linked(s, tl_format(s->ctx, "%s%.*s/%s", root, folder_len, s->path, link));
    try_linked(s, tl_format(s->ctx, "%s%.*s/.debug/%s", root, folder_len, s->path, link));
    try_linked(s, tl_format(s->ctx, "%s/usr/lib/debug%.*s/%s", root, folder_len, s->path, link));
    if (*root) try_linked(s, tl_format(s->ctx, "%s/%s", root, link));
}

static void try_cache(search *s, const char *folder) {
    try_path(s, tl_build_id_path(s->ctx, folder, &s->build_id, s->name ? "/elf" : "/vdso"));
    try_path(s, tl_build_id_path(s->ctx, folder, &s->build_id, "/debug"));
    try_path(s, tl_build_id_path(s->ctx, folder, &s->build_id, "")); /* before perf 4.8 */
}

/* `root` stands for the recorded machine's "/". */
static void try_tree(search *s, const char *root) {
    TL_AUTO char *packages = tl_format(s->ctx, "%s/usr/lib/debug", root);
    if (!packages) return;
    if (s->name) try_path(s, tl_format(s->ctx, "%s%s", root, s->path));
    try_path(s, tl_build_id_path(s->ctx, packages, &s->build_id, ".debug"));
    if (!s->name) return;
    int folder_len = (int)(s->name - s->path);
    try_path(s, tl_format(s->ctx, "%s%s.debug", root, s->path));
    try_path(s, tl_format(s->ctx, "%s%.*s/.debug%s", root, folder_len, s->path, s->name));
    try_path(s, tl_format(s->ctx, "%s%s.debug", packages, s->path));
    try_path(s, tl_format(s->ctx, "%s%s", packages, s->path));
}

/* A build id makes it safe to look anywhere, and at the recorded path in spite of --symfs. */
static void search_by_build_id(search *s, const char *symfs) {
    if (symfs) {
        try_tree(s, symfs);
        if (s->name) try_path(s, tl_format(s->ctx, "%s%s", symfs, s->name));
        if (s->name) try_path(s, tl_format(s->ctx, "%s%s.debug", symfs, s->name));
        try_path(s, tl_build_id_path(s->ctx, symfs, &s->build_id, ".debug"));
        try_cache(s, symfs);
    }
    try_tree(s, "");
    TL_AUTO char *cache = tl_build_id_cache(s->ctx);
    if (cache) try_cache(s, cache);
    if (strcmp(s->path, TL_OWN_VDSO) == 0) try_path(s, tl_format(s->ctx, "%s", TL_OWN_VDSO));
}

static bool is_later(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static const char *status_of(const search *s, bool is_checked) {
    const tl_dso *dso = &s->found;
    if (!dso->image && s->saw_other_build) return "another build";
    if (!dso->image) return s->name || is_checked ? "not found" : "not a file";
    if (!is_checked) return "unchecked";
    return dso->symbols || dso->image->has_mini_debug_info ? "found" : "stripped";
}

tl_dso tl_dso_find(tl_ctx *ctx, tl_elf_files *files, const tl_dso_places *places, const char *path,
                   const tl_build_id *build_id) {
    search s = {ctx, files, path, .build_id = *build_id};
    /* Names such as `[vdso]` and `//anon` are not paths. */
    if (path[0] == '/' && path[1] != '/') s.name = strrchr(path, '/');

    if (!build_id->len && s.name) {
        tl_elf *elf =
            open_path(&s, tl_format(ctx, "%s%s", places->symfs ? places->symfs : "", path));
        bool is_dated = !places->symfs && places->recorded.tv_sec;
        if (elf && is_dated && is_later(elf->modified, places->recorded))
            return (tl_dso){.status = "modified since"};
        if (elf) take(&s.found, elf);
        if (elf) s.build_id = elf->build_id;
    }
    if (s.build_id.len) search_by_build_id(&s, places->symfs);
    if (places->symfs) follow_debuglink(&s, places->symfs);
    follow_debuglink(&s, "");

    s.found.status = status_of(&s, build_id->len > 0);
    if (!s.found.symbols) s.found.symbols = s.found.image;
    return s.found;
}

bool tl_dso_address(const tl_dso *dso, uint64_t offset, uint64_t *address) {
    if (!dso->image) return false;
    if (!dso->origin) return tl_elf_address(dso->image, offset, address);
    *address = dso->origin + offset;
    return true;
}

const tl_elf_symbol *tl_dso_symbol(tl_ctx *ctx, const tl_dso *dso, uint64_t offset) {
    uint64_t address;
    if (!tl_dso_address(dso, offset, &address)) return NULL;
    tl_elf_read_symbols(ctx, dso->symbols);
    const tl_elf_symbol *symbol = tl_elf_symbol_at(&dso->symbols->symbols, address);
    if (symbol) return symbol;
    tl_elf_read_symbols(ctx, dso->image);
    return tl_elf_symbol_at(&dso->image->stubs, address);
}
