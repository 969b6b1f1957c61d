/* The kernel's network stack: bytes on each interface, TCP's states and retransmissions, and
 * packets that were merged or dropped. */
#include "parser/import/memo.h"
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/event_slices.h"

#include <inttypes.h>

enum { INTERFACE, LEN, RESULT };

static void add_traffic(tl_import *im, const tl_event *ev, const tl_track_def *def,
                        const char *direction) {
    static tl_memo_kind bytes; /* by track */
    tl_string_id name =
        tl_track_format(im, "%.*s %s KB", TL_STR_ARGS(tl_event_str(ev, INTERFACE)), direction);
    tl_track_id track = tl_track(im, (tl_track_key){def, name});
    int64_t kilobytes = tl_memo_add(im, (tl_memo_key){&bytes, track}, tl_event_int(ev, LEN)) / 1024;
    int32_t row = tl_counter_add(im, track, ev->ts, (double)kilobytes);
    tl_counter_arg(im, row, "cpu", ev->cpu);
    tl_counter_arg(im, row, "len", tl_event_int(ev, LEN));
}

static void on_receive(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"net_receive", TL_GLOBAL, "kB"};
    add_traffic(im, ev, &def, "Received");
}

/* A packet that the driver did not take is offered again. */
static void on_transmit(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"net_transmit", TL_GLOBAL, "kB"};
    if (tl_event_int(ev, RESULT) == 0) add_traffic(im, ev, &def, "Transmitted");
}

static void on_kfree_skb(tl_import *im, const tl_event *ev) {
    enum { IP = 0x0800, IPV6 = 0x86DD };
    static const tl_track_def def = {"net_kfree_skb", TL_GLOBAL, "count"};
    static tl_memo_kind dropped;
    int64_t protocol = tl_event_int(ev, 0);
    if (protocol != IP && protocol != IPV6) return;
    int32_t row = tl_counter_add(im, tl_track_named(im, &def, TL_STR("Kfree Skb IP Prot"), 0),
                                 ev->ts, (double)tl_memo_add(im, (tl_memo_key){&dropped}, 1));
    tl_counter_arg_text(im, row, "protocol", protocol == IP ? TL_STR("IP") : TL_STR("IPV6"));
}

static tl_track_id merge_track(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"cpu_napi_gro", TL_OF_CPU};
    return tl_track(im,
                    (tl_track_key){&def, tl_track_format(im, "Napi Gro Cpu %d", ev->cpu), ev->cpu});
}

static void on_merge_entry(tl_import *im, const tl_event *ev) {
    tl_slice slice = {tl_slice_text(im, tl_event_str(ev, INTERFACE)),
                      tl_slice_text(im, TL_STR("napi_gro")), .kind = "network"};
    tl_slice_field_args(im, tl_slice_begin(im, merge_track(im, ev), ev->ts, slice), ev, LEN, "");
}

static void on_merge_exit(tl_import *im, const tl_event *ev) {
    tl_slice_field_args(im, tl_slice_end(im, merge_track(im, ev), ev->ts, NULL), ev, 0, "");
}

enum { SOURCE_PORT, DESTINATION_PORT, SOCKET, NEW_STATE, FAMILY, PROTOCOL };

static void on_retransmit(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"net_tcp_retransmit_skb", TL_GLOBAL};
    tl_slice slice = {tl_slice_format(im, "sport=%" PRId64 ",dport=%" PRId64,
                                      tl_event_int(ev, SOURCE_PORT),
                                      tl_event_int(ev, DESTINATION_PORT)),
                      tl_slice_text(im, TL_STR("tcp_event")), .kind = "network"};
    tl_slice_instant(im, tl_track_named(im, &def, TL_STR("TCP Retransmit Skb"), 0), ev->ts, slice);
}

/* Sockets are numbered from 1 as they are met. */
static tl_track_id socket_track(tl_import *im, int64_t address) {
    static const tl_track_def def = {"net_socket_set_state", TL_GLOBAL};
    static tl_memo_kind count, numbers;
    tl_memo_key key = {&numbers, address};
    int64_t number = tl_memo_get(im, key);
    if (number == TL_NIL) {
        number = tl_memo_add(im, (tl_memo_key){&count}, 1);
        tl_memo_swap(im, key, number);
    }
    return tl_track(im, (tl_track_key){&def, tl_track_format(im, "TCP stream#%" PRId64, number)});
}

static tl_string_id state_name(tl_import *im, const tl_event *ev) {
    enum { ESTABLISHED = 1, SYN_SENT };
    static const char *const states[] = {
        "UNKNOWN", "ESTABLISHED", "SYN_SENT", "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2",   "TIME_WAIT",
        "CLOSE",   "CLOSE_WAIT",  "LAST_ACK", "LISTEN",   "CLOSING",   "NEW_SYN_RECV"};
    uint64_t state = tl_event_int(ev, NEW_STATE);
    if (state == SYN_SENT) return tl_slice_format(im, "TCP_SYN_SENT(pid=%" PRId32 ")", ev->tid);
    if (state == ESTABLISHED)
        return tl_slice_format(im, "TCP_ESTABLISHED(sport=%" PRId64 ",dport=%" PRId64 ")",
                               tl_event_int(ev, SOURCE_PORT), tl_event_int(ev, DESTINATION_PORT));
    return tl_slice_format(im, "TCP_%s", states[state < TL_COUNT(states) ? state : 0]);
}

static void on_socket_state(tl_import *im, const tl_event *ev) {
    enum { INET = 2, INET6 = 10, TCP = 6 };
    int64_t family = tl_event_int(ev, FAMILY);
    if (tl_event_int(ev, PROTOCOL) != TCP || (family != INET && family != INET6)) return;
    tl_track_id track = socket_track(im, tl_event_int(ev, SOCKET));
    tl_slice slice = {state_name(im, ev), tl_slice_text(im, TL_STR("tcp_state")),
                      .kind = "network"};
    if (tl_slice_find(im, track, NULL) != TL_NO_SLICE) tl_slice_end(im, track, ev->ts, NULL);
    tl_slice_begin(im, track, ev->ts, slice);
}

static const tl_event_def events[] = {
    {"netif_receive_skb", on_receive, {"name", "len"}, "counter", TL_FOR_TRACKS("si")},
    {"net_dev_xmit", on_transmit, {"name", "len", "rc"}, "counter", TL_FOR_TRACKS("sii")},
    {"kfree_skb", on_kfree_skb, {"protocol"}, "counter", TL_FOR_TRACKS("i")},
    {"napi_gro_receive_entry", on_merge_entry, {"name", "len"}, "slice", TL_FOR_TRACKS("s")},
    {"napi_gro_receive_exit", on_merge_exit, {"ret"}, TL_FOR_TRACKS("")},
    {"tcp_retransmit_skb", on_retransmit, {"sport", "dport"}, "slice", TL_FOR_TRACKS("ii")},
    {"inet_sock_set_state",
     on_socket_state,
     {"sport", "dport", "skaddr", "newstate", "family", "protocol"},
     "slice",
     TL_FOR_TRACKS("iiiiii")},
    {0},
};

tl_subject tl_network_stack_subject = {
    .name = "network_stack",
    .events = events,
};
