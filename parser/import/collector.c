/* The types of one name may differ in their fields, so columns are matched by name, and a column's
 * type is settled once all of its values are in. */
#include "parser/import/collector.h"

#include "parser/base/limits.h"
#include "parser/base/map.h"
#include "parser/base/number.h"
#include "parser/model/packer.h"

#include <inttypes.h>

/* A field may be an integer in one event and text in the next. */
typedef struct {
    tl_field_kind kind;
    tl_packer *cells;   /* integers, and the ids of strings */
    tl_packer *is_text; /* NULL until the column has had both */
    bool has_integers, has_text;
    tl_string_id latest; /* neighbouring events often have the same text */
} column;

enum { TS, CPU, UTID, FIXED_COLUMNS, NO_COLUMN = -1 };

enum { ADDRESS_BITS = 10 };

typedef struct {
    const char *at;
    tl_string_id id;
} known_text;

struct tl_collector {
    size_t len;
    tl_pool *names;  /* a column's place is its name's id, less one */
    tl_pool *values; /* the table's own, so that they go when it does */
    TL_VEC(column) columns;
    TL_VEC(int32_t) places; /* for each type, the column of each of its fields */
    tl_map types;           /* from a type's id to where its `places` start */
    char *surplus;          /* the name of a field beyond the limit, if there was one */

    const tl_event_type *latest_type; /* of an event, and where its `places` start */
    int32_t latest_start;
    known_text by_address[1 << ADDRESS_BITS]; /* of the names of compact events, which last */
};

static void destroy(void *block) {
    tl_collector *c = block;
    TL_EACH (each, &c->columns) {
        tl_unref(each->cells);
        tl_unref(each->is_text);
    }
    tl_unref(c->columns.at);
    tl_unref(c->names);
    tl_unref(c->values);
    tl_unref(c->places.at);
    tl_unref(c->surplus);
    tl_map_free(&c->types);
}

static int32_t column_named(tl_ctx *ctx, tl_collector *c, const char *name, tl_field_kind kind) {
    tl_string_id known = tl_pool_find(c->names, tl_str_of(name));
    if (known) return known - 1;
    if (c->columns.len == FIXED_COLUMNS + TL_MAX_EVENT_FIELDS) {
        if (!c->surplus) c->surplus = tl_format(ctx, "%s", name);
        return NO_COLUMN;
    }
    TL_AUTO tl_packer *cells = tl_packer_new(ctx);
    if (!cells || !TL_RESERVE(ctx, &c->columns, c->columns.len + 1)) return NO_COLUMN;
    if (!tl_pool_intern(ctx, c->names, tl_str_of(name))) return NO_COLUMN;
    c->columns.at[c->columns.len++] = (column){kind, tl_ref(cells)};
    return (int32_t)c->columns.len - 1;
}

tl_collector *tl_collector_new(tl_ctx *ctx) {
    TL_AUTO tl_collector *c = tl_new(ctx, sizeof *c, destroy);
    if (!c) return NULL;
    c->names = tl_pool_new(ctx);
    c->values = tl_pool_new(ctx);
    if (!c->names || !c->values) return NULL;
    column_named(ctx, c, "ts", TL_FIELD_INT);
    column_named(ctx, c, "cpu", TL_FIELD_INT);
    column_named(ctx, c, "utid", TL_FIELD_INT);
    return ctx->status == TL_OK ? tl_ref(c) : NULL;
}

static int32_t column_of(tl_ctx *ctx, tl_collector *c, const tl_event_field *field) {
    if (field->kind == TL_FIELD_DERIVED) return NO_COLUMN;
    tl_string_id taken = tl_pool_find(c->names, tl_str_of(field->name));
    bool clashes = taken && taken <= FIXED_COLUMNS;
    TL_AUTO char *name = tl_format(ctx, "%s%s", clashes ? "arg_" : "", field->name);
    return name ? column_named(ctx, c, name, field->kind) : NO_COLUMN;
}

