/* `args` and `arg_keys`: the args of slices and counter readings, as columns and as a list. */
#include "runtime/query/ops/query.h"

#include "runtime/query/core/entries.h"

#include <inttypes.h>
#include <stdio.h>

/* A block with, for each of the table's rows, its last entry under `key`, or -1. */
static tl_cell *find_entries(tl_ctx *ctx, const tl_table *table, const tl_entries *entries,
                             const char *key) {
    const tl_pool *pool = entries->key->kind.pool;
    tl_cell id = pool ? tl_pool_find(pool, tl_str_of(key)) : TL_NO_STRING, keys[TL_BLOCK];
    TL_VEC(int32_t) by_owner = {0}; /* an entry's row, plus 1 */
    TL_BLOCKS (ctx, at, count, id == TL_NO_STRING ? 0 : entries->key->len) {
        tl_column_read(entries->key, at, count, keys);
        for (size_t i = 0; i < count; i++) {
            uint64_t owner = keys[i] == id ? tl_column_get(entries->owner, at + i) : TL_NIL;
            if (owner < TL_MAX_ROWS && TL_EXTEND(ctx, &by_owner, owner + 1))
                by_owner.at[owner] = (int32_t)(at + i + 1);
        }
    }
    tl_cell *found = tl_column_cells(ctx, table->source_rows);
    for (size_t row = 0; found && row < table->len; row++)
        found[row] = (uint64_t)found[row] < by_owner.len ? by_owner.at[found[row]] - 1 : -1;
    tl_unref(by_owner.at);
    return found;
}

static tl_value as_text(tl_value value, char *buffer, size_t size) {
    if (value.type == TL_INT)
        snprintf(buffer, size, "%" PRId64, value.cell);
    else if (value.type == TL_FLOAT)
        snprintf(buffer, size, "%.14g", tl_cell_to_real(value.cell));
    else
        return value;
    return (tl_value){TL_STRING, 0, tl_str_of(buffer)};
}

/* The type follows from these rows alone: `ret` is a string for an interrupt, and an integer for a
 * system call. */
static tl_column *arg_column(tl_ctx *ctx, const tl_table *table, const tl_entries *entries,
                             const char *key) {
    TL_AUTO tl_cell *found = find_entries(ctx, table, entries, key);
    TL_AUTO tl_builder *builder = tl_builder_new(ctx, table->len);
    if (!found || !builder) return NULL;
    bool any_text = false;
    for (size_t row = 0; row < table->len && !any_text; row++)
        any_text = tl_column_get(entries->text, found[row]) != TL_NIL;
    for (size_t row = 0; row < table->len; row++) {
        char buffer[32];
        tl_value value = tl_entries_value(entries, found[row]);
        if (any_text) value = as_text(value, buffer, sizeof buffer);
        if (!tl_builder_add(ctx, builder, key, value)) return NULL;
    }
    return tl_builder_finish(ctx, builder);
}

char *tl_query_arg_name(tl_ctx *ctx, const tl_table *table, const char *key) {
    return tl_format(ctx, "%s%s", tl_column_def_named(table->source, key) ? "arg_" : "", key);
}

/* The entries of the whole table that these rows come from. */
static tl_table *args_of(tl_ctx *ctx, const tl_table *table) {
    if (!table->source_rows || !table->source->args || !table->trace) {
        tl_fail(ctx, TL_MISUSE, "only rows that come from trace.slice or trace.counter have args");
        return NULL;
    }
    return tl_trace_table(ctx, tl_trace_root(table->trace), table->source->args);
}

tl_table *tl_query_args(tl_ctx *ctx, const tl_table *table, tl_names keys) {
    TL_AUTO tl_table *args = args_of(ctx, table);
    TL_AUTO tl_table *result = tl_table_copy(ctx, table);
    if (!args || !result) return NULL;
    tl_entries entries = tl_entries_of(args);
    for (size_t i = 0; i < keys.len; i++) {
        const char *key = keys.at[i];
        TL_AUTO char *name = tl_query_arg_name(ctx, table, key);
        if (!name || !tl_table_put(ctx, result, name, arg_column(ctx, table, &entries, key)))
            return NULL;
    }
    return tl_ref(result);
}

/* One row for each key of each of the table's rows. An owner can hold a key twice, and a table can
 * hold an owner twice; only the second counts twice. */
static tl_table *keys_of_rows(tl_ctx *ctx, const tl_table *table, tl_table *args) {
    static const char *const pair[] = {"owner", "key"};
    const tl_by by_owner = {{pair, 1}, pair};
    TL_AUTO tl_table *owners = tl_table_new(ctx, NULL, table->len);
    if (!owners || !tl_table_put(ctx, owners, "owner", tl_ref(table->source_rows))) return NULL;
    TL_AUTO tl_table *own = tl_query_join(ctx, &(tl_sides){args, owners, by_owner, ""}, TL_SEMI);
    TL_AUTO tl_table *once = own ? tl_query_distinct(ctx, own, (tl_names){pair, 2}) : NULL;
    return once ? tl_query_join(ctx, &(tl_sides){owners, once, by_owner, ""}, TL_INNER) : NULL;
}

tl_table *tl_query_arg_keys(tl_ctx *ctx, const tl_table *table) {
    static const char *const key = "key", *const count = "count = count()";
    TL_AUTO tl_table *args = args_of(ctx, table);
    TL_AUTO tl_table *keys = args ? keys_of_rows(ctx, table, args) : NULL;
    if (!keys) return NULL;
    TL_AUTO tl_table *counts = tl_query_agg(ctx, keys, (tl_names){&key, 1}, TL_ONE_SPEC(count));
    return counts ? tl_query_sort(ctx, counts, TL_ONE_SPEC(key)) : NULL;
}
