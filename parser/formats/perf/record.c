/* Samples and the ends of other records hold the fields that their event's `sample_type` asks for.
 */
#include "parser/formats/perf/record.h"

#include "parser/base/words.h"
#include "parser/formats/perf/abi.h"
#include "parser/formats/perf/events.h"

const tl_perf_type tl_perf_types[TL_PERF_TYPES] = {
    [1] = {"MMAP", 32},
    {"LOST", 16},
    {"COMM", 8},
    {"EXIT", 16},
    {"THROTTLE", 24},
    {"UNTHROTTLE", 24},
    {"FORK", 16},
    {"READ", 16},
    {"SAMPLE"},
    {"MMAP2", 64},
    {"AUX", 24},
    {"ITRACE_START", 8},
    {"LOST_SAMPLES", 8},
    {"SWITCH"},
    {"SWITCH_CPU_WIDE", 8},
    {"NAMESPACES", 16},
    {"KSYMBOL", 16},
    {"BPF_EVENT", 16},
    {"CGROUP", 8},
    {"TEXT_POKE", 12},
    {"AUX_OUTPUT_HW_ID", 8},
    {"CALLCHAIN_DEFERRED", 16},
    [64] = {"HEADER_ATTR", TL_PERF_FIRST_ATTR_SIZE},
    {"HEADER_EVENT_TYPE", 8},
    {"HEADER_TRACING_DATA", 4},
    {"HEADER_BUILD_ID", 28},
    {"FINISHED_ROUND"},
    {"ID_INDEX", 8},
    {"AUXTRACE_INFO"},
    {"AUXTRACE", 8},
    {"AUXTRACE_ERROR"},
    {"THREAD_MAP"},
    {"CPU_MAP"},
    {"STAT_CONFIG"},
    {"STAT"},
    {"STAT_ROUND"},
    {"EVENT_UPDATE", 16},
    {"TIME_CONV"},
    {"HEADER_FEATURE", 8},
    {"COMPRESSED"},
    {"FINISHED_INIT"},
    {"COMPRESSED2", 8},
};

/* perf gives the totals of --off-cpu times from this one on, so that they are sorted last. */
#define FIRST_TOTAL UINT64_C(0xFFFFFFFF00000000)

tl_perf_mode tl_perf_mode_of(uint16_t misc) {
    switch (misc & TL_PERF_MISC_MODE) {
    case TL_PERF_RECORD_MISC_KERNEL: return TL_PERF_KERNEL;
    case TL_PERF_RECORD_MISC_GUEST_KERNEL:
    case TL_PERF_RECORD_MISC_GUEST_USER: return TL_PERF_GUEST;
    default: return TL_PERF_USER;
    }
}

/* The size of those of `fields` that `set` has, at eight bytes each. */
static size_t size_of(uint64_t set, uint64_t fields) {
    size_t size = 0;
    for (set &= fields; set; set &= set - 1) size += 8;
    return size;
}

/* perf sees to it that every event has its id in the same place, so the first one tells where. */
static uint64_t sample_id(uint64_t fields, tl_perf_cursor body) {
    uint64_t before =
        TL_PERF_SAMPLE_IP | TL_PERF_SAMPLE_TID | TL_PERF_SAMPLE_TIME | TL_PERF_SAMPLE_ADDR;
    if (!(fields & (TL_PERF_SAMPLE_IDENTIFIER | TL_PERF_SAMPLE_ID))) return 0;
    if (!(fields & TL_PERF_SAMPLE_IDENTIFIER)) tl_perf_take(&body, size_of(fields, before));
    return tl_perf_u64(&body);
}

static uint64_t trailing_id(uint64_t fields, tl_perf_cursor body) {
    uint64_t after =
        fields & TL_PERF_SAMPLE_IDENTIFIER ? 0 : TL_PERF_SAMPLE_STREAM_ID | TL_PERF_SAMPLE_CPU;
    if (!(fields & (TL_PERF_SAMPLE_IDENTIFIER | TL_PERF_SAMPLE_ID))) return 0;
    tl_perf_take(&body, body.left - size_of(fields, after) - 8);
    return tl_perf_u64(&body);
}

