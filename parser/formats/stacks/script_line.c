/* A thread's name may hold anything, so a heading is read outward from its time. */
#include "parser/formats/stacks/script_line.h"

#include "parser/base/words.h"

enum { ADDRESS_WIDTH = 16 };

static tl_str take_last_word(tl_str *text) {
    *text = tl_trimmed(*text);
    size_t end = text->len;
    while (text->len && !tl_is_blank(text->at[text->len - 1])) text->len--;
    return (tl_str){text->at + text->len, end - text->len};
}

static tl_str take_first_word(tl_str *text) {
    tl_skip_blanks(text);
    tl_str word = {text->at, 0};
    while (word.len < text->len && !tl_is_blank(word.at[word.len])) word.len++;
    tl_advance(text, word.len);
    return word;
}

static bool is_number(tl_str word, unsigned base, uint64_t *value) {
    return tl_take_digits(&word, base, value) && !word.len;
}

static bool read_id(tl_str word, int32_t *id) {
    uint64_t value;
    *id = -1;
    if (tl_str_equal(word, TL_STR("-1"))) return true;
    if (!is_number(word, 10, &value) || value > INT32_MAX) return false;
    *id = (int32_t)value;
    return true;
}

/* The letters of -F +misc. */
static bool is_mode(tl_str word) {
    for (size_t i = 0; i < word.len; i++)
        if (!word.at[i] || !strchr("KUHGgMESp", word.at[i])) return false;
    return word.len;
}

static bool read_up_to_time(tl_str text, tl_script_heading *heading) {
    tl_str word = take_last_word(&text);
    if (!tl_take_seconds(&word, &heading->ts) || word.len || heading->ts > TL_MAX_TS) return false;
    word = take_last_word(&text);
    if (is_mode(word)) word = take_last_word(&text);

    heading->cpu = TL_NIL16;
    if (tl_take(&word, TL_STR("["))) {
        int64_t cpu;
        if (!tl_take_int(&word, 10, &cpu) || !tl_str_equal(word, TL_STR("]"))) return false;
        if (cpu < -1 || cpu >= TL_MAX_CPUS) return false;
        if (cpu >= 0) heading->cpu = (int16_t)cpu;
        word = take_last_word(&text);
    }
    heading->comm = tl_trimmed(text);
    heading->pid = -1;
    tl_str first = tl_str_cut(&word, '/');
    if (!word.at) return read_id(first, &heading->tid);
    return read_id(first, &heading->pid) && read_id(word, &heading->tid);
}

static bool is_event(tl_str word) { return word.len > 1 && word.at[word.len - 1] == ':'; }

/* With no event after it, only its width tells a period from an address. */
static bool read_after_time(tl_str text, tl_script_heading *heading) {
    tl_str rest = text;
    uint64_t period = 1, number;
    if (is_number(take_first_word(&rest), 10, &number)) {
        tl_str ahead = rest;
        bool is_narrow = text.len - rest.len < ADDRESS_WIDTH;
        if (is_narrow || is_event(take_first_word(&ahead))) {
            period = number;
            text = rest;
        }
    }
    heading->period = (int64_t)period;
    heading->event = (tl_str){0};
    heading->rest = text;
    tl_str word = take_first_word(&text);
    if (is_event(word)) {
        heading->event = (tl_str){word.at, word.len - 1};
        heading->rest = text;
    }
    uint64_t address;
    return period <= TL_MAX_TS && (!word.len || is_event(word) || is_number(word, 16, &address));
}

static tl_script_kind read_heading(tl_str text, tl_script_heading *heading) {
    enum { FURTHEST = 256 };
    for (size_t at = 1; at < text.len && at < FURTHEST; at++) {
        if (text.at[at] != ':' || !tl_is_digit(text.at[at - 1])) continue;
        if (!read_up_to_time((tl_str){text.at, at}, heading)) continue;
        tl_str after = {text.at + at + 1, text.len - at - 1};
        heading->rest = tl_trimmed(after);
        if (tl_str_starts(heading->rest, TL_STR("PERF_RECORD_"))) return TL_SCRIPT_RECORD;
        if (read_after_time(after, heading)) return TL_SCRIPT_SAMPLE;
    }
    return TL_SCRIPT_OTHER;
}

