/* Reading heads. Both the scan and the decoder do so for every line, so this goes by pointer and
 * leans on the byte after the line, which is part of no head, instead of checking lengths. */
#include "parser/formats/text/line.h"

#include "parser/base/endian.h"
#include "parser/base/limits.h"
#include "parser/base/words.h"
#include "parser/formats/text/graph.h"
#include "parser/formats/text/tracers.h"
#include "parser/model/column.h"

enum {
    NAME_COLUMNS = 16,
    LONGEST_TASK = 160, /* with an instance's name and padding */
};

/* Runs of blanks and names are of every length, so a loop over their bytes would mostly end in a
 * mispredicted branch. Eight bytes at once, the first being the lowest, do not. */
static inline uint64_t eight_at(const char *at) { return tl_load_le64(at); }

static const uint64_t each_byte = 0x0101010101010101;

/* Exact for the first such byte. */
static inline uint64_t bytes_below(uint64_t bytes, uint64_t limit) {
    return (bytes - limit * each_byte) & ~bytes & 0x80 * each_byte;
}

/* Below `-` lie blanks, brackets and line ends; the dot of a name such as foo.isra.0 does not. */
static inline const char *after_name(const char *at) {
    for (;; at += 8) {
        uint64_t bytes = eight_at(at);
        uint64_t ends = bytes_below(bytes, '-') | bytes_below(bytes ^ ':' * each_byte, 1);
        if (ends) return at + __builtin_ctzll(ends) / 8;
    }
}

static inline const char *after_blanks(const char *at) {
    uint64_t others;
    while (!(others = eight_at(at) ^ ' ' * each_byte)) at += 8;
    at += __builtin_ctzll(others) / 8;
    while (tl_is_blank(*at)) at++;
    return at;
}

/* NULL unless there are from one to `most` digits. */
static inline const char *after_digits(const char *at, int most, uint64_t *out) {
    const char *start = at;
    uint64_t value = 0;
    for (unsigned digit; (digit = (unsigned char)*at - '0') <= 9; at++) value = value * 10 + digit;
    *out = value;
    return at > start && at - start <= most ? at : NULL;
}

/* From after the bracket of "(  413)" or "(-----)". */
static const char *after_tgid(const char *at, tl_line *line) {
    uint64_t tgid = 0;
    at = after_blanks(at);
    if (*at == '-')
        while (*at == '-') at++;
    else if (!(at = after_digits(at, 9, &tgid)))
        return NULL;
    line->tgid = (int32_t)tgid;
    return *at == ')' ? after_blanks(at + 1) : NULL;
}

static const char *after_flags(const char *at, const char *end, tl_line *line) {
    line->flags = at;
    if (end - at < 4) return NULL;
    while (at < end && (unsigned char)*at > ' ' && at - line->flags < 8) at++;
    return at - line->flags >= 4 && tl_is_blank(*at) ? after_blanks(at) : NULL;
}

static const char *after_time(const char *at, tl_line *line) {
    static const uint32_t scale[] = {0,     100000000, 10000000, 1000000, 100000,
                                     10000, 1000,      100,      10,      1};
    uint64_t whole, fraction;
    const char *point = after_digits(at, 18, &whole);
    if (!point) return NULL;
    line->ts = (int64_t)whole;
    line->clock = *point == '.' ? TL_IN_SECONDS : TL_IN_TICKS;
    if (line->clock == TL_IN_TICKS) return point;
    if (whole > UINT32_MAX || !(at = after_digits(point + 1, 9, &fraction))) return NULL;
    line->ts = (int64_t)(whole * 1000000000 + fraction * scale[at - point - 1]);
    return at;
}

/* The latency format's "us", and then its mark of a delay, or a blank. */
static const char *after_microseconds(const char *at, const char *end, tl_line *line) {
    if (end - at < 4 || line->ts > TL_MAX_TS / 1000) return NULL;
    line->ts *= 1000;
    line->clock = TL_IN_SECONDS;
    return at[2] == ':' ? at + 2 : at + 3;
}

