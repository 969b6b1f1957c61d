/* Loading a file, and building its large tables by replay. */
#include "parser/load/load.h"

#include "parser/base/platform.h"
#include "parser/import/drops.h"
#include "parser/import/loss.h"
#include "parser/import/machines.h"
#include "parser/load/archives.h"
#include "parser/load/event_cache.h"
#include "parser/load/readers.h"
#include "parser/subjects/timeline/tracks.h"

typedef struct {
    tl_recording *recording;
    tl_event_cache events;
    bool replayed; /* for a table that is built on first use */

    /* The tables that the first pass built only up to its horizon, by their index. */
    TL_VEC(tl_table *) beginnings;
    int64_t horizon;

    char *unwrapping_damage; /* which any other machine of the file shares; may be NULL */
    bool is_other;           /* it was asked of another machine's trace */
} loaded;

static void destroy(void *block) {
    loaded *file = block;
    tl_unref(file->recording);
    tl_event_cache_free(&file->events);
    TL_EACH (table, &file->beginnings) tl_unref(*table);
    tl_unref(file->beginnings.at);
    tl_unref(file->unwrapping_damage);
}

static tl_table_set add_tables(tl_ctx *ctx, tl_recording *recording, tl_table_set tables,
                               tl_table_set more) {
    return tl_table_set_union(ctx, recording->pool, tables, more);
}

/* Adds what the tables need, and what those need in turn. */
static tl_table_set with_needs(tl_ctx *ctx, tl_recording *recording, tl_table_set tables) {
    for (tl_table_set before = NULL; tables != before;) {
        before = tables;
        TL_EACH_TABLE_IN (table, before) tables = add_tables(ctx, recording, tables, table->needs);
    }
    return tables;
}

static bool run(tl_import *im, tl_pool *events) {
    tl_recording *recording = im->recording;
    return tl_catalog_want(im->ctx, &recording->catalog, events, im->wanted) &&
           tl_input_unchanged(im->ctx, recording->input) && tl_import_run(im) &&
           tl_input_unchanged(im->ctx, recording->input);
}

static void (*watcher)(double share_done);

void tl_trace_watch_replays(void (*watch)(double share_done)) { watcher = watch; }

static bool replay(tl_import *im, tl_pool *events) {
    im->watch = watcher;
    if (im->watch) im->watch(0);
    bool ok = run(im, events);
    if (im->watch) im->watch(1);
    return ok;
}

static bool keep_table(tl_import *im, tl_trace *trace, tl_table_id id) {
    if (id == &tl_loss_table)
        return true; /* the recording has it, and a later pass may add to it */
    loaded *file = trace->state;
    bool is_partial = im->horizon && id->ends_at_horizon;
    tl_table **kept = is_partial ? &file->beginnings.at[id->index] : &trace->tables[id->index];
    if (*kept || id->derive || !tl_table_set_has(im->wanted, id)) return true;
    const tl_table *tracks = trace->tables[tl_track_table.index];
    *kept = tl_rows_table(im->ctx, tl_import_rows(im, id), im->recording->pool, tracks);
    return *kept != NULL;
}

static bool keep_tables(tl_import *im, tl_trace *trace) {
    if (!keep_table(im, trace, &tl_track_table)) return false;
    TL_EACH_TABLE (id)
        if (!keep_table(im, trace, id)) return false;
    return true;
}

/* Saves a replay that would find nothing. */
static bool may_have_rows(const tl_recording *recording, tl_table_id id) {
    return recording->recorded_tables[id->index] || tl_recording_has_any(recording, id->rows_from);
}

/* Whoever comes for a second large table is likely to come for more, so that replay builds all. */
static tl_table_set tables_to_build(tl_ctx *ctx, tl_trace *trace, tl_table_id id) {
    loaded *file = trace->state;
    tl_table_set tables = id->name;
    if (id->built == TL_ON_FIRST_USE) {
        TL_EACH_TABLE (other) {
            bool likely = other->built == TL_ON_FIRST_USE && other != &tl_loss_table;
            if (file->replayed && likely && !trace->tables[other->index])
                tables = add_tables(ctx, file->recording, tables, other->name);
        }
        file->replayed = true;
    }
    return with_needs(ctx, file->recording, tables);
}

/* The pass that builds a table meets the drops that harm it, and the one for `stats` meets all. */
static tl_table *known_loss(tl_ctx *ctx, tl_trace *trace, tl_table_set tables) {
    tl_recording *recording = ((loaded *)trace->state)->recording;
    if (tl_table_set_is_all(tables)) tables = "stats";
    TL_EACH_TABLE_IN (id, tables) {
        if (recording->all_drops_known) break;
        if (id == &tl_loss_table || id->built == TL_ONLY_IF_ASKED) continue;
        if (id->checked_in_every_pass) continue;
        TL_AUTO tl_table *built = tl_trace_table(ctx, trace, id);
        if (!built) return NULL;
    }
    return tl_known_loss(ctx, recording, trace->start_ts, trace->end_ts);
}

