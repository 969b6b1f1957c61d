/* A kallsyms of another boot serves for the kernel itself, which moves as a whole, but not for its
 * modules. */
#include "parser/formats/perf/kernel.h"

#include "parser/base/platform.h"
#include "parser/formats/perf/folder.h"
#include "parser/import/facts.h"
#include "parser/symbols/symtab.h"

#include <sys/stat.h>
#include <sys/utsname.h>

/* A block of `*len` bytes, or NULL. */
static char *read_whole(tl_ctx *ctx, const char *path, size_t *len) {
    TL_AUTO tl_input *input = tl_input_open(ctx, path);
    TL_AUTO char *text = input ? tl_array(ctx, input->size, 1) : NULL;
    if (!text || !tl_input_read(ctx, input, 0, input->size, text)) return NULL;
    *len = input->size;
    return tl_ref(text);
}

static tl_kallsyms *read_kallsyms(tl_ctx *ctx, const char *path) {
    size_t len;
    TL_AUTO char *text = read_whole(ctx, path, &len);
    return text ? tl_kallsyms_parse(ctx, (tl_str){text, len}) : NULL;
}

bool tl_perf_load_kallsyms(tl_import *im, tl_perf *perf) {
    const char *path = im->recording->kallsyms;
    if (!path) return true;
    tl_ctx reading = {.cancel = im->ctx->cancel};
    const tl_kallsyms *kallsyms = perf->kernel.kallsyms = read_kallsyms(&reading, path);
    if (!kallsyms)
        return tl_fail(im->ctx, reading.status, "the kallsyms file %s: %s", path, reading.message);
    return kallsyms->symbols.len ||
           tl_fail(im->ctx, TL_BAD_TRACE,
                   "the kallsyms file %s has no symbol with an address; copy /proc/kallsyms as "
                   "root, and as plain text",
                   path);
}

static uint64_t shift_to(const tl_import *im, const tl_perf *perf, const tl_kallsyms *kallsyms) {
    tl_str anchor = tl_pool_get(im->recording->pool, perf->anchor);
    TL_EACH (symbol, &kallsyms->symbols)
        if (perf->anchor_address && !symbol->module &&
            tl_str_equal(tl_str_of(symbol->name), anchor))
            return symbol->address - perf->anchor_address;
    return 0;
}

void tl_perf_place_kernel(tl_import *im, tl_perf *perf, const tl_perf_mmap *mmap) {
    perf->anchor = tl_import_text(im, mmap->anchor);
    perf->anchor_address = mmap->offset;
    perf->kernel_build = mmap->build_id;
    if (perf->kernel.kallsyms) perf->kernel.shift = shift_to(im, perf, perf->kernel.kallsyms);
    if (perf->kernel.shift)
        tl_note(im, "the kallsyms file is of another boot: modules have no symbols, and the "
                    "kernel's are right only if it is the same build");
}

/* The running kernel's ELF notes hold its build id. */
static bool is_running(tl_ctx *ctx, const tl_build_id *build) {
    size_t len;
    tl_ctx reading = {.cancel = ctx->cancel};
    TL_AUTO char *notes = build->len ? read_whole(&reading, "/sys/kernel/notes", &len) : NULL;
    if (reading.status != TL_BAD_TRACE) tl_ctx_adopt(ctx, &reading);
    return notes && build->len >= 16 && tl_platform_find(notes, len, build->bytes, build->len);
}

/* All there is to go by with -z, --threads or a pipe, with which perf writes no build ids. */
static bool was_recorded_here(const tl_import *im) {
    const tl_perf *perf = tl_perf_of(im);
    const tl_pool *pool = im->recording->pool;
    struct utsname own;
    return perf->release && uname(&own) == 0 &&
           tl_str_equal(tl_pool_get(pool, perf->hostname), tl_str_of(own.nodename)) &&
           tl_str_equal(tl_pool_get(pool, perf->release), tl_str_of(own.release));
}

/* NULL, without a failure, unless it is a regular file with addresses. Takes over `path`. */
static tl_kallsyms *try_kallsyms(tl_ctx *ctx, char *path) {
    TL_AUTO char *own = path;
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
    tl_ctx reading = {.cancel = ctx->cancel};
    TL_AUTO tl_kallsyms *kallsyms = read_kallsyms(&reading, path);
    if (reading.status != TL_BAD_TRACE) tl_ctx_adopt(ctx, &reading);
    return kallsyms && kallsyms->symbols.len ? tl_ref(kallsyms) : NULL;
}

/* perf leaves a copy in the recording's folder with --kcore, and in its cache by build id. */
static tl_kallsyms *find_kallsyms(tl_import *im, const tl_build_id *build) {
    tl_ctx *ctx = im->ctx;
    tl_kallsyms *found = try_kallsyms(ctx, tl_perf_beside(im, "kcore_dir/kallsyms"));
    if (!found && is_running(ctx, build))
        found = try_kallsyms(ctx, tl_format(ctx, "/proc/kallsyms"));
    if (!found && !build->len && was_recorded_here(im)) {
        /* Each boot puts the kernel somewhere else, and may be of another build. */
        TL_AUTO tl_kallsyms *own = try_kallsyms(ctx, tl_format(ctx, "/proc/kallsyms"));
        if (own && shift_to(im, tl_perf_of(im), own) == 0) found = tl_ref(own);
    }
    TL_AUTO char *cache = tl_build_id_cache(ctx);
    const char *folders[] = {im->recording->symfs, cache};
    for (size_t i = 0; i < TL_COUNT(folders) && build->len && !found; i++)
        if (folders[i])
            found = try_kallsyms(ctx, tl_build_id_path(ctx, folders[i], build, "/kallsyms"));
    return found;
}

