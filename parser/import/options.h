/* What a user may choose about a load. */
#ifndef TL_IMPORT_OPTIONS_H
#define TL_IMPORT_OPTIONS_H

#include "parser/model/schema.h"

typedef struct {
    bool strict;                 /* refuse a damaged trace instead of salvaging it */
    int threads;                 /* how many may share the work, or 0 for one on each core */
    tl_table_set wanted;         /* tables to build in the first pass, which saves another */
    const char *symfs;           /* the folder under which to look for ELF files; may be NULL */
    const char *kallsyms;        /* a copy of the recorded kernel's /proc/kallsyms; may be NULL */
    const char *const *recorded; /* tables and events that the user vouches were recorded */
    size_t recorded_len;

    /* The machine to read, of a file that may hold several; 0 is the host. */
    uint32_t machine;
    bool has_machine;          /* the user chose it, and needs no word of the others */
    const char *const *events; /* kernel events to collect in the first pass, which saves others */
    size_t events_len;

    /* If not 0, the caller means to look only at so many nanoseconds from the trace's start. The
     * first pass then stores less, and whoever does look further gets a replay. */
    int64_t horizon;

    /* Called now and then during the first load, on the caller's thread; may be NULL. */
    void (*progress)(void *arg, double share_done);
    void *progress_arg;
} tl_load_options;

#endif
