/* CPUs and their clusters. */
#include "parser/subjects/kernel/cpus.h"

#define TL_ROW tl_cpu_row
static const tl_column_def cpu_columns[] = {
    TL_ID_COLUMN(cpu, "Its number"),
    TL_ID_COLUMN(cluster_id, "Rank by capacity, else by top frequency; 0 is the smallest"),
    TL_TEXT_COLUMN(processor, "Its model"),
    TL_INT_COLUMN(capacity, "", "The scheduler's measure of its speed, up to 1024"),
    TL_ID_COLUMN(time_in_state_cpu_id, "The CPU under which `time_in_state` counts its time"),
    TL_ID_COLUMN(lead_in_utid,
                 "The thread that ran before its first switch, if known and nothing was lost"),
    TL_INT_COLUMN(lead_in_ts, "ts", "From when that is inferred: the trace's first switch"),
    TL_INT_COLUMN(lead_in_dur, "ns", "From then until its own first switch"),
    {0},
};
#undef TL_ROW

tl_table_def tl_cpu_table = {
    .name = "cpu",
    .doc = "Each CPU that the trace describes or has events from.",
    .row_size = sizeof(tl_cpu_row),
    .columns = cpu_columns,
    .built = TL_WITH_THE_LOAD,
};

typedef struct {
    int64_t freq;
    int16_t cpu;
} tl_cpu_frequency_row;

#define TL_ROW tl_cpu_frequency_row
static const tl_column_def cpu_frequency_columns[] = {
    TL_ID_COLUMN(cpu, "The CPU"),
    TL_INT_COLUMN(freq, "kHz", "A frequency that it supports"),
    {0},
};
#undef TL_ROW

static tl_table_def tl_cpu_frequency_table = {
    .name = "cpu_available_frequencies",
    .doc = "The frequencies at which each CPU can run.",
    .row_size = sizeof(tl_cpu_frequency_row),
    .columns = cpu_frequency_columns,
    .built = TL_WITH_THE_LOAD,
};

static int64_t top_frequency(const tl_cpu_description *cpu) {
    int64_t top = TL_NIL;
    for (size_t i = 0; i < cpu->frequency_count; i++)
        if (top == TL_NIL || cpu->frequencies[i] > top) top = cpu->frequencies[i];
    return top;
}

/* What clusters are ranked by: capacities if every CPU has one, else top frequencies, else 0. */
static void measure(const tl_cpu_description *cpus, size_t count, int64_t *sizes) {
    bool capacities = true, frequencies = true;
    for (size_t i = 0; i < count; i++) {
        capacities &= cpus[i].capacity != TL_NIL;
        frequencies &= cpus[i].frequency_count > 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (capacities)
            sizes[i] = cpus[i].capacity;
        else
            sizes[i] = frequencies ? top_frequency(&cpus[i]) : 0;
    }
}

static void rank(const int64_t *sizes, size_t count, int16_t *ranks) {
    int64_t below = -1;
    for (int16_t next = 0;; next++) {
        int64_t least = INT64_MAX;
        for (size_t i = 0; i < count; i++)
            if (sizes[i] > below) {
                least = TL_MIN(least, sizes[i]);
                ranks[i] = next;
            }
        if (least == INT64_MAX) return;
        below = least;
    }
}

static bool same_frequencies(const tl_cpu_description *a, const tl_cpu_description *b) {
    return a->frequency_count == b->frequency_count &&
           (!a->frequency_count ||
            memcmp(a->frequencies, b->frequencies, a->frequency_count * sizeof(uint32_t)) == 0);
}

void tl_cpus_describe(tl_import *im, const tl_cpu_description *cpus, size_t count) {
    int64_t sizes[TL_MAX_CPUS];
    int16_t clusters[TL_MAX_CPUS] = {0}, leader = 0;
    measure(cpus, count, sizes);
    rank(sizes, count, clusters);
    tl_import_rows(im, &tl_cpu_table)->len = 0;
    tl_import_rows(im, &tl_cpu_frequency_table)->len = 0;
    for (int16_t cpu = 0; (size_t)cpu < count; cpu++) {
        if (!same_frequencies(&cpus[cpu], &cpus[leader])) leader = cpu;
        tl_cpu_row *row = tl_import_row(im, &tl_cpu_table);
        if (row)
            *row = (tl_cpu_row){cpus[cpu].capacity, tl_import_text(im, cpus[cpu].processor), cpu,
                                clusters[cpu], leader};
        for (size_t i = 0; i < cpus[cpu].frequency_count; i++) {
            tl_cpu_frequency_row *frequency = tl_import_row(im, &tl_cpu_frequency_table);
            if (frequency) *frequency = (tl_cpu_frequency_row){cpus[cpu].frequencies[i], cpu};
        }
    }
}

/* Adds the CPUs that only have events. */
static void finish(tl_import *im, void *state) {
    (void)state;
    for (size_t cpu = tl_import_len(im, &tl_cpu_table); cpu < TL_MAX_CPUS; cpu++) {
        tl_cpu_row *row =
            tl_cpu_is_traced(&im->cpus[cpu]) ? tl_import_row(im, &tl_cpu_table) : NULL;
        if (row) *row = (tl_cpu_row){TL_NIL, TL_NO_STRING, (int16_t)cpu, 0, TL_NIL16};
    }
}

static const tl_recipe recipes[] = {
    {"cpu", .config = {{"linux.system_info"}}},
    {"cpu_available_frequencies", .config = {{"linux.system_info"}}},
    {0},
};

tl_subject tl_cpus_subject = {
    .name = "cpus",
    .tables = TL_TABLES(&tl_cpu_table, &tl_cpu_frequency_table),
    .recipes = recipes,
    .finish = finish,
};
