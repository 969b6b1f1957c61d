/* The tables that show each stack at length. They are made from the tree when a script first reads
 * one, as views whose rows store only a stack, a depth and the number of a frame. */
#include "parser/subjects/profile/lines.h"
#include "parser/subjects/profile/stacks.h"

extern tl_subject tl_stack_frames_subject;

typedef struct {
    int32_t stack_id, depth, code_id;
} path_row;

#define TL_ROW path_row
static const tl_column_def path_columns[] = {
    TL_ID_COLUMN(stack_id, ""),
    TL_INT_COLUMN(depth, "", ""),
    TL_ID_COLUMN(code_id, ""),
    {0},
};
#undef TL_ROW

static const tl_table_def path_table = {
    .row_size = sizeof(path_row), .columns = path_columns, .packed = true};

/* With `first_lines`, a frame has a row for each of its source lines, whose number takes the place
 * of its own. Without, it has one row unless its trace calls it inlined. */
static void list_paths(tl_ctx *ctx, tl_table *const *tables, const int32_t *first_lines,
                       tl_rows *paths) {
    const tl_column *leaves = tl_table_column(tables[tl_stack_table.index], "leaf");
    const tl_column *parents = tl_table_column(tables[tl_stack_node_table.index], "parent");
    const tl_column *codes = tl_table_column(tables[tl_stack_node_table.index], "frame");
    const tl_frame_row *frames = tl_frame_rows(tables[tl_code_table.index]);
    for (int32_t stack = 0; (size_t)stack < leaves->len && tl_ctx_ok(ctx); stack++) {
        int32_t depth = 0;
        tl_cell node = tl_column_get(leaves, stack);
        for (; node != TL_ROOT_NODE; node = tl_column_get(parents, node)) {
            int32_t frame = (int32_t)tl_column_get(codes, node);
            if (!first_lines && frames[frame].inlined) continue;
            int32_t first = first_lines ? first_lines[frame] : frame;
            int32_t end = first_lines ? first_lines[frame + 1] : frame + 1;
            for (int32_t shown = first; shown < end; shown++) {
                path_row *row = tl_rows_append(ctx, paths);
                if (row) *row = (path_row){stack, depth++, shown};
            }
        }
    }
}

static tl_table_def call_frame_table;

static tl_table *derive_call_frames(tl_ctx *ctx, tl_pool *pool, tl_table *const *tables) {
    tl_rows paths = tl_rows_of(&path_table);
    list_paths(ctx, tables, NULL, &paths);
    tl_table *view =
        tl_frames_view(ctx, pool, &call_frame_table, &paths, tables[tl_code_table.index]);
    tl_rows_free(&paths);
    return view;
}

static tl_table *derive_stack_frames(tl_ctx *ctx, tl_pool *pool, tl_table *const *tables) {
    TL_AUTO int32_t *first_lines = tl_first_source_lines(ctx, tables);
    if (!first_lines) return NULL;
    tl_rows paths = tl_rows_of(&path_table);
    list_paths(ctx, tables, first_lines, &paths);
    tl_table *view = tl_frames_view(ctx, pool, &tl_stack_frame_table, &paths,
                                    tables[tl_source_line_table.index]);
    tl_rows_free(&paths);
    return view;
}

typedef struct {
    int64_t ip, offset;
    int32_t stack_id, depth, code_id, function_id, line;
    tl_string_id symbol, dso, location, file;
    int8_t inlined;
} frame_row;

#define TL_ROW frame_row
#define PATH_COLUMNS TL_ID_COLUMN(stack_id, "The stack"), TL_INT_COLUMN(depth, "", "0 is the leaf")

static const tl_column_def stack_frame_columns[] = {
    PATH_COLUMNS, TL_CODE_COLUMNS, TL_SOURCE_COLUMNS, TL_FUNCTION_COLUMN, {0},
};

static const tl_column_def call_frame_columns[] = {
    PATH_COLUMNS, TL_CODE_COLUMNS, TL_CODE_ID_COLUMN, TL_FUNCTION_COLUMN, {0},
};
#undef TL_ROW

tl_table_def tl_stack_frame_table = {
    .name = "stack_frame",
    .doc = "The frames of each distinct call stack, with a row for each inlined call too.",
    .row_size = sizeof(frame_row),
    .columns = stack_frame_columns,
    .built = TL_ONLY_IF_ASKED,
    .derive = derive_stack_frames,
    .needs = "code stack stack_node source_line",
    .sources = "sample",
    .rows_from = "sample",
};

static tl_table_def call_frame_table = {
    .name = "call_frame",
    .doc = "The same stacks without inlined calls or lines, so that no debug information is read.",
    .row_size = sizeof(frame_row),
    .columns = call_frame_columns,
    .built = TL_ONLY_IF_ASKED,
    .derive = derive_call_frames,
    .needs = "code stack stack_node",
    .sources = "sample",
    .recorded_with = "stack_frame",
    .rows_from = "sample",
};

static const tl_recipe recipes[] = {
    {"stack_frame", TL_SAMPLING},
    {"call_frame", TL_SAMPLING},
    {0},
};

tl_subject tl_stack_frames_subject = {
    .name = "stack_frames",
    .tables = TL_TABLES(&tl_stack_frame_table, &call_frame_table),
    .recipes = recipes,
};