/* Reads from the time to the CPU. perf writes -1 for either where it does not know. */
static inline tl_perf_fault read_time_and_cpu(uint64_t fields, tl_perf_cursor *c,
                                              tl_perf_origin *origin) {
    uint64_t ts = fields & TL_PERF_SAMPLE_TIME ? tl_perf_u64(c) : 0;
    origin->addr = fields & TL_PERF_SAMPLE_ADDR ? tl_perf_u64(c) : 0;
    tl_perf_take(c, size_of(fields, TL_PERF_SAMPLE_ID | TL_PERF_SAMPLE_STREAM_ID));
    uint32_t cpu = UINT32_MAX;
    if (fields & TL_PERF_SAMPLE_CPU) {
        cpu = tl_perf_u32(c);
        tl_perf_u32(c);
    }
    origin->is_total = ts >= FIRST_TOTAL && origin->event && tl_perf_is_bpf_output(origin->event);
    origin->ts = ts == UINT64_MAX || origin->is_total ? 0 : (int64_t)ts;
    origin->cpu = cpu < TL_MAX_CPUS ? (int16_t)cpu : TL_NIL16;
    if (origin->ts < 0 || origin->ts > TL_MAX_TS) return TL_PERF_BAD_TIME;
    return cpu < TL_MAX_CPUS || cpu == UINT32_MAX ? TL_PERF_SOUND : TL_PERF_BAD_CPU;
}

#define COUNTER_TIMES (TL_PERF_FORMAT_TOTAL_TIME_ENABLED | TL_PERF_FORMAT_TOTAL_TIME_RUNNING)

/* A group has its times before all its counters, and a lone counter has them after its value.
 * Without ids the values are of no use. */
static tl_perf_cursor read_counters(uint64_t format, tl_perf_cursor *c) {
    uint64_t count = 1, size = 8 + size_of(format, TL_PERF_FORMAT_ID | TL_PERF_FORMAT_LOST);
    if (format & TL_PERF_FORMAT_GROUP) {
        count = tl_perf_u64(c);
        tl_perf_take(c, size_of(format, COUNTER_TIMES));
    } else {
        size += size_of(format, COUNTER_TIMES);
    }
    tl_perf_cursor counters = tl_perf_part(c, count > c->left ? UINT64_MAX : count * size);
    return format & TL_PERF_FORMAT_ID ? counters : (tl_perf_cursor){0};
}

tl_perf_counter tl_perf_next_counter(const tl_perf_event *event, tl_perf_cursor *counters) {
    uint64_t format = event->read_format;
    tl_perf_counter counter = {.value = tl_perf_u64(counters)};
    if (!(format & TL_PERF_FORMAT_GROUP)) tl_perf_take(counters, size_of(format, COUNTER_TIMES));
    counter.id = tl_perf_u64(counters);
    tl_perf_take(counters, size_of(format, TL_PERF_FORMAT_LOST));
    return counter;
}

static tl_perf_cursor read_branches(uint64_t type, tl_perf_cursor *c) {
    uint64_t count = tl_perf_u64(c);
    count = TL_MIN(count, c->left);
    tl_perf_take(c, size_of(type, TL_PERF_SAMPLE_BRANCH_HW_INDEX));
    tl_perf_cursor branches = tl_perf_part(c, count * TL_PERF_BRANCH_SIZE);
    tl_perf_take(c, count * size_of(type, TL_PERF_SAMPLE_BRANCH_COUNTERS));
    return type & TL_PERF_SAMPLE_BRANCH_CALL_STACK ? branches : (tl_perf_cursor){0};
}

/* These fields give only callers, so a fault in them costs only those. A thread of the kernel has
 * no registers here. A dump has a fixed size, and is followed by how much of it is used. */
