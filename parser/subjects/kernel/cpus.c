/* CPUs and their clusters. */
#include "parser/subjects/kernel/cpus.h"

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
    for (size_t i = 0; i < count; i++)
        sizes[i] = capacities ? cpus[i].capacity : frequencies ? top_frequency(&cpus[i]) : 0;
}

static void rank(const int64_t *sizes, size_t count, int16_t *ranks) {
    int64_t below = -1;
    for (int16_t next = 0;; next++) {
        int64_t least = INT64_MAX;
        for (size_t i = 0; i < count; i++)
            if (sizes[i] > below) least = TL_MIN(least, sizes[i]), ranks[i] = next;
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
    im->rows[TL_TABLE_CPU].len = im->rows[TL_TABLE_CPU_FREQUENCIES].len = 0;
    for (int16_t cpu = 0; (size_t)cpu < count; cpu++) {
        if (!same_frequencies(&cpus[cpu], &cpus[leader])) leader = cpu;
        tl_cpu_row *row = tl_import_row(im, TL_TABLE_CPU);
        if (row)
            *row = (tl_cpu_row){cpus[cpu].capacity, tl_import_text(im, cpus[cpu].processor), cpu,
                                clusters[cpu], leader};
        for (size_t i = 0; i < cpus[cpu].frequency_count; i++) {
            tl_cpu_frequency_row *frequency = tl_import_row(im, TL_TABLE_CPU_FREQUENCIES);
            if (frequency) *frequency = (tl_cpu_frequency_row){cpus[cpu].frequencies[i], cpu};
        }
    }
}

static bool traced(const tl_cpu *cpu) {
    return cpu->last_ts != TL_NIL || cpu->lost || cpu->sampled;
}

void tl_cpus_finish(tl_import *im) {
    for (size_t cpu = im->rows[TL_TABLE_CPU].len; cpu < TL_MAX_CPUS; cpu++) {
        tl_cpu_row *row = traced(&im->cpus[cpu]) ? tl_import_row(im, TL_TABLE_CPU) : NULL;
        if (row) *row = (tl_cpu_row){TL_NIL, TL_NO_STRING, (int16_t)cpu, 0, TL_NIL16};
    }
}

int tl_cpus_traced(const tl_import *im) {
    int count = 0;
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++) count += traced(&im->cpus[cpu]);
    return count;
}
