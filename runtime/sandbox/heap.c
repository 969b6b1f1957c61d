/* Lua gives the size of each block that it frees, so the region's blocks need no header. */
#include "runtime/sandbox/heap.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void tl_heap_open(tl_heap *heap, size_t region_size) {
    *heap = (tl_heap){0};
#ifdef __SANITIZE_ADDRESS__
    (void)region_size; /* the sanitizer can only watch blocks that come from malloc */
#else
    heap->region = aligned_alloc(TL_HEAP_GRAIN, region_size);
    if (heap->region) heap->size = region_size;
#endif
}

void tl_heap_close(tl_heap *heap) {
    free(heap->region);
    *heap = (tl_heap){0};
}

static size_t grains_of(size_t size) { return (size + TL_HEAP_GRAIN - 1) / TL_HEAP_GRAIN; }

static bool is_in_region(const tl_heap *heap, const void *block) {
    return (uintptr_t)block - (uintptr_t)heap->region < heap->size;
}

static void *take(tl_heap *heap, size_t size) {
    if (size > (size_t)TL_HEAP_SIZES * TL_HEAP_GRAIN) return malloc(size);
    size_t grains = grains_of(size), bytes = grains * TL_HEAP_GRAIN;
    void **reused = heap->freed[grains];
    if (reused) {
        heap->freed[grains] = *reused;
        return reused;
    }
    if (bytes > heap->size - heap->used) return malloc(size);
    heap->used += bytes;
    return heap->region + heap->used - bytes;
}

static void give_back(tl_heap *heap, void *block, size_t size) {
    void **list = &heap->freed[grains_of(size)];
    *(void **)block = *list;
    *list = block;
}

void *tl_heap_resize(void *arg, void *block, size_t old_size, size_t size) {
    tl_heap *heap = arg;
    if (!block) return size ? take(heap, size) : NULL;
    if (!is_in_region(heap, block)) {
        if (size) return realloc(block, size);
        free(block);
        return NULL;
    }

    void *moved = NULL;
    if (size) {
        moved = take(heap, size);
        if (!moved) return NULL;
        memcpy(moved, block, size < old_size ? size : old_size);
    }
    give_back(heap, block, old_size);
    return moved;
}
