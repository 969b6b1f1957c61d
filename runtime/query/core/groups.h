/* Keys become dense group numbers, which count from 0 in the order of first sight. Every operator
 * that groups or matches rows works on those numbers. */
#ifndef TL_QUERY_GROUPS_H
#define TL_QUERY_GROUPS_H

#include "runtime/query/core/value.h"

/* The key columns of an operator. With one table, `theirs` is not used. */
typedef struct {
    tl_names mine;
    const char *const *theirs; /* as many */
} tl_by;

/* Numbers the rows of a table a block at a time, so that a caller can use each block while it is in
 * the cache. Nil is a key like any other. Without key columns, there is one group from the start.
 */
typedef struct tl_grouper tl_grouper;

tl_grouper *tl_grouper_new(tl_ctx *ctx, const tl_table *table, tl_names keys);

/* Takes blocks in order; `count` is at most TL_BLOCK. */
bool tl_grouper_read(tl_ctx *ctx, tl_grouper *grouper, size_t start, size_t count, int32_t *groups);
size_t tl_grouper_count(const tl_grouper *grouper);

/* A table of the key columns, with a row for each group so far. */
tl_table *tl_grouper_keys(tl_ctx *ctx, const tl_grouper *grouper);

enum { TL_NO_GROUP = -1 };

/* The group of every row. Reference-counted. */
typedef struct {
    int32_t *of_row; /* a block */
    size_t len, count;
} tl_groups;

/* Reads the whole of a fresh grouper's table. */
tl_groups *tl_grouper_finish(tl_ctx *ctx, tl_grouper *grouper);
tl_groups *tl_groups_of(tl_ctx *ctx, const tl_table *table, tl_names keys);

/* Numbers two tables alike, so that rows match when their groups are equal. A right row with a nil
 * key is in TL_NO_GROUP. Left rows that match nothing share the last group, which is empty on the
 * right. On success the caller owns both. */
bool tl_groups_match(tl_ctx *ctx, const tl_table *left, const tl_table *right, const tl_by *by,
                     tl_groups **left_groups, tl_groups **right_groups);

/* The same, but the left is numbered as it is read from the grouper that this returns. */
tl_grouper *tl_grouper_match(tl_ctx *ctx, const tl_table *left, const tl_table *right,
                             const tl_by *by, tl_groups **right_groups);

/* A block of `count` + 1 offsets: where each group starts once rows are laid out by group. */
int32_t *tl_groups_starts(tl_ctx *ctx, const tl_groups *groups);

/* A block of row numbers, laid out by `starts`, and in order within each group. */
int32_t *tl_groups_rows(tl_ctx *ctx, const tl_groups *groups, const int32_t *starts);

/* Whether `name` is a column of utids or upids that would mean something else in the other table.
 */
bool tl_is_foreign_id(const tl_table *left, const tl_table *right, const char *name);

#endif
