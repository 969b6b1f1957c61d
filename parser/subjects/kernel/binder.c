/* Binder, Android's IPC: a slice on each side of a call, and the `binder` table. A reply has an id
 * of its own, and is tied to its call only by the stacks of slices. */
#include "parser/subjects/kernel/binder.h"

#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/subjects/kernel/syscalls.h"
#include "parser/subjects/timeline/flows.h"

#include <inttypes.h>

extern tl_subject tl_binder_subject;

typedef struct {
    int64_t ts, dur, code, flags, data_size, server_ts, server_dur;
    tl_utid utid, server_utid;
    tl_string_id interface, method;
    tl_slice_id slice_id, server_slice_id;
    bool open, oneway, answered;
} tl_binder_row;

#define TL_ROW tl_binder_row
static const tl_column_def binder_columns[] = {
    TL_INTERVAL_COLUMNS,
    TL_FLAG_COLUMN(oneway, "The client did not wait"),
    TL_FLAG_COLUMN(answered, "A server received it and replied"),
    TL_ID_COLUMN(code, "The method's number"),
    TL_ID_COLUMN(flags, "The transaction's flags"),
    TL_INT_COLUMN(data_size, "bytes", "Of the request"),
    TL_ID_COLUMN(utid, "The client"),
    TL_ID_COLUMN(server_utid, "The thread that received it"),
    TL_INT_COLUMN(server_ts, "ts", "When it did"),
    TL_INT_COLUMN(server_dur, "ns", "From then until its reply"),
    TL_TEXT_COLUMN(interface, "From the server's AIDL or HIDL slice, if it has one"),
    TL_TEXT_COLUMN(method, "Likewise; it may be a number, such as `#21`"),
    TL_ID_COLUMN(slice_id, "The client's slice, `binder transaction`"),
    TL_ID_COLUMN(server_slice_id, "The server's slice, `binder reply`, or for a one-way call "
                                  "the instant `binder async rcv`"),
    {0},
};
#undef TL_ROW

static tl_table_def tl_binder_table = {
    .name = "binder",
    .doc = "One binder call, with its reply folded in.",
    .row_size = sizeof(tl_binder_row),
    .columns = binder_columns,
    .needs = "slice",
    .sources = "ftrace_event",
    .window = {.second_ts = "server_ts", .second_dur = "server_dur"},
    .packed = true,
};

/* Names, and the tags of their slices. */
static const char call_name[] = "binder transaction", reply_name[] = "binder reply",
                  lock_held[] = "binder lock held";

enum { DEBUG_ID, IS_REPLY, FLAGS, CODE, TO_THREAD, TO_PROCESS, TO_NODE };
enum { ONE_WAY = 0x1 };

/* A transaction that has been sent and not yet received. */
typedef struct {
    bool is_reply;
    int32_t sender_tid, row; /* of `binder`, or -1 */
    tl_slice_id slice;
    int64_t id, flags, code, to_process, to_node;
} send;

typedef struct {
    TL_VEC(send) sends;
    TL_VEC(int32_t) unused; /* places in `sends` */
    tl_map pending;         /* from a debug_id to its place */
    tl_map rows;            /* from a client's or a server's open slice to its row */
    tl_map one_way;         /* by utid: the row of the last call that it received, if one-way */
    tl_map lock_steps;      /* by utid: how far it has come with the lock of old drivers */
} binder_state;

static void destroy(void *block) {
    binder_state *state = block;
    tl_unref(state->sends.at);
    tl_unref(state->unused.at);
    tl_map_free(&state->pending);
    tl_map_free(&state->rows);
    tl_map_free(&state->one_way);
    tl_map_free(&state->lock_steps);
}

static tl_rows *rows_of(const tl_import *im) { return tl_import_rows(im, &tl_binder_table); }

#define GET(im, row, member) TL_ROW_GET(rows_of(im), tl_binder_row, row, member)
#define SET(im, row, member, value)                                                                \
    TL_ROW_SET((im)->ctx, rows_of(im), tl_binder_row, row, member, value)
#define AT(member) offsetof(tl_binder_row, member)