static void read_user_state(const tl_perf_event *event, tl_perf_cursor c, tl_perf_sample *sample) {
    uint64_t fields = event->sample_type;
    if (fields & TL_PERF_SAMPLE_BRANCH_STACK)
        sample->branches = read_branches(event->branch_sample_type, &c);
    if (!(fields & TL_PERF_SAMPLE_REGS_USER)) return;
    uint64_t abi = tl_perf_u64(&c);
    if (abi == TL_PERF_SAMPLE_REGS_ABI_NONE && !c.overrun) return;
    sample->has_dump = fields & TL_PERF_SAMPLE_STACK_USER;
    if (abi != TL_PERF_SAMPLE_REGS_ABI_64 && abi != TL_PERF_SAMPLE_REGS_ABI_32) return;
    tl_perf_cursor registers = tl_perf_part(&c, size_of(event->user_registers, UINT64_MAX));
    if (abi == TL_PERF_SAMPLE_REGS_ABI_64) sample->registers = registers;
    if (!sample->has_dump) return;
    sample->dump = tl_perf_part(&c, tl_perf_u64(&c));
    uint64_t used = tl_perf_u64(&c);
    sample->dump.left = TL_MIN(sample->dump.left, used);
}

bool tl_perf_parse_off_cpu(tl_perf_sample *sample) {
    tl_perf_cursor c = sample->raw;
    sample->mode = TL_PERF_USER;
    sample->pid = (int32_t)tl_perf_u32(&c);
    sample->tid = (int32_t)tl_perf_u32(&c);
    sample->period = (int64_t)tl_perf_u64(&c);
    uint64_t depth = tl_perf_u64(&c);
    sample->chain = tl_perf_part(&c, depth > c.left ? UINT64_MAX : depth * 8);
    tl_perf_cursor first = sample->chain;
    tl_perf_u64(&first); /* the marker of the user half */
    sample->ip = first.left ? (int64_t)tl_perf_u64(&first) : TL_NIL;
    return !c.overrun && (uint64_t)sample->period <= TL_MAX_TS;
}

static tl_perf_fault read_chain_and_raw(uint64_t fields, tl_perf_cursor *c,
                                        tl_perf_sample *sample) {
    uint64_t depth = fields & TL_PERF_SAMPLE_CALLCHAIN ? tl_perf_u64(c) : 0;
    if (depth > c->left / 8) return TL_PERF_LONG_CHAIN;
    sample->chain = tl_perf_part(c, depth * 8);
    sample->raw = tl_perf_part(c, fields & TL_PERF_SAMPLE_RAW ? tl_perf_u32(c) : 0);
    return c->overrun ? TL_PERF_TOO_SHORT : TL_PERF_SOUND;
}

tl_perf_fault tl_perf_parse_sample(const tl_perf *perf, const tl_perf_record *record,
                                   tl_perf_sample *sample) {
    tl_perf_cursor c = record->body;
    uint64_t id = perf->events.len > 1 ? sample_id(perf->events.at->sample_type, c) : 0;
    tl_perf_event *event = sample->origin.event = tl_perf_event_of(perf, id);
    if (!event) return TL_PERF_UNKNOWN_ID;

    uint64_t fields = event->sample_type;
    tl_perf_take(&c, size_of(fields, TL_PERF_SAMPLE_IDENTIFIER));
    sample->mode = tl_perf_mode_of(record->misc);
    sample->ip = fields & TL_PERF_SAMPLE_IP ? (int64_t)tl_perf_u64(&c) : TL_NIL;
    sample->pid = fields & TL_PERF_SAMPLE_TID ? (int32_t)tl_perf_u32(&c) : -1;
    sample->tid = fields & TL_PERF_SAMPLE_TID ? (int32_t)tl_perf_u32(&c) : -1;
    tl_perf_fault fault = read_time_and_cpu(fields, &c, &sample->origin);
    uint64_t fixed_period = event->is_frequency ? 1 : event->period;
    sample->period = (int64_t)(fields & TL_PERF_SAMPLE_PERIOD ? tl_perf_u64(&c) : fixed_period);
    if (!fault && (uint64_t)sample->period > TL_MAX_TS) return TL_PERF_BAD_PERIOD;
    if (fault) return fault;
    sample->counters = sample->branches = sample->registers = sample->dump = (tl_perf_cursor){0};
    sample->has_dump = false;
    if (fields & TL_PERF_SAMPLE_READ) sample->counters = read_counters(event->read_format, &c);
    fault = read_chain_and_raw(fields, &c, sample);
    if (!fault) read_user_state(event, c, sample);
    return fault;
}

