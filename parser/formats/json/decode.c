/* Parsing a segment, and turning each event's members into a tl_json_event. */
#include "parser/base/hash.h"
#include "parser/base/words.h"
#include "parser/formats/json/event.h"
#include "parser/formats/json/json.h"
#include "parser/formats/json/outline.h"
#include "parser/formats/json/parser.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/subjects/timeline/args.h"

#include <inttypes.h>

typedef enum {
    OTHER,
    PHASE,
    TS,
    DUR,
    PID,
    TID,
    NAME,
    CATEGORY,
    ARGS,
    INSTANT_SCOPE,
    ID,
    ID2,
    LOCAL_ID,
    ID_SCOPE,
    BINDING_POINT,
    BIND_ID,
    FLOW_IN,
    FLOW_OUT,
    MEMBERS,
} member;

/* How many brackets are open: the list's, an event's, and those of its members. */
enum { IN_LIST = 1, IN_EVENT, IN_MEMBER };

typedef struct {
    const tl_json *json;
    tl_batch *batch;
    tl_json_parser parser;
    tl_str text; /* that the parser was given */
    int depth;
    int64_t timeless, endless, too_deep, malformed;
    uint64_t first_malformed;

    /* The event under way. */
    const char *start;
    member outer, current; /* the event's member, and the one that takes the next scalar */
    uint32_t present;      /* a bit for each member */
    tl_str values[MEMBERS];
    tl_str key; /* the latest in its args */
    TL_VEC(tl_json_token) args;
} decoder;

static bool has(const decoder *d, member which) { return d->present >> which & 1; }

static tl_str value_of(const decoder *d, member which) {
    return has(d, which) ? d->values[which] : (tl_str){0};
}

static char letter_of(const decoder *d, member which) {
    tl_str value = value_of(d, which);
    return value.len == 1 ? value.at[0] : '\0';
}

static bool is_set(const decoder *d, member which) {
    return has(d, which) && !tl_str_equal(d->values[which], TL_STR("0"));
}

/* Events */

/* A tool that went through floats writes 508.0. */
static bool read_integer(tl_str text, int64_t *value) {
    if (!text.len || !tl_take_int(&text, 10, value)) return false;
    return !text.len || tl_str_equal(text, TL_STR(".0"));
}

/* Ids are only compared, so one that is no integer is hashed. */
static uint64_t id_of(tl_str text) {
    int64_t number;
    if (read_integer(text, &number)) return (uint64_t)number;
    return text.len ? tl_hash_bytes(text.at, text.len) : 0;
}

/* Sets either the id or the name. */
static void read_owner(tl_str text, int64_t *id, tl_str *name) {
    *id = 0;
    if (text.at && (!read_integer(text, id) || *id == TL_NIL || *id == TL_JSON_ZERO_ID))
        *name = text;
    if (*id == 0) *id = TL_JSON_ZERO_ID;
}

