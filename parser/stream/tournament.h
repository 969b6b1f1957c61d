/* Which of many places has the earliest time. It is a tree of matches, each of which keeps its
 * winner. Replaying one place's matches takes no branch that depends on the times, where a heap
 * mispredicts once or twice for every event. */
#ifndef TL_STREAM_TOURNAMENT_H
#define TL_STREAM_TOURNAMENT_H

#include "parser/base/memory.h"

#define TL_NEVER INT64_MAX

typedef struct {
    int64_t ts;
    size_t place;
} tl_entrant;

/* Zeros are a tournament with no places yet. Free with tl_unref(nodes). */
typedef struct {
    tl_entrant *nodes; /* the final at 1, and the places from `places` on */
    size_t places;     /* a power of two */
} tl_tournament;

/* Doubles the places. The new ones have the time TL_NEVER. */
bool tl_tournament_grow(tl_ctx *ctx, tl_tournament *t);

static inline tl_entrant tl_tournament_winner(tl_tournament t) { return t.nodes[1]; }

/* Gives a place a new time, and returns the winner. */
static inline tl_entrant tl_tournament_set(tl_tournament t, tl_entrant entrant) {
    size_t at = t.places + entrant.place;
    for (t.nodes[at] = entrant; at > 1; t.nodes[at /= 2] = entrant) {
        tl_entrant other = t.nodes[at ^ 1];
        entrant.place = other.ts < entrant.ts ? other.place : entrant.place;
        __asm__("" : "+r"(entrant.place)); /* else gcc makes one branch of the two choices */
        entrant.ts = TL_MIN(entrant.ts, other.ts);
    }
    return entrant;
}

#endif
