/* System calls, from two families of events. raw_syscalls (sys_enter, sys_exit) give a number, and
 * one table of names serves the whole machine, so a 32-bit process on a 64-bit kernel gets wrong
 * ones. syscalls (sys_enter_read, sys_exit_read...) give the name. A call that both report is one
 * slice. */
#include "parser/subjects/kernel/syscalls.h"

#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/subjects/timeline/slices.h"

#include <stdio.h>

extern tl_subject tl_syscalls_subject;

/* No call has a number between these. Above them lie MIPS's, ARM's private ones and x32's. */
enum { NUMBERS = 550, FIRST_HIGH_NUMBER = 4000 };

typedef struct {
    const char *name;
    const void *tag; /* of its slices */
    tl_string_id slice_name;
    bool never_returns, is_write;
} call;

typedef enum { RAW, NAMED } family;

/* A thread's latest call. */
typedef struct {
    const void *open;  /* its tag, until an exit is seen */
    tl_track_id track; /* of its slice */
    bool aside;        /* that is not the thread's own track */
    family entered_by;
    bool twice; /* the other family reported its entry too */
    bool never_returns;
    bool writing; /* it is in a write() that no marker has cut short */
} thread_calls;

typedef struct {
    bool named;
    call calls[NUMBERS];
    tl_pool *names;               /* of the calls that their own events name */
    TL_VEC(thread_calls) threads; /* by utid */
} call_table;

static void destroy(void *state) {
    call_table *table = state;
    tl_unref(table->names);
    tl_unref(table->threads.at);
}

static call call_named(const char *name) {
    return (call){name, .never_returns = strcmp(name, "rt_sigreturn") == 0,
                  .is_write = strcmp(name, "write") == 0};
}

static int architecture_of(const char *machine) {
    static const struct {
        const char *machine;
        int architecture;
    } known[] = {{"aarch64", TL_ARM64},
                 {"armv7l", TL_ARM32},
                 {"armv8l", TL_ARM32},
                 {"i686", TL_X86},
                 {"x86_64", TL_X86_64}};
    for (size_t i = 0; i < TL_COUNT(known); i++)
        if (strcmp(machine, known[i].machine) == 0) return known[i].architecture;
    return -1;
}

static call_table *table_of(tl_import *im) {
    call_table *table = tl_state(im, &tl_syscalls_subject);
    if (table->named) return table;
    table->named = true;
    int architecture = architecture_of(im->recording->machine);
    for (const tl_syscall *known = tl_syscalls; architecture >= 0 && known->name; known++) {
        int number = known->numbers[architecture];
        if (number >= 0 && number < NUMBERS) table->calls[number] = call_named(known->name);
    }
    for (call *c = table->calls; c < table->calls + NUMBERS; c++) c->tag = c;
    return table;
}

static thread_calls *calls_of_emitter(tl_import *im, call_table *table) {
    size_t utid = (size_t)im->emitter;
    return TL_EXTEND(im->ctx, &table->threads, utid + 1) ? &table->threads.at[utid] : NULL;
}

/* Gives TL_NO_SLICE for the second report of one entry. */
static tl_slice_id enter(tl_import *im, int64_t ts, family from, const call *c) {
    thread_calls *thread = calls_of_emitter(im, table_of(im));
    if (!thread) return TL_NO_SLICE;
    if (thread->open && thread->entered_by != from && !thread->twice) {
        thread->twice = true;
        return TL_NO_SLICE;
    }
    /* Calls do not nest, though they would seem to where only their entries were recorded. */
    tl_track_id track = tl_thread_track(im, im->emitter);
    if (thread->open) tl_slice_abandon(im, thread->track, ts, thread->open);
    *thread = (thread_calls){c->tag, track, .entered_by = from, .never_returns = c->never_returns};
    thread->writing = c->is_write;
    tl_slice slice = {c->slice_name, .tag = c->tag, .kind = "syscall"};
    if (c->never_returns) return tl_slice_instant(im, track, ts, slice);
    return tl_slice_begin(im, track, ts, slice);
}

enum { ID, FIRST_VALUE };

static void leave(tl_import *im, const tl_event *ev, const call *c) {
    thread_calls *thread = calls_of_emitter(im, table_of(im));
    if (!thread) return;
    /* Of a call that both families report, the first exit counts. */
    const void *tag = thread->twice ? thread->open : c->tag;
    bool was_cut = c->is_write && !thread->writing;
    bool never_returns = thread->open && thread->never_returns;
    tl_track_id track = thread->aside ? thread->track : TL_NO_TRACK;
    thread->open = NULL;
    thread->writing = thread->aside = false;
    if (!tag || was_cut || never_returns) return;
    if (track == TL_NO_TRACK) track = tl_thread_track(im, im->emitter);
    tl_slice_id id = tl_slice_end(im, track, ev->ts, tag);
    if (tl_event_has(ev, FIRST_VALUE)) tl_slice_arg(im, id, "ret", tl_event_int(ev, FIRST_VALUE));
}

static void add_arguments(tl_import *im, tl_slice_id id, const tl_event *ev) {
    for (int i = 0; tl_slice_args_wanted(im) && i < ev->type->field_count; i++) {
        const tl_event_field *field = &ev->type->fields[i];
        bool is_argument = field->slot >= FIRST_VALUE && field->slot < TL_HANDLER_FIELDS &&
                           ev->type->def->fields[field->slot];
        if (is_argument && tl_event_has(ev, field->slot) && !ev->slots[field->slot].text)
            tl_slice_arg(im, id, field->name, tl_event_int(ev, field->slot));
    }
}

