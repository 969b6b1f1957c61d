/* Per-process memory: rss_stat, OOM scores and mm_event_record. */
#include "parser/subjects/kernel/memory.h"

#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/tracks.h"

extern tl_subject tl_memory_subject;

typedef struct {
    int64_t ts, rss, anon, file, shmem, swap;
    tl_upid upid;
    int32_t oom_score_adj;
} tl_memory_row;

#define TL_ROW tl_memory_row
static const tl_column_def memory_columns[] = {
    TL_TS_COLUMN,
    TL_ID_COLUMN(upid, "The process"),
    TL_INT_COLUMN(rss, "bytes",
                  "The sum of the known ones of anon, file and shmem, else the polled total"),
    TL_INT_COLUMN(anon, "bytes", "Resident anonymous memory"),
    TL_INT_COLUMN(file, "bytes", "Resident mapped files"),
    TL_INT_COLUMN(shmem, "bytes", "Resident shared memory"),
    TL_INT_COLUMN(swap, "bytes", "Swapped out"),
    TL_INT_COLUMN(oom_score_adj, "", "How readily it is killed, from -1000 to 1000"),
    {0},
};
#undef TL_ROW

static tl_table_def tl_memory_table = {
    .name = "memory",
    .doc = "A process's memory after each change, with the other columns filled forward.",
    .row_size = sizeof(tl_memory_row),
    .columns = memory_columns,
    .sources = "ftrace_event",
    .window = {.carried_by = "upid"},
    .only_by_events = true,
    .must_be_seen = true,
    .rows_from = "counter",
    .packed = true,
};

static const tl_track_def bytes_track = {"process_memory", TL_OF_PROCESS, "bytes"};
static const tl_track_def score_track = {"oom_score_adj", TL_OF_PROCESS};

static const char *const part_names[] = {"mem.rss.file",  "mem.rss.anon", "mem.swap",
                                         "mem.rss.shmem", "mem.rss",      "oom_score_adj"};

typedef struct {
    int64_t ts, value;
    int32_t owner;
    uint8_t part;
    bool of_thread;
} reading;

#define TL_ROW reading
static const tl_column_def reading_columns[] = {
    TL_TS_COLUMN,           TL_INT_COLUMN(value, "", ""),  TL_ID_COLUMN(owner, ""),
    TL_ID_COLUMN(part, ""), TL_FLAG_COLUMN(of_thread, ""), {0},
};
#undef TL_ROW

static const tl_table_def reading_table = {
    .row_size = sizeof(reading), .columns = reading_columns, .packed = true};

/* Readings are a large share of a phone's events, so their tracks are remembered: each id plus one.
 */
typedef struct {
    tl_track_id of_part[TL_COUNT(part_names)];
} process_tracks;

typedef struct {
    tl_rows readings;              /* only the scores, unless `memory` is wanted */
    TL_VEC(process_tracks) tracks; /* by upid */
    tl_map owners; /* from an address space's mm_id to the thread last seen in it, or -1 */
    tl_map scores; /* by upid, as of the first `scored` readings */
    size_t scored;
} memory_state;

static void begin(tl_import *im, void *block) {
    (void)im;
    ((memory_state *)block)->readings = tl_rows_of(&reading_table);
}

static void destroy(void *block) {
    memory_state *state = block;
    tl_rows_free(&state->readings);
    tl_unref(state->tracks.at);
    tl_map_free(&state->owners);
    tl_map_free(&state->scores);
}

static tl_upid process_of(const tl_import *im, const reading *r) {
    return r->of_thread ? tl_thread_row_of(im, r->owner)->upid : r->owner;
}

/* What a process's next row starts from. */
typedef struct {
    tl_memory_row latest;
    size_t row; /* of that, plus one */
    bool polled;
    int64_t total;
} history;

