/* A program to profile: two threads that wander down a call tree of 256 functions, some paths far
 * more often than others, so that its stacks are deep and many differ, as a real program's do.
 * Its argument is the number of walks; without one it goes on for ever. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { FUNCTIONS = 256, DEEPEST = 24 };

typedef struct {
    uint64_t random, walks;
    char from[4096], to[4096];
} walker;

typedef void function(walker *w, int depth);
static function *const functions[FUNCTIONS];

static inline uint64_t next(walker *w) {
    w->random = w->random * 6364136223846793005U + 1442695040888963407U;
    return w->random >> 33;
}

static inline __attribute__((always_inline)) void visit(walker *w, int depth, unsigned self) {
    for (unsigned i = 0; i < 20 + self; i++) next(w);
    if (depth == DEEPEST) memcpy(w->to, w->from, next(w) % sizeof w->to);
    unsigned callee = next(w) % 16 ? 0 : 1 + next(w) % 2;
    if (depth < DEEPEST) functions[(self * 5 + 1 + callee * 77) % FUNCTIONS](w, depth + 1);
    next(w);
}

/* clang-format off */
#define FOUR(each, n) each(n##0) each(n##1) each(n##2) each(n##3)
#define SIXTEEN(each, n) FOUR(each, n##0) FOUR(each, n##1) FOUR(each, n##2) FOUR(each, n##3)
#define QUARTER(each, n) SIXTEEN(each, n##0) SIXTEEN(each, n##1) SIXTEEN(each, n##2) SIXTEEN(each, n##3)
#define ALL(each) QUARTER(each, 0) QUARTER(each, 1) QUARTER(each, 2) QUARTER(each, 3)
#define DEFINE(n) static void step_##n(walker *w, int depth) { visit(w, depth, __COUNTER__); }
#define LIST(n) step_##n,
ALL(DEFINE)
static function *const functions[FUNCTIONS] = {ALL(LIST)};
/* clang-format on */

static void *wander(void *arg) {
    for (walker *w = arg; w->walks; w->walks--) functions[0](w, 0);
    return NULL;
}

int main(int argc, char **argv) {
    uint64_t walks = argc > 1 ? strtoull(argv[1], NULL, 10) : UINT64_MAX;
    static walker walkers[2] = {{1}, {2}}; /* on the stack, they would not fit in a dump of it */
    walkers[0].walks = walkers[1].walks = walks;
    pthread_t other;
    if (pthread_create(&other, NULL, wander, &walkers[1]) != 0) return 1;
    wander(&walkers[0]);
    return pthread_join(other, NULL);
}
