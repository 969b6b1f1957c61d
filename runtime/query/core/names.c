/* "Did you mean", and column look-ups that use it. */
#include "runtime/query/core/names.h"

#include "parser/base/platform.h"

#include <ctype.h>
#include <stdio.h>

enum { LONGEST = 64 }; /* only this much of a name is compared */

tl_names tl_names_of(const char *const *list) {
    size_t len = 0;
    while (list[len]) len++;
    return (tl_names){list, len};
}

int tl_names_find(tl_names names, const char *name) {
    for (size_t i = 0; i < names.len; i++)
        if (strcmp(names.at[i], name) == 0) return (int)i;
    return -1;
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours, without regard to case. */
static size_t edit_distance(const char *a, const char *b) {
    size_t a_len = strnlen(a, LONGEST), b_len = strnlen(b, LONGEST);
    uint8_t cost[LONGEST + 1][LONGEST + 1] = {{0}};
    for (size_t i = 0; i <= LONGEST; i++) cost[i][0] = cost[0][i] = (uint8_t)i;
    for (size_t i = 1; i <= a_len; i++) {
        for (size_t j = 1; j <= b_len; j++) {
            int best = TL_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = TL_MIN(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = TL_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_len][b_len];
}

/* A few edits away, or one holds the other, as with `duration` and `dur`. */
static bool is_close(const char *name, const char *candidate, size_t distance) {
    size_t shorter = TL_MIN(strlen(name), strlen(candidate));
    if (distance <= TL_MAX(1, strlen(name) / 3) && distance < TL_MAX(shorter, 1)) return true;
    if (shorter < 3) return false;
    return tl_platform_contains_any_case(name, candidate) ||
           tl_platform_contains_any_case(candidate, name);
}

/* What SQL and data frames call things. */
static const char *our_name_for(const char *name) {
    static const char *const ours[][2] = {
        {"filter", "where"},
        {"order_by", "sort"},
        {"sort_values", "sort"},
        {"limit", "head"},
        {"take", "head"},
        {"unique", "distinct"},
        {"union", "concat"},
        {"mutate", "derive"},
        {"span_join", "intersect"},
        {"avg", "mean"},
        {"average", "mean"},
        {"median", "percentile"},
        {"quantile", "percentile"},
        {"like", "glob"},
        {"on", "by"},
        {"comm", "thread_name"},
    };
    for (size_t i = 0; i < TL_COUNT(ours); i++)
        if (strcasecmp(ours[i][0], name) == 0) return ours[i][1];
    return NULL;
}

const char *tl_names_nearest(tl_names candidates, const char *name) {
    const char *ours = our_name_for(name);
    if (ours && tl_names_find(candidates, ours) >= 0) return ours;
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < candidates.len; i++) {
        size_t distance = edit_distance(name, candidates.at[i]);
        if (distance >= least || !is_close(name, candidates.at[i], distance)) continue;
        nearest = candidates.at[i];
        least = distance;
    }
    return nearest;
}

bool tl_fail_unknown(tl_ctx *ctx, const char *what, const char *name, tl_names candidates) {
    const char *nearest = tl_names_nearest(candidates, name);
    if (nearest)
        return tl_fail(ctx, TL_MISUSE, "no %s '%.80s'; did you mean '%s'?", what, name, nearest);
    char list[380] = "";
    size_t used = 0;
    for (size_t i = 0; i < candidates.len && used < sizeof list; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s",
                                 i ? ", " : "; choose from ", candidates.at[i]);
    return tl_fail(ctx, TL_MISUSE, "no %s '%.80s'%s%s", what, name, list,
                   used < sizeof list ? "" : "...");
}

static const struct {
    const char *name, *plural;
} types[] = {
    [TL_NONE] = {"nil", "nils"},         [TL_BOOL] = {"boolean", "booleans"},
    [TL_INT] = {"integer", "integers"},  [TL_FLOAT] = {"float", "floats"},
    [TL_NUMBER] = {"number", "numbers"}, [TL_STRING] = {"string", "strings"},
};

const char *tl_type_name(tl_type type) { return types[type].name; }
const char *tl_type_plural(tl_type type) { return types[type].plural; }

/* The remedy for a piece of SQL in the place of a name; else NULL. */
static const char *sql_remedy(const char *name) {
    if (strcmp(name, "*") == 0) return "count() counts rows, and a table starts with every column";
    if (strchr(name, ',')) return "give each name in quotes of its own";
    if (tl_platform_contains_any_case(name, " desc"))
        return "a minus sorts downwards, as in sort(\"-dur\")";
    if (!strchr(name, ' ') || !strpbrk(name, "+-*/%<>(")) return NULL;
    return "an expression is written \"name = a + b\" for select and group_by, and \"(a + b)\" for "
           "sort";
}

static void fail_unknown_column(tl_ctx *ctx, const tl_table *table, const char *name) {
    if (sql_remedy(name)) {
        tl_fail(ctx, TL_MISUSE, "no column '%.80s'; %s", name, sql_remedy(name));
        return;
    }
    tl_names looked_up = tl_names_of(tl_looked_up_names);
    TL_AUTO const char **known = tl_array(ctx, table->fields.len + looked_up.len, sizeof *known);
    if (!known) return;
    size_t len = 0;
    TL_EACH (field, &table->fields) known[len++] = field->name;
    for (size_t i = 0; i < looked_up.len; i++)
        if (!tl_table_column(table, looked_up.at[i]) && tl_trace_has_column(table, looked_up.at[i]))
            known[len++] = looked_up.at[i];
    tl_fail_unknown(ctx, "column", name, (tl_names){known, len});
}

static size_t views_in(const tl_column *column) {
    return column->base ? 1 + views_in(column->base) + views_in(column->index) : 0;
}

/* A loop can stack views without end, and reading them recurses, so a deep one is copied. */
tl_column *tl_query_column(tl_ctx *ctx, const tl_table *table, const char *name) {
    enum { MOST_VIEWS = 8 };
    if (!tl_trace_has_column(table, name)) {
        fail_unknown_column(ctx, table, name);
        return NULL;
    }
    TL_AUTO tl_column *column = tl_trace_column(ctx, table, name);
    return column && views_in(column) > MOST_VIEWS ? tl_column_pack(ctx, column) : tl_ref(column);
}

tl_column *tl_query_numbers(tl_ctx *ctx, const tl_table *table, const char *name) {
    TL_AUTO tl_column *column = tl_query_column(ctx, table, name);
    if (!column || column->kind.type == TL_NONE || tl_type_is_number(column->kind.type))
        return tl_ref(column);
    tl_fail(ctx, TL_MISUSE, "column '%s' holds %s, not numbers", name,
            tl_type_plural(column->kind.type));
    return NULL;
}

bool tl_query_add(tl_ctx *ctx, tl_table *table, const char *name, tl_column *column) {
    if (!column || !tl_table_column(table, name)) return tl_table_put(ctx, table, name, column);
    tl_unref(column);
    return tl_fail(ctx, TL_MISUSE, "the result would have two columns named '%s'", name);
}