static tl_table *empty_table(tl_ctx *ctx, const tl_recording *recording, tl_table_id id) {
    tl_rows no_tracks = tl_rows_of(&tl_track_table), no_rows = tl_rows_of(id);
    TL_AUTO tl_table *tracks = tl_rows_table(ctx, &no_tracks, recording->pool, NULL);
    return tracks ? tl_rows_table(ctx, &no_rows, recording->pool, tracks) : NULL;
}

static tl_table *derived_table(tl_ctx *ctx, tl_trace *trace, tl_table_id id) {
    TL_EACH_TABLE_IN (needed, id->needs) {
        TL_AUTO tl_table *built = tl_trace_table(ctx, trace, needed);
        if (!built) return NULL;
    }
    return id->derive(ctx, ((loaded *)trace->state)->recording->pool, trace->tables);
}

static tl_table *replay_table(tl_ctx *ctx, tl_trace *trace, tl_table_id id) {
    if (id == &tl_loss_table) return known_loss(ctx, trace, TL_EVERY_TABLE);
    tl_recording *recording = ((loaded *)trace->state)->recording;
    if (!may_have_rows(recording, id)) return empty_table(ctx, recording, id);
    if (id->derive) return derived_table(ctx, trace, id);
    TL_AUTO tl_import *im = tl_import_new(ctx, recording, NULL, tables_to_build(ctx, trace, id));
    bool ok = im && replay(im, NULL) && keep_tables(im, trace);
    return ok ? tl_ref(trace->tables[id->index]) : NULL;
}

static bool was_seen(const tl_catalog *catalog, const char *name) {
    TL_EACH (type, &catalog->types)
        if ((*type)->name_id && strcmp((*type)->name, name) == 0) return true;
    return false;
}

/* NULL on failure. */
static tl_pool *pool_of(tl_ctx *ctx, const char *const *names, size_t len) {
    TL_AUTO tl_pool *pool = tl_pool_new(ctx);
    for (size_t i = 0; pool && i < len; i++) tl_pool_intern(ctx, pool, tl_str_of(names[i]));
    return tl_ctx_ok(ctx) ? tl_ref(pool) : NULL;
}

static bool collect_events(tl_ctx *ctx, loaded *file, const char *name) {
    tl_catalog *catalog = &file->recording->catalog;
    TL_AUTO tl_pool *events = pool_of(ctx, &name, 1);
    TL_AUTO tl_import *im = events ? tl_import_new(ctx, file->recording, NULL, NULL) : NULL;
    if (!im) return false;
    bool ok =
        was_seen(catalog, name) ? replay(im, events) : tl_catalog_want(ctx, catalog, events, NULL);
    return ok && tl_event_cache_add(im, &file->events, name);
}

static tl_table *replay_events(tl_ctx *ctx, tl_trace *trace, const char *name) {
    loaded *file = trace->state;
    if (!tl_event_cache_has(&file->events, name) && !collect_events(ctx, file, name)) return NULL;
    return tl_event_cache_table(ctx, &file->events, name);
}

static bool has(const tl_trace *trace, const char *name) {
    const tl_recording *recording = ((const loaded *)trace->state)->recording;
    tl_table_id table = tl_schema_find(name);
    if (table) return recording->recorded_tables[table->index];
    return tl_pool_find(recording->recorded_events, tl_str_of(name)) != TL_NO_STRING;
}

static const char *event_name(const tl_trace *trace, size_t index) {
    return tl_catalog_name(&((const loaded *)trace->state)->recording->catalog, index);
}

static tl_table *beginning(const tl_trace *trace, tl_table_id id, int64_t ts) {
    const loaded *file = trace->state;
    bool is_enough = ts <= trace->start_ts || ts - trace->start_ts <= file->horizon;
    return is_enough ? file->beginnings.at[id->index] : NULL;
}

static tl_trace *other_machine(tl_ctx *ctx, tl_trace *trace, uint32_t id);

static const tl_provider from_file = {replay_table, replay_events, has,          event_name,
                                      known_loss,   beginning,     other_machine};

static bool passes_strict(tl_import *im) {
    const char *damage = im->first->strict ? tl_first_damage(im) : NULL;
    return !damage ||
           tl_fail(im->ctx, TL_BAD_TRACE, "it is damaged, and --strict was given: %s", damage);
}

