/* The `kill` table. A trace may tell of one kill in several ways, so each telling is a row at
 * first, and at the end, when the victims' processes are known, only the first of each stays. */
#include "parser/subjects/kernel/kills.h"

#include "parser/base/number.h"
#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/subjects/kernel/memory.h"
#include "parser/subjects/timeline/slices.h"

typedef struct {
    int64_t ts, victim_rss;
    tl_string_id kind, source, reason, cgroup, trigger;
    tl_utid utid;
    tl_upid upid;
    int32_t oom_score_adj;
} tl_kill_row;

#define TL_ROW tl_kill_row
static const tl_column_def kill_columns[] = {
    TL_TS_COLUMN,
    TL_TEXT_COLUMN(kind, "`oom` (the kernel's OOM killer) or `lmk` (a low-memory killer)"),
    TL_TEXT_COLUMN(source, "The event or marker that told of it first, or `log`"),
    TL_TEXT_COLUMN(reason, "lmkd's reason, where it gave one"),
    TL_ID_COLUMN(utid, "The victim's thread"),
    TL_ID_COLUMN(upid, "The victim's process, if known"),
    TL_INT_COLUMN(oom_score_adj, "", "Its score at the time"),
    TL_TEXT_COLUMN(cgroup, "In a kernel log, the one whose limit was hit; nil if the machine ran "
                           "out, or the report is missing"),
    TL_TEXT_COLUMN(trigger, "In a kernel log, the name of the task that asked for memory"),
    TL_INT_COLUMN(victim_rss, "bytes", "Its anon, file and shmem, where the killer told them"),
    {0},
};
#undef TL_ROW

static tl_table_def tl_kill_table = {
    .name = "kill",
    .doc = "One process killed for memory, at the first evidence of it.",
    .row_size = sizeof(tl_kill_row),
    .columns = kill_columns,
    .built = TL_WITH_THE_LOAD,
    .sources = "ftrace_event",
};

static void finish(tl_import *im, void *state) {
    (void)state;
    tl_rows *rows = tl_import_rows(im, &tl_kill_table);
    tl_kill_row *kills = rows->structs;
    tl_map first = {0};
    size_t kept = 0;
    for (size_t i = 0; i < rows->len; i++) {
        tl_kill_row kill = kills[i];
        kill.upid = tl_thread_row_of(im, kill.utid)->upid;
        uint64_t victim = tl_map_key(kill.upid, kill.upid == TL_NIL32 ? kill.utid : 0);
        int32_t earlier = tl_map_get(&first, victim, -1);
        if (earlier < 0) {
            tl_map_put(im->ctx, &first, victim, (int32_t)kept);
            kills[kept++] = kill;
        } else {
            if (!kills[earlier].reason) kills[earlier].reason = kill.reason;
            if (kills[earlier].victim_rss == TL_NIL) kills[earlier].victim_rss = kill.victim_rss;
        }
    }
    rows->len = kept;
    tl_map_free(&first);
    for (tl_kill_row *kill = kills; kept && kill < kills + kept; kill++)
        if (kill->oom_score_adj == TL_NIL32)
            kill->oom_score_adj = tl_memory_score_at(im, kill->upid, kill->ts);
}

static tl_kill_row *add_kill(tl_import *im, int64_t ts, tl_utid victim, const char *kind,
                             const char *source) {
    tl_kill_row *row = tl_import_row(im, &tl_kill_table);
    if (row)
        *row = (tl_kill_row){.ts = ts,
                             .victim_rss = TL_NIL,
                             .kind = tl_import_text(im, tl_str_of(kind)),
                             .source = tl_import_text(im, tl_str_of(source)),
                             .utid = victim,
                             .oom_score_adj = TL_NIL32};
    return row;
}

static void add_instant(tl_import *im, int64_t ts, int32_t pid) {
    static const tl_track_def def = {"android_lmk", TL_OF_PROCESS};
    tl_track_id track = tl_track_named(im, &def, TL_STR("LMK"), tl_process(im, pid));
    tl_slice_instant(im, track, ts,
                     (tl_slice){tl_slice_text(im, TL_STR("mem.lmk")), .kind = "kill"});
}

void tl_kill_by_counter(tl_import *im, int64_t ts, int32_t pid) {
    add_instant(im, ts, pid);
    add_kill(im, ts, tl_thread_claim(im, pid, pid), "lmk", "kill_one_process");
}

/* lmkd's own numbers; one that it adds later is kept as it is. */
static tl_str reason_named(tl_str number) {
    static const char *const reasons[] = {
        "PRESSURE_AFTER_KILL",
        "NOT_RESPONDING",
        "LOW_SWAP_AND_THRASHING",
        "LOW_MEM_AND_SWAP",
        "LOW_MEM_AND_THRASHING",
        "DIRECT_RECL_AND_THRASHING",
        "LOW_MEM_AND_SWAP_UTIL",
        "LOW_FILECACHE_AFTER_THRASHING",
        "LOW_MEM",
        "DIRECT_RECL_STUCK",
    };
    int64_t index;
    bool known = tl_parse_decimal(number, &index) && (uint64_t)index < TL_COUNT(reasons);
    return known ? tl_str_of(reasons[index]) : number;
}

