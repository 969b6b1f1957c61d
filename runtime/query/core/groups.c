/* Grouping by any number of columns: each column's cells are numbered, then each pair of that
 * number and the group of the columns before it. */
#include "runtime/query/core/groups.h"

#include "runtime/query/core/convert.h"
#include "runtime/query/core/numbering.h"

typedef struct {
    const char *name;
    tl_column *column;
    tl_numbering cells, pairs;
} key;

struct tl_grouper {
    const tl_table *table; /* borrowed, as are the names */
    bool frozen;           /* a new key gets -1, not a number */
    TL_VEC(int32_t) first_rows;
    size_t len;
    key keys[];
};

static void destroy_grouper(void *block) {
    tl_grouper *grouper = block;
    for (key *k = grouper->keys; k < grouper->keys + grouper->len; k++) {
        tl_unref(k->column);
        tl_numbering_free(&k->cells);
        tl_numbering_free(&k->pairs);
    }
    tl_unref(grouper->first_rows.at);
}

tl_grouper *tl_grouper_new(tl_ctx *ctx, const tl_table *table, tl_names keys) {
    TL_AUTO tl_grouper *grouper =
        tl_new(ctx, sizeof *grouper + keys.len * sizeof(key), destroy_grouper);
    if (!grouper) return NULL;
    grouper->table = table;
    tl_numbering empty = {.direct_limit = 4096 + 4 * table->len};
    for (size_t i = 0; i < keys.len; i++) {
        tl_column *column = tl_query_column(ctx, table, keys.at[i]);
        if (!column) return NULL;
        grouper->keys[grouper->len++] = (key){keys.at[i], column, empty, empty};
    }
    return keys.len || TL_PUSH(ctx, &grouper->first_rows, 0) ? tl_ref(grouper) : NULL;
}

/* Equal floats get equal bits: 0.0 and -0.0, and all NaNs. */
static void read_keys(const tl_column *column, size_t start, size_t count, tl_cell *cells) {
    tl_column_read(column, start, count, cells);
    if (!tl_type_is_real(column->kind.type)) return;
    for (size_t i = 0; i < count; i++) {
        double real = tl_cell_to_real(cells[i]);
        if (cells[i] != TL_NIL) cells[i] = tl_cell_of_real(isnan(real) ? NAN : real + 0.0);
    }
}

/* A key for two numbers, which stays small while either is tiny, as a CPU or a state is. */
static tl_cell pair_key(int64_t a, int64_t b) {
    enum { TINY = 16 };
    if ((a | b) < 0) return -1;
    if (b < TINY) return (a * TINY + b) * 2;
    if (a < TINY) return (b * TINY + a) * 2 + 1;
    return INT64_C(1) << 62 | a << 31 | b;
}

static bool number(tl_ctx *ctx, const tl_grouper *grouper, tl_numbering *numbering,
                   const tl_cell *cells, size_t count, int32_t *numbers) {
    if (!grouper->frozen) return tl_numbering_add(ctx, numbering, cells, count, numbers);
    tl_numbering_find(numbering, cells, count, numbers);
    return true;
}

static size_t numbers_given(const tl_grouper *grouper) {
    const key *last = &grouper->keys[grouper->len - 1];
    return (size_t)(grouper->len > 1 ? last->pairs.count : last->cells.count);
}

bool tl_grouper_read(tl_ctx *ctx, tl_grouper *grouper, size_t start, size_t count,
                     int32_t *groups) {
    tl_cell cells[TL_BLOCK];
    int32_t numbers[TL_BLOCK];
    if (!grouper->len) {
        memset(groups, 0, count * sizeof *groups);
        return true;
    }
    for (key *k = grouper->keys; k < grouper->keys + grouper->len; k++) {
        bool first = k == grouper->keys;
        read_keys(k->column, start, count, cells);
        if (!number(ctx, grouper, &k->cells, cells, count, first ? groups : numbers)) return false;
        if (first) continue;
        for (size_t i = 0; i < count; i++) cells[i] = pair_key(groups[i], numbers[i]);
        if (!number(ctx, grouper, &k->pairs, cells, count, groups)) return false;
    }
    for (size_t i = 0; i < count && grouper->first_rows.len < numbers_given(grouper); i++)
        if ((size_t)groups[i] == grouper->first_rows.len &&
            !TL_PUSH(ctx, &grouper->first_rows, (int32_t)(start + i)))
            return false;
    return true;
}

size_t tl_grouper_count(const tl_grouper *grouper) { return grouper->first_rows.len; }

/* The keys are copied, so that a small result does not keep a large input alive. */
tl_table *tl_grouper_keys(tl_ctx *ctx, const tl_grouper *grouper) {
    size_t count = tl_grouper_count(grouper);
    TL_AUTO tl_table *table = tl_table_new(ctx, grouper->table->trace, count);
    TL_AUTO tl_column *rows = tl_column_of_rows(ctx, grouper->first_rows.at, count);
    if (!table || !rows) return NULL;
    for (const key *k = grouper->keys; k < grouper->keys + grouper->len; k++) {
        TL_AUTO tl_column *view = tl_column_view(ctx, k->column, rows);
        if (!view || !tl_query_add(ctx, table, k->name, tl_column_pack(ctx, view))) return NULL;
    }
    return tl_ref(table);
}

static void destroy_groups(void *block) { tl_unref(((tl_groups *)block)->of_row); }

