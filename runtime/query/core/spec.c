/* Reading the "name = text" that `select`, `group_by` and `agg` take. */
#include "runtime/query/core/spec.h"

static bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }

char *tl_spec_trim(tl_ctx *ctx, tl_str text) {
    while (text.len && is_blank(text.at[text.len - 1])) text.len--;
    while (text.len && is_blank(text.at[0])) text = (tl_str){text.at + 1, text.len - 1};
    return tl_format(ctx, "%.*s", TL_STR_ARGS(text));
}

char *tl_spec_split(tl_ctx *ctx, const tl_spec *spec, const char *example, tl_spec *body) {
    const char *sign = strchr(spec->text, '=');
    size_t before = sign ? (size_t)(sign - spec->text) : 0;
    TL_AUTO char *name = tl_spec_trim(ctx, (tl_str){spec->text, before});
    if (!name) return NULL;
    /* The = of "a >= b" or "a == b" names nothing. */
    if (!sign || sign[1] == '=' || (before > 0 && strchr("<>~!", sign[-1]))) {
        tl_fail(ctx, TL_MISUSE, "'%.200s' is not of the form \"%s\"", spec->text, example);
        return NULL;
    }
    if (!*name) {
        tl_fail(ctx, TL_MISUSE, "'%.200s' lacks the new name before its =, as in \"%s\"",
                spec->text, example);
        return NULL;
    }
    *body = *spec;
    body->text = sign + 1 + strspn(sign + 1, " \t");
    return tl_ref(name);
}