static void vouch_for_recorded(tl_import *im, const tl_reader *reader) {
    const tl_load_options *options = im->first;
    bool has_config = strcmp(reader->format, "perfetto") == 0 && im->recording->requests.len;
    if (options->recorded_len && has_config) {
        tl_note(im, "--recorded is ignored, as this trace's own config says what was recorded");
        return;
    }
    for (size_t i = 0; i < options->recorded_len; i++)
        tl_recording_vouch(im->ctx, im->recording, tl_str_of(options->recorded[i]));
}

static tl_table_set first_tables(tl_ctx *ctx, tl_recording *recording,
                                 const tl_load_options *options) {
    tl_table_set tables = options->wanted;
    TL_EACH_TABLE (table)
        if (table->built == TL_WITH_THE_LOAD)
            tables = add_tables(ctx, recording, tables, table->name);
    return with_needs(ctx, recording, tables);
}

static bool open_input(tl_import *im, loaded *file, const char *path, const loaded *same_file) {
    if (same_file) {
        file->is_other = true;
        file->recording->input = tl_ref(same_file->recording->input);
        if (same_file->unwrapping_damage) tl_damage(im, TL_NIL, "%s", same_file->unwrapping_damage);
        return tl_input_unchanged(im->ctx, file->recording->input);
    }
    file->recording->input = tl_open_trace(im, path);
    const char *damage = file->recording->input ? tl_first_damage(im) : NULL;
    if (damage) file->unwrapping_damage = tl_format(im->ctx, "%s", damage);
    return file->recording->input != NULL;
}

/* Reads `path`, or else the file that another machine was loaded from. */
static tl_trace *load(tl_ctx *ctx, const char *path, const loaded *same_file,
                      const tl_load_options *options) {
    TL_AUTO loaded *file = tl_new(ctx, sizeof *file, destroy);
    if (!file || !(file->recording = tl_recording_new(ctx, options))) return NULL;
    if (!TL_EXTEND(ctx, &file->beginnings, (size_t)tl_schema_len())) return NULL;
    file->horizon = options->horizon;
    TL_AUTO tl_import *im =
        tl_import_new(ctx, file->recording, options, first_tables(ctx, file->recording, options));
    if (!im || !open_input(im, file, path, same_file)) return NULL;
    const tl_reader *reader = tl_reader_for(ctx, file->recording->input);
    if (!reader || !reader->scan(im) || !tl_machines_settle(im)) return NULL;
    vouch_for_recorded(im, reader);
    TL_AUTO tl_pool *events = pool_of(ctx, options->events, options->events_len);
    if (!events || !passes_strict(im) || !run(im, events) || !passes_strict(im)) return NULL;
    for (size_t i = 0; i < options->events_len; i++) {
        const char *name = options->events[i];
        if (was_seen(&file->recording->catalog, name)) tl_event_cache_add(im, &file->events, name);
    }
    if (!tl_ctx_ok(ctx)) return NULL;

    TL_AUTO tl_trace *trace = tl_trace_new(ctx, &from_file, file);
    if (!trace || !keep_tables(im, trace)) return NULL;
    trace->format = reader->format;
    trace->machine = options->machine;
    trace->start_ts = im->start_ts;
    trace->end_ts = im->end_ts;
    trace->cpu_count = tl_import_cpu_count(im);
    return tl_ref(trace);
}

/* Only the first trace of a file loads others, so each is loaded once and none holds its holder. */
static tl_trace *other_machine(tl_ctx *ctx, tl_trace *trace, uint32_t id) {
    const loaded *file = trace->state;
    TL_EACH (other, &trace->others)
        if ((*other)->machine == id) return tl_ref(*other);
    if (file->is_other) {
        tl_fail(ctx, TL_MISUSE, "ask for another machine of the trace that this one came from");
        return NULL;
    }
    tl_load_options options = {.threads = file->recording->threads,
                               .symfs = file->recording->symfs,
                               .machine = id,
                               .has_machine = true};
    tl_ctx uncounted = {.cancel = ctx->cancel};
    tl_trace *other = load(&uncounted, NULL, file, &options);
    if (other && !TL_PUSH(&uncounted, &trace->others, other)) {
        tl_unref(other);
        other = NULL;
    }
    tl_ctx_adopt(ctx, &uncounted);
    return tl_ref(other);
}

tl_trace *tl_trace_load(tl_ctx *ctx, const char *path, const tl_load_options *options) {
    tl_ctx uncounted = {.cancel = ctx->cancel};
    tl_trace *trace = load(&uncounted, path, NULL, options);
    tl_ctx_adopt(ctx, &uncounted);
    /* The decoding threads' buffers lie in heaps of their own, which the queries cannot reuse. */
    enum { LARGE_FILE = 32 << 20 };
    if (trace && ((loaded *)trace->state)->recording->input->size > LARGE_FILE)
        tl_platform_release_free_memory();
    return trace;
}
