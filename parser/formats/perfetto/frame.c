/* Finding the packets of a file, and finding them again after damage. */
#include "parser/base/platform.h"
#include "parser/formats/perfetto/scan.h"
#include "parser/formats/perfetto/track_event/track_event.h"
#include "parser/import/facts.h"
#include "parser/import/repair.h"
#include "protos/numbers.h"
#include "protos/trace.pb-c.h"

#include <inttypes.h>

enum {
    PACKET_TAG = TL_BYTES_TAG(PB_Trace_packet),
    LONGEST_HEADER = 20,     /* a tag and a length */
    SEARCH_WINDOW = 1 << 20, /* also the largest packet that a search can find */
};

/* How much some bytes look like a packet. */
typedef enum { MALFORMED, WELL_FORMED, HAS_PAYLOAD, STAMPED } likeness;

static likeness likeness_of(tl_wire packet) {
    bool payload = false, stamped = false;
    tl_wire_field field;
    for (int count = 0; count < TL_MAX_PACKET_FIELDS && tl_wire_next(&packet, &field); count++) {
        const ProtobufCFieldDescriptor *declared = protobuf_c_message_descriptor_get_field(
            &pb__trace_packet__descriptor, (unsigned)(field.tag >> 3));
        if (!tl_packet_field_suits(&field)) return MALFORMED;
        payload |= declared && field.bytes;
        stamped |= field.tag == TL_VARINT_TAG(PB_TracePacket_trusted_packet_sequence_id) ||
                   field.tag == TL_VARINT_TAG(PB_TracePacket_trusted_uid) ||
                   field.tag == TL_VARINT_TAG(PB_TracePacket_timestamp) ||
                   field.tag == TL_BYTES_TAG(PB_TracePacket_compressed_packets) ||
                   field.tag == TL_BYTES_TAG(PB_TracePacket_zstd_compressed_packets);
    }
    if (!tl_wire_done(packet)) return MALFORMED;
    if (!payload) return WELL_FORMED;
    return stamped ? STAMPED : HAS_PAYLOAD;
}

/* Whether a packet that is at least so like one starts here, with another or the end after it. */
static bool starts_packet(tl_wire bytes, likeness least) {
    tl_wire_field field;
    return tl_wire_next(&bytes, &field) && field.tag == PACKET_TAG &&
           (tl_wire_done(bytes) || *bytes.at == PACKET_TAG) &&
           likeness_of(tl_wire_inside(&field)) >= least;
}

/* The first unmistakable packet that starts within `span` bytes, or NULL. */
static const uint8_t *find_packet(tl_wire bytes, size_t span) {
    const uint8_t *stop = bytes.at + span;
    for (; (bytes.at = memchr(bytes.at, PACKET_TAG, stop - bytes.at)); bytes.at++)
        if (starts_packet(bytes, STAMPED)) return bytes.at;
    return NULL;
}

/* A packet's tag is a newline, so the first one hides at the end of a banner. */
ptrdiff_t tl_perfetto_start(tl_str head) {
    const uint8_t *bytes = (const uint8_t *)head.at;
    for (size_t at = 0, text = tl_banner_len(head); at < text; at++)
        if (bytes[at] == PACKET_TAG && (!at || bytes[at - 1] == '\n') &&
            starts_packet((tl_wire){bytes + at, bytes + head.len}, at ? HAS_PAYLOAD : WELL_FORMED))
            return (ptrdiff_t)at;
    return -1;
}

static bool starts_with_crlf_packet(tl_str head) {
    enum { LONGEST_TEXT = 16 }; /* of a packet's start, by chance */
    size_t text = tl_banner_len(head), from = text - TL_MIN(text, LONGEST_TEXT);
    return tl_platform_find(head.at + from, text - from, "\r\n", 2) && tl_has_crlf(head, 1);
}

/* Text may start with a newline, which is a packet's tag, and even go on like one for a while. */
tl_recognition tl_perfetto_recognise(tl_str head) {
    enum { ENOUGH_PACKETS = 4 };
    tl_wire all = {(const uint8_t *)head.at, (const uint8_t *)head.at + head.len}, rest = all;
    int packets = 0;
    for (tl_wire_field field; packets < ENOUGH_PACKETS && tl_wire_next(&rest, &field);) {
        likeness like = field.tag == PACKET_TAG ? likeness_of(tl_wire_inside(&field)) : MALFORMED;
        if (like == MALFORMED) break;
        packets += like >= HAS_PAYLOAD;
    }
    if (packets == ENOUGH_PACKETS) return TL_MINE;
    return *all.at == PACKET_TAG || starts_with_crlf_packet(head) || find_packet(all, head.len)
               ? TL_PERHAPS_MINE
               : TL_NOT_MINE;
}

