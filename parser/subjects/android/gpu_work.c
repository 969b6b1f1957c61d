/* What a GPU's driver tells of its work: the stages on each hardware queue, Vulkan's submissions,
 * and its log. */
#include "parser/import/facts.h"
#include "parser/import/memo.h"
#include "parser/packets/lookup.h"
#include "parser/subjects/timeline/flows.h"
#include "protos/numbers.h"

#include <stdio.h>

/* Whether a slice may last so long. */
static bool reach_end(tl_import *im, int64_t ts, uint64_t dur) {
    if (dur > (uint64_t)(TL_MAX_TS - ts)) {
        tl_discard(im, ts, "gpu_work_too_long",
                   TL_HARMS("slice", "Work of the GPU was dropped for an impossible length"));
        return false;
    }
    tl_import_reach_aside(im, ts + (int64_t)dur);
    return true;
}

static tl_memo_kind object_names; /* strings, by Vulkan's type of object and its handle */

static void add_object_args(tl_import *im, tl_slice_id slice, const char *key, int type,
                            uint64_t handle) {
    if (!handle) return;
    tl_slice_arg(im, slice, key, (int64_t)handle);
    int64_t name = tl_memo_get(im, (tl_memo_key){&object_names, type, (int64_t)handle});
    if (name == TL_NIL) return;
    char name_key[32];
    snprintf(name_key, sizeof name_key, "%s_name", key);
    tl_slice_arg_text(im, slice, name_key, tl_pool_get(im->recording->pool, name));
}

/* Older drivers list their queues and their stages in one of the events, and then give places in
 * those lists. The scan keeps each entry as a descriptor. */
enum { RENDER_STAGES = PB_TracePacket_gpu_render_stage_event };
enum { QUEUES = PB_RenderSpecifications_hw_queue, STAGES = PB_RenderSpecifications_stage };

typedef struct {
    tl_str name, description;
} label;

static label listed_label(tl_import *im, const tl_payload *payload, uint32_t list, int32_t place) {
    const Pb__RenderDescription *entry =
        tl_lookup(im, tl_payload_descriptor(payload, RENDER_STAGES, tl_map_key(list, place)),
                  &pb__render_description__descriptor, 0)
            .message;
    return entry ? (label){TL_PB_TEXT(entry, name), TL_PB_TEXT(entry, description)} : (label){0};
}

static const void *interned(tl_import *im, const tl_payload *payload, uint32_t number, uint64_t iid,
                            const ProtobufCMessageDescriptor *type) {
    return tl_lookup(im, tl_payload_entry(payload, number, iid), type, 0).message;
}

static label interned_label(tl_import *im, const tl_payload *payload, uint64_t iid) {
    const Pb__InternedRenderDescription *entry =
        interned(im, payload, PB_InternedData_gpu_specifications, iid,
                 &pb__interned_render_description__descriptor);
    return entry ? (label){TL_PB_TEXT(entry, name), TL_PB_TEXT(entry, description)} : (label){0};
}

static tl_track_key queue_lanes(tl_import *im, const tl_payload *payload) {
    static const tl_track_def def = {"gpu_render_stage", TL_GLOBAL};
    const Pb__RenderStage *stage = payload->message;
    label queue = stage->has_hw_queue_iid ? interned_label(im, payload, stage->hw_queue_iid)
                                          : listed_label(im, payload, QUEUES, stage->hw_queue_id);
    uint32_t number =
        stage->has_hw_queue_iid ? (uint32_t)stage->hw_queue_iid : (uint32_t)stage->hw_queue_id;
    tl_string_id name = queue.name.at ? tl_track_text(im, queue.name)
                                      : tl_track_format(im, "Unknown GPU Queue %u", number);
    tl_track_key lanes = {&def, name, stage->gpu_id};
    tl_track_describe(im, tl_track(im, lanes), TL_NO_STRING, tl_track_text(im, queue.description));
    return lanes;
}

static tl_string_id stage_name(tl_import *im, const tl_payload *payload, label kind) {
    const Pb__RenderStage *stage = payload->message;
    if (stage->has_name_iid)
        return tl_payload_string(im, payload, PB_InternedData_event_names, stage->name_iid);
    if (stage->has_name) return tl_slice_text(im, tl_pb_text(stage->name));
    if (kind.name.at || stage->has_stage_iid) return tl_slice_text(im, kind.name);
    return tl_slice_format(im, "render stage(%d)", stage->stage_id);
}

