/* Reading key=value pairs, where a value runs to the next key. */
#include "parser/base/words.h"
#include "parser/formats/text/payload.h"

#include <ctype.h>

enum { LONGEST_UNIT = 8, HIGHEST_ERRNO = 4095 };

/* The key that `text` begins with, if `equals` follows it. */
static tl_str key_at(tl_str text, tl_str equals) {
    tl_str key = tl_take_word(&text);
    bool is_key = key.len && key.len <= TL_LONGEST_KEY && !tl_is_digit(*key.at) &&
                  tl_str_starts(text, equals);
    return is_key ? key : (tl_str){0};
}

static bool has_key(const tl_pairs *pairs, tl_str key) {
    for (int i = 0; i < pairs->count; i++) {
        const char *name = pairs->fields[i].name;
        if (*name == *key.at && tl_str_equal(tl_str_of(name), key)) return true;
    }
    return false;
}

/* A key that repeats is part of a value, as a column can hold only one. */
static size_t next_key(const tl_pairs *pairs, tl_str text, tl_str equals) {
    if (pairs->count == TL_MAX_EVENT_FIELDS) return text.len;
    for (size_t at = 1; at < text.len; at++) {
        if (text.at[at - 1] != ' ') continue;
        tl_str key = key_at((tl_str){text.at + at, text.len - at}, equals);
        if (key.at && !has_key(pairs, key)) return at;
    }
    return text.len;
}

static bool is_number(tl_str text) {
    int64_t number;
    return tl_take_int(&text, 10, &number) && !text.len;
}

bool tl_take_hex_and_decimal(tl_str *text, tl_str *decimal) {
    tl_str rest = *text;
    uint64_t bits;
    int64_t number;
    if (!tl_take(&rest, TL_STR("0x")) || !tl_take_digits(&rest, 16, &bits) ||
        !tl_take(&rest, TL_STR(" (")))
        return false;
    const char *start = rest.at;
    if (!tl_take_int(&rest, 10, &number) || !tl_take(&rest, TL_STR(")"))) return false;
    if (bits != (uint64_t)number && bits != (uint32_t)number) return false;
    *decimal = (tl_str){start, rest.at - 1 - start};
    *text = rest;
    return true;
}

/* Such as " [ns]". */
static bool is_unit(tl_str text) {
    if (!tl_take(&text, TL_STR(" [")) || !tl_take_suffix(&text, TL_STR("]"))) return false;
    for (size_t i = 0; i < text.len; i++)
        if (!isalpha((unsigned char)text.at[i]) && text.at[i] != '%' && text.at[i] != '/')
            return false;
    return text.len > 0 && text.len <= LONGEST_UNIT;
}

/* The number in "29 [ns]", or in "0x1d (29)", "(29)" and "'A'(65)" of options/fields, which prints
 * a byte in the last two ways. Absent for any other value. */
static tl_str dressed_number(tl_str value) {
    tl_str rest = value, decimal;
    int64_t number;
    if (tl_take_hex_and_decimal(&rest, &decimal)) return rest.len ? (tl_str){0} : decimal;
    if (tl_take_int(&rest, 10, &number))
        return is_unit(rest) ? (tl_str){value.at, value.len - rest.len} : (tl_str){0};
    if (rest.len > 3 && rest.at[0] == '\'' && rest.at[2] == '\'') tl_advance(&rest, 3);
    bool is_byte = tl_take(&rest, TL_STR("(")) && tl_take_suffix(&rest, TL_STR(")")) &&
                   rest.len <= 3 && is_number(rest);
    return is_byte ? rest : (tl_str){0};
}

/* The kernel does not escape quotes, so the closing one is the first that the payload's end or
 * another key follows. */
static bool take_quoted(tl_str *text, tl_str equals, tl_str *value) {
    tl_str rest = *text;
    if (!tl_take(&rest, TL_STR("\""))) return false;
    const char *start = rest.at;
    while (tl_take_through(&rest, TL_STR("\""))) {
        tl_str after = rest;
        tl_take(&after, TL_STR(","));
        if (after.len && !(tl_take(&after, TL_STR(" ")) && key_at(after, equals).at)) continue;
        *value = (tl_str){start, rest.at - 1 - start};
        *text = after;
        return true;
    }
    return false;
}

