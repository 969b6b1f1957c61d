/* The one list of subjects. Its order is that of trace:tables(), and that in which they finish. */
#include "parser/import/subject.h"

#define ADD(name)                                                                                  \
    extern tl_subject tl_##name##_subject;                                                         \
    tl_subject_add(&tl_##name##_subject)

__attribute__((constructor)) static void add_subjects(void) {
    ADD(threads);
    ADD(tasks);
    ADD(cpus);
    ADD(sched);
    ADD(thread_state);
    ADD(wakeups);

    ADD(function_calls);
    ADD(track_events);
    ADD(tracks);
    ADD(slices);
    ADD(stack_ids);
    ADD(lanes);
    ADD(flows);
    ADD(counters);
    ADD(exported);

    ADD(markers);
    ADD(driver_markers);
    ADD(custom_events);
    ADD(kernel_work);
    ADD(linux_recipes);
    ADD(syscalls);
    ADD(binder);
    ADD(memory);
    ADD(heaps);
    ADD(kills);
    ADD(power);
    ADD(suspend);
    ADD(wakelocks);
    ADD(allocator);
    ADD(kprobes);
    ADD(generic_kernel);

    ADD(devices);
    ADD(drm);
    ADD(network_stack);
    ADD(pkvm);
    ADD(storage);
    ADD(v4l2);
    ADD(vendors);
    ADD(virtio);

    ADD(sys_stats);
    ADD(process_tree);
    ADD(process_stats);

    ADD(ftrace_stats);
    ADD(loss);
    ADD(facts);
    ADD(kernel_events);

    ADD(event_stacks);
    ADD(code);
    ADD(samples);
    ADD(stacks);
    ADD(stack_frames);
    ADD(lines);
    ADD(mappings);
    ADD(profiler);
    ADD(appended_names);
    ADD(native_heap);
    ADD(java_heap);

    ADD(energy);
    ADD(gpu);
    ADD(frames);
    ADD(log);
    ADD(packages);
    ADD(gpu_work);
    ADD(power_states);
    ADD(properties);
    ADD(traffic);
    ADD(triggers);
    ADD(uid_cpu);

    ADD(machines);
    ADD(atrace);
}