static void apply(history *past, const reading *r) {
    tl_memory_row *row = &past->latest;
    int64_t *parts[] = {&row->file, &row->anon, &row->swap, &row->shmem, &past->total};
    if (r->part == TL_MEMORY_SCORE)
        row->oom_score_adj = (int32_t)r->value;
    else
        *parts[r->part] = r->value;
    past->polled |= r->part == TL_MEMORY_RSS;

    const int64_t resident[] = {row->anon, row->file, row->shmem};
    uint64_t sum = 0, known = 0;
    for (size_t i = 0; i < TL_COUNT(resident); i++)
        if (resident[i] != TL_NIL) {
            sum += (uint64_t)resident[i];
            known++;
        }
    if (known)
        row->rss = (int64_t)sum;
    else
        row->rss = past->polled ? past->total : TL_NIL;
}

/* A process's readings of one time share a row. */
static void add_to_rows(tl_import *im, history *past, tl_upid upid, const reading *r) {
    tl_rows *rows = tl_import_rows(im, &tl_memory_table);
    if (!past->row)
        past->latest =
            (tl_memory_row){TL_NIL, TL_NIL, TL_NIL, TL_NIL, TL_NIL, TL_NIL, upid, TL_NIL32};
    if (past->latest.ts != r->ts) {
        if (!tl_import_row(im, &tl_memory_table)) return;
        past->latest.ts = r->ts;
        past->row = rows->len;
    }
    apply(past, r);
    tl_rows_replace(im->ctx, rows, past->row - 1, &past->latest);
}

static void finish(tl_import *im, void *block) {
    const tl_rows *readings = &((memory_state *)block)->readings;
    if (!tl_import_wants(im, &tl_memory_table)) return;
    TL_AUTO history *pasts = tl_zeros(im->ctx, tl_import_len(im, &tl_process_table), sizeof *pasts);
    reading some[TL_CHUNK_ROWS];
    for (size_t first = 0; first < readings->len && tl_ctx_ok(im->ctx); first += TL_CHUNK_ROWS) {
        size_t count = tl_rows_read_structs(readings, first, some);
        for (const reading *r = some; r < some + count; r++) {
            tl_upid upid = process_of(im, r);
            if (upid != TL_NIL32) add_to_rows(im, &pasts[upid], upid, r);
        }
    }
}

#define GET(rows, row, member) TL_ROW_GET(rows, reading, row, member)

int32_t tl_memory_score_at(tl_import *im, tl_upid upid, int64_t ts) {
    memory_state *state = tl_state(im, &tl_memory_subject);
    const tl_rows *readings = &state->readings;
    for (size_t row; (row = state->scored) < readings->len && GET(readings, row, ts) <= ts;
         state->scored++) {
        if (GET(readings, row, part) != TL_MEMORY_SCORE) continue;
        tl_upid owner = process_of(im, &(reading){.owner = (int32_t)GET(readings, row, owner),
                                                  .of_thread = GET(readings, row, of_thread)});
        if (owner != TL_NIL32)
            tl_map_put(im->ctx, &state->scores, owner, (int32_t)GET(readings, row, value));
    }
    return tl_map_get(&state->scores, upid, TL_NIL32);
}

static tl_track_id track_of(tl_import *im, memory_state *state, const reading *r) {
    if (!tl_import_has_tracks(im)) return TL_NO_TRACK;
    tl_upid upid = process_of(im, r);
    if ((size_t)upid < state->tracks.len && state->tracks.at[upid].of_part[r->part])
        return state->tracks.at[upid].of_part[r->part] - 1;

    const tl_track_def *def = r->part == TL_MEMORY_SCORE ? &score_track : &bytes_track;
    tl_string_id name = tl_track_literal(im, part_names[r->part]);
    if (upid == TL_NIL32) return tl_track_of_process_of(im, def, name, r->owner);
    tl_track_id track = tl_track(im, (tl_track_key){def, name, upid});
    if (TL_EXTEND(im->ctx, &state->tracks, (size_t)upid + 1))
        state->tracks.at[upid].of_part[r->part] = track + 1;
    return track;
}

