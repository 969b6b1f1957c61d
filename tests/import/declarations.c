/* Prints each slip in the subjects' declarations that the compiler cannot see, and then a count of
 * what it checked. tests/import/subject_spec.lua runs it. */
#include "parser/packets/payloads.h"

#include <stdio.h>

static void check_set(const char *owner, tl_table_set set) {
    if (!tl_table_set_is_valid(set)) printf("%s names an unknown table in \"%s\"\n", owner, set);
}

static void check_column(tl_table_id table, tl_str name) {
    for (const tl_column_def *column = table->columns; column->name; column++)
        if (tl_str_equal(name, tl_str_of(column->name))) return;
    printf("%s has no column %.*s for its window\n", table->name, TL_STR_ARGS(name));
}

static void check_table(tl_table_id table) {
    check_set(table->name, table->needs);
    check_set(table->name, table->sources);
    check_set(table->name, table->recorded_with);
    check_set(table->name, table->rows_from);
    const tl_window_rule *rule = &table->window;
    const char *lists[] = {rule->carried_by, rule->second_ts, rule->second_dur, rule->self_dur};
    for (size_t i = 0; i < TL_COUNT(lists); i++)
        for (tl_str rest = tl_str_of(lists[i]); rest.len;)
            check_column(table, tl_str_cut(&rest, ' '));
    if (!table->hidden && tl_schema_find(table->name) != table)
        printf("two tables are named %s\n", table->name);
}

static void check_event(const tl_event_def *event) {
    check_set(event->name, event->feeds);
    check_set(event->name, event->only_for);
    if (!event->matches && tl_event_def_named(event->name) != event)
        printf("%s has two handlers\n", event->name);
}

int main(void) {
    TL_EACH_TABLE (table) check_table(table);
    TL_EACH_SUBJECT (subject) {
        for (const tl_event_def *event = subject->events; event && event->name; event++)
            check_event(event);
        for (const tl_payload_def *packet = subject->packets; packet && packet->number; packet++)
            check_set(subject->name, packet->feeds);
    }
    printf("checked %d subjects\n", tl_subjects_len());
    return 0;
}
