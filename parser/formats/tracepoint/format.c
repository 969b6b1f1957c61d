/* Parsing format files, which look like this:
 *
 *     name: irq_handler_entry
 *     ID: 142
 *     format:
 *         field:int irq;  offset:8;  size:4;  signed:1;
 *         field:__data_loc char[] name;  offset:12;  size:4;  signed:1;
 *
 *     print fmt: "irq=%d name=%s", REC->irq, __get_str(name)
 */
#include "parser/formats/tracepoint/format.h"

#include "parser/base/limits.h"
#include "parser/base/platform.h"
#include "parser/base/words.h"

#include <stdio.h>

enum {
    MOST_COLUMNS_OF_ARRAY = 16,
    MOST_SYMBOLS = 16,
    LONGEST_NAME = 96,
    LONGEST_PRINT_FMT = 32 << 10, /* each record may have to work all of it out */
};

typedef struct {
    int word_size;
    tl_str symbols[MOST_SYMBOLS]; /* the fields that are printed as functions */
    int symbol_count;

    int count;
    size_t least_size;
    tl_raw_field raw[TL_MAX_EVENT_FIELDS];
    tl_event_field fields[TL_MAX_EVENT_FIELDS];
    char names[TL_MAX_EVENT_FIELDS][LONGEST_NAME];
} draft;

/* Takes C up to the next comma that is outside all brackets and strings. */
static tl_str take_argument(tl_str *code) {
    tl_str argument = {code->at, 0};
    bool quoted = false;
    for (int depth = 0; argument.len < code->len; argument.len++) {
        char c = argument.at[argument.len];
        if (c == '\\' && argument.len + 1 < code->len) argument.len++;
        quoted ^= c == '"';
        if (quoted) continue;
        if (c == ',' && !depth) break;
        depth += (c == '(' || c == '{') - (c == ')' || c == '}');
    }
    tl_advance(code, TL_MIN(argument.len + 1, code->len));
    return argument;
}

/* Pairs the print format's conversions with its arguments, to find those of %ps and its kin. */
static void find_symbols(draft *d, tl_str print) {
    tl_str format = take_argument(&print);
    while (tl_take_through(&format, TL_STR("%")) && d->symbol_count < MOST_SYMBOLS) {
        if (tl_take(&format, TL_STR("%"))) continue;
        for (; format.len && *format.at && strchr("-+ #.*0123456789", *format.at);
             tl_advance(&format, 1))
            if (*format.at == '*') take_argument(&print);
        tl_str argument = take_argument(&print);
        if (format.len > 1 && format.at[0] == 'p' && format.at[1] && strchr("sSfF", format.at[1]) &&
            tl_take_through(&argument, TL_STR("REC->")))
            d->symbols[d->symbol_count++] = tl_take_word(&argument);
    }
}

/* From the pairs such as `{ 0x02, "D" }` that sched_switch prints prev_state by. */
static void find_state_letters(char letters[TL_STATE_BITS], tl_str print) {
    while (tl_take_through(&print, TL_STR("{"))) {
        int64_t bit;
        tl_skip_blanks(&print);
        if (!tl_take_int(&print, 10, &bit) || !tl_take(&print, TL_STR(","))) continue;
        tl_skip_blanks(&print);
        if (tl_take(&print, TL_STR("\"")) && print.len && bit > 0 && bit < 1 << TL_STATE_BITS)
            letters[__builtin_ctzll(bit)] = *print.at;
    }
}

static void add(draft *d, tl_str name, int index, tl_raw_field raw) {
    static const tl_field_kind kinds[] = {
        [TL_RAW_INT] = TL_FIELD_INT,         [TL_RAW_STRING] = TL_FIELD_STRING,
        [TL_RAW_LIST] = TL_FIELD_STRING,     [TL_RAW_SYMBOL] = TL_FIELD_SYMBOL,
        [TL_RAW_CONSTANT] = TL_FIELD_SYMBOL, [TL_RAW_STATE] = TL_FIELD_DERIVED,
    };
    if (d->count == TL_MAX_EVENT_FIELDS) return;
    char *own = d->names[d->count];
    if (index < 0)
        snprintf(own, LONGEST_NAME, "%.*s", TL_STR_ARGS(name));
    else
        snprintf(own, LONGEST_NAME, "%.*s[%d]", TL_STR_ARGS(name), index);
    d->fields[d->count] = (tl_event_field){own, kinds[raw.kind]};
    d->raw[d->count++] = raw;
}

