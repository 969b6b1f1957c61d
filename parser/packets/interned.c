/* Storing and finding interned entries. */
#include "parser/packets/interned.h"

#include "parser/base/limits.h"
#include "parser/input/input.h"
#include "protos/numbers.h"
#include "protos/trace.pb-c.h"

typedef struct {
    uint64_t iid;
    tl_generation generation;
    uint32_t number;
} key;

static tl_str bytes_of(const key *k) { return (tl_str){(const char *)k, sizeof *k}; }

void tl_interned_free(tl_interned *interned) {
    tl_unref(interned->keys);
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

bool tl_interned_put(tl_ctx *ctx, tl_interned *interned, tl_generation generation, uint32_t number,
                     uint64_t iid, tl_wire entry) {
    if (!interned->keys && !(interned->keys = tl_pool_new(ctx))) return false;
    size_t id = tl_pool_intern(ctx, interned->keys, bytes_of(&(key){iid, generation, number}));
    if (id <= interned->entries.len) return id != TL_NO_STRING; /* the first definition stands */
    tl_wire copy = copy_of(ctx, interned, entry);
    return copy.at && TL_PUSH(ctx, &interned->entries, copy);
}

bool tl_interned_replace(tl_ctx *ctx, tl_interned *interned, tl_generation generation,
                         uint32_t number, uint64_t iid, tl_wire entry) {
    if (!tl_interned_put(ctx, interned, generation, number, iid, entry)) return false;
    tl_string_id id = tl_pool_find(interned->keys, bytes_of(&(key){iid, generation, number}));
    tl_wire *kept = &interned->entries.at[id - 1];
    ptrdiff_t len = entry.end - entry.at;
    if (kept->end - kept->at != len || memcmp(kept->at, entry.at, len) != 0)
        *kept = copy_of(ctx, interned, entry);
    return kept->at != NULL;
}

bool tl_interned_add(tl_ctx *ctx, tl_interned *interned, tl_generation generation, tl_wire data) {
    for (tl_wire_field entry, iid; tl_wire_next(&data, &entry);) {
        uint32_t number = (uint32_t)(entry.tag >> 3);
        if (!entry.bytes ||
            !protobuf_c_message_descriptor_get_field(&pb__interned_data__descriptor, number))
            continue;
        if (!tl_wire_find(tl_wire_inside(&entry), TL_VARINT_TAG(PB_InternedString_iid), &iid))
            iid.value = 0;
        if (!tl_interned_put(ctx, interned, generation, number, iid.value, tl_wire_inside(&entry)))
            return false;
    }
    return tl_wire_done(data);
}

tl_wire tl_interned_entry(const tl_interned *interned, tl_generation generation, uint32_t number,
                          uint64_t iid) {
    if (!interned->keys) return (tl_wire){0};
    tl_string_id id = tl_pool_find(interned->keys, bytes_of(&(key){iid, generation, number}));
    return id ? interned->entries.at[id - 1] : (tl_wire){0};
}

tl_str tl_interned_text(const tl_interned *interned, tl_generation generation, uint32_t number,
                        uint64_t iid) {
    tl_wire entry = tl_interned_entry(interned, generation, number, iid);
    if (entry.end - entry.at > TL_MAX_SHARED_NAME) return (tl_str){0};
    tl_wire_field text;
    return tl_wire_find(entry, TL_BYTES_TAG(PB_InternedString_str), &text) ? tl_wire_text(&text)
                                                                           : (tl_str){0};
}
