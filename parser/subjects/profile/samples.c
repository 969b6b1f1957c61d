/* Rows of samples, and stacks interned by a hash of their frames. */
#include "parser/subjects/profile/samples.h"

#include <inttypes.h>

extern tl_subject tl_samples_subject;

#define CODE_PLACE                                                                                 \
    TL_INT_COLUMN(ip, "address", "The instruction; kernel addresses are negative"),                \
        TL_TEXT_COLUMN(symbol, "Its function, if resolved"), TL_TEXT_COLUMN(dso, "Its file"),      \
        TL_INT_COLUMN(offset, "address",                                                           \
                      "Its place in that file; in the kernel, its distance from `_text`"),         \
        TL_TEXT_COLUMN(                                                                            \
            location,                                                                              \
            "Its symbol; else its file and offset, as in `libc.so.6+0x2724a`; else its ip")

typedef struct {
    int64_t ts, period, ip, offset;
    tl_utid utid;
    tl_string_id event, symbol, dso, location;
    int32_t stack_id;
    int16_t cpu;
} tl_sample_row;

#define TL_ROW tl_sample_row
static const tl_column_def sample_columns[] = {
    TL_TS_COLUMN,
    TL_ID_COLUMN(cpu, "Where, if recorded"),
    TL_ID_COLUMN(utid, "The thread; nil for a dying task"),
    TL_TEXT_COLUMN(event, "What was sampled, such as `cycles`"),
    TL_INT_COLUMN(period, "", "How many of those it stands for"),
    CODE_PLACE,
    TL_ID_COLUMN(stack_id, "Its rows in `stack_frame`"),
    {0},
};
#undef TL_ROW

tl_table_def tl_sample_table = {
    .name = "sample",
    .doc = "Every perf sample, tracepoints included.",
    .row_size = sizeof(tl_sample_row),
    .columns = sample_columns,
    .needs = "stack_frame dso",
    .packed = true,
};

typedef struct {
    int64_t ip, offset;
    int32_t stack_id, depth;
    tl_string_id symbol, dso, location;
} tl_stack_frame_row;

#define TL_ROW tl_stack_frame_row
static const tl_column_def stack_frame_columns[] = {
    TL_ID_COLUMN(stack_id, "The stack"),
    TL_INT_COLUMN(depth, "", "0 is the leaf"),
    CODE_PLACE,
    {0},
};
#undef TL_ROW

tl_table_def tl_stack_frame_table = {
    .name = "stack_frame",
    .doc = "The frames of each distinct call stack.",
    .row_size = sizeof(tl_stack_frame_row),
    .columns = stack_frame_columns,
    .needs = "sample",
    .sources = "sample",
    .rows_from = "sample",
};

#define TL_ROW tl_dso_row
static const tl_column_def dso_columns[] = {
    TL_TEXT_COLUMN(dso, "Its name on the recorded machine"),
    TL_TEXT_COLUMN(build_id, "In hex, if recorded"),
    TL_TEXT_COLUMN(status,
                   "Of its symbols: `found`, `unchecked` (no build id), `stripped`, `not found`, "
                   "`another build`, `not a file` "
                   "or `no kallsyms`"),
    {0},
};
#undef TL_ROW

tl_table_def tl_dso_table = {
    .name = "dso",
    .doc = "Each mapped file that a sample or frame fell in, and whether it gave symbols.",
    .row_size = sizeof(tl_dso_row),
    .columns = dso_columns,
    .needs = "sample",
    .sources = "sample",
    .rows_from = "sample",
};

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
    if (sample->cpu != TL_NIL16) im->cpus[sample->cpu].traced = true;
    tl_sample_row *row = tl_import_row(im, &tl_sample_table);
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
    const tl_stack_frame_row *rows = tl_import_array(im, &tl_stack_frame_table);
    for (size_t i = 0; i < count; i++) {
        const tl_stack_frame_row *row = &rows[known.first_row + i];
        if (row->ip != frames[i].ip || row->offset != frames[i].offset ||
            row->symbol != frames[i].symbol || row->dso != frames[i].dso)
            return false;
    }
    return true;
}

static bool add_stack(tl_import *im, stack_set *set, const tl_frame *frames, size_t count) {
    stack added = {tl_import_len(im, &tl_stack_frame_table), count};
    for (size_t depth = 0; depth < count; depth++) {
        tl_stack_frame_row *row = tl_import_row(im, &tl_stack_frame_table);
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
    if (!count || !tl_samples_wanted(im)) return TL_NIL32;
    stack_set *set = tl_state(im, &tl_samples_subject);
    uint64_t key = hash_of(frames, count);
    for (int32_t id; (id = tl_map_get(&set->by_hash, key, -1)) >= 0; key++)
        if (is_stack(im, set->stacks.at[id], frames, count)) return id;
    int32_t id = (int32_t)set->stacks.len;
    return add_stack(im, set, frames, count) && tl_map_put(im->ctx, &set->by_hash, key, id)
               ? id
               : TL_NIL32;
}

static const tl_recipe recipes[] = {
    {"sample", .note = "samples come from perf: perf record -a -g"},
    {"stack_frame", .note = "samples come from perf: perf record -a -g"},
    {"dso", .note = "samples come from perf: perf record -a -g"},
    {0},
};

tl_subject tl_samples_subject = {
    .name = "samples",
    .tables = TL_TABLES(&tl_sample_table, &tl_stack_frame_table, &tl_dso_table),
    .recipes = recipes,
    .state_size = sizeof(stack_set),
    .destroy = destroy,
};
