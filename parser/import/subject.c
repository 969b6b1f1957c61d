/* Finding an event's handler. */
#include "parser/import/subject.h"

#include "parser/stream/catalog.h"

static const tl_event_def *const subjects[] = {
    tl_sched_events,       tl_task_events,    tl_marker_events, tl_driver_marker_events,
    tl_power_events,       tl_memory_events,  tl_heap_events,   tl_kill_events,
    tl_kernel_work_events, tl_syscall_events, tl_binder_events,
};

static bool names_event(const char *pattern, const char *name) {
    size_t stem = strcspn(pattern, "*");
    return pattern[stem] ? strncmp(pattern, name, stem) == 0 && name[stem]
                         : strcmp(pattern, name) == 0;
}

const tl_event_def *tl_event_def_named(const char *name) {
    for (size_t i = 0; i < TL_COUNT(subjects); i++)
        for (const tl_event_def *def = subjects[i]; def->name; def++)
            if (def->name[0] == name[0] && names_event(def->name, name)) return def;
    return NULL;
}

static bool has_field(const tl_event_type *type, const char *name) {
    return tl_event_slot(type, name) != UINT8_MAX;
}

const tl_event_def *tl_event_def_of(const tl_event_type *type) {
    const tl_event_def *def = tl_event_def_named(type->name);
    if (def) return def;
    if (has_field(type, "track_event_type") && has_field(type, "slice_name"))
        return &tl_custom_slice_event;
    return has_field(type, "counter_value") ? &tl_custom_counter_event : NULL;
}
