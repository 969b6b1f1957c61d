/* Machines other than the host. A load takes one machine's packets and passes over the rest. For a
 * remote machine it also takes what the host's tracing service says of the whole recording, and the
 * trace's clock is the host's, which is one more clock beside the machine's own. */
#include "parser/formats/perfetto/scan.h"
#include "parser/import/facts.h"
#include "parser/import/machines.h"
#include "protos/numbers.h"
#include "protos/service.pb-c.h"

static const tl_clock_key host_clock = UINT64_MAX;

/* From here on, the host's clock is so far ahead of the machine's BOOTTIME. */
static void set_offset(tl_scan *scan, uint64_t offset) {
    const tl_clock_reading pair[] = {{TL_CLOCK_BOOTTIME, 0}, {host_clock, offset}};
    tl_clocks_add(scan->ctx, &scan->packets->clocks, 0, pair, TL_COUNT(pair));
}

void tl_scan_begin_machines(tl_scan *scan) {
    scan->file->machine = scan->im->first->machine;
    if (!scan->file->machine) return;
    scan->packets->clocks.primary = host_clock;
    scan->packets->clocks.settled = true;
    set_offset(scan, 0);
}

static tl_string_id text_in(tl_scan *scan, tl_wire message, uint32_t number) {
    tl_wire_field field;
    if (!tl_wire_find(message, TL_BYTES_TAG(number), &field)) return TL_NO_STRING;
    return tl_import_text(scan->im, tl_wire_text(&field));
}

void tl_scan_describe_machine(tl_scan *scan, uint32_t id, tl_wire system_info) {
    enum { MACHINE_NAME = 17 }; /* of SystemInfo */
    tl_wire_field utsname;
    tl_machine_row *row = tl_machine_row_of(scan->im, id);
    if (!row) return;
    row->name = text_in(scan, system_info, MACHINE_NAME);
    if (tl_wire_find(system_info, TL_BYTES_TAG(PB_SystemInfo_utsname), &utsname))
        row->system_release = text_in(scan, tl_wire_inside(&utsname), PB_Utsname_release);
}

static void note_host_clock(tl_scan *scan, tl_wire snapshot) {
    tl_wire_field primary;
    if (!scan->file->host_clock &&
        tl_wire_find(snapshot, TL_VARINT_TAG(PB_ClockSnapshot_primary_trace_clock), &primary))
        scan->file->host_clock = (uint32_t)primary.value;
}

static bool tells_of_recording(tl_scan *scan, tl_wire payloads) {
    tl_wire_field field;
    if (!tl_wire_next(&payloads, &field)) return false;
    switch (field.tag >> 3) {
    case PB_TracePacket_trace_config:
    case PB_TracePacket_trace_stats:
    case PB_TracePacket_trace_uuid:
    case PB_TracePacket_service_event: return true;
    case PB_TracePacket_clock_snapshot: note_host_clock(scan, tl_wire_inside(&field)); return false;
    default: return false;
    }
}

bool tl_scan_takes_machine(tl_scan *scan, uint32_t id, tl_wire payloads) {
    tl_machine_row *row = tl_machine_row_of(scan->im, id);
    if (!row) return false;
    if (id) {
        row->packets++;
        scan->file->remote_packets++;
    }
    if (id == scan->file->machine || (!id && tells_of_recording(scan, payloads))) return true;
    tl_wire_field info;
    if (tl_wire_find(payloads, TL_BYTES_TAG(PB_TracePacket_system_info), &info))
        tl_scan_describe_machine(scan, id, tl_wire_inside(&info));
    scan->file->foreign_packets++;
    return false;
}

/* 0 if the snapshot lacks that clock. */
static uint64_t reading_of(const Pb__ClockSnapshot *snapshot, uint32_t clock) {
    for (size_t i = 0; snapshot && i < snapshot->n_clocks; i++)
        if (snapshot->clocks[i]->clock_id == clock) return snapshot->clocks[i]->timestamp;
    return 0;
}

/* Two rounds that follow closely are two round trips: from the machine to the host and back, and
 * from the host to the machine and back. Each puts the far reading in the middle of the near ones.
 * The result is the mean of those, or TL_NIL. */