static tl_str take_plain(const tl_pairs *pairs, tl_str *text, tl_str equals) {
    tl_str value = {text->at, next_key(pairs, *text, equals)};
    tl_advance(text, value.len);
    value = tl_trimmed(value);
    tl_str bare = value;
    bool has_comma = text->len && tl_take_suffix(&bare, TL_STR(","));
    tl_str number = dressed_number(bare);
    if (number.at) return number;
    bool spaced = equals.len > 1;
    return has_comma && (spaced || is_number(bare)) ? bare : value;
}

static tl_field_value *add_field(tl_pairs *pairs, tl_str key, tl_field_kind kind) {
    int index = pairs->count++;
    memcpy(pairs->names[index], key.at, key.len);
    pairs->names[index][key.len] = '\0';
    pairs->fields[index] = (tl_event_field){pairs->names[index], kind};
    return &pairs->values[index];
}

/* Whether a quoted value would leave a rest that can have no field of its own. */
static bool is_last_field(const tl_pairs *pairs) { return pairs->count == TL_MAX_EVENT_FIELDS; }

void tl_pairs_read(tl_pairs *pairs, tl_str text) {
    text = tl_trimmed(text);
    /* f2fs and a few others print "key = value, key = value". */
    tl_str equals = key_at(text, TL_STR(" = ")).at ? TL_STR(" = ") : TL_STR("=");
    while (text.len && pairs->count < TL_MAX_EVENT_FIELDS) {
        tl_str key = key_at(text, equals);
        bool has_own_key = key.at && !has_key(pairs, key);
        if (has_own_key) tl_advance(&text, key.len + equals.len);
        tl_field_value *field =
            add_field(pairs, has_own_key ? key : TL_STR("text"), TL_FIELD_GUESS);

        tl_str value, rest = text;
        bool quoted = has_own_key && !is_last_field(pairs) && take_quoted(&rest, equals, &value) &&
                      !(rest.len && has_key(pairs, key_at(rest, equals)));
        if (quoted)
            text = rest;
        else
            value = take_plain(pairs, &text, equals);
        *field = (tl_field_value){(int64_t)value.len, value.at};
    }
}

/* "NAME: HEX", where options/verbose puts a type first. Newer kernels add what a pointer leads to,
 * which may hold commas. */
static bool take_argument(tl_pairs *pairs, tl_str *text) {
    const char *start = text->at;
    int64_t number;
    if (!tl_take_through(text, TL_STR(": "))) return false;
    tl_str name = {text->at - 2, 0};
    while (name.at > start && tl_is_word(name.at[-1])) name = (tl_str){name.at - 1, name.len + 1};
    if (!name.len || name.len > TL_LONGEST_KEY || has_key(pairs, name) ||
        !tl_take_int(text, 16, &number))
        return false;
    *add_field(pairs, name, TL_FIELD_INT) = (tl_field_value){number, NULL};
    if (tl_take(text, TL_STR(" \""))) tl_take_through(text, TL_STR("\""));
    if (!tl_take_through(text, TL_STR(", "))) text->len = 0;
    return true;
}

bool tl_pairs_read_arguments(tl_pairs *pairs, tl_str text) {
    text = tl_trimmed(text);
    while (text.len && pairs->count < TL_MAX_EVENT_FIELDS) {
        if (take_argument(pairs, &text)) continue;
        pairs->count = 0;
        return false;
    }
    return true;
}

bool tl_pairs_read_return(tl_pairs *pairs, tl_str text) {
    int64_t number;
    text = tl_trimmed(text);
    if (!tl_take_int(&text, 10, &number) || text.len) return false;
    /* A 32-bit kernel prints an error in eight digits. */
    if (number <= UINT32_MAX && number > UINT32_MAX - HIGHEST_ERRNO) number = (int32_t)number;
    *add_field(pairs, TL_STR("ret"), TL_FIELD_INT) = (tl_field_value){number, NULL};
    return true;
}
