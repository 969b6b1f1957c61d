/* Parsing and searching kernel symbols. */
#include "parser/formats/tracepoint/kallsyms.h"

#include "parser/base/limits.h"
#include "parser/base/words.h"

#include <stdlib.h>

/* The text gives no sizes, so a symbol reaches to the next; but not across the gulf between the
 * kernel, its modules and user space. */
enum { LARGEST_SYMBOL = 1 << 20 };

static void destroy(void *block) {
    tl_kallsyms *kallsyms = block;
    tl_unref(kallsyms->symbols.at);
    tl_arena_free(&kallsyms->names);
}

/* "ADDRESS TYPE NAME", and for a module's symbol a tab and "[MODULE]". */
static void add_line(tl_ctx *ctx, tl_kallsyms *kallsyms, tl_str line) {
    tl_kernel_symbol symbol = {0};
    if (line.len > TL_MAX_SHARED_NAME) return;
    tl_take_suffix(&line, TL_STR("\r"));
    if (!tl_take_digits(&line, 16, &symbol.address) || !symbol.address || line.len < 4) return;
    symbol.type = line.at[1];
    tl_advance(&line, 3);
    /* ARM marks runs of code and data with symbols such as $x. */
    if (symbol.type == 'A' || symbol.type == 'a' || *line.at == '$') return;
    symbol.name = tl_arena_copy(ctx, &kallsyms->names, tl_str_cut(&line, '\t')).at;
    if (line.len) symbol.module = tl_arena_copy(ctx, &kallsyms->names, line).at;
    TL_PUSH(ctx, &kallsyms->symbols, symbol);
}

static int by_address(const void *left, const void *right) {
    const tl_kernel_symbol *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

tl_kallsyms *tl_kallsyms_parse(tl_ctx *ctx, tl_str text) {
    TL_AUTO tl_kallsyms *kallsyms = tl_new(ctx, sizeof *kallsyms, destroy);
    while (kallsyms && text.len && tl_ctx_ok(ctx)) add_line(ctx, kallsyms, tl_str_cut(&text, '\n'));
    if (!kallsyms || !tl_ctx_ok(ctx)) return NULL;
    tl_kernel_symbol *symbols = kallsyms->symbols.at;
    size_t len = kallsyms->symbols.len, sorted = 1;
    while (sorted < len && symbols[sorted - 1].address <= symbols[sorted].address) sorted++;
    if (sorted < len) qsort(symbols, len, sizeof *symbols, by_address);
    return tl_ref(kallsyms);
}

const tl_kernel_symbol *tl_kallsyms_find(const tl_kallsyms *kallsyms, uint64_t address) {
    size_t low = 0, high = kallsyms ? kallsyms->symbols.len : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (kallsyms->symbols.at[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const tl_kernel_symbol *symbol = low ? &kallsyms->symbols.at[low - 1] : NULL;
    return symbol && address - symbol->address < LARGEST_SYMBOL ? symbol : NULL;
}