/* The packets of the file, or those of one compressed packet. */
typedef struct {
    tl_peeker *peeker;
    uint64_t at, end;
} run;

typedef enum { PACKET, OTHER_FIELD, CUT, TOO_LARGE, BROKEN } finding;

/* Looks at what the run goes on with. `*next` becomes its end, unless it is faulty. */
static finding look(tl_scan *scan, const run *r, tl_packet *packet, uint64_t *next) {
    uint64_t left = r->end - r->at, tag, len;
    const uint8_t *at = tl_peek(scan->ctx, r->peeker, r->at, LONGEST_HEADER);
    if (!at) return BROKEN;
    tl_wire header = {at, at + TL_MIN(left, LONGEST_HEADER)}, start = header;
    if (!tl_wire_varint(&header, &tag)) return BROKEN;
    if ((tag & 7) != TL_WIRE_BYTES || tag < 8) {
        if (!tl_wire_next(&start, &(tl_wire_field){0})) return BROKEN;
        *next = r->at + (uint64_t)(start.at - at);
        return OTHER_FIELD;
    }
    finding beyond_end = tag == PACKET_TAG ? CUT : BROKEN;
    if (!tl_wire_varint(&header, &len)) return left < LONGEST_HEADER ? beyond_end : BROKEN;
    size_t header_len = header.at - at;
    if (len > left - header_len) return beyond_end;
    if (len >= TL_MAX_PACKET) return tag == PACKET_TAG ? TOO_LARGE : BROKEN;
    if (!(at = tl_peek(scan->ctx, r->peeker, r->at, header_len + len))) return BROKEN;
    packet->bytes = (tl_wire){at + header_len, at + header_len + len};
    packet->offset = r->at + header_len;
    *next = packet->offset + len;
    if (tag == PACKET_TAG) return PACKET;
    return likeness_of(packet->bytes) == STAMPED ? BROKEN : OTHER_FIELD; /* its tag was hit */
}

/* Scans packets for as long as the buffer holds them whole, which spares each the care of `look`.
 * `compressed` is the packet that they were inflated from, or NULL. */
static void scan_buffered(tl_scan *scan, const tl_peeker *peeker, run *r,
                          const tl_packet *compressed) {
    const uint8_t *start = tl_peeker_held(peeker, r->at, 0);
    if (!start) return;
    uint64_t len = TL_MIN(peeker->offset + peeker->buffer.len, r->end) - r->at;
    tl_wire rest = {start, start + TL_MIN(len, TL_MAX_PACKET)};
    const uint64_t base = r->at;
    tl_packet packet;
    while (!tl_wire_done(rest) && tl_wire_take_bytes(&rest, PB_Trace_packet, &packet.bytes)) {
        packet.place = compressed ? compressed->place : r->at;
        packet.offset = base + (uint64_t)(packet.bytes.at - start);
        if (compressed) packet.offset |= TL_INFLATED;
        if (!tl_scan_packet(scan, &packet) || !tl_ctx_ok(scan->ctx)) return;
        rest = tl_scan_burst(scan, &packet, rest);
        r->at = base + (uint64_t)(rest.at - start);
    }
}

/* The same in the pieces that other threads have read, for as long as those hold the packets. */
static void scan_pieces(tl_scan *scan, run *r) {
    for (uint64_t before = UINT64_MAX; r->at != before && r->at < r->end && tl_ctx_ok(scan->ctx);) {
        const tl_piece *piece = tl_ahead_piece(scan->file->ahead, r->at);
        before = r->at;
        scan->file->previewed = (tl_preview_cursor){piece ? piece->note : NULL};
        scan_buffered(scan, piece ? &piece->peeker : r->peeker, r, NULL);
        scan->file->previewed = (tl_preview_cursor){0};
        tl_import_scanned(scan->im, r->at);
    }
}

/* Where the next packet starts after a fault at `r->at`; the run's end if none does. */
static uint64_t search(tl_scan *scan, const run *r) {
    for (uint64_t at = r->at + 1; at < r->end && tl_ctx_ok(scan->ctx); at += SEARCH_WINDOW) {
        size_t len = TL_MIN(r->end - at, (size_t)2 * SEARCH_WINDOW);
        const uint8_t *window = tl_peek(scan->ctx, r->peeker, at, len);
        const uint8_t *found =
            window ? find_packet((tl_wire){window, window + len}, TL_MIN(len, SEARCH_WINDOW))
                   : NULL;
        if (found) return at + (uint64_t)(found - window);
    }
    return r->end;
}

