/* The time and memory limits of a script's Lua state.
 *
 * A limit is sticky: once one is hit, every further instruction raises, so nothing can catch it and
 * go on. A state made while another runs (one metric calling another) shares that one's limits. */
#ifndef TL_SANDBOX_LIMITS_H
#define TL_SANDBOX_LIMITS_H

#include <lua.h>

#include "parser/trace/trace.h"
#include "runtime/sandbox/heap.h"

typedef enum {
    TL_RUNNING,
    TL_STOP_TIME,
    TL_STOP_MEMORY,    /* the limit */
    TL_STOP_NO_MEMORY, /* the machine */
    TL_STOP_INTERRUPT,
} tl_stop;

typedef struct tl_limits {
    int64_t timeout;           /* ns for each run; 0 for none */
    bool interruptible;        /* Ctrl-C stops the run and not the process */
    tl_str last_out, last_err; /* what to write if the process has to be ended */

    lua_State *L;
    lua_State *volatile thread; /* the running one, once a coroutine has run */
    tl_heap heap;
    tl_budget *budget;
    struct tl_limits *outer;
    char where[LUA_IDSIZE + 24]; /* "FILE:LINE: " at which it was stopped, if that is known */

    size_t max_memory; /* as it was given */
    bool was_full;     /* that has stopped a run */
    size_t refused;    /* the size of a refused block that Lua may ask for again; else 0 */
    tl_stop refusal;   /* what that refusal means if it stands */
    size_t collect_at; /* the use of the budget at which to collect early */
    uint64_t blocks;   /* made so far */
} tl_limits;

/* Makes `L` and `budget`; `max_memory` may be 0 for none. The struct must not move afterwards.
 * Closing is harmless to repeat, and is needed after a failure too. */
bool tl_limits_open(tl_limits *limits, size_t max_memory);
void tl_limits_close(tl_limits *limits);

/* Puts the state's native operators under the limits. May raise in that state. */
void tl_limits_configure(tl_limits *limits, tl_trace *trace);

/* Bracket a run. The end says why it was stopped, whatever the script made of that. */
void tl_limits_begin(tl_limits *limits);
tl_stop tl_limits_end(tl_limits *limits);

/* In a forked worker: the runs that are under way are the parent's, so the next is outermost. */
void tl_limits_detach(void);

/* Tells the current run to stop, unless it has been told already; and whether it has. */
void tl_limits_stop(tl_stop why);
bool tl_limits_stopped(void);

/* Notes that this thread of a box is about to run. */
void tl_limits_switch(lua_State *thread);

/* When the table or Lua function at `index` was made, as a number that only grows. */
uint64_t tl_limits_birth(lua_State *L, int index);

/* Writes "FILE:LINE: " of the innermost running function that is not ours, or "". */
void tl_script_position(lua_State *L, char *out, size_t size);

#endif
