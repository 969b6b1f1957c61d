/* The recorded machine: its system and its CPUs. */
#include "parser/formats/perfetto/scan.h"
#include "parser/import/facts.h"
#include "parser/packets/payloads.h"
#include "parser/stream/task_state.h"
#include "parser/subjects/kernel/cpus.h"
#include "protos/numbers.h"
#include "protos/service.pb-c.h"

#include <stdio.h>

static void read_utsname(tl_scan *scan, const Pb__Utsname *uts) {
    tl_import *im = scan->im;
    tl_metadata_text(im, "system_name", TL_PB_TEXT(uts, sysname));
    tl_metadata_text(im, "system_version", TL_PB_TEXT(uts, version));
    tl_metadata_text(im, "system_release", TL_PB_TEXT(uts, release));
    tl_metadata_text(im, "system_machine", TL_PB_TEXT(uts, machine));
    snprintf(im->recording->machine, sizeof im->recording->machine, "%.*s",
             TL_STR_ARGS(tl_pb_text(uts->machine)));
    int kernel = tl_kernel_of_release(tl_pb_text(uts->release));
    if (kernel && tl_str_equal(tl_pb_text(uts->sysname), TL_STR("Linux")))
        scan->packets->kernel = kernel;
}

/* Each plain field is metadata under its own name. */
static void on_system_info(tl_scan *scan, const tl_packet *packet, const void *message) {
    const Pb__SystemInfo *info = message;
    tl_wire_field whole;
    if (tl_wire_find(packet->bytes, TL_BYTES_TAG(PB_TracePacket_system_info), &whole))
        tl_scan_describe_machine(scan, scan->file->machine, tl_wire_inside(&whole));
    if (info->utsname) read_utsname(scan, info->utsname);
    scan->packets->page_size = info->has_page_size ? info->page_size : 4096;
    bool android = info->android_build_fingerprint.len || info->android_sdk_version;
    if (!android) tl_recording_failed(scan->ctx, scan->im->recording, TL_STR(TL_SOURCE_ATRACE));
    if (info->has_hz) scan->packets->ticks_per_second = info->hz;
    for (unsigned i = 0; i < info->base.descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &info->base.descriptor->fields[i];
        int64_t value;
        tl_str text;
        if (tl_pb_get_int(info, field, &value)) tl_metadata_int(scan->im, field->name, value);
        if (tl_pb_get_text(info, field, &text)) tl_metadata_text(scan->im, field->name, text);
    }
}

static void list_frequencies(tl_scan *scan, const Pb__CpuInfo *info) {
    const tl_rows *rows = tl_import_rows(scan->im, &tl_cpu_table);
    scan->packets->frequencies.len = 0;
    for (int cpu = 0; (size_t)cpu < rows->len; cpu++) {
        bool leads = ((const tl_cpu_row *)rows->structs)[cpu].time_in_state_cpu_id == cpu;
        for (size_t i = 0; i < info->cpus[cpu]->n_frequencies; i++)
            TL_PUSH(scan->ctx, &scan->packets->frequencies,
                    (tl_listed_frequency){info->cpus[cpu]->frequencies[i], cpu, leads});
    }
}

static void on_cpu_info(tl_scan *scan, const tl_packet *packet, const void *message) {
    (void)packet;
    const Pb__CpuInfo *info = message;
    if (info->n_cpus > TL_MAX_CPUS) {
        tl_discard(scan->im, TL_NIL, "impossible_cpu",
                   TL_HARMS("cpu cpu_available_frequencies",
                            "The list of CPUs was dropped, as it passes the limit of CPUs"));
        return;
    }
    TL_AUTO tl_cpu_description *cpus = tl_array(scan->ctx, info->n_cpus, sizeof *cpus);
    if (!cpus) return;
    for (size_t i = 0; i < info->n_cpus; i++) {
        const Pb__Cpu *cpu = info->cpus[i];
        cpus[i] = (tl_cpu_description){TL_PB_TEXT(cpu, processor), TL_PB_INT(cpu, capacity),
                                       cpu->frequencies, cpu->n_frequencies};
    }
    tl_cpus_describe(scan->im, cpus, info->n_cpus);
    list_frequencies(scan, info);
}

const tl_payload_def tl_machine_payloads[] = {
    {PB_TracePacket_system_info, on_system_info},
    {PB_TracePacket_cpu_info, on_cpu_info, .feeds = "cpu"},
    {0},
};
