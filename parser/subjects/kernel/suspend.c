/* The time that the whole system is asleep. */
#include "parser/import/facts.h"

extern tl_subject tl_suspend_subject;

typedef struct {
    int64_t ts, dur;
    bool open;
} tl_suspend_row;

#define TL_ROW tl_suspend_row
static const tl_column_def suspend_columns[] = {TL_INTERVAL_COLUMNS, {0}};
#undef TL_ROW

static tl_table_def tl_suspend_table = {
    .name = "suspend",
    .doc = "The system asleep.",
    .row_size = sizeof(tl_suspend_row),
    .columns = suspend_columns,
    .built = TL_WITH_THE_LOAD,
    .sources = "ftrace_event",
};

static tl_suspend_row *open_suspend(const tl_import *im) {
    const tl_rows *rows = tl_import_rows(im, &tl_suspend_table);
    tl_suspend_row *last = rows->len ? (tl_suspend_row *)rows->structs + rows->len - 1 : NULL;
    return last && last->open ? last : NULL;
}

static void finish(tl_import *im, void *state) {
    (void)state;
    tl_suspend_row *row = open_suspend(im);
    if (row) row->dur = im->end_ts - row->ts;
}

/* The kernel reports each step of going to sleep and waking. The clock stands still within
 * machine_suspend, and catches up within syscore_resume. A machine that suspends to idle is asleep
 * while timekeeping is frozen, which may happen several times. */
static void on_suspend_resume(tl_import *im, const tl_event *ev) {
    enum { ACTION, START };
    tl_str action = tl_event_str(ev, ACTION);
    int step = 0;
    if (tl_str_equal(action, TL_STR("syscore_resume"))) step = 1;
    if (tl_str_equal(action, TL_STR("timekeeping_freeze"))) step = 2;
    if (!step) return;
    int *steps_under_way = tl_state(im, &tl_suspend_subject);

    tl_suspend_row *row = open_suspend(im);
    if (tl_event_int(ev, START)) {
        *steps_under_way |= step;
        if (row) return;
        row = tl_import_row(im, &tl_suspend_table);
        if (row) *row = (tl_suspend_row){ev->ts, .open = true};
    } else if (*steps_under_way & step) {
        *steps_under_way &= ~step;
        if (row && !*steps_under_way) *row = (tl_suspend_row){row->ts, ev->ts - row->ts};
    } else {
        tl_discard(im, ev->ts, "suspend_resume_without_start",
                   TL_HARMS("suspend", "A suspend ended that was not seen to begin"));
    }
}

static const tl_event_def events[] = {
    {"suspend_resume", on_suspend_resume, {"action", "start"}, "suspend"},
    {0},
};

static const tl_recipe recipes[] = {
    {"suspend", "power/suspend_resume"},
    {0},
};

tl_subject tl_suspend_subject = {
    .name = "suspend",
    .tables = TL_TABLES(&tl_suspend_table),
    .events = events,
    .recipes = recipes,
    .state_size = sizeof(int),
    .finish = finish,
};
