/* SurfaceFlinger's frame timeline. Each frame is told twice, as expected and as it went, and each
 * telling is a start and an end that share a cookie. */
#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/packets/lookup.h"
#include "protos/numbers.h"

#include <stdio.h>

extern tl_subject tl_frames_subject;

typedef struct {
    int64_t ts, dur, token, display_token, expected_ts, expected_dur, jank_type;
    tl_upid upid;
    tl_string_id kind, layer_name, present_type, jank;
    int8_t on_time_finish, gpu_composition;
    bool open;
} tl_frame_row;

#define TL_ROW tl_frame_row
static const tl_column_def frame_columns[] = {
    TL_INTERVAL_COLUMNS,
    TL_ID_COLUMN(upid, "The app, or SurfaceFlinger"),
    TL_TEXT_COLUMN(kind, "`surface` (an app's frame on one layer) or `display` (SurfaceFlinger's)"),
    TL_ID_COLUMN(token, "Its vsync id, which also ends the names of the slices that drew it"),
    TL_ID_COLUMN(display_token, "The token of the display frame that showed it"),
    TL_TEXT_COLUMN(layer_name, "A surface frame's layer"),
    TL_INT_COLUMN(expected_ts, "ts", "When it was meant to start; nil if the trace does not say"),
    TL_INT_COLUMN(expected_dur, "ns", "How long it was given"),
    TL_TEXT_COLUMN(present_type, "Such as `On-time Present`, `Late Present` or `Dropped Frame`"),
    TL_ID_COLUMN(jank_type, "SurfaceFlinger's bitmask of causes; 1 means none"),
    TL_TEXT_COLUMN(jank, "Their names, between commas, such as `App Deadline Missed`; or `None`"),
    TL_FLAG_COLUMN(on_time_finish, "Its own work was done in time"),
    TL_FLAG_COLUMN(gpu_composition, "The GPU composed it, and not the display hardware"),
    {0},
};
#undef TL_ROW

static tl_table_def tl_frame_table = {
    .name = "frame",
    .doc = "Each frame that Android drew, beside the time that it was given.",
    .row_size = sizeof(tl_frame_row),
    .columns = frame_columns,

};

typedef struct {
    int64_t ts, dur; /* `dur` is TL_NIL until it ends */
} expectation;

/* Only a pass that builds the table has this. */
typedef struct {
    tl_map open_rows, open_expectations; /* by cookie; -1 once ended */
    tl_pool *keys;                       /* an expectation's index is its key's id, less one */
    TL_VEC(expectation) expectations;
} timeline;

typedef struct {
    int64_t token;
    tl_upid upid;
    tl_string_id kind;
} frame_key;

#define LOST_FRAMES                                                                                \
    TL_HARMS("frame", "Events of the frame timeline were incomplete, and were dropped")

static tl_str bytes_of(const frame_key *key) { return (tl_str){(const char *)key, sizeof *key}; }

static void destroy(void *state) {
    timeline *t = state;
    tl_map_free(&t->open_rows);
    tl_map_free(&t->open_expectations);
    tl_unref(t->keys);
    tl_unref(t->expectations.at);
}

/* A frame may start before it was expected to, so the two are matched only now. */
static void finish(tl_import *im, void *state) {
    const timeline *t = state;
    tl_frame_row *rows = tl_import_array(im, &tl_frame_table);
    for (size_t i = 0; i < tl_import_len(im, &tl_frame_table); i++) {
        tl_frame_row *row = &rows[i];
        if (row->open) row->dur = TL_MAX(im->end_ts - row->ts, 0);
        frame_key key = {row->token, row->upid, row->kind};
        tl_string_id id = t->keys ? tl_pool_find(t->keys, bytes_of(&key)) : TL_NO_STRING;
        if (!id) continue;
        row->expected_ts = t->expectations.at[id - 1].ts;
        row->expected_dur = t->expectations.at[id - 1].dur;
    }
}

static timeline *timeline_of(tl_import *im) {
    tl_import_offer(im, &tl_frame_table);
    return tl_import_wants(im, &tl_frame_table) ? tl_state(im, &tl_frames_subject) : NULL;
}

/* The words are those of Perfetto's own tools. */
static tl_string_id jank_names(tl_import *im, uint32_t mask) {
    static const char *const names[] = {"None",
                                        "SurfaceFlinger Scheduling",
                                        "Prediction Error",
                                        "Display HAL",
                                        "SurfaceFlinger CPU Deadline Missed",
                                        "SurfaceFlinger GPU Deadline Missed",
                                        "App Deadline Missed",
                                        "Buffer Stuffing",
                                        "Unknown Jank",
                                        "SurfaceFlinger Stuffing",
                                        "Dropped Frame",
                                        "Non Animating",
                                        "App Resynced Jitter",
                                        "Display not ON",
                                        "ModeChange in progress",
                                        "PowerModeChange in progress"};
    char text[512];
    size_t len = 0;
    for (size_t bit = 0; bit < TL_COUNT(names); bit++)
        if (mask >> bit & 1) len += snprintf(text + len, sizeof text - len, ", %s", names[bit]);
    uint32_t unknown = mask >> TL_COUNT(names) << TL_COUNT(names);
    if (unknown) len += snprintf(text + len, sizeof text - len, ", %#x", unknown);
    return tl_import_text(im, len ? (tl_str){text + 2, len - 2} : TL_STR("Unspecified"));
}

