/* Input that was skipped to some table's harm, gathered into rows of `loss`.
 *
 * A pass meets only the drops of the code that it runs: those of the tables that it builds, and all
 * of them if it has tracks. So the recording keeps the fullest count of each that any pass gave. */
#ifndef TL_IMPORT_DROPS_H
#define TL_IMPORT_DROPS_H

#include "parser/import/facts.h"

/* `ts` may be TL_NIL. A count of 0 only stretches the time of earlier drops of that harm. */
void tl_drops_add(tl_import *im, int64_t ts, int64_t count, tl_harm harm);

/* Makes rows of `loss` of the drops so far. This is for what no later pass will meet again. */
void tl_drops_to_loss(tl_import *im);

/* Leaves the drops of a finished pass with the recording. */
void tl_drops_finish(tl_import *im);

/* The first pass's losses, and then the drops that the passes so far have met. */
tl_table *tl_known_loss(tl_ctx *ctx, tl_recording *recording, int64_t start_ts, int64_t end_ts);

#endif
