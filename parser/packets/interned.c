/* Storing and finding interned entries. */
#include "parser/packets/interned.h"

#include "parser/base/limits.h"
#include "parser/input/input.h"
#include "protos/numbers.h"
#include "protos/trace.pb-c.h"

void tl_interned_free(tl_interned *interned) {
    TL_EACH (table, &interned->tables) {
        tl_unref(table->small.at);
        tl_map_free(&table->others);
    }
    tl_unref(interned->tables.at);
    tl_map_free(&interned->table_index);
    tl_unref(interned->entries.at);
    tl_arena_free(&interned->bytes);
}

/* `at` is NULL on failure. */
static tl_wire copy_of(tl_ctx *ctx, tl_interned *interned, tl_wire entry) {
    size_t len = (size_t)(entry.end - entry.at);
    uint8_t *copy = tl_arena_alloc(ctx, &interned->bytes, len + TL_SLACK);
    if (!copy) return (tl_wire){0};
    memcpy(copy, entry.at, len);
    memset(copy + len, 0, TL_SLACK);
    return (tl_wire){copy, copy + len};
}

const tl_entry_table *tl_interned_table(const tl_interned *interned, tl_generation generation,
                                        uint32_t number) {
    static const tl_entry_table empty;
    int32_t index = tl_map_get(&interned->table_index, tl_map_key(generation, number), -1);
    return index < 0 ? &empty : &interned->tables.at[index];
}

/* NULL on failure. */
static tl_entry_table *table_to_fill(tl_ctx *ctx, tl_interned *interned, tl_generation generation,
                                     uint32_t number) {
    uint64_t key = tl_map_key(generation, number);
    int32_t index = tl_map_get(&interned->table_index, key, (int32_t)interned->tables.len);
    if ((size_t)index == interned->tables.len &&
        !(TL_PUSH(ctx, &interned->tables, (tl_entry_table){0}) &&
          tl_map_put(ctx, &interned->table_index, key, index)))
        return NULL;
    return &interned->tables.at[index];
}

bool tl_interned_put(tl_ctx *ctx, tl_interned *interned, tl_generation generation, uint32_t number,
                     uint64_t iid, tl_wire entry) {
    if (interned->entries.len == INT32_MAX)
        return tl_fail(ctx, TL_NO_MEMORY, "more than %d interned entries", INT32_MAX);
    tl_entry_table *table = table_to_fill(ctx, interned, generation, number);
    if (!table) return false;
    if (tl_interned_find(table, iid)) return true; /* the first definition stands */
    tl_wire copy = copy_of(ctx, interned, entry);
    if (!copy.at || !TL_PUSH(ctx, &interned->entries, copy)) return false;
    tl_entry_id id = (tl_entry_id)interned->entries.len;
    table->count++;
    if (iid > 4 * table->count) return tl_map_put(ctx, &table->others, iid, id);
    if (!TL_EXTEND(ctx, &table->small, (size_t)iid + 1)) return false;
    table->small.at[iid] = id;
    return true;
}

bool tl_interned_replace(tl_ctx *ctx, tl_interned *interned, tl_generation generation,
                         uint32_t number, uint64_t iid, tl_wire entry) {
    if (!tl_interned_put(ctx, interned, generation, number, iid, entry)) return false;
    tl_entry_id id = tl_interned_find(tl_interned_table(interned, generation, number), iid);
    tl_wire *kept = &interned->entries.at[id - 1];
    ptrdiff_t len = entry.end - entry.at;
    if (kept->end - kept->at != len || memcmp(kept->at, entry.at, len) != 0)
        *kept = copy_of(ctx, interned, entry);
    return kept->at != NULL;
}

/* False if the entry is malformed. */
static bool read_iid(tl_wire entry, uint64_t *iid) {
    *iid = 0;
    for (tl_wire_field field; tl_wire_next(&entry, &field);)
        if (field.tag == TL_VARINT_TAG(PB_InternedString_iid)) *iid = field.value;
    return tl_wire_done(entry);
}

bool tl_interned_add(tl_ctx *ctx, tl_interned *interned, tl_generation generation, tl_wire data) {
    for (tl_wire_field entry; tl_wire_next(&data, &entry);) {
        uint32_t number = (uint32_t)(entry.tag >> 3);
        uint64_t iid;
        if (!entry.bytes ||
            !protobuf_c_message_descriptor_get_field(&pb__interned_data__descriptor, number) ||
            !read_iid(tl_wire_inside(&entry), &iid))
            continue;
        if (!tl_interned_put(ctx, interned, generation, number, iid, tl_wire_inside(&entry)))
            return false;
    }
    return tl_wire_done(data);
}

tl_wire tl_interned_entry(const tl_interned *interned, tl_generation generation, uint32_t number,
                          uint64_t iid) {
    const tl_entry_table *table = tl_interned_table(interned, generation, number);
    return tl_interned_bytes(interned, tl_interned_find(table, iid));
}

tl_str tl_interned_text(const tl_interned *interned, tl_generation generation, uint32_t number,
                        uint64_t iid) {
    tl_wire entry = tl_interned_entry(interned, generation, number, iid);
    if (entry.end - entry.at > TL_MAX_SHARED_NAME) return (tl_str){0};
    tl_wire_field text;
    return tl_wire_find(entry, TL_BYTES_TAG(PB_InternedString_str), &text) ? tl_wire_text(&text)
                                                                           : (tl_str){0};
}