/* From the tid to the timestamp's colon. */
static const char *after_head(const char *at, const char *end, tl_line *line) {
    uint64_t tid, cpu;
    if (!(at = after_digits(at, 9, &tid))) return NULL;
    at = after_blanks(at);
    line->tgid = 0;
    if (*at == '(' && !(at = after_tgid(at + 1, line))) return NULL;
    line->flags = NULL;
    if (*at == '[') {
        if (!(at = after_digits(at + 1, 9, &cpu)) || *at != ']') return NULL;
        at = after_blanks(at + 1);
        if (!tl_is_digit(*at) && !(at = after_flags(at, end, line))) return NULL;
        if (!(at = after_time(at, line))) return NULL;
    } else {
        if (!(at = after_digits(at, 9, &cpu)) || !(at = after_flags(at, end, line))) return NULL;
        if (!(at = after_time(at, line))) return NULL;
        if (line->clock == TL_IN_TICKS && at[0] == 'u' && at[1] == 's')
            at = after_microseconds(at, end, line);
    }
    if (!at || *at != ':') return NULL;
    line->tid = (int32_t)tid;
    line->cpu = (int)cpu;
    return at + 1;
}

/* `trace-cmd report --ts-diff` puts "(+1234)" before the event. */
static const char *after_difference(const char *at) {
    uint64_t difference;
    const char *bracket =
        at[0] == '(' && at[1] == '+' ? after_digits(at + 2, 20, &difference) : NULL;
    return bracket && *bracket == ')' ? after_blanks(bracket + 1) : at;
}

/* `rest` follows the name "sys_CALL". */
static bool read_call(tl_str name, tl_str rest, tl_line *line) {
    if (!tl_take(&name, TL_STR("sys_")) || !name.len || name.len > TL_LONGEST_CALL) return false;
    rest = tl_trimmed(rest);
    if (tl_take(&rest, TL_STR("-> ")))
        line->call = TL_CALL_EXIT;
    else if (tl_take(&rest, TL_STR("(")) && tl_take_suffix(&rest, TL_STR(")")))
        line->call = TL_CALL_ENTRY;
    else
        return false;
    line->event = name;
    line->payload = rest;
    return true;
}

/* A marker's line, or one of trace_printk, has a function's name in place of an event's. That may
 * be followed by clang's "$HASH", by "+0x70/0x1dd [MODULE]" under options/sym-offset, and by
 * " <ADDRESS>" under options/sym-addr. */
static void skip_function_suffixes(tl_str *rest) {
    uint64_t number;
    if (tl_take(rest, TL_STR("$"))) tl_take_word(rest);
    if (tl_take(rest, TL_STR("+0x")) && tl_take_digits(rest, 16, &number) &&
        tl_take(rest, TL_STR("/0x")) && tl_take_digits(rest, 16, &number) &&
        tl_take(rest, TL_STR(" ["))) {
        tl_take_word(rest);
        tl_take(rest, TL_STR("]"));
    }
    if (tl_take(rest, TL_STR(" <")) && tl_take_digits(rest, 16, &number))
        tl_take(rest, TL_STR(">"));
}

static tl_line_kind read_event(const char *at, const char *end, tl_line *line) {
    const char *name = at = after_difference(after_blanks(at));
    at = after_name(at);
    line->call = TL_NO_CALL;
    if (name >= end) return TL_LINE_HEAD_ONLY;
    tl_str all = {name, end - name};
    if (at == name || at >= end) return tl_tracer_line_read(all, line);
    if (TL_UNLIKELY(tl_is_digit(*name)) && tl_tracer_switch_read(all, line)) return TL_LINE_EVENT;
    line->event = (tl_str){name, at - name};
    if (TL_UNLIKELY(*at != ':')) {
        tl_str rest = {at, end - at};
        if (read_call(line->event, rest, line)) return TL_LINE_EVENT;
        skip_function_suffixes(&rest);
        if (!tl_str_starts(rest, TL_STR(":"))) return tl_tracer_line_read(all, line);
        at = rest.at;
    }
    at = after_blanks(at + 1);
    if (at > end) at = end;
    line->payload = (tl_str){at, end - at};
    return TL_LINE_EVENT;
}

/* "CPU:1 [LOST 34 EVENTS]" or "CPU:1 [34 EVENTS DROPPED]", perhaps after an instance's name. */
static tl_line_kind read_lost(tl_str text, tl_line *line) {
    uint64_t cpu, count = 0;
    if (!tl_take_through(&text, TL_STR("CPU:")) || !tl_take_digits(&text, 10, &cpu) ||
        !tl_take(&text, TL_STR(" [")))
        return TL_LINE_UNREADABLE;
    bool by_kernel = tl_take(&text, TL_STR("LOST "));
    bool counted = tl_take_digits(&text, 10, &count) && count <= TL_MAX_TS;
    tl_skip_blanks(&text);
    if (!tl_str_equal(text, by_kernel ? TL_STR("EVENTS]") : TL_STR("EVENTS DROPPED]")))
        return TL_LINE_UNREADABLE;
    line->cpu = (int)cpu;
    line->lost = counted ? (int64_t)count : TL_NIL;
    return cpu < TL_MAX_CPUS ? TL_LINE_LOST : TL_LINE_FAR_CPU;
}