static bool is_int_size(size_t size) { return size == 1 || size == 2 || size == 4 || size == 8; }

/* For arrays of no fixed length, whose elements' size only the type's name tells. */
static int size_of_type(const draft *d, tl_str type) {
    if (tl_contains(type, TL_STR("64")) || tl_contains(type, TL_STR("long long"))) return 8;
    if (tl_contains(type, TL_STR("long")) || tl_contains(type, TL_STR("*"))) return d->word_size;
    if (tl_contains(type, TL_STR("16")) || tl_contains(type, TL_STR("short"))) return 2;
    if (tl_contains(type, TL_STR("8"))) return 1;
    return tl_contains(type, TL_STR("32")) || tl_contains(type, TL_STR("int")) ? 4 : 1;
}

static tl_raw_kind kind_of_int(const draft *d, tl_str type, tl_str name) {
    for (int i = 0; i < d->symbol_count; i++)
        if (tl_str_equal(d->symbols[i], name)) return TL_RAW_SYMBOL;
    return tl_contains(type, TL_STR("char *")) ? TL_RAW_CONSTANT : TL_RAW_INT;
}

static void add_array(draft *d, tl_str type, tl_str name, tl_raw_field raw, int64_t count) {
    bool fixed = raw.place == TL_IN_PLACE && count > 0 && raw.size % count == 0 &&
                 is_int_size(raw.size / count);
    raw.int_size = fixed ? raw.size / count : size_of_type(d, type);
    bool is_text = tl_contains(type, TL_STR("char")) && !tl_contains(type, TL_STR("unsigned")) &&
                   raw.int_size == 1;
    if (is_text || !fixed || count > MOST_COLUMNS_OF_ARRAY) {
        raw.kind = is_text ? TL_RAW_STRING : TL_RAW_LIST;
        add(d, name, -1, raw);
        return;
    }
    raw.kind = kind_of_int(d, type, name);
    raw.size = raw.int_size;
    for (int i = 0; i < count; i++, raw.offset += raw.size) add(d, name, i, raw);
}

/* `line` is "TYPE NAME[COUNT]; offset:N; size:N; signed:N;". */
static void add_field(draft *d, tl_str line) {
    tl_str type = tl_trimmed(tl_str_cut(&line, ';'));
    int64_t offset = tl_int_after(line, TL_STR("offset:"), -1), count = 0;
    int64_t size = tl_int_after(line, TL_STR("size:"), -1);
    if (offset < 0 || size < 0 || offset > UINT16_MAX || size > UINT16_MAX - offset) return;
    tl_raw_field raw = {offset, size, .is_signed = tl_int_after(line, TL_STR("signed:"), 0)};

    const char *bracket =
        tl_take_suffix(&type, TL_STR("]")) ? tl_platform_find_last(type.at, type.len, '[') : NULL;
    if (bracket) {
        count = tl_int_after((tl_str){bracket, type.at + type.len - bracket}, TL_STR("["), 0);
        type.len = bracket - type.at;
    }
    tl_str name = {type.at + type.len, 0};
    for (; type.len && tl_is_word(name.at[-1]); type.len--)
        name = (tl_str){name.at - 1, name.len + 1};
    if (!name.len || tl_str_starts(name, TL_STR("common_"))) return;

    if (size == 0) raw.place = TL_TO_THE_END;
    if (size == 4 && tl_take(&type, TL_STR("__data_loc"))) raw.place = TL_DATA_LOC;
    if (size == 4 && tl_take(&type, TL_STR("__rel_loc"))) raw.place = TL_RELATIVE_LOC;
    if (bracket || raw.place != TL_IN_PLACE || !is_int_size(size)) {
        add_array(d, type, name, raw, count);
        return;
    }
    raw.kind = kind_of_int(d, type, name);
    raw.int_size = size;
    d->least_size = TL_MAX(d->least_size, (size_t)(offset + size));
    add(d, name, -1, raw);
}

