/* The `sched` table. */
#ifndef TL_IMPORT_SCHED_H
#define TL_IMPORT_SCHED_H

#include "parser/import/import.h"

/* Gives the open rows their lengths, and marks the lossy ones. */
void tl_sched_finish(tl_import *im);

#endif
