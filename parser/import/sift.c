/* Listing the events of a block that say something new. */
#include "parser/import/sift.h"

#include "parser/base/limits.h"

enum { MENTION_BITS = 9 }; /* a mention that is pushed out is only kept once more */

typedef struct {
    tl_sieve sieve;
    tl_mention_key seen[1 << MENTION_BITS];
    bool has_cpu[TL_MAX_CPUS]; /* in any block so far */
} sifter;

static void destroy(void *block) {
    sifter *s = block;
    tl_unref(s->sieve.kept.at);
}

/* It has no branch that depends on the event's type, since those are in no order that a processor
 * could predict. */
static inline bool is_news(sifter *s, const tl_event *ev, uint32_t place) {
    if (TL_UNLIKELY(!s->has_cpu[ev->cpu])) {
        s->has_cpu[ev->cpu] = ev->type != NULL;
        return true;
    }
    s->sieve.last_mentions[tl_sieve_id(ev->tid)] = place;
    s->sieve.last_mentions[tl_sieve_id(ev->mentioned)] = place;
    tl_mention_key now = tl_mention_key_of(ev);
    tl_mention_key *before = &s->seen[tl_mention_hash(now, MENTION_BITS)];
    bool differs = tl_mentions_differ(now, *before);
    *before = now;
    return differs | (ev->mention_kind <= TL_NO_MENTION);
}

void tl_sift(tl_ctx *ctx, const tl_event_block *block, void **note) {
    if (!*note) *note = tl_new(ctx, sizeof(sifter), destroy);
    sifter *s = *note;
    if (!s || !TL_RESERVE(ctx, &s->sieve.kept, block->count + 1)) return;
    memset(s->sieve.last_mentions, 0, sizeof s->sieve.last_mentions);
    memset(s->seen, 0, sizeof s->seen);

    /* The last kernel event may be the trace's end, so it stays. */
    const tl_event *const *events = block->events;
    size_t last = block->count;
    while (last && !events[--last]->type) continue;

    uint32_t *kept = s->sieve.kept.at;
    size_t count = 0;
    for (uint32_t place = 0; place < last; place++) {
        kept[count] = place;
        count += is_news(s, events[place], place);
    }
    for (size_t place = last; place < block->count; place++) kept[count++] = (uint32_t)place;
    s->sieve.kept.len = count;
}
