/* The places where a mapped file and its debug file are looked for. */
#include "parser/symbols/dso.h"

#include <stdio.h>

typedef struct {
    tl_ctx *ctx;
    tl_elf_files *files;
    const char *root;
    tl_build_id build_id;
    bool saw_other_build;
} search;

tl_build_id_hex tl_build_id_format(const tl_build_id *build_id) {
    tl_build_id_hex hex = {""};
    for (size_t i = 0; i < build_id->len; i++)
        snprintf(hex.text + 2 * i, 3, "%02x", build_id->bytes[i]);
    return hex;
}

/* Takes over the reference to `path`. */
static const tl_elf *try_path(search *s, char *path) {
    const tl_elf *elf = path ? tl_elf_open(s->ctx, s->files, path) : NULL;
    tl_unref(path);
    if (!elf || !s->build_id.len || tl_build_id_equal(&elf->build_id, &s->build_id)) return elf;
    s->saw_other_build = true;
    return NULL;
}

static const tl_elf *try_build_id(search *s, const char *root, const char *folder,
                                  const char *ending) {
    if (!s->build_id.len) return NULL;
    tl_build_id_hex hex = tl_build_id_format(&s->build_id);
    return try_path(s, tl_format(s->ctx, "%s%s/.build-id/%.2s/%s%s", root, folder, hex.text,
                                 hex.text + 2, ending));
}

/* Names such as `[vdso]` and `//anon` are not paths. */
static bool is_path(const char *name) { return name[0] == '/' && name[1] != '/'; }

static const tl_elf *try_under(search *s, const char *root, const char *path) {
    return is_path(path) ? try_path(s, tl_format(s->ctx, "%s%s", root, path)) : NULL;
}

/* A build id makes it safe to look further: in a flat folder, in one like perf's cache, and at the
 * recorded path in spite of --symfs. */
static const tl_elf *find_image(search *s, const char *path) {
    const tl_elf *elf = try_under(s, s->root, path);
    if (elf || !*s->root || !s->build_id.len) return elf;
    if (is_path(path)) elf = try_under(s, s->root, strrchr(path, '/'));
    if (!elf) elf = try_build_id(s, s->root, "", is_path(path) ? "/elf" : "/vdso");
    return elf ? elf : try_under(s, "", path);
}

static bool is_full(const tl_elf *elf) { return elf && elf->has_symtab; }

/* Another file of the same build that has all its symbols, or NULL. */
static const tl_elf *find_debug_file(search *s, const char *path) {
    if (!s->build_id.len) return NULL;
    const char *name = is_path(path) ? strrchr(path, '/') : "";
    const tl_elf *elf = try_build_id(s, s->root, "/usr/lib/debug", ".debug");
    if (!is_full(elf) && *s->root) elf = try_build_id(s, "", "/usr/lib/debug", ".debug");
    if (!is_full(elf) && *s->root) elf = try_under(s, s->root, name);
    if (!is_full(elf) && *name) elf = try_path(s, tl_format(s->ctx, "%s%s.debug", s->root, path));
    if (!is_full(elf) && *name)
        elf = try_path(
            s, tl_format(s->ctx, "%s%.*s/.debug%s", s->root, (int)(name - path), path, name));
    return is_full(elf) ? elf : NULL;
}

tl_dso tl_dso_find(tl_ctx *ctx, tl_elf_files *files, const char *symfs, const char *path,
                   const tl_build_id *build_id) {
    search s = {ctx, files, symfs ? symfs : "", *build_id};
    const tl_elf *image = find_image(&s, path);
    if (!image && s.saw_other_build) return (tl_dso){.status = "another build"};
    if (!image) return (tl_dso){.status = is_path(path) ? "not found" : "not a file"};
    s.build_id = image->build_id;
    const tl_elf *full = image->has_symtab ? image : find_debug_file(&s, path);
    const char *status = !build_id->len ? "unchecked" : full ? "found" : "stripped";
    return (tl_dso){image, full ? full : image, status};
}

const tl_elf_symbol *tl_dso_symbol(const tl_dso *dso, uint64_t offset) {
    uint64_t address;
    if (!dso->image || !tl_elf_address(dso->image, offset, &address)) return NULL;
    const tl_elf_symbol *symbol = tl_elf_symbol_at(&dso->symbols->symbols, address);
    return symbol ? symbol : tl_elf_symbol_at(&dso->image->stubs, address);
}