tl_perf_fault tl_perf_parse_origin(const tl_perf *perf, tl_perf_record *record,
                                   tl_perf_origin *origin) {
    tl_perf_event *first = tl_perf_event_of(perf, 0);
    *origin = (tl_perf_origin){first, .cpu = TL_NIL16, .pid = -1, .tid = -1};
    if (!first || !first->sample_id_all) return TL_PERF_SOUND;

    origin->event = tl_perf_event_of(perf, trailing_id(first->sample_type, record->body));
    uint64_t fields = (origin->event ? origin->event : first)->sample_type &
                      (TL_PERF_SAMPLE_TID | TL_PERF_SAMPLE_TIME | TL_PERF_SAMPLE_ID |
                       TL_PERF_SAMPLE_STREAM_ID | TL_PERF_SAMPLE_CPU | TL_PERF_SAMPLE_IDENTIFIER);
    size_t size = size_of(fields, fields);
    if (record->body.left < size + tl_perf_types[record->type].least_size) return TL_PERF_TOO_SHORT;
    tl_perf_cursor end = record->body;
    record->body = tl_perf_part(&end, end.left - size);
    if (fields & TL_PERF_SAMPLE_TID) {
        origin->pid = (int32_t)tl_perf_u32(&end);
        origin->tid = (int32_t)tl_perf_u32(&end);
    }
    return read_time_and_cpu(fields, &end, origin);
}

/* MMAP2 has a device and inode, or in their place a build id. */
static tl_build_id read_build_id(tl_perf_cursor *body, uint16_t misc) {
    tl_build_id id = {0};
    const uint8_t *bytes = tl_perf_take(body, 24);
    if (!bytes || !(misc & TL_PERF_MISC_MMAP_BUILD_ID)) return id;
    id.len = TL_MIN(bytes[0], sizeof id.bytes);
    memcpy(id.bytes, bytes + 4, id.len);
    return id;
}

bool tl_perf_parse_mmap(const tl_perf_record *record, tl_perf_mmap *mmap) {
    if (record->type != TL_PERF_MMAP && record->type != TL_PERF_MMAP2) return false;
    tl_perf_cursor body = record->body;
    *mmap = (tl_perf_mmap){.pid = (int32_t)tl_perf_u32(&body)};
    tl_perf_u32(&body); /* the thread */
    mmap->start = tl_perf_u64(&body);
    if (__builtin_add_overflow(mmap->start, tl_perf_u64(&body), &mmap->end)) mmap->end = UINT64_MAX;
    mmap->offset = tl_perf_u64(&body);
    if (record->type == TL_PERF_MMAP2) {
        mmap->build_id = read_build_id(&body, record->misc);
        mmap->protection = tl_perf_u32(&body);
        tl_perf_u32(&body); /* flags */
    }
    mmap->name = tl_perf_text(body);

    tl_str rest = mmap->name;
    if (mmap->pid == TL_KERNEL_PID && tl_take(&rest, TL_STR(TL_PERF_KERNEL_NAME))) {
        mmap->name = TL_STR(TL_PERF_KERNEL_NAME);
        mmap->anchor = rest;
        if (!mmap->end) mmap->end = UINT64_MAX; /* kptr_restrict hid where it is */
    }
    return tl_perf_mode_of(record->misc) != TL_PERF_GUEST;
}
