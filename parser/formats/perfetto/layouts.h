/* For each number that can name an event's payload: its type, and where its fields go. */
#ifndef TL_FORMATS_PERFETTO_LAYOUTS_H
#define TL_FORMATS_PERFETTO_LAYOUTS_H

#include "parser/base/map.h"
#include "parser/packets/message.h"
#include "parser/stream/catalog.h"

typedef enum {
    TL_READ_NOTHING,
    TL_READ_INT32,
    TL_READ_UINT32,
    TL_READ_INT64,
    TL_READ_TEXT,
    TL_READ_ZIGZAG,
    TL_READ_SYMBOL,   /* the iid of a kernel symbol */
    TL_READ_STATE,    /* prev_state, which also gives end_state */
    TL_READ_ARGUMENT, /* one of a system call's, which fill slots in turn */
} tl_field_reading;

enum { TL_FIELD_TAGS = 32 << 3, TL_SYSCALL_ARGUMENTS = 6, TL_KNOWN_EVENTS = 1024 };

typedef struct {
    tl_event_type *type;
    bool needs_pid;         /* a hypervisor's events have none */
    bool has_state;         /* it is a sched_switch, and has the next two */
    uint8_t state_slot;     /* of end_state */
    uint8_t raw_state_slot; /* of prev_state */
    /* By tag, so that a field of the wrong wire type reads as absent. */
    struct {
        uint8_t reading, slot;
    } fields[TL_FIELD_TAGS];
} tl_layout;

/* Zeros are empty. */
typedef struct {
    _Atomic(tl_layout *) known[TL_KNOWN_EVENTS]; /* made at first sight, by any thread */
    TL_VEC(tl_layout *) described;
    tl_map described_index;
    tl_event_type *compact_switch, *compact_waking;
    tl_arena arena;
} tl_layouts;

/* The order of the compact types' fields. */
enum { TL_SWITCH_STATE = 3, TL_SWITCH_COMM, TL_SWITCH_PID, TL_SWITCH_PRIO, TL_SWITCH_END_STATE };
enum { TL_WAKING_COMM, TL_WAKING_PID, TL_WAKING_PRIO, TL_WAKING_CPU };

/* Lists the known events in the catalog, and makes the compact types. */
bool tl_layouts_begin(tl_ctx *ctx, tl_layouts *layouts, tl_catalog *catalog);
void tl_layouts_free(tl_layouts *layouts);

/* Learns a GenericEventDescriptor; the first for a number stands. False if it is malformed. */
bool tl_layouts_describe(tl_ctx *ctx, tl_layouts *layouts, tl_catalog *catalog, tl_arena *scratch,
                         tl_wire descriptor);

const tl_layout *tl_layout_find(tl_ctx *ctx, tl_layouts *layouts, tl_catalog *catalog,
                                uint32_t number);

/* The layout of a known event that was met before; else NULL. */
static inline const tl_layout *tl_layout_met(const tl_layouts *layouts, uint32_t number) {
    if (number >= TL_KNOWN_EVENTS) return NULL;
    return atomic_load_explicit(&layouts->known[number], memory_order_acquire);
}

/* NULL for an unknown number, and on failure. */
static inline const tl_layout *tl_layout_of(tl_ctx *ctx, tl_layouts *layouts, tl_catalog *catalog,
                                            uint32_t number) {
    const tl_layout *met = tl_layout_met(layouts, number);
    return met ? met : tl_layout_find(ctx, layouts, catalog, number);
}

#endif