static void add_size_args(tl_import *im, tl_slice_id slice, const char *what,
                          const Pb__ComputeSize *size) {
    if (!size) return;
    const uint32_t sides[] = {size->x, size->y, size->z};
    for (size_t i = 0; i < TL_COUNT(sides); i++) {
        char key[32];
        snprintf(key, sizeof key, "launch.%s.%c", what, "xyz"[i]);
        tl_slice_arg(im, slice, key, sides[i]);
    }
}

static void add_compute_args(tl_import *im, tl_slice_id slice, const tl_payload *payload) {
    const Pb__RenderStage *stage = payload->message;
    if (stage->launch) {
        add_size_args(im, slice, "grid_size", stage->launch->grid_size);
        add_size_args(im, slice, "workgroup_size", stage->launch->workgroup_size);
    }
    const Pb__InternedComputeKernel *kernel =
        interned(im, payload, PB_InternedData_compute_kernels, stage->kernel_iid,
                 &pb__interned_compute_kernel__descriptor);
    if (!kernel || !stage->has_kernel_iid) return;
    tl_slice_arg_text(im, slice, "kernel_name", TL_PB_TEXT(kernel, name));
    tl_slice_arg_text(im, slice, "kernel_demangled_name", TL_PB_TEXT(kernel, demangled_name));
    tl_slice_arg_text(im, slice, "arch", TL_PB_TEXT(kernel, arch));
}

static void add_stage_args(tl_import *im, tl_slice_id slice, const tl_payload *payload) {
    enum { COMMAND_BUFFER = 6, RENDER_PASS = 18, FRAMEBUFFER = 24 }; /* VkObjectType */
    const Pb__RenderStage *stage = payload->message;
    const Pb__InternedGraphicsContext *context =
        interned(im, payload, PB_InternedData_graphics_contexts, stage->context,
                 &pb__interned_graphics_context__descriptor);
    if (context && stage->has_context) tl_slice_arg(im, slice, "pid", context->pid);
    tl_slice_arg(im, slice, "context_id", (int64_t)stage->context);
    tl_slice_arg(im, slice, "submission_id", stage->submission_id);
    add_object_args(im, slice, "command_buffer", COMMAND_BUFFER, stage->command_buffer_handle);
    add_object_args(im, slice, "render_pass", RENDER_PASS, stage->render_pass_handle);
    add_object_args(im, slice, "render_target", FRAMEBUFFER, stage->render_target_handle);
    add_compute_args(im, slice, payload);
    for (size_t i = 0; i < stage->n_extra_data; i++)
        tl_entry_text(im, &tl_slice_args_table, slice, tl_pb_text(stage->extra_data[i]->name),
                      tl_pb_text(stage->extra_data[i]->value));
}

static void on_render_stage(tl_import *im, int64_t ts, const void *data) {
    const Pb__RenderStage *stage = ((const tl_payload *)data)->message;
    tl_import_offer(im, &tl_slice_table);
    if (stage->n_event_wait_ids) tl_import_offer(im, &tl_flow_table);
    if (!reach_end(im, ts, stage->duration) || !tl_import_has_tracks(im)) return;
    label kind = stage->has_stage_iid ? interned_label(im, data, stage->stage_iid)
                                      : listed_label(im, data, STAGES, stage->stage_id);
    tl_slice_id slice = tl_async_complete(im, queue_lanes(im, data), ts, (int64_t)stage->duration,
                                          (tl_slice){stage_name(im, data, kind), .kind = "gpu"});
    tl_flow_add_link(im, &(tl_flow_link){stage->event_id, .role = TL_FLOW_GPU_WORK}, slice);
    for (size_t i = 0; i < stage->n_event_wait_ids; i++)
        tl_flow_add_link(im, &(tl_flow_link){stage->event_wait_ids[i], .role = TL_FLOW_GPU_WAIT},
                         slice);
    if (slice == TL_NO_SLICE || !tl_slice_args_wanted(im)) return;
    tl_slice_arg_text(im, slice, "description", kind.description);
    add_stage_args(im, slice, data);
}

