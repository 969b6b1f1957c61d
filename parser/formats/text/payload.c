/* Choosing how to read a payload: by a known pattern, as a marker, or as key=value pairs. */
#include "parser/formats/text/payload.h"

#include "parser/base/number.h"
#include "parser/base/words.h"
#include "parser/formats/text/graph.h"
#include "parser/import/subject.h"

typedef enum {
    AS_FIELDS,
    AS_MARKER,
    AS_SYMBOL_AND_MARKER,
    AS_ARGUMENTS,
    AS_RETURN,
    AS_GRAPH
} payload_form;

/* What we know of one event's name. */
typedef struct {
    const char *name;
    payload_form form;
    bool handled;
    tl_pattern *patterns;
    tl_event_type *latest; /* of those that were made from pairs; the next is mostly the same */
    tl_event_type *drawn;  /* of a line of the function graph */
} event_name;

enum { RECENT_NAMES = 32 };

struct tl_payloads {
    tl_catalog *catalog;
    tl_pool *names;
    TL_VEC(event_name) events;         /* by the name's id, less one */
    tl_string_id recent[RECENT_NAMES]; /* by their length, which is quicker than their hash */
    tl_pairs pairs;
    tl_arena patterns;
};

static void destroy(void *block) {
    tl_payloads *payloads = block;
    tl_unref(payloads->names);
    tl_unref(payloads->events.at);
    tl_arena_free(&payloads->patterns);
}

tl_payloads *tl_payloads_new(tl_ctx *ctx, tl_catalog *catalog) {
    TL_AUTO tl_payloads *payloads = tl_new(ctx, sizeof *payloads, destroy);
    if (!payloads || !(payloads->names = tl_pool_new(ctx))) return NULL;
    payloads->catalog = catalog;
    return tl_ref(payloads);
}

static payload_form form_of(const char *name) {
    tl_str rest = tl_str_of(name);
    if (strcmp(name, "print") == 0) return AS_SYMBOL_AND_MARKER;
    if (strcmp(name, "0") == 0) return AS_MARKER;
    if (tl_str_starts(rest, TL_STR("sys_enter_"))) return AS_ARGUMENTS;
    if (tl_str_starts(rest, TL_STR("sys_exit_"))) return AS_RETURN;
    if (strcmp(name, "funcgraph_entry") == 0 || strcmp(name, "funcgraph_exit") == 0)
        return AS_GRAPH;
    /* A compiler may add to the name of the function, as in tracing_mark_write.llvm.4377. */
    if (tl_take(&rest, TL_STR("tracing_mark_write")) && (!rest.len || *rest.at == '.'))
        return AS_MARKER;
    return AS_FIELDS;
}

static bool is_marker(payload_form form) {
    return form == AS_MARKER || form == AS_SYMBOL_AND_MARKER;
}

static bool learn(tl_ctx *ctx, tl_payloads *payloads, event_name *event, const char *name) {
    tl_catalog *catalog = payloads->catalog;
    event_name learnt = {name, form_of(name), .handled = tl_event_def_named(name)};
    if (is_marker(learnt.form))
        learnt.latest = tl_catalog_type(ctx, catalog, TL_STR("print"),
                                        &(tl_event_field){"buf", TL_FIELD_STRING}, 1);
    if (learnt.form == AS_GRAPH)
        learnt.drawn =
            tl_catalog_type(ctx, catalog, tl_str_of(name), tl_graph_fields, TL_GRAPH_FIELDS);
    tl_pattern **last = &learnt.patterns;
    for (const tl_known_payload *known = tl_known_payloads; known->event; known++)
        if (strcmp(known->event, name) == 0 &&
            (*last = tl_pattern_compile(ctx, &payloads->patterns, catalog, known)))
            last = &(*last)->next;
    if (ctx->status == TL_OK) *event = learnt;
    return ctx->status == TL_OK;
}

static event_name *event_named(tl_ctx *ctx, tl_payloads *payloads, tl_str name) {
    tl_string_id *recent = &payloads->recent[name.len % RECENT_NAMES];
    if (!*recent || !tl_str_equal(tl_pool_get(payloads->names, *recent), name))
        *recent = tl_pool_intern(ctx, payloads->names, name);
    size_t id = *recent;
    if (!id || !TL_EXTEND(ctx, &payloads->events, id)) return NULL;
    event_name *event = &payloads->events.at[id - 1];
    bool known = event->name || learn(ctx, payloads, event, tl_pool_get(payloads->names, id).at);
    return known ? event : NULL;
}

