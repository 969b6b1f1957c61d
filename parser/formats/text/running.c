/* A list of stints for each CPU, in the order of their lines. */
#include "parser/formats/text/running.h"

#include "parser/base/limits.h"
#include "parser/base/words.h"
#include "parser/formats/text/graph.h"

typedef struct {
    uint64_t from; /* a line's number */
    int32_t tid;
    tl_string_id name;
} stint;

struct tl_running {
    tl_pool *names;
    TL_VEC(stint) cpus[TL_MAX_CPUS];
};

static void destroy(void *block) {
    tl_running *running = block;
    tl_unref(running->names);
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++) tl_unref(running->cpus[cpu].at);
}

tl_running *tl_running_new(tl_ctx *ctx) {
    TL_AUTO tl_running *running = tl_new(ctx, sizeof *running, destroy);
    return running && (running->names = tl_pool_new(ctx)) ? tl_ref(running) : NULL;
}

static void add_stint(tl_ctx *ctx, tl_running *running, int cpu, uint64_t from, tl_str task) {
    tl_str name;
    int32_t tid;
    if (!tl_graph_task_read(task, &name, &tid)) return;
    tl_string_id id = tl_pool_intern(ctx, running->names, name);
    if (id) TL_PUSH(ctx, &running->cpus[cpu], (stint){from, tid, id});
}

void tl_running_switch(tl_ctx *ctx, tl_running *running, uint64_t number, const tl_line *line) {
    tl_str next = line->payload;
    tl_take_through(&next, TL_STR(" => "));
    tl_str previous = {line->payload.at, next.at - 4 - line->payload.at};
    if (!running->cpus[line->cpu].len) add_stint(ctx, running, line->cpu, 0, previous);
    add_stint(ctx, running, line->cpu, number, next);
}

/* The place of the last stint that began by that line. */
static size_t search(const stint *stints, size_t count, uint64_t number) {
    size_t place = 0;
    for (; count > 1; count -= count / 2)
        if (stints[place + count / 2].from <= number) place += count / 2;
    return place;
}

void tl_running_at(const tl_running *running, uint64_t number, tl_line *line, size_t *hint) {
    const stint *stints = running->cpus[line->cpu].at;
    size_t count = running->cpus[line->cpu].len, place = *hint;
    line->tid = 0;
    if (!count) return;
    if (place + 2 >= count || stints[place].from > number || stints[place + 2].from <= number)
        place = search(stints, count, number);
    else if (stints[place + 1].from <= number)
        place++;
    *hint = place;
    line->tid = stints[place].tid;
    line->task = tl_pool_get(running->names, stints[place].name);
}