/* Where the type's columns start in `places`; -1 on failure. */
static int32_t places_of(tl_ctx *ctx, tl_collector *c, const tl_event_type *type) {
    int32_t start = tl_map_get(&c->types, (uint64_t)type->id, -1);
    if (start >= 0) return start;
    start = (int32_t)c->places.len;
    for (int i = 0; i < type->field_count; i++) {
        int32_t place = column_of(ctx, c, &type->fields[i]);
        if (!TL_PUSH(ctx, &c->places, place)) return -1;
    }
    return tl_map_put(ctx, &c->types, (uint64_t)type->id, start) ? start : -1;
}

void tl_collector_expect(tl_ctx *ctx, tl_collector *collector, const tl_event_type *type) {
    if (!collector->len) places_of(ctx, collector, type);
}

static void fill(tl_ctx *ctx, tl_packer *packer, size_t len, tl_cell cell) {
    while (packer->len < len) tl_packer_add(ctx, packer, cell);
}

static tl_string_id intern(tl_ctx *ctx, tl_collector *c, column *col, tl_str text) {
    if (!col->latest || !tl_str_equal(tl_pool_get(c->values, col->latest), text))
        col->latest = tl_pool_intern(ctx, c->values, text);
    return col->latest;
}

static tl_string_id intern_lasting(tl_ctx *ctx, tl_collector *c, tl_str text) {
    known_text *known = &c->by_address[tl_hash_int((uintptr_t)text.at) >> (64 - ADDRESS_BITS)];
    if (known->at != text.at) *known = (known_text){text.at, tl_pool_intern(ctx, c->values, text)};
    return known->id;
}

static void note_mixed(tl_ctx *ctx, column *col, size_t row, bool is_text) {
    if (!col->is_text) {
        col->is_text = tl_packer_new(ctx);
        if (col->is_text) fill(ctx, col->is_text, row, !is_text);
    }
    if (!col->is_text) return;
    fill(ctx, col->is_text, row, false);
    tl_packer_add(ctx, col->is_text, is_text);
}

/* Of two fields with one name, the first stands. */
static TL_APART void put(tl_ctx *ctx, tl_collector *c, column *col, tl_field_value value) {
    if (col->cells->len > c->len) return;
    fill(ctx, col->cells, c->len, TL_NIL);
    if (value.text) {
        col->has_text = true;
        value.num = intern(ctx, c, col, (tl_str){value.text, (size_t)value.num});
    } else {
        col->has_integers = true;
    }
    if (col->has_text && col->has_integers) note_mixed(ctx, col, c->len, value.text != NULL);
    tl_packer_add(ctx, col->cells, value.num);
}

void tl_collector_add(tl_ctx *ctx, tl_collector *c, const tl_event *ev, tl_utid emitter) {
    const tl_event_type *type = ev->type;
    if (type != c->latest_type) {
        int32_t start = places_of(ctx, c, type);
        if (start < 0) return;
        c->latest_type = type;
        c->latest_start = start;
    }
    column *columns = c->columns.at;
    tl_packer_add(ctx, columns[TS].cells, ev->ts);
    tl_packer_add(ctx, columns[CPU].cells, ev->cpu);
    tl_packer_add(ctx, columns[UTID].cells, emitter);

    const size_t row = c->len, start = (size_t)c->latest_start;
    for (int i = 0, count = type->field_count; i < count; i++) {
        int32_t place = c->places.at[start + i];
        int slot = type->fields[i].slot;
        if (place == NO_COLUMN || !tl_event_has(ev, slot)) continue;

        /* Nearly every value is the next of its column, and of the one kind that this has had. */
        column *col = &columns[place];
        tl_field_value value = ev->slots[slot];
        bool is_next = col->cells->len == row && col->has_integers != col->has_text;
        if (is_next && col->has_integers && !value.text)
            tl_packer_add(ctx, col->cells, value.num);
        else if (is_next && col->has_text && value.text && type->compact)
            tl_packer_add(ctx, col->cells,
                          intern_lasting(ctx, c, (tl_str){value.text, (size_t)value.num}));
        else
            put(ctx, c, col, value);
    }
    c->len++;
}

/* A column's cells as they were collected. */
typedef struct {
    tl_column *cells;
    tl_column *is_text; /* NULL if they are all of one sort */
    bool has_text;
} collected;

