/* Reading key=value pairs, where a value runs to the next key. */
#include "parser/base/words.h"
#include "parser/text/payload.h"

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

void tl_pairs_read(tl_pairs *pairs, tl_str text) {
    text = tl_trimmed(text);
    /* f2fs and a few others print "key = value, key = value". */
    bool spaced = key_at(text, TL_STR(" = ")).at;
    tl_str equals = spaced ? TL_STR(" = ") : TL_STR("=");
    while (text.len && pairs->count < TL_MAX_EVENT_FIELDS) {
        tl_str key = key_at(text, equals);
        if (key.at && !has_key(pairs, key))
            tl_advance(&text, key.len + equals.len);
        else
            key = TL_STR("text");
        int index = pairs->count++;
        memcpy(pairs->names[index], key.at, key.len);
        pairs->names[index][key.len] = '\0';
        pairs->fields[index] = (tl_event_field){pairs->names[index], TL_FIELD_GUESS};

        tl_str value = {text.at, next_key(pairs, text, equals)};
        tl_advance(&text, value.len);
        value = tl_trimmed(value);
        tl_str bare = value;
        if (text.len && tl_take_suffix(&bare, TL_STR(",")) && (spaced || is_number(bare)))
            value = bare;
        pairs->values[index] = (tl_value){(int64_t)value.len, value.at};
    }
}
