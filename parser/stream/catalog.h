/* The event types of one recording, each bound by name to the fields that its handler reads. During
 * a pass the decoding threads may add types, and nothing else reads the list; a type never moves.
 */
#ifndef TL_STREAM_CATALOG_H
#define TL_STREAM_CATALOG_H

#include "parser/stream/event.h"

typedef struct tl_catalog {
    const tl_event_def *(*def_of)(const tl_event_type *type); /* its handler, or NULL */
    TL_VEC(tl_event_type *) types;                            /* by id */
    tl_pool *signatures; /* a type's id is its signature's, less one */
    TL_VEC(char) scratch;
    tl_arena arena;
    tl_pool *wanted;     /* the names whose fields this pass collects, for trace:events() */
    char *tables;        /* the set that this pass builds */
    bool with_args;      /* it builds the args of slices */
    bool all_have_flags; /* for the types that are made from now on */

    /* A format may define several hundred events, of which a trace has a few. It lists their names
     * here, and the type of one is made only when it is seen or wanted. */
    TL_VEC(const char *) listed;
    void (*make_listed)(tl_ctx *ctx, struct tl_catalog *catalog, const char *name); /* if it is */
} tl_catalog;

/* The type with this name and these fields, made if it is new; the arguments are copied. Fields
 * beyond TL_MAX_EVENT_FIELDS are an error. Any thread may call it. A reader sets `compact` and
 * `has_flags` afterwards. */
tl_event_type *tl_catalog_type(tl_ctx *ctx, tl_catalog *catalog, tl_str name,
                               const tl_event_field *fields, int field_count);

/* The names of the listed events and then of the types, which may repeat; NULL after the last. */
const char *tl_catalog_name(const tl_catalog *catalog, size_t index);

/* The slot of the type's field of that name; beyond every width if it has none. */
int tl_event_slot(const tl_event_type *type, const char *field);

/* Sets each type's width and handler for the next pass. `events` may be NULL. */
bool tl_catalog_want(tl_ctx *ctx, tl_catalog *catalog, tl_pool *events, tl_table_set tables);

void tl_catalog_free(tl_catalog *catalog);

#endif
