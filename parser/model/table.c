/* Making tables, and views of their rows. */
#include "parser/model/table.h"

#include "parser/base/map.h"

static void destroy(void *block) {
    tl_table *table = block;
    TL_EACH (field, &table->fields) {
        tl_unref(field->name);
        tl_unref(field->column);
    }
    tl_unref(table->fields.at);
    tl_unref(table->trace);
    tl_unref(table->source_rows);
}

tl_table *tl_table_new(tl_ctx *ctx, tl_trace *trace, size_t len) {
    tl_table *table = tl_new(ctx, sizeof *table, destroy);
    if (table) *table = (tl_table){.len = len, .trace = tl_ref(trace)};
    return table;
}

static tl_field *find(const tl_table *table, const char *name) {
    TL_EACH (field, &table->fields)
        if (strcmp(field->name, name) == 0) return field;
    return NULL;
}

tl_column *tl_table_column(const tl_table *table, const char *name) {
    const tl_field *field = find(table, name);
    return field ? field->column : NULL;
}

/* Takes over the reference to `column`, and shares `name`. */
static bool append(tl_ctx *ctx, tl_table *table, char *name, tl_column *column) {
    if (name && column && TL_PUSH(ctx, &table->fields, (tl_field){tl_ref(name), column}))
        return true;
    tl_unref(column);
    return false;
}

bool tl_table_put(tl_ctx *ctx, tl_table *table, const char *name, tl_column *column) {
    if (!column) return false;
    tl_field *field = find(table, name);
    if (!field) {
        TL_AUTO char *copy = tl_format(ctx, "%s", name);
        return append(ctx, table, copy, column);
    }
    tl_unref(field->column);
    field->column = column;
    return true;
}

tl_table *tl_table_copy(tl_ctx *ctx, const tl_table *table) {
    TL_AUTO tl_table *copy = tl_table_new(ctx, table->trace, table->len);
    if (!copy) return NULL;
    copy->source = table->source;
    copy->source_rows = tl_ref(table->source_rows);
    TL_EACH (field, &table->fields)
        if (!append(ctx, copy, field->name, tl_ref(field->column))) return NULL;
    return tl_ref(copy);
}

/* A view of a view would grow deeper with each operator, so their indexes are composed instead.
 * Columns that shared an index share the composed one. An index that is itself a packed column,
 * as `track_id` is for a slice's `kind`, is taken like one, which costs nothing unless it is read.
 */
typedef struct {
    tl_column *rows;
    tl_map places; /* from an index's address to its place in `composed` */
    TL_VEC(tl_column *) composed;
} taking;

static tl_column *take_column(tl_ctx *ctx, taking *take, tl_column *column);

static bool is_packed_or_view_of_one(const tl_column *column) {
    return column->chunks || (column->base && column->base->chunks && !column->index->base);
}

static tl_column *composed_index(tl_ctx *ctx, taking *take, tl_column *index) {
    int32_t place = tl_map_get(&take->places, (uintptr_t)index, -1);
    if (place >= 0) return take->composed.at[place];
    TL_AUTO tl_column *both = is_packed_or_view_of_one(index)
                                  ? take_column(ctx, take, index)
                                  : tl_column_compose(ctx, index, take->rows);
    if (!both || !TL_PUSH(ctx, &take->composed, both)) return NULL;
    tl_ref(both);
    place = (int32_t)take->composed.len - 1;
    return tl_map_put(ctx, &take->places, (uintptr_t)index, place) ? both : NULL;
}

static tl_column *take_column(tl_ctx *ctx, taking *take, tl_column *column) {
    if (!column->base) return tl_column_view(ctx, column, take->rows);
    tl_column *index = composed_index(ctx, take, column->index);
    tl_column *view = index ? tl_column_view(ctx, column->base, index) : NULL;
    if (view) memcpy(view->kind.unit, column->kind.unit, sizeof view->kind.unit);
    return view;
}

static bool take_columns(tl_ctx *ctx, taking *take, const tl_table *table, tl_table *view) {
    TL_EACH (field, &table->fields)
        if (!append(ctx, view, field->name, take_column(ctx, take, field->column))) return false;
    if (!table->source_rows) return true;
    view->source = table->source;
    view->source_rows = take_column(ctx, take, table->source_rows);
    return view->source_rows != NULL;
}

tl_table *tl_table_take(tl_ctx *ctx, const tl_table *table, tl_column *rows) {
    TL_AUTO tl_table *view = tl_table_new(ctx, table->trace, rows->len);
    taking take = {.rows = rows};
    bool ok = view && take_columns(ctx, &take, table, view);
    TL_EACH (index, &take.composed) tl_unref(*index);
    tl_unref(take.composed.at);
    tl_map_free(&take.places);
    return ok ? tl_ref(view) : NULL;
}
