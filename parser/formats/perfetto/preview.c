/* Finding the large packets of a piece, and working on them ahead of the scan. */
#include "parser/formats/perfetto/preview.h"

#include "protos/numbers.h"

enum {
    PACKET_TAG = TL_BYTES_TAG(PB_Trace_packet),
    BUNDLE_TAG = TL_BYTES_TAG(PB_TracePacket_ftrace_events),
    ZLIB_TAG = TL_BYTES_TAG(PB_TracePacket_compressed_packets),
    ZSTD_TAG = TL_BYTES_TAG(PB_TracePacket_zstd_compressed_packets),

    SMALLEST_PAYLOAD = 256,  /* that is worth it; many other bytes look like a smaller one */
    LONGEST_TRAILER = 64,    /* of the fields that the service adds after it */
    INFLATED_ROOM = 8 << 20, /* for one piece; what does not fit is left to the scan */
};

/* Some bytes that were worked on, and the place of their packet. */
typedef struct {
    uint64_t place;
    tl_wire bytes;
} subject;

typedef struct {
    subject subject;
    tl_survey survey;
} surveyed;

typedef struct {
    subject subject;
    tl_whole_stream stream;
} inflated;

typedef struct tl_preview {
    TL_VEC(surveyed) bundles; /* both in the order of the scan */
    TL_VEC(inflated) compressed;
    tl_arena scratch;
    tl_inflater *inflater;
    uint8_t *room;
    size_t used; /* of the room */
} preview;

static void destroy(void *block) {
    preview *note = block;
    tl_unref(note->bundles.at);
    tl_unref(note->compressed.at);
    tl_arena_free(&note->scratch);
    tl_unref(note->inflater);
    tl_unref(note->room);
}

/* A packet that is nearly all one payload. Places count from the start of the bytes searched. */
typedef struct {
    uint64_t tag;
    size_t start, payload, payload_len, end;
} candidate;

/* Whether one seems to start there. Its payload need not lie within `bytes`. */
static bool starts_candidate(tl_wire bytes, size_t start, candidate *found) {
    enum { MOST_LEADING_FIELDS = 3 };
    tl_wire rest = {bytes.at + start + 1, bytes.end};
    uint64_t len, tag, value;
    if (!tl_wire_length(&rest, &len) || len < SMALLEST_PAYLOAD || len > TL_MAX_PACKET) return false;
    size_t end = (size_t)(rest.at - bytes.at) + len;
    for (int field = 0; field <= MOST_LEADING_FIELDS; field++) {
        if (!tl_wire_varint(&rest, &tag) || !tl_wire_varint(&rest, &value)) return false;
        if ((tag & 7) != TL_WIRE_VARINT) break;
    }
    if (tag != BUNDLE_TAG && tag != ZLIB_TAG && tag != ZSTD_TAG) return false;
    size_t payload = (size_t)(rest.at - bytes.at);
    if (value > len || payload + value > end || payload + value + LONGEST_TRAILER < end)
        return false;
    *found = (candidate){tag, start, payload, value, end};
    return true;
}

/* The next one that starts at or after `from`, and before `stop`. */
static bool find_candidate(tl_wire bytes, size_t from, size_t stop, candidate *found) {
    for (; from < stop; from++) {
        const uint8_t *tag = memchr(bytes.at + from, PACKET_TAG, stop - from);
        if (!tag) return false;
        from = (size_t)(tag - bytes.at);
        if (starts_candidate(bytes, from, found)) return true;
    }
    return false;
}

static tl_wire payload_of(tl_wire bytes, const candidate *packet) {
    const uint8_t *at = bytes.at + packet->payload;
    return (tl_wire){at, at + packet->payload_len};
}

static void survey_bundle(const tl_surveyor *by, preview *note, subject bundle) {
    surveyed result = {bundle};
    tl_arena_reset(&note->scratch);
    if (tl_survey_bundle(by, bundle.bytes, &result.survey))
        TL_PUSH(by->ctx, &note->bundles, result);
}

