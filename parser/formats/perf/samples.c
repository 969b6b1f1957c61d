/* A SAMPLE record gives one row; or, if it has the values of counters, one for each that grew. */
#include "parser/formats/perf/samples.h"

#include "parser/formats/perf/events.h"
#include "parser/formats/perf/simpleperf.h"
#include "parser/formats/perf/stacks.h"
#include "parser/formats/perf/tasks.h"
#include "parser/import/threads.h"

typedef struct {
    TL_VEC(uint64_t) values; /* the last that was read of each counter */
    tl_pool *keys;           /* whose ids, less one, are places in `values` */
} counters;

static void destroy(void *state) {
    counters *c = state;
    tl_unref(c->values.at);
    tl_unref(c->keys);
}

static const tl_module module = {sizeof(counters), NULL, destroy};

/* An inherited counter has one id, but counts for each thread apart. */
static uint64_t *last_value(tl_import *im, const tl_perf_sample *sample, uint64_t id) {
    counters *c = tl_import_state(im, &module);
    if (c && !c->keys) c->keys = tl_pool_new(im->ctx);
    if (!c || !c->keys) return NULL;
    uint64_t key[] = {id, sample->origin.event->is_inherited ? (uint64_t)sample->tid : 0};
    size_t place = tl_pool_intern(im->ctx, c->keys, (tl_str){(const char *)key, sizeof key});
    return place && TL_EXTEND(im->ctx, &c->values, place) ? &c->values.at[place - 1] : NULL;
}

static void add_counter_rows(tl_import *im, const tl_perf_sample *sample, tl_sample row) {
    tl_perf_cursor values = sample->counters;
    while (values.left) {
        tl_perf_counter counter = tl_perf_next_counter(sample->origin.event, &values);
        const tl_perf_event *event = tl_perf_event_of(tl_perf_of(im), counter.id);
        uint64_t *last = event ? last_value(im, sample, counter.id) : NULL;
        if (!last) continue;
        uint64_t growth = counter.value - *last;
        *last = counter.value;
        if (growth == 0 || growth > TL_MAX_TS) continue;
        row.event = event->name;
        row.period = (int64_t)growth;
        tl_sample_add(im, &row);
    }
}

void tl_perf_import_sample(tl_import *im, int64_t ts, const void *data) {
    const tl_perf_sample *sample = data;
    tl_sample row = {.ts = ts,
                     .period = tl_simpleperf_period(im, sample),
                     .utid = tl_perf_thread(im, sample->pid, sample->tid),
                     .cpu = sample->origin.cpu,
                     .event = sample->origin.event->name,
                     .has_addr = sample->origin.event->sample_type & TL_PERF_SAMPLE_ADDR,
                     .addr = (int64_t)sample->origin.addr};
    if (row.utid >= 0) row.comm = tl_thread_row_of(im, row.utid)->name;
    if (tl_stacks_wanted(im)) tl_perf_resolve(im, sample, &row);
    if (sample->counters.left)
        add_counter_rows(im, sample, row);
    else
        tl_sample_add(im, &row);
}
