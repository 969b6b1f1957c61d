/* Growing a tournament. */
#include "parser/stream/tournament.h"

bool tl_tournament_grow(tl_ctx *ctx, tl_tournament *t) {
    size_t places = t->places ? 2 * t->places : 1;
    tl_entrant *nodes = tl_array(ctx, 2 * places, sizeof *nodes);
    if (!nodes) return false;
    for (size_t i = 0; i < places; i++)
        nodes[places + i] = i < t->places ? t->nodes[t->places + i] : (tl_entrant){TL_NEVER, i};
    for (size_t at = places; --at > 0;)
        nodes[at] = nodes[2 * at + (nodes[2 * at + 1].ts < nodes[2 * at].ts)];
    tl_unref(t->nodes);
    *t = (tl_tournament){nodes, places};
    return true;
}
