/* perf's accounting of a recording, and what it says of loss. */
#ifndef TL_FORMATS_PERF_ACCOUNT_H
#define TL_FORMATS_PERF_ACCOUNT_H

#include "parser/formats/perf/record.h"

/* A zeroed one is empty. Sums stop at the largest integer. */
typedef struct {
    int64_t records[TL_PERF_TYPES]; /* by type; the unknown ones are under 0 */
    int64_t samples;                /* that were kept */

    /* perf's events_stats, under its names. */
    int64_t total_lost, total_lost_samples, total_dropped_samples;
    int64_t total_aux_lost, total_aux_partial, total_aux_collision;
    int64_t nr_invalid_chains, total_invalid_chains, nr_unknown_id, nr_unprocessable_samples;
    int64_t nr_proc_map_timeout;

    int64_t lost_in_summary, lost_by_hardware; /* the two parts of total_lost_samples */
    int64_t unplaced;                          /* lost on a CPU or at a time that is not recorded */
    bool unplaced_tracepoints;                 /* may be among those, or in the summary */
    int64_t last_ts[TL_MAX_CPUS];
} tl_perf_account;

/* Records of the kernel's come in the order of the file, which on one CPU is that of time. */
void tl_perf_count_sample(tl_perf_account *account, const tl_perf_sample *sample,
                          tl_perf_fault fault);
void tl_perf_count_other(tl_import *im, tl_perf_account *account, tl_perf_record record,
                         tl_perf_origin origin);

/* Fills `perf_records` and perf_stats, and adds the remaining loss and the warnings. Returns how
 * many events were lost. */
int64_t tl_perf_report(tl_import *im, const tl_perf_account *account);

#endif
