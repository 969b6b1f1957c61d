/* How a table describes itself. Each subject declares its own, and everything else follows from
 * that: when it is built, how a window cuts it, which losses harm it, help() and the manual. */
#ifndef TL_MODEL_SCHEMA_H
#define TL_MODEL_SCHEMA_H

#include "parser/model/table.h"

typedef int32_t tl_utid;     /* one lifetime of a thread; 0 is idle */
typedef int32_t tl_upid;     /* one lifetime of a process; 0 is idle's */
typedef int32_t tl_track_id; /* a row of `track` */

typedef struct {
    const char *name;
    tl_type type;
    const char *unit, *doc;
    size_t offset, width; /* in the row's struct. No width: the row's number, or `of_track` */
    const char *of_track; /* the column of `track` that it shows, by the row's track_id */
    /* A hidden table, with this column for the same rows, which is built when the column is read.
     * Like `thread_name`, such a column is shown only if it is selected. */
    const char *kept_in;
} tl_column_def;

/* These describe the members of the struct that TL_ROW is defined as. A member that can be nil
 * holds TL_NIL, TL_NIL32, TL_NIL16 or TL_NIL8 by its width, and a string TL_NO_STRING. */
#define TL_COLUMN(member, type, unit, doc)                                                         \
    { #member, type, unit, doc, offsetof(TL_ROW, member), sizeof(((TL_ROW *)0)->member) }
#define TL_INT_COLUMN(member, unit, doc) TL_COLUMN(member, TL_INT, unit, doc)
#define TL_ID_COLUMN(member, doc) TL_COLUMN(member, TL_INT, "id", doc)
#define TL_TEXT_COLUMN(member, doc) TL_COLUMN(member, TL_STRING, "", doc)
#define TL_FLAG_COLUMN(member, doc) TL_COLUMN(member, TL_BOOL, "", doc)
#define TL_TS_COLUMN TL_INT_COLUMN(ts, "ts", "When")
#define TL_INTERVAL_COLUMNS                                                                        \
    TL_INT_COLUMN(ts, "ts", "Start"), TL_INT_COLUMN(dur, "ns", "Length; never nil or negative"),   \
        TL_FLAG_COLUMN(open, "Its end was not seen")

#define TL_LOSSY_COLUMN TL_FLAG_COLUMN(lossy, "It overlaps a gap in `loss`, and may be a phantom")

/* These are not stored. */
#define TL_ROW_NUMBER_COLUMN(name, doc)                                                            \
    { name, TL_INT, "id", doc }
#define TL_TRACK_COLUMN(name, type, unit, column, doc)                                             \
    { name, type, unit, doc, .of_track = (column) }

#define TL_LAZY_COLUMN(name, type, unit, table, doc)                                               \
    { name, type, unit, doc, .kept_in = (table) }

/* A set of tables is their names between spaces, such as "slice counter", so it has no bound and
 * any layer can name a table. NULL is the empty set. */
typedef const char *tl_table_set;
#define TL_EVERY_TABLE "*"

typedef enum {
    TL_ON_FIRST_USE,  /* by a pass of its own, unless the script is known to read it */
    TL_ONLY_IF_ASKED, /* likewise, and so costly that it is never built on a guess */
    TL_WITH_THE_LOAD, /* by the first pass: it is small, or only the scan can fill it */
} tl_building;

/* How a window cuts a table. By default, rows that have a `ts` are clipped to it, and a table
 * without that column stays whole. */
typedef struct {
    bool stays_whole;
    bool keeps_unplaced;    /* rows whose ts is nil are in every window */
    const char *carried_by; /* columns: the last reading of each such key carries into the window */
    const char *second_ts, *second_dur; /* the columns of another interval, which is clipped too */
    const char *self_dur; /* the column that is `dur` less that of the rows with this parent_id */
} tl_window_rule;

typedef struct tl_table_def {
    const char *name, *doc;
    size_t row_size;
    const tl_column_def *columns; /* up to one without a name */

    tl_building built;
    tl_table_set needs;   /* tables that the pass which builds it must build too */
    tl_table_set sources; /* tables that it is made of, so that a loss of theirs harms it */
    tl_window_rule window;

    /* Makes the table in place of a pass. `tables` has, by their index, those that it `needs`. */
    tl_table *(*derive)(tl_ctx *ctx, tl_pool *pool, tl_table *const *tables);

    /* For trace:has(). By default a table was recorded if it was offered a row, or if an event that
     * `feeds` it was recorded. */
    bool always_recorded;
    bool only_by_events; /* its rows say nothing, as they are offered only when wanted */
    bool must_be_seen;   /* what feeds it always fires, so having asked for it is not enough */
    tl_table_set recorded_with; /* it was also recorded if any of these was */
    tl_table_set rows_from;     /* it may have rows if any of these was, though it was not itself */

    bool packed;                     /* it may have millions of rows; see rows.h */
    bool ends_at_horizon;            /* its subject heeds tl_import_is_past_horizon */
    bool checked_in_every_pass;      /* what harms it is found even where it is not built */
    bool hidden;                     /* scripts do not see it as a table */
    const struct tl_table_def *args; /* the hidden table that :args() reads, if any */

    int index; /* these two are set when it is added to the schema */
    struct tl_table_def *next;
} tl_table_def;

/* A table is known by the address of its declaration. */
typedef const tl_table_def *tl_table_id;

/* The schema is every table of every subject, in their order. It is complete before main runs. */
void tl_schema_add(tl_table_def *table);
tl_table_id tl_schema_first(void);
int tl_schema_len(void);

/* The table of that name that scripts can see, or NULL. */
tl_table_id tl_schema_find(const char *name);

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declarator */
#define TL_EACH_TABLE(id) for (tl_table_id id = tl_schema_first(); id; id = id->next)
#define TL_EACH_TABLE_IN(id, set) for (tl_table_id id = NULL; (id = tl_table_set_next(set, id));)
/* NOLINTEND(bugprone-macro-parentheses) */

bool tl_table_set_is_all(tl_table_set set);
bool tl_table_set_has(tl_table_set set, tl_table_id table);
bool tl_table_sets_meet(tl_table_set one, tl_table_set other);

/* The set's next table in the schema's order: after `previous`, or its first for NULL. */
tl_table_id tl_table_set_next(tl_table_set set, tl_table_id previous);

/* Whether every name in the set is a table's. Anything else is a bug. */
bool tl_table_set_is_valid(tl_table_set set);

/* The union, which lasts as long as `pool` and the two sets. A failure gives every table. */
tl_table_set tl_table_set_union(tl_ctx *ctx, tl_pool *pool, tl_table_set one, tl_table_set other);

/* Whether any of `tables` is `source`, or is made of it. */
bool tl_tables_are_made_of(tl_table_set tables, tl_table_id source);

const tl_column_def *tl_column_def_named(tl_table_id table, const char *name);

#endif
