/* What sequences intern. A sequence renumbers its entries each time it clears its state, so an
 * entry belongs to a *generation*: one sequence's packets between two clearings. The scan stores
 * the entries; afterwards any thread may look them up. */
#ifndef TL_PACKETS_INTERNED_H
#define TL_PACKETS_INTERNED_H

#include "parser/base/pool.h"
#include "parser/packets/wire.h"

typedef uint32_t tl_generation;

/* Zeros are an empty store. */
typedef struct {
    tl_pool *keys;
    TL_VEC(tl_wire) entries; /* by key, less one */
    tl_arena bytes;
} tl_interned;

void tl_interned_free(tl_interned *interned);

/* Stores the entries of an InternedData. False if it is malformed, and on failure. */
bool tl_interned_add(tl_ctx *ctx, tl_interned *interned, tl_generation generation, tl_wire data);

/* Stores one entry. Descriptors, which govern packets wherever they stand in the file, are kept
 * here too: under a generation of their own, or of their recording, and their field in TracePacket.
 */
bool tl_interned_put(tl_ctx *ctx, tl_interned *interned, tl_generation generation, uint32_t number,
                     uint64_t iid, tl_wire entry);

/* The same, but the last definition stands. */
bool tl_interned_replace(tl_ctx *ctx, tl_interned *interned, tl_generation generation,
                         uint32_t number, uint64_t iid, tl_wire entry);

/* The bytes of the entry `iid` of InternedData's field `number`; `at` is NULL if there is none. */
tl_wire tl_interned_entry(const tl_interned *interned, tl_generation generation, uint32_t number,
                          uint64_t iid);

/* The text of an entry that is an InternedString, or an absent string. */
tl_str tl_interned_text(const tl_interned *interned, tl_generation generation, uint32_t number,
                        uint64_t iid);

#endif
