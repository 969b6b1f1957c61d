/* The packet `stack_sample`, which profilers other than Perfetto's own write. */
#include "parser/formats/perfetto/scan.h"
#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/subjects/profile/callstacks.h"
#include "parser/subjects/profile/profiler.h"
#include "parser/subjects/profile/samples.h"
#include "parser/subjects/timeline/counters.h"
#include "protos/numbers.h"

/* NULL if the iid is 0, or the trace does not hold the entry. */
static const void *interned(tl_import *im, const tl_payload *payload, uint32_t number, uint64_t iid,
                            const ProtobufCMessageDescriptor *type) {
    if (!iid) return NULL;
    const void *message = tl_lookup(im, tl_payload_entry(payload, number, iid), type, 0).message;
    if (!message)
        tl_discard(im, payload->timed->ts, "stack_sample_unknown_context",
                   TL_HARMS("sample", "Samples lack a thread, CPU or event that the trace does "
                                      "not hold"));
    return message;
}

static const Pb__SampleCounter *interned_counter(tl_import *im, const tl_payload *payload,
                                                 uint64_t iid) {
    return interned(im, payload, PB_InternedData_stack_sample_counter_descriptors, iid,
                    &pb__sample_counter__descriptor);
}

static int16_t cpu_of(tl_import *im, const tl_payload *payload) {
    const Pb__StackSample *s = payload->message;
    const Pb__SampleExecution *execution = s->execution_context;
    if (!execution)
        execution = interned(im, payload, PB_InternedData_stack_sample_execution_contexts,
                             s->execution_context_iid, &pb__sample_execution__descriptor);
    if (!execution || !execution->has_cpu || execution->cpu >= TL_MAX_CPUS) return TL_NIL16;
    return (int16_t)execution->cpu;
}

/* A sample of a coroutine has a process, but no thread. Returns its pid, or 0. */
static int64_t read_task(tl_import *im, const tl_payload *payload, tl_sample *sample) {
    const Pb__StackSample *s = payload->message;
    const Pb__SampleTask *task = s->task_context;
    if (!task)
        task = interned(im, payload, PB_InternedData_stack_sample_task_contexts,
                        s->task_context_iid, &pb__sample_task__descriptor);
    if (!task) return 0;
    if (task->has_tid && task->has_pid)
        sample->utid = tl_thread_claim(im, task->tid, task->pid);
    else if (task->has_tid)
        sample->utid = tl_thread(im, task->tid);
    else if (task->has_pid)
        tl_process(im, task->pid);
    return task->pid;
}

static tl_str name_of(const Pb__SampleCounter *counter) {
    return counter && counter->name.len ? tl_pb_text(counter->name) : TL_STR(TL_UNNAMED_EVENT);
}

/* Each writer has counters of its own. */
static void add_reading(tl_import *im, const tl_payload *payload, const Pb__SampleCounter *counter,
                        int16_t cpu, uint64_t weight) {
    enum { SCOPE_CPU = 2 };
    static const tl_track_def of_all = {"stack_sample_counter", TL_GLOBAL};
    static const tl_track_def of_cpu = {"stack_sample_cpu_counter", TL_OF_CPU};
    if (!counter || (counter->scope == SCOPE_CPU && cpu == TL_NIL16)) return;
    tl_track_key key = {&of_all, tl_track_text(im, name_of(counter)),
                        .extra = tl_payload_stretch(payload)->trusted_pid};
    if (counter->scope == SCOPE_CPU) {
        key.def = &of_cpu;
        key.owner = cpu;
    }
    tl_counter_add(im, tl_track(im, key), payload->timed->ts, (double)weight);
}

static void add_followers(tl_import *im, const tl_payload *payload,
                          const Pb__StackSampleDefaults *defaults, int16_t cpu) {
    const Pb__StackSample *s = payload->message;
    bool has_own = s->n_follower_descriptors || s->n_follower_descriptor_iids;
    for (size_t i = 0; i < s->n_follower_weights; i++) {
        const Pb__SampleCounter *counter = NULL;
        if (i < s->n_follower_descriptors)
            counter = s->follower_descriptors[i];
        else if (i < s->n_follower_descriptor_iids)
            counter = interned_counter(im, payload, s->follower_descriptor_iids[i]);
        else if (!has_own && defaults && i < defaults->n_follower_descriptors)
            counter = defaults->follower_descriptors[i];
        add_reading(im, payload, counter, cpu, s->follower_weights[i]);
    }
}

static int64_t period_of(const Pb__StackSample *s, const Pb__SampleCounter *counter) {
    uint64_t period = s->has_primary_weight ? s->primary_weight : 1;
    uint64_t scale = counter && counter->unit_multiplier ? counter->unit_multiplier : 1;
    if (__builtin_mul_overflow(period, scale, &period) || period > TL_MAX_TS) return TL_MAX_TS;
    return (int64_t)period;
}

static void on_stack_sample(tl_import *im, int64_t ts, const void *data) {
    const tl_payload *payload = data;
    const Pb__StackSample *s = payload->message;
    const Pb__StackSampleDefaults *defaults =
        tl_payload_defaults(im, payload)->stack_sample_defaults;
    const Pb__SampleCounter *counter = s->primary_descriptor;
    if (!counter) counter = interned_counter(im, payload, s->primary_descriptor_iid);
    if (!counter && !s->primary_descriptor_iid && defaults) counter = defaults->primary_descriptor;

    tl_sample sample = {.ts = ts,
                        .period = period_of(s, counter),
                        .utid = TL_NIL32,
                        .cpu = cpu_of(im, payload),
                        .event = tl_import_text(im, name_of(counter)),
                        .unfinished = s->unwind_error.len || s->unwind_error_iid};
    int64_t pid = read_task(im, payload, &sample);
    tl_stack_fields fields = {PB_StackSample_callstack, PB_StackSample_callstack_iid, "sample"};
    tl_callstack stack = tl_callstack_in(im, payload, fields, pid);
    sample.leaf = stack.leaf;
    sample.stack_id = stack.id;
    tl_perf_event_seen(im, sample.event);
    tl_sample_add(im, &sample);

    if (s->has_primary_weight) add_reading(im, payload, counter, sample.cpu, s->primary_weight);
    add_followers(im, payload, defaults, sample.cpu);
}

const tl_payload_def tl_stack_sample_payloads[] = {
    {PB_TracePacket_stack_sample, .in_time = on_stack_sample, .aside = true, .feeds = "sample"},
    {0},
};
