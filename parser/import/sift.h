/* Sparing the importers' thread the events that would change nothing.
 *
 * To a pass that builds few tables, most events only *mention* a thread or a process, which must
 * then exist. The second such mention of the same ids does nothing, so the threads that merge a
 * block also list the events that are left without those, and the importers go through that list.
 * For the first mention in each block, they look up whether they have met it in an earlier one.
 *
 * This holds only while each tid and pid leads to the same thread and process. When one comes to
 * lead elsewhere, the importers forget its mentions, and take every event up to the block's last
 * mention of it. So the result is always that of importing every event. */
#ifndef TL_IMPORT_SIFT_H
#define TL_IMPORT_SIFT_H

#include "parser/stream/stream.h"

/* Ids are told apart by their low bits, so now and then events are imported needlessly. */
enum { TL_SIEVE_IDS = 1 << 12 };

static inline size_t tl_sieve_id(int64_t id) { return (uint64_t)id % TL_SIEVE_IDS; }

typedef struct {
    uint64_t ids;  /* the emitter, and the other thread or process */
    uint64_t what; /* the type, and the kind of mention */
} tl_mention_key;

/* An event that is left. Its key spares the importers reading it, if they have met its mention. */
typedef struct {
    const tl_event *event;
    tl_mention_key key; /* zeros if it must be imported in any case */
    uint32_t place;     /* in the block */
} tl_sifted;

typedef struct {
    TL_VEC(tl_sifted) kept;               /* in order; the block's last is among them */
    uint32_t last_mentions[TL_SIEVE_IDS]; /* by id: a place, or 0 */
} tl_sieve;

/* A consumer's `prepare`, whose note starts with a tl_sieve. */
void tl_sift(tl_ctx *ctx, const tl_event_block *block, void **note);

static inline tl_mention_key tl_mention_key_of(const tl_event *ev) {
    return (tl_mention_key){(uint64_t)(uint32_t)ev->mentioned << 32 | (uint32_t)ev->tid,
                            (uint64_t)(uintptr_t)ev->type << 16 | (uint16_t)ev->mention_kind};
}

static inline size_t tl_mention_hash(tl_mention_key key, int bits) {
    return (key.ids + key.what) * 0x9E3779B97F4A7C15U >> (64 - bits);
}

static inline bool tl_mentions_differ(tl_mention_key one, tl_mention_key other) {
    return (one.ids ^ other.ids) | (one.what ^ other.what);
}

enum { TL_MET_BITS = 12 }; /* a mention that is pushed out is only imported once more */

/* The mentions that the importers have met. Zeros are none. */
typedef struct {
    uint64_t changes;                  /* of ids, so far */
    uint64_t changed_at[TL_SIEVE_IDS]; /* by id: that count after its latest */
    struct {
        tl_mention_key key;
        uint64_t met_at;
    } mentions[1 << TL_MET_BITS];
} tl_met_mentions;

static inline void tl_mention_prefetch(const tl_met_mentions *met, tl_mention_key key) {
    __builtin_prefetch(&met->mentions[tl_mention_hash(key, TL_MET_BITS)]);
}

/* Whether a mention was met since its ids last changed. From now on it was. */
static inline bool tl_mention_was_met(tl_met_mentions *met, tl_mention_key key) {
    size_t at = tl_mention_hash(key, TL_MET_BITS);
    uint64_t changed_at = TL_MAX(met->changed_at[tl_sieve_id((uint32_t)key.ids)],
                                 met->changed_at[tl_sieve_id((uint32_t)(key.ids >> 32))]);
    if (!tl_mentions_differ(key, met->mentions[at].key) && met->mentions[at].met_at >= changed_at)
        return true;
    met->mentions[at].key = key;
    met->mentions[at].met_at = met->changes;
    return false;
}

#endif
