/* The ring buffer's framing. A record begins with a u32 of two bit fields: a type, and the time
 * since the record before. */
#include "parser/formats/dat/page.h"

enum {
    TYPE_BITS = 5,
    DELTA_BITS = 27,
    LONG_RECORD = 0, /* types 1 to 28 are a length in u32s; the others have a second u32 */
    PADDING = 29,
    TIME_EXTEND = 30,
    TIME_STAMP = 31,
};

static const uint64_t low_bits = (1 << DELTA_BITS) - 1; /* of a delta, and of commit's length */
static const uint64_t missed_flag = UINT64_C(1) << 31, count_flag = 1 << 30;
static const uint64_t stamp_bits = (UINT64_C(1) << 59) - 1;

tl_page tl_page_open(const tl_dat *dat, const uint8_t *bytes, size_t size) {
    bool big_endian = dat->tracing->big_endian;
    size_t word = dat->tracing->word_size, room = size - 8 - word;
    uint64_t commit = tl_load(bytes + 8, word, big_endian), used = commit & low_bits;
    tl_page page = {dat, bytes + 8 + word, bytes + 8 + word, tl_load(bytes, 8, big_endian),
                    .missed = TL_NIL};
    page.broken = used > room || (!commit && !page.clock); /* zeros are a hole in the file */
    if (page.broken) return page;
    page.end += used;
    page.follows_loss = commit & missed_flag;
    if (page.follows_loss && (commit & count_flag) && used + word <= room)
        page.missed = (int64_t)TL_MIN(tl_load(page.end, word, big_endian), TL_MAX_TS);
    return page;
}

static bool break_off(tl_page *page) {
    page->broken = true;
    page->at = page->end;
    return false;
}

static bool set_time(tl_page *page) {
    const tl_dat *dat = page->dat;
    uint64_t time = page->clock;
    if (dat->multiplier) /* in two halves, as the product may pass 64 bits */
        time = ((time & UINT32_MAX) * dat->multiplier >> dat->shift) +
               ((time >> 32) * dat->multiplier << (32 - dat->shift));
    time += (uint64_t)dat->time_offset;
    page->ts = (int64_t)time;
    return time <= TL_MAX_TS || break_off(page);
}

static bool take(tl_page *page, size_t len) {
    size_t padded = (len + 3) / 4 * 4;
    if (len > (size_t)(page->end - page->at)) return break_off(page);
    page->record = page->at;
    page->len = len;
    page->at += TL_MIN(padded, (size_t)(page->end - page->at));
    return true;
}

bool tl_page_next(tl_page *page) {
    bool big_endian = page->dat->tracing->big_endian;
    while (page->at < page->end && take(page, 4)) {
        uint32_t head = tl_load(page->record, 4, big_endian);
        size_t type = big_endian ? head >> DELTA_BITS : head % (1 << TYPE_BITS);
        uint64_t delta = big_endian ? head & low_bits : head >> TYPE_BITS;
        if (type == PADDING && !delta) break;
        page->clock += delta;
        if (type != LONG_RECORD && type < PADDING) return take(page, 4 * type) && set_time(page);

        if (!take(page, 4)) break;
        uint64_t second = tl_load(page->record, 4, big_endian);
        if (type == TIME_EXTEND)
            page->clock += second << DELTA_BITS;
        else if (type == TIME_STAMP)
            page->clock = ((page->clock - delta) & ~stamp_bits) | (second << DELTA_BITS | delta);
        else if (second < 4 || !take(page, second - 4))
            return break_off(page);
        else if (type == LONG_RECORD)
            return set_time(page);
    }
    page->at = page->end;
    return false;
}
