/* sys_enter and sys_exit. One table of names serves the whole machine, so a 32-bit process on a
 * 64-bit kernel gets wrong ones. */
#include "parser/import/syscalls.h"

#include "parser/import/facts.h"
#include "parser/import/registry.h"
#include "parser/import/slices.h"
#include "parser/import/threads.h"

enum { NUMBERS = 550 };

/* A call's address here is the tag of its slices. */
typedef struct {
    const char *name;
    tl_string_id slice_name;
    bool never_returns;
} call;

typedef struct {
    bool named;
    call calls[NUMBERS];
    const call *write;
} call_table;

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
    static const tl_module module = {sizeof(call_table)};
    call_table *table = tl_import_state(im, &module);
    if (!table || table->named) return table;
    table->named = true;
    int architecture = architecture_of(im->recording->machine);
    for (const tl_syscall *known = tl_syscalls; architecture >= 0 && known->name; known++) {
        int number = known->numbers[architecture];
        if (number < 0 || number >= NUMBERS) continue;
        table->calls[number].name = known->name;
        if (strcmp(known->name, "write") == 0) table->write = &table->calls[number];
        table->calls[number].never_returns = strcmp(known->name, "rt_sigreturn") == 0;
    }
    return table;
}

enum { ID, FIRST_VALUE };

static void on_sys_enter(tl_import *im, const tl_event *ev) {
    uint32_t number = (uint32_t)tl_event_int(ev, ID);
    call_table *table = table_of(im);
    if (!table || number >= NUMBERS) return tl_skip(im, "syscall_number_out_of_range");
    call *c = &table->calls[number];
    if (!c->slice_name)
        c->slice_name = c->name ? tl_slice_format(im, "sys_%s", c->name)
                                : tl_slice_format(im, "sys_%u", number);
    tl_slice slice = {c->slice_name, .tag = c};
    tl_track_id track = tl_thread_track(im, im->emitter);
    tl_slice_id id = c->never_returns ? tl_slice_instant(im, track, ev->ts, slice)
                                      : tl_slice_begin(im, track, ev->ts, slice);
    if (c == table->write) tl_task_of(im, im->emitter)->writing = true;
    for (int slot = FIRST_VALUE; tl_slice_args_wanted(im) && slot < FIRST_VALUE + 6; slot++)
        if (tl_event_has(ev, slot))
            tl_slice_arg(im, id, ev->type->def->fields[slot], tl_event_int(ev, slot));
}

static void on_sys_exit(tl_import *im, const tl_event *ev) {
    uint32_t number = (uint32_t)tl_event_int(ev, ID);
    const call_table *table = table_of(im);
    if (!table || number >= NUMBERS) return;
    const call *c = &table->calls[number];
    tl_task *task = tl_task_of(im, im->emitter);
    if (c == table->write && !task->writing) return;
    if (c == table->write) task->writing = false;
    tl_slice_id id = tl_slice_end(im, tl_thread_track(im, im->emitter), ev->ts, c);
    if (tl_event_has(ev, FIRST_VALUE)) tl_slice_arg(im, id, "ret", tl_event_int(ev, FIRST_VALUE));
}

void tl_syscall_cut_write(tl_import *im, int64_t ts) {
    tl_task *task = tl_task_of(im, im->emitter);
    if (!task->writing) return;
    task->writing = false;
    tl_slice_end(im, task->track, ts, table_of(im)->write);
    tl_stat_add(im, "truncated_sys_write_duration", TL_INFO, TL_NIL, 1);
}

const tl_event_def tl_syscall_events[] = {
    {"sys_enter",
     on_sys_enter,
     {"id", "args[0]", "args[1]", "args[2]", "args[3]", "args[4]", "args[5]"},
     TL_SET(TL_TABLE_SLICE),
     .args_from = FIRST_VALUE,
     .only_tracks = true},
    {"sys_exit", on_sys_exit, {"id", "ret"}, .args_from = FIRST_VALUE, .only_tracks = true},
    {0},
};