/* A pass that builds `binder` builds `slice` too. */
static void finish(tl_import *im, void *block) {
    (void)block;
    tl_rows *rows = rows_of(im);
    tl_cell slices[TL_CHUNK_ROWS], cells[TL_CHUNK_ROWS];
    for (size_t first = 0; first < rows->len; first += TL_CHUNK_ROWS) {
        size_t count = tl_rows_read(rows, AT(slice_id), first, slices);
        for (size_t i = 0; i < count; i++) cells[i] = tl_slice_dur(im, (tl_slice_id)slices[i]);
        tl_rows_write(im->ctx, rows, AT(dur), first, cells);
        for (size_t i = 0; i < count; i++) cells[i] = tl_slice_is_open(im, (tl_slice_id)slices[i]);
        tl_rows_write(im->ctx, rows, AT(open), first, cells);

        tl_rows_read(rows, AT(server_slice_id), first, cells);
        for (size_t i = 0; i < count; i++)
            if (cells[i] != TL_NIL) cells[i] = tl_slice_dur(im, (tl_slice_id)cells[i]);
        tl_rows_write(im->ctx, rows, AT(server_dur), first, cells);
    }
}

static tl_slice named(tl_import *im, const char *name) {
    return (tl_slice){tl_slice_literal(im, name), tl_slice_literal(im, "binder"), name, "binder"};
}

static tl_track_id own_track(tl_import *im) { return tl_thread_track(im, im->emitter); }

static void add_send_args(tl_import *im, tl_slice_id slice, const send *sent) {
    if (!tl_slice_args_wanted(im)) return;
    TL_AUTO char *code = tl_format(im->ctx, "0x%02" PRIx64 " Java Layer Dependent", sent->code);
    TL_AUTO char *flags = tl_format(
        im->ctx, "0x%02" PRIx64 " %s%s%s%s%s", sent->flags, sent->flags ? "" : "No Flags Set",
        sent->flags & ONE_WAY ? "this is a one-way call: async, no return; " : "",
        sent->flags & 0x4 ? "contents are the components root object; " : "",
        sent->flags & 0x8 ? "contents are a 32-bit status code; " : "",
        sent->flags & 0x10 ? "allow replies with file descriptors; " : "");
    tl_slice_arg(im, slice, "transaction id", sent->id);
    tl_slice_arg(im, slice, "destination node", sent->to_node);
    tl_slice_arg(im, slice, "destination process", sent->to_process);
    tl_slice_arg(im, slice, "reply transaction?", sent->is_reply);
    tl_slice_arg(im, slice, "calling tid", sent->sender_tid);
    tl_slice_arg_text(im, slice, "flags", tl_str_of(flags));
    tl_slice_arg_text(im, slice, "code", tl_str_of(code));
}

static void add_destination_args(tl_import *im, tl_slice_id slice, tl_utid utid) {
    const tl_thread_row *thread = tl_thread_row_of(im, utid);
    tl_slice_arg(im, slice, "destination thread", thread->tid);
    tl_slice_arg_text(im, slice, "destination name",
                      tl_pool_get(im->recording->pool, thread->name));
}

static int32_t add_row(tl_import *im, binder_state *state, int64_t ts, const send *sent) {
    if (sent->slice == TL_NO_SLICE) return -1;
    tl_binder_row *row = tl_import_row(im, &tl_binder_table);
    if (!row) return -1;
    *row = (tl_binder_row){.ts = ts,
                           .code = sent->code,
                           .flags = sent->flags,
                           .data_size = TL_NIL,
                           .server_ts = TL_NIL,
                           .server_dur = TL_NIL,
                           .utid = im->emitter,
                           .server_utid = TL_NIL32,
                           .slice_id = sent->slice,
                           .server_slice_id = TL_NIL32,
                           .oneway = sent->flags & ONE_WAY};
    int32_t index = (int32_t)tl_import_len(im, &tl_binder_table) - 1;
    if (!row->oneway) tl_map_put(im->ctx, &state->rows, sent->slice, index);
    return index;
}

static void remember(tl_import *im, binder_state *state, send sent) {
    int32_t place = state->unused.len ? state->unused.at[--state->unused.len] : -1;
    if (place >= 0)
        state->sends.at[place] = sent;
    else if (TL_PUSH(im->ctx, &state->sends, sent))
        place = (int32_t)state->sends.len - 1;
    tl_map_put(im->ctx, &state->pending, sent.id, place);
}

