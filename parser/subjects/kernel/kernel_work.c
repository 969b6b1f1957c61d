/* What the kernel does on the side: interrupts, workqueues, secure calls, reclaim and signals. */
#include "parser/base/words.h"
#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/subjects/timeline/slices.h"

#include <inttypes.h>

extern tl_subject tl_kernel_work_subject;

enum { HARD, SOFT };

/* Each id plus one. */
typedef tl_track_id irq_tracks[TL_MAX_CPUS][2];

static tl_track_id irq_track(tl_import *im, const tl_event *ev, int kind) {
    static const tl_track_def defs[] = {{"cpu_irq", TL_OF_CPU}, {"cpu_softirq", TL_OF_CPU}};
    irq_tracks *tracks = tl_state(im, &tl_kernel_work_subject);
    tl_track_id *known = &(*tracks)[ev->cpu][kind];
    if (!*known) {
        tl_string_id name =
            tl_import_format(im, "%sIrq Cpu %d", kind == SOFT ? "Soft" : "", ev->cpu);
        *known = tl_track(im, (tl_track_key){&defs[kind], name, ev->cpu}) + 1;
    }
    return *known - 1;
}

static void on_irq_handler_entry(tl_import *im, const tl_event *ev) {
    tl_slice slice = {.category = tl_slice_literal(im, "irq"), .kind = "irq"};
    if (tl_import_wants(im, &tl_slice_table))
        slice.name = tl_pool_join(im->ctx, im->recording->pool, TL_STR("IRQ ("),
                                  tl_event_str(ev, 0), TL_STR(")"));
    tl_slice_id id = tl_slice_begin(im, irq_track(im, ev, HARD), ev->ts, slice);
    if (tl_event_has(ev, 1)) tl_slice_arg(im, id, "irq", tl_event_int(ev, 1));
}

static void on_irq_handler_exit(tl_import *im, const tl_event *ev) {
    tl_slice_id id = tl_slice_end(im, irq_track(im, ev, HARD), ev->ts, NULL);
    tl_slice_arg_text(im, id, "ret",
                      tl_event_int(ev, 0) == 1 ? TL_STR("handled") : TL_STR("unhandled"));
}

/* An interrupt that has no handler of its own: a vector of x86, or an IPI of ARM, which may lie
 * within a handler. These never nest, so one that is still open has lost its exit. */
static const char bare_interrupt[] = "vector"; /* the tag */

static void begin_bare_interrupt(tl_import *im, const tl_event *ev, tl_string_id name) {
    tl_track_id track = irq_track(im, ev, HARD);
    tl_slice slice = {name, tl_slice_literal(im, "irq"), bare_interrupt, "irq"};
    tl_slice_abandon(im, track, ev->ts, bare_interrupt);
    tl_slice_begin(im, track, ev->ts, slice);
}

static void on_vector_entry(tl_import *im, const tl_event *ev) {
    tl_str name = tl_str_of(ev->type->name);
    tl_take_suffix(&name, TL_STR("_entry"));
    begin_bare_interrupt(im, ev, tl_slice_text(im, name));
}

static void on_ipi_entry(tl_import *im, const tl_event *ev) {
    begin_bare_interrupt(im, ev, tl_slice_literal(im, "ipi"));
}

static void on_bare_interrupt_exit(tl_import *im, const tl_event *ev) {
    tl_slice_end(im, irq_track(im, ev, HARD), ev->ts, bare_interrupt);
}

static bool is_vector(const tl_event_type *type, tl_str suffix) {
    tl_str name = tl_str_of(type->name);
    return tl_take_suffix(&name, suffix) && tl_event_slot(type, "vector") != UINT8_MAX;
}

static bool is_vector_entry(const tl_event_type *type) { return is_vector(type, TL_STR("_entry")); }
static bool is_vector_exit(const tl_event_type *type) { return is_vector(type, TL_STR("_exit")); }

