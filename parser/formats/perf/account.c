/* Counts, loss and warnings. */
#include "parser/formats/perf/account.h"

#include "parser/formats/perf/events.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/subjects/profile/profiler.h"

#include <inttypes.h>

enum { AUX_TRUNCATED = 1, AUX_PARTIAL = 4, AUX_COLLISION = 8 };

static int64_t sum(int64_t total, uint64_t more) {
    return more > (uint64_t)(INT64_MAX - total) ? INT64_MAX : total + (int64_t)more;
}

static void add(int64_t *total, uint64_t more) { *total = sum(*total, more); }

static void note_time(tl_perf_account *account, tl_perf_origin origin) {
    if (origin.cpu != TL_NIL16 && origin.ts) account->last_ts[origin.cpu] = origin.ts;
}

void tl_perf_count_sample(tl_perf_account *account, const tl_perf_sample *sample,
                          tl_perf_fault fault) {
    account->nr_unknown_id += fault == TL_PERF_UNKNOWN_ID;
    if (fault == TL_PERF_LONG_CHAIN) {
        account->nr_invalid_chains++;
        add(&account->total_invalid_chains, sample->period);
    }
    if (fault) return;
    account->samples++;
    sample->origin.event->samples++;
    sample->origin.event->dumps += sample->dump.left > 0;
    account->nr_unprocessable_samples += sample->mode == TL_PERF_GUEST;
    note_time(account, sample->origin);
}

/* What was lost came after the record before this one on its CPU. */
static void place_loss(tl_import *im, tl_perf_account *account, tl_perf_origin origin,
                       uint64_t count, const char *reason, tl_table_set affects) {
    if (!count) return;
    if (origin.cpu == TL_NIL16 || !origin.ts) {
        add(&account->unplaced, count);
        account->unplaced_tracepoints |= !affects;
        return;
    }
    tl_loss loss = {TL_LAYER_KERNEL, origin.cpu, sum(0, count), reason, affects};
    tl_loss_add(im, loss, TL_MIN(account->last_ts[origin.cpu], origin.ts), origin.ts);
}

static void count_lost(tl_import *im, tl_perf_account *account, tl_perf_cursor body,
                       tl_perf_origin origin) {
    tl_perf_u64(&body); /* the id */
    uint64_t count = tl_perf_u64(&body);
    add(&account->total_lost, count);
    /* All events share a CPU's buffer. */
    place_loss(im, account, origin, count, "perf's buffer was full; record with a larger -m",
               tl_perf_fed_tables(tl_perf_of(im), NULL));
}

/* One without a time is perf's closing summary, which tells of the same loss as LOST did. */
static void count_lost_samples(tl_import *im, tl_perf_account *account, tl_perf_record record,
                               tl_perf_origin origin) {
    uint64_t count = tl_perf_u64(&record.body);
    if (record.misc & TL_PERF_MISC_DROPPED_BY_BPF) {
        add(&account->total_dropped_samples, count);
        if (origin.event) add(&origin.event->dropped_samples, count);
        return;
    }
    add(&account->total_lost_samples, count);
    if (origin.event) add(&origin.event->lost_samples, count);
    add(origin.ts ? &account->lost_by_hardware : &account->lost_in_summary, count);
    tl_table_set affects = tl_perf_fed_tables(tl_perf_of(im), origin.event);
    if (origin.ts)
        place_loss(im, account, origin, count, "the hardware dropped samples", affects);
    else if (count && !affects)
        account->unplaced_tracepoints = true;
}

static void count_aux(tl_perf_account *account, tl_perf_cursor body) {
    tl_perf_take(&body, 16); /* offset and size */
    uint64_t flags = tl_perf_u64(&body);
    account->total_aux_lost += (flags & AUX_TRUNCATED) != 0;
    account->total_aux_partial += (flags & AUX_PARTIAL) != 0;
    account->total_aux_collision += (flags & AUX_COLLISION) != 0;
}

void tl_perf_count_other(tl_import *im, tl_perf_account *account, tl_perf_record record,
                         tl_perf_origin origin) {
    if (record.type == TL_PERF_LOST) count_lost(im, account, record.body, origin);
    if (record.type == TL_PERF_LOST_SAMPLES) count_lost_samples(im, account, record, origin);
    if (record.type == TL_PERF_AUX) count_aux(account, record.body);
    if (record.type == TL_PERF_MMAP2 && record.misc & TL_PERF_MISC_MAP_TIMEOUT)
        account->nr_proc_map_timeout++;
    note_time(account, origin);
}

