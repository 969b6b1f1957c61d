/* A recording's lifetime, and what it is known to have recorded. */
#include "parser/import/recording.h"

#include "parser/import/subject.h"

static void destroy(void *block) {
    tl_recording *recording = block;
    tl_unref(recording->input);
    tl_unref(recording->path);
    tl_unref(recording->symfs);
    tl_unref(recording->kallsyms);
    tl_unref(recording->stream.segments.at);
    tl_unref(recording->stream.reader);
    tl_catalog_free(&recording->catalog);
    tl_unref(recording->pool);
    tl_unref(recording->recorded_events);
    tl_unref(recording->recorded_tables);
    tl_unref(recording->requests.at);
    tl_unref(recording->ran);
    tl_unref(recording->failed);
    tl_unref(recording->drops.at);
    tl_unref(recording->loss);
    tl_unref(recording->stats);
}

tl_recording *tl_recording_new(tl_ctx *ctx, const tl_load_options *options) {
    TL_AUTO tl_recording *recording = tl_new(ctx, sizeof *recording, destroy);
    if (!recording) return NULL;
    recording->threads = options->threads;
    recording->catalog.def_of = tl_event_def_of;
    recording->path = tl_zeros(ctx, 1, 1);
    if (options->symfs) recording->symfs = tl_format(ctx, "%s", options->symfs);
    if (options->kallsyms) recording->kallsyms = tl_format(ctx, "%s", options->kallsyms);
    recording->pool = tl_pool_new(ctx);
    recording->recorded_events = tl_pool_new(ctx);
    recording->ran = tl_pool_new(ctx);
    recording->failed = tl_pool_new(ctx);
    recording->recorded_tables = tl_zeros(ctx, (size_t)tl_schema_len(), sizeof(bool));
    if (!tl_ctx_ok(ctx)) return NULL;
    TL_EACH_TABLE (table) recording->recorded_tables[table->index] = table->always_recorded;
    return tl_ref(recording);
}

void tl_recording_expect(tl_ctx *ctx, tl_recording *recording, tl_str table_or_event) {
    tl_string_id id = tl_pool_intern(ctx, recording->recorded_events, table_or_event);
    if (id == TL_NO_STRING) return;
    const char *name = tl_pool_get(recording->recorded_events, id).at;
    tl_recording_mark(recording, tl_schema_find(name) ? name : "ftrace_event");
    tl_recording_mark(recording, tl_tables_fed_by(name));
}

void tl_recording_mark(tl_recording *recording, tl_table_set tables) {
    TL_EACH_TABLE_IN (table, tables) recording->recorded_tables[table->index] = true;
}

bool tl_recording_has_any(const tl_recording *recording, tl_table_set tables) {
    TL_EACH_TABLE_IN (table, tables)
        if (recording->recorded_tables[table->index]) return true;
    return false;
}

void tl_recording_asked(tl_ctx *ctx, tl_recording *recording, const char *source,
                        tl_str table_or_event) {
    tl_request request = {source, tl_pool_intern(ctx, recording->pool, table_or_event)};
    if (request.name != TL_NO_STRING) TL_PUSH(ctx, &recording->requests, request);
}

void tl_recording_ran(tl_ctx *ctx, tl_recording *recording, const char *source) {
    tl_pool_intern(ctx, recording->ran, tl_str_of(source));
}

void tl_recording_failed(tl_ctx *ctx, tl_recording *recording, tl_str source_or_event) {
    tl_pool_intern(ctx, recording->failed, source_or_event);
}

void tl_recording_vouch(tl_ctx *ctx, tl_recording *recording, tl_str table_or_event) {
    tl_str name = table_or_event;
    tl_str group = tl_str_cut(&name, '/');
    tl_recording_asked(ctx, recording, "--recorded", name.at ? name : group);
    tl_recording_ran(ctx, recording, "--recorded");
}

/* A running machine gives these all the time, so a recording without any did not record them. */
static bool always_fires(const char *name) {
    tl_table_id table = tl_schema_find(name);
    const tl_event_def *event = tl_event_def_named(name);
    return (table && table->must_be_seen) || (event && event->always_fires);
}

static bool holds(const tl_pool *pool, tl_str name) {
    return tl_pool_find(pool, name) != TL_NO_STRING;
}

void tl_recording_settle(tl_ctx *ctx, tl_recording *recording) {
    /* A family, such as `sys_enter_*`, was recorded if any of its events was seen. */
    TL_EACH (type, &recording->catalog.types) {
        const tl_event_def *def = (*type)->def;
        if ((*type)->name_id && def && def->name && strchr(def->name, '*'))
            tl_recording_expect(ctx, recording, tl_str_of(def->name));
    }
    TL_EACH (request, &recording->requests) {
        tl_str source = tl_str_of(request->source);
        tl_str name = tl_pool_get(recording->pool, request->name);
        if (!holds(recording->ran, source) || holds(recording->failed, source)) continue;
        if (holds(recording->failed, name) || always_fires(name.at)) continue;
        tl_recording_expect(ctx, recording, name);
    }
}
