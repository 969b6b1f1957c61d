/* Loading a file, and building its large tables by replay. */
#include "parser/load/load.h"

#include "parser/subjects/kernel/cpus.h"
#include "parser/import/drops.h"
#include "parser/import/event_table.h"
#include "parser/import/loss.h"
#include "parser/load/unwrap.h"

/* The tables that are built on first use. Those of a group cost little more together than alone,
 * or need each other. */
static const tl_table_set groups[] = {
    TL_SET(TL_TABLE_THREAD_STATE) | TL_SET(TL_TABLE_WAKEUP),
    TL_SET(TL_TABLE_SLICE) | TL_SET(TL_TABLE_BINDER),
    TL_SET(TL_TABLE_COUNTER),
    TL_SET(TL_TABLE_MEMORY),
    TL_SET(TL_TABLE_TRACK) | TL_SET(TL_TABLE_STATS),
    TL_SET(TL_TABLE_SAMPLE) | TL_SET(TL_TABLE_STACK_FRAME) | TL_SET(TL_TABLE_DSO),
    TL_SET(TL_TABLE_FTRACE_EVENT),
    TL_SET(TL_TABLE_FRAME),
    TL_SET(TL_TABLE_LOG),
    TL_SET(TL_TABLE_SLICE_ARGS),
    TL_SET(TL_TABLE_COUNTER_ARGS),
};

static const tl_table_set args = TL_SET(TL_TABLE_SLICE_ARGS) | TL_SET(TL_TABLE_COUNTER_ARGS);
static const tl_table_set on_tracks = TL_SET(TL_TABLE_SLICE) | TL_SET(TL_TABLE_COUNTER);
static const tl_table_set only_if_asked =
    TL_SET(TL_TABLE_FTRACE_EVENT) | TL_SET(TL_TABLE_SLICE_ARGS) | TL_SET(TL_TABLE_COUNTER_ARGS);

enum { KEPT_EVENT_TABLES = 8 };

typedef struct {
    tl_recording *recording;
    struct {
        char *name;
        tl_table *table;
    } events[KEPT_EVENT_TABLES]; /* the latest, so that a script may ask twice */
    size_t event_tables_made;
    bool replayed; /* for a table that is not `only_if_asked` */
} loaded;

static void destroy(void *block) {
    loaded *file = block;
    tl_unref(file->recording);
    for (int i = 0; i < KEPT_EVENT_TABLES; i++) {
        tl_unref(file->events[i].name);
        tl_unref(file->events[i].table);
    }
}

/* The large tables that are built along with any of `tables`. */
static tl_table_set groups_of(tl_table_set tables) {
    tl_table_set all = 0;
    for (size_t i = 0; i < TL_COUNT(groups); i++)
        if (groups[i] & tables) all |= groups[i];
    return all;
}

static tl_table_set with_needs(tl_table_set tables) {
    if (tables & TL_SET(TL_TABLE_LOSS)) tables |= TL_SET(TL_TABLE_TRACK);
    tables = groups_of(tables);
    return tables & (on_tracks | args) ? tables | groups_of(TL_SET(TL_TABLE_TRACK)) : tables;
}

static bool run(tl_import *im, const char *events) {
    tl_recording *recording = im->recording;
    return tl_catalog_want(im->ctx, &recording->catalog, events, im->wanted) &&
           tl_input_unchanged(im->ctx, recording->input) && tl_import_run(im) &&
           tl_input_unchanged(im->ctx, recording->input);
}

static void (*watcher)(double share_done);

void tl_trace_watch_replays(void (*watch)(double share_done)) { watcher = watch; }

static bool replay(tl_import *im, const char *events) {
    im->watch = watcher;
    if (im->watch) im->watch(0);
    bool ok = run(im, events);
    if (im->watch) im->watch(1);
    return ok;
}

