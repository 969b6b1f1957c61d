/* Collecting the fields of one kind of event. Its types may differ in their fields, so columns are
 * matched by name, and a column's type is settled once all of its values are in. */
#include "parser/import/event_table.h"

#include "parser/base/number.h"

#include <inttypes.h>

extern tl_subject tl_kernel_events_subject;

typedef struct {
    int64_t ts;
    tl_utid utid;
    tl_string_id name;
    int16_t cpu, flags;
} tl_ftrace_event_row;

#define TL_ROW tl_ftrace_event_row
static const tl_column_def ftrace_event_columns[] = {
    TL_TS_COLUMN,
    TL_ID_COLUMN(cpu, "Where it fired"),
    TL_ID_COLUMN(utid, "The thread that was running"),
    TL_TEXT_COLUMN(name, "Its name; a marker write is `print` in every format"),
    TL_ID_COLUMN(flags, "The kernel's common flags, where recorded"),
    {0},
};
#undef TL_ROW

tl_table_def tl_ftrace_event_table = {
    .name = "ftrace_event",
    .doc = "Every kernel event; `trace:events(NAME)` has its fields.",
    .row_size = sizeof(tl_ftrace_event_row),
    .columns = ftrace_event_columns,
    .built = TL_ONLY_IF_ASKED,
    .must_be_seen = true,
    .packed = true,
};

typedef struct {
    tl_field_kind kind;
    TL_VEC(tl_cell) cells;
    TL_VEC(bool) is_text; /* up to the last cell that is a string's id */
} column;

enum { TS, CPU, UTID, FIXED_COLUMNS };

typedef struct {
    size_t len;
    tl_pool *names;  /* a column's place is its name's id, less one */
    tl_pool *values; /* the table's own, so that they go when it does */
    tl_map places;   /* (type, field) to column */
    TL_VEC(column) columns;
} collector;

static void destroy(void *state) {
    collector *c = state;
    TL_EACH (each, &c->columns) {
        tl_unref(each->cells.at);
        tl_unref(each->is_text.at);
    }
    tl_unref(c->columns.at);
    tl_unref(c->names);
    tl_unref(c->values);
    tl_map_free(&c->places);
}

/* -1 on failure. */
static int32_t column_named(tl_ctx *ctx, collector *c, const char *name, tl_field_kind kind) {
    size_t id = tl_pool_intern(ctx, c->names, tl_str_of(name)), known = c->columns.len;
    if (id > FIXED_COLUMNS + TL_MAX_EVENT_FIELDS) {
        tl_fail(ctx, TL_BAD_TRACE, "an event has more fields than the limit of %d, among them '%s'",
                TL_MAX_EVENT_FIELDS, name);
        return -1;
    }
    if (!TL_EXTEND(ctx, &c->columns, id)) return -1;
    if (id > known) c->columns.at[id - 1].kind = kind;
    return (int32_t)id - 1;
}

static collector *collector_of(tl_import *im) {
    collector *c = tl_state(im, &tl_kernel_events_subject);
    if (!c->names && (c->names = tl_pool_new(im->ctx)) && (c->values = tl_pool_new(im->ctx))) {
        column_named(im->ctx, c, "ts", TL_FIELD_INT);
        column_named(im->ctx, c, "cpu", TL_FIELD_INT);
        column_named(im->ctx, c, "utid", TL_FIELD_INT);
    }
    return im->ctx->status == TL_OK ? c : NULL;
}

/* -1 for a field that makes no column, and on failure. */
static int32_t column_of(tl_ctx *ctx, collector *c, const tl_event_type *type, int index) {
    const tl_event_field *field = &type->fields[index];
    int32_t place = tl_map_get(&c->places, tl_map_key(type->id, index), -1);
    if (place >= 0 || field->kind == TL_FIELD_DERIVED) return place;
    tl_string_id taken = tl_pool_find(c->names, tl_str_of(field->name));
    bool clashes = taken && taken <= FIXED_COLUMNS;
    TL_AUTO char *name = tl_format(ctx, "%s%s", clashes ? "arg_" : "", field->name);
    place = name ? column_named(ctx, c, name, field->kind) : -1;
    tl_map_put(ctx, &c->places, tl_map_key(type->id, index), place);
    return place;
}

static bool fill_with_nil(tl_ctx *ctx, column *col, size_t len) {
    if (!TL_RESERVE(ctx, &col->cells, len)) return false;
    while (col->cells.len < len) col->cells.at[col->cells.len++] = TL_NIL;
    return true;
}

static void put(tl_ctx *ctx, collector *c, int32_t place, tl_field_value value) {
    column *col = &c->columns.at[place];
    if (!fill_with_nil(ctx, col, c->len)) return;
    if (value.text) {
        value.num = tl_pool_intern(ctx, c->values, (tl_str){value.text, (size_t)value.num});
        if (!TL_EXTEND(ctx, &col->is_text, c->len)) return;
    }
    if (col->is_text.len == c->len) col->is_text.at[c->len - 1] = value.text != NULL;
    col->cells.at[c->len - 1] = value.num;
}

