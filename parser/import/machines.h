/* The machines whose data a file holds. A load reads one of them. */
#ifndef TL_IMPORT_MACHINES_H
#define TL_IMPORT_MACHINES_H

#include "parser/import/import.h"

typedef struct {
    int64_t id, packets;
    tl_string_id name, system_release;
    bool current;
} tl_machine_row;

extern tl_table_def tl_machines_table;

/* For a reader's scan: the machine's row, made if it is new. NULL on failure. A file whose reader
 * makes none is the host's. */
tl_machine_row *tl_machine_row_of(tl_import *im, uint32_t id);

/* After the scan. Fails if the machine that was asked for is not in the file; if none was asked
 * for, warns of any besides the host. */
bool tl_machines_settle(tl_import *im);

#endif
