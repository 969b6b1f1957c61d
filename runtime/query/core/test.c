/* Comparing cells with constants: as a range of sort keys, a set of them, or once for each string.
 */
#include "runtime/query/core/test.h"

#include "runtime/query/core/glob.h"
#include "runtime/query/core/order.h"

#include <ctype.h>

enum { UNTRIED, FAILS, PASSES };
enum { SMALL_KEYS = 1 << 23 }; /* most ids, and those of most strings, are below this */

static void destroy(void *block) {
    tl_test *t = block;
    tl_unref(t->kind.pool);
    tl_map_free(&t->large_keys);
    tl_unref(t->small_keys.at);
    tl_unref(t->texts.at);
    tl_unref(t->memo.at);
}

tl_test *tl_test_new(tl_ctx *ctx, const tl_kind *kind, tl_comparison comparison) {
    tl_test *t = tl_new(ctx, sizeof *t, destroy);
    if (!t) return NULL;
    t->form = kind->type == TL_STRING && comparison > TL_NE ? TL_BY_TEXT : TL_IN_RANGE;
    t->kind = *kind;
    tl_ref(kind->pool);
    t->comparison = comparison;
    t->negated = t->nil_passes = comparison == TL_NE;
    t->low = 1; /* an empty range */
    return t;
}

/* Where a value falls among the keys of a column of numbers: on `key` (0), or just below (-1) or
 * above (1) it, with no other key in between. */
static int place_number(tl_type column, tl_value value, int64_t *key) {
    double real = tl_cell_number(value.type, value.cell);
    int64_t whole;
    if (tl_type_is_real(column)) {
        *key = tl_key_of_real(real);
        if (value.type != TL_INT) return 0;
        return tl_real_to_int(real, &whole) ? (value.cell > whole) - (value.cell < whole) : -1;
    }
    *key = value.cell;
    if (value.type != TL_FLOAT) return 0;
    if (tl_real_to_int(floor(real), key)) return real > floor(real);
    *key = real > 0 ? INT64_MAX : INT64_MIN;
    return real > 0 ? 1 : -1;
}

static bool is_nan(tl_value value) {
    return value.type == TL_FLOAT && isnan(tl_cell_to_real(value.cell));
}

static void compile_ordering(tl_test *t, tl_value value) {
    const tl_comparison comparison = t->comparison;
    bool real = tl_type_is_real(t->kind.type);
    bool upward = comparison == TL_GT || comparison == TL_GE;
    int64_t key, step = upward ? 1 : -1;
    int side = place_number(t->kind.type, value, &key);
    bool past_key = side ? side == step : comparison == TL_GT || comparison == TL_LT;
    if (is_nan(value) || (past_key && __builtin_add_overflow(key, step, &key))) return;
    if (upward) {
        t->low = key;
        t->high = real ? tl_key_of_real(INFINITY) : INT64_MAX;
    } else {
        t->low = INT64_MIN;
        t->high = key;
    }
}

/* False if no cell of this kind can equal the value. */
static bool exact_key(const tl_kind *kind, tl_value value, int64_t *key) {
    if (kind->type == TL_STRING) return (*key = tl_pool_find(kind->pool, value.text)) != 0;
    return kind->type != TL_NONE && !is_nan(value) && place_number(kind->type, value, key) == 0;
}

static inline bool in_set(const tl_test *t, int64_t key) {
    if ((uint64_t)key < SMALL_KEYS)
        return (size_t)key / 64 < t->small_keys.len && t->small_keys.at[key / 64] >> key % 64 & 1;
    return tl_map_get(&t->large_keys, key, false);
}

static inline bool add_key(tl_ctx *ctx, tl_test *t, int64_t key) {
    if (in_set(t, key)) return true;
    t->form = t->key_count ? TL_IN_SET : TL_IN_RANGE;
    t->low = t->key_count ? TL_MIN(t->low, key) : key;
    t->high = t->key_count ? TL_MAX(t->high, key) : key;
    if (t->key_count < TL_LISTED_KEYS) t->listed[t->key_count] = key;
    t->key_count++;
    if ((uint64_t)key >= SMALL_KEYS) {
        t->large_count++;
        return tl_map_put(ctx, &t->large_keys, key, true);
    }
    if (!TL_EXTEND(ctx, &t->small_keys, (size_t)key / 64 + 2)) return false;
    t->small_keys.at[key / 64] |= UINT64_C(1) << key % 64;
    return true;
}

bool tl_test_add(tl_ctx *ctx, tl_test *t, tl_value value) {
    int64_t key;
    if (t->form == TL_BY_TEXT) return TL_PUSH(ctx, &t->texts, value.text);
    if (t->comparison > TL_NE) {
        if (t->kind.type != TL_NONE) compile_ordering(t, value);
    } else if (value.type == TL_NONE) {
        t->nil_passes = !t->negated;
    } else if (exact_key(&t->kind, value, &key)) {
        return add_key(ctx, t, key);
    }
    return true;
}

bool tl_test_add_integers(tl_ctx *ctx, tl_test *t, const tl_column *column) {
    tl_cell cells[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, column->len) {
        tl_column_read(column, at, count, cells);
        for (size_t i = 0; i < count; i++)
            if (cells[i] != TL_NIL && !add_key(ctx, t, cells[i])) return false;
    }
    return tl_ctx_ok(ctx);
}