static tl_string_id present_name(tl_import *im, uint32_t type) {
    static const char *const names[] = {"Unspecified Present", "On-time Present",
                                        "Late Present",        "Early Present",
                                        "Dropped Frame",       "Unknown Present"};
    return tl_import_text(im, tl_str_of(names[TL_MIN(type, TL_COUNT(names) - 1)]));
}

/* The layers of one app share their expectation, so the first stands. */
static void expect(tl_import *im, timeline *t, int64_t ts, int64_t cookie, frame_key key) {
    if (!t->keys && !(t->keys = tl_pool_new(im->ctx))) return;
    size_t id = tl_pool_intern(im->ctx, t->keys, bytes_of(&key));
    if (id > t->expectations.len && TL_PUSH(im->ctx, &t->expectations, (expectation){ts, TL_NIL}))
        tl_map_put(im->ctx, &t->open_expectations, cookie, (int32_t)id - 1);
}

static void start(tl_import *im, int64_t ts, const Pb__SurfaceFrameStart *f, const char *kind,
                  bool actual) {
    if (!f->has_cookie || !f->has_token || !f->has_pid) {
        tl_discard(im, ts, "frame_timeline_event_parser_errors", LOST_FRAMES);
        return;
    }
    tl_upid upid = f->pid >= 0 ? tl_process(im, f->pid) : TL_NIL32;
    timeline *t = timeline_of(im);
    if (!t) return;
    frame_key key = {f->token, upid, tl_import_text(im, tl_str_of(kind))};
    if (!actual) {
        expect(im, t, ts, f->cookie, key);
        return;
    }
    tl_frame_row *row = tl_import_row(im, &tl_frame_table);
    if (!row) return;
    *row = (tl_frame_row){
        .ts = ts,
        .token = f->token,
        .display_token = TL_PB_INT(f, display_frame_token),
        .expected_ts = TL_NIL,
        .expected_dur = TL_NIL,
        .jank_type = f->jank_type,
        .upid = upid,
        .kind = key.kind,
        .layer_name = tl_import_text(im, TL_PB_TEXT(f, layer_name)),
        .present_type = present_name(im, f->present_type),
        .jank = jank_names(im, f->jank_type),
        .on_time_finish = (int8_t)(f->has_on_time_finish ? f->on_time_finish : TL_NIL8),
        .gpu_composition = (int8_t)(f->has_gpu_composition ? f->gpu_composition : TL_NIL8),
        .open = true};
    tl_map_put(im->ctx, &t->open_rows, f->cookie, (int32_t)tl_import_len(im, &tl_frame_table) - 1);
}

/* A display frame has the same fields under other numbers, and is shown by itself. */
static void start_display(tl_import *im, int64_t ts, const Pb__DisplayFrameStart *f, bool actual) {
#define SAME(field) .has_##field = f->has_##field, .field = f->field
    Pb__SurfaceFrameStart same = {SAME(cookie),
                                  SAME(token),
                                  SAME(pid),
                                  SAME(present_type),
                                  SAME(on_time_finish),
                                  SAME(gpu_composition),
                                  SAME(jank_type),
                                  .has_display_frame_token = true,
                                  .display_frame_token = f->token};
#undef SAME
    start(im, ts, &same, "display", actual);
}

/* The index that a cookie had, which it now gives up; or -1. */
static int32_t take(tl_import *im, tl_map *open, int64_t cookie) {
    int32_t index = tl_map_get(open, cookie, -1);
    if (index >= 0) tl_map_put(im->ctx, open, cookie, -1);
    return index;
}

static void end(tl_import *im, int64_t ts, int64_t cookie) {
    timeline *t = timeline_of(im);
    if (!t) return;
    int32_t index = take(im, &t->open_expectations, cookie);
    if (index >= 0) t->expectations.at[index].dur = ts - t->expectations.at[index].ts;
    if ((index = take(im, &t->open_rows, cookie)) < 0) return;
    tl_frame_row *row = (tl_frame_row *)tl_import_array(im, &tl_frame_table) + index;
    row->dur = ts - row->ts;
    row->open = false;
}

static void on_frame_timeline_event(tl_import *im, int64_t ts, const void *data) {
    const Pb__FrameTimelineEvent *e = ((const tl_payload *)data)->message;
    if (e->frame_end)
        end(im, ts, e->frame_end->cookie);
    else if (e->expected_surface_frame_start)
        start(im, ts, e->expected_surface_frame_start, "surface", false);
    else if (e->actual_surface_frame_start)
        start(im, ts, e->actual_surface_frame_start, "surface", true);
    else if (e->expected_display_frame_start)
        start_display(im, ts, e->expected_display_frame_start, false);
    else if (e->actual_display_frame_start)
        start_display(im, ts, e->actual_display_frame_start, true);
    else
        tl_discard(im, ts, "frame_timeline_event_parser_errors", LOST_FRAMES);
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_frame_timeline_event, .in_time = on_frame_timeline_event, .aside = true,
     .feeds = "frame"},
    {0},
};

static const tl_recipe recipes[] = {
    {"frame", .config = {{"android.surfaceflinger.frametimeline"}}},
    {0},
};

tl_subject tl_frames_subject = {
    .name = "frames",
    .tables = TL_TABLES(&tl_frame_table),
    .packets = packets,
    .recipes = recipes,
    .state_size = sizeof(timeline),
    .finish = finish,
    .destroy = destroy,
};
