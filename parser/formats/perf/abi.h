/* The constants of the kernel's perf_event interface that perf.data files hold. Each is that of
 * <linux/perf_event.h> without TL_, which other systems lack. Record types are in record.h. */
#ifndef TL_FORMATS_PERF_ABI_H
#define TL_FORMATS_PERF_ABI_H

#include <stdint.h>

/* An event's `type`. */
enum {
    TL_PERF_TYPE_HARDWARE = 0,
    TL_PERF_TYPE_SOFTWARE = 1,
    TL_PERF_TYPE_TRACEPOINT = 2,
    TL_PERF_TYPE_HW_CACHE = 3,
    TL_PERF_TYPE_RAW = 4,
};

/* Bits of `sample_type`: the fields that each sample has. */
enum {
    TL_PERF_SAMPLE_IP = 1 << 0,
    TL_PERF_SAMPLE_TID = 1 << 1,
    TL_PERF_SAMPLE_TIME = 1 << 2,
    TL_PERF_SAMPLE_ADDR = 1 << 3,
    TL_PERF_SAMPLE_READ = 1 << 4,
    TL_PERF_SAMPLE_CALLCHAIN = 1 << 5,
    TL_PERF_SAMPLE_ID = 1 << 6,
    TL_PERF_SAMPLE_CPU = 1 << 7,
    TL_PERF_SAMPLE_PERIOD = 1 << 8,
    TL_PERF_SAMPLE_STREAM_ID = 1 << 9,
    TL_PERF_SAMPLE_RAW = 1 << 10,
    TL_PERF_SAMPLE_BRANCH_STACK = 1 << 11,
    TL_PERF_SAMPLE_REGS_USER = 1 << 12,
    TL_PERF_SAMPLE_STACK_USER = 1 << 13,
    TL_PERF_SAMPLE_IDENTIFIER = 1 << 16,
};

/* The `config` of the software event that BPF programs write to. */
enum { TL_PERF_COUNT_SW_BPF_OUTPUT = 10 };

/* Bits of `branch_sample_type`. */
enum {
    TL_PERF_SAMPLE_BRANCH_CALL_STACK = 1 << 11,
    TL_PERF_SAMPLE_BRANCH_HW_INDEX = 1 << 17,
    TL_PERF_SAMPLE_BRANCH_COUNTERS = 1 << 19,
};

/* Whose registers a sample has. */
enum { TL_PERF_SAMPLE_REGS_ABI_NONE, TL_PERF_SAMPLE_REGS_ABI_32, TL_PERF_SAMPLE_REGS_ABI_64 };

/* Bits of `read_format`. */
enum {
    TL_PERF_FORMAT_TOTAL_TIME_ENABLED = 1 << 0,
    TL_PERF_FORMAT_TOTAL_TIME_RUNNING = 1 << 1,
    TL_PERF_FORMAT_ID = 1 << 2,
    TL_PERF_FORMAT_GROUP = 1 << 3,
    TL_PERF_FORMAT_LOST = 1 << 4,
};

/* The CPU's mode, in the lowest bits of a record's `misc`. */
enum {
    TL_PERF_RECORD_MISC_KERNEL = 1,
    TL_PERF_RECORD_MISC_GUEST_KERNEL = 4,
    TL_PERF_RECORD_MISC_GUEST_USER = 5,
};

/* In a call chain, these say whose the following addresses are. All are MAX or above. */
#define TL_PERF_CONTEXT_HV ((uint64_t)-32)
#define TL_PERF_CONTEXT_KERNEL ((uint64_t)-128)
#define TL_PERF_CONTEXT_USER ((uint64_t)-512)
#define TL_PERF_CONTEXT_USER_DEFERRED ((uint64_t)-640) /* a cookie follows, not addresses */
#define TL_PERF_CONTEXT_MAX ((uint64_t)-4095)

#endif
