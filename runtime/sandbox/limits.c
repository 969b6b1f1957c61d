/* A counting allocator, a timer, and the hook through which both stop a script. The hook is armed
 * only when there is something to do, since an armed one halves Lua's speed. */
#include "runtime/sandbox/limits.h"

#include <lauxlib.h>
#include <signal.h>
#include <sys/time.h>

#include "runtime/bind/bind.h"
#include "runtime/sandbox/ending.h"

/* How long a stopped script has to notice. Only a loop inside Lua's C library does not. */
enum { GRACE_SECONDS = 1, INTERRUPT_GRACE_MICROS = 300000 };

enum { REGION_BYTES = 256 << 10 }; /* about what a built-in metric takes of it on a small trace */

static tl_limits *_Atomic running; /* the innermost */
static atomic_int stop;            /* a tl_stop, and the operators' cancel flag */
static volatile sig_atomic_t alarms;
static struct sigaction alarm_before, interrupt_before;

static void on_hook(lua_State *L, lua_Debug *event);

static void arm(const tl_limits *limits) {
    if (limits->L) lua_sethook(limits->L, on_hook, LUA_MASKCOUNT, 1);
    if (limits->thread) lua_sethook(limits->thread, on_hook, LUA_MASKCOUNT, 1);
}

void tl_limits_switch(lua_State *thread) {
    tl_limits *limits;
    lua_getallocf(thread, (void **)&limits);
    limits->thread = thread;
    if (tl_limits_stopped() || limits->refused) arm(limits);
}

void tl_limits_stop(tl_stop why) {
    atomic_compare_exchange_strong(&stop, &(int){TL_RUNNING}, (int)why);
    for (const tl_limits *limits = running; limits; limits = limits->outer) arm(limits);
}

bool tl_limits_stopped(void) { return stop != TL_RUNNING; }

void tl_script_position(lua_State *L, char *out, size_t size) {
    enum { MOST_LEVELS = 50 };
    *out = '\0';
    lua_Debug frame;
    for (int level = 0; !*out && level < MOST_LEVELS && lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        if (frame.currentline > 0 && !tl_str_starts(tl_str_of(frame.source), TL_STR("@tracelua/")))
            snprintf(out, size, "%s:%d: ", frame.short_src, frame.currentline);
    }
}

/* Turns a refusal that stands into a stop. */
static void settle(const tl_limits *limits) {
    if (limits->refused) tl_limits_stop(limits->refusal);
    tl_status native = tl_lua_status(limits->L);
    if (native == TL_OVER_BUDGET) tl_limits_stop(TL_STOP_MEMORY);
    if (native == TL_NO_MEMORY) tl_limits_stop(TL_STOP_NO_MEMORY);
}

/* Lua's string buffers fail without collecting first. They need twice their size, so garbage can
 * never be what refuses one if it is collected before it fills half of the room that is left. */
static void plan_collection(tl_limits *limits) {
    const tl_budget *budget = limits->budget;
    size_t room = budget->limit > budget->used ? budget->limit - budget->used : 0;
    limits->collect_at = budget->limit ? budget->used + room / 2 : SIZE_MAX;
}

static void on_hook(lua_State *L, lua_Debug *event) {
    (void)event;
    tl_limits *limits;
    lua_getallocf(L, (void **)&limits);
    lua_sethook(L, NULL, 0, 0);
    settle(limits);
    if (tl_limits_stopped()) {
        lua_sethook(L, on_hook, LUA_MASKCOUNT, 1);
        if (!*limits->where) tl_script_position(L, limits->where, sizeof limits->where);
        lua_pushliteral(L, "the script was stopped");
        lua_error(L);
    }
    if (limits->budget->used < limits->collect_at) return;
    lua_gc(L, LUA_GCCOLLECT);
    plan_collection(limits);
}

/* The budget's last resort before it refuses an operator. The hook then looks whether it did. */
static void collect_running(void *unused) {
    (void)unused;
    for (const tl_limits *limits = running; limits; limits = limits->outer) {
        lua_gc(limits->L, LUA_GCCOLLECT);
        arm(limits);
    }
}

static void *refuse(tl_limits *limits, size_t size, tl_stop why) {
    if (limits->refused) tl_limits_stop(why);
    limits->refused = size;
    limits->refusal = why;
    arm(limits);
    return NULL;
}

/* Each block follows its serial number. After a refusal Lua's core collects and asks again, so one
 * stands only if the next request is another, or is refused too. */
