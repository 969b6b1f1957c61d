/* The one shape in which every reader hands kernel events to the importers. */
#ifndef TL_STREAM_EVENT_H
#define TL_STREAM_EVENT_H

#include "parser/model/schema.h"

typedef struct tl_import tl_import;
typedef struct tl_event tl_event;
struct tl_event_type;

/* A field's value: an integer (TL_NIL if the field is absent) or, if `text` is set, `num` bytes. */
typedef struct {
    int64_t num;
    const char *text;
} tl_field_value;

enum { TL_HANDLER_FIELDS = 28 };

/* All that an event says to a pass which does not store it: that its emitter exists, and one more
 * thread or process. Two mentions of one type with the same `kind` and ids do the same. */
typedef struct {
    int32_t id, kind;
} tl_mention;

/* The kinds of mention. A handler that has several numbers them from TL_MENTION, below 2^15. */
enum { TL_MENTION_UNKNOWN = -1, TL_NO_MENTION, TL_MENTION };

/* What an event means, whatever format it came in. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): rows read best in this order */
typedef struct {
    const char *name; /* one that ends in `*` stands for every event that starts so */
    void (*handle)(tl_import *im, const tl_event *ev);
    /* The fields that the handler reads; a name's place here is its slot in the event. A name that
     * ends in `*` takes the first field left that starts so. A later slot may hold any other field,
     * so the handler must not look at it. */
    const char *fields[TL_HANDLER_FIELDS];
    tl_table_set feeds; /* the tables that count as recorded if this event was */
    int args_from;      /* if not 0, slots from here on are filled only when args are wanted */
    /* The handler works out the emitter and calls tl_event_keep itself, for early events too. */
    bool keeps_itself;
    bool always_fires; /* on any running machine, so a recording without it did not record it */
    /* If it is set, a pass that builds none of these tables skips the handler, which must then make
     * no thread or process. With "track" the handler may only add to tracks, slices and counters.
     */
    tl_table_set only_for;
    /* If it is set, the handler takes any event without one of its own whose fields this accepts.
     */
    bool (*matches)(const struct tl_event_type *type);
    /* For speed alone; see sift.h. What the event mentions to a pass that has no tracks and none of
     * `mentions_unless`, or TL_NO_MENTION if it does more. It runs on any thread. */
    tl_mention (*mentions)(const tl_event *ev);
    tl_table_set mentions_unless;
    /* If it is set, the kinds of the first fields: `i` for an integer and `s` for a string. An
     * event that lacks one, as the text of another kernel's may, is left to trace:events(). */
    const char *shape;
} tl_event_def;

/* The end of a row whose handler only adds to tracks, slices and counters. */
#define TL_FOR_TRACKS(kinds) .only_for = "track", .shape = (kinds)

typedef enum {
    TL_FIELD_INT,
    TL_FIELD_STRING,
    TL_FIELD_SYMBOL, /* a kernel function: its name if the reader could resolve it, else a number */
    TL_FIELD_GUESS,  /* text that makes an integer column if every value is decimal or 0x hex */
    TL_FIELD_DERIVED, /* worked out by the reader for the handler; it makes no column */
} tl_field_kind;

typedef struct {
    const char *name;
    tl_field_kind kind;
    bool unread; /* the handler does not need it of this type, though it names it */
    int slot;    /* set by the catalog */
} tl_event_field;

/* An event's name and fields as one recording has them. Several types may share a name. */
typedef struct tl_event_type {
    const tl_event_def *def;                           /* NULL if no importer handles it */
    void (*handle)(tl_import *im, const tl_event *ev); /* the def's, if this pass needs it */
    int width; /* how many slots this pass needs; a reader skips the others */
    tl_string_id
        wanted; /* if this pass collects its fields: its name among the catalog's `wanted` */
    int16_t mention_kind; /* of its events in this pass; unknown if the def's `mentions` tells */
    bool is_only_handled; /* its fields are not collected, and its emitter is the event's tid */
    int text_slot;        /* for its payload as text, if this pass needs that; else 0 */
    bool compact; /* it has no emitter, a switch no previous thread, and its names last for the pass
                   */
    bool has_flags;       /* its flags tell whether it fired in an interrupt */
    tl_string_id name_id; /* the importer's; set when the first such event arrives */

    const char *name;
    int id, field_count;
    tl_event_field *fields;
} tl_event_type;

/* Something other than a kernel event, such as a polled reading, a sample or news of a loss. It is
 * a function that runs on the importer's thread, at its place in time, with the reader's data. */
typedef void tl_record_fn(tl_import *im, int64_t ts, const void *data);

typedef struct {
    tl_record_fn *import;
    const void *data;
} tl_record;

struct tl_event {
    int64_t ts;
    tl_event_type *type; /* NULL for a record, which stands in place of the one slot */
    int32_t tid;         /* the emitter: the thread that was running */
    int32_t mentioned;   /* this and the next are its tl_mention */
    int16_t mention_kind;
    uint16_t cpu;
    uint8_t flags; /* the kernel's common_flags */
    uint8_t width; /* slots from here on are absent */
    bool early;    /* from before every CPU had data: it gets a row and has no other effect */
    tl_field_value slots[];
};

static inline size_t tl_event_size(size_t width) {
    return sizeof(tl_event) + width * sizeof(tl_field_value);
}

static inline void tl_event_clear(tl_event *ev) {
    for (int slot = 0, width = ev->width; slot < width; slot++)
        ev->slots[slot] = (tl_field_value){TL_NIL, NULL};
}

/* For readers. A slot that this pass does not need is ignored. */
static inline void tl_event_set_int(tl_event *ev, int slot, int64_t value) {
    if (slot < ev->width) ev->slots[slot] = (tl_field_value){value, NULL};
}

static inline void tl_event_set_str(tl_event *ev, int slot, tl_str text) {
    if (slot < ev->width && text.at) ev->slots[slot] = (tl_field_value){(int64_t)text.len, text.at};
}

/* The payload as the kernel prints it. An event without one is shown as its fields. */
static inline void tl_event_set_text(tl_event *ev, tl_str text) {
    if (ev->type->text_slot) tl_event_set_str(ev, ev->type->text_slot, text);
}

static inline void tl_event_set_early(tl_event *ev) {
    ev->early = true;
    ev->mention_kind = TL_NO_MENTION;
}

/* Once the fields are set. It costs least while the event is at hand and the processor has just
 * seen its type; for a reader that does not call it, the stream does. */
static inline void tl_event_set_mention(tl_event *ev) {
    if (ev->mention_kind != TL_MENTION_UNKNOWN) return;
    tl_mention mention = ev->type->def->mentions(ev);
    ev->mentioned = mention.id;
    ev->mention_kind = (int16_t)mention.kind;
}

/* For handlers. An absent integer reads as 0, and a value of the other kind as absent. */
static inline bool tl_event_has(const tl_event *ev, int slot) {
    return slot < ev->width && ev->slots[slot].num != TL_NIL;
}

static inline int64_t tl_event_int(const tl_event *ev, int slot) {
    return tl_event_has(ev, slot) && !ev->slots[slot].text ? ev->slots[slot].num : 0;
}

static inline tl_str tl_event_str(const tl_event *ev, int slot) {
    if (slot >= ev->width || !ev->slots[slot].text) return (tl_str){0};
    return (tl_str){ev->slots[slot].text, (size_t)ev->slots[slot].num};
}

/* The `mentions` of an event whose first field is a tid. */
static inline tl_mention tl_event_mentions_first(const tl_event *ev) {
    return (tl_mention){(int32_t)tl_event_int(ev, 0), TL_MENTION};
}

#endif
