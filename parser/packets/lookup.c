/* A cache of unpacked entries, by the address of their bytes. */
#include "parser/packets/lookup.h"

#include "protos/numbers.h"

typedef struct {
    tl_map index;
    TL_VEC(tl_known) known;
    tl_arena arena;
} cache;

static void destroy(void *state) {
    cache *c = state;
    tl_map_free(&c->index);
    tl_unref(c->known.at);
    tl_arena_free(&c->arena);
}

tl_known tl_lookup(tl_import *im, tl_wire entry, const ProtobufCMessageDescriptor *type,
                   size_t note_size) {
    static const tl_module module = {sizeof(cache), NULL, destroy};
    cache *c = entry.at ? tl_import_state(im, &module) : NULL;
    if (!c) return (tl_known){0};
    int32_t index = tl_map_get(&c->index, (uintptr_t)entry.at, -1);
    if (index >= 0) return c->known.at[index];

    const void *message = tl_unpack(im->ctx, &c->arena, type, entry);
    void *note = message ? tl_arena_alloc(im->ctx, &c->arena, note_size + 1) : NULL;
    tl_known known = note ? (tl_known){message, memset(note, 0, note_size)} : (tl_known){0};
    if (TL_PUSH(im->ctx, &c->known, known))
        tl_map_put(im->ctx, &c->index, (uintptr_t)entry.at, (int32_t)c->known.len - 1);
    return known;
}

tl_string_id tl_payload_string(tl_import *im, const tl_payload *payload, uint32_t number,
                               uint64_t iid) {
    tl_known known = tl_lookup(im, tl_payload_entry(payload, number, iid),
                               &pb__interned_string__descriptor, sizeof(tl_string_id));
    const Pb__InternedString *string = known.message;
    tl_string_id *id = known.note;
    if (!id) return TL_NO_STRING;
    return *id ? *id : (*id = tl_import_text(im, tl_pb_text(string->str)));
}

const Pb__TracePacketDefaults *tl_payload_defaults(tl_import *im, const tl_payload *payload) {
    static const Pb__TracePacketDefaults none = PB__TRACE_PACKET_DEFAULTS__INIT;
    tl_wire entry = tl_interned_entry(&payload->packets->interned, payload->timed->defaults,
                                      PB_TracePacket_trace_packet_defaults, 0);
    const void *defaults = tl_lookup(im, entry, &pb__trace_packet_defaults__descriptor, 0).message;
    return defaults ? defaults : &none;
}
