/* A kallsyms of another boot serves for the kernel itself, which moves as a whole, but not for its
 * modules. */
#include "parser/perf/kernel.h"

#include "parser/import/facts.h"

static tl_kallsyms *read_kallsyms(tl_ctx *ctx, const char *path) {
    TL_AUTO tl_input *input = tl_input_open(ctx, path);
    TL_AUTO char *text = input ? tl_array(ctx, input->size, 1) : NULL;
    if (!text || !tl_input_read(ctx, input, 0, input->size, text)) return NULL;
    return tl_kallsyms_parse(ctx, (tl_str){text, input->size});
}

bool tl_perf_load_kallsyms(tl_import *im, tl_perf *perf) {
    const char *path = im->recording->kallsyms;
    if (!path) return true;
    tl_ctx reading = {.cancel = im->ctx->cancel};
    perf->kallsyms = read_kallsyms(&reading, path);
    if (!perf->kallsyms)
        return tl_fail(im->ctx, reading.status, "the kallsyms file %s: %s", path, reading.message);
    return perf->kallsyms->symbols.len ||
           tl_fail(
               im->ctx, TL_BAD_TRACE,
               "the kallsyms file %s has no symbol with an address; copy /proc/kallsyms as root",
               path);
}

void tl_perf_place_kernel(tl_import *im, tl_perf *perf, const tl_perf_mmap *mmap) {
    if (!perf->kallsyms || !mmap->offset) return;
    TL_EACH (symbol, &perf->kallsyms->symbols)
        if (tl_str_equal(tl_str_of(symbol->name), mmap->anchor) && !symbol->module)
            perf->kernel_shift = symbol->address - mmap->offset;
    if (perf->kernel_shift)
        tl_note(im, "the kallsyms file is of another boot: modules have no symbols, and the "
                    "kernel's are right only if it is the same build");
}

const char *tl_perf_kernel_symbol(const tl_perf *perf, uint64_t address, bool in_kernel_itself) {
    if (perf->kernel_shift && !in_kernel_itself) return NULL;
    const tl_kernel_symbol *symbol = tl_kallsyms_find(perf->kallsyms, address + perf->kernel_shift);
    /* A module that the file lacks must not be taken for the kernel's last function. */
    return symbol && (in_kernel_itself || symbol->module) ? symbol->name : NULL;
}