static bool is_text_at(const collected *col, size_t row) {
    return col->is_text ? tl_column_get(col->is_text, (tl_cell)row) == true : col->has_text;
}

/* The column with its text turned into integers. NULL, with no failure, if some is no integer. */
static tl_column *parsed(tl_ctx *ctx, const tl_collector *c, const collected *col, tl_kind kind) {
    TL_AUTO tl_packer *integers = tl_packer_new(ctx);
    if (!integers) return NULL;
    for (size_t row = 0; row < c->len; row++) {
        tl_cell cell = tl_column_get(col->cells, (tl_cell)row);
        bool is_text = cell != TL_NIL && is_text_at(col, row);
        if (is_text && !tl_parse_integer(tl_pool_get(c->values, cell), &cell)) return NULL;
        tl_packer_add(ctx, integers, cell);
    }
    return tl_packer_finish(ctx, integers, kind);
}

/* The column with its integers turned into text. */
static tl_column *spelled(tl_ctx *ctx, tl_collector *c, const collected *col, bool in_hex) {
    TL_AUTO tl_packer *strings = tl_packer_new(ctx);
    if (!strings) return NULL;
    for (size_t row = 0; row < c->len && ctx->status == TL_OK; row++) {
        tl_cell cell = tl_column_get(col->cells, (tl_cell)row);
        if (cell != TL_NIL && !is_text_at(col, row)) {
            TL_AUTO char *text = in_hex ? tl_format(ctx, "%#" PRIx64, (uint64_t)cell)
                                        : tl_format(ctx, "%" PRId64, cell);
            cell = tl_pool_intern(ctx, c->values, tl_str_of(text));
        }
        tl_packer_add(ctx, strings, cell);
    }
    return tl_packer_finish(ctx, strings, (tl_kind){TL_STRING, .pool = c->values});
}

static tl_kind integer_kind(const column *col, size_t place) {
    if (place == TS) return (tl_kind){TL_INT, "ts"};
    if (place == CPU || place == UTID) return (tl_kind){TL_INT, "id"};
    if (col->kind == TL_FIELD_SYMBOL) return (tl_kind){TL_INT, "address"};
    return (tl_kind){TL_INT};
}

static tl_column *finish_column(tl_ctx *ctx, tl_collector *c, size_t place) {
    column *col = &c->columns.at[place];
    tl_kind kind = integer_kind(col, place);
    fill(ctx, col->cells, c->len, TL_NIL);
    if (!col->has_text && col->kind != TL_FIELD_STRING)
        return tl_packer_finish(ctx, col->cells, kind);

    TL_AUTO tl_column *cells =
        tl_packer_finish(ctx, col->cells, (tl_kind){TL_STRING, .pool = c->values});
    TL_AUTO tl_column *is_text =
        col->is_text ? tl_packer_finish(ctx, col->is_text, (tl_kind){TL_BOOL}) : NULL;
    if (ctx->status != TL_OK) return NULL;
    collected all = {cells, is_text, col->has_text};
    if (col->kind == TL_FIELD_GUESS) {
        tl_column *integers = parsed(ctx, c, &all, kind);
        if (integers || ctx->status != TL_OK) return integers;
    }
    if (!col->has_integers) return tl_ref(cells);
    return spelled(ctx, c, &all, col->kind == TL_FIELD_SYMBOL);
}

tl_table *tl_collector_finish(tl_ctx *ctx, tl_collector *c) {
    if (c->surplus) {
        tl_fail(ctx, TL_BAD_TRACE, "an event has more fields than the limit of %d, among them '%s'",
                TL_MAX_EVENT_FIELDS, c->surplus);
        return NULL;
    }
    TL_AUTO tl_table *table = tl_table_new(ctx, NULL, c->len);
    if (!table) return NULL;
    for (size_t place = 0; place < c->columns.len; place++) {
        const char *name = tl_pool_get(c->names, (int64_t)place + 1).at;
        if (!tl_table_put(ctx, table, name, finish_column(ctx, c, place))) return NULL;
    }
    return tl_ref(table);
}
