/* Listing the events of a block that say something new. */
#include "parser/import/sift.h"

#include "parser/base/limits.h"

enum { MENTION_BITS = 9 }; /* a mention that is pushed out is only kept once more */

typedef struct {
    uint64_t ids;  /* the emitter, and the other thread or process */
    uint64_t what; /* the type, and the kind of mention */
} mention;

typedef struct {
    tl_sieve sieve;
    mention seen[1 << MENTION_BITS];
    bool has_cpu[TL_MAX_CPUS];
} sifter;

static void destroy(void *block) {
    sifter *s = block;
    tl_unref(s->sieve.kept.at);
}

/* It has no branch that depends on the event, since the types of a block's events are in no order
 * that a processor could predict. */
static inline bool is_news(sifter *s, const tl_event *ev, uint32_t place) {
    tl_mention other = ev->mention;
    if (TL_UNLIKELY(other.kind == TL_MENTION_UNKNOWN)) other = ev->type->def->mentions(ev);
    s->sieve.last_mentions[tl_sieve_id(ev->tid)] = place;
    s->sieve.last_mentions[tl_sieve_id(other.id)] = place;

    mention now = {(uint64_t)(uint32_t)ev->tid << 32 | (uint32_t)other.id,
                   (uint64_t)(uintptr_t)ev->type << 16 | (uint32_t)other.kind};
    uint64_t hash = (now.ids + now.what) * 0x9E3779B97F4A7C15U;
    mention *before = &s->seen[hash >> (64 - MENTION_BITS)];
    bool differs = (before->ids ^ now.ids) | (before->what ^ now.what);
    *before = now;

    bool is_first_of_cpu = !s->has_cpu[ev->cpu];
    s->has_cpu[ev->cpu] = true;
    return differs | is_first_of_cpu | (other.kind == TL_NO_MENTION);
}

void tl_sift(tl_ctx *ctx, const tl_event_block *block, void **note) {
    if (!*note) *note = tl_new(ctx, sizeof(sifter), destroy);
    sifter *s = *note;
    if (!s || !TL_RESERVE(ctx, &s->sieve.kept, block->count + 1)) return;
    memset(s->sieve.last_mentions, 0, sizeof s->sieve.last_mentions);
    memset(s->seen, 0, sizeof s->seen);
    memset(s->has_cpu, 0, sizeof s->has_cpu);

    /* The last kernel event may be the trace's end, so it stays. */
    const tl_event *const *events = block->events;
    size_t last = block->count;
    while (last && !events[--last]->type) continue;

    uint32_t *kept = s->sieve.kept.at;
    size_t count = 0;
    for (uint32_t place = 0; place < last; place++) {
        const tl_event *ev = events[place];
        kept[count] = place;
        count += TL_UNLIKELY(!ev->type) || is_news(s, ev, place);
    }
    for (size_t place = last; place < block->count; place++) kept[count++] = (uint32_t)place;
    s->sieve.kept.len = count;
}
