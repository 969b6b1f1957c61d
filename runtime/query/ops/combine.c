/* Naming the columns of a result that has two inputs. */
#include "runtime/query/ops/combine.h"

static bool matched_by_thread(const tl_by *by) {
    int key = tl_names_find(by->mine, "utid");
    return key >= 0 && strcmp(by->theirs[key], "utid") == 0;
}

/* Ids decide which names are looked up. So another trace's may not keep their plain names, and nor
 * may a upid that would hide the process of the left's thread, as a counter's would. */
static bool clashes(const tl_table *result, const tl_sides *sides, const char *name) {
    if (tl_table_column(result, name) || tl_is_foreign_id(sides->left, sides->right, name))
        return true;
    return strcmp(name, "upid") == 0 && tl_trace_has_column(sides->left, name) &&
           !matched_by_thread(&sides->by);
}

/* The prefix is repeated until the name is free on both sides. */
static char *prefixed(tl_ctx *ctx, const tl_table *result, const tl_sides *sides,
                      const char *name) {
    char *longer = tl_format(ctx, "%s%s", sides->prefix, name);
    while (longer && *sides->prefix &&
           (tl_table_column(result, longer) || tl_table_column(sides->right, longer))) {
        TL_AUTO char *taken = longer;
        longer = tl_format(ctx, "%s%s", sides->prefix, taken);
    }
    return longer;
}

bool tl_combine_right(tl_ctx *ctx, tl_table *result, const tl_sides *sides, int32_t *rows,
                      tl_names skipped) {
    TL_AUTO tl_table *right = tl_query_take(ctx, sides->right, rows, result->len);
    if (!right) return false;
    if (!result->trace) result->trace = tl_ref(right->trace);
    tl_names keys = {sides->by.theirs, sides->by.mine.len};
    TL_EACH (field, &right->fields) {
        if (tl_names_find(keys, field->name) >= 0 || tl_names_find(skipped, field->name) >= 0)
            continue;
        TL_AUTO char *name = clashes(result, sides, field->name)
                                 ? prefixed(ctx, result, sides, field->name)
                                 : tl_ref(field->name);
        if (!name || !tl_query_add(ctx, result, name, tl_ref(field->column))) return false;
    }
    return true;
}

tl_table *tl_combine_left(tl_ctx *ctx, tl_table *table, int32_t *rows, size_t len) {
    TL_AUTO tl_table *taken = tl_query_take(ctx, table, rows, len);
    return taken ? tl_table_copy(ctx, taken) : NULL;
}

bool tl_check_rows(tl_ctx *ctx, uint64_t len) {
    return len <= TL_MAX_ROWS ||
           tl_fail(ctx, TL_NO_MEMORY, "out of memory: the result would have more than %d rows",
                   TL_MAX_ROWS);
}