static int64_t lead_over_host(const Pb__RemoteClockSync *sync) {
    const uint64_t between_exchanges = UINT64_C(30) * 1000000000;
    int64_t first = 0, count = 0;
    double spread = 0; /* the sum of each one's difference from the first */
    for (size_t i = 1; i < sync->n_synced_clocks; i++) {
        const Pb__SyncedClocks *ping = sync->synced_clocks[i - 1], *reply = sync->synced_clocks[i];
        const uint64_t own[] = {reading_of(ping->client_clocks, TL_CLOCK_BOOTTIME),
                                reading_of(reply->client_clocks, TL_CLOCK_BOOTTIME)};
        const uint64_t host[] = {reading_of(ping->host_clocks, TL_CLOCK_BOOTTIME),
                                 reading_of(reply->host_clocks, TL_CLOCK_BOOTTIME)};
        if (!own[0] || !host[0] || !host[1] || own[1] - own[0] >= between_exchanges) continue;
        if (own[1] > TL_MAX_TS || host[0] > TL_MAX_TS || host[1] > TL_MAX_TS) continue;
        const int64_t leads[] = {(int64_t)((own[0] + own[1]) / 2 - host[0]),
                                 (int64_t)(own[1] - (host[0] + host[1]) / 2)};
        if (!count) first = leads[0];
        for (size_t k = 0; k < TL_COUNT(leads); k++, count++)
            spread += (double)(int64_t)((uint64_t)leads[k] - (uint64_t)first);
    }
    return count ? (int64_t)((uint64_t)first + (uint64_t)(int64_t)(spread / (double)count))
                 : TL_NIL;
}

/* The machine's half of a round is also a snapshot of its own clocks. */
static void add_snapshot(tl_scan *scan, const tl_packet *packet, const Pb__ClockSnapshot *own) {
    tl_clock_reading readings[TL_MAX_SNAPSHOT_CLOCKS];
    size_t count = own ? TL_MIN(own->n_clocks, TL_COUNT(readings)) : 0;
    for (size_t i = 0; i < count; i++)
        readings[i] = (tl_clock_reading){own->clocks[i]->clock_id, own->clocks[i]->timestamp};
    tl_clocks_add(scan->ctx, &scan->packets->clocks, packet->sequence_id, readings, count);
}

static void on_clock_sync(tl_scan *scan, const tl_packet *packet, const void *message) {
    const Pb__RemoteClockSync *sync = message;
    if (!scan->file->machine) return;
    for (size_t i = 0; i < sync->n_synced_clocks; i++)
        add_snapshot(scan, packet, sync->synced_clocks[i]->client_clocks);
    int64_t lead = lead_over_host(sync);
    if (lead == TL_NIL) return;
    uint64_t offset = -(uint64_t)lead;
    const Pb__ClockSnapshot *host = sync->synced_clocks[sync->n_synced_clocks - 1]->host_clocks;
    uint64_t primary = scan->file->host_clock ? reading_of(host, scan->file->host_clock) : 0;
    uint64_t boot = reading_of(host, TL_CLOCK_BOOTTIME);
    if (primary && boot) offset += primary - boot;
    set_offset(scan, offset);
    scan->file->synchronized = true;
}

void tl_scan_finish_machines(tl_scan *scan) {
    const tl_file_scan *file = scan->file;
    uint64_t of_host = file->valid_packets - file->remote_packets;
    tl_machine_row *host = of_host ? tl_machine_row_of(scan->im, 0) : NULL;
    if (host) host->packets = (int64_t)of_host;
    if (file->foreign_packets)
        tl_tally(scan->im, "packet_of_another_machine", TL_INFO, TL_NIL,
                 (int64_t)file->foreign_packets, TL_HARMLESS);
    if (!file->machine || file->synchronized) return;
    /* The time at which the host began to record says nothing of this machine's events. */
    TL_EACH (session, &scan->packets->sessions) session->started = 0;
    if (of_host)
        tl_note(scan->im,
                "the trace has no remote_clock_sync for this machine, so its times are by "
                "its own clock, and cannot be compared with the host's");
}

const tl_payload_def tl_remote_payloads[] = {
    {PB_TracePacket_remote_clock_sync, on_clock_sync},
    {0},
};
