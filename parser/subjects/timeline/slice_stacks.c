/* A slice may get its stack at its end, so the rows are written after the last event. */
#include "parser/subjects/timeline/slice_stacks.h"

extern tl_subject tl_slice_stacks_subject;

typedef struct {
    int32_t stack_id;
} slice_stack_row;

#define TL_ROW slice_stack_row
static const tl_column_def slice_stack_columns[] = {TL_ID_COLUMN(stack_id, ""), {0}};
#undef TL_ROW

/* It has a row for each slice up to the last that has a stack. */
static tl_table_def slice_stack_table = {
    .name = "slice_stack",
    .row_size = sizeof(slice_stack_row),
    .columns = slice_stack_columns,
    .built = TL_ONLY_IF_ASKED,
    .needs = "stack slice",
    .rows_from = "stack_frame",
    .hidden = true,
    .packed = true,
};

typedef struct {
    TL_VEC(int32_t) ids; /* by slice, its stack_id plus one, or 0 */
} slice_stacks;

static void destroy(void *state) { tl_unref(((slice_stacks *)state)->ids.at); }

void tl_slice_set_stack(tl_import *im, tl_slice_id slice, int32_t stack_id) {
    if (slice == TL_NO_SLICE || !tl_import_wants(im, &slice_stack_table)) return;
    slice_stacks *all = tl_state(im, &tl_slice_stacks_subject);
    if (TL_EXTEND(im->ctx, &all->ids, (size_t)slice + 1) && !all->ids.at[slice])
        all->ids.at[slice] = stack_id + 1;
}

static void finish(tl_import *im, void *state) {
    TL_EACH (id, &((slice_stacks *)state)->ids) {
        slice_stack_row *row = tl_import_row(im, &slice_stack_table);
        if (!row) return;
        row->stack_id = *id ? *id - 1 : TL_NIL32;
    }
}

tl_subject tl_slice_stacks_subject = {
    .name = "slice_stacks",
    .tables = TL_TABLES(&slice_stack_table),
    .state_size = sizeof(slice_stacks),
    .finish = finish,
    .destroy = destroy,
};
