/* Translating each phase of event for the subject of track events. */
#include "parser/base/hash.h"
#include "parser/base/number.h"
#include "parser/formats/json/event.h"
#include "parser/import/threads.h"
#include "parser/subjects/timeline/track_events.h"

#include <stdlib.h>

/* Owners */

/* Above any pid that Linux gives, for the processes and threads that have only a name. */
enum { FIRST_NAMED_ID = 2000000000 };

typedef struct {
    tl_pool *names; /* that stand for ids */
} owner_state;

static void destroy(void *state) { tl_unref(((owner_state *)state)->names); }

static void restore_zero_ids(tl_import *im, void *state) {
    (void)state;
    for (size_t utid = 0; utid < tl_import_len(im, &tl_thread_table); utid++) {
        tl_thread_row *row = tl_thread_row_of(im, (tl_utid)utid);
        if (row->tid == TL_JSON_ZERO_ID) row->tid = 0;
    }
    for (size_t upid = 0; upid < tl_import_len(im, &tl_process_table); upid++) {
        tl_process_row *row = tl_process_row_of(im, (tl_upid)upid);
        if (row->pid == TL_JSON_ZERO_ID) row->pid = 0;
    }
}

static const tl_module owners = {sizeof(owner_state), restore_zero_ids, destroy};

static int64_t id_for_name(tl_import *im, tl_str name) {
    owner_state *state = tl_import_state(im, &owners);
    if (state && !state->names) state->names = tl_pool_new(im->ctx);
    if (!state || !state->names) return FIRST_NAMED_ID;
    return (int64_t)FIRST_NAMED_ID + tl_pool_intern(im->ctx, state->names, name);
}

/* A name that stands for an id gives way to one from metadata. */
static tl_writer writer_of(tl_import *im, const tl_json_event *event) {
    tl_writer writer = {event->pid, event->tid};
    if (writer.pid == TL_JSON_ZERO_ID || writer.tid == TL_JSON_ZERO_ID)
        tl_import_state(im, &owners);
    const tl_json_extras *extras = event->extras;
    if (extras && extras->process_name.at) {
        writer.pid = id_for_name(im, extras->process_name);
        if (!writer.tid) writer.tid = writer.pid;
        tl_upid upid = tl_process(im, writer.pid);
        if (!tl_process_row_of(im, upid)->name)
            tl_writer_name_process(im, writer, extras->process_name);
    }
    if (extras && extras->thread_name.at) {
        writer.tid = id_for_name(im, extras->thread_name);
        tl_utid utid = tl_thread_claim(im, writer.tid, writer.pid);
        if (!tl_thread_row_of(im, utid)->name)
            tl_writer_name_thread(im, writer, extras->thread_name);
    }
    return writer;
}

/* Args */

static bool is_bracket(const tl_json_token *token) {
    return token->kind == TL_TOKEN_OBJECT || token->kind == TL_TOKEN_ARRAY;
}

/* The token after this one and all that it holds. */
static const tl_json_token *after(const tl_json_token *token) {
    int depth = 0;
    do {
        depth += is_bracket(token) - (token->kind == TL_TOKEN_CLOSE);
        token++;
    } while (depth);
    return token;
}

static bool read_real(const tl_json_token *token, double *value) {
    if (token->kind != TL_TOKEN_NUMBER && token->kind != TL_TOKEN_STRING) return false;
    char *end;
    *value = strtod(token->text.at, &end);
    return token->text.len && end == token->text.at + token->text.len;
}

static void add_scalar(tl_args *args, tl_arg_path path, const tl_json_token *token) {
    int64_t integer;
    double real;
    if (token->kind == TL_TOKEN_STRING)
        tl_args_text(args, path, token->text);
    else if (token->kind == TL_TOKEN_TRUE || token->kind == TL_TOKEN_FALSE)
        tl_args_int(args, path, token->kind == TL_TOKEN_TRUE);
    else if (tl_parse_decimal(token->text, &integer))
        tl_args_int(args, path, integer);
    else if (read_real(token, &real))
        tl_args_real(args, path, real);
}

/* Returns the token after the value. */
static const tl_json_token *add_value(tl_args *args, tl_arg_path path, const tl_json_token *token) {
    if (!is_bracket(token)) {
        add_scalar(args, path, token);
        return token + 1;
    }
    if (path.depth == TL_MAX_ARG_DEPTH) return after(token);
    bool is_object = token->kind == TL_TOKEN_OBJECT;
    token++;
    for (size_t index = 0; token->kind != TL_TOKEN_CLOSE; index++) {
        tl_arg_path inner =
            is_object ? tl_args_member(args, path, token->key) : tl_args_element(args, path, index);
        token = add_value(args, inner, token);
    }
    return token + 1;
}

static void add_args(tl_import *im, tl_arg_owner owner, const tl_json_token *root) {
    tl_args args;
    tl_arg_path path = tl_args_begin(&args, im, owner, TL_STR("args"));
    if (args.wanted) add_value(&args, path, root);
}

/* The first member of the args, which go on to a TL_TOKEN_CLOSE. */
static const tl_json_token *first_member(const tl_json_event *event) {
    static const tl_json_token none = {TL_TOKEN_CLOSE};
    return event->args && event->args->kind == TL_TOKEN_OBJECT ? event->args + 1 : &none;
}

/* Phases */

static void add_bound_flow(tl_import *im, const tl_json_extras *extras) {
    tl_flow_link link = {extras->bind_id, .role = TL_FLOW_PASS};
    if (!extras->flow_in) link.role = TL_FLOW_START;
    if (!extras->flow_out) link.role = TL_FLOW_ARRIVE;
    if (extras->flow_in || extras->flow_out) tl_track_event_link(im, link);
}

