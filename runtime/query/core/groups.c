/* Grouping by any number of columns. Those with narrow bounds, which are most, are the digits of
 * one number, so that a row takes one look-up. The cells of any other column are numbered, and then
 * each pair of that number and the group of the columns before it. */
#include "runtime/query/core/groups.h"

#include "parser/base/platform.h"
#include "runtime/query/core/convert.h"
#include "runtime/query/core/digits.h"
#include "runtime/query/core/numbering.h"

typedef struct {
    const char *name;
    tl_column *column;
    bool has_nil; /* so far */
    tl_digit digit;
    tl_numbering cells, pairs; /* if it is no digit */
} key;

struct tl_grouper {
    const tl_table *table; /* borrowed, as are the names */
    bool frozen;           /* a new key or a nil gets no number of its own */
    TL_VEC(int32_t) first_rows;
    uint32_t combinations[TL_HALVES]; /* of the digits; 1 if there is none */
    tl_numbering digits;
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
    tl_numbering_free(&grouper->digits);
    tl_unref(grouper->first_rows.at);
}

tl_grouper *tl_grouper_new(tl_ctx *ctx, const tl_table *table, tl_names keys) {
    enum { MOST_COMBINATIONS = 1 << 19 }; /* of several keys, for an array; few of them occur */
    TL_AUTO tl_grouper *grouper =
        tl_new(ctx, sizeof *grouper + keys.len * sizeof(key), destroy_grouper);
    if (!grouper) return NULL;
    grouper->table = table;
    grouper->combinations[0] = grouper->combinations[1] = 1;
    const tl_numbering empty = {.direct_limit = 4096 + 4 * table->len, .expected = table->len};
    for (size_t i = 0; i < keys.len; i++) {
        tl_column *column = tl_query_column(ctx, table, keys.at[i]);
        if (!column) return NULL;
        grouper->keys[grouper->len++] = (key){keys.at[i], column, .cells = empty, .pairs = empty};
        grouper->keys[i].digit = tl_digit_for(ctx, column, grouper->combinations);
    }
    grouper->digits = empty;
    uint64_t combinations = (uint64_t)grouper->combinations[0] * grouper->combinations[1];
    if (keys.len > 1 && combinations > TL_MIN(empty.direct_limit, MOST_COMBINATIONS))
        grouper->digits.direct_limit = 0;
    if (!tl_ctx_ok(ctx)) return NULL;
    return keys.len || TL_PUSH(ctx, &grouper->first_rows, 0) ? tl_ref(grouper) : NULL;
}

static void read_digits(tl_grouper *grouper, size_t start, size_t count, tl_cell *numbers) {
    const bool has_both = grouper->combinations[1] > 1;
    uint32_t halves[TL_HALVES][TL_BLOCK];
    memset(halves[0], 0, count * sizeof(uint32_t));
    if (has_both) memset(halves[1], 0, count * sizeof(uint32_t));
    for (key *k = grouper->keys; k < grouper->keys + grouper->len; k++) {
        if (!k->digit.radix) continue;
        if (grouper->frozen)
            tl_digit_add_foreign(k->digit, k->column, start, count, halves[k->digit.half]);
        else
            k->has_nil |= tl_digit_add(k->digit, k->column, start, count, halves[k->digit.half]);
    }
    tl_digits_join(halves[0], has_both ? halves[1] : NULL, count, numbers);
}

/* Equal floats get equal bits: 0.0 and -0.0, and all NaNs. Tells whether a cell is nil. */
TL_ALSO_FOR_AVX2 static bool make_canonical(tl_cell *cells, size_t count, bool is_real) {
    const tl_cell nan = tl_cell_of_real(NAN);
    const tl_cell greatest = is_real ? tl_cell_of_real(INFINITY) : INT64_MAX;
    const tl_cell negative_zero = is_real ? INT64_MIN : 0;
    int64_t nils = 0;
    for (size_t i = 0; i < count; i++) {
        tl_cell cell = cells[i] == negative_zero ? 0 : cells[i];
        bool is_nan = ((cell & INT64_MAX) > greatest) & (cell != TL_NIL);
        nils |= cell == TL_NIL;
        cells[i] = is_nan ? nan : cell;
    }
    return nils != 0;
}

/* A key for two numbers, which stays small while either is tiny, as a CPU or a state is. */
TL_ALSO_FOR_AVX2 static void pair_keys(const int32_t *firsts, const int32_t *seconds, size_t count,
                                       tl_cell *keys) {
    enum { TINY = 16 };
    for (size_t i = 0; i < count; i++) {
        uint64_t a = (uint32_t)firsts[i], b = (uint32_t)seconds[i];
        uint64_t pair = UINT64_C(1) << 62 | a << 31 | b;
        pair = firsts[i] < TINY ? (b * TINY + a) * 2 + 1 : pair;
        pair = seconds[i] < TINY ? (a * TINY + b) * 2 : pair;
        keys[i] = (firsts[i] | seconds[i]) < 0 ? -1 : (tl_cell)pair;
    }
}