void tl_kill_by_marker(tl_import *im, int64_t ts, tl_str name, bool is_slice) {
    int64_t pid, score;
    if (!tl_str_equal(tl_str_cut(&name, ','), TL_STR("lmk"))) return;
    bool has_pid = tl_parse_decimal(tl_str_cut(&name, ','), &pid) && (int32_t)pid > 0;
    tl_str reason = tl_str_cut(&name, ',');
    if (!has_pid || !tl_parse_decimal(tl_str_cut(&name, ','), &score)) {
        tl_discard(im, ts, "systrace_parse_failure",
                   TL_HARMS("kill", "markers in which lmkd tells of a kill could not be read"));
        return;
    }
    if (is_slice) {
        add_instant(im, ts, (int32_t)pid);
        tl_memory_of_process(im, ts, tl_process(im, (int32_t)pid), TL_MEMORY_SCORE, (int16_t)score);
    }
    tl_utid victim = tl_thread_claim(im, (int32_t)pid, (int32_t)pid);
    tl_kill_row *row = add_kill(im, ts, victim, "lmk", is_slice ? "lmk_slice" : "lmk_instant");
    if (!row) return;
    row->reason = tl_import_text(im, reason_named(reason));
    row->oom_score_adj = (int16_t)score;
}

void tl_kill_by_log(tl_import *im, int64_t ts, tl_logged_kill kill) {
    tl_kill_row *row = add_kill(im, ts, kill.victim, kill.kind, "log");
    if (!row) return;
    row->trigger = kill.trigger;
    row->cgroup = kill.cgroup;
    row->victim_rss = kill.rss;
    row->oom_score_adj = kill.score;
}

enum { PID, COMM, SCORE, ANON_RSS, FILE_RSS, SHMEM_RSS };
#define KILL_FIELDS                                                                                \
    { "pid", "comm", "oom_score_adj", "anon_rss", "file_rss", "shmem_rss" }

/* The event gives each part in KiB. */
static int64_t rss_of(const tl_event *ev) {
    int64_t bytes = 0;
    for (int slot = ANON_RSS; slot <= SHMEM_RSS; slot++) {
        if (!tl_event_has(ev, slot) || (uint64_t)tl_event_int(ev, slot) >> 48) return TL_NIL;
        bytes += tl_event_int(ev, slot) * 1024;
    }
    return bytes;
}

/* Later kernels also give the victim's name, score and size. */
static tl_utid add_kernel_kill(tl_import *im, const tl_event *ev, const char *kind) {
    tl_utid victim = tl_thread(im, (int32_t)tl_event_int(ev, PID));
    if (!victim) {
        tl_discard(im, ev->ts, "kill_without_pid",
                   TL_HARMS("kill", "kills that name no victim were dropped"));
        return 0;
    }
    tl_thread_name(im, victim, TL_NAME_HINT, tl_event_str(ev, COMM));
    tl_kill_row *row = add_kill(im, ev->ts, victim, kind, ev->type->name);
    if (row && tl_event_has(ev, SCORE)) row->oom_score_adj = (int16_t)tl_event_int(ev, SCORE);
    if (row) row->victim_rss = rss_of(ev);
    return victim;
}

static void on_mark_victim(tl_import *im, const tl_event *ev) {
    tl_utid victim = add_kernel_kill(im, ev, "oom");
    tl_slice slice = {tl_slice_text(im, TL_STR("mem.oom_kill")), .kind = "kill"};
    if (victim) tl_slice_instant(im, tl_thread_track(im, victim), ev->ts, slice);
}

static void on_lowmemory_kill(tl_import *im, const tl_event *ev) { add_kernel_kill(im, ev, "lmk"); }

static const tl_event_def events[] = {
    {"mark_victim", on_mark_victim, KILL_FIELDS, "kill"},
    {"lowmemory_kill", on_lowmemory_kill, KILL_FIELDS, "kill"},
    {0},
};

static const tl_recipe recipes[] = {
    {"kill",
     "oom/mark_victim "
     "oom/oom_score_adj_update",
     .android_events = "lowmemorykiller/lowmemory_kill",
     .config = {TL_FTRACE_CONFIG("atrace_apps: \"lmkd\"")}},
    {0},
};

tl_subject tl_kills_subject = {
    .name = "kills",
    .tables = TL_TABLES(&tl_kill_table),
    .events = events,
    .recipes = recipes,
    .finish = finish,
};
