/* The list of tables, and sets of them. */
#include "parser/model/schema.h"

static tl_table_def *first, *last;

void tl_schema_add(tl_table_def *table) {
    if (last) {
        table->index = last->index + 1;
        last->next = table;
    } else {
        first = table;
    }
    last = table;
}

tl_table_id tl_schema_first(void) { return first; }

int tl_schema_len(void) { return last ? last->index + 1 : 0; }

tl_table_id tl_schema_find(const char *name) {
    TL_EACH_TABLE (table)
        if (!table->hidden && strcmp(table->name, name) == 0) return table;
    return NULL;
}

bool tl_table_set_is_all(tl_table_set set) { return set && set[0] == '*'; }

static bool has_name(tl_table_set set, tl_str name) {
    for (tl_str rest = tl_str_of(set); rest.len;)
        if (tl_str_equal(tl_str_cut(&rest, ' '), name)) return true;
    return false;
}

bool tl_table_set_has(tl_table_set set, tl_table_id table) {
    return tl_table_set_is_all(set) || has_name(set, tl_str_of(table->name));
}

bool tl_table_sets_meet(tl_table_set one, tl_table_set other) {
    if (!one || !other) return false;
    if (tl_table_set_is_all(one) || tl_table_set_is_all(other)) return true;
    for (tl_str rest = tl_str_of(one); rest.len;)
        if (has_name(other, tl_str_cut(&rest, ' '))) return true;
    return false;
}

tl_table_id tl_table_set_next(tl_table_set set, tl_table_id previous) {
    if (!set) return NULL;
    tl_table_id table = previous ? previous->next : first;
    while (table && !tl_table_set_has(set, table)) table = table->next;
    return table;
}

bool tl_table_set_is_valid(tl_table_set set) {
    if (tl_table_set_is_all(set)) return true;
    for (tl_str rest = tl_str_of(set); rest.len;) {
        tl_str name = tl_str_cut(&rest, ' ');
        tl_table_id table = first;
        while (table && !tl_str_equal(tl_str_of(table->name), name)) table = table->next;
        if (!table) return false;
    }
    return true;
}

static bool covers(tl_table_set set, tl_table_set part) {
    if (set == part || tl_table_set_is_all(set)) return true;
    for (tl_str rest = tl_str_of(part); rest.len;)
        if (!has_name(set, tl_str_cut(&rest, ' '))) return false;
    return true;
}

tl_table_set tl_table_set_union(tl_ctx *ctx, tl_pool *pool, tl_table_set one, tl_table_set other) {
    if (covers(one, other)) return one;
    if (covers(other, one)) return other;
    TL_AUTO char *names = tl_array(ctx, strlen(one) + strlen(other) + 2, 1);
    if (!names) return TL_EVERY_TABLE;
    size_t len = 0;
    TL_EACH_TABLE (table) {
        if (!tl_table_set_has(one, table) && !tl_table_set_has(other, table)) continue;
        if (len) names[len++] = ' ';
        len = (size_t)(stpcpy(names + len, table->name) - names);
    }
    tl_string_id id = tl_pool_intern(ctx, pool, (tl_str){names, len});
    return id ? tl_pool_get(pool, id).at : TL_EVERY_TABLE;
}

bool tl_tables_are_made_of(tl_table_set tables, tl_table_id source) {
    if (tl_table_set_has(tables, source)) return true;
    TL_EACH_TABLE_IN (table, tables)
        if (tl_tables_are_made_of(table->sources, source)) return true;
    return false;
}

const tl_column_def *tl_column_def_named(tl_table_id table, const char *name) {
    for (const tl_column_def *column = table->columns; column->name; column++)
        if (strcmp(column->name, name) == 0) return column;
    return NULL;
}
