/* Rows of samples, and stacks interned by a hash of their frames. */
#include "parser/subjects/profile/samples.h"

#include <inttypes.h>

/* A stack's frames are kept only as its rows of `stack_frame`. */
typedef struct {
    size_t first_row, count;
} stack;

typedef struct {
    TL_VEC(stack) stacks;
    tl_map by_hash; /* stacks of one hash take the keys that follow it */
} stack_set;

static void destroy(void *state) {
    stack_set *set = state;
    tl_unref(set->stacks.at);
    tl_map_free(&set->by_hash);
}

static const tl_module module = {sizeof(stack_set), NULL, destroy};

static tl_string_id location_without_symbol(tl_import *im, const tl_frame *frame) {
    if (!frame->dso && frame->ip == TL_NIL) return tl_import_text(im, TL_STR("[unknown]"));
    if (!frame->dso) return tl_import_format(im, "0x%" PRIx64, frame->ip);
    const char *path = tl_pool_get(im->recording->pool, frame->dso).at, *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    return frame->offset == TL_NIL ? tl_import_text(im, tl_str_of(name))
                                   : tl_import_format(im, "%s+0x%" PRIx64, name, frame->offset);
}

tl_frame tl_frame_of(tl_import *im, int64_t ip, tl_string_id symbol, tl_string_id dso,
                     int64_t offset) {
    tl_frame frame = {ip, offset, symbol, dso, symbol};
    if (!symbol) frame.location = location_without_symbol(im, &frame);
    return frame;
}

void tl_sample_add(tl_import *im, const tl_sample *sample) {
    tl_import_reach(im, sample->ts);
    if (sample->cpu != TL_NIL16) im->cpus[sample->cpu].sampled = true;
    tl_sample_row *row = tl_import_row(im, TL_TABLE_SAMPLE);
    if (!row) return;
    *row = (tl_sample_row){.ts = sample->ts,
                           .period = sample->period,
                           .ip = sample->leaf.ip,
                           .offset = sample->leaf.offset,
                           .utid = sample->utid,
                           .event = sample->event,
                           .symbol = sample->leaf.symbol,
                           .dso = sample->leaf.dso,
                           .location = sample->leaf.location,
                           .stack_id = sample->stack_id,
                           .cpu = sample->cpu};
}

static uint64_t hash_of(const tl_frame *frames, size_t count) {
    uint64_t hash = 0;
    for (const tl_frame *frame = frames; frame < frames + count; frame++) {
        uint64_t place = tl_hash_int(tl_map_key(frame->location, frame->dso)) + frame->offset;
        hash = tl_hash_int(hash + tl_hash_int(place) + (uint64_t)frame->ip);
    }
    return hash;
}

static bool is_stack(const tl_import *im, stack known, const tl_frame *frames, size_t count) {
    if (known.count != count) return false;
    const tl_stack_frame_row *rows = im->rows[TL_TABLE_STACK_FRAME].at;
    for (size_t i = 0; i < count; i++) {
        const tl_stack_frame_row *row = &rows[known.first_row + i];
        if (row->ip != frames[i].ip || row->offset != frames[i].offset ||
            row->symbol != frames[i].symbol || row->dso != frames[i].dso)
            return false;
    }
    return true;
}

static bool add_stack(tl_import *im, stack_set *set, const tl_frame *frames, size_t count) {
    stack added = {im->rows[TL_TABLE_STACK_FRAME].len, count};
    for (size_t depth = 0; depth < count; depth++) {
        tl_stack_frame_row *row = tl_import_row(im, TL_TABLE_STACK_FRAME);
        if (!row) return false;
        *row = (tl_stack_frame_row){.ip = frames[depth].ip,
                                    .offset = frames[depth].offset,
                                    .stack_id = (int32_t)set->stacks.len,
                                    .depth = (int32_t)depth,
                                    .symbol = frames[depth].symbol,
                                    .dso = frames[depth].dso,
                                    .location = frames[depth].location};
    }
    return TL_PUSH(im->ctx, &set->stacks, added);
}

int32_t tl_stack_intern(tl_import *im, const tl_frame *frames, size_t count) {
    stack_set *set = count && tl_samples_wanted(im) ? tl_import_state(im, &module) : NULL;
    if (!set) return TL_NIL32;
    uint64_t key = hash_of(frames, count);
    for (int32_t id; (id = tl_map_get(&set->by_hash, key, -1)) >= 0; key++)
        if (is_stack(im, set->stacks.at[id], frames, count)) return id;
    int32_t id = (int32_t)set->stacks.len;
    return add_stack(im, set, frames, count) && tl_map_put(im->ctx, &set->by_hash, key, id)
               ? id
               : TL_NIL32;
}
