/* Listing the events of a block that say something new. */
#include "parser/import/sift.h"

#include "parser/base/limits.h"

enum { MENTION_BITS = 9 }; /* a mention that is pushed out is only kept once more */

typedef struct {
    tl_sieve sieve;
    TL_VEC(uint32_t) places; /* of the events that are left */
    tl_mention_key seen[1 << MENTION_BITS];
    bool has_cpu[TL_MAX_CPUS]; /* in any block so far */
} sifter;

static void destroy(void *block) {
    sifter *s = block;
    tl_unref(s->sieve.kept.at);
    tl_unref(s->places.at);
}

/* It has no branch that depends on the event's type, since those are in no order that a processor
 * could predict. */
static inline bool is_news(sifter *s, const tl_event *ev, uint32_t place) {
    s->sieve.last_mentions[tl_sieve_id(ev->tid)] = place;
    s->sieve.last_mentions[tl_sieve_id(ev->mentioned)] = place;
    tl_mention_key now = tl_mention_key_of(ev);
    tl_mention_key *before = &s->seen[tl_mention_hash(now, MENTION_BITS)];
    bool differs = tl_mentions_differ(now, *before);
    *before = now;
    return differs | (ev->mention_kind < TL_MENTION) | !s->has_cpu[ev->cpu];
}

/* A CPU's first event shows that it was traced, and the last of all may be the trace's end. */
static void keep(sifter *s, const tl_event_block *block, size_t last) {
    tl_sifted *out = s->sieve.kept.at;
    TL_EACH (place, &s->places) {
        const tl_event *ev = block->events[*place];
        bool is_only_mention =
            (ev->mention_kind >= TL_MENTION) & s->has_cpu[ev->cpu] & (*place != last);
        s->has_cpu[ev->cpu] |= ev->type != NULL;
        tl_mention_key key = tl_mention_key_of(ev);
        uint64_t mask = is_only_mention ? UINT64_MAX : 0;
        *out++ = (tl_sifted){ev, {key.ids & mask, key.what & mask}, *place};
    }
    s->sieve.kept.len = s->places.len;
}

void tl_sift(tl_ctx *ctx, const tl_event_block *block, void **note) {
    if (!*note) *note = tl_new(ctx, sizeof(sifter), destroy);
    sifter *s = *note;
    if (!s || !TL_RESERVE(ctx, &s->places, block->count + 1)) return;
    memset(s->sieve.last_mentions, 0, sizeof s->sieve.last_mentions);
    memset(s->seen, 0, sizeof s->seen);

    const tl_event *const *events = block->events;
    size_t last = block->count; /* of the kernel's events */
    while (last && !events[--last]->type) continue;

    uint32_t *places = s->places.at;
    size_t count = 0;
    for (uint32_t place = 0; place < last; place++) {
        places[count] = place;
        count += is_news(s, events[place], place);
    }
    for (size_t place = last; place < block->count; place++) places[count++] = (uint32_t)place;
    s->places.len = count;
    if (TL_RESERVE(ctx, &s->sieve.kept, count)) keep(s, block, last);
}
