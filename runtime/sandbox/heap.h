/* The memory of a Lua state. Its small blocks come from one region for as long as that has room,
 * and all else from malloc. A short run makes some 30,000 such blocks, and malloc would spend an
 * eighth of the run on them. The region is of a fixed size, so a script cannot get past its memory
 * limit by leaving holes in it. */
#ifndef TL_SANDBOX_HEAP_H
#define TL_SANDBOX_HEAP_H

#include <stddef.h>

enum { TL_HEAP_GRAIN = 16, TL_HEAP_SIZES = 32 };

typedef struct {
    char *region;
    size_t size, used;
    void *freed[TL_HEAP_SIZES + 1]; /* lists of blocks, by their size in grains */
} tl_heap;

/* Without memory for the region, the heap has none. Closing is harmless to repeat. */
void tl_heap_open(tl_heap *heap, size_t region_size);
void tl_heap_close(tl_heap *heap);

/* A lua_Alloc, whose argument is a tl_heap. It also takes blocks that came from malloc. */
void *tl_heap_resize(void *heap, void *block, size_t old_size, size_t size);

#endif
