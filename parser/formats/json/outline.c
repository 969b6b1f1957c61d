/* Matching quotes and brackets, and reading times. */
#include "parser/formats/json/outline.h"

#include "parser/base/endian.h"
#include "parser/base/limits.h"
#include "parser/base/words.h"

/* The high bit of the first byte that equals `c`, and perhaps of later ones. */
static inline uint64_t bytes_like(uint64_t word, char c) {
    const uint64_t ones = 0x0101010101010101U;
    word ^= ones * (uint8_t)c;
    return (word - ones) & ~word & ones << 7;
}

/* The closing quote, or a newline, which no string may hold; else a place at or after `end`. */
static inline const char *string_end(const char *at, const char *end) {
    /* Keys are short and come in the same order, so these branches are predicted, and the next
     * token need not wait for a search. */
    for (int len = 0; len < 5; len++) {
        if (at[len] == '"') return at + len;
        if (at[len] == '\\' || at[len] == '\n') break;
    }
    while (at < end) {
        uint64_t word = tl_load_le64(at);
        uint64_t stops = bytes_like(word, '"') | bytes_like(word, '\\') | bytes_like(word, '\n');
        if (!stops) {
            at += sizeof word;
            continue;
        }
        at += __builtin_ctzll(stops) / 8;
        if (*at != '\\') break;
        at += 2;
    }
    return at;
}

/* The high bit of each byte that is no digit. */
static inline uint64_t non_digits(uint64_t word) {
    const uint64_t ones = 0x0101010101010101U;
    word ^= ones * '0';
    return (((word & ones * 0x7F) + ones * (0x80 - 10)) | word) & ones << 7;
}

/* The first character that is no digit, or a place at or after `end`. */
static inline const char *digits_end(const char *at, const char *end) {
    for (; at < end; at += 8) {
        uint64_t stops = non_digits(tl_load_le64(at));
        if (stops) return at + __builtin_ctzll(stops) / 8;
    }
    return at;
}

static inline bool is_bare(char c) { return tl_is_word(c) || c == '.' || c == '-' || c == '+'; }

/* The number or word after a key, in quotes or not. The object is whole, so it stops in time. */
static inline tl_str value_after(const char *at, const char *end) {
    if (!at) return (tl_str){0};
    while (*at == ':' || tl_json_is_blank(*at)) at++;
    if (*at == '"') at++;
    tl_str value = {at, (size_t)(digits_end(at, end) - at)};
    while (is_bare(at[value.len])) value.len++;
    return value;
}

static tl_json_outline of_scalar(tl_str text) {
    size_t len = 0;
    if (*text.at == '"') {
        len = (size_t)(string_end(text.at + 1, text.at + text.len) - text.at);
        if (len >= text.len) return (tl_json_outline){TL_JSON_UNFINISHED, text.len};
        return (tl_json_outline){text.at[len] == '"' ? TL_JSON_WHOLE : TL_JSON_BROKEN, len + 1};
    }
    while (len < text.len && is_bare(text.at[len])) len++;
    if (len == text.len) return (tl_json_outline){TL_JSON_UNFINISHED, len};
    return (tl_json_outline){len ? TL_JSON_WHOLE : TL_JSON_BROKEN, len};
}

/* What may come next. */
enum { VALUE, KEY, PUNCTUATION };

tl_json_outline tl_json_outline_of(tl_str text) {
    if (!text.len) return (tl_json_outline){TL_JSON_UNFINISHED};
    if (*text.at != '{' && *text.at != '[') return of_scalar(text);

    const char *at = text.at, *end = at + text.len;
    const char *after_ts = NULL, *after_phase = NULL;
    uint64_t objects = 0; /* a bit for each open bracket, the innermost lowest */
    int depth = 0, expected = VALUE;
    while (at < end) {
        char c = *at;
        if (c == '"') {
            if (expected == PUNCTUATION) break;
            const char *string = at + 1;
            at = string_end(string, end);
            if (at >= end || *at != '"') break;
            at++;
            if (at - string == 3 && expected == KEY && depth == 1) {
                if (memcmp(string, "ts", 2) == 0) after_ts = at;
                if (memcmp(string, "ph", 2) == 0) after_phase = at;
            }
            /* The usual successors save a turn of the loop each. */
            expected = PUNCTUATION;
            if (*at == ':') {
                at++;
                if (!tl_is_digit(*at)) {
                    expected = VALUE;
                    continue;
                }
                at = digits_end(at, end);
            }
            if (*at != ',') continue;
            expected = objects & 1 ? KEY : VALUE;
        } else if (c == ',') {
            expected = objects & 1 ? KEY : VALUE;
        } else if (is_bare(c)) {
            expected = PUNCTUATION;
        } else if (c == '{' || c == '[') {
            if (expected != VALUE) break;
            if (depth++ == TL_MAX_JSON_DEPTH)
                return (tl_json_outline){TL_JSON_TOO_DEEP, (size_t)(at - text.at)};
            objects = objects << 1 | (c == '{');
            expected = c == '{' ? KEY : VALUE;
        } else if (c == '}' || c == ']') {
            if ((objects & 1) != (c == '}')) break;
            if (--depth == 0)
                return (tl_json_outline){TL_JSON_WHOLE, (size_t)(at + 1 - text.at),
                                         value_after(after_ts, end), value_after(after_phase, end)};
            objects >>= 1;
            expected = PUNCTUATION;
        } else if (c == ':') {
            expected = VALUE;
        } else if (!tl_json_is_blank(c)) {
            break;
        }
        at++;
    }
    if (at >= end) return (tl_json_outline){TL_JSON_UNFINISHED, text.len};
    return (tl_json_outline){TL_JSON_BROKEN, (size_t)(at - text.at)};
}