static void inflate_packets(const tl_surveyor *by, preview *note, tl_codec codec, subject packed) {
    tl_ctx *ctx = by->ctx;
    if (!note->inflater) note->inflater = tl_inflater_new(ctx, NULL);
    if (!note->room) note->room = tl_array(ctx, INFLATED_ROOM + TL_SLACK, 1);
    if (!note->inflater || !note->room) return;
    uint8_t *out = note->room + note->used;
    inflated result = {packed};
    if (!tl_inflate_whole(ctx, note->inflater, tl_codec_of_packets(codec, packed.bytes),
                          packed.bytes.at, (size_t)(packed.bytes.end - packed.bytes.at), out,
                          INFLATED_ROOM - note->used, &result.stream)) {
        note->used = INFLATED_ROOM; /* so a piece never costs more than filling the room once */
        return;
    }
    size_t len = result.stream.len;
    memset(out + len, 0, TL_SLACK);
    note->used += len;
    TL_PUSH(ctx, &note->compressed, result);

    tl_wire bytes = {out, out + len};
    for (candidate inner = {0}; find_candidate(bytes, inner.end, len, &inner) && inner.end <= len;)
        if (inner.tag == BUNDLE_TAG)
            survey_bundle(by, note, (subject){packed.place, payload_of(bytes, &inner)});
}

void tl_preview(tl_ctx *ctx, tl_piece *piece, bool seeks_waking) {
    if (!piece->note) piece->note = tl_new(ctx, sizeof(preview), destroy);
    preview *note = piece->note;
    if (!note) return;
    note->bundles.len = note->compressed.len = note->used = 0;

    const tl_surveyor by = {ctx, &note->scratch, seeks_waking};
    const tl_peeker *peeker = &piece->peeker;
    const tl_wire bytes = {peeker->buffer.at, peeker->buffer.at + peeker->buffer.len};
    for (candidate packet = {0}; find_candidate(bytes, packet.end, piece->own_len, &packet);) {
        if (!tl_piece_extend(ctx, piece, packet.end)) return;
        subject payload = {peeker->offset + packet.start, payload_of(bytes, &packet)};
        if (packet.tag == BUNDLE_TAG)
            survey_bundle(&by, note, payload);
        else if (note->used < INFLATED_ROOM)
            inflate_packets(&by, note, packet.tag == ZSTD_TAG ? TL_ZSTD : TL_ZLIB, payload);
    }
}

static bool is_before(const subject *one, uint64_t place, tl_wire bytes) {
    if (one->place != place) return one->place < place;
    return (uintptr_t)one->bytes.at < (uintptr_t)bytes.at;
}

static bool has_bytes(const subject *one, tl_wire bytes) {
    return one->bytes.at == bytes.at && one->bytes.end == bytes.end;
}

bool tl_preview_survey(tl_preview_cursor *cursor, uint64_t place, tl_wire bytes,
                       tl_survey *survey) {
    for (; cursor->note && cursor->next_bundle < cursor->note->bundles.len; cursor->next_bundle++) {
        const surveyed *next = &cursor->note->bundles.at[cursor->next_bundle];
        if (is_before(&next->subject, place, bytes)) continue;
        *survey = next->survey;
        return has_bytes(&next->subject, bytes);
    }
    return false;
}

bool tl_preview_inflated(tl_preview_cursor *cursor, uint64_t place, tl_wire bytes,
                         tl_whole_stream *stream) {
    for (; cursor->note && cursor->next_compressed < cursor->note->compressed.len;
         cursor->next_compressed++) {
        const inflated *next = &cursor->note->compressed.at[cursor->next_compressed];
        if (is_before(&next->subject, place, bytes)) continue;
        *stream = next->stream;
        return has_bytes(&next->subject, bytes);
    }
    return false;
}
