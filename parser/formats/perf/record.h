/* The layouts of records. */
#ifndef TL_FORMATS_PERF_RECORD_H
#define TL_FORMATS_PERF_RECORD_H

#include "parser/formats/perf/perf.h"

/* The types that the reader acts on. Those from 64 are perf's own, and the rest the kernel's. */
enum {
    TL_PERF_MMAP = 1,
    TL_PERF_LOST = 2,
    TL_PERF_COMM = 3,
    TL_PERF_EXIT = 4,
    TL_PERF_THROTTLE = 5,
    TL_PERF_FORK = 7,
    TL_PERF_SAMPLE = 9,
    TL_PERF_MMAP2 = 10,
    TL_PERF_AUX = 11,
    TL_PERF_LOST_SAMPLES = 13,
    TL_PERF_SWITCH = 14,
    TL_PERF_SWITCH_CPU_WIDE = 15,
    TL_PERF_KSYMBOL = 17,
    TL_PERF_CALLCHAIN_DEFERRED = 22,
    TL_PERF_HEADER_ATTR = 64,
    TL_PERF_HEADER_TRACING_DATA = 66,
    TL_PERF_HEADER_BUILD_ID = 67,
    TL_PERF_AUXTRACE = 71,
    TL_PERF_AUXTRACE_ERROR = 72,
    TL_PERF_EVENT_UPDATE = 78,
    TL_PERF_HEADER_FEATURE = 80,
    TL_PERF_COMPRESSED = 81,
    TL_PERF_COMPRESSED2 = 83,
    TL_PERF_TYPES,
};

/* Bits of `misc`, whose meaning depends on the type. */
enum {
    TL_PERF_MISC_MODE = 7,
    TL_PERF_MISC_MAP_TIMEOUT = 1 << 12,
    TL_PERF_MISC_FORK_WITHOUT_MAPS = 1 << 13,
    TL_PERF_MISC_MMAP_BUILD_ID = 1 << 14,
    TL_PERF_MISC_BUILD_ID_SIZE = 1 << 15,
    TL_PERF_MISC_DROPPED_BY_BPF = 1 << 15,
};

enum { TL_PERF_HEADER_SIZE = 8, TL_PERF_BRANCH_SIZE = 24 };

typedef struct {
    const char *name;
    uint16_t least_size; /* of its body */
} tl_perf_type;

extern const tl_perf_type tl_perf_types[TL_PERF_TYPES];

static inline bool tl_perf_type_known(uint32_t type) {
    return type < TL_PERF_TYPES && tl_perf_types[type].name;
}

typedef struct {
    uint32_t type;
    uint16_t misc, size;
    tl_perf_cursor body; /* `overrun` if the size is too small or passes the end */
} tl_perf_record;

static inline tl_perf_record tl_perf_next_record(tl_perf_cursor *c) {
    tl_perf_record record = {.type = tl_perf_u32(c)};
    record.misc = tl_perf_u16(c);
    record.size = tl_perf_u16(c);
    record.body = tl_perf_part(c, (uint64_t)record.size - TL_PERF_HEADER_SIZE);
    return record;
}

/* Whose address space an address is in. */
typedef enum { TL_PERF_USER, TL_PERF_KERNEL, TL_PERF_GUEST } tl_perf_mode;

tl_perf_mode tl_perf_mode_of(uint16_t misc);

/* Whose a record is, and when and where it was written. */
typedef struct {
    tl_perf_event *event; /* NULL if no event owns its id */
    int64_t ts;           /* 0 if not recorded */
    uint64_t addr;        /* of the data that a sample touched; 0 if not recorded */
    int16_t cpu;          /* or TL_NIL16 */
    bool is_total;        /* --off-cpu summed it over the recording, so it has no time */
    int32_t pid, tid; /* of a record that is no sample; -1 if not recorded, and for a dying task */
} tl_perf_origin;

typedef struct {
    tl_perf_record record;
    tl_perf_origin origin;
} tl_perf_placed_record;

typedef struct {
    tl_perf_origin origin;
    tl_perf_mode mode;
    int32_t pid, tid;   /* -1 if not recorded, and for a dying task */
    int64_t ip, period; /* the first is TL_NIL if not recorded */
    tl_perf_cursor chain, raw;
    tl_perf_cursor counters;        /* their values with their ids; see tl_perf_next_counter */
    tl_perf_cursor branches;        /* only if they are a call stack */
    tl_perf_cursor registers, dump; /* of a 64-bit program */
    bool has_dump;                  /* it should have those two, even if they are unusable */
} tl_perf_sample;

typedef enum {
    TL_PERF_SOUND,
    TL_PERF_UNKNOWN_ID,
    TL_PERF_LONG_CHAIN, /* the fields before the chain are good */
    TL_PERF_TOO_SHORT,
    TL_PERF_BAD_TIME,
    TL_PERF_BAD_PERIOD,
    TL_PERF_BAD_CPU,
} tl_perf_fault;

tl_perf_fault tl_perf_parse_sample(const tl_perf *perf, const tl_perf_record *record,
                                   tl_perf_sample *sample);

/* Replaces the fields of a sample of an event that `is_off_cpu` by those in its raw data. False if
 * that is malformed. */
bool tl_perf_parse_off_cpu(tl_perf_sample *sample);

typedef struct {
    uint64_t value, id;
} tl_perf_counter;

tl_perf_counter tl_perf_next_counter(const tl_perf_event *event, tl_perf_cursor *counters);

/* Reads the end of any other record of the kernel's, and takes that off its body. */
tl_perf_fault tl_perf_parse_origin(const tl_perf *perf, tl_perf_record *record,
                                   tl_perf_origin *origin);

#define TL_PERF_KERNEL_NAME "[kernel.kallsyms]"

typedef struct {
    int32_t pid;
    uint64_t start, end;
    uint64_t offset; /* of `start` in the file; for the kernel, the address of `anchor` */
    tl_str name;
    tl_str anchor;        /* the kernel's own mapping names a symbol, such as `_text` */
    tl_build_id build_id; /* if the record itself has one */
    uint32_t protection;  /* likewise */
} tl_perf_mmap;

/* Reads an MMAP or MMAP2 that has had its end taken off. False for any other record, and for a
 * mapping inside a virtual machine. */
bool tl_perf_parse_mmap(const tl_perf_record *record, tl_perf_mmap *mmap);

#endif
