/* What the two heap profilers' scans share. */
#include "parser/subjects/heap/series.h"

#include "protos/numbers.h"

void tl_dump_series_set_free(tl_dump_series_set *set) {
    tl_map_free(&set->index);
    tl_unref(set->all.at);
}

tl_dump_series *tl_dump_series_of(tl_scan *scan, tl_dump_series_set *set, const tl_packet *packet) {
    uint64_t key = tl_map_key((uint32_t)scan->packets->sessions.len, packet->sequence_id);
    int32_t index = tl_map_get(&set->index, key, (int32_t)set->all.len);
    if ((size_t)index < set->all.len) return &set->all.at[index];
    if (!TL_PUSH(scan->ctx, &set->all, (tl_dump_series){0})) return NULL;
    return tl_map_put(scan->ctx, &set->index, key, index) ? &set->all.at[index] : NULL;
}

bool tl_dump_series_keep(tl_scan *scan, tl_generation generation, uint32_t number, tl_wire entry) {
    uint64_t id = 0;
    tl_wire rest = entry;
    for (tl_wire_field field; tl_wire_next(&rest, &field);)
        if (field.tag == TL_VARINT_TAG(PB_InternedString_iid)) id = field.value;
    if (!tl_wire_done(rest)) return false;
    tl_interned_put(scan->ctx, &scan->packets->interned, generation, number, id, entry);
    return true;
}

uint64_t tl_number_in(tl_wire message, uint32_t field) {
    tl_wire_field found;
    return tl_wire_find(message, TL_VARINT_TAG(field), &found) ? found.value : 0;
}