static void report_records(tl_import *im, const tl_perf_account *account) {
    for (int type = 1; type <= TL_PERF_TYPES; type++) {
        int at = type % TL_PERF_TYPES; /* the unknown ones last */
        tl_perf_record_row *row =
            account->records[at] ? tl_import_row(im, &tl_perf_records_table) : NULL;
        if (!row) continue;
        row->type = tl_import_text(im, tl_str_of(at ? tl_perf_types[at].name : "UNKNOWN"));
        row->count = account->records[at];
    }
}

static void report_stats(tl_import *im, const tl_perf_account *a) {
    const struct {
        const char *name;
        int64_t value;
        const char *warning; /* follows the value, if that is not 0 */
    } stats[] = {
        {"total_lost", a->total_lost},
        {"total_lost_samples", a->total_lost_samples},
        {"total_dropped_samples", a->total_dropped_samples},
        {"total_aux_lost", a->total_aux_lost,
         "AUX records say that hardware trace data was lost; record with a larger AUX buffer"},
        {"total_aux_partial", a->total_aux_partial,
         "AUX records say that hardware trace data has gaps, as when a virtual machine runs"},
        {"total_aux_collision", a->total_aux_collision,
         "AUX records say that hardware samples collided; record with a longer period"},
        {"total_invalid_chains", a->total_invalid_chains},
        {"nr_invalid_chains", a->nr_invalid_chains,
         "samples had invalid call chains and were left out"},
        {"nr_unknown_events", a->records[0],
         "records of unknown types were stepped over; a newer recorder may have written them"},
        {"nr_unknown_id", a->nr_unknown_id},
        {"nr_unprocessable_samples", a->nr_unprocessable_samples,
         "samples were taken inside a virtual machine, and have no symbol or dso"},
        {"nr_auxtrace_errors", a->records[TL_PERF_AUXTRACE_ERROR],
         "errors were recorded in decoding the hardware trace"},
        {"nr_proc_map_timeout", a->nr_proc_map_timeout,
         "processes had more mappings than perf could list in time, so some of their samples "
         "have no symbol or dso; record with a larger --proc-map-timeout"},
        {"nr_lost_warned", 0},
    };
    for (size_t i = 0; i < TL_COUNT(stats); i++) {
        tl_entry_int(im, &tl_perf_stats_table, TL_NIL32, tl_str_of(stats[i].name), stats[i].value);
        if (!stats[i].value || !stats[i].warning) continue;
        tl_note(im, "%" PRId64 " %s", stats[i].value, stats[i].warning);
        TL_AUTO char *stat = tl_format(im->ctx, "perf_%s", stats[i].name);
        /* Hardware traces and unknown records feed no table, an invalid chain is damage already,
         * and a sample without a symbol keeps its row. */
        if (stat) tl_tally(im, stat, TL_ERROR, TL_NIL, stats[i].value, TL_HARMLESS);
    }
    if (!a->nr_unknown_id) return;
    tl_table_set fed = tl_perf_fed_tables(tl_perf_of(im), NULL);
    tl_tally(im, "perf_nr_unknown_id", TL_ERROR, TL_NIL, a->nr_unknown_id,
             TL_HARMS(fed ? fed : TL_EVERY_TABLE,
                      "Samples were left out because no event in the header owns their id"));
}

/* The summary also knows of what was lost after a CPU's last LOST record. */
static int64_t report_loss(tl_import *im, const tl_perf_account *account) {
    int64_t late = TL_MAX(account->lost_in_summary - account->total_lost, 0);
    int64_t lost = sum(account->total_lost + late, account->lost_by_hardware);
    tl_metadata_int(im, "read_events", account->samples);
    int64_t unplaced = sum(account->unplaced, late);
    if (!unplaced) return lost;
    TL_AUTO char *reason = tl_format(
        im->ctx, "perf lost %" PRId64 " event%s, at a time or on a CPU that it did not record; %s",
        unplaced, unplaced == 1 ? "" : "s",
        lost > account->lost_by_hardware ? "its buffer was full, so record with a larger -m"
                                         : "the hardware dropped samples");
    tl_table_set affects = account->unplaced_tracepoints ? NULL : "sample";
    tl_loss loss = {TL_LAYER_KERNEL, TL_ALL_CPUS, unplaced, reason, affects};
    if (reason) tl_loss_add(im, loss, TL_NIL, TL_NIL);
    return lost;
}

int64_t tl_perf_report(tl_import *im, const tl_perf_account *account) {
    report_records(im, account);
    report_stats(im, account);
    if (account->records[TL_PERF_THROTTLE])
        tl_tally(im, "perf_throttled", TL_INFO, TL_NIL, account->records[TL_PERF_THROTTLE],
                 TL_HARMLESS);
    return report_loss(im, account);
}
