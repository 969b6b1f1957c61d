/* A pass: handing each event to its handler, and completing the rows afterwards. */
#include "parser/import/import.h"

#include "parser/import/drops.h"
#include "parser/import/event_table.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/import/threads.h"

#include <stdarg.h>
#include <stdio.h>

static const double scan_share = 0.2; /* of a load's time, roughly */

/* An event was written by another core, so it is fetched this many events before its turn, and its
 * text half as many. */
enum { AHEAD = 12 };

static void destroy(void *block) {
    tl_import *im = block;
    for (int i = 0; im->tables && i < tl_schema_len(); i++) tl_rows_free(&im->tables[i].rows);
    for (int i = 0; im->states && i < tl_subjects_len(); i++) tl_unref(im->states[i]);
    TL_EACH (used, &im->modules) tl_unref(used->state);
    tl_unref(im->tables);
    tl_unref(im->states);
    tl_unref(im->modules.at);
    tl_unref(im->drops.at);
    tl_unref(im->met);
    tl_unref(im->recording);
}

static void want(tl_import *im, tl_table_id table) { im->tables[table->index].wanted = true; }

static bool begin_tables(tl_import *im) {
    im->tables = tl_zeros(im->ctx, (size_t)tl_schema_len(), sizeof *im->tables);
    if (!im->tables) return false;
    TL_EACH_TABLE (table) im->tables[table->index].rows = tl_rows_of(table);
    TL_EACH_TABLE_IN (table, im->wanted) want(im, table);
    want(im, &tl_process_table);
    want(im, &tl_thread_table);
    if (im->first) {
        want(im, &tl_loss_table);
        want(im, &tl_stats_table);
    }
    im->has_tracks = tl_table_sets_meet("track", im->wanted);
    im->counts = tl_import_wants(im, &tl_stats_table);
    return true;
}

static bool begin_subjects(tl_import *im) {
    im->states = tl_zeros(im->ctx, (size_t)tl_subjects_len(), sizeof *im->states);
    if (!im->states) return false;
    TL_EACH_SUBJECT (subject) {
        void **state = &im->states[subject->index];
        if (subject->state_size) *state = tl_new(im->ctx, subject->state_size, subject->destroy);
        if (tl_ctx_ok(im->ctx) && subject->begin) subject->begin(im, *state);
        if (!tl_ctx_ok(im->ctx)) return false;
    }
    return true;
}

tl_import *tl_import_new(tl_ctx *ctx, tl_recording *recording, const tl_load_options *first,
                         tl_table_set wanted) {
    TL_AUTO tl_import *im = tl_new(ctx, sizeof *im, destroy);
    if (!im) return NULL;
    im->ctx = ctx;
    im->recording = tl_ref(recording);
    im->first = first;
    im->wanted = wanted;
    im->horizon = first ? first->horizon : 0;
    im->start_ts = im->aside_start_ts = TL_MAX_TS;
    im->end_ts = im->aside_end_ts = -1;
    return begin_tables(im) && begin_subjects(im) ? tl_ref(im) : NULL;
}

int tl_import_cpu_count(const tl_import *im) {
    int count = 0;
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++) count += tl_cpu_is_traced(&im->cpus[cpu]);
    return count;
}

tl_string_id tl_import_format(tl_import *im, const char *format, ...) {
    char small[256];
    va_list args;
    va_start(args, format);
    size_t len = (size_t)vsnprintf(small, sizeof small, format, args);
    va_end(args);
    if (len < sizeof small) return tl_import_text(im, (tl_str){small, len});

    TL_AUTO char *large = tl_array(im->ctx, len + 1, 1);
    if (!large) return TL_NO_STRING;
    va_start(args, format);
    vsnprintf(large, len + 1, format, args);
    va_end(args);
    return tl_import_text(im, (tl_str){large, len});
}

void *tl_import_state(tl_import *im, const tl_module *module) {
    TL_EACH (used, &im->modules)
        if (used->module == module) return used->state;
    if (!TL_RESERVE(im->ctx, &im->modules, im->modules.len + 1)) return NULL;
    void *state = tl_new(im->ctx, module->size, module->destroy);
    if (state) im->modules.at[im->modules.len++] = (tl_module_state){module, state};
    return state;
}

