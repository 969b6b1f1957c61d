/* Reference-counted, budgeted blocks. They come from malloc, except that large ones spill into
 * temporary files once they would take half of the memory that the process may have. */
#include "parser/base/memory.h"

#include "parser/base/huge_pages.h"
#include "parser/base/platform.h"
#include "parser/base/temporary.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct {
    alignas(max_align_t) size_t size; /* with this header */
    uint32_t refs;
    bool spilled; /* into a file */
    bool mapped;  /* it is not malloc's */
    tl_budget *budget;
    void (*destroy)(void *);
} header;

enum { SPILLABLE = 1 << 20 }; /* the size of the smallest block that is worth a file */

/* No column is larger, so a larger block is a mistake, which must not fill the disk. */
#define LARGEST_SPILL (UINT64_C(1) << 35)

/* The bytes in such blocks, by where they are. */
static atomic_size_t bytes_in_memory, bytes_spilled;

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
    if (head->size < LARGE || head->spilled) return;
    size_t lead = (uintptr_t)head % PAGE;
    tl_platform_prefer_huge_pages((char *)head - lead, lead + head->size);
}

/* The count of bytes that a block adds to, or NULL for a small one. */
static atomic_size_t *tally_of(const header *head) {
    if (head->size < SPILLABLE) return NULL;
    return head->spilled ? &bytes_spilled : &bytes_in_memory;
}

static bool must_spill(const header *old, size_t bytes) {
    static _Atomic uint64_t allowance;
    if (bytes < SPILLABLE) return false;
    if (!allowance) allowance = tl_platform_memory() / 2;
    size_t held = tally_of(old) == &bytes_in_memory ? old->size : 0;
    return bytes_in_memory - held + bytes > allowance;
}

static void release(header *head) {
    if (head->mapped)
        munmap(head, head->size);
    else
        free(head);
}

/* As realloc, which it is unless a mapping is involved. `head` may be NULL. */
static header *reallocate(tl_ctx *ctx, header *head, size_t bytes, bool spill) {
    bool stays_in_heap = !spill && !(head && head->mapped);
    header *moved;
    if (spill)
        moved = tl_temporary_map(ctx, bytes);
    else
        moved = realloc(stays_in_heap ? head : NULL, bytes);
    if (!moved) {
        tl_fail(ctx, TL_NO_MEMORY, "out of memory (asked for %zu bytes)", bytes);
        return NULL;
    }
    if (head && !stays_in_heap) {
        memcpy(moved, head, TL_MIN(head->size, bytes));
        release(head);
    }
    return moved;
}

void *tl_resize(tl_ctx *ctx, void *block, size_t count, size_t size) {
    header old = block ? *header_of(block) : (header){.refs = 1, .budget = ctx->budget};
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        bytes = PTRDIFF_MAX / 2;
    bytes += sizeof(header);
    if (bytes > old.size && !may_grow(ctx, old.budget, bytes - old.size)) return NULL;

    bool spill = bytes < LARGEST_SPILL && must_spill(&old, bytes);
    header *head = reallocate(ctx, block ? header_of(block) : NULL, bytes, spill);
    if (!head) return NULL;
    *head = old;
    head->size = bytes;
    head->spilled = head->mapped = spill;
    if (tally_of(&old)) *tally_of(&old) -= old.size;
    if (tally_of(head)) *tally_of(head) += bytes;
    if (old.budget) old.budget->used += bytes - old.size;
    if (!block) {
        tl_ref(old.budget);
        prefer_huge_pages(head);
    }
    return head + 1;
}

void *tl_slab(tl_ctx *ctx) {
    _Static_assert(sizeof(header) + TL_SLAB_BYTES <= TL_HUGE_PAGE, "a slab fits its page");
    if (!may_grow(ctx, ctx->budget, TL_HUGE_PAGE)) return NULL;
    header *head = must_spill(&(header){0}, TL_HUGE_PAGE) ? NULL : tl_huge_page_take();
    if (!head) return tl_array(ctx, 1, TL_SLAB_BYTES);
    *head =
        (header){.size = TL_HUGE_PAGE, .refs = 1, .mapped = true, .budget = tl_ref(ctx->budget)};
    bytes_in_memory += TL_HUGE_PAGE;
    if (ctx->budget) ctx->budget->used += TL_HUGE_PAGE;
    return head + 1;
}

bool tl_memory_is_short(void) { return bytes_spilled > 0; }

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
    if (tally_of(head)) *tally_of(head) -= head->size;
    release(head);
    tl_unref(budget);
}

void tl_unref_variable(void *variable) {
    void *block;
    memcpy(&block, variable, sizeof block);
    tl_unref(block);
}