static void add_end_state(draft *d) {
    for (int i = 0; i < d->count; i++) {
        if (strcmp(d->names[i], "prev_state") != 0 || d->raw[i].kind != TL_RAW_INT) continue;
        tl_raw_field raw = d->raw[i];
        raw.kind = TL_RAW_STATE;
        add(d, TL_STR("end_state"), -1, raw);
    }
}

/* Display and GPU drivers each have a marker event, and only its system tells them apart. */
static tl_event_type *register_type(tl_ctx *ctx, tl_format_home home, tl_str name, const draft *d) {
    char own[2 * LONGEST_NAME];
    if (tl_str_equal(name, TL_STR("tracing_mark_write"))) {
        snprintf(own, sizeof own, "%s_tracing_mark_write", home.system);
        name = tl_str_of(own);
    }
    if (tl_str_equal(name, TL_STR("0"))) name = TL_STR("zero");
    return tl_catalog_type(ctx, home.catalog, name, d->fields, d->count);
}

static tl_tracepoint *finish(tl_ctx *ctx, tl_format_home home, tl_str name, const draft *d) {
    tl_event_type *type = register_type(ctx, home, name, d);
    size_t size = sizeof(tl_tracepoint) + d->count * sizeof(tl_raw_field);
    tl_tracepoint *format = type ? tl_arena_alloc(ctx, home.arena, size) : NULL;
    if (!format) return NULL;
    type->has_flags = true;
    *format = (tl_tracepoint){type, .system = home.system, .least_size = d->least_size};
    for (int i = 0; i < d->count; i++) {
        int at = format->field_count++, slot = type->fields[i].slot;
        for (; at > 0 && format->fields[at - 1].slot > slot; at--)
            format->fields[at] = format->fields[at - 1];
        format->fields[at] = d->raw[i];
        format->fields[at].slot = slot;
    }
    return format;
}

static tl_tracepoint_role role_of(tl_str name) {
    if (tl_str_equal(name, TL_STR("print"))) return TL_ROLE_MARKER;
    if (tl_str_equal(name, TL_STR("bprint")) || tl_str_equal(name, TL_STR("bputs")))
        return TL_ROLE_MESSAGE;
    if (tl_str_equal(name, TL_STR("kernel_stack"))) return TL_ROLE_KERNEL_STACK;
    return tl_str_equal(name, TL_STR("user_stack")) ? TL_ROLE_USER_STACK : TL_ROLE_PLAIN;
}

const tl_tracepoint *tl_tracepoint_parse(tl_ctx *ctx, tl_format_home home, tl_str text) {
    if (!tl_take(&text, TL_STR("name:"))) return NULL;
    tl_str name = tl_trimmed(tl_str_cut(&text, '\n')), print = text;
    int64_t id = tl_int_after(text, TL_STR("ID:"), -1);
    if (!name.len || id < 0 || id > UINT16_MAX) return NULL;
    TL_AUTO draft *d = tl_array(ctx, 1, sizeof *d);
    if (!d) return NULL;
    memset(d, 0, offsetof(draft, raw));
    d->word_size = home.word_size;

    if (!tl_take_through(&print, TL_STR("\nprint fmt:"))) print.len = 0;
    text.len -= print.len;
    find_symbols(d, print);
    while (tl_take_through(&text, TL_STR("field:"))) add_field(d, tl_str_cut(&text, '\n'));
    bool is_switch = tl_str_equal(name, TL_STR("sched_switch"));
    if (is_switch) add_end_state(d);

    tl_tracepoint *format = finish(ctx, home, name, d);
    if (!format) return NULL;
    format->id = id;
    if (strcmp(home.system, "ftrace") == 0) format->role = role_of(name);
    if (print.len <= LONGEST_PRINT_FMT) format->print_fmt = tl_arena_copy(ctx, home.arena, print);
    if (is_switch) find_state_letters(format->state_letters, print);
    return format;
}

const tl_raw_field *tl_tracepoint_field(const tl_tracepoint *format, int slot) {
    for (int i = 0; i < format->field_count; i++)
        if (format->fields[i].slot == slot) return &format->fields[i];
    return NULL;
}

const tl_raw_field *tl_tracepoint_named_field(const tl_tracepoint *format, const char *name) {
    return tl_tracepoint_field(format, tl_event_slot(format->type, name));
}
