/* The hidden tables that hold `stack_id`. */
#include "parser/subjects/timeline/stack_ids.h"

extern tl_subject tl_stack_ids_subject;

typedef struct {
    int32_t stack_id;
} stack_id_row;

#define TL_ROW stack_id_row
static const tl_column_def columns[] = {TL_ID_COLUMN(stack_id, ""), {0}};
#undef TL_ROW

#define STACK_ID_TABLE                                                                             \
    .row_size = sizeof(stack_id_row), .columns = columns, .built = TL_ONLY_IF_ASKED,               \
    .hidden = true, .packed = true

tl_table_def tl_slice_stack_table = {
    .name = "slice_stack", STACK_ID_TABLE, .needs = "stack slice", .rows_from = "stack_frame"};

tl_table_def tl_event_stack_table = {
    .name = "event_stack", STACK_ID_TABLE, .needs = "stack stack_frame"};

void tl_stack_id_set(tl_import *im, tl_table_id table, int64_t row, int32_t stack_id) {
    if (row < 0 || !tl_import_wants(im, table)) return;
    tl_rows *rows = tl_import_rows(im, table);
    while (rows->len <= (size_t)row) {
        stack_id_row *fresh = tl_import_row(im, table);
        if (!fresh) return;
        fresh->stack_id = TL_NIL32;
    }
    if (TL_ROW_GET(rows, stack_id_row, row, stack_id) == TL_NIL32)
        TL_ROW_SET(im->ctx, rows, stack_id_row, row, stack_id, stack_id);
}

tl_subject tl_stack_ids_subject = {
    .name = "stack_ids",
    .tables = TL_TABLES(&tl_slice_stack_table, &tl_event_stack_table),
};
