/* The context that every loader, builder and operator takes: who pays for its memory, whether it
 * should stop, and what went wrong.
 *
 * There is one error convention. A function that fails records why in the context and returns NULL
 * or false. The first failure stands until the caller clears it, so a loop may go on with harmless
 * values and look once at its end. A context belongs to one thread. */
#ifndef TL_BASE_CTX_H
#define TL_BASE_CTX_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TL_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TL_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define TL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* Keeps a hot loop and the code around it apart, so that the loop has the registers to itself. */
#define TL_APART __attribute__((noinline))
#define TL_INLINE static inline __attribute__((always_inline))

typedef enum {
    TL_OK,
    TL_NO_MEMORY,   /* the machine refused an allocation, or room for a temporary file */
    TL_OVER_BUDGET, /* the budget refused one */
    TL_CANCELLED,
    TL_BAD_TRACE, /* the input cannot be read or used */
    TL_MISUSE,    /* the script asked for something wrong */
} tl_status;

/* Counts the bytes alive at once. Made with tl_new; each block charged to it holds a reference. */
typedef struct {
    size_t used;
    size_t limit;               /* 0 for none */
    void (*collect)(void *arg); /* frees what it can before a refusal; may be NULL */
    void *collect_arg;
} tl_budget;

typedef struct {
    tl_budget *budget;  /* NULL: uncounted */
    atomic_int *cancel; /* nonzero asks long loops to stop; may be NULL */
    tl_status status;
    char message[512];
} tl_ctx;

/* Records a failure unless one stands already. Returns false. */
bool tl_fail(tl_ctx *ctx, tl_status status, const char *format, ...) TL_PRINTF(3);

/* Takes over the failure of `other`, if it has one. Returns whether `other` is sound. */
bool tl_ctx_adopt(tl_ctx *ctx, const tl_ctx *other);

/* False after a failure or a request to stop. Long loops call it once for each block of work. */
static inline bool tl_ctx_ok(tl_ctx *ctx) {
    if (ctx->cancel && atomic_load_explicit(ctx->cancel, memory_order_relaxed))
        return tl_fail(ctx, TL_CANCELLED, "interrupted");
    return ctx->status == TL_OK;
}

#endif
