/* The features: what perf noted of the machine, the events and the mapped files. */
#include "parser/base/words.h"
#include "parser/formats/perf/events.h"
#include "parser/formats/perf/overwrite.h"
#include "parser/formats/perf/record.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"

#include <stdio.h>

typedef struct {
    bool (*read)(tl_perf_scan *scan, const char *key, tl_perf_cursor *c); /* false if malformed */
    const char *key;                                                      /* in trace.metadata */
} feature_def;

static bool read_text(tl_perf_scan *scan, const char *key, tl_perf_cursor *c) {
    tl_str text = tl_perf_string(c);
    if (text.len) tl_metadata_text(scan->im, key, text);
    return true;
}

static bool read_hostname(tl_perf_scan *scan, const char *key, tl_perf_cursor *c) {
    tl_perf_cursor again = *c;
    scan->perf->hostname = tl_import_text(scan->im, tl_perf_string(&again));
    return read_text(scan, key, c);
}

static bool read_release(tl_perf_scan *scan, const char *key, tl_perf_cursor *c) {
    tl_metadata_text(scan->im, "system_name", TL_STR("Linux"));
    tl_perf_cursor again = *c;
    scan->perf->release = tl_import_text(scan->im, tl_perf_string(&again));
    return read_text(scan, key, c);
}

static bool read_machine(tl_perf_scan *scan, const char *key, tl_perf_cursor *c) {
    tl_recording *recording = scan->im->recording;
    tl_perf_cursor again = *c;
    tl_str machine = tl_perf_string(&again);
    snprintf(recording->machine, sizeof recording->machine, "%.*s", TL_STR_ARGS(machine));
    return read_text(scan, key, c);
}

static bool read_cpu_count(tl_perf_scan *scan, const char *key, tl_perf_cursor *c) {
    tl_perf_u32(c); /* those that exist; then those that are online */
    uint32_t online = tl_perf_u32(c);
    if (online) tl_metadata_int(scan->im, key, online);
    return true;
}

static bool read_memory_size(tl_perf_scan *scan, const char *key, tl_perf_cursor *c) {
    uint64_t kib = tl_perf_u64(c);
    if (kib) tl_metadata_int(scan->im, key, (int64_t)(kib << 10));
    return true;
}

/* Joins perf's list of words in `line`, which has room for all of the cursor's bytes. */
static bool join_words(tl_perf_cursor c, char *line, size_t *len) {
    for (uint32_t words = tl_perf_u32(&c); words; words--) {
        tl_str word = tl_perf_string(&c);
        if (c.overrun) return false;
        if (*len) line[(*len)++] = ' ';
        memcpy(line + *len, word.at, word.len);
        *len += word.len;
    }
    return !c.overrun;
}

/* OpenHarmony's hiperf writes one string in place of the list. */
static bool read_command_line(tl_perf_scan *scan, const char *key, tl_perf_cursor *c) {
    TL_AUTO char *joined = tl_array(scan->im->ctx, c->left, 1);
    if (!joined) return true;
    tl_str line = {joined, 0};
    if (!join_words(*c, joined, &line.len)) line = tl_perf_string(c);
    if (c->overrun) return false;
    if (!line.len) return true;
    tl_metadata_text(scan->im, key, line);
    tl_perf_rings_read_command(&scan->rings, line);
    return true;
}

/* An event is known by its first id or, if it has none, by its place in the list. */
static bool read_event_names(tl_perf_scan *scan, const char *key, tl_perf_cursor *c) {
    (void)key;
    tl_perf *perf = scan->perf;
    uint32_t count = tl_perf_u32(c), attr_size = tl_perf_u32(c);
    for (uint32_t i = 0; i < count; i++) {
        tl_perf_take(c, attr_size);
        uint32_t id_count = tl_perf_u32(c);
        tl_str name = tl_perf_string(c);
        tl_perf_cursor ids = tl_perf_part(c, (uint64_t)id_count * 8);
        if (c->overrun) return false;
        size_t index = id_count ? tl_map_get(&perf->event_of_id, tl_perf_u64(&ids), i) : (int64_t)i;
        if (index < perf->events.len && name.len)
            perf->events.at[index].name = tl_import_text(scan->im, name);
    }
    return true;
}

