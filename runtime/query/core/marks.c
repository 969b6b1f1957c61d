/* Marking the rows that pass a test. Nil is marked as one more key, if it is to differ from the
 * cells that are not found, and a negated test is turned over at the end. */
#include "runtime/query/core/marks.h"

#include "parser/base/platform.h"

const tl_test tl_test_for_true = {.form = TL_IN_RANGE, .low = 1, .high = 1};

/* A set may have every key from its least to its greatest, as that of all threads does. */
static bool is_one_range(const tl_test *test) {
    return test->form == TL_IN_RANGE ||
           (uint64_t)test->high - (uint64_t)test->low == test->key_count - 1;
}

static bool is_ranges(const tl_test *test) {
    return is_one_range(test) || test->key_count <= TL_LISTED_KEYS;
}

size_t tl_marks_pay_from(const tl_test *test, const tl_column *column) {
    if (test->form == TL_BY_TEXT || tl_type_is_real(test->kind.type)) return SIZE_MAX;
    if (is_ranges(test)) return column->chunks ? TL_BLOCK / 16 : TL_BLOCK / 2;
    return test->large_count ? SIZE_MAX : TL_BLOCK * 3 / 4;
}

/* Adds the cells of a narrow chunk whose distances are from `low` to `low + span`. */
TL_ALSO_FOR_AVX2 static void add_distances(const tl_chunk *chunk, uint32_t low, uint32_t span,
                                           uint8_t *restrict marks) {
    const void *data = chunk->data;
#define ADD(type)                                                                                  \
    for (size_t i = 0; i < TL_BLOCK; i++)                                                          \
    marks[i] |= (type)(((const type *)data)[i] - low) <= (type)span
    switch (chunk->width) {
    case 1: ADD(uint8_t); break;
    case 2: ADD(uint16_t); break;
    default: ADD(uint32_t); break;
    }
}

static void add_range(const tl_chunk *chunk, int64_t low, int64_t high, tl_marks *marks) {
    low = TL_MAX(low, chunk->least);
    high = TL_MIN(high, chunk->greatest);
    if (low > high) return;
    add_distances(chunk, (uint32_t)(low - chunk->least), (uint32_t)(high - low), marks->at);
}

static bool finds_nil(const tl_test *test) { return test->nil_passes != test->negated; }

static void mark_narrow(const tl_test *test, const tl_chunk *chunk, tl_marks *marks) {
    if (finds_nil(test)) add_distances(chunk, UINT32_MAX, 0, marks->at);
    if (is_one_range(test)) {
        add_range(chunk, test->low, test->high, marks);
        return;
    }
    for (size_t i = 0; i < test->key_count; i++)
        add_range(chunk, test->listed[i], test->listed[i], marks);
}

TL_ALSO_FOR_AVX2 static void add_cells(const tl_cell *cells, size_t count, int64_t low,
                                       int64_t high, uint8_t *restrict marks) {
    for (size_t i = 0; i < count; i++) marks[i] |= (cells[i] >= low) & (cells[i] <= high);
}

/* A range may hold the integer that stands for nil, which no cell means. */
static void add_cells_but_nil(const tl_cell *cells, size_t count, int64_t low, int64_t high,
                              tl_marks *marks) {
    if (low < TL_NIL) add_cells(cells, count, low, TL_MIN(high, TL_NIL - 1), marks->at);
    if (high > TL_NIL) add_cells(cells, count, TL_MAX(low, TL_NIL + 1), high, marks->at);
}

/* Nil and every other large cell look at the last word. */
static void mark_small_keys(const tl_test *test, const tl_cell *cells, size_t count,
                            uint8_t *restrict marks) {
    const uint64_t *bits = test->small_keys.at, last = (test->small_keys.len - 1) * 64;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = TL_MIN((uint64_t)cells[i], last);
        marks[i] = bits[key / 64] >> key % 64 & 1;
    }
}

static void mark_cells(const tl_test *test, const tl_cell *cells, size_t count, tl_marks *marks) {
    enum { FEW = 3 }; /* passes over whole cells that are quicker than a look at the set */
    if (is_one_range(test)) {
        add_cells_but_nil(cells, count, test->low, test->high, marks);
    } else if (test->key_count > FEW && !test->large_count) {
        mark_small_keys(test, cells, count, marks->at);
    } else {
        for (size_t i = 0; i < test->key_count; i++)
            add_cells_but_nil(cells, count, test->listed[i], test->listed[i], marks);
    }
    if (finds_nil(test)) add_cells(cells, count, TL_NIL, TL_NIL, marks->at);
}

void tl_marks_of(const tl_test *test, const tl_column *column, size_t start, tl_marks *marks) {
    const tl_chunk *chunk = column->chunks ? &column->chunks[start / TL_CHUNK_ROWS] : NULL;
    *marks = (tl_marks){0};
    if (chunk && chunk->width == 0) {
        mark_cells(test, &chunk->least, 1, marks);
        memset(marks->at, marks->at[0], TL_BLOCK);
    } else if (chunk && chunk->width < sizeof(tl_cell) && is_ranges(test)) {
        mark_narrow(test, chunk, marks);
        tl_column_read_ahead(column, start);
    } else {
        tl_cell cells[TL_BLOCK];
        size_t count = TL_MIN(TL_BLOCK, column->len - start);
        tl_column_read(column, start, count, cells);
        mark_cells(test, cells, count, marks);
    }
    if (test->negated) tl_marks_not(marks);
}

void tl_marks_and(tl_marks *restrict marks, const tl_marks *restrict other) {
    for (size_t i = 0; i < TL_BLOCK; i++) marks->at[i] &= other->at[i];
}

void tl_marks_or(tl_marks *restrict marks, const tl_marks *restrict other) {
    for (size_t i = 0; i < TL_BLOCK; i++) marks->at[i] |= other->at[i];
}

void tl_marks_not(tl_marks *marks) {
    for (size_t i = 0; i < TL_BLOCK; i++) marks->at[i] ^= 1;
}

static size_t count_marks(const tl_marks *marks) {
    uint16_t count = 0;
    for (size_t i = 0; i < TL_BLOCK; i++) count += marks->at[i];
    return count;
}

/* For a whole block with few marks, which memchr finds quickly. */
static void list_marked(const tl_marks *marks, int32_t first, size_t count, int32_t *kept) {
    const uint8_t *next = marks->at;
    for (size_t i = 0; i < count; i++, next++) {
        next = memchr(next, 1, (size_t)(marks->at + TL_BLOCK - next));
        kept[i] = first + (int32_t)(next - marks->at);
    }
}

size_t tl_marks_keep(const tl_marks *marks, const int32_t *rows, size_t count, int32_t *kept) {
    size_t marked = count_marks(marks), len = 0;
    if (marked == 0) return 0;
    if (marked == TL_BLOCK) {
        if (kept != rows) memcpy(kept, rows, count * sizeof *kept);
        return count;
    }
    if (count == TL_BLOCK && marked < TL_BLOCK / 16) {
        list_marked(marks, rows[0], marked, kept);
        return marked;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        int32_t row = rows[i];
        kept[len] = row;
        len += marks->at[(uint32_t)row % TL_BLOCK];
    }
    return len;
}
