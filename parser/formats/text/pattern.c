/* Compiling and matching the patterns of known events. */
#include "parser/base/words.h"
#include "parser/formats/text/payload.h"
#include "parser/stream/task_state.h"

#include <stdio.h>

enum {
    LONGEST_COMM = 15,
    LONGEST_NAME = 255, /* which keeps the search among several names linear */
};

static tl_field_kind kind_of(char conversion) {
    switch (conversion) {
    case 's':
    case 'v':
    case '=':
    case 'w': return TL_FIELD_STRING;
    case 't':
    case 'T': return TL_FIELD_GUESS;
    case 'f': return TL_FIELD_SYMBOL;
    default: return TL_FIELD_INT;
    }
}

/* The key in " key=". */
static tl_str key_ending(tl_str literal) {
    size_t start = literal.len - 1;
    while (start && tl_is_word(literal.at[start - 1])) start--;
    return (tl_str){literal.at + start, literal.len - 1 - start};
}

tl_pattern *tl_pattern_compile(tl_ctx *ctx, tl_arena *arena, tl_catalog *catalog,
                               const tl_known_payload *known) {
    tl_pattern *pattern = tl_arena_alloc(ctx, arena, sizeof *pattern);
    if (!pattern) return NULL;
    *pattern = (tl_pattern){0};
    tl_event_field fields[TL_PATTERN_FIELDS];
    char names[TL_PATTERN_FIELDS][TL_LONGEST_KEY];
    int count = 0;
    tl_str rest = tl_str_of(known->notation);
    for (tl_pattern_step *step = pattern->steps;; step++, count++) {
        step->before = tl_str_cut(&rest, '%');
        if (!rest.at) break;
        step->conversion = *rest.at;
        tl_advance(&rest, 1);
        tl_str name =
            tl_take(&rest, TL_STR("(")) ? tl_str_cut(&rest, ')') : key_ending(step->before);
        snprintf(names[count], TL_LONGEST_KEY, "%.*s", TL_STR_ARGS(name));
        fields[count] = (tl_event_field){names[count], kind_of(step->conversion)};
        if (tl_str_equal(name, TL_STR("-"))) fields[count].kind = TL_FIELD_DERIVED;
    }
    if (strstr(known->notation, "%t") || strstr(known->notation, "%T"))
        fields[count++] = (tl_event_field){"end_state", TL_FIELD_DERIVED};
    pattern->type = tl_catalog_type(ctx, catalog, tl_str_of(known->event), fields, count);
    return pattern->type ? pattern : NULL;
}

/* A number comes from a kernel of unknown version, so only a lone bit can be told apart. */
static uint32_t state_of_number(int64_t bits) {
    if (bits == 0x80) return 'I';
    if (bits == 0x100 || bits == 0x400 || bits == 0x800 || bits == 0x1000)
        return TL_STATE_PREEMPTED;
    return tl_state_of_bits(bits, TL_KERNEL(4, 4));
}

static uint32_t state_of(tl_str text, bool by_trace_cmd) {
    if (text.len == 1 && (*text.at == 'S' || *text.at == 'R')) return *text.at;
    int64_t bits;
    if (tl_take_int(&text, 10, &bits)) return state_of_number(bits);
    if (!by_trace_cmd) return tl_state_of_letters(text);
    /* trace-cmd's letters are older than I and K, and it prints both as W. */
    char letters[32];
    size_t len = TL_MIN(text.len, sizeof letters);
    for (size_t i = 0; i < len; i++) {
        letters[i] = text.at[i];
        if (letters[i] == 'W') letters[i] = len == 1 ? 'I' : 'K';
    }
    return tl_state_of_letters((tl_str){letters, len});
}

static inline tl_str take_until(tl_str *text, char one, char other) {
    tl_str taken = {text->at, 0};
    while (taken.len < text->len && taken.at[taken.len] != one && taken.at[taken.len] != other)
        taken.len++;
    tl_advance(text, taken.len);
    return taken;
}

static inline tl_field_value of_text(tl_str text) {
    return (tl_field_value){(int64_t)text.len, text.at};
}