/* The symbols for the recorded kernel, as a new reference; none if they are not to be had. */
static tl_perf_kernel find_symbols(tl_import *im, const tl_perf *perf) {
    if (perf->kernel.kallsyms)
        return (tl_perf_kernel){tl_ref(perf->kernel.kallsyms), perf->kernel.shift};
    tl_string_id name = tl_import_text(im, TL_STR(TL_PERF_KERNEL_NAME));
    tl_build_id build = tl_perf_build_id(perf, name, perf->kernel_build);
    tl_kallsyms *own = perf->anchor_address ? find_kallsyms(im, &build) : NULL;
    return (tl_perf_kernel){own, own ? shift_to(im, perf, own) : 0};
}

typedef struct {
    tl_perf_kernel kernel;
    bool looked_for;
} kernel_symbols;

static void destroy(void *state) { tl_unref(((kernel_symbols *)state)->kernel.kallsyms); }

static const tl_module module = {sizeof(kernel_symbols), NULL, destroy};

/* NULL if there are no symbols that serve for this mapping. */
static const tl_perf_kernel *symbols_for(tl_import *im, const tl_mapped_file *file) {
    kernel_symbols *state = tl_import_state(im, &module);
    if (!state) return NULL;
    if (!state->looked_for) state->kernel = find_symbols(im, tl_perf_of(im));
    state->looked_for = true;
    if (file->detail == TL_PERF_MODULE && state->kernel.shift) return NULL;
    return state->kernel.kallsyms ? &state->kernel : NULL;
}

/* Each path is also tried under --symfs and /usr/lib/debug. */
static tl_dso find_vmlinux(tl_import *im, const tl_build_id *build) {
    static const char *const paths[][2] = {
        {"/boot/vmlinux-", ""}, {"/lib/modules/", "/vmlinux"}, {"/lib/modules/", "/build/vmlinux"}};
    const tl_perf *perf = tl_perf_of(im);
    tl_str release = tl_pool_get(im->recording->pool, perf->release);
    for (size_t i = 0; i < TL_COUNT(paths) && build->len && perf->anchor_address; i++) {
        TL_AUTO char *path =
            tl_format(im->ctx, "%s%.*s%s", paths[i][0], TL_STR_ARGS(release), paths[i][1]);
        tl_dso dso = path ? tl_mapped_dso_find(im, path, build) : (tl_dso){0};
        if (!dso.image) continue;
        const char *anchor = tl_pool_get(im->recording->pool, perf->anchor).at;
        dso.origin = tl_elf_address_of(im->ctx, dso.symbols, anchor ? anchor : "_text");
        if (dso.origin) return dso;
    }
    return (tl_dso){0};
}

/* vmlinux gives the source lines, and the names too if there is no kallsyms. */
static const char *open_kernel(tl_import *im, tl_mapped_file *file) {
    if (file->detail == TL_PERF_KERNEL_ITSELF) file->dso = find_vmlinux(im, &file->build_id);
    return symbols_for(im, file) || file->dso.image ? "found" : "no kallsyms";
}

static tl_symbol kernel_symbol(tl_import *im, const tl_mapped_file *file, uint64_t ip,
                               uint64_t offset) {
    const tl_perf_kernel *kernel = symbols_for(im, file);
    if (!kernel) {
        const tl_elf_symbol *linked = tl_dso_symbol(im->ctx, &file->dso, offset);
        return linked ? (tl_symbol){linked->name, linked->start} : (tl_symbol){0};
    }
    const tl_kernel_symbol *symbol = tl_kallsyms_find(kernel->kallsyms, ip + kernel->shift);
    /* A module that the file lacks must not be taken for the kernel's last function. */
    if (!symbol || (file->detail == TL_PERF_MODULE && !symbol->module)) return (tl_symbol){0};
    return (tl_symbol){symbol->name, symbol->address};
}

const tl_namer tl_perf_kernel_namer = {open_kernel, kernel_symbol};

static const char *open_own_vdso(tl_import *im, tl_mapped_file *file) {
    tl_elf_files files = {0};
    const tl_elf *own = tl_elf_open(im->ctx, &files, TL_OWN_VDSO);
    if (own) file->dso = tl_mapped_dso_find(im, TL_OWN_VDSO, &own->build_id);
    tl_elf_files_free(&files);
    return file->dso.image ? "unchecked" : NULL;
}

static tl_symbol vdso_symbol(tl_import *im, const tl_mapped_file *file, uint64_t ip,
                             uint64_t offset) {
    (void)ip;
    const tl_elf_symbol *symbol = tl_dso_symbol(im->ctx, &file->dso, offset);
    return symbol ? (tl_symbol){symbol->name, symbol->start} : (tl_symbol){0};
}

void tl_perf_claim_vdso(const tl_import *im, const tl_perf_mmap *mmap, tl_mapped_file *file) {
    static const tl_namer namer = {open_own_vdso, vdso_symbol};
    if (file->build_id.len || !tl_str_equal(mmap->name, TL_STR(TL_OWN_VDSO))) return;
    /* A 32-bit program has another vdso than a 64-bit one. */
    bool is_of_our_width = (mmap->start > UINT32_MAX) == (UINTPTR_MAX > UINT32_MAX);
    if (is_of_our_width && was_recorded_here(im)) file->namer = &namer;
}