static void add_slice(tl_import *im, int64_t ts, const tl_json_event *event, tl_phase phase,
                      tl_destination destination) {
    tl_track_event out = {phase, destination, .writer = writer_of(im, event)};
    out.name = tl_track_text(im, event->name);
    if (event->category.len) out.category = tl_track_text(im, event->category);
    if (phase == TL_PHASE_COMPLETE) {
        out.dur = event->dur;
        tl_import_reach_aside(im, ts + event->dur);
    }
    out.async_id = (int64_t)event->id;
    if (destination == TL_ON_LANES && !event->id_is_local) out.writer = (tl_writer){0};
    if (destination == TL_ON_PROCESS && event->scope == 'g') out.writer = (tl_writer){0};

    tl_arg_owner slice = tl_track_event_add(im, ts, &out);
    if (event->args) add_args(im, slice, event->args);
    if (event->extras) add_bound_flow(im, event->extras);
}

static void add_flow_event(tl_import *im, int64_t ts, const tl_json_event *event,
                           tl_flow_role role) {
    tl_track_event out = {.destination = TL_ON_THREAD, .writer = writer_of(im, event)};
    tl_flow_link link = {event->id, tl_track_text(im, event->name),
                         tl_track_text(im, event->category), role};
    if (event->id_is_local) link.id ^= tl_hash_int((uint64_t)out.writer.pid);
    tl_track_flow_event(im, ts, &out, link, role == TL_FLOW_ARRIVE && !event->binds_to_enclosing);
}

static tl_track_id counter_track(tl_import *im, const tl_json_event *event, int64_t pid,
                                 tl_str key) {
    tl_str name = event->name.at ? event->name : TL_STR("");
    tl_str id = event->extras ? event->extras->id : (tl_str){0};
    tl_string_id whole;
    if (id.at)
        whole = tl_track_format(im, "%.*s id: %.*s %.*s", TL_STR_ARGS(name), TL_STR_ARGS(id),
                                TL_STR_ARGS(key));
    else
        whole = tl_track_format(im, "%.*s %.*s", TL_STR_ARGS(name), TL_STR_ARGS(key));
    tl_track_description track = {{pid}, .is_counter = true};
    track.name = tl_pool_get(im->recording->pool, whole);
    return tl_described_track(im, &track);
}

static void add_readings(tl_import *im, int64_t ts, const tl_json_event *event) {
    int64_t pid = writer_of(im, event).pid;
    for (const tl_json_token *arg = first_member(event); arg->kind != TL_TOKEN_CLOSE;
         arg = after(arg)) {
        double value;
        if (read_real(arg, &value))
            tl_track_counter_add(im, counter_track(im, event, pid, arg->key), ts, value);
        else
            tl_discard(im, ts, "json_counter_not_a_number",
                       TL_HARMS("counter", "Readings were dropped because they are no numbers"));
    }
}

static void add_metadata(tl_import *im, const tl_json_event *event) {
    bool of_thread = tl_str_equal(event->name, TL_STR("thread_name"));
    if (!of_thread && !tl_str_equal(event->name, TL_STR("process_name"))) return;
    for (const tl_json_token *arg = first_member(event); arg->kind != TL_TOKEN_CLOSE;
         arg = after(arg)) {
        if (arg->kind > TL_TOKEN_STRING || !tl_str_equal(arg->key, TL_STR("name"))) continue;
        if (of_thread)
            tl_writer_name_thread(im, writer_of(im, event), arg->text);
        else
            tl_writer_name_process(im, writer_of(im, event), arg->text);
    }
}

void tl_json_import_event(tl_import *im, int64_t ts, const void *data) {
    const tl_json_event *event = data;
    /* The batch's next events, and their names, are in another core's cache. */
    __builtin_prefetch(event + 2);
    __builtin_prefetch((const char *)(event + 2) + 64);
    if (event->name.len) {
        __builtin_prefetch(event->name.at + 192);
        __builtin_prefetch(event->name.at + 256);
    }
    if (event->phase == 'M') {
        add_metadata(im, event);
        return;
    }
    tl_import_reach_aside(im, ts);
    switch (event->phase) {
    case 'B': add_slice(im, ts, event, TL_PHASE_BEGIN, TL_ON_THREAD); break;
    case 'E': add_slice(im, ts, event, TL_PHASE_END, TL_ON_THREAD); break;
    case 'X': /* without a length, it had not ended when it was written */
        add_slice(im, ts, event, event->dur < 0 ? TL_PHASE_BEGIN : TL_PHASE_COMPLETE, TL_ON_THREAD);
        break;
    case 'I':
    case 'i':
    case 'R':
        add_slice(im, ts, event, TL_PHASE_INSTANT,
                  event->scope == 'p' || event->scope == 'g' ? TL_ON_PROCESS : TL_ON_THREAD);
        break;
    case 'b':
    case 'S': add_slice(im, ts, event, TL_PHASE_BEGIN, TL_ON_LANES); break;
    case 'e':
    case 'F': add_slice(im, ts, event, TL_PHASE_END, TL_ON_LANES); break;
    case 'n':
    case 'T':
    case 'p': add_slice(im, ts, event, TL_PHASE_INSTANT, TL_ON_LANES); break;
    case 's': add_flow_event(im, ts, event, TL_FLOW_START); break;
    case 't': add_flow_event(im, ts, event, TL_FLOW_STEP); break;
    case 'f': add_flow_event(im, ts, event, TL_FLOW_ARRIVE); break;
    case 'C': add_readings(im, ts, event); break;
    default: /* samples, objects, memory dumps and the like, which no table holds */
        tl_tally(im, "json_event_of_unread_kind", TL_INFO, TL_NIL, 1, TL_HARMLESS);
        break;
    }
}