tl_groups *tl_grouper_finish(tl_ctx *ctx, tl_grouper *grouper) {
    TL_AUTO tl_groups *groups = tl_new(ctx, sizeof *groups, destroy_groups);
    size_t len = grouper->table->len;
    if (!groups || !(groups->of_row = tl_array(ctx, len, sizeof *groups->of_row))) return NULL;
    TL_BLOCKS (ctx, at, count, len) tl_grouper_read(ctx, grouper, at, count, groups->of_row + at);
    groups->len = len;
    groups->count = tl_grouper_count(grouper);
    return tl_ctx_ok(ctx) ? tl_ref(groups) : NULL;
}

tl_groups *tl_groups_of(tl_ctx *ctx, const tl_table *table, tl_names keys) {
    TL_AUTO tl_grouper *grouper = tl_grouper_new(ctx, table, keys);
    return grouper ? tl_grouper_finish(ctx, grouper) : NULL;
}

bool tl_is_foreign_id(const tl_table *left, const tl_table *right, const char *name) {
    if (!left->trace || !right->trace ||
        tl_trace_origin(left->trace) == tl_trace_origin(right->trace))
        return false;
    const char *underscore = strrchr(name, '_'), *last_word = underscore ? underscore + 1 : name;
    return strcmp(last_word, "utid") == 0 || strcmp(last_word, "upid") == 0;
}

/* The left's column for a key that was numbered on the right, in cells that compare with those. */
static tl_column *left_key(tl_ctx *ctx, const tl_table *left, const char *name,
                           const tl_table *right, const key *theirs) {
    TL_AUTO tl_column *column = tl_query_column(ctx, left, name);
    const tl_kind *like = &theirs->column->kind;
    tl_type both;
    if (!column) return NULL;
    if (tl_is_foreign_id(left, right, name) && tl_is_foreign_id(left, right, theirs->name))
        tl_fail(ctx, TL_MISUSE, "cannot match on the %s of two traces; match on names instead",
                name);
    else if (!tl_type_unify(column->kind.type, like->type, &both))
        tl_fail(ctx, TL_MISUSE, "cannot match '%s', which holds %s, with '%s', which holds %s",
                name, tl_type_plural(column->kind.type), theirs->name, tl_type_plural(like->type));
    return tl_ctx_ok(ctx) ? tl_column_comparable(ctx, column, like) : NULL;
}

/* A block that says of each group whether one of its keys is nil. */
static bool *groups_with_nil(tl_ctx *ctx, const tl_grouper *grouper) {
    bool *has_nil = tl_zeros(ctx, tl_grouper_count(grouper), sizeof *has_nil);
    for (const key *k = grouper->keys; has_nil && k < grouper->keys + grouper->len; k++) {
        if (tl_map_get(&k->cells.others, TL_NIL, -1) < 0) continue;
        for (size_t group = 0; group < tl_grouper_count(grouper); group++)
            has_nil[group] |= tl_column_get(k->column, grouper->first_rows.at[group]) == TL_NIL;
    }
    return has_nil;
}

static void move_unmatched(tl_groups *groups, const bool *has_nil, int32_t to) {
    for (int32_t *group = groups->of_row; group < groups->of_row + groups->len; group++)
        if (*group < 0 || has_nil[*group]) *group = to;
    groups->count++;
}

bool tl_groups_match(tl_ctx *ctx, const tl_table *left, const tl_table *right, const tl_by *by,
                     tl_groups **left_groups, tl_groups **right_groups) {
    TL_AUTO tl_grouper *grouper = tl_grouper_new(ctx, right, (tl_names){by->theirs, by->mine.len});
    TL_AUTO tl_groups *theirs = grouper ? tl_grouper_finish(ctx, grouper) : NULL;
    TL_AUTO bool *has_nil = theirs ? groups_with_nil(ctx, grouper) : NULL;
    if (!has_nil) return false;
    for (size_t i = 0; i < grouper->len; i++) {
        tl_column *column = left_key(ctx, left, by->mine.at[i], right, &grouper->keys[i]);
        if (!column) return false;
        tl_unref(grouper->keys[i].column);
        grouper->keys[i].column = column;
    }
    grouper->table = left;
    grouper->frozen = true;
    tl_groups *mine = tl_grouper_finish(ctx, grouper);
    if (!mine) return false;
    move_unmatched(mine, has_nil, (int32_t)mine->count);
    move_unmatched(theirs, has_nil, TL_NO_GROUP);
    *left_groups = mine;
    *right_groups = tl_ref(theirs);
    return true;
}

int32_t *tl_groups_starts(tl_ctx *ctx, const tl_groups *groups) {
    int32_t *starts = tl_zeros(ctx, groups->count + 1, sizeof *starts);
    if (!starts) return NULL;
    for (size_t row = 0; row < groups->len; row++) starts[groups->of_row[row] + 1]++;
    starts[0] = 0; /* it counted TL_NO_GROUP */
    for (size_t group = 0; group < groups->count; group++) starts[group + 1] += starts[group];
    return starts;
}

int32_t *tl_groups_rows(tl_ctx *ctx, const tl_groups *groups, const int32_t *starts) {
    TL_AUTO int32_t *rows = tl_array(ctx, starts[groups->count], sizeof *rows);
    TL_AUTO int32_t *next = tl_array(ctx, groups->count, sizeof *next);
    if (!rows || !next) return NULL;
    memcpy(next, starts, groups->count * sizeof *next);
    for (size_t row = 0; row < groups->len; row++)
        if (groups->of_row[row] != TL_NO_GROUP) rows[next[groups->of_row[row]]++] = (int32_t)row;
    return tl_ref(rows);
}
