/* Kills that no kernel event tells of: lmkd's markers, and the kernel's log. */
#ifndef TL_SUBJECTS_KERNEL_KILLS_H
#define TL_SUBJECTS_KERNEL_KILLS_H

#include "parser/import/import.h"

/* The counter `kill_one_process`. */
void tl_kill_by_counter(tl_import *im, int64_t ts, int32_t pid);

/* A slice or instant named `lmk,PID,REASON,SCORE,...`. Any other name is ignored. */
void tl_kill_by_marker(tl_import *im, int64_t ts, tl_str name, bool is_slice);

typedef struct {
    const char *kind;
    tl_utid victim;
    tl_string_id trigger, cgroup;
    int64_t rss;   /* or TL_NIL */
    int32_t score; /* or TL_NIL32 */
} tl_logged_kill;

void tl_kill_by_log(tl_import *im, int64_t ts, tl_logged_kill kill);

#endif
