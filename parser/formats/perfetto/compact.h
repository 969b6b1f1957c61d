/* compact_sched: switches and wakings as parallel arrays. */
#ifndef TL_FORMATS_PERFETTO_COMPACT_H
#define TL_FORMATS_PERFETTO_COMPACT_H

#include "parser/base/arena.h"
#include "parser/packets/wire.h"

enum { TL_COMPACT_FIELDS = 13 };

typedef struct {
    tl_wire
        arrays[TL_COMPACT_FIELDS]; /* varints, by field number; `at` is NULL without the field */
    tl_wire names;                 /* the message from its first name on */
    size_t name_count;
} tl_compact;

/* False if the message is malformed, and on failure. */
bool tl_compact_open(tl_ctx *ctx, tl_arena *arena, tl_wire message, tl_compact *compact);

#endif