static bool number(tl_ctx *ctx, const tl_grouper *grouper, tl_numbering *numbering,
                   const tl_cell *cells, size_t count, int32_t *numbers) {
    if (!grouper->frozen) return tl_numbering_add(ctx, numbering, cells, count, numbers);
    tl_numbering_find(numbering, cells, count, numbers);
    for (size_t i = 0; numbering != &grouper->digits && i < count; i++)
        if (cells[i] == TL_NIL) numbers[i] = TL_NO_GROUP;
    return true;
}

/* `total` groups have been met by the end of the block. */
static bool note_first_rows(tl_ctx *ctx, tl_grouper *grouper, size_t total, size_t start,
                            const int32_t *groups) {
    if (!TL_RESERVE(ctx, &grouper->first_rows, total)) return false;
    size_t len = grouper->first_rows.len;
    for (size_t i = 0; len < total; i++) {
        grouper->first_rows.at[len] = (int32_t)(start + i);
        len += (size_t)groups[i] == len;
    }
    grouper->first_rows.len = len;
    return true;
}

TL_ALSO_FOR_AVX2 static void move_unmatched(int32_t *groups, size_t count, int32_t to) {
    for (size_t i = 0; i < count; i++) groups[i] = groups[i] == TL_NO_GROUP ? to : groups[i];
}

bool tl_grouper_read(tl_ctx *ctx, tl_grouper *grouper, size_t start, size_t count,
                     int32_t *groups) {
    tl_cell cells[TL_BLOCK];
    int32_t numbers[TL_BLOCK];
    tl_numbering *last = NULL; /* which gave `groups` */
    if (grouper->combinations[0] > 1) {
        last = &grouper->digits;
        read_digits(grouper, start, count, cells);
        if (!number(ctx, grouper, last, cells, count, groups)) return false;
    }
    for (key *k = grouper->keys; k < grouper->keys + grouper->len; k++) {
        if (k->digit.radix) continue;
        tl_column_read(k->column, start, count, cells);
        k->has_nil |= make_canonical(cells, count, tl_type_is_real(k->column->kind.type));
        if (!number(ctx, grouper, &k->cells, cells, count, last ? numbers : groups)) return false;
        if (last) {
            pair_keys(groups, numbers, count, cells);
            if (!number(ctx, grouper, &k->pairs, cells, count, groups)) return false;
        }
        last = last ? &k->pairs : &k->cells;
    }
    if (!last) { /* there is no key */
        memset(groups, 0, count * sizeof *groups);
        return true;
    }
    if (!grouper->frozen) return note_first_rows(ctx, grouper, last->count, start, groups);
    move_unmatched(groups, count, last->count);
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

/* Puts the rows that have a nil key in TL_NO_GROUP. */
static bool drop_nil_keys(tl_ctx *ctx, const tl_grouper *grouper, tl_groups *groups) {
    TL_AUTO bool *has_nil = NULL;
    for (const key *k = grouper->keys; k < grouper->keys + grouper->len; k++) {
        if (!k->has_nil) continue;
        if (!has_nil && !(has_nil = tl_zeros(ctx, groups->count, sizeof *has_nil))) return false;
        for (size_t group = 0; group < groups->count; group++)
            has_nil[group] |= tl_column_get(k->column, grouper->first_rows.at[group]) == TL_NIL;
    }
    for (size_t row = 0; has_nil && row < groups->len; row++)
        if (has_nil[groups->of_row[row]]) groups->of_row[row] = TL_NO_GROUP;
    return true;
}

tl_grouper *tl_grouper_match(tl_ctx *ctx, const tl_table *left, const tl_table *right,
                             const tl_by *by, tl_groups **right_groups) {
    TL_AUTO tl_grouper *grouper = tl_grouper_new(ctx, right, (tl_names){by->theirs, by->mine.len});
    TL_AUTO tl_groups *theirs = grouper ? tl_grouper_finish(ctx, grouper) : NULL;
    if (!theirs || !drop_nil_keys(ctx, grouper, theirs)) return NULL;
    for (size_t i = 0; i < grouper->len; i++) {
        tl_column *column = left_key(ctx, left, by->mine.at[i], right, &grouper->keys[i]);
        if (!column) return NULL;
        tl_unref(grouper->keys[i].column);
        grouper->keys[i].column = column;
    }
    grouper->table = left;
    grouper->frozen = true;
    theirs->count++;
    *right_groups = tl_ref(theirs);
    return tl_ref(grouper);
}

bool tl_groups_match(tl_ctx *ctx, const tl_table *left, const tl_table *right, const tl_by *by,
                     tl_groups **left_groups, tl_groups **right_groups) {
    TL_AUTO tl_groups *theirs = NULL;
    TL_AUTO tl_grouper *grouper = tl_grouper_match(ctx, left, right, by, &theirs);
    tl_groups *mine = grouper ? tl_grouper_finish(ctx, grouper) : NULL;
    if (!mine) return false;
    mine->count = theirs->count;
    *left_groups = mine;
    *right_groups = tl_ref(theirs);
    return true;
}

int32_t *tl_groups_starts(tl_ctx *ctx, const tl_groups *groups) {
    int32_t *starts = tl_zeros(ctx, groups->count + 1, sizeof *starts);
    if (!starts) return NULL;
    if (groups->count == 1) { /* TL_NO_GROUP only comes with a second, for what matches nothing */
        starts[1] = (int32_t)groups->len;
        return starts;
    }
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
