/* What sequences intern. A sequence renumbers its entries each time it clears its state, so an
 * entry belongs to a *generation*: one sequence's packets between two clearings. The scan stores
 * the entries; afterwards any thread may look them up. */
#ifndef TL_PACKETS_INTERNED_H
#define TL_PACKETS_INTERNED_H

#include "parser/base/map.h"
#include "parser/base/pool.h"
#include "parser/packets/wire.h"

typedef uint32_t tl_generation;

/* Entries count from 1. */
typedef int32_t tl_entry_id;
enum { TL_NO_ENTRY = 0 };

/* From an iid to its entry. Writers count iids up from 1, so most index an array. */
typedef struct {
    TL_VEC(tl_entry_id) small;
    tl_map others;
    size_t count;
} tl_entry_table;

/* Zeros are an empty store. */
typedef struct {
    tl_map table_index; /* by generation and field */
    TL_VEC(tl_entry_table) tables;
    TL_VEC(tl_wire) entries; /* by id, less one */
    tl_arena bytes;
} tl_interned;

void tl_interned_free(tl_interned *interned);

/* Stores the entries of an InternedData, but for malformed ones. False if it is malformed, and on
 * failure. */
bool tl_interned_add(tl_ctx *ctx, tl_interned *interned, tl_generation generation, tl_wire data);

/* Stores one entry. Descriptors, which govern packets wherever they stand in the file, are kept
 * here too: under a generation of their own, or of their recording, and their field in TracePacket.
 */
bool tl_interned_put(tl_ctx *ctx, tl_interned *interned, tl_generation generation, uint32_t number,
                     uint64_t iid, tl_wire entry);

/* The same, but the last definition stands. */
bool tl_interned_replace(tl_ctx *ctx, tl_interned *interned, tl_generation generation,
                         uint32_t number, uint64_t iid, tl_wire entry);

/* The entries of one generation and field, for many lookups. Never NULL; it is valid until an entry
 * is stored. */
const tl_entry_table *tl_interned_table(const tl_interned *interned, tl_generation generation,
                                        uint32_t number);

static inline tl_entry_id tl_interned_find(const tl_entry_table *table, uint64_t iid) {
    if (iid < table->small.len && table->small.at[iid]) return table->small.at[iid];
    return tl_map_get(&table->others, iid, TL_NO_ENTRY);
}

/* `at` is NULL for TL_NO_ENTRY. */
static inline tl_wire tl_interned_bytes(const tl_interned *interned, tl_entry_id id) {
    return id ? interned->entries.at[id - 1] : (tl_wire){0};
}

/* The bytes of the entry `iid` of InternedData's field `number`; `at` is NULL if there is none. */
tl_wire tl_interned_entry(const tl_interned *interned, tl_generation generation, uint32_t number,
                          uint64_t iid);

/* The text of an entry that is an InternedString, or an absent string. */
tl_str tl_interned_text(const tl_interned *interned, tl_generation generation, uint32_t number,
                        uint64_t iid);

#endif