static void collect(tl_import *im, const tl_event *ev, tl_utid emitter) {
    collector *c = collector_of(im);
    if (!c) return;
    c->len++;
    put(im->ctx, c, TS, (tl_field_value){ev->ts});
    put(im->ctx, c, CPU, (tl_field_value){ev->cpu});
    put(im->ctx, c, UTID, (tl_field_value){emitter});
    for (int i = 0; i < ev->type->field_count; i++) {
        int32_t place = column_of(im->ctx, c, ev->type, i);
        int slot = ev->type->fields[i].slot;
        if (place >= 0 && tl_event_has(ev, slot)) put(im->ctx, c, place, ev->slots[slot]);
    }
}

void tl_event_store(tl_import *im, const tl_event *ev, tl_utid emitter) {
    tl_ftrace_event_row *row = tl_import_row(im, &tl_ftrace_event_table);
    if (row) *row = (tl_ftrace_event_row){ev->ts, emitter, ev->type->name_id, ev->cpu, ev->flags};
    if (ev->type->wanted) collect(im, ev, emitter);
}

static bool is_text(const column *col, size_t row) {
    return row < col->is_text.len && col->is_text.at[row];
}

/* Turns the column's text into integers, if all of it is some. */
static bool parse_integers(const collector *c, column *col) {
    for (int writing = 0; writing <= 1; writing++) {
        for (size_t row = 0; row < col->is_text.len; row++) {
            int64_t value;
            if (!is_text(col, row)) continue;
            if (!tl_parse_integer(tl_pool_get(c->values, col->cells.at[row]), &value)) return false;
            if (writing) col->cells.at[row] = value;
        }
    }
    return true;
}

static void spell_integers(tl_ctx *ctx, collector *c, column *col) {
    for (size_t row = 0; row < col->cells.len; row++) {
        tl_cell *cell = &col->cells.at[row];
        if (*cell == TL_NIL || is_text(col, row)) continue;
        TL_AUTO char *text = col->kind == TL_FIELD_SYMBOL
                                 ? tl_format(ctx, "%#" PRIx64, (uint64_t)*cell)
                                 : tl_format(ctx, "%" PRId64, *cell);
        *cell = tl_pool_intern(ctx, c->values, tl_str_of(text));
    }
}

static tl_column *finish_column(tl_ctx *ctx, collector *c, size_t place) {
    column *col = &c->columns.at[place];
    if (!fill_with_nil(ctx, col, c->len)) return NULL;
    tl_kind kind = place == TS ? (tl_kind){TL_INT, "ts"} : (tl_kind){TL_INT};
    if (place == CPU || place == UTID) kind = (tl_kind){TL_INT, "id"};
    if (col->kind == TL_FIELD_SYMBOL) kind = (tl_kind){TL_INT, "address"};
    if (col->kind == TL_FIELD_STRING ||
        (col->is_text.len && !(col->kind == TL_FIELD_GUESS && parse_integers(c, col)))) {
        kind = (tl_kind){TL_STRING, .pool = c->values};
        spell_integers(ctx, c, col);
    }
    TL_AUTO tl_cell *cells = col->cells.at;
    col->cells.at = NULL;
    TL_AUTO tl_column *wide = tl_column_of_cells(ctx, kind, cells, c->len);
    return wide && tl_ctx_ok(ctx) ? tl_column_pack(ctx, wide) : NULL;
}

tl_table *tl_event_table(tl_import *im) {
    collector *c = collector_of(im);
    TL_AUTO tl_table *table = c ? tl_table_new(im->ctx, NULL, c->len) : NULL;
    if (!table) return NULL;
    /* An event that never fired still has its columns. */
    TL_EACH (type, &im->recording->catalog.types)
        for (int i = 0; !c->len && (*type)->wanted && i < (*type)->field_count; i++)
            column_of(im->ctx, c, *type, i);
    for (size_t place = 0; place < c->columns.len; place++) {
        const char *name = tl_pool_get(c->names, place + 1).at;
        if (!tl_table_put(im->ctx, table, name, finish_column(im->ctx, c, place))) return NULL;
    }
    return tl_ref(table);
}

static const tl_recipe recipes[] = {
    {"ftrace_event",
     "sched/sched_switch "
     "sched/sched_process_free "
     "task/task_newtask "
     "task/task_rename",
     .config = {TL_FTRACE_CONFIG("compact_sched { enabled: true }")}},
    {0},
};

tl_subject tl_kernel_events_subject = {
    .name = "kernel_events",
    .tables = TL_TABLES(&tl_ftrace_event_table),
    .recipes = recipes,
    .state_size = sizeof(collector),
    .destroy = destroy,
};
