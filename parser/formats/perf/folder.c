/* perf numbers the files from 0, and leaves none out. */
#include "parser/formats/perf/folder.h"

#include "parser/base/words.h"
#include "parser/import/loss.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

enum { FEATURE_FOLDER = 24, MOST_FILES = 1 << 16 };

char *tl_perf_beside(tl_import *im, const char *name) {
    const char *path = im->recording->path, *slash = strrchr(path, '/');
    const char *own_name = slash ? slash + 1 : path;
    if (!tl_perf_of(im)->is_in_folder || strcmp(own_name, "data") != 0) return NULL;
    return tl_format(im->ctx, "%.*s%s", (int)(own_name - path), path, name);
}

/* One more than the highest N. */
static uint64_t count_files(const char *folder) {
    uint64_t count = 0, number;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        tl_str name = tl_str_of(entry->d_name);
        if (!tl_take(&name, TL_STR("data.")) || !tl_take_digits(&name, 10, &number)) continue;
        if (!name.len && number < MOST_FILES) count = TL_MAX(count, number + 1);
    }
    if (listing) closedir(listing);
    return count;
}

/* False if it is not there. */
static bool add_file(tl_perf_scan *scan, int number) {
    tl_ctx *ctx = scan->im->ctx;
    char name[32];
    snprintf(name, sizeof name, "data.%d", number);
    TL_AUTO char *path = tl_perf_beside(scan->im, name);
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    if (status.st_size == 0) return true; /* that thread had nothing to collect */

    tl_ctx opening = {.cancel = ctx->cancel};
    TL_AUTO tl_input *input = tl_input_open(&opening, path);
    if (!input) return tl_fail(ctx, opening.status, "its file %s %s", name, opening.message);
    return tl_perf_add_part(ctx, scan->perf, input, tl_format(ctx, " of %s", name));
}

bool tl_perf_open_folder(tl_perf_scan *scan) {
    tl_import *im = scan->im;
    scan->perf->is_in_folder = scan->features[0] >> FEATURE_FOLDER & 1;
    TL_AUTO char *folder = tl_perf_beside(im, ".");
    int count = folder ? (int)count_files(folder) : 0, missing = 0, first_missing = 0;
    for (int number = 0; number < count && tl_ctx_ok(im->ctx); number++)
        if (!add_file(scan, number) && missing++ == 0) first_missing = number;
    scan->has_thread_files = count > 0;
    if (missing && tl_ctx_ok(im->ctx))
        tl_damage(im, TL_NIL, "the folder lacks %d of its files of samples, first data.%d", missing,
                  first_missing);
    return tl_ctx_ok(im->ctx);
}