static void report(tl_scan *scan, finding fault, uint64_t from, uint64_t to, uint64_t end) {
    if (fault == CUT && to == end) {
        tl_scan_damage(scan,
                       "the file is cut short: its last packet, at byte %" PRIu64
                       ", ends after %" PRIu64 " bytes",
                       from, to - from);
        return;
    }
    const char *what = "they are not sound packets";
    if (fault == TOO_LARGE)
        what = "a packet there passes the limit of 256 MiB";
    else if (from == 0)
        what = "they are no packets; a recorder's messages may have been saved with the trace";
    tl_scan_damage(scan, "skipped %" PRIu64 " bytes at byte %" PRIu64 ": %s", to - from, from,
                   what);
}

/* Protobuf lets other fields stand between packets. Garbage often parses as some, so they count
 * only if a packet or the end follows them. */
static void scan_file(void *arg, tl_ahead *ahead) {
    tl_scan *scan = arg;
    scan->file->ahead = ahead;
    run r = {&scan->file->in_file, 0, scan->reader->file->size};
    uint64_t sound_until = 0;
    int64_t other_fields = 0;
    while (r.at < r.end && tl_ctx_ok(scan->ctx)) {
        tl_packet packet = {.place = r.at};
        finding found = look(scan, &r, &packet, &r.at);
        if (found == PACKET && !tl_scan_packet(scan, &packet)) found = BROKEN;
        other_fields += found == OTHER_FIELD;
        if (found == OTHER_FIELD && r.at < r.end && other_fields < TL_MAX_PACKET_FIELDS) continue;
        if (found == PACKET || (found == OTHER_FIELD && r.at == r.end)) {
            if (other_fields)
                tl_tally(scan->im, "unread_top_level_field", TL_INFO, TL_NIL, other_fields,
                         TL_HARMLESS);
            scan_pieces(scan, &r);
        } else {
            r.at = sound_until;
            r.at = search(scan, &r);
            report(scan, other_fields ? BROKEN : found, sound_until, r.at, r.end);
        }
        sound_until = r.at;
        other_fields = 0;
        tl_import_scanned(scan->im, r.at);
    }
}

static void preview(tl_ctx *ctx, void *arg, tl_piece *piece) {
    const tl_scan *scan = arg;
    tl_preview(ctx, piece, !scan->file->met_waking);
}

void tl_scan_file(tl_scan *scan) {
    tl_ahead_job job = {scan->reader->file, preview, scan_file, scan};
    tl_ahead_run(scan->ctx, job, scan->im->recording->threads);
    scan->file->ahead = NULL;
}

/* NULL on failure. */
static tl_inflater *inflater_of(tl_scan *scan) {
    tl_perfetto *reader = scan->reader;
    if (!reader->inflated) {
        scan->file->in_spool.input = reader->inflated = tl_spool_new(scan->ctx);
        if (reader->inflated) scan->file->inflater = tl_inflater_new(scan->ctx, reader->inflated);
    }
    return scan->file->inflater;
}

/* Adds the packet's stream to the spool and to the run. False unless it is one whole stream: its
 * checksum comes last, so no part of a faulty one can be trusted. If another thread has inflated
 * it, its packets are scanned at once, in that thread's memory. */
static bool inflate(tl_scan *scan, const tl_packet *packet, tl_codec codec, tl_wire bytes, run *r) {
    tl_inflater *inflater = inflater_of(scan);
    if (!inflater) return false;
    tl_whole_stream stream;
    if (tl_preview_inflated(&scan->file->previewed, packet->place, bytes, &stream)) {
        if (!tl_inflater_adopt(scan->ctx, inflater, &stream)) return false;
        r->end = scan->reader->inflated->size;
        const tl_peeker borrowed = {
            scan->reader->inflated, r->at, {(uint8_t *)stream.bytes, stream.len}};
        scan_buffered(scan, &borrowed, r, packet);
        return true;
    }
    bool whole =
        tl_inflater_begin(scan->ctx, inflater, tl_codec_of_packets(codec, bytes)) &&
        tl_inflater_feed(scan->ctx, inflater, bytes.at, bytes.end - bytes.at) == TL_INFLATE_WHOLE;
    r->end = scan->reader->inflated->size;
    return whole;
}

void tl_scan_compressed(tl_scan *scan, const tl_packet *packet, tl_codec codec, tl_wire bytes) {
    run r = {&scan->file->in_spool, scan->reader->inflated ? scan->reader->inflated->size : 0};
    bool sound = !(packet->offset & TL_INFLATED) && inflate(scan, packet, codec, bytes, &r);
    while (sound && r.at < r.end && tl_ctx_ok(scan->ctx)) {
        tl_packet inner = {.place = packet->place};
        sound = look(scan, &r, &inner, &r.at) == PACKET;
        inner.offset |= TL_INFLATED;
        if (sound) sound = tl_scan_packet(scan, &inner);
        if (sound) scan_buffered(scan, r.peeker, &r, packet);
    }
    if (!sound)
        tl_scan_damage(scan, "the compressed packet at byte %" PRIu64 " is corrupt", packet->place);
}
