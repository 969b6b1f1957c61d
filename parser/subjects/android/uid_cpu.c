/* The CPU time of each uid on each cluster, as Android polls it, and its sums for the system and
 * for apps. */
#include "parser/import/facts.h"
#include "parser/import/memo.h"
#include "parser/packets/lookup.h"
#include "parser/subjects/timeline/counters.h"
#include "protos/numbers.h"

enum { UIDS_PER_USER = 100000, FIRST_APP = 10000, RANGE = 10000 };

/* A poll, and the counters of sums that it has added to so far. */
typedef struct {
    tl_import *im;
    int64_t ts, polled_ts;
    tl_generation generation;
    TL_VEC(tl_track_id) sums;
} uid_poll;

static tl_memo_kind sum_ms; /* by track */

static tl_track_id uid_track(tl_import *im, uint32_t uid, uint32_t cluster) {
    static const tl_track_def def = {"android_cpu_per_uid", TL_GLOBAL, "ms"};
    return tl_track(
        im, (tl_track_key){&def, tl_import_format(im, "CPU for UID %u CL%u", uid, cluster)});
}

static tl_track_id total_track(tl_import *im, uint32_t uid, uint32_t cluster) {
    static const tl_track_def def = {"android_cpu_per_uid_totals", TL_GLOBAL, "ms"};
    const char *whose = uid % UIDS_PER_USER < FIRST_APP ? "System" : "Apps";
    return tl_track(im,
                    (tl_track_key){&def, tl_import_format(im, "CPU for %s CL%u", whose, cluster)});
}

/* Shared and isolated uids come and go, so each of those ranges has one counter. */
static bool is_transient(uint32_t uid) {
    enum { SHARED = 5, ISOLATED = 9 };
    uint32_t range = uid % UIDS_PER_USER / RANGE;
    return range == SHARED || range == ISOLATED;
}

static void add_to_sum(uid_poll *poll, tl_track_id track, int64_t ms) {
    tl_memo_add(poll->im, (tl_memo_key){&sum_ms, track}, ms);
    TL_PUSH(poll->im->ctx, &poll->sums, track);
}

/* A uid's first time after the sequence cleared its state is since boot, and the others add to it.
 * The sums count only what it gains during the trace. */
static void add_time(uid_poll *poll, uint32_t uid, uint32_t cluster, uint64_t time) {
    static tl_memo_kind since_boot, latest;
    tl_import *im = poll->im;
    int64_t ms =
        tl_memo_add(im, (tl_memo_key){&since_boot, poll->generation, uid, cluster}, (int64_t)time);
    int64_t before = tl_memo_swap(im, (tl_memo_key){&latest, uid, cluster}, ms);
    int64_t gain = before != TL_NIL && before >= 0 && ms > before ? ms - before : 0;
    add_to_sum(poll, total_track(im, uid, cluster), gain);
    if (is_transient(uid))
        add_to_sum(poll, uid_track(im, uid - uid % RANGE, cluster), gain);
    else
        tl_counter_add_change(im, uid_track(im, uid, cluster), poll->polled_ts, poll->ts, ms);
}

static void on_poll(tl_import *im, int64_t ts, const void *data) {
    static tl_memo_kind last_poll, cluster_counts;
    const tl_payload *payload = data;
    const Pb__CpuPerUid *times = payload->message;
    tl_import_offer(im, &tl_counter_table);
    if (!tl_import_has_tracks(im)) return;
    tl_memo_key count_key = {&cluster_counts, payload->timed->generation};
    if (times->has_cluster_count) tl_memo_swap(im, count_key, times->cluster_count);
    uint64_t clusters = tl_memo_add(im, count_key, 0);
    if (!clusters && times->n_uid) {
        tl_discard(im, ts, "cpu_per_uid_without_clusters",
                   TL_HARMS("counter", "Polls of each uid's CPU time were dropped, because "
                                       "the count of clusters is unknown"));
        return;
    }

    uid_poll poll = {im, ts, tl_memo_swap(im, (tl_memo_key){&last_poll}, ts),
                     payload->timed->generation};
    for (size_t i = 0; i < times->n_total_time_ms && clusters && i / clusters < times->n_uid; i++)
        add_time(&poll, times->uid[i / clusters], (uint32_t)(i % clusters),
                 times->total_time_ms[i]);
    TL_EACH (track, &poll.sums)
        tl_counter_add_change(im, *track, poll.polled_ts, ts,
                              tl_memo_get(im, (tl_memo_key){&sum_ms, *track}));
    tl_unref(poll.sums.at);
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_cpu_per_uid_data, .in_time = on_poll, .aside = true, .feeds = "counter"},
    {0},
};

tl_subject tl_uid_cpu_subject = {
    .name = "uid_cpu",
    .packets = packets,
};