static void report(const tl_import *im, double share_done) {
    if (im->first && im->first->progress) im->first->progress(im->first->progress_arg, share_done);
}

void tl_import_scanned(tl_import *im, uint64_t offset) {
    report(im, scan_share * (double)offset / (double)TL_MAX(im->recording->input->size, 1));
}

/* An event may have the name of a table, which says nothing of that table. */
static void meet_type(tl_import *im, tl_event_type *type) {
    type->name_id = tl_import_text(im, tl_str_of(type->name));
    tl_pool_intern(im->ctx, im->recording->recorded_events, tl_str_of(type->name));
    tl_recording_mark(im->recording, "ftrace_event");
    tl_recording_mark(im->recording, tl_tables_fed_by(type->name));
    if (type->def) tl_recording_mark(im->recording, type->def->feeds);
}

/* For any event. */
static TL_APART void keep_and_handle(tl_import *im, const tl_event *ev) {
    if (!ev->type->name_id) meet_type(im, ev->type);
    const tl_event_type *type = ev->type;
    if (!type->handle || !type->def->keeps_itself) {
        im->emitter = tl_thread(im, ev->tid);
        tl_event_keep(im, ev, im->emitter);
        if (!type->handle || ev->early) return;
    }
    type->handle(im, ev);
}

static void ignore(tl_import *im, const tl_event *ev) {
    (void)im;
    (void)ev;
}

/* A processor cannot predict the next event's type, so for most only the call depends on that. */
TL_INLINE void import_event(tl_import *im, const tl_event *ev) {
    const tl_event_type *type = ev->type;
    im->cpus[ev->cpu].traced = true;
    tl_import_reach(im, ev->ts);
    if (TL_UNLIKELY(!type->name_id || !type->is_only_handled || ev->early || im->stores_events)) {
        keep_and_handle(im, ev);
        return;
    }
    im->emitter = tl_thread(im, ev->tid);
    (type->handle ? type->handle : ignore)(im, ev);
}

static inline void prefetch(const void *bytes) {
    __builtin_prefetch(bytes);
    __builtin_prefetch((const char *)bytes + 64);
}

/* Handlers list a name or a marker last. */
static inline void prefetch_text(const tl_event *ev) {
    const char *text; /* or the end of the head, which saves a branch */
    memcpy(&text, (const char *)ev + tl_event_size(ev->width) - sizeof text, sizeof text);
    __builtin_prefetch(text);
}

TL_INLINE void import_one(tl_import *im, const tl_event *ev) {
    if (ev->type) {
        import_event(im, ev);
        return;
    }
    tl_record record;
    memcpy(&record, ev->slots, sizeof record);
    record.import(im, ev->ts, record.data);
}

/* Imports what was left out after `kept`, as far as an id's change calls for it. */
static TL_APART void import_unsifted(tl_import *im, const tl_event_block *block,
                                     const tl_sifted *kept) {
    for (size_t place = kept->place + 1; place < kept[1].place && place <= im->unsifted_until;
         place++) {
        const tl_event *ev = block->events[place];
        if (!tl_mention_was_met(im->met, tl_mention_key_of(ev))) import_one(im, ev);
    }
}

static void import_sifted(tl_import *im, const tl_event_block *block) {
    const tl_sieve *sieve = im->sieve = block->note;
    const tl_pool *collected = im->recording->catalog.wanted;
    const bool collects = collected && collected->strings.len > 1;
    im->unsifted_until = 0;
    for (size_t i = 0, count = sieve->kept.len; i < count; i++) {
        const tl_sifted *kept = &sieve->kept.at[i];
        if (i + AHEAD < count) {
            const tl_event *later = kept[AHEAD].key.what ? kept->event : kept[AHEAD].event;
            prefetch(later);
            if (collects) prefetch((const char *)later + 128); /* such events have every field */
            tl_mention_prefetch(im->met, kept[AHEAD].key);
        }
        if (!kept->key.what || !tl_mention_was_met(im->met, kept->key)) import_one(im, kept->event);
        if (TL_UNLIKELY(kept->place < im->unsifted_until)) import_unsifted(im, block, kept);
    }
    im->sieve = NULL;
}

