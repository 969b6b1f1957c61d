/* Testing a whole block of a column at once. A packed column is tested as it lies, 32 narrow cells
 * to an instruction, and `and`, `or` and `not` of such tests cost next to nothing. */
#ifndef TL_QUERY_MARKS_H
#define TL_QUERY_MARKS_H

#include "runtime/query/core/test.h"

/* 1 for each row of a block that passes, and 0 for the others. Past the column's end it may be
 * either. */
typedef struct {
    uint8_t at[TL_BLOCK];
} tl_marks;

/* What a column of booleans is tested with. */
extern const tl_test tl_test_for_true;

/* The fewest rows of a block for which marking all of it is quicker than testing those alone.
 * SIZE_MAX if the test cannot mark. */
size_t tl_marks_pay_from(const tl_test *test, const tl_column *column);

/* `start` is the first row of a block. */
void tl_marks_of(const tl_test *test, const tl_column *column, size_t start, tl_marks *marks);

void tl_marks_and(tl_marks *marks, const tl_marks *other);
void tl_marks_or(tl_marks *marks, const tl_marks *other);
void tl_marks_not(tl_marks *marks);

/* Copies the marked ones among some ascending rows of that block to `kept`, which may be `rows`,
 * and counts them. */
size_t tl_marks_keep(const tl_marks *marks, const int32_t *rows, size_t count, int32_t *kept);

#endif
