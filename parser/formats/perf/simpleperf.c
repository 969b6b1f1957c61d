/* simpleperf's sections and records, but for its symbols. */
#include "parser/formats/perf/simpleperf.h"

#include "parser/base/words.h"
#include "parser/formats/perf/events.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/subjects/profile/profiler.h"

#include <inttypes.h>

enum { FEATURE_FILE = 128, FEATURE_META_INFO = 129, FEATURE_FILE2 = 132 };

enum {
    FIRST_TYPE = 0x8000,
    KERNEL_SYMBOL = FIRST_TYPE + 1,
    SPLIT = FIRST_TYPE + 4,
    SPLIT_END = FIRST_TYPE + 5,
    EVENT_ID = FIRST_TYPE + 6,
    TRACING_DATA = FIRST_TYPE + 9,
};

static const char *const type_names[TL_SIMPLEPERF_RECORD_TYPES] = {
    NULL,        "KERNEL_SYMBOL",    "DSO",          "SYMBOL", "SPLIT", "SPLIT_END", "EVENT_ID",
    "CALLCHAIN", "UNWINDING_RESULT", "TRACING_DATA", "DEBUG",
};

enum { MISC_SWITCH_OUT = 1 << 13 };

static void destroy(void *block) {
    tl_simpleperf *own = block;
    tl_embedded_free(&own->embedded);
    tl_unref(own->runs.times.at);
    tl_unref(own->pieces.at);
}

static tl_simpleperf *own_of(tl_perf_scan *scan) {
    tl_perf *perf = scan->perf;
    if (!perf->simpleperf) perf->simpleperf = tl_new(scan->im->ctx, sizeof(tl_simpleperf), destroy);
    return perf->simpleperf;
}

/* Lines of NAME,TYPE,CONFIG, in no particular order. A name may have commas of its own. */
static void read_event_names(tl_perf_scan *scan, tl_str lines) {
    while (lines.len) {
        tl_str name = tl_str_cut(&lines, '\n');
        uint64_t numbers[2] = {0};
        bool sound = true;
        for (int i = 1; i >= 0 && sound; i--) {
            size_t end = name.len;
            while (name.len && tl_is_digit(name.at[name.len - 1])) name.len--;
            tl_str digits = {name.at + name.len, end - name.len};
            sound = tl_take_digits(&digits, 10, &numbers[i]) && tl_take_suffix(&name, TL_STR(","));
        }
        if (!sound || !name.len) continue;
        TL_EACH (event, &scan->perf->events)
            if (event->type == numbers[0] && event->config == numbers[1])
                event->name = tl_import_text(scan->im, name);
    }
}

/* The kernel's losses have LOST records. Those of simpleperf's own buffer are told only here. */
static int64_t lost_in_recorder(tl_str counts) {
    int64_t samples = tl_int_after(counts, TL_STR("userspace_lost_samples="), 0);
    int64_t others = tl_int_after(counts, TL_STR("userspace_lost_non_samples="), 0);
    return TL_MIN(TL_MAX(samples, 0), INT32_MAX) + TL_MIN(TL_MAX(others, 0), INT32_MAX);
}

static void read_fact(tl_perf_scan *scan, tl_simpleperf *own, tl_str key, tl_str value) {
    static const char *const kept[] = {
        "simpleperf_version",        "app_package_name", "app_type",     "android_version",
        "android_build_fingerprint", "product_props",    "trace_offcpu",
    };
    for (size_t i = 0; i < TL_COUNT(kept); i++)
        if (tl_str_equal(key, tl_str_of(kept[i]))) tl_metadata_text(scan->im, kept[i], value);
    if (tl_str_equal(key, TL_STR("event_type_info"))) read_event_names(scan, value);
    if (tl_str_equal(key, TL_STR("record_stat"))) own->lost_in_recorder = lost_in_recorder(value);
    if (tl_str_equal(key, TL_STR("trace_offcpu")))
        own->traces_off_cpu = tl_str_equal(value, TL_STR("true"));
}