static bool keep_table(tl_import *im, tl_trace *trace, tl_table_id id) {
    if (id == TL_TABLE_STATS && !tl_import_has_tracks(im)) return true;
    if (id == TL_TABLE_LOSS) return true; /* the recording has it, and a later pass may add to it */
    tl_rows *rows = &im->rows[id];
    if (trace->tables[id] || !tl_import_wants(im, id)) return true;
    trace->tables[id] = tl_schema_table(im->ctx, id, rows->at, rows->len, im->recording->pool,
                                        trace->tables[TL_TABLE_TRACK]);
    return trace->tables[id] != NULL;
}

static bool keep_tables(tl_import *im, tl_trace *trace) {
    bool ok = keep_table(im, trace, TL_TABLE_TRACK);
    for (int id = 0; ok && id < TL_TABLES; id++) ok = keep_table(im, trace, id);
    return ok;
}

/* Saves a replay that would find nothing. */
static bool may_have_rows(const tl_recording *recording, tl_table_id id) {
    tl_table_set evidence = groups_of(TL_SET(id));
    if (id == TL_TABLE_SLICE_ARGS) evidence = TL_SET(TL_TABLE_SLICE);
    if (id == TL_TABLE_COUNTER_ARGS) evidence = TL_SET(TL_TABLE_COUNTER);
    if (id == TL_TABLE_THREAD_STATE) evidence |= TL_SET(TL_TABLE_FTRACE_EVENT);
    return recording->recorded_tables & evidence;
}

/* Whoever comes for a second large table is likely to come for more, so that replay builds all. */
static tl_table_set tables_to_build(tl_trace *trace, tl_table_id id) {
    loaded *file = trace->state;
    tl_table_set tables = TL_SET(id);
    if (tables & only_if_asked) return tables;
    for (int other = 0; file->replayed && other < TL_TABLES; other++)
        if (!trace->tables[other]) tables |= TL_SET(other) & ~only_if_asked;
    file->replayed = true;
    return tables;
}

/* The pass that builds a table meets the drops that harm it, and the one for `stats` meets all. */
static tl_table *known_loss(tl_ctx *ctx, tl_trace *trace, tl_table_set tables) {
    tl_recording *recording = ((loaded *)trace->state)->recording;
    if (tables == TL_EVERY_TABLE) tables = TL_SET(TL_TABLE_STATS);
    tables &= ~(TL_SET(TL_TABLE_LOSS) | only_if_asked);
    for (int id = 0; id < TL_TABLES && !recording->all_drops_known; id++) {
        if (!(tables & TL_SET(id))) continue;
        TL_AUTO tl_table *built = tl_trace_table(ctx, trace, id);
        if (!built) return NULL;
    }
    return tl_known_loss(ctx, recording, trace->start_ts, trace->end_ts);
}

static tl_table *replay_table(tl_ctx *ctx, tl_trace *trace, tl_table_id id) {
    if (id == TL_TABLE_LOSS) return known_loss(ctx, trace, TL_EVERY_TABLE);
    tl_recording *recording = ((loaded *)trace->state)->recording;
    if (!may_have_rows(recording, id)) {
        TL_AUTO tl_table *no_tracks =
            tl_schema_table(ctx, TL_TABLE_TRACK, NULL, 0, recording->pool, NULL);
        return no_tracks ? tl_schema_table(ctx, id, NULL, 0, recording->pool, no_tracks) : NULL;
    }
    TL_AUTO tl_import *im =
        tl_import_new(ctx, recording, NULL, with_needs(tables_to_build(trace, id)));
    bool ok = im && replay(im, NULL) && keep_tables(im, trace);
    return ok ? tl_ref(trace->tables[id]) : NULL;
}

static bool was_seen(const tl_catalog *catalog, const char *name) {
    TL_EACH (type, &catalog->types)
        if ((*type)->name_id && strcmp((*type)->name, name) == 0) return true;
    return false;
}