static bool keep_lists(tl_scan *scan, tl_wire lists) {
    uint32_t lengths[STAGES + 1] = {0};
    for (tl_wire_field field; tl_wire_next(&lists, &field);) {
        if (field.tag != TL_BYTES_TAG(QUEUES) && field.tag != TL_BYTES_TAG(STAGES)) continue;
        uint32_t list = (uint32_t)(field.tag >> 3);
        tl_scan_descriptor(scan, RENDER_STAGES, tl_map_key(list, lengths[list]++),
                           tl_wire_inside(&field));
    }
    return tl_wire_done(lists);
}

/* An event without an id only holds the lists. */
static bool scan_render_stage(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    static const tl_payload_def def = {RENDER_STAGES, .in_time = on_render_stage, .aside = true};
    tl_wire_field field;
    if (tl_wire_find(bytes, TL_BYTES_TAG(PB_RenderStage_specifications), &field) &&
        !keep_lists(scan, tl_wire_inside(&field)))
        return false;
    if (tl_wire_find(bytes, TL_VARINT_TAG(PB_RenderStage_event_id), &field))
        tl_scan_queue(scan, packet, &def, bytes);
    return true;
}

static void add_submission(tl_import *im, int64_t ts, const Pb__VulkanQueueSubmit *submit) {
    static const tl_track_def def = {"vulkan_events", TL_GLOBAL};
    if (!reach_end(im, ts, submit->duration_ns)) return;
    tl_track_key lanes = {&def, tl_track_text(im, TL_STR("Vulkan Events"))};
    tl_slice slice = {tl_slice_text(im, TL_STR("vkQueueSubmit")), .kind = "gpu"};
    tl_slice_id id = tl_async_complete(im, lanes, ts, (int64_t)submit->duration_ns, slice);
    tl_slice_arg(im, id, "pid", submit->pid);
    tl_slice_arg(im, id, "tid", submit->tid);
    tl_slice_arg(im, id, "submission_id", submit->submission_id);
    for (size_t i = 0; i < submit->n_vk_command_buffers && tl_slice_args_wanted(im); i++) {
        char key[48];
        snprintf(key, sizeof key, "command_buffers[%zu]", i);
        tl_slice_arg(im, id, key, (int64_t)submit->vk_command_buffers[i]);
    }
}

static void on_vulkan_call(tl_import *im, int64_t ts, const void *data) {
    const Pb__VulkanApiEvent *call = ((const tl_payload *)data)->message;
    const Pb__VulkanObjectName *named = call->vk_debug_utils_object_name;
    if (named && tl_slice_args_wanted(im))
        tl_memo_swap(im, (tl_memo_key){&object_names, named->object_type, (int64_t)named->object},
                     tl_import_text(im, tl_pb_text(named->object_name)));
    if (call->vk_queue_submit) add_submission(im, ts, call->vk_queue_submit);
}

static void on_log(tl_import *im, int64_t ts, const void *data) {
    static const tl_track_def def = {"gpu_log", TL_GLOBAL};
    static const char *const severities[] = {"UNSPECIFIED", "VERBOSE", "DEBUG",           "INFO",
                                             "WARNING",     "ERROR",   "UNKNOWN_SEVERITY"};
    const Pb__GpuLog *line = ((const tl_payload *)data)->message;
    tl_str severity = tl_str_of(severities[TL_MIN(line->severity, TL_COUNT(severities) - 1)]);
    tl_slice_id id = tl_slice_instant(im, tl_track_named(im, &def, TL_STR("GPU Log"), 0), ts,
                                      (tl_slice){tl_slice_text(im, severity), .kind = "gpu"});
    tl_slice_arg_text(im, id, "tag", TL_PB_TEXT(line, tag));
    tl_slice_arg_text(im, id, "message", TL_PB_TEXT(line, log_message));
}

static const tl_payload_def packets[] = {
    {RENDER_STAGES, .in_scan = scan_render_stage, .feeds = "slice"},
    {PB_TracePacket_vulkan_api_event, .in_time = on_vulkan_call, .aside = true, .feeds = "slice"},
    {PB_TracePacket_gpu_log, .in_time = on_log, .aside = true, .feeds = "slice"},
    {0},
};

tl_subject tl_gpu_work_subject = {
    .name = "gpu_work",
    .packets = packets,
};
