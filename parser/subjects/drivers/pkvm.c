/* The time that each CPU spends in Android's hypervisor, pKVM, and why it went there. */
#include "parser/subjects/timeline/event_slices.h"

static tl_track_id cpu_track(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"pkvm_hypervisor", TL_OF_CPU};
    tl_string_id name = tl_track_format(im, "pkVM Hypervisor CPU %d", ev->cpu);
    return tl_track(im, (tl_track_key){&def, name, ev->cpu});
}

static void on_enter(tl_import *im, const tl_event *ev) {
    tl_slice slice = {tl_slice_text(im, TL_STR("hyp")), tl_slice_text(im, TL_STR("pkvm_hyp")),
                      .kind = "hypervisor"};
    tl_slice_begin(im, cpu_track(im, ev), ev->ts, slice);
}

static void on_leave(tl_import *im, const tl_event *ev) {
    tl_slice_end(im, cpu_track(im, ev), ev->ts, NULL);
}

static void on_reason(tl_import *im, const tl_event *ev) {
    tl_slice_id slice = tl_slice_find(im, cpu_track(im, ev), NULL);
    tl_str reason = tl_str_of(ev->type->name);
    if (tl_str_starts(reason, TL_STR("hypervisor_"))) tl_str_cut(&reason, '_');
    tl_slice_arg_text(im, slice, "hyp_enter_reason", reason);
    tl_slice_field_args(im, slice, ev, 0, "");
}

/* Newer kernels have the same events in a group of their own. */
#define BOTH(name, ...)                                                                            \
    {name, __VA_ARGS__, TL_FOR_TRACKS("")}, { "hypervisor_" name, __VA_ARGS__, TL_FOR_TRACKS("") }

static const tl_event_def events[] = {
    BOTH("hyp_enter", on_enter, .feeds = "slice"),
    BOTH("hyp_exit", on_leave),
    BOTH("host_hcall", on_reason, {"id", "invalid"}),
    BOTH("host_smc", on_reason, {"id", "forwarded"}),
    BOTH("host_mem_abort", on_reason, {"esr", "addr"}),
    BOTH("host_ffa_call", on_reason, {"func_id", "handled", "err"}),
    BOTH("iommu_idmap", on_reason, {"from", "to", "prot"}),
    BOTH("iommu_idmap_complete", on_reason, {"map"}),
    BOTH("psci_mem_protect", on_reason, {"count", "was"}),
    BOTH("vcpu_illegal_trap", on_reason, {"esr"}),
    {0},
};

tl_subject tl_pkvm_subject = {
    .name = "pkvm",
    .events = events,
};
