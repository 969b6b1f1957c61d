/* Parsing the text of a marker. */
#include "parser/subjects/kernel/marker_text.h"

#include "parser/base/ctx.h"
#include "parser/base/number.h"
#include "parser/base/platform.h"
#include "parser/base/words.h"

static bool take_text(tl_str *rest, tl_str *text) {
    *text = tl_str_cut(rest, '|');
    return text->len > 0;
}

/* As with strtoll, a number beyond 64 bits becomes the nearest that fits. */
static bool read_number(tl_str field, int64_t *number) {
    if (!field.at) return false;
    if (tl_parse_decimal(field, number)) return true;
    bool negative = tl_take(&field, TL_STR("-"));
    for (size_t i = 0; i < field.len; i++)
        if (!tl_is_digit(field.at[i])) return false;
    *number = negative ? INT64_MIN : INT64_MAX;
    return field.len > 0;
}

static bool take_number(tl_str *rest, int64_t *number) {
    return read_number(tl_str_cut(rest, '|'), number);
}

/* OpenHarmony's hitrace has put a blank in place of the bar between the two. */
static bool take_name_and_number(tl_str rest, tl_marker *marker) {
    if (!take_text(&rest, &marker->name)) return false;
    if (rest.len) return take_number(&rest, &marker->value);
    const char *blank = tl_platform_find_last(marker->name.at, marker->name.len, ' ');
    if (!blank || blank == marker->name.at) return false;
    tl_str number = {blank + 1, marker->name.at + marker->name.len - blank - 1};
    marker->name.len = blank - marker->name.at;
    return read_number(number, &marker->value);
}

/* Older writers put a name before the cookie. */
static bool take_cookie(tl_str rest, int64_t *cookie) {
    tl_str first = tl_str_cut(&rest, '|'), second = tl_str_cut(&rest, '|');
    return read_number(second.len ? second : first, cookie);
}

/* Whether the first character stands alone or before a bar, blanks aside. */
static bool has_kind(tl_str text) {
    size_t at = 1;
    while (at < text.len && (text.at[at] == ' ' || text.at[at] == '\r')) at++;
    return at == text.len || text.at[at] == '|';
}

/* What follows `KIND|tgid|`. Surplus fields are ignored. */
static bool parse_fields(tl_str rest, tl_marker *marker) {
    switch (marker->kind) {
    case 'I': return take_text(&rest, &marker->name);
    case 'C':
    case 'S':
    case 'F': return take_name_and_number(rest, marker);
    case 'N': return take_text(&rest, &marker->track) && take_text(&rest, &marker->name);
    case 'G':
        return take_text(&rest, &marker->track) && take_text(&rest, &marker->name) &&
               take_number(&rest, &marker->value);
    case 'H': return take_text(&rest, &marker->track) && take_cookie(rest, &marker->value);
    default: return false;
    }
}

/* Takes `K|tgid|` off the front if it has the usual form, which saves two searches. */
static bool take_usual_head(tl_str *rest, int32_t *tgid) {
    enum { FIRST_DIGIT = 2, MOST_DIGITS = 9 };
    if (rest->len <= FIRST_DIGIT || rest->at[1] != '|') return false;
    size_t at = FIRST_DIGIT, stop = TL_MIN(rest->len, FIRST_DIGIT + MOST_DIGITS);
    int32_t number = 0;
    for (; at < stop && tl_is_digit(rest->at[at]); at++)
        number = number * 10 + (rest->at[at] - '0');
    if (at == FIRST_DIGIT || (at < rest->len && rest->at[at] != '|')) return false;
    *rest = at < rest->len ? (tl_str){rest->at + at + 1, rest->len - at - 1} : (tl_str){0};
    *tgid = number;
    return true;
}

static bool parse_rest(tl_str rest, tl_marker *marker) {
    if (marker->kind == 'E') return true;
    if (marker->kind != 'B') return parse_fields(rest, marker);
    marker->name = rest.len ? rest : TL_STR("[empty slice name]");
    return true;
}

/* Only the first character of KIND counts, and an end needs no tgid. */
static TL_APART bool parse_unusual(tl_str rest, tl_marker *marker) {
    if (marker->kind == 'E' && !has_kind(rest)) return false; /* such as "Entering loop" */
    int64_t tgid;
    tl_str_cut(&rest, '|');
    if (!take_number(&rest, &tgid)) return marker->kind == 'E';
    marker->tgid = (int32_t)tgid;
    return parse_rest(rest, marker);
}

bool tl_marker_parse(tl_str text, tl_marker *marker) {
    if (!text.len) return false;
    *marker = (tl_marker){text.at[0]};
    if (!take_usual_head(&text, &marker->tgid)) return parse_unusual(text, marker);
    return parse_rest(text, marker);
}
