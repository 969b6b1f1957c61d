/* Running a checked tree. A condition narrows a list of rows, and any other node gives a cell for
 * each row of a list; either kind can be asked in the other's way. */
#include "runtime/query/expr/node.h"

#include "parser/base/platform.h"
#include "parser/model/packer.h"

TL_ALSO_FOR_AVX2 tl_expr_rows tl_expr_rows_from(size_t start, size_t count, int32_t *room) {
    for (int32_t i = 0; i < (int32_t)count; i++) room[i] = (int32_t)start + i;
    return (tl_expr_rows){room, count};
}

/* Sets the mark of each row of `subset`, at its distance from the first of `rows`. */
static void mark(tl_expr_rows rows, tl_expr_rows subset, bool marks[TL_BLOCK]) {
    const int32_t first = rows.at[0];
    memset(marks, 0, TL_BLOCK);
    for (size_t i = 0; i < subset.len; i++) marks[subset.at[i] - first] = true;
}

size_t tl_expr_rows_without(tl_expr_rows rows, tl_expr_rows subset, int32_t *out) {
    if (!rows.len) return 0;
    const int32_t first = rows.at[0];
    bool marks[TL_BLOCK];
    size_t len = 0;
    mark(rows, subset, marks);
    for (size_t i = 0; i < rows.len; i++) {
        int32_t row = rows.at[i];
        out[len] = row;
        len += !marks[row - first];
    }
    return len;
}

/* The most rows that a node is asked about. Folding asks about one, as does a summary of none. */
static size_t block_length(const tl_node *node) {
    return TL_MIN(TL_BLOCK, node->expr->table->len + 1);
}

int32_t *tl_node_room(tl_ctx *ctx, tl_node *node, int which) {
    if (!node->rows) node->rows = tl_array(ctx, 2 * block_length(node), sizeof *node->rows);
    return node->rows ? node->rows + which * block_length(node) : NULL;
}

/* Not inlined, so that its marks are not on the stack of every level of the tree. */
__attribute__((noinline)) static void spell_out(tl_expr_rows rows, tl_expr_rows passed,
                                                tl_cell *cells) {
    bool marks[TL_BLOCK];
    mark(rows, passed, marks);
    for (size_t i = 0; i < rows.len; i++) cells[i] = marks[rows.at[i] - rows.at[0]];
}

static bool compute_condition(tl_ctx *ctx, tl_node *node, tl_expr_rows rows) {
    int32_t *kept = tl_node_room(ctx, node, 1); /* conditions use only their first list */
    if (!kept) return false;
    size_t len = tl_node_keep(ctx, node, rows, kept);
    spell_out(rows, (tl_expr_rows){kept, len}, node->cells);
    return ctx->status == TL_OK;
}

static bool make_cells(tl_ctx *ctx, tl_node *node) {
    size_t len = block_length(node);
    node->cells = tl_array(ctx, len, sizeof *node->cells);
    if (!node->cells) return false;
    if (node->form == TL_CONSTANT)
        for (size_t i = 0; i < len; i++) node->cells[i] = node->constant;
    return true;
}

const tl_cell *tl_node_values(tl_ctx *ctx, tl_node *node, tl_expr_rows rows) {
    if (!node->cells && !make_cells(ctx, node)) return NULL;
    if (node->form == TL_CONSTANT || !rows.len) return node->cells;
    if (node->form != TL_OPERATION) {
        tl_column_pick(node->column, rows.at, rows.len, node->cells);
        return node->cells;
    }
    bool computed = node->operation->keep ? compute_condition(ctx, node, rows)
                                          : node->operation->compute(ctx, node, rows);
    if (computed) return node->cells;
    tl_node_blame(ctx, node);
    return NULL;
}

size_t tl_node_keep(tl_ctx *ctx, tl_node *node, tl_expr_rows rows, int32_t *kept) {
    if (!rows.len || ctx->status != TL_OK) return 0;
    if (tl_node_should_mark(node, rows.len)) return tl_node_keep_marked(node, rows, kept);
    if (node->form == TL_OPERATION && node->operation->keep)
        return node->operation->keep(ctx, node, rows, kept);
    const tl_cell *cells = tl_node_values(ctx, node, rows);
    if (!cells) return 0;
    size_t len = 0;
    for (size_t i = 0; i < rows.len; i++) {
        kept[len] = rows.at[i];
        len += cells[i] == true;
    }
    return len;
}

tl_column *tl_node_column(tl_ctx *ctx, tl_node *node, tl_node *filter, size_t len) {
    if (!filter && node->column) return tl_ref(node->column);
    if (!filter && node->form == TL_CONSTANT)
        return tl_column_repeat(ctx, node->kind, node->constant, len);
    TL_AUTO tl_packer *all = tl_packer_new(ctx);
    if (!all) return NULL;
    TL_BLOCKS (ctx, at, count, len) {
        int32_t room[TL_BLOCK];
        tl_expr_rows rows = tl_expr_rows_from(at, count, room);
        if (filter) rows.len = tl_node_keep(ctx, filter, rows, room);
        const tl_cell *cells = tl_node_values(ctx, node, rows);
        if (!cells) return NULL;
        if (rows.len == count) {
            tl_packer_append(ctx, all, cells, count);
            continue;
        }
        tl_cell spread[TL_BLOCK];
        for (size_t i = 0; i < count; i++) spread[i] = TL_NIL;
        for (size_t i = 0; i < rows.len; i++) spread[rows.at[i] - at] = cells[i];
        tl_packer_append(ctx, all, spread, count);
    }
    return tl_packer_finish(ctx, all, node->kind);
}
