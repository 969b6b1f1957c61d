/* Taking words and numbers off the front of the kernel's text. A `take` that does not find what it
 * is after returns false and leaves the text as it was. */
#ifndef TL_BASE_WORDS_H
#define TL_BASE_WORDS_H

#include "parser/base/platform.h"
#include "parser/base/str.h"

#include <stdint.h>

static inline bool tl_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool tl_is_blank(char c) { return c == ' ' || c == '\t'; }

/* A character of a C identifier. */
static inline bool tl_is_word(char c) {
    return (unsigned char)((c | ' ') - 'a') < 26 || c == '_' || tl_is_digit(c);
}

static inline void tl_advance(tl_str *text, size_t count) {
    text->at += count;
    text->len -= count;
}

static inline bool tl_take(tl_str *text, tl_str prefix) {
    if (!tl_str_starts(*text, prefix)) return false;
    tl_advance(text, prefix.len);
    return true;
}

static inline bool tl_take_suffix(tl_str *text, tl_str suffix) {
    if (text->len < suffix.len ||
        memcmp(text->at + text->len - suffix.len, suffix.at, suffix.len) != 0)
        return false;
    text->len -= suffix.len;
    return true;
}

/* Takes all up to the first `needle`, and that too. */
static inline bool tl_take_through(tl_str *text, tl_str needle) {
    const char *found =
        text->len ? tl_platform_find(text->at, text->len, needle.at, needle.len) : NULL;
    if (found) tl_advance(text, (size_t)(found - text->at) + needle.len);
    return found;
}

static inline bool tl_contains(tl_str text, tl_str needle) {
    return tl_take_through(&text, needle);
}

static inline void tl_skip_blanks(tl_str *text) {
    while (text->len && tl_is_blank(*text->at)) tl_advance(text, 1);
}

static inline tl_str tl_trimmed(tl_str text) {
    tl_skip_blanks(&text);
    while (text.len && tl_is_blank(text.at[text.len - 1])) text.len--;
    return text;
}

/* The identifier at the front, which may be empty. */
static inline tl_str tl_take_word(tl_str *text) {
    tl_str word = {text->at, 0};
    while (word.len < text->len && tl_is_word(word.at[word.len])) word.len++;
    if (word.len) tl_advance(text, word.len);
    return word;
}

/* The value of a digit; `base` or more for any other character. */
static inline unsigned tl_digit_value(char c, unsigned base) {
    unsigned decimal = (unsigned char)c - (unsigned)'0';
    if (decimal < 10 || base == 10) return decimal;
    unsigned letter = ((unsigned char)c | ' ') - (unsigned)'a';
    return letter < 6 ? letter + 10 : base;
}

/* Digits in base 10 or 16, whose value fits in 64 bits. The first 15 cannot overflow. */
static inline bool tl_take_digits(tl_str *text, unsigned base, uint64_t *out) {
    uint64_t value = 0;
    size_t count = 0;
    for (; count < text->len; count++) {
        unsigned digit = tl_digit_value(text->at[count], base);
        if (digit >= base) break;
        if (count >= 15 && value > (UINT64_MAX - digit) / base) return false;
        value = value * base + digit;
    }
    if (!count) return false;
    tl_advance(text, count);
    *out = value;
    return true;
}

/* An integer with an optional minus, in `base` unless it starts with 0x. Values from 2^63 wrap. */
static inline bool tl_take_int(tl_str *text, unsigned base, int64_t *out) {
    tl_str rest = *text;
    bool negative = tl_take(&rest, TL_STR("-"));
    uint64_t value = 0;
    /* Each call has a constant base, so that the compiler can specialise its loop. */
    if (tl_take(&rest, TL_STR("0x")) || base == 16) {
        if (!tl_take_digits(&rest, 16, &value)) return false;
    } else if (!tl_take_digits(&rest, 10, &value)) {
        return false;
    }
    *text = rest;
    *out = (int64_t)(negative ? 0 - value : value);
    return true;
}

/* The decimal number after the first `label` and any blanks, or `absent`. */
static inline int64_t tl_int_after(tl_str text, tl_str label, int64_t absent) {
    int64_t value;
    if (!tl_take_through(&text, label)) return absent;
    tl_skip_blanks(&text);
    return tl_take_int(&text, 10, &value) ? value : absent;
}

/* SECONDS.FRACTION as exact nanoseconds; a fraction has up to 9 digits. */
static inline bool tl_take_seconds(tl_str *text, int64_t *out) {
    static const uint32_t scale[] = {0,     100000000, 10000000, 1000000, 100000,
                                     10000, 1000,      100,      10,      1};
    tl_str rest = *text;
    uint64_t seconds, fraction;
    if (!tl_take_digits(&rest, 10, &seconds) || !tl_take(&rest, TL_STR("."))) return false;
    size_t before = rest.len;
    if (!tl_take_digits(&rest, 10, &fraction) || before - rest.len > 9 || seconds > UINT32_MAX)
        return false;
    *text = rest;
    *out = (int64_t)(seconds * 1000000000 + fraction * scale[before - rest.len]);
    return true;
}

#endif
