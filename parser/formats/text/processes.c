/* The block is the output of ps, first for processes and then for threads:
 *
 *     USER   PID  PPID    VSZ   RSS WCHAN  PC S NAME                  COMM
 *     u0_a7  611   190 160444 92648 poll    0 S com.android.systemui  app_process64
 *     USER   PID   TID CMD
 */
#include "parser/formats/text/processes.h"

#include "parser/base/number.h"
#include "parser/base/words.h"
#include "parser/import/threads.h"

enum { PID_COLUMN = 1, NAME_COLUMN = 8 };

typedef struct {
    bool has_names; /* the table under way */
    tl_map names;   /* by pid */
} process_list;

static void destroy(void *state) { tl_map_free(&((process_list *)state)->names); }

static const tl_module module = {sizeof(process_list), NULL, destroy};

static tl_str column(tl_str line, int index) {
    tl_str word = {0};
    for (int i = 0; i <= index; i++) {
        tl_skip_blanks(&line);
        word = tl_str_cut(&line, ' ');
    }
    return word;
}

void tl_process_list_read(tl_import *im, tl_str line) {
    process_list *list = tl_import_state(im, &module);
    tl_str name = column(line, NAME_COLUMN);
    int64_t pid;
    if (!list) return;
    if (tl_str_starts(line, TL_STR("USER "))) list->has_names = tl_str_equal(name, TL_STR("NAME"));
    /* A kernel thread is in brackets, and has a better name in its events. */
    else if (list->has_names && name.len && *name.at != '[' &&
             tl_parse_decimal(column(line, PID_COLUMN), &pid))
        tl_map_put(im->ctx, &list->names, pid, tl_import_text(im, name));
}

/* The list was made at the end, so it tells of the latest process of each pid. */
void tl_process_list_apply(tl_import *im) {
    const process_list *list = tl_import_state(im, &module);
    for (tl_upid upid = 1; list && (size_t)upid < tl_import_len(im, &tl_process_table); upid++) {
        tl_process_row *row = tl_process_row_of(im, upid);
        if (tl_process_find(im, row->pid) == upid)
            row->name = tl_map_get(&list->names, row->pid, row->name);
    }
}