static tl_str take_all_digits(tl_str *text) {
    tl_str digits = {text->at, 0};
    while (digits.len < text->len && tl_is_digit(text->at[digits.len])) digits.len++;
    tl_advance(text, digits.len);
    return digits;
}

static uint64_t digit_at(tl_str whole, tl_str fraction, size_t place) {
    if (place < whole.len) return (uint64_t)(whole.at[place] - '0');
    place -= whole.len;
    return place < fraction.len ? (uint64_t)(fraction.at[place] - '0') : 0;
}

/* Any numeral, digit by digit. */
static bool read_any_time(tl_str numeral, int64_t *ns) {
    enum { LARGEST_EXPONENT = 400 };
    bool negative = tl_take(&numeral, TL_STR("-"));
    tl_str whole = take_all_digits(&numeral), fraction = {0};
    if (tl_take(&numeral, TL_STR("."))) fraction = take_all_digits(&numeral);
    int64_t exponent = 0;
    if (tl_take(&numeral, TL_STR("e")) || tl_take(&numeral, TL_STR("E"))) {
        tl_take(&numeral, TL_STR("+"));
        if (!tl_take_int(&numeral, 10, &exponent)) return false;
    }
    if (!whole.len || numeral.len || exponent > LARGEST_EXPONENT || exponent < -LARGEST_EXPONENT)
        return false;

    int64_t places = (int64_t)whole.len + exponent + 3; /* of the digits that are whole in ns */
    uint64_t value = 0;
    for (int64_t place = 0; place < places; place++) {
        if (value > TL_MAX_TS / 10) return false;
        value = value * 10 + digit_at(whole, fraction, (size_t)place);
    }
    if (places >= 0 && digit_at(whole, fraction, (size_t)places) >= 5) value++;
    if (value > (uint64_t)(negative ? TL_MAX_STRAY : TL_MAX_TS)) return false;
    *ns = negative ? -(int64_t)value : (int64_t)value;
    return true;
}

/* Eight digits at once: pairs, then fours, then all. */
static inline uint64_t eight_digits(uint64_t word) {
    word &= 0x0F0F0F0F0F0F0F0FU;
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFU;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFU;
    return (word * 10000 + (word >> 32)) & 0xFFFFFFFFU;
}

/* Nearly every time has at most 16 digits and 3 decimals. */
bool tl_json_time(tl_str numeral, int64_t *ns) {
    static const uint64_t scale[] = {0, 100, 10, 1};
    if (!numeral.len) return false;
    uint64_t us = 0, fraction = 0;
    size_t len = 0;
    if (numeral.len >= 8 && !non_digits(tl_load_le64(numeral.at))) {
        us = eight_digits(tl_load_le64(numeral.at));
        len = 8;
    }
    for (; len < numeral.len && len < 16 && tl_is_digit(numeral.at[len]); len++)
        us = us * 10 + (uint64_t)(numeral.at[len] - '0');
    if (!len || us >= TL_MAX_TS / 1000) return read_any_time(numeral, ns);
    tl_str rest = {numeral.at + len, numeral.len - len};
    if (rest.len) {
        size_t decimals = rest.len - 1;
        if (decimals > 3 || !tl_take(&rest, TL_STR(".")) || !tl_take_digits(&rest, 10, &fraction) ||
            rest.len)
            return read_any_time(numeral, ns);
        fraction *= scale[decimals];
    }
    *ns = (int64_t)(us * 1000 + fraction);
    return true;
}