static void *allocate(void *arg, void *block, size_t old_size, size_t size) {
    tl_limits *limits = arg;
    tl_budget *budget = limits->budget;
    uint64_t *head = block ? (uint64_t *)block - 1 : NULL;
    old_size = block ? old_size + sizeof *head : 0;
    if (!size) {
        budget->used -= old_size;
        return tl_heap_resize(&limits->heap, head, old_size, 0);
    }

    size = TL_MIN(size, (size_t)PTRDIFF_MAX) + sizeof *head;
    size_t used = budget->used - old_size + size;
    if (size > old_size && budget->limit && used > budget->limit)
        return refuse(limits, size, TL_STOP_MEMORY);
    head = tl_heap_resize(&limits->heap, head, old_size, size);
    if (!head) return refuse(limits, size, TL_STOP_NO_MEMORY);
    if (limits->refused == size) limits->refused = 0;
    if (!block) *head = limits->blocks++;
    if ((budget->used = used) >= limits->collect_at) arm(limits);
    return head + 1;
}

uint64_t tl_limits_birth(lua_State *L, int index) {
    return ((const uint64_t *)lua_topointer(L, index))[-1];
}

bool tl_limits_open(tl_limits *limits, size_t max_memory) {
    const tl_limits *outer = running;
    tl_ctx ctx = {0};
    limits->budget = outer ? tl_ref(outer->budget) : tl_new(&ctx, sizeof *limits->budget, NULL);
    if (!limits->budget) return false;
    if (!outer) *limits->budget = (tl_budget){.limit = max_memory, .collect = collect_running};
    limits->max_memory = max_memory;
    plan_collection(limits);
    tl_heap_open(&limits->heap, REGION_BYTES);
    limits->L = lua_newstate(allocate, limits);
    return limits->L != NULL;
}

void tl_limits_close(tl_limits *limits) {
    lua_State *L = limits->L;
    limits->L = limits->thread = NULL;
    if (L) {
        lua_sethook(L, NULL, 0, 0);
        lua_close(L);
    }
    tl_heap_close(&limits->heap);
    tl_unref(limits->budget);
    limits->budget = NULL;
}

void tl_limits_configure(tl_limits *limits, tl_trace *trace) {
    tl_lua_configure(limits->L, limits->budget, &stop, trace);
}

static void on_alarm(int number) {
    (void)number;
    const tl_limits *outermost = running;
    if (!outermost) return;
    while (outermost->outer) outermost = outermost->outer;
    if (!outermost->interruptible) {
        if (alarms++) tl_ending_stuck(outermost->last_out, outermost->last_err);
    } else if (tl_limits_stopped() && !alarms++) {
        tl_ending_say(TL_STR("\nLua's own C functions cannot be stopped; "
                             "a second Ctrl-C ends the process\n"));
    }
    tl_limits_stop(TL_STOP_TIME);
}

static void set_timer(int64_t micros) {
    struct itimerval timer = {{GRACE_SECONDS, 0}, {micros / 1000000, micros % 1000000}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

/* Ends the process only once the user has been told that it would. */
static void on_interrupt(int number) {
    if (alarms) tl_ending_die(number);
    if (!tl_limits_stopped()) set_timer(INTERRUPT_GRACE_MICROS);
    tl_limits_stop(TL_STOP_INTERRUPT);
}

static void handle(int number, void (*handler)(int), struct sigaction *before) {
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, before);
}

/* The REPL goes on after it has filled its memory, and needs some for the entry that frees it. */
static void leave_room(tl_limits *limits) {
    enum { ROOM = 256 << 10 };
    tl_budget *budget = limits->budget;
    if (!limits->was_full) return;
    budget->limit = TL_MAX(limits->max_memory, budget->used + ROOM);
    limits->collect_at = 0;
    arm(limits);
}

void tl_limits_begin(tl_limits *limits) {
    limits->outer = running;
    limits->refused = 0;
    limits->where[0] = '\0';
    running = limits;
    if (limits->outer) return;
    stop = TL_RUNNING;
    alarms = 0;
    leave_room(limits);
    if (limits->timeout || limits->interruptible) handle(SIGALRM, on_alarm, &alarm_before);
    if (limits->timeout) set_timer(limits->timeout / 1000 + 1);
    if (limits->interruptible) handle(SIGINT, on_interrupt, &interrupt_before);
}

tl_stop tl_limits_end(tl_limits *limits) {
    settle(limits);
    if (!limits->outer && limits->interruptible) sigaction(SIGINT, &interrupt_before, NULL);
    if (!limits->outer && (limits->timeout || limits->interruptible)) {
        set_timer(0);
        sigaction(SIGALRM, &alarm_before, NULL);
    }
    if (stop == TL_STOP_MEMORY) limits->was_full = true;
    running = limits->outer;
    return limits->outer ? (tl_stop)stop : (tl_stop)atomic_exchange(&stop, TL_RUNNING);
}

void tl_limits_detach(void) {
    const tl_limits *outermost = running;
    while (outermost && outermost->outer) outermost = outermost->outer;
    if (outermost && outermost->interruptible) sigaction(SIGINT, &interrupt_before, NULL);
    running = NULL;
}