static void add_reading(tl_import *im, reading r) {
    memory_state *state = tl_state(im, &tl_memory_subject);
    tl_track_id track = track_of(im, state, &r);
    int32_t row = tl_counter_add(im, track, r.ts, (double)r.value);
    if (r.of_thread) tl_counter_arg(im, row, "utid", r.owner);
    if (r.part != TL_MEMORY_SCORE) im->recording->recorded_tables[tl_memory_table.index] = true;
    if (r.part != TL_MEMORY_SCORE && !tl_import_wants(im, &tl_memory_table)) return;
    reading *kept = tl_rows_append(im->ctx, &state->readings);
    if (kept) *kept = r;
}

/* Of a thread's process, which may become known only later. */
static void add_of_thread(tl_import *im, int64_t ts, tl_utid utid, tl_memory_part part,
                          int64_t value) {
    add_reading(im, (reading){ts, value, utid, part, true});
}

void tl_memory_of_process(tl_import *im, int64_t ts, tl_upid upid, tl_memory_part part,
                          int64_t value) {
    add_reading(im, (reading){ts, value, upid, part, false});
}

void tl_memory_counter(tl_import *im, int64_t ts, tl_upid upid, const char *name, double bytes) {
    tl_counter_add(im, tl_track_named(im, &bytes_track, tl_str_of(name), upid), ts, bytes);
}

static void add_for_thread(tl_import *im, int64_t ts, const tl_track_def *def, tl_string_id name,
                           tl_utid utid, int64_t value) {
    tl_track_id track = tl_track_of_process_of(im, def, name, utid);
    tl_counter_arg(im, tl_counter_add(im, track, ts, (double)value), "utid", utid);
}

enum { MEMBER, SIZE, CURR, MM_ID };

/* A thread may change another's address space, as reclaim does, and then only mm_id tells whose.
 * -1 if nobody who is alive is known to own it. */
static tl_utid owner_of(tl_import *im, const tl_event *ev) {
    memory_state *state = tl_state(im, &tl_memory_subject);
    uint64_t mm_id = tl_event_int(ev, MM_ID);
    if (tl_event_int(ev, CURR)) {
        tl_map_put(im->ctx, &state->owners, mm_id, im->emitter);
        return im->emitter;
    }
    tl_utid owner = tl_map_get(&state->owners, mm_id, -1);
    return owner >= 0 && !tl_task_of(im, owner)->gone ? owner : -1;
}

static void add_rss(tl_import *im, const tl_event *ev, bool names_owner) {
    int64_t size = tl_event_int(ev, SIZE), member = tl_event_int(ev, MEMBER);
    /* A negative size is the drift of the kernel's per-CPU counters, and no reading. */
    if (size < 0) {
        tl_tally(im, "rss_stat_negative_size", TL_INFO, TL_NIL, 1, TL_HARMLESS);
        return;
    }
    tl_utid utid = names_owner ? owner_of(im, ev) : im->emitter;
    /* Its owner is gone, or has no reading yet that this one would supersede. */
    if (utid < 0) {
        tl_tally(im, "rss_stat_unknown_thread_for_mm_id", TL_INFO, TL_NIL, 1, TL_HARMLESS);
        if (!im->recording->recorded_tables[tl_memory_table.index])
            tl_import_id_changes(im, ev->tid);
        return;
    }
    if (member >= 0 && member <= TL_MEMORY_SHMEM) {
        add_of_thread(im, ev->ts, utid, (tl_memory_part)member, size);
        return;
    }
    if (member != 4) tl_discard(im, ev->ts, "rss_stat_unknown_keys", TL_HARMLESS);
    tl_str name = member == 4 ? TL_STR("mem.unreclaimable") : TL_STR("mem.unknown");
    add_for_thread(im, ev->ts, &bytes_track, tl_import_text(im, name), utid, size);
}

