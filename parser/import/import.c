/* A pass: handing each event to its handler, and completing the rows afterwards. */
#include "parser/import/import.h"

#include "parser/subjects/kernel/cpus.h"
#include "parser/import/drops.h"
#include "parser/import/event_table.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/import/subject.h"
#include "parser/subjects/kernel/sched.h"
#include "parser/subjects/timeline/slices.h"
#include "parser/subjects/kernel/thread_state.h"
#include "parser/import/threads.h"

#include <stdarg.h>
#include <stdio.h>

static const double scan_share = 0.2; /* of a load's time, roughly */

static void destroy(void *block) {
    tl_import *im = block;
    for (int id = 0; id < TL_TABLES; id++) tl_unref(im->rows[id].at);
    TL_EACH (used, &im->modules) tl_unref(used->state);
    tl_unref(im->modules.at);
    tl_unref(im->drops.at);
    tl_unref(im->threads);
    tl_unref(im->tracks);
    tl_unref(im->slices);
    tl_map_free(&im->state_names);
    tl_unref(im->recording);
}

tl_import *tl_import_new(tl_ctx *ctx, tl_recording *recording, const tl_load_options *first,
                         tl_table_set wanted) {
    TL_AUTO tl_import *im = tl_new(ctx, sizeof *im, destroy);
    if (!im) return NULL;
    im->ctx = ctx;
    im->recording = tl_ref(recording);
    im->first = first;
    im->wanted = wanted | TL_SET(TL_TABLE_PROCESS) | TL_SET(TL_TABLE_THREAD);
    im->counts = tl_import_wants(im, TL_TABLE_STATS);
    im->start_ts = im->aside_start_ts = TL_MAX_TS;
    im->end_ts = im->aside_end_ts = -1;
    for (int id = 0; id < TL_TABLES; id++) im->rows[id].row_size = tl_schema[id].row_size;
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++)
        im->cpus[cpu] = (tl_cpu){.last_ts = TL_NIL, .open_gap = -1, .sched_row = -1};
    return tl_threads_begin(im) && tl_tracks_begin(im) && tl_slices_begin(im) ? tl_ref(im) : NULL;
}

bool tl_import_grow(tl_import *im, tl_rows *rows) {
    if (rows->len >= TL_MAX_ROWS / 3 * 2)
        return tl_fail(im->ctx, TL_BAD_TRACE, "a table would pass the limit of %d rows",
                       TL_MAX_ROWS / 3 * 2);
    return tl_vec_grow(im->ctx, &rows->at, &rows->cap, rows->len + 1, rows->row_size);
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
    im->recording->recorded_tables |= TL_SET(TL_TABLE_FTRACE_EVENT);
    const tl_event_def *named = tl_event_def_named(type->name);
    if (named) im->recording->recorded_tables |= named->feeds;
    if (type->def) im->recording->recorded_tables |= type->def->feeds;
}

static inline void import_event(tl_import *im, const tl_event *ev) {
    tl_cpu *cpu = &im->cpus[ev->cpu];
    if (TL_UNLIKELY(cpu->open_gap >= 0)) tl_gap_close(im, cpu, ev->ts);
    cpu->last_ts = ev->ts;
    tl_import_reach(im, ev->ts);
    if (TL_UNLIKELY(!ev->type->name_id)) meet_type(im, ev->type);

    const tl_event_type *type = ev->type;
    if (!type->handle || !type->def->keeps_itself) {
        im->emitter = tl_thread(im, ev->tid);
        tl_event_keep(im, ev, im->emitter);
        if (!type->handle || ev->early) return;
    }
    type->handle(im, ev);
}

static void import_block(void *arg, const tl_event_block *block) {
    tl_import *im = arg;
    for (size_t i = 0; i < block->count; i++) {
        const tl_event *ev = block->events[i];
        if (ev->type) {
            import_event(im, ev);
        } else {
            tl_record record;
            memcpy(&record, ev->slots, sizeof record);
            record.import(im, ev->ts, record.data);
        }
    }
    report(im, scan_share + (1 - scan_share) * block->share_done);
    if (im->watch && block->share_done > 0 && block->share_done < 1) im->watch(block->share_done);
}

static void settle_bounds(tl_import *im) {
    bool scheduled = false;
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++) scheduled |= im->cpus[cpu].has_switched;
    if (!scheduled) {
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

bool tl_import_run(tl_import *im) {
    tl_recording *recording = im->recording;
    if (im->first)
        tl_drops_to_loss(im); /* the scan's */
    else
        tl_stats_resume(im);
    im->counts = tl_import_has_tracks(im);
    if (!tl_stream_run(im->ctx, &recording->stream, recording->one_thread ? 1 : 0, import_block,
                       im))
        return false;
    settle_bounds(im);
    if (im->first) {
        finish_reader(im);
        tl_recording_settle(im->ctx, recording);
        tl_loss_finish(im);
        tl_cpus_finish(im);
    }
    static void (*const steps[])(tl_import *) = {tl_tracks_finish, tl_sched_finish,
                                                 tl_thread_state_finish, tl_slices_finish};
    for (size_t i = 0; i < TL_COUNT(steps) && tl_ctx_ok(im->ctx); i++) steps[i](im);
    for (size_t i = 0; i < im->modules.len && tl_ctx_ok(im->ctx); i++) {
        tl_module_state used = im->modules.at[i];
        if (used.module->finish) used.module->finish(im, used.state);
    }
    if (im->first) tl_loss_finish(im); /* with the losses that those steps found */
    tl_stats_finish(im);
    tl_drops_finish(im);
    /* These are fed only when they are wanted, so other things say whether they were recorded. */
    tl_table_set fed_if_wanted =
        TL_SET(TL_TABLE_THREAD_STATE) | TL_SET(TL_TABLE_MEMORY) | TL_SET(TL_TABLE_TRACK);
    if (im->first) recording->recorded_tables |= im->fed & ~fed_if_wanted;
    if (recording->recorded_tables & (TL_SET(TL_TABLE_SLICE) | TL_SET(TL_TABLE_COUNTER)))
        recording->recorded_tables |= TL_SET(TL_TABLE_TRACK);
    return tl_ctx_ok(im->ctx);
}
