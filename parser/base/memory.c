/* Reference-counted, budgeted blocks on top of malloc. */
#include "parser/base/memory.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct {
    alignas(max_align_t) size_t size; /* with this header */
    size_t refs;
    tl_budget *budget;
    void (*destroy)(void *);
} header;

static header *header_of(void *block) { return (header *)block - 1; }

static bool affordable(const tl_budget *budget, size_t bytes) {
    return !budget->limit || (bytes <= budget->limit && budget->used <= budget->limit - bytes);
}

static bool may_grow(tl_ctx *ctx, tl_budget *budget, size_t bytes) {
    if (!budget || affordable(budget, bytes)) return true;
    if (budget->collect) budget->collect(budget->collect_arg);
    return affordable(budget, bytes) ||
           tl_fail(ctx, TL_OVER_BUDGET, "memory limit of %zu bytes reached", budget->limit);
}

/* An operator that fills a large column in 4 KiB pages spends half its time in page faults. Blocks
 * that grow during a load measure slower in huge pages, so this is for new ones only. The range
 * covers the block's whole mapping: advising a part would split it, and realloc would then copy. */
static void prefer_huge_pages(const header *head) {
    enum { PAGE = 4096, LARGE = 4 << 20 };
    if (head->size < LARGE) return;
    size_t lead = (uintptr_t)head % PAGE;
    madvise((char *)head - lead, lead + head->size, MADV_HUGEPAGE);
}

void *tl_resize(tl_ctx *ctx, void *block, size_t count, size_t size) {
    header old = block ? *header_of(block) : (header){.refs = 1, .budget = ctx->budget};
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        bytes = PTRDIFF_MAX / 2;
    bytes += sizeof(header);
    if (bytes > old.size && !may_grow(ctx, old.budget, bytes - old.size)) return NULL;

    header *head = realloc(block ? header_of(block) : NULL, bytes);
    if (!head) {
        tl_fail(ctx, TL_NO_MEMORY, "out of memory (asked for %zu bytes)", bytes);
        return NULL;
    }
    if (!block) *head = old, tl_ref(old.budget);
    if (old.budget) old.budget->used += bytes - old.size;
    head->size = bytes;
    if (!block) prefer_huge_pages(head);
    return head + 1;
}

void *tl_array(tl_ctx *ctx, size_t count, size_t size) { return tl_resize(ctx, NULL, count, size); }

void *tl_zeros(tl_ctx *ctx, size_t count, size_t size) {
    void *block = tl_array(ctx, count, size);
    return block ? memset(block, 0, count * size) : NULL;
}

void *tl_new(tl_ctx *ctx, size_t size, void (*destroy)(void *)) {
    void *block = tl_zeros(ctx, 1, size);
    if (block) header_of(block)->destroy = destroy;
    return block;
}

char *tl_format(tl_ctx *ctx, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = tl_array(ctx, size, 1);
    if (!text) return NULL;
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

void *tl_ref(void *block) {
    if (block) header_of(block)->refs++;
    return block;
}

void tl_unref(void *block) {
    if (!block) return;
    header *head = header_of(block);
    if (--head->refs) return;
    if (head->destroy) head->destroy(block);
    tl_budget *budget = head->budget;
    if (budget) budget->used -= head->size;
    free(head);
    tl_unref(budget);
}

void tl_unref_variable(void *variable) {
    void *block;
    memcpy(&block, variable, sizeof block);
    tl_unref(block);
}
