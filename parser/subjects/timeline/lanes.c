/* Spreading asynchronous slices over lanes. */
#include "parser/subjects/timeline/slices.h"

#include "parser/import/facts.h"

extern tl_subject tl_lanes_subject;

typedef struct {
    tl_track_id track;
    int32_t open;   /* slices of its cookie */
    int64_t end_ts; /* of its last slice of known length */
} lane;

/* The lanes of one key. */
typedef struct {
    TL_VEC(lane) lanes;
    TL_VEC(int32_t) idle; /* a heap of lanes, the lowest on top */
    tl_map cookies;       /* to the lane that holds it */
} lane_set;

typedef struct {
    tl_map by_first_track;
    TL_VEC(lane_set) sets;
} lane_sets;

static void destroy(void *state) {
    lane_sets *all = state;
    TL_EACH (set, &all->sets) {
        tl_unref(set->lanes.at);
        tl_unref(set->idle.at);
        tl_map_free(&set->cookies);
    }
    tl_unref(all->sets.at);
    tl_map_free(&all->by_first_track);
}

static lane_set *set_of(tl_import *im, tl_track_key key) {
    tl_import_offer(im, &tl_slice_table);
    if (!tl_import_has_tracks(im)) return NULL;
    key.extra = 0;
    lane_sets *all = tl_state(im, &tl_lanes_subject);
    tl_track_id first = tl_track(im, key);
    if (first == TL_NO_TRACK) return NULL;
    int32_t at = tl_map_get(&all->by_first_track, first, (int32_t)all->sets.len);
    if ((size_t)at == all->sets.len && !(TL_EXTEND(im->ctx, &all->sets, (size_t)at + 1) &&
                                         tl_map_put(im->ctx, &all->by_first_track, first, at)))
        return NULL;
    return &all->sets.at[at];
}

static void make_idle(tl_import *im, lane_set *set, int32_t index) {
    if (!TL_PUSH(im->ctx, &set->idle, index)) return;
    int32_t *heap = set->idle.at;
    size_t at = set->idle.len - 1;
    for (; at > 0 && heap[(at - 1) / 2] > index; at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
    heap[at] = index;
}

static void take_first_idle(lane_set *set) {
    int32_t *heap = set->idle.at, last = heap[--set->idle.len];
    size_t at = 0;
    for (size_t child = 1; child < set->idle.len; at = child, child = 2 * at + 1) {
        child += child + 1 < set->idle.len && heap[child + 1] < heap[child];
        if (heap[child] > last) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
}

/* Adds a lane if none is idle. -1 on failure. */
static int32_t first_idle(tl_import *im, lane_set *set, tl_track_key key) {
    key.extra = (int64_t)set->lanes.len;
    if (!set->idle.len && TL_PUSH(im->ctx, &set->lanes, (lane){tl_track(im, key)}))
        make_idle(im, set, (int32_t)key.extra);
    return set->idle.len ? set->idle.at[0] : -1;
}

tl_slice_id tl_async_begin(tl_import *im, tl_track_key lanes, int64_t cookie, bool nest, int64_t ts,
                           tl_slice slice) {
    lane_set *set = set_of(im, lanes);
    if (!set) return TL_NO_SLICE;
    int32_t index = tl_map_get(&set->cookies, cookie, -1);
    if (index >= 0 && !nest) { /* the cookie names one slice, which is already open */
        tl_tally(im, "async_slice_begun_again", TL_INFO, TL_NIL, 1, TL_HARMLESS);
        return TL_NO_SLICE;
    }
    if (index < 0) {
        index = first_idle(im, set, lanes);
        if (index < 0 || !tl_map_put(im->ctx, &set->cookies, cookie, index)) return TL_NO_SLICE;
        take_first_idle(set);
    }
    set->lanes.at[index].open++;
    return tl_slice_begin(im, set->lanes.at[index].track, ts, slice);
}

tl_slice_id tl_async_end(tl_import *im, tl_track_key lanes, int64_t cookie, int64_t ts) {
    return tl_async_end_named(im, lanes, cookie, ts, TL_NO_STRING);
}

tl_slice_id tl_async_end_named(tl_import *im, tl_track_key lanes, int64_t cookie, int64_t ts,
                               tl_string_id name) {
    lane_set *set = set_of(im, lanes);
    int32_t index = set ? tl_map_get(&set->cookies, cookie, -1) : -1;
    if (index < 0) return TL_NO_SLICE;
    if (--set->lanes.at[index].open == 0) {
        tl_map_remove(&set->cookies, cookie);
        make_idle(im, set, index);
    }
    return tl_slice_end_named(im, set->lanes.at[index].track, ts, NULL, name);
}

tl_slice_id tl_async_instant(tl_import *im, tl_track_key lanes, int64_t ts, tl_slice slice) {
    lane_set *set = set_of(im, lanes);
    int32_t index = set ? first_idle(im, set, lanes) : -1;
    return index < 0 ? TL_NO_SLICE : tl_slice_instant(im, set->lanes.at[index].track, ts, slice);
}

tl_slice_id tl_async_complete(tl_import *im, tl_track_key lanes, int64_t ts, int64_t dur,
                              tl_slice slice) {
    enum { MOST_LANES = 4096 };
    lane_set *set = set_of(im, lanes);
    if (!set) return TL_NO_SLICE;
    size_t index = 0;
    while (index < set->lanes.len && set->lanes.at[index].end_ts > ts) index++;
    if (index == MOST_LANES) {
        tl_discard(im, ts, "slice_max_lanes_exceeded",
                   TL_HARMS("slice", "slices were dropped, as more than 4096 of one kind overlap"));
        return TL_NO_SLICE;
    }
    lanes.extra = (int64_t)index;
    if (index == set->lanes.len && !TL_PUSH(im->ctx, &set->lanes, (lane){tl_track(im, lanes)}))
        return TL_NO_SLICE;
    set->lanes.at[index].end_ts = ts + dur;
    return tl_slice_complete(im, set->lanes.at[index].track, ts, dur, slice);
}

tl_subject tl_lanes_subject = {
    .name = "lanes",
    .state_size = sizeof(lane_sets),
    .destroy = destroy,
};