/* trace-cmd prints "SYMBOL: TEXT", and with -R "ip=SYMBOL buf=TEXT". */
static tl_str after_symbol(tl_str text) {
    tl_str rest = text;
    tl_str word = tl_str_cut(&rest, ' ');
    if (tl_str_starts(word, TL_STR("ip=")) && tl_take_through(&text, TL_STR(" buf="))) return text;
    if (!tl_take_suffix(&word, TL_STR(":")) || memchr(word.at, '|', word.len)) return text;
    return rest.at ? rest : TL_STR("");
}

static bool has_fields(const tl_event_type *type, const tl_pairs *pairs) {
    if (!type || type->field_count != pairs->count) return false;
    for (int i = 0; i < pairs->count; i++)
        if (type->fields[i].kind != pairs->fields[i].kind ||
            strcmp(type->fields[i].name, pairs->fields[i].name) != 0)
            return false;
    return true;
}

static tl_event_type *type_of_pairs(tl_ctx *ctx, tl_payloads *payloads, event_name *event) {
    const tl_pairs *pairs = &payloads->pairs;
    if (!has_fields(event->latest, pairs))
        event->latest = tl_catalog_type(ctx, payloads->catalog, tl_str_of(event->name),
                                        pairs->fields, pairs->count);
    return event->latest;
}

static const tl_pattern *match(const event_name *event, tl_str *text, tl_field_value *values) {
    for (int lenient = 0; lenient <= 1; lenient++)
        for (const tl_pattern *pattern = event->patterns; pattern; pattern = pattern->next)
            if (tl_pattern_match(pattern, text, lenient, values)) return pattern;
    return NULL;
}

static bool make_integer(tl_pairs *pairs, int index) {
    tl_field_value *value = &pairs->values[index];
    int64_t number;
    if (!value->text) return true;
    if (!tl_parse_integer((tl_str){value->text, (size_t)value->num}, &number)) return false;
    *value = (tl_field_value){number, NULL};
    pairs->fields[index].kind = TL_FIELD_INT;
    return true;
}

/* Whether the pairs have all that a handler would get from a match of `type`, as they do when
 * `trace-cmd report -R` prints each field by its own name. Makes integers of those that are. */
static bool stand_in_for(tl_pairs *pairs, const tl_event_type *type) {
    for (const tl_event_field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        if (field->slot >= TL_HANDLER_FIELDS || !type->def->fields[field->slot]) continue;
        int at = 0;
        while (at < pairs->count && strcmp(pairs->fields[at].name, field->name) != 0) at++;
        if (at == pairs->count || (field->kind == TL_FIELD_INT && !make_integer(pairs, at)))
            return false;
        if (field->kind == TL_FIELD_SYMBOL) make_integer(pairs, at);
    }
    return true;
}

static bool suits_handler(tl_pairs *pairs, const event_name *event) {
    for (const tl_pattern *pattern = event->patterns; pattern; pattern = pattern->next)
        if (stand_in_for(pairs, pattern->type)) return true;
    for (int i = 0; !event->patterns && i < pairs->count; i++) make_integer(pairs, i);
    return !event->patterns;
}

tl_payload tl_payload_read(tl_ctx *ctx, tl_payloads *payloads, tl_str name, tl_str text) {
    event_name *event = event_named(ctx, payloads, name);
    tl_pairs *pairs = &payloads->pairs;
    if (!event) return (tl_payload){0};
    /* trace-cmd goes on to print the raw fields, so nothing is missing. */
    if (event->form != AS_MARKER && tl_take(&text, TL_STR("[FAILED TO PARSE]")))
        tl_skip_blanks(&text);
    if (is_marker(event->form)) {
        if (event->form == AS_SYMBOL_AND_MARKER) text = after_symbol(text);
        pairs->values[0] = (tl_field_value){(int64_t)text.len, text.at};
        return (tl_payload){event->latest, pairs->values, true};
    }
    if (event->form == AS_GRAPH && tl_graph_read_call(text, pairs->values))
        return (tl_payload){event->drawn, pairs->values, true};
    pairs->count = 0;
    if ((event->form == AS_ARGUMENTS && tl_pairs_read_arguments(pairs, text)) ||
        (event->form == AS_RETURN && tl_pairs_read_return(pairs, text)))
        return (tl_payload){type_of_pairs(ctx, payloads, event), pairs->values, true};

    const tl_pattern *pattern = match(event, &text, pairs->values);
    if (pattern && !tl_trimmed(text).len) return (tl_payload){pattern->type, pairs->values, true};

    pairs->count = pattern ? pattern->type->field_count : 0;
    if (pattern) memcpy(pairs->fields, pattern->type->fields, pairs->count * sizeof *pairs->fields);
    tl_pairs_read(pairs, text);
    bool understood = pattern || !event->handled || suits_handler(pairs, event);
    return (tl_payload){type_of_pairs(ctx, payloads, event), pairs->values, understood};
}