/* Its tag is NULL on failure. The result points to `name`. */
static call call_by_name(tl_import *im, const char *name) {
    call_table *table = table_of(im);
    if (!table->names) table->names = tl_pool_new(im->ctx);
    if (!table->names) return (call){0};
    tl_string_id id = tl_pool_intern(im->ctx, table->names, tl_str_of(name));
    if (id == TL_NO_STRING) return (call){0};
    call c = call_named(name);
    c.tag = tl_pool_get(table->names, id).at;
    c.slice_name = tl_slice_format(im, "sys_%s", name);
    return c;
}

/* A negative number stands for a call that a tracer or seccomp cancelled. */
static bool is_call(int32_t number) {
    return number >= 0 && (number < NUMBERS || number >= FIRST_HIGH_NUMBER);
}

static call numbered_call(tl_import *im, uint32_t number) {
    call_table *table = table_of(im);

    if (number >= NUMBERS) {
        char digits[sizeof "4294967295"];
        snprintf(digits, sizeof digits, "%u", number);
        call c = call_by_name(im, digits);
        c.name = NULL;
        return c;
    }
    call *c = &table->calls[number];
    if (!c->slice_name)
        c->slice_name = c->name ? tl_slice_format(im, "sys_%s", c->name)
                                : tl_slice_format(im, "sys_%u", number);
    return *c;
}

static void on_sys_enter(tl_import *im, const tl_event *ev) {
    int32_t number = (int32_t)tl_event_int(ev, ID);
    if (!is_call(number)) {
        tl_discard(im, ev->ts, "syscall_number_out_of_range", TL_HARMLESS);
        return;
    }
    call c = numbered_call(im, number);
    if (c.tag) add_arguments(im, enter(im, ev->ts, RAW, &c), ev);
}

static void on_sys_exit(tl_import *im, const tl_event *ev) {
    int32_t number = (int32_t)tl_event_int(ev, ID);
    if (!is_call(number)) return;
    call c = numbered_call(im, number);
    if (c.tag) leave(im, ev, &c);
}

/* The call that an event such as sys_enter_read names. */
static call named_call(tl_import *im, const tl_event *ev) {
    return call_by_name(im, ev->type->name + strlen(ev->type->def->name) - 1);
}

static void on_named_enter(tl_import *im, const tl_event *ev) {
    call c = named_call(im, ev);
    if (c.tag) add_arguments(im, enter(im, ev->ts, NAMED, &c), ev);
}

static void on_named_exit(tl_import *im, const tl_event *ev) {
    call c = named_call(im, ev);
    if (c.tag) leave(im, ev, &c);
}

void tl_syscall_cut_write(tl_import *im, int64_t ts) {
    call_table *table = tl_state(im, &tl_syscalls_subject);
    if ((size_t)im->emitter >= table->threads.len) return;
    thread_calls *thread = &table->threads.at[im->emitter];
    if (!thread->writing) return;
    thread->writing = false;
    tl_slice_end(im, thread->track, ts, thread->open);
    tl_tally(im, "truncated_sys_write_duration", TL_INFO, TL_NIL, 1, TL_HARMLESS);
}

void tl_syscall_set_aside(tl_import *im, int64_t ts) {
    static const tl_track_def def = {"thread_syscalls", TL_OF_THREAD};
    call_table *table = tl_state(im, &tl_syscalls_subject);
    if ((size_t)im->emitter >= table->threads.len) return;
    thread_calls *thread = &table->threads.at[im->emitter];
    if (!thread->open || thread->aside) return;
    tl_track_id side = tl_track_named(im, &def, TL_STR("system calls"), im->emitter);
    thread->aside = tl_slice_move(im, thread->track, side, ts, thread->open);
    if (thread->aside) thread->track = side;
}

static const tl_event_def events[] = {
    {"sys_enter",
     on_sys_enter,
     {"id", "args[0]", "args[1]", "args[2]", "args[3]", "args[4]", "args[5]"},
     "slice",
     .args_from = FIRST_VALUE,
     .only_for = "track"},
    {"sys_exit", on_sys_exit, {"id", "ret"}, .args_from = FIRST_VALUE, .only_for = "track"},
    {"sys_enter_*",
     on_named_enter,
     {"__syscall_nr", "*", "*", "*", "*", "*", "*", "*"},
     "slice",
     .args_from = FIRST_VALUE,
     .only_for = "track"},
    {"sys_exit_*",
     on_named_exit,
     {"__syscall_nr", "ret"},
     .args_from = FIRST_VALUE,
     .only_for = "track"},
    {0},
};

static const tl_recipe recipes[] = {
    {"syscalls",
     "raw_syscalls/sys_enter "
     "raw_syscalls/sys_exit",
     .within = "slice", .also = "sys_enter_*"},
    {"sys_enter", "raw_syscalls/sys_enter "
                  "raw_syscalls/sys_exit"},
    {0},
};

tl_subject tl_syscalls_subject = {
    .name = "syscalls",
    .events = events,
    .recipes = recipes,
    .state_size = sizeof(call_table),
    .destroy = destroy,
};