static void on_binder_transaction(tl_import *im, const tl_event *ev) {
    bool is_reply = tl_event_int(ev, IS_REPLY) == 1;
    tl_utid client = is_reply ? tl_thread(im, (int32_t)tl_event_int(ev, TO_THREAD)) : 0;
    if (!tl_import_has_tracks(im)) return;
    binder_state *state = tl_state(im, &tl_binder_subject);
    tl_syscall_set_aside(im, ev->ts);
    tl_track_id track = own_track(im);
    send sent = {.is_reply = is_reply,
                 .sender_tid = ev->tid,
                 .id = tl_event_int(ev, DEBUG_ID),
                 .flags = tl_event_int(ev, FLAGS),
                 .code = tl_event_int(ev, CODE),
                 .to_process = tl_event_int(ev, TO_PROCESS),
                 .to_node = tl_event_int(ev, TO_NODE)};
    if (sent.is_reply) {
        tl_slice_id served = tl_slice_find(im, track, reply_name);
        int32_t row = tl_map_get(&state->rows, served, -1);
        if (row >= 0) SET(im, row, answered, true);
        add_destination_args(im, served, client);
        sent.slice = tl_slice_end(im, track, ev->ts, NULL);
        tl_map_remove(&state->rows, sent.slice);
    } else if (sent.flags & ONE_WAY) {
        sent.slice = tl_slice_instant(im, track, ev->ts, named(im, "binder transaction async"));
    } else {
        sent.slice = tl_slice_begin(im, track, ev->ts, named(im, call_name));
    }
    add_send_args(im, sent.slice, &sent);
    sent.row = sent.is_reply ? -1 : add_row(im, state, ev->ts, &sent);
    remember(im, state, sent);
}

static tl_mention transaction_mentions(const tl_event *ev) {
    bool is_reply = tl_event_int(ev, IS_REPLY) == 1;
    return (tl_mention){is_reply ? (int32_t)tl_event_int(ev, TO_THREAD) : ev->tid, TL_MENTION};
}

static tl_slice_id serve(tl_import *im, int64_t ts, const send *sent) {
    if (!(sent->flags & ONE_WAY)) {
        add_destination_args(im, sent->slice, im->emitter);
        return tl_slice_begin(im, own_track(im), ts, named(im, reply_name));
    }
    tl_slice_id slice = tl_slice_instant(im, own_track(im), ts, named(im, "binder async rcv"));
    add_send_args(im, slice, sent);
    return slice;
}

static void on_binder_transaction_received(tl_import *im, const tl_event *ev) {
    binder_state *state = tl_state(im, &tl_binder_subject);
    tl_syscall_set_aside(im, ev->ts);
    int32_t place = tl_map_get(&state->pending, tl_event_int(ev, DEBUG_ID), -1);
    if (place < 0) {
        /* It was sent before the recording began, or in a gap that is a loss of its own. */
        tl_tally(im, "binder_received_without_send", TL_INFO, TL_NIL, 1, TL_HARMLESS);
        tl_map_remove(&state->one_way, im->emitter);
        return;
    }
    const send *sent = &state->sends.at[place];
    tl_map_remove(&state->pending, sent->id);
    TL_PUSH(im->ctx, &state->unused, place);
    if (sent->is_reply) {
        tl_map_remove(&state->rows, tl_slice_end(im, own_track(im), ev->ts, NULL));
        return;
    }
    tl_slice_id slice = serve(im, ev->ts, sent);
    tl_flow_add(im, sent->slice, slice);
    tl_map_remove(&state->one_way, im->emitter);
    if (sent->row < 0) return;
    bool one_way = sent->flags & ONE_WAY;
    if (one_way) tl_map_put(im->ctx, &state->one_way, im->emitter, sent->row);
    SET(im, sent->row, server_ts, ev->ts);
    SET(im, sent->row, server_utid, im->emitter);
    if (slice == TL_NO_SLICE) return;
    SET(im, sent->row, server_slice_id, slice);
    if (!one_way) tl_map_put(im->ctx, &state->rows, slice, sent->row);
}

/* Takes the text after the last `::` off the end; all of it if there is none. */
static tl_str take_last_part(tl_str *name) {
    size_t start = name->len;
    while (start >= 2 && memcmp(name->at + start - 2, "::", 2) != 0) start--;
    if (start < 2) start = 0;
    tl_str part = {name->at + start, name->len - start};
    name->len = start ? start - 2 : 0;
    return part;
}

/* AIDL::LANGUAGE::INTERFACE::METHOD::server, or HIDL::INTERFACE::METHOD::server. The first such
 * slice names the call; a later one is the server's own call into its process. */
void tl_binder_name_call(tl_import *im, tl_str name) {
    if (!tl_import_wants(im, &tl_binder_table)) return;
    tl_str side = take_last_part(&name);
    if (!tl_str_equal(side, TL_STR("server")) && !tl_str_equal(side, TL_STR("cppServer"))) return;
    tl_str method = take_last_part(&name);
    tl_str interface = take_last_part(&name);
    if (!name.len) return;

    const binder_state *state = tl_state(im, &tl_binder_subject);
    int32_t served = tl_map_get(&state->rows, tl_slice_find(im, own_track(im), reply_name), -1);
    int32_t row = tl_map_get(&state->one_way, im->emitter, served);
    if (row < 0 || GET(im, row, interface) != TL_NO_STRING) return;
    SET(im, row, interface, tl_import_text(im, interface));
    SET(im, row, method, tl_import_text(im, method));
}

