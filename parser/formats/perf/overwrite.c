/* Telling whether a backward ring wrapped. Where the file leaves doubt, it did. */
#include "parser/formats/perf/overwrite.h"

#include "parser/base/words.h"
#include "parser/formats/perf/abi.h"

enum {
    SMALLEST_PAGE = 4096,
    USUAL_RING = 512 << 10,
    DISORDER_NS = 100000, /* an interrupt can write between a record's time and its place */
};

void tl_perf_rings_add(tl_perf_rings *rings, tl_perf_origin origin, size_t size) {
    if (!origin.event || !origin.event->writes_backward) return;
    bool has_time = origin.event->sample_type & TL_PERF_SAMPLE_TIME;
    if (has_time && !origin.ts) return; /* perf made it up */
    if (origin.ts > rings->last_ts + DISORDER_NS) rings->run = 0;
    rings->last_ts = origin.ts;
    rings->run += size;
    rings->longest_run = TL_MAX(rings->longest_run, rings->run);
    rings->largest_record = TL_MAX(rings->largest_record, size);
}

/* "16" counts pages, and "64K" bytes. perf rounds up to a power of two. */
static uint64_t ring_size_of(tl_str value) {
    static const char units[] = "BKMG";
    uint64_t count;
    if (!tl_take_digits(&value, 10, &count) || count > UINT32_MAX) return USUAL_RING;
    const char *unit = value.len ? memchr(units, *value.at, sizeof units - 1) : NULL;
    uint64_t bytes = unit ? count << 10 * (unit - units) : count * SMALLEST_PAGE;
    uint64_t size = SMALLEST_PAGE;
    while (size < bytes) size *= 2;
    return size;
}

/* The recorded program's own options may follow with no "--", so the least of several counts. */
void tl_perf_rings_read_command(tl_perf_rings *rings, tl_str command) {
    uint64_t least = UINT64_MAX;
    while (command.len) {
        tl_str word = tl_str_cut(&command, ' ');
        if (tl_str_equal(word, TL_STR("--"))) break;
        bool is_long = tl_take(&word, TL_STR("--mm"));
        if (is_long) {
            tl_str_cut(&word, '=');
        } else if (tl_str_starts(word, TL_STR("--")) || !tl_take(&word, TL_STR("-")) ||
                   !tl_take_through(&word, TL_STR("m"))) {
            continue;
        }
        uint64_t size = ring_size_of(word.len ? word : command);
        least = TL_MIN(least, size);
    }
    rings->size = least == UINT64_MAX ? USUAL_RING : least;
}

bool tl_perf_rings_wrapped(const tl_perf_rings *rings) {
    uint64_t size = rings->size ? rings->size : SMALLEST_PAGE;
    /* The oldest record is partly overwritten, and perf leaves it out. */
    return rings->longest_run + rings->largest_record > size;
}
