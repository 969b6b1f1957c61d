/* Sparing the importers' thread the events that would change nothing.
 *
 * To a pass that builds few tables, most events only *mention* a thread or a process, which must
 * then exist. The second such mention of the same ids does nothing, so the threads that merge a
 * block also list the events that are left without those, and the importers go through that list.
 *
 * This holds only while each tid and pid leads to the same thread and process. When one comes to
 * lead elsewhere, and the block left out a mention of it, the importers take the rest of the block
 * whole. So the result is always that of importing every event. */
#ifndef TL_IMPORT_SIFT_H
#define TL_IMPORT_SIFT_H

#include "parser/stream/stream.h"

typedef struct tl_sieve tl_sieve;

/* A consumer's `prepare`, whose note is a tl_sieve. */
void tl_sift(tl_ctx *ctx, const tl_event_block *block, void **note);

/* The places in the block of the events that are left, in order. */
const uint32_t *tl_sieve_kept(const tl_sieve *sieve, size_t *count);

/* False if no event that was left out mentions that tid or pid. */
bool tl_sieve_may_hide(const tl_sieve *sieve, int32_t id);

#endif
