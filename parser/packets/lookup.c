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

static void free_results(void *state) { tl_unref(*(int32_t **)state); }

int32_t *tl_entry_results(tl_import *im, const tl_packets *packets) {
    static const tl_module module = {sizeof(int32_t *), NULL, free_results};
    int32_t **results = tl_import_state(im, &module);
    if (!results) return NULL;
    if (TL_UNLIKELY(!*results))
        *results = tl_zeros(im->ctx, packets->interned.entries.len + 1, sizeof **results);
    return *results;
}

int32_t *tl_entry_result(tl_import *im, const tl_packets *packets, tl_entry_id entry) {
    int32_t *results = entry ? tl_entry_results(im, packets) : NULL;
    return results ? results + entry : NULL;
}

tl_string_id tl_entry_string(tl_import *im, const tl_packets *packets, tl_entry_id entry) {
    tl_string_id *id = tl_entry_result(im, packets, entry);
    if (!id) return TL_NO_STRING;
    if (*id) return *id;
    tl_wire_field text;
    tl_wire bytes = tl_interned_bytes(&packets->interned, entry);
    bool has_text = tl_wire_find(bytes, TL_BYTES_TAG(PB_InternedString_str), &text);
    *id = tl_import_text(im, has_text ? tl_wire_text(&text) : TL_STR(""));
    return *id;
}

tl_string_id tl_payload_string(tl_import *im, const tl_payload *payload, uint32_t number,
                               uint64_t iid) {
    const tl_entry_table *table =
        tl_interned_table(&payload->packets->interned, payload->timed->generation, number);
    return tl_entry_string(im, payload->packets, tl_interned_find(table, iid));
}

const Pb__TracePacketDefaults *tl_payload_defaults(tl_import *im, const tl_payload *payload) {
    static const Pb__TracePacketDefaults none = PB__TRACE_PACKET_DEFAULTS__INIT;
    tl_wire entry = tl_interned_entry(&payload->packets->interned, payload->timed->defaults,
                                      PB_TracePacket_trace_packet_defaults, 0);
    const void *defaults = tl_lookup(im, entry, &pb__trace_packet_defaults__descriptor, 0).message;
    return defaults ? defaults : &none;
}