static tl_table *replay_events(tl_ctx *ctx, tl_trace *trace, const char *name) {
    loaded *file = trace->state;
    for (int i = 0; i < KEPT_EVENT_TABLES && file->events[i].name; i++)
        if (strcmp(file->events[i].name, name) == 0) return tl_ref(file->events[i].table);

    tl_catalog *catalog = &file->recording->catalog;
    TL_AUTO tl_import *im = tl_import_new(ctx, file->recording, NULL, 0);
    bool ok =
        im && (was_seen(catalog, name) ? replay(im, name) : tl_catalog_want(ctx, catalog, name, 0));
    TL_AUTO tl_table *table = ok ? tl_event_table(im) : NULL;
    char *kept_name = table ? tl_format(ctx, "%s", name) : NULL;
    if (!kept_name) return NULL;
    size_t place = file->event_tables_made++ % KEPT_EVENT_TABLES;
    tl_unref(file->events[place].name);
    tl_unref(file->events[place].table);
    file->events[place].name = kept_name;
    file->events[place].table = tl_ref(table);
    return tl_ref(table);
}

static bool has(const tl_trace *trace, const char *name) {
    const tl_recording *recording = ((const loaded *)trace->state)->recording;
    int table = tl_schema_find(name);
    return table >= 0 ? (recording->recorded_tables & TL_SET(table)) != 0
                      : tl_pool_find(recording->recorded_events, tl_str_of(name)) != TL_NO_STRING;
}

static const char *event_name(const tl_trace *trace, size_t index) {
    const tl_catalog *catalog = &((const loaded *)trace->state)->recording->catalog;
    return index < catalog->types.len ? catalog->types.at[index]->name : NULL;
}

static const tl_provider from_file = {replay_table, replay_events, has, event_name, known_loss};

static bool sound_enough(tl_import *im) {
    const char *damage = im->first->strict ? tl_first_damage(im) : NULL;
    return !damage ||
           tl_fail(im->ctx, TL_BAD_TRACE, "it is damaged, and --strict was given: %s", damage);
}

static void take_users_word(tl_import *im, const tl_reader *reader) {
    const tl_load_options *options = im->first;
    bool has_config = strcmp(reader->format, "perfetto") == 0 && im->recording->requests.len;
    if (options->recorded_len && has_config) {
        tl_note(im, "--recorded is ignored, as this trace's own config says what was recorded");
        return;
    }
    for (size_t i = 0; i < options->recorded_len; i++)
        tl_recording_vouch(im->ctx, im->recording, tl_str_of(options->recorded[i]));
}

static tl_trace *load(tl_ctx *ctx, const char *path, const tl_load_options *options) {
    TL_AUTO loaded *file = tl_new(ctx, sizeof *file, destroy);
    if (!file || !(file->recording = tl_recording_new(ctx, options))) return NULL;
    tl_table_set small = ~groups_of(~(tl_table_set)0) | TL_SET(TL_TABLE_STATS);
    TL_AUTO tl_import *im =
        tl_import_new(ctx, file->recording, options, small | with_needs(options->wanted));
    if (!im || !(file->recording->input = tl_open_unwrapped(im, path))) return NULL;
    const tl_reader *reader = tl_reader_for(ctx, file->recording->input);
    if (!reader || !reader->scan(im)) return NULL;
    take_users_word(im, reader);
    if (!tl_ctx_ok(ctx) || !sound_enough(im) || !run(im, NULL) || !sound_enough(im)) return NULL;

    TL_AUTO tl_trace *trace = tl_trace_new(ctx, &from_file, file);
    if (!trace || !keep_tables(im, trace)) return NULL;
    trace->format = reader->format;
    trace->start_ts = im->start_ts;
    trace->end_ts = im->end_ts;
    trace->cpu_count = tl_cpus_traced(im);
    return tl_ref(trace);
}

tl_trace *tl_trace_load(tl_ctx *ctx, const char *path, const tl_load_options *options) {
    tl_ctx uncounted = {.cancel = ctx->cancel};
    tl_trace *trace = load(&uncounted, path, options);
    tl_ctx_adopt(ctx, &uncounted);
    return trace;
}