static bool text_passes(const tl_test *t, tl_str text) {
    if (t->comparison == TL_GLOB) {
        TL_EACH (pattern, &t->texts)
            if (tl_glob_match(*pattern, text)) return true;
        return false;
    }
    int order = tl_str_compare(text, t->texts.at[0]);
    if (order == 0) return t->comparison == TL_LE || t->comparison == TL_GE;
    return (order > 0) == (t->comparison == TL_GT || t->comparison == TL_GE);
}

static size_t keep_texts(tl_ctx *ctx, tl_test *t, const tl_cell *cells, const int32_t *rows,
                         size_t count, int32_t *kept) {
    if (!TL_EXTEND(ctx, &t->memo, t->kind.pool->strings.len)) return 0;
    uint8_t *memo = t->memo.at;
    size_t len = 0;
    for (size_t i = 0; i < count; i++) {
        tl_cell id = cells[i];
        if (id == TL_NIL) continue;
        if (TL_UNLIKELY(memo[id] == UNTRIED) && tl_ctx_ok(ctx))
            memo[id] = text_passes(t, tl_pool_get(t->kind.pool, id)) ? PASSES : FAILS;
        kept[len] = rows[i];
        len += memo[id] == PASSES;
    }
    t->matched |= len > 0;
    return len;
}

/* The commonest test by far, so it has loops of its own, without a branch. A negated range is a
 * range too, which wraps around. */
static size_t keep_integer_range(const tl_test *t, const tl_cell *cells, const int32_t *rows,
                                 size_t count, int32_t *kept) {
    const uint64_t low = (uint64_t)t->low + t->negated;
    const uint64_t span = t->negated ? UINT64_MAX - 1 : (uint64_t)t->high - low;
    size_t len = 0;
    if ((TL_NIL - low <= span) == t->nil_passes) {
        for (size_t i = 0; i < count; i++) {
            kept[len] = rows[i];
            len += cells[i] - low <= span;
        }
        return len;
    }
    for (size_t i = 0; i < count; i++) {
        kept[len] = rows[i];
        len += (cells[i] - low <= span) ^ (cells[i] == TL_NIL);
    }
    return len;
}

/* Nil and every other large cell look at the last word. */
static size_t keep_small_keys(const tl_test *t, const tl_cell *cells, const int32_t *rows,
                              size_t count, int32_t *kept) {
    const uint64_t *bits = t->small_keys.at, last = (t->small_keys.len - 1) * 64;
    const bool negated = t->negated, nil_differs = t->nil_passes != negated;
    size_t len = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = TL_MIN((uint64_t)cells[i], last);
        bool found = bits[key / 64] >> key % 64 & 1;
        kept[len] = rows[i];
        len += found ^ negated ^ (nil_differs & (cells[i] == TL_NIL));
    }
    return len;
}

size_t tl_test_keep(tl_ctx *ctx, tl_test *t, const tl_cell *cells, const int32_t *rows,
                    size_t count, int32_t *kept) {
    bool real = tl_type_is_real(t->kind.type);
    if (t->form == TL_BY_TEXT) return keep_texts(ctx, t, cells, rows, count, kept);
    if (t->form == TL_IN_RANGE && !real && t->low <= t->high)
        return keep_integer_range(t, cells, rows, count, kept);
    if (t->form == TL_IN_SET && !real && !t->large_count)
        return keep_small_keys(t, cells, rows, count, kept);
    size_t len = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t key = real ? tl_key_of_real(tl_cell_to_real(cells[i])) : cells[i];
        bool found = t->form == TL_IN_SET ? in_set(t, key) : key >= t->low && key <= t->high;
        kept[len] = rows[i];
        len += cells[i] == TL_NIL ? t->nil_passes : found != t->negated;
    }
    return len;
}

bool tl_test_rules_out(const tl_test *t, const tl_column *column, size_t start) {
    _Static_assert((int)TL_BLOCK == (int)TL_CHUNK_ROWS, "a block is one chunk");
    bool is_bounded = t->form != TL_BY_TEXT && !t->negated && !t->nil_passes;
    if (!is_bounded || !column->chunks || tl_type_is_real(t->kind.type)) return false;
    const tl_chunk *chunk = &column->chunks[start / TL_CHUNK_ROWS];
    return chunk->greatest < t->low || chunk->least > t->high;
}

/* Whether it holds the likes of "[0-9]" or "[a-f0-9]". */
static bool has_class(tl_str pattern) {
    bool open = false, ranged = false;
    for (size_t i = 0; i < pattern.len; i++) {
        char byte = pattern.at[i];
        if (byte == ']' && ranged) return true;
        if (byte == '[' || byte == ']') open = byte == '[';
        if (open && byte == '-' && i + 1 < pattern.len)
            ranged |= isalnum((uint8_t)pattern.at[i - 1]) && isalnum((uint8_t)pattern.at[i + 1]);
    }
    return false;
}

void tl_test_finish(tl_ctx *ctx, const tl_test *t, tl_host *host) {
    if (t->comparison != TL_GLOB || t->matched || !host) return;
    TL_EACH (pattern, &t->texts) {
        if (!has_class(*pattern) || !tl_ctx_ok(ctx)) continue;
        TL_AUTO char *warning = tl_format(
            ctx,
            "the glob '%.*s' matches nothing; brackets are plain characters in a glob, so "
            "write ? for one character, or use match(name, pattern) in an expression",
            (int)TL_MIN(pattern->len, 120), pattern->at);
        if (warning) host->warn(ctx, host, warning);
    }
}
