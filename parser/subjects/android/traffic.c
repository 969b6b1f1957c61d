/* The network packets that Android's connectivity service records, with the app that each is for.
 */
#include "parser/import/facts.h"
#include "parser/packets/lookup.h"
#include "parser/subjects/timeline/slices.h"
#include "protos/numbers.h"

/* The uid's package, if the trace lists it. */
static tl_string_id owner_of(tl_import *im, const tl_payload *payload, uint32_t uid) {
    enum { UIDS_PER_USER = 100000 };
    tl_wire name =
        tl_payload_descriptor(payload, PB_TracePacket_packages_list, uid % UIDS_PER_USER);
    if (!uid || !name.at) return tl_slice_format(im, "uid=%u", uid);
    return tl_slice_text(im, (tl_str){(const char *)name.at, (size_t)(name.end - name.at)});
}

static tl_track_key lanes_of(tl_import *im, const Pb__NetworkPacket *kind) {
    static const tl_track_def def = {"network_packets", TL_GLOBAL};
    static const char *const directions[] = {"DIR_UNKNOWN", "Received", "Transmitted"};
    uint32_t direction = kind->direction < TL_COUNT(directions) ? kind->direction : 0;
    return (tl_track_key){&def, tl_track_format(im, "%.*s %s",
                                                TL_STR_ARGS(tl_pb_text(kind->network_interface)),
                                                directions[direction])};
}

/* One packet, or several that were only counted. */
typedef struct {
    int64_t ts;
    uint64_t dur, bytes;
    uint32_t count;
} burst;

static void add_burst(tl_import *im, const tl_payload *payload, const Pb__NetworkPacket *kind,
                      burst b) {
    if (b.ts < 0 || b.dur > (uint64_t)(TL_MAX_TS - b.ts)) {
        tl_discard(im, TL_NIL, "network_trace_parse_errors",
                   TL_HARMS("slice", "Network packets were dropped for an impossible time"));
        return;
    }
    tl_import_reach_aside(im, b.ts + (int64_t)b.dur);
    tl_slice slice = {owner_of(im, payload, kind->uid), .kind = "network"};
    tl_slice_id id = tl_async_complete(im, lanes_of(im, kind), b.ts, (int64_t)b.dur, slice);
    tl_slice_arg(im, id, "packet_length", (int64_t)b.bytes);
    tl_slice_arg(im, id, "packet_count", b.count);
    tl_slice_arg(im, id, "socket_uid", kind->uid);
    tl_slice_arg(im, id, "socket_tag", kind->tag);
    if (kind->has_ip_proto) tl_slice_arg(im, id, "ip_proto", kind->ip_proto);
    if (kind->has_tcp_flags) tl_slice_arg(im, id, "tcp_flags", kind->tcp_flags);
    if (kind->has_local_port) tl_slice_arg(im, id, "local_port", kind->local_port);
    if (kind->has_remote_port) tl_slice_arg(im, id, "remote_port", kind->remote_port);
}

static void on_packet(tl_import *im, int64_t ts, const void *data) {
    const Pb__NetworkPacket *packet = ((const tl_payload *)data)->message;
    add_burst(im, data, packet, (burst){ts, 0, packet->length, 1});
}

/* What a bundle's packets have in common, or NULL. */
static const Pb__NetworkPacket *kind_of(tl_import *im, const tl_payload *payload) {
    const Pb__NetworkPackets *bundle = payload->message;
    if (!bundle->has_iid) return bundle->ctx;
    const Pb__InternedNetworkPacket *interned =
        tl_lookup(im, tl_payload_entry(payload, PB_InternedData_packet_context, bundle->iid),
                  &pb__interned_network_packet__descriptor, 0)
            .message;
    return interned ? interned->ctx : NULL;
}

/* Each packet's time counts from the bundle's. */
static void on_bundle(tl_import *im, int64_t ts, const void *data) {
    const Pb__NetworkPackets *bundle = ((const tl_payload *)data)->message;
    const Pb__NetworkPacket *kind = kind_of(im, data);
    if (!kind) {
        tl_discard(im, ts, "network_trace_intern_errors",
                   TL_HARMS("slice", "Network packets were dropped for lack of an interface"));
        return;
    }
    if (bundle->has_total_length) {
        add_burst(im, data, kind,
                  (burst){ts, bundle->total_duration, bundle->total_length, bundle->total_packets});
        return;
    }
    for (size_t i = 0; i < TL_MIN(bundle->n_packet_timestamps, bundle->n_packet_lengths); i++) {
        uint64_t after = bundle->packet_timestamps[i];
        int64_t own_ts = after <= (uint64_t)(TL_MAX_TS - ts) ? ts + (int64_t)after : -1;
        add_burst(im, data, kind, (burst){own_ts, 0, bundle->packet_lengths[i], 1});
    }
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_network_packet, .in_time = on_packet, .aside = true, .feeds = "slice"},
    {PB_TracePacket_network_packet_bundle, .in_time = on_bundle, .aside = true, .feeds = "slice"},
    {0},
};

tl_subject tl_traffic_subject = {
    .name = "traffic",
    .packets = packets,
};
