/* Listing the events of a block that say something new. */
#include "parser/import/sift.h"

#include "parser/base/limits.h"

enum { MENTION_BITS = 9 }; /* a mention that is pushed out is only kept once more */

typedef struct {
    uint64_t ids;  /* the emitter, and the other thread or process */
    uint64_t what; /* the type's id plus one, and the kind of mention */
} mention;

typedef struct {
    tl_sieve sieve;
    mention seen[1 << MENTION_BITS];
    bool has_cpu[TL_MAX_CPUS];
} sifter;

static void destroy(void *block) {
    sifter *s = block;
    tl_unref(s->sieve.kept.at);
    tl_unref(s->sieve.ids.at);
}

static inline bool is_news(sifter *s, const tl_event *ev, tl_sieve_ids *ids) {
    const tl_event_type *type = ev->type;
    tl_mention other = {ev->tid, 0};
    if (!type->may_be_mention || ev->early) return true;
    if (type->handle && !type->def->mentions(ev, &other)) return true;

    *ids = (tl_sieve_ids){tl_sieve_id(ev->tid), tl_sieve_id(other.id)};
    mention now = {(uint64_t)(uint32_t)ev->tid << 32 | (uint32_t)other.id,
                   (uint64_t)(type->id + 1) << 32 | (uint32_t)other.kind};
    uint64_t hash = (now.ids + now.what * 0x9E37) * 0x9E3779B97F4A7C15U;
    mention *before = &s->seen[hash >> (64 - MENTION_BITS)];
    bool differs = (before->ids ^ now.ids) | (before->what ^ now.what);
    *before = now;
    return differs;
}

void tl_sift(tl_ctx *ctx, const tl_event_block *block, void **note) {
    if (!*note) *note = tl_new(ctx, sizeof(sifter), destroy);
    sifter *s = *note;
    if (!s || !TL_RESERVE(ctx, &s->sieve.kept, block->count + 1) ||
        !TL_RESERVE(ctx, &s->sieve.ids, block->count))
        return;
    memset(s->seen, 0, sizeof s->seen);
    memset(s->has_cpu, 0, sizeof s->has_cpu);

    /* The last kernel event may be the trace's end. */
    const tl_event *const *events = block->events;
    size_t last = block->count;
    while (last && !events[--last]->type) continue;

    uint32_t *kept = s->sieve.kept.at;
    tl_sieve_ids *ids = s->sieve.ids.at;
    size_t count = 0;
    for (size_t place = 0, len = block->count; place < len; place++) {
        const tl_event *ev = events[place];
        kept[count] = (uint32_t)place;
        if (TL_UNLIKELY(!ev->type)) {
            count++;
            continue;
        }
        bool is_first_of_cpu = !s->has_cpu[ev->cpu];
        s->has_cpu[ev->cpu] = true;
        count += is_news(s, ev, &ids[place]) || is_first_of_cpu || place == last;
    }
    s->sieve.kept.len = count;
}