static void on_binder_transaction_alloc_buf(tl_import *im, const tl_event *ev) {
    enum { DATA_SIZE = 1, OFFSETS_SIZE };
    const binder_state *state = tl_state(im, &tl_binder_subject);
    tl_slice_id call = tl_slice_find(im, own_track(im), call_name);
    tl_slice_arg(im, call, "data size", tl_event_int(ev, DATA_SIZE));
    tl_slice_arg(im, call, "offsets size", tl_event_int(ev, OFFSETS_SIZE));

    /* The id also finds a one-way call, and keeps a nested reply's size off the outer call. */
    int32_t place = tl_map_get(&state->pending, tl_event_int(ev, DEBUG_ID), -1);
    int32_t row = place >= 0 ? state->sends.at[place].row : tl_map_get(&state->rows, call, -1);
    if (row >= 0) SET(im, row, data_size, tl_event_int(ev, DATA_SIZE));
}

/* A call that fails gets no reply. */
static void on_binder_return(tl_import *im, const tl_event *ev) {
    enum { DEAD = 0x7205, FAILED = 0x7211, FROZEN = 0x7212, PENDING_FROZEN = 0x7214 };
    int64_t command = tl_event_int(ev, 0);
    if (command != DEAD && command != FAILED && command != FROZEN && command != PENDING_FROZEN)
        return;
    tl_syscall_set_aside(im, ev->ts);
    tl_track_id track = own_track(im);
    tl_slice_id call = tl_slice_find(im, track, call_name);
    if (call == TL_NO_SLICE || call != tl_slice_find(im, track, NULL)) return;
    tl_slice_end(im, track, ev->ts, call_name);

    /* The server may have sent a reply that the driver could not deliver. */
    const binder_state *state = tl_state(im, &tl_binder_subject);
    int32_t row = tl_map_get(&state->rows, call, -1);
    if (row >= 0) SET(im, row, answered, false);
}

enum { UNLOCKED, WAITING, HOLDING };

static tl_map *lock_steps(const tl_import *im) {
    binder_state *state = tl_state(im, &tl_binder_subject);
    return &state->lock_steps;
}

static void on_binder_lock(tl_import *im, const tl_event *ev) {
    tl_map_put(im->ctx, lock_steps(im), im->emitter, WAITING);
    tl_syscall_set_aside(im, ev->ts);
    tl_slice_begin(im, own_track(im), ev->ts, named(im, "binder lock waiting"));
}

static void on_binder_locked(tl_import *im, const tl_event *ev) {
    if (tl_map_get(lock_steps(im), im->emitter, UNLOCKED) != WAITING) return;
    tl_map_put(im->ctx, lock_steps(im), im->emitter, HOLDING);
    tl_slice_end(im, own_track(im), ev->ts, NULL);
    tl_slice_begin(im, own_track(im), ev->ts, named(im, lock_held));
}

static void on_binder_unlock(tl_import *im, const tl_event *ev) {
    if (tl_map_get(lock_steps(im), im->emitter, UNLOCKED) != HOLDING) return;
    tl_map_put(im->ctx, lock_steps(im), im->emitter, UNLOCKED);
    tl_slice_end(im, own_track(im), ev->ts, lock_held);
}

static const tl_event_def events[] = {
    {"binder_transaction",
     on_binder_transaction,
     {"debug_id", "reply", "flags", "code", "to_thread", "to_proc", "target_node"},
     "slice binder",
     .args_from = TO_PROCESS,
     .mentions = transaction_mentions},
    {"binder_transaction_received",
     on_binder_transaction_received,
     {"debug_id"},
     "flow",
     .only_for = "track"},
    {"binder_transaction_alloc_buf",
     on_binder_transaction_alloc_buf,
     {"debug_id", "data_size", "offsets_size"},
     .only_for = "track"},
    {"binder_return", on_binder_return, {"cmd"}, .only_for = "track"},
    {"binder_lock", on_binder_lock, {0}, "slice"},
    {"binder_locked", on_binder_locked},
    {"binder_unlock", on_binder_unlock},
    {0},
};

static const tl_recipe recipes[] = {
    {"binder", .android_events = "binder/binder_transaction "
                                 "binder/binder_transaction_received "
                                 "binder/binder_transaction_alloc_buf "
                                 "binder/binder_command "
                                 "binder/binder_return"},
    {0},
};

tl_subject tl_binder_subject = {
    .name = "binder",
    .tables = TL_TABLES(&tl_binder_table),
    .events = events,
    .recipes = recipes,
    .state_size = sizeof(binder_state),
    .finish = finish,
    .destroy = destroy,
};
