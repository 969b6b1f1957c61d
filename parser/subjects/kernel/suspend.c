/* The time that the whole system is asleep, and the stages of going to sleep and waking. */
#include "parser/subjects/kernel/suspend.h"

#include "parser/import/facts.h"
#include "parser/subjects/timeline/slices.h"

#include <inttypes.h>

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

/* The system is asleep while any of these is under way. */
typedef enum { SYSCORE_RESUME = 1, TIMEKEEPING_FREEZE = 2, MINIMAL = 4 } sleep_step;

typedef struct {
    unsigned steps;     /* those under way */
    tl_string_id entry; /* the name of the suspend_enter that is under way, if any */
    bool froze;         /* processes were frozen within it */
} suspend_state;

static void note_sleep(tl_import *im, int64_t ts, sleep_step step, bool starts) {
    suspend_state *state = tl_state(im, &tl_suspend_subject);
    tl_suspend_row *row = open_suspend(im);
    if (starts) {
        state->steps |= step;
        if (row) return;
        row = tl_import_row(im, &tl_suspend_table);
        if (row) *row = (tl_suspend_row){ts, .open = true};
    } else if (state->steps & step) {
        state->steps &= ~step;
        if (row && !state->steps) *row = (tl_suspend_row){row->ts, ts - row->ts};
    } else {
        tl_discard(im, ts, "suspend_resume_without_start",
                   TL_HARMS("suspend", "A suspend ended that was not seen to begin"));
    }
}

void tl_suspend_note(tl_import *im, int64_t ts, bool starts) {
    note_sleep(im, ts, MINIMAL, starts);
}

/* Stages and the callbacks of devices overlap freely, and each is known by its name. */
static tl_track_key stage_lanes(tl_import *im) {
    static const tl_track_def def = {"suspend_resume", TL_GLOBAL};
    return (tl_track_key){&def, tl_track_text(im, TL_STR("Suspend/Resume Latency"))};
}

static tl_slice_id begin_stage(tl_import *im, int64_t ts, tl_string_id name, const char *kind) {
    tl_slice_id slice =
        tl_async_begin(im, stage_lanes(im), name, true, ts, (tl_slice){name, .kind = kind});
    tl_slice_arg(im, slice, "utid", im->emitter);
    return slice;
}

/* If processes fail to freeze, the kernel thaws them and never reports the end of suspend_enter. */
static void add_stage(tl_import *im, int64_t ts, tl_str action, int32_t value, bool starts) {
    suspend_state *state = tl_state(im, &tl_suspend_subject);
    tl_string_id name = tl_track_format(im, "%.*s(%" PRId32 ")", TL_STR_ARGS(action), value);
    if (starts)
        begin_stage(im, ts, name, "suspend_stage");
    else
        tl_async_end(im, stage_lanes(im), name, ts);

    if (tl_str_equal(action, TL_STR("suspend_enter"))) {
        state->entry = starts ? name : TL_NO_STRING;
        state->froze = false;
    } else if (starts && tl_str_equal(action, TL_STR("freeze_processes"))) {
        state->froze = true;
    } else if (!starts && state->entry && state->froze &&
               tl_str_equal(action, TL_STR("thaw_processes"))) {
        tl_async_end(im, stage_lanes(im), state->entry, ts);
        state->entry = TL_NO_STRING;
    }
}

/* The clock stands still within machine_suspend, and catches up within syscore_resume. A machine
 * that suspends to idle is asleep while timekeeping is frozen, which may happen several times. That
 * stage's value is a CPU, and another one may end it. */
static void on_suspend_resume(tl_import *im, const tl_event *ev) {
    enum { ACTION, START, VALUE };
    tl_str action = tl_event_str(ev, ACTION);
    bool starts = tl_event_int(ev, START);
    bool freezes = tl_str_equal(action, TL_STR("timekeeping_freeze"));
    add_stage(im, ev->ts, action, freezes ? 0 : (int32_t)tl_event_int(ev, VALUE), starts);
    if (freezes) note_sleep(im, ev->ts, TIMEKEEPING_FREEZE, starts);
    if (tl_str_equal(action, TL_STR("syscore_resume")))
        note_sleep(im, ev->ts, SYSCORE_RESUME, starts);
}

/* Android derives this event from the one above, for recordings that need only the sleep. */
static void on_suspend_resume_minimal(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"suspend_resume_minimal", TL_GLOBAL};
    bool starts = tl_event_int(ev, 0);
    note_sleep(im, ev->ts, MINIMAL, starts);
    tl_track_id track = tl_track_named(im, &def, TL_STR("Suspend/Resume Minimal"), 0);
    tl_slice slice = {tl_slice_text(im, TL_STR("Suspended")), .kind = "suspend_stage"};
    if (starts)
        tl_slice_begin(im, track, ev->ts, slice);
    else
        tl_slice_end(im, track, ev->ts, NULL);
}

enum { DEVICE, DRIVER, OPERATIONS, PM_EVENT };

static tl_string_id callback_name(tl_import *im, const tl_event *ev) {
    return tl_track_format(im, "%.*s %.*s", TL_STR_ARGS(tl_event_str(ev, DEVICE)),
                           TL_STR_ARGS(tl_event_str(ev, DRIVER)));
}

static void on_callback_start(tl_import *im, const tl_event *ev) {
    tl_slice_id slice = begin_stage(im, ev->ts, callback_name(im, ev), "device_pm");
    tl_slice_arg_text(im, slice, "device_name", tl_event_str(ev, DEVICE));
    tl_slice_arg_text(im, slice, "driver_name", tl_event_str(ev, DRIVER));
    tl_slice_arg_text(im, slice, "pm_ops", tl_event_str(ev, OPERATIONS));
    tl_slice_arg(im, slice, "event", tl_event_int(ev, PM_EVENT));
}

static void on_callback_end(tl_import *im, const tl_event *ev) {
    tl_async_end(im, stage_lanes(im), callback_name(im, ev), ev->ts);
}

static const tl_event_def events[] = {
    {"suspend_resume", on_suspend_resume, {"action", "start", "val"}, "suspend"},
    {"suspend_resume_minimal", on_suspend_resume_minimal, {"start"}, "suspend"},
    {"device_pm_callback_start",
     on_callback_start,
     {"device", "driver", "pm_ops", "event"},
     "slice",
     TL_FOR_TRACKS("ss")},
    {"device_pm_callback_end", on_callback_end, {"device", "driver"}, TL_FOR_TRACKS("ss")},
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
    .state_size = sizeof(suspend_state),
    .finish = finish,
};