static const void *copy_of(decoder *d, const void *bytes, size_t size) {
    void *copy = tl_arena_alloc(d->batch->ctx, &d->batch->arena, size);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static void fill_event(decoder *d, tl_json_event *event, int64_t ts) {
    tl_json_extras extras = {0};
    event->name = value_of(d, NAME);
    event->category = value_of(d, CATEGORY);
    read_owner(value_of(d, PID), &event->pid, &extras.process_name);
    if (has(d, TID))
        read_owner(d->values[TID], &event->tid, &extras.thread_name);
    else
        event->tid = extras.process_name.at ? 0 : event->pid;
    event->dur = -1;
    if (event->phase == 'X' && has(d, DUR) &&
        (!tl_json_time(d->values[DUR], &event->dur) || event->dur > TL_MAX_TS - ts)) {
        event->dur = -1;
        d->endless++;
    }
    event->scope = letter_of(d, INSTANT_SCOPE);
    event->binds_to_enclosing = letter_of(d, BINDING_POINT) == 'e';
    event->id_is_local = has(d, LOCAL_ID);
    event->id = id_of(value_of(d, event->id_is_local ? LOCAL_ID : ID));
    if (has(d, ID_SCOPE)) event->id ^= tl_hash_int(id_of(d->values[ID_SCOPE]));
    if (event->phase == 'C') extras.id = value_of(d, ID);
    if (has(d, BIND_ID)) {
        extras.bind_id = id_of(d->values[BIND_ID]);
        extras.flow_in = is_set(d, FLOW_IN);
        extras.flow_out = is_set(d, FLOW_OUT);
    }
    if (extras.process_name.at || extras.thread_name.at || extras.id.at || has(d, BIND_ID))
        event->extras = copy_of(d, &extras, sizeof extras);
    bool needs_args = d->json->catalog->with_args || event->phase == 'C' || event->phase == 'M';
    if (needs_args && d->args.len)
        event->args = copy_of(d, d->args.at, d->args.len * sizeof *d->args.at);
}

/* Whether the time is one that the scan reckoned with. */
static bool read_time(const decoder *d, int64_t *ts) {
    if (!tl_json_time(value_of(d, TS), ts)) return false;
    *ts += d->json->shift;
    return *ts >= d->batch->segment->first_ts && *ts <= TL_MAX_TS;
}

static bool end_event(decoder *d) {
    if (!d->present) return true; /* some writers end the list with an empty object */
    char phase = letter_of(d, PHASE);
    int64_t ts = d->batch->last_ts;
    if (phase != 'M' && (!phase || !read_time(d, &ts))) {
        d->timeless++;
        return true;
    }
    tl_json_event *event = tl_batch_record(d->batch, ts, tl_json_import_event, sizeof *event);
    if (!event) return false;
    event->phase = phase;
    fill_event(d, event, ts);
    return d->batch->ctx->status == TL_OK;
}

/* The parser's callbacks, which return false to stop it */

/* A string with escapes lies in a buffer that the parser uses again. */
static inline tl_str lasting(decoder *d, const void *at, size_t len) {
    tl_str text = {at, len};
    if ((uintptr_t)at - (uintptr_t)d->text.at <= d->text.len) return text;
    return tl_arena_copy(d->batch->ctx, &d->batch->arena, text);
}

static inline member member_named(tl_str key) {
#define IS(name) (key.len == sizeof(name) - 1 && memcmp(key.at, name, sizeof(name) - 1) == 0)
    if (IS("ph")) return PHASE;
    if (IS("ts")) return TS;
    if (IS("pid")) return PID;
    if (IS("tid")) return TID;
    if (IS("name")) return NAME;
    if (IS("cat")) return CATEGORY;
    if (IS("dur")) return DUR;
    if (IS("args")) return ARGS;
    if (IS("id")) return ID;
    if (IS("id2")) return ID2;
    if (IS("s")) return INSTANT_SCOPE;
    if (IS("scope")) return ID_SCOPE;
    if (IS("bp")) return BINDING_POINT;
    if (IS("bind_id")) return BIND_ID;
    if (IS("flow_in")) return FLOW_IN;
    if (IS("flow_out")) return FLOW_OUT;
    return OTHER;
#undef IS
}

static int on_key(void *arg, const unsigned char *at, size_t len) {
    decoder *d = arg;
    tl_str key = {(const char *)at, len};
    if (d->depth == IN_EVENT) {
        d->outer = d->current = member_named(key);
    } else if (d->outer == ARGS) {
        d->key = lasting(d, at, len);
    } else if (d->outer == ID2) {
        d->current = OTHER;
        if (tl_str_equal(key, TL_STR("local"))) d->current = LOCAL_ID;
        if (tl_str_equal(key, TL_STR("global"))) d->current = ID;
    }
    return true;
}

static inline bool add_token(decoder *d, tl_token_kind kind, tl_str text) {
    if (d->outer != ARGS || (d->depth > IN_MEMBER && !d->json->catalog->with_args)) return true;
    return TL_PUSH(d->batch->ctx, &d->args, (tl_json_token){kind, d->key, text});
}

static inline bool add_scalar(decoder *d, tl_token_kind kind, tl_str text) {
    if (d->depth > IN_EVENT && d->outer != ID2) return add_token(d, kind, text);
    if (kind == TL_TOKEN_NULL || kind == TL_TOKEN_FALSE) return true;
    d->values[d->current] = text;
    d->present |= 1U << d->current;
    return true;
}

static int on_null(void *d) { return add_scalar(d, TL_TOKEN_NULL, TL_STR("")); }

static int on_boolean(void *d, int value) {
    return add_scalar(d, value ? TL_TOKEN_TRUE : TL_TOKEN_FALSE, TL_STR("true"));
}

static int on_number(void *d, const char *at, size_t len) {
    return add_scalar(d, TL_TOKEN_NUMBER, lasting(d, at, len));
}

static int on_string(void *d, const unsigned char *at, size_t len) {
    return add_scalar(d, TL_TOKEN_STRING, lasting(d, at, len));
}

static bool open_bracket(decoder *d, tl_token_kind kind) {
    bool added = true;
    if (d->depth == IN_LIST) {
        d->start = d->text.at + yajl_get_bytes_consumed(d->parser.handle) - 1;
        d->outer = d->current = OTHER;
        d->present = 0;
        d->args.len = 0;
    } else if (d->depth >= IN_EVENT) {
        added = add_token(d, kind, (tl_str){0});
        d->too_deep += d->outer == ARGS && d->depth == IN_EVENT + TL_MAX_ARG_DEPTH;
    }
    d->depth++;
    return added && d->depth <= IN_LIST + TL_MAX_JSON_DEPTH;
}

static int on_object(void *d) { return open_bracket(d, TL_TOKEN_OBJECT); }
static int on_array(void *d) { return open_bracket(d, TL_TOKEN_ARRAY); }

static int on_close(void *arg) {
    decoder *d = arg;
    d->depth--;
    if (d->depth > IN_LIST) return add_token(d, TL_TOKEN_CLOSE, (tl_str){0});
    d->start = NULL;
    return d->depth == IN_LIST && end_event(d);
}

/* Segments */

/* Python writes the floats that JSON lacks as words. Each becomes a value of the same length: a
 * number that overflows, or an empty list, which makes no arg. Returns whether there were any. */
static bool replace_words(char *event, size_t len) {
    bool replaced = false, in_string = false;
    for (size_t i = 0; i < len; i++) {
        tl_str rest = {event + i, len - i};
        if (in_string && event[i] == '\\') {
            i++;
        } else if (event[i] == '"') {
            in_string = !in_string;
        } else if (!in_string && (event[i] == 'N' || event[i] == 'I')) {
            tl_str value = TL_STR("");
            if (tl_str_starts(rest, TL_STR("NaN"))) value = TL_STR("[ ]");
            if (tl_str_starts(rest, TL_STR("Infinity"))) value = TL_STR("1e999999");
            memcpy(event + i, value.at, value.len);
            replaced |= value.len > 0;
        }
    }
    return replaced;
}

/* Parses events to the end of the text, or to one that is malformed. */
static bool parse_events(decoder *d, tl_str text) {
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_map_key = on_key,
        .yajl_start_map = on_object,
        .yajl_start_array = on_array,
        .yajl_end_map = on_close,
        .yajl_end_array = on_close,
    };
    d->text = text;
    d->depth = 0;
    d->start = NULL;
    return tl_json_parser_start(d->batch->ctx, &d->parser, text, &callbacks, d) &&
           tl_json_parse(&d->parser, TL_STR("[")) && tl_json_parse(&d->parser, text);
}