static bool read_meta_info(tl_perf_scan *scan, tl_simpleperf *own, tl_perf_cursor c) {
    while (c.left) {
        tl_str key = tl_perf_text(c);
        tl_perf_take(&c, key.len + 1);
        if (!key.len) continue; /* padding */
        tl_str value = tl_perf_text(c);
        if (!tl_perf_take(&c, value.len + 1)) return false;
        read_fact(scan, own, key, value);
    }
    return true;
}

bool tl_simpleperf_has_feature(int feature) {
    return feature == FEATURE_FILE || feature == FEATURE_META_INFO || feature == FEATURE_FILE2;
}

bool tl_simpleperf_read_feature(tl_perf_scan *scan, int feature, tl_perf_cursor content) {
    tl_simpleperf *own = own_of(scan);
    if (!own) return true;
    if (feature == FEATURE_META_INFO) return read_meta_info(scan, own, content);
    return tl_embedded_read(scan->im, &own->embedded, content, feature == FEATURE_FILE2);
}

/* Older releases give their formats perf's type. perf's own record has them after its end. */
bool tl_simpleperf_owns(const tl_perf_record *record) {
    enum { LONGEST_OF_PERFS = 8 };
    if (record->type == TL_PERF_HEADER_TRACING_DATA) return record->body.left > LONGEST_OF_PERFS;
    return record->type > FIRST_TYPE && record->type < FIRST_TYPE + TL_SIMPLEPERF_RECORD_TYPES;
}

static bool read_formats(tl_perf_scan *scan, tl_perf_cursor text) {
    tl_ctx *ctx = scan->im->ctx;
    TL_AUTO tl_input *spool = tl_spool_new(ctx);
    return !text.overrun && spool && tl_spool_append(ctx, spool, text.at, text.left) &&
           tl_tracing_load(ctx, scan->perf->tracing, spool, 0, text.left);
}

/* The user's own file goes first. */
static bool read_kallsyms(tl_perf_scan *scan, tl_perf_cursor text) {
    if (text.overrun || scan->perf->kernel.kallsyms) return !text.overrun;
    TL_AUTO tl_kallsyms *kallsyms = tl_kallsyms_parse(scan->im->ctx, tl_perf_text(text));
    if (kallsyms && kallsyms->symbols.len) scan->perf->kernel.kallsyms = tl_ref(kallsyms);
    return true;
}

static bool read_ids(tl_perf_scan *scan, tl_perf_cursor body) {
    for (uint64_t count = tl_perf_u64(&body); count; count--) {
        uint64_t index = tl_perf_u64(&body), id = tl_perf_u64(&body);
        if (body.overrun || index >= scan->perf->events.len) return false;
        tl_map_put(scan->im->ctx, &scan->perf->event_of_id, id, (int32_t)index);
    }
    return !body.overrun;
}

static bool read_whole_record(tl_perf_scan *scan, uint32_t type, tl_perf_cursor body) {
    if (type == EVENT_ID) return read_ids(scan, body);
    if (type == KERNEL_SYMBOL) return read_kallsyms(scan, tl_perf_part(&body, tl_perf_u32(&body)));
    if (type == TRACING_DATA || type == TL_PERF_HEADER_TRACING_DATA)
        return read_formats(scan, tl_perf_part(&body, tl_perf_u32(&body)));
    return true;
}

/* The pieces begin with the long record's header, whose `misc` is the upper half of its size. */
static bool join_pieces(tl_perf_scan *scan, tl_simpleperf *own) {
    size_t len = own->pieces.len;
    tl_perf_cursor c = {own->pieces.at, len, scan->perf->big_endian};
    own->pieces.len = 0;
    uint32_t type = tl_perf_u32(&c), size = (uint32_t)tl_perf_u16(&c) << 16;
    size |= tl_perf_u16(&c);
    return !c.overrun && size == len && read_whole_record(scan, type, c);
}

