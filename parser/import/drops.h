/* Input that was skipped to some table's harm, gathered into rows of `loss`. */
#ifndef TL_IMPORT_DROPS_H
#define TL_IMPORT_DROPS_H

#include "parser/import/facts.h"

/* `ts` may be TL_NIL. */
void tl_drops_add(tl_import *im, int64_t ts, int64_t count, tl_harm harm);

/* Gives the recording the rows of what was dropped since the last call. */
void tl_drops_finish(tl_import *im);

#endif
