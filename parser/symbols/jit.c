/* Each line has a start, a size and a name. Runtimes reuse memory, so a later line hides what it
 * overlaps, just as a later mapping does. */
#include "parser/symbols/jit.h"

#include "parser/base/words.h"
#include "parser/symbols/spaces.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHARED_FOLDER "/tmp"

struct tl_jit_map {
    tl_elf_symbols symbols;
    tl_spaces places; /* one space, whose mappings are places in `symbols` */
    tl_arena names;
};

static void destroy(void *block) {
    tl_jit_map *map = block;
    tl_unref(map->symbols.at);
    tl_spaces_free(&map->places);
    tl_arena_free(&map->names);
}

static bool take_hex(tl_str *text, uint64_t *out) {
    tl_skip_blanks(text);
    tl_str word = tl_take_word(text);
    tl_take(&word, TL_STR("0x"));
    return tl_take_digits(&word, 16, out) && !word.len;
}

static void add_line(tl_ctx *ctx, tl_jit_map *map, tl_str line) {
    uint64_t start, size;
    tl_take(&line, TL_STR("\xEF\xBB\xBF"));
    tl_take_suffix(&line, TL_STR("\n"));
    tl_take_suffix(&line, TL_STR("\r"));
    if (!take_hex(&line, &start) || !take_hex(&line, &size)) return;
    line = tl_trimmed(line);
    if (!line.len || map->symbols.len == INT32_MAX) return;
    tl_elf_symbol symbol = {start, start + size, tl_arena_copy(ctx, &map->names, line).at};
    if (symbol.name && TL_PUSH(ctx, &map->symbols, symbol))
        tl_spaces_map(ctx, &map->places, 0, start, symbol.end, (int32_t)map->symbols.len - 1);
}

static tl_jit_map *read_map(tl_ctx *ctx, FILE *file) {
    tl_jit_map *map = tl_new(ctx, sizeof *map, destroy);
    char *line = NULL;
    size_t room = 0;
    for (ssize_t len; tl_ctx_ok(ctx) && (len = getline(&line, &room, file)) > 0;)
        add_line(ctx, map, (tl_str){line, (size_t)len});
    free(line);
    return map;
}

static bool is_shared(const char *folder) {
    struct stat own, shared;
    return stat(folder, &own) == 0 && stat(SHARED_FOLDER, &shared) == 0 &&
           own.st_dev == shared.st_dev && own.st_ino == shared.st_ino;
}

/* Anyone can leave a map, or a link to another file, in the shared folder. */
static tl_jit_map *try_folder(tl_ctx *ctx, const char *folder, int32_t pid, const char **status) {
    TL_AUTO char *path = tl_format(ctx, "%s/perf-%d.map", folder, (int)pid);
    struct stat facts;
    if (!path || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode)) return NULL;
    bool shared = is_shared(folder);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | (shared ? O_NOFOLLOW : 0));
    FILE *file = fd >= 0 ? fdopen(fd, "r") : NULL;
    if (!file) {
        if (fd >= 0) close(fd);
        return NULL;
    }
    bool usable = fstat(fd, &facts) == 0 && S_ISREG(facts.st_mode);
    if (shared && facts.st_uid != 0 && facts.st_uid != geteuid()) {
        *status = "another user's map";
        usable = false;
    }
    tl_jit_map *map = usable ? read_map(ctx, file) : NULL;
    fclose(file);
    return map;
}

tl_jit_map *tl_jit_map_find(tl_ctx *ctx, const char *symfs, int32_t pid, const char **status) {
    *status = "no map";
    tl_jit_map *map = NULL;
    if (symfs) {
        TL_AUTO char *copied = tl_format(ctx, "%s" SHARED_FOLDER, symfs);
        if (copied) map = try_folder(ctx, copied, pid, status);
        if (!map) map = try_folder(ctx, symfs, pid, status);
    }
    if (!map) map = try_folder(ctx, SHARED_FOLDER, pid, status);
    if (map) *status = "found";
    return map;
}

const tl_elf_symbol *tl_jit_symbol(const tl_jit_map *map, uint64_t address) {
    int32_t found = tl_space_find(&map->places, tl_space_of(&map->places, 0), address);
    return found == TL_UNMAPPED ? NULL : &map->symbols.at[found];
}