bool tl_simpleperf_read_record(tl_perf_scan *scan, tl_perf_record record) {
    tl_simpleperf *own = own_of(scan);
    if (!own) return true;
    if (record.type > FIRST_TYPE) own->records[record.type - FIRST_TYPE]++;
    if (record.type == SPLIT_END) return join_pieces(scan, own);
    if (record.type != SPLIT) return read_whole_record(scan, record.type, record.body);

    size_t len = own->pieces.len + record.body.left;
    if (len > TL_MAX_PACKET || !record.body.left) return false;
    if (!TL_RESERVE(scan->im->ctx, &own->pieces, len)) return true;
    memcpy(own->pieces.at + own->pieces.len, record.body.at, record.body.left);
    own->pieces.len = len;
    return true;
}

void tl_simpleperf_note_sample(tl_perf_scan *scan, const tl_perf_sample *sample) {
    tl_simpleperf *own = scan->perf->simpleperf;
    if (own && own->traces_off_cpu)
        tl_runs_add(scan->im->ctx, &own->runs, sample->tid, sample->origin.ts);
}

void tl_simpleperf_note_other(tl_perf_scan *scan, const tl_perf_record *record,
                              tl_perf_origin origin) {
    tl_simpleperf *own = scan->perf->simpleperf;
    if (!own || !own->traces_off_cpu || record->misc & MISC_SWITCH_OUT) return;
    if (record->type == TL_PERF_SWITCH || record->type == TL_PERF_SWITCH_CPU_WIDE)
        tl_runs_add(scan->im->ctx, &own->runs, origin.tid, origin.ts);
}

static void report_records(tl_import *im, const tl_simpleperf *own) {
    for (int type = 1; type < TL_SIMPLEPERF_RECORD_TYPES; type++) {
        if (!own->records[type]) continue;
        tl_string_id name = tl_import_format(im, "SIMPLEPERF_%s", type_names[type]);
        tl_perf_record_row *row = tl_import_row(im, &tl_perf_records_table);
        if (row) *row = (tl_perf_record_row){own->records[type], name};
    }
}

static void report_loss(tl_perf_scan *scan, int64_t lost) {
    TL_AUTO char *reason = tl_format(scan->im->ctx,
                                     "simpleperf's own buffer was full, and lost %" PRId64
                                     " records; record with a larger --user-buffer-size",
                                     lost);
    tl_loss loss = {TL_LAYER_BUFFER, TL_ALL_CPUS, lost, reason,
                    tl_perf_fed_tables(scan->perf, NULL)};
    if (reason) tl_loss_add(scan->im, loss, TL_NIL, TL_NIL);
    scan->lost = TL_MIN(scan->lost, TL_MAX_TS) + lost;
}

void tl_simpleperf_finish(tl_perf_scan *scan) {
    tl_simpleperf *own = scan->perf->simpleperf;
    if (!own) return;
    tl_runs_sort(&own->runs);
    report_records(scan->im, own);
    if (own->lost_in_recorder) report_loss(scan, own->lost_in_recorder);
    /* The kernel's limit is not that of a stack which simpleperf unwound. */
    TL_EACH (event, &scan->perf->events)
        if (event->sample_type & TL_PERF_SAMPLE_STACK_USER) event->longest_chain = SIZE_MAX;
}

bool tl_simpleperf_is_off_cpu(const tl_import *im, const tl_perf_event *event) {
    const tl_simpleperf *own = tl_perf_of(im)->simpleperf;
    return own && own->traces_off_cpu &&
           tl_str_equal(tl_pool_get(im->recording->pool, event->name), TL_STR(TL_SWITCH_EVENT));
}

int64_t tl_simpleperf_period(const tl_import *im, const tl_perf_sample *sample) {
    if (!tl_simpleperf_is_off_cpu(im, sample->origin.event)) return sample->period;
    return tl_runs_wait(&tl_perf_of(im)->simpleperf->runs, sample->tid, sample->origin.ts);
}
