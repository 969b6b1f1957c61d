/* Sparing the importers' thread the events that would change nothing.
 *
 * To a pass that builds few tables, most events only *mention* a thread or a process, which must
 * then exist. The second such mention of the same ids does nothing, so the threads that merge a
 * block also list the events that are left without those, and the importers go through that list.
 *
 * This holds only while each tid and pid leads to the same thread and process. When one comes to
 * lead elsewhere, the importers take every event up to the block's last mention of it. So the
 * result is always that of importing every event. */
#ifndef TL_IMPORT_SIFT_H
#define TL_IMPORT_SIFT_H

#include "parser/stream/stream.h"

/* Ids are told apart by their low bits, so now and then events are imported needlessly. */
enum { TL_SIEVE_IDS = 1 << 12 };

typedef struct {
    TL_VEC(uint32_t) kept; /* the places in the block of the events that are left, in order */
    uint32_t last_mentions[TL_SIEVE_IDS]; /* by id: a place, or 0 */
} tl_sieve;

static inline size_t tl_sieve_id(int64_t id) { return (uint64_t)id % TL_SIEVE_IDS; }

/* A consumer's `prepare`, whose note starts with a tl_sieve. */
void tl_sift(tl_ctx *ctx, const tl_event_block *block, void **note);

#endif