/* They stand amid the events where recordings were joined. */
static bool is_banner(tl_str text) {
    uint64_t number;
    if (tl_take(&text, TL_STR("cpus=")) || tl_take(&text, TL_STR("version = ")))
        return tl_take_digits(&text, 10, &number) && !text.len;
    if (tl_take(&text, TL_STR("CPU ")))
        return tl_take_digits(&text, 10, &number) && tl_str_equal(text, TL_STR(" is empty"));
    return tl_str_equal(text, TL_STR("TRACE:")) || tl_str_starts(text, TL_STR("capturing trace"));
}

static tl_line_kind read_other(tl_str text, tl_line *line) {
    text = tl_trimmed(text);
    if (!text.len || tl_str_equal(text, TL_STR("------------------------------------------")))
        return TL_LINE_FILLER;
    if (is_banner(text)) return TL_LINE_BANNER;
    return *text.at == '#' ? TL_LINE_COMMENT : read_lost(text, line);
}

/* Old systrace ends its data with a line of its own, at time 0. */
static bool is_dummy(const tl_line *line) {
    return !line->ts && !line->tid && tl_str_equal(tl_trimmed(line->task), TL_STR("dummy"));
}

tl_line_kind tl_line_read(tl_str text, bool has_holes, tl_line *line) {
    if (text.len && *text.at == '#') return TL_LINE_COMMENT;
    if (has_holes && memchr(text.at, '\0', text.len)) return TL_LINE_UNREADABLE;
    const char *end = text.at + text.len, *last = text.at + TL_MIN(text.len, LONGEST_TASK);
    const char *first = TL_MIN(after_blanks(text.at), last);
    if (TL_UNLIKELY(tl_is_digit(*first))) {
        tl_line_kind kind = tl_graph_line_read((tl_str){first, end - first}, line);
        if (kind != TL_LINE_UNREADABLE) return kind;
    }
    for (const char *dash = first; (dash = memchr(dash, '-', last - dash)); dash++) {
        const char *rest = after_head(dash + 1, end, line);
        if (!rest) continue;
        line->task = (tl_str){text.at, dash - text.at};
        if (TL_UNLIKELY(is_dummy(line))) return TL_LINE_FILLER;
        return line->cpu < TL_MAX_CPUS ? read_event(rest, end, line) : TL_LINE_FAR_CPU;
    }
    if (first[0] == '=' && first[1] == '>') return TL_LINE_FRAME;
    return read_other(text, line);
}

tl_str tl_line_thread_name(const tl_line *line) {
    tl_str name = line->task;
    if (name.len >= NAME_COLUMNS + 2 && memcmp(name.at + name.len - NAME_COLUMNS - 2, ": ", 2) == 0)
        tl_advance(&name, name.len - NAME_COLUMNS);
    tl_skip_blanks(&name);
    bool unknown = !name.len || tl_str_equal(name, TL_STR("<...>"));
    return unknown || tl_str_equal(name, TL_STR("<idle>")) ? (tl_str){0} : name;
}

/* Real-time kernels add a column, which moves the interrupt's letter from third to fourth. */
uint8_t tl_line_flags(const tl_line *line) {
    static const uint8_t disabled[256] = {['d'] = 0x01, ['D'] = 0x81, ['b'] = 0x80, ['X'] = 0x02};
    /* A reschedule is due: 0x04 by the task's flag, 0x20 by the preempt count, 0x02 lazily. */
    static const uint8_t reschedule[256] = {
        ['n'] = 0x04, ['p'] = 0x20, ['N'] = 0x24, ['l'] = 0x02,
        ['b'] = 0x06, ['L'] = 0x22, ['B'] = 0x26,
    };
    static const uint8_t interrupt[256] = {
        ['h'] = 0x08, ['s'] = 0x10, ['H'] = 0x18, ['z'] = 0x40, ['Z'] = 0x48,
    };
    const uint8_t *letters = (const uint8_t *)line->flags;
    if (!letters) return 0;
    return disabled[letters[0]] | reschedule[letters[1]] | interrupt[letters[2]] |
           interrupt[letters[3]];
}