void tl_perf_read_build_id(tl_perf_scan *scan, uint16_t misc, tl_perf_cursor body) {
    tl_perf *perf = scan->perf;
    tl_build_id id = {.len = sizeof id.bytes};
    tl_perf_u32(&body); /* the pid of the machine */
    const uint8_t *bytes = tl_perf_take(&body, 24);
    if (!bytes || tl_perf_mode_of(misc) == TL_PERF_GUEST) return;
    if (misc & TL_PERF_MISC_BUILD_ID_SIZE) id.len = TL_MIN(bytes[sizeof id.bytes], id.len);
    memcpy(id.bytes, bytes, id.len);
    tl_string_id name = tl_import_text(scan->im, tl_perf_text(body));
    if (TL_PUSH(scan->im->ctx, &perf->build_ids, id))
        tl_map_put(scan->im->ctx, &perf->build_id_of_name, name, (int32_t)perf->build_ids.len - 1);
}

tl_build_id tl_perf_build_id(const tl_perf *perf, tl_string_id name, tl_build_id own) {
    int32_t listed = tl_map_get(&perf->build_id_of_name, name, -1);
    return own.len || listed < 0 ? own : perf->build_ids.at[listed];
}

static bool read_build_ids(tl_perf_scan *scan, const char *key, tl_perf_cursor *c) {
    (void)key;
    while (c->left) {
        tl_perf_record entry = tl_perf_next_record(c);
        tl_perf_read_build_id(scan, entry.misc, entry.body);
    }
    return true;
}

static bool warn_of_folder(tl_perf_scan *scan, const char *key, tl_perf_cursor *c) {
    (void)key;
    bool is_one_file = tl_perf_u64(c) == 0; /* the version of the layout */
    if (is_one_file || scan->has_thread_files) return true;
    TL_EACH (event, &scan->perf->events)
        if (event->samples) return true; /* it has been joined */
    tl_damage(scan->im, TL_NIL,
              "this is the file `data` of a folder that `perf record --threads` wrote, and the "
              "samples are in the others; give the whole folder");
    return true;
}

static bool read_cpu_capabilities(tl_perf_scan *scan, const char *key, tl_perf_cursor *c) {
    (void)key;
    for (uint32_t count = tl_perf_u32(c); count && !c->overrun; count--) {
        tl_str name = tl_perf_string(c), value = tl_perf_string(c);
        uint64_t depth;
        if (tl_str_equal(name, TL_STR("branches")) && tl_take_digits(&value, 10, &depth) && depth)
            scan->perf->branch_depth = depth;
    }
    return true;
}

static const feature_def features[] = {
    [2] = {read_build_ids},
    [3] = {read_hostname, "hostname"},
    [4] = {read_release, "system_release"},
    [5] = {read_text, "perf_version"},
    [6] = {read_machine, "system_machine"},
    [7] = {read_cpu_count, "cpus_online"},
    [8] = {read_text, "cpu_model"},
    [10] = {read_memory_size, "system_ram_bytes"},
    [11] = {read_command_line, "perf_cmdline"},
    [12] = {read_event_names},
    [24] = {warn_of_folder},
    [28] = {read_cpu_capabilities},
};

bool tl_perf_read_feature(tl_perf_scan *scan, uint64_t feature, tl_perf_cursor content) {
    /* Older releases leave a section empty where they could not find out. */
    if (feature >= TL_COUNT(features) || !features[feature].read || !content.left) return true;
    return features[feature].read(scan, features[feature].key, &content) && !content.overrun;
}
