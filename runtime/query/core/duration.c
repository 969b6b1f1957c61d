/* Reading durations. */
#include "runtime/query/core/duration.h"

#include "parser/base/number.h"

#include <string.h>

/* 0 for an unknown unit. */
static int64_t unit_in_ns(const char *name) {
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {
        {"ns", 1},         {"us", 1000},       {"\u00b5s", 1000},    {"ms", 1000000},
        {"s", 1000000000}, {"m", 60000000000}, {"min", 60000000000}, {"h", 3600000000000},
        {"\u03bcs", 1000}, /* the Greek letter, which looks like the micro sign */
    };
    for (size_t i = 0; i < TL_COUNT(units); i++)
        if (strcmp(units[i].name, name) == 0) return units[i].ns;
    return 0;
}

bool tl_duration_parse(tl_ctx *ctx, const char *text, int64_t *ns) {
    static const char digits[] = "0123456789";
    const char *whole = text + (*text == '-');
    size_t whole_len = strspn(whole, digits);
    const char *fraction = whole + whole_len + (whole[whole_len] == '.');
    size_t fraction_len = strspn(fraction, digits);
    const char *suffix = fraction + fraction_len;
    int64_t unit = strcmp(text, "0") == 0 ? 1 : unit_in_ns(suffix + strspn(suffix, " "));
    if (!unit || whole_len + fraction_len == 0)
        return tl_fail(ctx, TL_MISUSE,
                       "'%.80s' is not a duration: write a number and one of ns, us, ms, s, m or "
                       "h, as in 16ms",
                       text);

    if (!tl_parse_scaled((tl_str){whole, suffix - whole}, unit, ns))
        return tl_fail(ctx, TL_MISUSE, "the duration '%.80s' is too long", text);
    if (*text == '-') *ns = -*ns;
    return true;
}
