/* The traces in a zip or tar archive.
 *
 * ARCHIVE/LABEL stands for one of them. Its *label* is its name, less anything that could lead
 * elsewhere or be another's. Since ARCHIVE is a file, no such path can be opened. */
#ifndef TL_LOAD_ARCHIVES_H
#define TL_LOAD_ARCHIVES_H

#include "parser/load/members.h"

typedef struct {
    const char *label;
    size_t position; /* among all of the archive's entries */
    tl_member_rank rank;
} tl_archived_trace;

/* Reference-counted. */
typedef struct {
    tl_input *input;                  /* freed of any compression around it */
    int layers;                       /* of compression, around the archive and of its members */
    TL_VEC(tl_archived_trace) traces; /* by their labels */
    TL_VEC(tl_archived_trace) others; /* of a lower rank, which are read only if they are named */
    tl_pool *labels;
    char *refusal; /* why its largest other member is no trace; may be NULL */

    /* Damage that is not to one trace's own bytes; either may be NULL. The second may have cost
     * other traces, and is reported with the last. */
    char *harms_all, *harms_rest;
} tl_archive;

/* The archive in a regular file, if that is one, and else NULL without a failure. It is kept for
 * the loads of its traces, in this process and its forks, since compression around it would have to
 * be undone for each. */
tl_archive *tl_archive_keep(tl_ctx *ctx, const char *path);

/* The bytes of the trace at `path`: a file or a member of an archive, perhaps compressed, or an
 * archive of one trace. */
tl_input *tl_open_trace(tl_import *im, const char *path);

#endif
