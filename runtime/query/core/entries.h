/* Reading tables of entries: args, metadata and perf's accounting. */
#ifndef TL_QUERY_ENTRIES_H
#define TL_QUERY_ENTRIES_H

#include "runtime/query/core/value.h"

/* Borrowed from the table. */
typedef struct {
    const tl_column *owner, *key, *integer, *real, *text;
} tl_entries;

static inline tl_entries tl_entries_of(const tl_table *table) {
    return (tl_entries){tl_table_column(table, "owner"), tl_table_column(table, "key"),
                        tl_table_column(table, "integer"), tl_table_column(table, "real"),
                        tl_table_column(table, "text")};
}

static inline tl_value tl_value_at(const tl_column *column, tl_cell row) {
    return tl_value_of(&column->kind, tl_column_get(column, row));
}

/* Nil for a row that does not exist. */
static inline tl_value tl_entries_value(const tl_entries *entries, tl_cell row) {
    tl_value value = tl_value_at(entries->text, row);
    if (value.type == TL_NONE) value = tl_value_at(entries->integer, row);
    return value.type == TL_NONE ? tl_value_at(entries->real, row) : value;
}

#endif