static void parse_segment(decoder *d, char *bytes, const tl_segment *segment) {
    tl_str rest = {bytes, segment->len};
    while (rest.len && !parse_events(d, rest) && tl_ctx_ok(d->batch->ctx)) {
        tl_json_outline event = {TL_JSON_BROKEN};
        if (d->start) {
            tl_advance(&rest, (size_t)(d->start - rest.at));
            event = tl_json_outline_of(rest);
        }
        if (event.verdict != TL_JSON_WHOLE) {
            tl_fail(d->batch->ctx, TL_BAD_TRACE, "the file changed while it was being read");
            return;
        }
        size_t offset = (size_t)(rest.at - bytes);
        if (replace_words(bytes + offset, event.len)) continue;
        if (!d->malformed++) d->first_malformed = segment->offset + offset;
        tl_advance(&rest, event.len);
        while (rest.len && *rest.at != '{') tl_advance(&rest, 1);
    }
}

static void report(const decoder *d, int64_t ts) {
    if (d->malformed)
        tl_batch_damage(d->batch, ts,
                        "skipped events that are not valid JSON (%" PRId64 "), from byte %" PRIu64,
                        d->malformed, d->first_malformed);
    if (d->timeless)
        tl_batch_discard(d->batch, ts, "json_event_without_time", TL_ERROR, d->timeless,
                         TL_HARMS("slice counter",
                                  "Events were dropped because they have no valid `ph` or `ts`"));
    if (d->endless)
        tl_batch_discard(d->batch, ts, "json_invalid_duration", TL_ERROR, d->endless,
                         TL_HARMS("slice", "Slices were left open because their `dur` is invalid"));
    if (d->too_deep)
        tl_batch_discard(d->batch, ts, "json_args_too_deep", TL_ERROR, d->too_deep,
                         TL_HARMS("slice", "Args nested more than 32 deep were dropped"));
}

void tl_json_decode(const tl_json *json, const tl_segment *segment, tl_batch *batch) {
    char *bytes = (char *)tl_batch_read(batch, json->input, segment->offset, segment->len);
    if (!bytes) return;
    decoder d = {json, batch};
    parse_segment(&d, bytes, segment);
    report(&d, batch->last_ts);
    tl_unref(d.parser.room);
    tl_unref(d.args.at);
}
