/* Listing the events of a block that say something new. */
#include "parser/import/sift.h"

#include "parser/base/hash.h"
#include "parser/base/limits.h"

enum {
    MENTION_BITS = 10, /* a mention that is pushed out is only kept once more */
    ID_BITS = 13,
};

typedef struct {
    uint64_t ids;  /* the emitter, and the other thread or process */
    uint64_t what; /* the type's id plus one, and the kind of mention */
} mention;

struct tl_sieve {
    TL_VEC(uint32_t) kept;
    mention seen[1 << MENTION_BITS];
    bool mentioned[1 << ID_BITS]; /* by the low bits of a tid or pid */
    bool has_cpu[TL_MAX_CPUS];
};

static void destroy(void *block) { tl_unref(((tl_sieve *)block)->kept.at); }

static size_t id_slot(int32_t id) { return (uint32_t)id & ((1U << ID_BITS) - 1); }

static inline bool is_news(tl_sieve *sieve, const tl_event *ev) {
    const tl_event_type *type = ev->type;
    tl_mention other = {ev->tid, 0};
    if (!type->may_be_mention || ev->early) return true;
    if (type->handle && !type->def->mentions(ev, &other)) return true;

    mention now = {(uint64_t)(uint32_t)ev->tid << 32 | (uint32_t)other.id,
                   (uint64_t)(type->id + 1) << 32 | (uint32_t)other.kind};
    mention *before = &sieve->seen[tl_hash_int(now.ids + now.what * 0x9E37) >> (64 - MENTION_BITS)];
    if (before->ids == now.ids && before->what == now.what) return false;
    *before = now;
    sieve->mentioned[id_slot(ev->tid)] = true;
    sieve->mentioned[id_slot(other.id)] = true;
    return true;
}

void tl_sift(tl_ctx *ctx, const tl_event_block *block, void **note) {
    if (!*note) *note = tl_new(ctx, sizeof(tl_sieve), destroy);
    tl_sieve *sieve = *note;
    if (!sieve || !TL_RESERVE(ctx, &sieve->kept, block->count + 1)) return;
    memset(sieve->seen, 0, sizeof sieve->seen);
    memset(sieve->mentioned, 0, sizeof sieve->mentioned);
    memset(sieve->has_cpu, 0, sizeof sieve->has_cpu);

    /* The last kernel event may be the trace's end. */
    size_t last = block->count;
    while (last && !block->events[--last]->type) continue;

    uint32_t *kept = sieve->kept.at;
    size_t count = 0;
    for (uint32_t place = 0; place < block->count; place++) {
        const tl_event *ev = block->events[place];
        kept[count] = place;
        if (TL_UNLIKELY(!ev->type)) {
            count++;
            continue;
        }
        bool is_first_of_cpu = !sieve->has_cpu[ev->cpu];
        sieve->has_cpu[ev->cpu] = true;
        count += is_news(sieve, ev) | is_first_of_cpu | (place == last);
    }
    sieve->kept.len = count;
}

const uint32_t *tl_sieve_kept(const tl_sieve *sieve, size_t *count) {
    *count = sieve->kept.len;
    return sieve->kept.at;
}

bool tl_sieve_may_hide(const tl_sieve *sieve, int32_t id) { return sieve->mentioned[id_slot(id)]; }