static void on_rss_stat(tl_import *im, const tl_event *ev) {
    add_rss(im, ev, tl_event_has(ev, CURR) && tl_event_has(ev, MM_ID));
}

static void on_rss_stat_throttled(tl_import *im, const tl_event *ev) { add_rss(im, ev, true); }

/* A reading also tells that `memory` was recorded, unless nobody is known to own that memory. */
static tl_mention rss_mentions(const tl_event *ev) {
    bool is_reading =
        tl_event_int(ev, SIZE) >= 0 && (uint64_t)tl_event_int(ev, MEMBER) <= TL_MEMORY_SHMEM;
    return (tl_mention){ev->tid, is_reading ? TL_MENTION : TL_NO_MENTION};
}

/* Old recorders wrote a negative score as 16 unsigned bits. */
static void on_oom_score_adj_update(tl_import *im, const tl_event *ev) {
    enum { PID, SCORE };
    tl_utid utid = tl_thread(im, (int32_t)tl_event_int(ev, PID));
    add_of_thread(im, ev->ts, utid, TL_MEMORY_SCORE, (int16_t)tl_event_int(ev, SCORE));
}

static void on_mm_event_record(tl_import *im, const tl_event *ev) {
    enum { COUNT, MAX_LAT, AVG_LAT, TYPE };
    static const tl_track_def def = {"mm_event", TL_OF_PROCESS};
    static const char *const types[] = {"min_flt", "maj_flt", "read_io",   "compaction",
                                        "reclaim", "swp_flt", "kern_alloc"};
    uint64_t type = tl_event_int(ev, TYPE);
    /* A vendor's own type has no track, and takes nothing from those of the others. */
    if (type >= TL_COUNT(types)) {
        tl_discard(im, ev->ts, "mm_unknown_type", TL_HARMLESS);
        return;
    }
    for (int slot = COUNT; slot <= AVG_LAT; slot++) {
        tl_string_id name =
            tl_track_format(im, "mem.mm.%s.%s", types[type], ev->type->def->fields[slot]);
        add_for_thread(im, ev->ts, &def, name, im->emitter, tl_event_int(ev, slot));
    }
}

#define RSS_FIELDS {"member", "size", "curr", "mm_id"}, "counter memory"
#define RSS_MENTIONS .mentions = rss_mentions, .mentions_unless = "memory"

static void on_dmabuf_rss_stat(tl_import *im, const tl_event *ev) {
    add_for_thread(im, ev->ts, &bytes_track, tl_track_text(im, TL_STR("mem.dmabuf_rss")),
                   im->emitter, tl_event_int(ev, 0));
}

static const tl_event_def events[] = {
    {"dmabuf_rss_stat", on_dmabuf_rss_stat, {"rss"}, "counter", TL_FOR_TRACKS("i")},
    {"rss_stat", on_rss_stat, RSS_FIELDS, RSS_MENTIONS},
    {"rss_stat_throttled", on_rss_stat_throttled, RSS_FIELDS, RSS_MENTIONS},
    {"oom_score_adj_update", on_oom_score_adj_update, {"pid", "oom_score_adj"}, "counter"},
    {"mm_event_record", on_mm_event_record, {"count", "max_lat", "avg_lat", "type"}, "counter"},
    {0},
};

static const tl_recipe recipes[] = {
    {"memory",
     "kmem/rss_stat "
     "oom/oom_score_adj_update",
     .config = {TL_FTRACE_CONFIG("throttle_rss_stat: true"),
                TL_PROCESS_STATS_CONFIG("proc_stats_poll_ms: 1000")}},
    {0},
};

tl_subject tl_memory_subject = {
    .name = "memory",
    .tables = TL_TABLES(&tl_memory_table),
    .events = events,
    .recipes = recipes,
    .state_size = sizeof(memory_state),
    .begin = begin,
    .finish = finish,
    .destroy = destroy,
};