static bool starts_with_address(tl_str text) {
    uint64_t address;
    return is_number(take_first_word(&text), 16, &address);
}

/* FILE:LINE, or DSO[ADDRESS] where there is no debug information. */
static bool is_source(tl_str text) {
    tl_take_suffix(&text, TL_STR(" (inlined)"));
    if (text.len && text.at[text.len - 1] == ']') return true;
    while (text.len && (tl_is_digit(text.at[text.len - 1]) || text.at[text.len - 1] == '?'))
        text.len--;
    return text.len && text.at[text.len - 1] == ':';
}

tl_script_kind tl_script_line_read(tl_str text, tl_script_heading *heading) {
    if (!text.len) return TL_SCRIPT_BLANK;
    if (*text.at == '\t' && starts_with_address(text)) return TL_SCRIPT_FRAME;
    if (tl_str_starts(text, TL_STR("# ")) || tl_str_equal(text, TL_STR("#")))
        return TL_SCRIPT_REMARK;
    tl_script_kind kind = read_heading(text, heading);
    if (kind != TL_SCRIPT_OTHER) return kind;
    if (tl_is_blank(*text.at) && starts_with_address(text)) return TL_SCRIPT_FRAME;
    if (tl_is_blank(*text.at) && is_source(text)) return TL_SCRIPT_SOURCE;
    *heading = (tl_script_heading){.rest = text, .ts = TL_NIL, .cpu = TL_NIL16};
    return tl_str_starts(text, TL_STR("PERF_RECORD_")) ? TL_SCRIPT_RECORD : TL_SCRIPT_OTHER;
}

/* Brackets may nest, as in `(/usr/lib/libc.so.6 (deleted))`. */
static tl_str take_dso(tl_str *text) {
    if (!text->len || text->at[text->len - 1] != ')') return (tl_str){0};
    size_t depth = 0;
    for (size_t at = text->len; at-- > 1;) {
        depth += text->at[at] == ')';
        if (text->at[at] != '(' || --depth) continue;
        if (!tl_is_blank(text->at[at - 1])) break;
        tl_str dso = {text->at + at + 1, text->len - at - 2};
        text->len = at;
        return dso;
    }
    return (tl_str){0};
}

static int64_t take_offset(tl_str *symbol) {
    size_t start = symbol->len;
    while (start && tl_digit_value(symbol->at[start - 1], 16) < 16) start--;
    tl_str name = {symbol->at, start};
    uint64_t offset;
    if (!tl_take_suffix(&name, TL_STR("+0x")) ||
        !is_number((tl_str){symbol->at + start, symbol->len - start}, 16, &offset))
        return TL_NIL;
    *symbol = name;
    return (int64_t)offset;
}

static tl_str if_known(tl_str name) {
    return !name.len || tl_str_equal(name, TL_STR("[unknown]")) ? (tl_str){0} : name;
}

bool tl_script_place_read(tl_str text, tl_script_place *place) {
    if (!text.len || !is_number(take_first_word(&text), 16, &place->address)) return false;
    tl_str dso = take_dso(&text);
    place->inlined = tl_str_equal(dso, TL_STR("inlined"));
    place->dso = place->inlined ? (tl_str){0} : if_known(dso);
    text = tl_trimmed(text);
    place->into = take_offset(&text);
    place->symbol = if_known(text);
    return true;
}

/* Takes a word, and says whether it is an address that was padded to its full width. */
static bool take_address(tl_str *text, uint64_t *address) {
    size_t before = text->len;
    return is_number(take_first_word(text), 16, address) && before - text->len > ADDRESS_WIDTH;
}

tl_str tl_script_own_place(tl_str rest) {
    tl_str place = {0};
    uint64_t address;
    /* Mail and chat may have squeezed the blanks. */
    if (rest.len && rest.at[rest.len - 1] == ')' && starts_with_address(rest)) place = rest;
    while (rest.len) {
        tl_str from = rest;
        if (take_address(&rest, &address)) place = from;
    }
    return place;
}

bool tl_script_first_address(tl_str rest, uint64_t *address) {
    return rest.len && take_address(&rest, address);
}