/* "name", "name+0x1c/0x40 [module]", or an address that the kernel could not resolve. */
static bool take_function(tl_str *text, tl_field_value *value) {
    if (tl_str_starts(*text, TL_STR("0x")) && tl_take_int(text, 16, &value->num)) {
        take_until(text, ' ', ' '); /* trace-cmd leaves the s or f of %ps behind */
        return true;
    }
    tl_str name = take_until(text, ' ', '+');
    const char *arguments = memchr(name.at, '(', name.len); /* under options/func-args */
    if (arguments) {
        *text = (tl_str){arguments, text->at + text->len - arguments};
        name.len = arguments - name.at;
        tl_take_through(text, TL_STR(")"));
    }
    *value = of_text(name);
    take_until(text, ' ', ' ');
    if (tl_str_starts(*text, TL_STR(" ["))) tl_take_through(text, TL_STR("]"));
    tl_str rest = *text;
    uint64_t address; /* under options/sym-addr */
    if (tl_take(&rest, TL_STR(" <")) && tl_take_digits(&rest, 16, &address) &&
        tl_take(&rest, TL_STR(">")))
        *text = rest;
    return name.len && *name.at != '-';
}

/* options/fields prints any integer as "0xHEX (DECIMAL)". Gives the decimal's text. */
static inline bool take_field_number(tl_str *text, tl_str *decimal, int64_t *number) {
    if (text->len < 2 || text->at[1] != 'x' || !tl_take_hex_and_decimal(text, decimal))
        return false;
    tl_str digits = *decimal;
    return tl_take_int(&digits, 10, number);
}

static inline bool take_decimal(tl_str *text, int64_t *number) {
    tl_str decimal;
    return take_field_number(text, &decimal, number) || tl_take_int(text, 10, number);
}

static inline tl_str take_state(tl_str *text) {
    tl_str decimal;
    int64_t bits;
    return take_field_number(text, &decimal, &bits) ? decimal : take_until(text, ' ', ' ');
}

static bool take_constant(tl_str *text, int64_t *number) {
    return tl_take_int(text, 10, number) || tl_known_constant(tl_take_word(text), number);
}

/* The kernel's own dev_t, which is not that of user space. */
static bool take_device(tl_str *text, int64_t *device) {
    uint64_t major, minor;
    if (!tl_take_digits(text, 10, &major) || !tl_take(text, TL_STR(",")) ||
        !tl_take_digits(text, 10, &minor))
        return false;
    *device = (uint32_t)(major << 20 | minor);
    return true;
}

static bool take_io_priority(tl_str *text, int64_t *priority) {
    int64_t class;
    uint64_t hint, level;
    if (!take_constant(text, &class) || !tl_take(text, TL_STR(",")) ||
        !tl_take_digits(text, 10, &hint) || !tl_take(text, TL_STR(",")) ||
        !tl_take_digits(text, 10, &level))
        return false;
    *priority = (uint16_t)((uint64_t) class << 13 | hint << 3 | level);
    return true;
}

/* A semaphore has none. */
static bool take_lock_flags(tl_str *text, int64_t *flags) {
    *flags = 0;
    while (!tl_str_starts(*text, TL_STR(")"))) {
        int64_t flag;
        if (!take_constant(text, &flag)) return false;
        *flags |= flag;
        tl_take(text, TL_STR("|"));
    }
    return true;
}

static bool take_context(tl_str *text, int64_t *context) {
    tl_skip_blanks(text);
    if (!tl_take(text, TL_STR("context"))) return false;
    tl_skip_blanks(text);
    return tl_known_constant(take_until(text, ' ', ' '), context);
}

static bool take_rare(char conversion, tl_str *text, tl_field_value *value) {
    tl_str decimal;
    if (take_field_number(text, &decimal, &value->num)) return true;
    switch (conversion) {
    case 'x': return tl_take_int(text, 16, &value->num);
    case 'f': return take_function(text, value);
    case 'w': *value = of_text(tl_take_word(text)); return true;
    case 'v': *value = of_text(take_until(text, ' ', ' ')); return true;
    case 'r': tl_skip_blanks(text); return tl_take_int(text, 10, &value->num);
    case 'n': return tl_take_seconds(text, &value->num);
    case 'D': return take_device(text, &value->num);
    case 'I': return take_io_priority(text, &value->num);
    case 'L': return take_lock_flags(text, &value->num);
    case 'C': return take_context(text, &value->num);
    case 'p':
        tl_skip_blanks(text);
        return tl_take_int(text, 16, &value->num) ||
               (tl_take(text, TL_STR("(")) && tl_take_through(text, TL_STR(")")));
    default: return take_constant(text, &value->num);
    }
}