void tl_import_id_changes(tl_import *im, int64_t id) {
    if (!im->sieve) return;
    im->met->changed_at[tl_sieve_id(id)] = ++im->met->changes;
    im->unsifted_until = TL_MAX(im->unsifted_until, im->sieve->last_mentions[tl_sieve_id(id)]);
}

static void import_whole(tl_import *im, const tl_event_block *block) {
    const tl_event *const *events = block->events;
    for (size_t i = 0, count = block->count; i < count; i++) {
        if (i + AHEAD < count) {
            prefetch(events[i + AHEAD]);
            prefetch_text(events[i + AHEAD / 2]);
        }
        import_one(im, events[i]);
    }
}

static void import_block(void *arg, const tl_event_block *block) {
    tl_import *im = arg;
    if (block->note)
        import_sifted(im, block);
    else
        import_whole(im, block);
    report(im, scan_share + (1 - scan_share) * block->share_done);
    if (im->watch && block->share_done > 0 && block->share_done < 1) im->watch(block->share_done);
}

static void settle_bounds(tl_import *im) {
    if (!im->scheduled) {
        im->start_ts = TL_MIN(im->start_ts, im->aside_start_ts);
        im->end_ts = TL_MAX(im->end_ts, im->aside_end_ts);
    }
    if (im->start_ts > im->end_ts) im->start_ts = im->end_ts = 0;
}

/* No replay runs this, so its stats and drops are kept whatever the first pass builds. */
static void finish_reader(tl_import *im) {
    tl_drops of_events = im->drops;
    im->drops = (tl_drops){0};
    im->counts = true;
    if (im->recording->finish) im->recording->finish(im);
    im->counts = tl_import_has_tracks(im);
    tl_drops_to_loss(im);
    tl_unref(im->drops.at);
    im->drops = of_events;
}

static void finish_subjects(tl_import *im) {
    TL_EACH_SUBJECT (subject)
        if (subject->finish && tl_ctx_ok(im->ctx)) subject->finish(im, tl_state(im, subject));
    for (size_t i = 0; i < im->modules.len && tl_ctx_ok(im->ctx); i++) {
        tl_module_state used = im->modules.at[i];
        if (used.module->finish) used.module->finish(im, used.state);
    }
}

static void mark_recorded_tables(tl_import *im) {
    bool *recorded = im->recording->recorded_tables;
    TL_EACH_TABLE (table)
        if (im->tables[table->index].offered && !table->only_by_events)
            recorded[table->index] = true;
    TL_EACH_TABLE (table)
        if (tl_recording_has_any(im->recording, table->recorded_with))
            recorded[table->index] = true;
}

bool tl_import_run(tl_import *im) {
    tl_recording *recording = im->recording;
    if (im->first)
        tl_drops_to_loss(im); /* the scan's */
    else
        tl_stats_resume(im);
    im->counts = tl_import_has_tracks(im);
    im->stores_events = tl_import_wants(im, &tl_ftrace_event_table);
    bool sifts = !tl_import_has_tracks(im) && !im->stores_events;
    if (sifts && !(im->met = tl_zeros(im->ctx, 1, sizeof *im->met))) return false;
    tl_consumer consumer = {import_block, im, sifts ? tl_sift : NULL};
    if (!tl_stream_run(im->ctx, &recording->stream, recording->threads, consumer)) return false;
    settle_bounds(im);
    if (im->first) {
        finish_reader(im);
        tl_recording_settle(im->ctx, recording);
        tl_loss_finish(im);
    }
    finish_subjects(im);
    if (im->first) {
        tl_loss_finish(im); /* again, with the losses that the subjects found */
        mark_recorded_tables(im);
    }
    tl_stats_finish(im);
    tl_drops_finish(im);
    return tl_ctx_ok(im->ctx);
}
