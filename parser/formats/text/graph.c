/* Reading the heads and the calls of function_graph. */
#include "parser/formats/text/graph.h"

#include "parser/base/endian.h"
#include "parser/base/limits.h"
#include "parser/base/words.h"

enum { FUNC, DEPTH, DURATION };
enum { TASK_COLUMNS = 32, INDENT = 2 };

const tl_event_field tl_graph_fields[TL_GRAPH_FIELDS] = {
    [FUNC] = {"func", TL_FIELD_SYMBOL},
    [DEPTH] = {"depth", TL_FIELD_INT},
    [DURATION] = {"duration", TL_FIELD_INT},
};

/* Most of a line is blanks, so this goes eight at a time. TL_SLACK zeros end the buffer. */
static inline void skip_spaces(tl_str *text) {
    const char *at = text->at;
    uint64_t others;
    while (!(others = tl_load_le64(at) ^ 0x2020202020202020)) at += 8;
    at += __builtin_ctzll(others) / 8;
    tl_advance(text, TL_MIN((size_t)(at - text->at), text->len));
}

static inline bool take_char(tl_str *text, char wanted) {
    if (!text->len || *text->at != wanted) return false;
    tl_advance(text, 1);
    return true;
}

static inline bool take_bar(tl_str *text) {
    skip_spaces(text);
    return take_char(text, '|');
}

/* The digits after a point, in billionths; 0 if there is no point. */
static inline bool take_fraction(tl_str *text, uint64_t *billionths) {
    static const uint32_t scale[] = {0,     100000000, 10000000, 1000000, 100000,
                                     10000, 1000,      100,      10,      1};
    *billionths = 0;
    if (!take_char(text, '.')) return true;
    size_t before = text->len;
    tl_take_digits(text, 10, billionths);
    if (before - text->len >= TL_COUNT(scale)) return false;
    *billionths *= scale[before - text->len];
    return true;
}

/* The rest of "22.683454 |", or in the latency format "12 us |", after its first number. */
static inline bool take_time(tl_str *text, uint64_t whole, int64_t *ts) {
    uint64_t billionths;
    if (whole > UINT32_MAX) return false;
    if (tl_take(text, TL_STR(" us")))
        *ts = (int64_t)whole * 1000;
    else if (tl_str_starts(*text, TL_STR(".")) && take_fraction(text, &billionths))
        *ts = (int64_t)(whole * 1000000000 + billionths);
    else
        return false;
    if (!take_bar(text)) return false;
    skip_spaces(text);
    return true;
}

bool tl_graph_task_read(tl_str text, tl_str *name, int32_t *tid) {
    text = tl_trimmed(text);
    size_t start = text.len;
    while (start && tl_is_digit(text.at[start - 1])) start--;
    tl_str digits = {text.at + start, text.len - start};
    uint64_t number;
    if (!start || text.at[start - 1] != '-' || !tl_take_digits(&digits, 10, &number) ||
        number > INT32_MAX)
        return false;
    *name = (tl_str){text.at, start - 1};
    *tid = (int32_t)number;
    return true;
}

/* The text up to the next bar, if one is near. */
static inline tl_str next_column(tl_str text) {
    const char *bar = memchr(text.at, '|', TL_MIN(text.len, TASK_COLUMNS));
    return bar ? (tl_str){text.at, bar - text.at} : (tl_str){0};
}

/* Takes the column of the duration, if that is next. Only the decoder reads the number. */
static inline bool skip_duration(tl_str *text) {
    if (take_char(text, '|')) return true;
    tl_str column = next_column(*text), bare = column;
    while (bare.len && bare.at[bare.len - 1] == ' ') bare.len--;
    if (!tl_take_suffix(&bare, TL_STR(" us"))) return false;
    tl_advance(text, column.len + 1);
    return true;
}

/* The second bar is for a name that holds one. */
static void take_task(tl_str *text, tl_line *line) {
    tl_str column = next_column(*text);
    if (!column.len) return;
    if (!tl_graph_task_read(column, &line->task, &line->tid)) {
        tl_str more = next_column((tl_str){column.at + column.len + 1, text->len - column.len - 1});
        column.len += more.len + 1;
        if (!more.len || !tl_graph_task_read(column, &line->task, &line->tid)) return;
    }
    tl_advance(text, column.len + 1);
    skip_spaces(text);
}

static void take_flags(tl_str *text, tl_line *line) {
    if (text->len < 4 || !(*text->at == '.' || tl_is_word(*text->at)) || tl_is_digit(*text->at))
        return;
    tl_str column = next_column(*text);
    if (tl_trimmed(column).len < 4) return;
    line->flags = column.at;
    tl_advance(text, column.len + 1);
    skip_spaces(text);
}