static void on_softirq_entry(tl_import *im, const tl_event *ev) {
    static const char *const names[] = {"HI",           "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                        "BLOCK_IOPOLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
    uint64_t vector = tl_event_int(ev, 0);
    if (vector >= TL_COUNT(names)) {
        tl_discard(im, ev->ts, "softirq_unknown_vector",
                   TL_HARMS("slice", "softirqs of an unknown vector were dropped"));
        return;
    }
    tl_slice slice = {tl_slice_literal(im, names[vector]), tl_slice_literal(im, "irq"),
                      .kind = "softirq"};
    tl_slice_begin(im, irq_track(im, ev, SOFT), ev->ts, slice);
}

static void on_softirq_exit(tl_import *im, const tl_event *ev) {
    tl_slice_id id = tl_slice_end(im, irq_track(im, ev, SOFT), ev->ts, NULL);
    tl_slice_arg(im, id, "vec", tl_event_int(ev, 0));
}

static const char workqueue[] = "workqueue"; /* the category, and the tag */

/* The symbol in the event's first slot, or else its address. */
static tl_string_id function_of(tl_import *im, const tl_event *ev) {
    tl_str function = tl_event_str(ev, 0);
    return function.at ? tl_import_text(im, function)
                       : tl_import_format(im, "%#" PRIx64, (uint64_t)tl_event_int(ev, 0));
}

static void on_workqueue_execute_start(tl_import *im, const tl_event *ev) {
    tl_slice slice = {tl_import_wants(im, &tl_slice_table) ? function_of(im, ev) : TL_NO_STRING,
                      tl_slice_literal(im, workqueue), workqueue, workqueue};
    tl_slice_id id = tl_slice_begin(im, tl_thread_track(im, im->emitter), ev->ts, slice);
    tl_slice_arg(im, id, "cpu", ev->cpu);
}

static void on_workqueue_execute_end(tl_import *im, const tl_event *ev) {
    tl_slice_end(im, tl_thread_track(im, im->emitter), ev->ts, workqueue);
}

static void on_scm_call_start(tl_import *im, const tl_event *ev) {
    tl_slice slice = {tl_slice_format(im, "scm id=%#" PRIx64, (uint64_t)tl_event_int(ev, 0)),
                      .kind = "secure_call"};
    tl_slice_begin(im, tl_thread_track(im, im->emitter), ev->ts, slice);
}

static void on_scm_call_end(tl_import *im, const tl_event *ev) {
    tl_slice_end(im, tl_thread_track(im, im->emitter), ev->ts, NULL);
}

static const char reclaim[] = "mm_vmscan_direct_reclaim"; /* the name, and the tag */

static void on_direct_reclaim_begin(tl_import *im, const tl_event *ev) {
    static const char *const args[] = {"direct_reclaim_order", "direct_reclaim_may_writepage",
                                       "direct_reclaim_gfp_flags"};
    tl_slice slice = {tl_slice_literal(im, reclaim), .tag = reclaim, .kind = "reclaim"};
    tl_slice_id id = tl_slice_begin(im, tl_thread_track(im, im->emitter), ev->ts, slice);
    for (int slot = 0; slot < (int)TL_COUNT(args); slot++)
        if (tl_event_str(ev, slot).at)
            tl_slice_arg_text(im, id, args[slot], tl_event_str(ev, slot));
        else if (tl_event_has(ev, slot))
            tl_slice_arg(im, id, args[slot], tl_event_int(ev, slot));
}

static void on_direct_reclaim_end(tl_import *im, const tl_event *ev) {
    tl_slice_id id = tl_slice_end(im, tl_thread_track(im, im->emitter), ev->ts, reclaim);
    tl_slice_arg(im, id, "direct_reclaim_nr_reclaimed", tl_event_int(ev, 0));
}

enum { SIGNAL, TARGET };

static void add_signal(tl_import *im, const tl_event *ev, tl_utid utid) {
    tl_slice slice = {ev->type->name_id, .kind = "signal"};
    tl_slice_id id = tl_slice_instant(im, tl_thread_track(im, utid), ev->ts, slice);
    tl_slice_arg(im, id, "signal.sig", tl_event_int(ev, SIGNAL));
}

static void on_signal_generate(tl_import *im, const tl_event *ev) {
    add_signal(im, ev, tl_thread(im, (int32_t)tl_event_int(ev, TARGET)));
}

static void on_signal_deliver(tl_import *im, const tl_event *ev) {
    add_signal(im, ev, im->emitter);
}

static const tl_event_def events[] = {
    {"irq_handler_entry",
     on_irq_handler_entry,
     {"name", "irq"},
     "slice",
     .args_from = 1,
     .only_for = "track"},
    {"irq_handler_exit", on_irq_handler_exit, {"ret"}, .only_for = "track"},
    {"", on_vector_entry, {0}, "slice", .only_for = "track", .matches = is_vector_entry},
    {"", on_bare_interrupt_exit, .only_for = "track", .matches = is_vector_exit},
    {"ipi_entry", on_ipi_entry, {0}, "slice", .only_for = "track"},
    {"ipi_exit", on_bare_interrupt_exit, .only_for = "track"},
    {"softirq_entry", on_softirq_entry, {"vec"}, "slice", .only_for = "track"},
    {"softirq_exit", on_softirq_exit, {"vec"}, .only_for = "track"},
    {"workqueue_execute_start",
     on_workqueue_execute_start,
     {"function"},
     "slice",
     .only_for = "track"},
    {"workqueue_execute_end", on_workqueue_execute_end, .only_for = "track"},
    {"scm_call_start", on_scm_call_start, {"x0"}, "slice"},
    {"scm_call_end", on_scm_call_end},
    {"mm_vmscan_direct_reclaim_begin",
     on_direct_reclaim_begin,
     {"order", "may_writepage", "gfp_flags"},
     "slice",
     .only_for = "track"},
    {"mm_vmscan_direct_reclaim_end", on_direct_reclaim_end, {"nr_reclaimed"}, .only_for = "track"},
    {"signal_generate", on_signal_generate, {"sig", "pid"}, "slice"},
    {"signal_deliver", on_signal_deliver, {"sig"}, "slice"},
    {0},
};

static const tl_recipe recipes[] = {
    {"irq",
     "irq/irq_handler_entry "
     "irq/irq_handler_exit "
     "irq/softirq_entry "
     "irq/softirq_exit",
     .rare_events = "irq_vectors/local_timer_entry irq_vectors/local_timer_exit "
                    "irq_vectors/reschedule_entry irq_vectors/reschedule_exit "
                    "irq_vectors/call_function_entry irq_vectors/call_function_exit "
                    "irq_vectors/call_function_single_entry irq_vectors/call_function_single_exit "
                    "ipi/ipi_entry ipi/ipi_exit",
     .within = "slice", .tracks = "name=*Irq Cpu *"},
    {"workqueue",
     "workqueue/workqueue_execute_start "
     "workqueue/workqueue_execute_end",
     .config = {TL_FTRACE_CONFIG("symbolize_ksyms: true")}, .within = "slice"},
    {"irq_handler_entry", "irq/irq_handler_entry "
                          "irq/irq_handler_exit"},
    {"softirq_entry", "irq/softirq_entry "
                      "irq/softirq_exit"},
    {"workqueue_execute_start", "workqueue/workqueue_execute_start "
                                "workqueue/workqueue_execute_end"},
    {0},
};

tl_subject tl_kernel_work_subject = {
    .name = "kernel_work",
    .events = events,
    .recipes = recipes,
    .state_size = sizeof(irq_tracks),
};
