/* The table of machines, and the choice among them. */
#include "parser/import/machines.h"

#include "parser/import/facts.h"

#include <inttypes.h>
#include <stdio.h>

extern tl_subject tl_machines_subject;

#define TL_ROW tl_machine_row
static const tl_column_def machine_columns[] = {
    TL_ID_COLUMN(id, "For `--machine` and `trace:machine`; 0 is the host"),
    TL_TEXT_COLUMN(name, "What it calls itself, if it says"),
    TL_TEXT_COLUMN(system_release, "Its kernel's version, if it says"),
    TL_INT_COLUMN(packets, "count", "How many of a Perfetto trace's packets are its own"),
    TL_FLAG_COLUMN(current, "The other tables are this machine's"),
    {0},
};
#undef TL_ROW

tl_table_def tl_machines_table = {
    .name = "machines",
    .doc = "The machines that the file has data of, such as a host and its virtual machines.",
    .row_size = sizeof(tl_machine_row),
    .columns = machine_columns,
    .built = TL_WITH_THE_LOAD,
    .always_recorded = true,
};

static void destroy(void *rows_by_id) { tl_map_free(rows_by_id); }

tl_machine_row *tl_machine_row_of(tl_import *im, uint32_t id) {
    tl_map *rows_by_id = tl_state(im, &tl_machines_subject);
    int32_t at = tl_map_get(rows_by_id, id, -1);
    if (at >= 0) return (tl_machine_row *)tl_import_array(im, &tl_machines_table) + at;
    at = (int32_t)tl_import_len(im, &tl_machines_table);
    tl_machine_row *row = tl_import_row(im, &tl_machines_table);
    if (!row) return NULL;
    *row = (tl_machine_row){id, .current = id == im->first->machine};
    return tl_map_put(im->ctx, rows_by_id, id, at) ? row : NULL;
}

enum { MOST_LISTED = 8, LIST_SIZE = MOST_LISTED * 12 + 8 };

/* The first few ids, as "0, 7". */
static void list_ids(const tl_import *im, bool with_host, char text[LIST_SIZE]) {
    const tl_machine_row *rows = tl_import_array(im, &tl_machines_table);
    int len = 0, listed = 0;
    text[0] = '\0';
    for (size_t i = 0; i < tl_import_len(im, &tl_machines_table); i++) {
        if (!rows[i].id && !with_host) continue;
        if (listed == MOST_LISTED) {
            snprintf(text + len, LIST_SIZE - len, ", ...");
            return;
        }
        len +=
            snprintf(text + len, LIST_SIZE - len, "%s%" PRId64, listed++ ? ", " : "", rows[i].id);
    }
}

bool tl_machines_settle(tl_import *im) {
    if (!tl_import_len(im, &tl_machines_table)) {
        tl_machine_row *host = tl_machine_row_of(im, 0);
        if (!host) return false;
        host->packets = TL_NIL;
    }
    char ids[LIST_SIZE];
    uint32_t asked = im->first->machine;
    if (asked && tl_map_get(tl_state(im, &tl_machines_subject), asked, -1) < 0) {
        list_ids(im, true, ids);
        return tl_fail(im->ctx, TL_BAD_TRACE, "it has no machine %" PRIu32 "; choose from %s",
                       asked, ids);
    }
    list_ids(im, false, ids);
    if (!im->first->has_machine && ids[0])
        tl_note(im,
                "the tables are the host's alone, and the trace has other machines (%s); pick one "
                "with --machine ID",
                ids);
    return tl_ctx_ok(im->ctx);
}

static const tl_recipe recipes[] = {
    {"machines"},
    {0},
};

tl_subject tl_machines_subject = {
    .name = "machines",
    .tables = TL_TABLES(&tl_machines_table),
    .recipes = recipes,
    .state_size = sizeof(tl_map),
    .destroy = destroy,
};