typedef struct {
    const tl_pattern *pattern;
    bool lenient;
    tl_field_value *values;
    tl_str rest; /* after a match */
} matcher;

/* Literals are short, and a call to memcmp would cost more than the comparison. */
static inline bool take_literal(tl_str *text, tl_str literal) {
    if (text->len < literal.len) return false;
    size_t at = 0;
    for (; at + 4 <= literal.len; at += 4)
        if (memcmp(text->at + at, literal.at + at, 4) != 0) return false;
    for (; at < literal.len; at++)
        if (text->at[at] != literal.at[at]) return false;
    tl_advance(text, literal.len);
    return true;
}

static bool take_literal_after_pairs(tl_str *text, tl_str literal) {
    if (tl_take(&literal, TL_STR("\t"))) { /* which a terminal turns into blanks */
        tl_skip_blanks(text);
        return take_literal(text, literal);
    }
    for (int skipped = 0; skipped < TL_PATTERN_FIELDS; skipped++) {
        if (!tl_take(text, TL_STR(" ")) || !tl_contains(take_until(text, ' ', ' '), TL_STR("=")))
            return false;
        if (take_literal(text, literal)) return true;
        /* The decimal half of a number under options/fields. */
        if (tl_str_starts(*text, TL_STR(" ("))) tl_take_through(text, TL_STR(")"));
        if (take_literal(text, literal)) return true;
    }
    return false;
}

static bool match_from(matcher *m, int index, tl_str text);

/* A name runs to the last place from which the rest matches. Lengths that a thread's name can have
 * are tried before the others, which spares most lines a search from their end. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each name in the pattern */
static bool match_name(matcher *m, int index, tl_str text) {
    tl_str next = m->pattern->steps[index + 1].before;
    if (!next.len) {
        m->values[index] = of_text(tl_trimmed(text));
        m->rest = (tl_str){text.at + text.len, 0};
        return true;
    }
    int ranges[][2] = {{LONGEST_COMM, 0}, {LONGEST_NAME, LONGEST_COMM + 1}};
    for (size_t i = 0; i < TL_COUNT(ranges); i++) {
        for (int len = (int)TL_MIN((size_t)ranges[i][0], text.len); len >= ranges[i][1]; len--) {
            if (text.at[len] != *next.at) continue;
            m->values[index] = (tl_field_value){len, text.at};
            if (match_from(m, index + 1, (tl_str){text.at + len, text.len - len})) return true;
        }
    }
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool match_from(matcher *m, int index, tl_str text) {
    for (;; index++) {
        const tl_pattern_step *step = &m->pattern->steps[index];
        if (!take_literal(&text, step->before) &&
            !(m->lenient && take_literal_after_pairs(&text, step->before)))
            return false;
        if (!step->conversion) break;
        if (step->conversion == 's') return match_name(m, index, text);
        tl_field_value *value = &m->values[index];
        *value = (tl_field_value){TL_NIL, NULL};
        if (step->conversion == 'd') {
            if (!take_decimal(&text, &value->num)) return false;
        } else if (step->conversion == 't' || step->conversion == 'T') {
            tl_str state = take_state(&text);
            if (!state.len) return false;
            *value = of_text(state);
            m->values[m->pattern->type->field_count - 1] =
                (tl_field_value){state_of(state, step->conversion == 'T'), NULL};
        } else if (step->conversion == '=') {
            *value = value[-1];
        } else if (!take_rare(step->conversion, &text, value)) {
            return false;
        }
    }
    m->rest = text;
    return !text.len || tl_is_blank(*text.at);
}

bool tl_pattern_match(const tl_pattern *pattern, tl_str *text, bool lenient,
                      tl_field_value *values) {
    matcher m = {pattern, lenient, values};
    if (!match_from(&m, 0, *text)) return false;
    *text = m.rest;
    return true;
}
