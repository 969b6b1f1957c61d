/* Finding overlaps: by a search where that is enough, and else by one sweep in time.
 *
 * The sweep runs twice. The first run counts what each left row meets, so that the second can write
 * it straight to its place in the left's order. */
#include "runtime/query/ops/meetings.h"

#include "runtime/query/ops/combine.h"

typedef struct {
    const tl_timeline *left, *right;
    int32_t *active; /* positions on the right that have begun, and may not have ended */
    uint64_t total;
    tl_meetings *found; /* without `met` while counting */
} sweep;

static int64_t last_of(const tl_timeline *line, int32_t at) {
    return tl_last_touched(line->ts[at], line->end[at]);
}

/* Each right row that a left row looks at is either met, or dropped for good. */
static void sweep_group(tl_ctx *ctx, sweep *s, size_t group) {
    const tl_timeline *left = s->left, *right = s->right;
    int32_t unbegun = right->starts[group], stop = right->starts[group + 1];
    size_t active = 0;
    for (int32_t at = left->starts[group]; at < left->starts[group + 1]; at++) {
        if (s->total > TL_MAX_ROWS || !tl_ctx_ok(ctx)) return;
        while (unbegun < stop && right->ts[unbegun] <= left->ts[at])
            s->active[active++] = unbegun++;
        size_t met = 0;
        for (size_t i = 0; i < active; i++)
            if (last_of(right, s->active[i]) >= left->ts[at]) s->active[met++] = s->active[i];
        active = met;
        for (int32_t later = unbegun; later < stop && right->ts[later] <= last_of(left, at);
             later++)
            s->active[met++] = later;

        int32_t *start = &s->found->starts[left->rows[at]];
        if (s->found->met)
            memcpy(s->found->met + *start, s->active, met * sizeof *s->active);
        else
            start[1] = (int32_t)met;
        s->total += met;
    }
}

static void destroy(void *block) {
    tl_meetings *meetings = block;
    tl_unref(meetings->starts);
    tl_unref(meetings->met);
}

tl_meetings *tl_meetings_of(tl_ctx *ctx, const tl_timeline *left, size_t len,
                            const tl_timeline *right) {
    TL_AUTO int32_t *active = tl_array(ctx, right->starts[right->count], sizeof *active);
    TL_AUTO tl_meetings *found = tl_new(ctx, sizeof *found, destroy);
    if (!active || !found || !(found->starts = tl_zeros(ctx, len + 1, sizeof *found->starts)))
        return NULL;
    sweep s = {left, right, active, 0, found};
    for (size_t group = 0; group < left->count; group++) sweep_group(ctx, &s, group);
    if (!tl_ctx_ok(ctx) || !tl_check_rows(ctx, s.total)) return NULL;
    if (!(found->met = tl_array(ctx, s.total, sizeof *found->met))) return NULL;
    for (size_t row = 0; row < len; row++) found->starts[row + 1] += found->starts[row];
    s.total = 0;
    for (size_t group = 0; group < left->count; group++) sweep_group(ctx, &s, group);
    return tl_ctx_ok(ctx) ? tl_ref(found) : NULL;
}

bool tl_timeline_ends_in_order(const tl_timeline *line) {
    for (size_t group = 0; group < line->count; group++)
        for (int32_t at = line->starts[group] + 1; at < line->starts[group + 1]; at++)
            if (last_of(line, at) < last_of(line, at - 1)) return false;
    return true;
}

/* Steps that double from the guess put the answer in (`before`, `after`], which is then halved. */
int32_t tl_timeline_seek(const tl_timeline *line, int32_t group, int32_t guess, int64_t ts) {
    const int64_t first = line->starts[group], stop = line->starts[group + 1];
    int64_t before = guess - 1, after = guess;
    for (int64_t step = 1; after < stop && last_of(line, (int32_t)after) < ts; step *= 2) {
        before = after;
        after = TL_MIN(after + step, stop);
    }
    for (int64_t step = 1; before >= first && last_of(line, (int32_t)before) >= ts; step *= 2) {
        after = before;
        before = TL_MAX(before - step, first - 1);
    }
    while (after - before > 1) {
        int64_t middle = (before + after) / 2;
        if (last_of(line, (int32_t)middle) < ts)
            before = middle;
        else
            after = middle;
    }
    return (int32_t)after;
}
