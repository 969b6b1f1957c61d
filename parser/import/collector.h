/* The table of one kind of kernel event, with a column for each field. */
#ifndef TL_IMPORT_COLLECTOR_H
#define TL_IMPORT_COLLECTOR_H

#include "parser/stream/event.h"

typedef struct tl_collector tl_collector;

/* Reference-counted. */
tl_collector *tl_collector_new(tl_ctx *ctx);

void tl_collector_add(tl_ctx *ctx, tl_collector *collector, const tl_event *ev, tl_utid emitter);

/* If the table has no events, gives it that type's columns. */
void tl_collector_expect(tl_ctx *ctx, tl_collector *collector, const tl_event_type *type);

/* No event may be added afterwards. */
tl_table *tl_collector_finish(tl_ctx *ctx, tl_collector *collector);

#endif