/* "[MARK] 192.727 us |", or the bar alone, which gives TL_NIL. */
static inline bool take_duration(tl_str *text, int64_t *duration) {
    *duration = TL_NIL;
    if (take_char(text, '|')) return true;
    if (text->len > 2 && text->at[1] == ' ' && !tl_is_digit(*text->at)) tl_advance(text, 2);
    uint64_t whole, billionths;
    if (!tl_take_digits(text, 10, &whole) || whole > UINT32_MAX ||
        !take_fraction(text, &billionths))
        return false;
    *duration = (int64_t)(whole * 1000 + billionths / 1000000);
    return tl_take(text, TL_STR(" us")) && take_bar(text);
}

/* Events and markers are printed as comments. */
static tl_line_kind read_comment(tl_str text, tl_line *line) {
    text = tl_trimmed(text);
    tl_take_suffix(&text, TL_STR("*/"));
    line->payload = text = tl_trimmed(text);
    if (tl_str_equal(text, TL_STR("<stack trace>"))) {
        line->event = TL_STR("kernel_stack");
        return TL_LINE_STACK;
    }
    line->event = tl_take_word(&text);
    if (line->event.len && tl_take(&text, TL_STR(":")))
        line->payload = tl_trimmed(text);
    else
        line->event = TL_STR("tracing_mark_write");
    return TL_LINE_EVENT;
}

/* `text` follows the last bar. */
static inline tl_line_kind read_body(tl_str text, tl_line *line) {
    skip_spaces(&text);
    if (tl_take(&text, TL_STR("/*"))) return read_comment(text, line);
    line->event = take_char(&text, '}') ? TL_STR("funcgraph_exit") : TL_STR("funcgraph_entry");
    return TL_LINE_EVENT;
}

static bool is_switch(tl_str text) {
    tl_str next = text, name;
    int32_t tid;
    return tl_take_through(&next, TL_STR(" => ")) && tl_graph_task_read(next, &name, &tid) &&
           tl_graph_task_read((tl_str){text.at, next.at - 4 - text.at}, &name, &tid);
}

/* `text` follows the CPU. */
static inline tl_line_kind read_columns(tl_str text, tl_line *line) {
    tl_str after_cpu = line->payload = text;
    if (skip_duration(&text)) return read_body(text, line);
    take_task(&text, line);
    take_flags(&text, line);
    line->payload = text;
    if (skip_duration(&text)) return read_body(text, line);
    if (tl_take(&text, TL_STR("==========>")) || tl_take(&text, TL_STR("<==========")))
        return TL_LINE_FILLER; /* around an interrupt */
    line->payload = after_cpu;
    return is_switch(after_cpu) ? TL_LINE_SWITCH : TL_LINE_UNREADABLE;
}

tl_line_kind tl_graph_line_read(tl_str text, tl_line *line) {
    uint64_t number; /* the CPU, or at first the time's whole part */
    if (!tl_take_digits(&text, 10, &number)) return TL_LINE_UNREADABLE;
    line->ts = 0;
    line->clock = take_char(&text, ')') ? TL_UNTIMED : TL_IN_SECONDS;
    if (line->clock == TL_IN_SECONDS &&
        !(take_time(&text, number, &line->ts) && tl_take_digits(&text, 10, &number) &&
          take_char(&text, ')')))
        return TL_LINE_UNREADABLE;
    line->cpu = (int)number;
    line->tid = TL_UNTOLD_TID;
    line->tgid = 0;
    line->task = (tl_str){0};
    line->flags = NULL;
    line->call = TL_NO_CALL;
    skip_spaces(&text);
    tl_line_kind kind = read_columns(text, line);
    return number < TL_MAX_CPUS || kind == TL_LINE_UNREADABLE ? kind : TL_LINE_FAR_CPU;
}

/* A module's name, arguments or a return value may follow. */
static tl_field_value take_function(tl_str *text) {
    tl_str name = {text->at, 0};
    while (name.len < text->len && name.at[name.len] != '(' && name.at[name.len] != ' ') name.len++;
    tl_advance(text, name.len);
    return (tl_field_value){(int64_t)name.len, name.at};
}

/* The comment after a brace may name the function, give what it returned, or both. */
static tl_field_value function_of_exit(tl_str text) {
    bool named = tl_take(&text, TL_STR(" /* ")) && text.len && tl_is_word(*text.at) &&
                 !tl_str_starts(text, TL_STR("ret="));
    return named ? take_function(&text) : (tl_field_value){TL_NIL, NULL};
}

bool tl_graph_read_call(tl_str payload, tl_field_value *values) {
    int64_t duration;
    if (!take_duration(&payload, &duration)) return false;
    size_t before = payload.len;
    skip_spaces(&payload);
    if (before - payload.len < INDENT) return false;
    values[DEPTH] = (tl_field_value){(int64_t)(before - payload.len) / INDENT - 1, NULL};
    values[DURATION] = (tl_field_value){duration, NULL};
    if (take_char(&payload, '}')) {
        values[FUNC] = function_of_exit(payload);
        return true;
    }
    values[FUNC] = take_function(&payload);
    tl_str end = duration == TL_NIL ? TL_STR(") {") : TL_STR(");");
    tl_take(&payload, TL_STR("("));
    return values[FUNC].num && (tl_str_starts(payload, end) || tl_contains(payload, end));
}
