/* Address spaces: which mapping covers an address of a process. A new mapping hides what lay under
 * it. A fork takes constant time and every other operation logarithmic time. */
#ifndef TL_SYMBOLS_SPACES_H
#define TL_SYMBOLS_SPACES_H

#include "parser/base/map.h"
#include "parser/base/vec.h"

typedef struct {
    int32_t root;      /* 0 while nothing is mapped */
    int32_t own_nodes; /* nodes from this one on are shared with no other space */
    uint64_t version;  /* spaces of one version have the same mappings; 0 if it has none */
} tl_space;

/* A zeroed one is empty. */
typedef struct {
    TL_VEC(struct tl_space_node) nodes;
    TL_VEC(tl_space) spaces;
    tl_map by_pid;
    uint64_t last_version;
} tl_spaces;

enum { TL_UNMAPPED = -1 };

/* Makes [start, end) lead to `mapping`, a number of the caller's. */
void tl_spaces_map(tl_ctx *ctx, tl_spaces *spaces, int32_t pid, uint64_t start, uint64_t end,
                   int32_t mapping);

/* Begins a new process `pid`, which has the mappings of `parent`, or none. */
void tl_spaces_fork(tl_ctx *ctx, tl_spaces *spaces, int32_t pid, int32_t parent);
void tl_spaces_clear(tl_ctx *ctx, tl_spaces *spaces, int32_t pid);

/* A process's space, good until the next change. */
tl_space tl_space_of(const tl_spaces *spaces, int32_t pid);

/* The mapping that covers an address, or TL_UNMAPPED. */
int32_t tl_space_find(const tl_spaces *spaces, tl_space space, uint64_t address);

void tl_spaces_free(tl_spaces *spaces);

#endif
