/* Debug information is slow to read, so the pass only notes where each frame is to be looked up.
 * These tables are made from that when a script first reads one. */
#include "parser/subjects/profile/lines.h"

#include "parser/base/platform.h"
#include "parser/subjects/profile/samples.h"
#include "parser/symbols/demangle.h"
#include "parser/symbols/lines.h"

#include <assert.h>

extern tl_subject tl_lines_subject;

/* What debug information says of a frame, at one level of inlining. */
typedef struct {
    tl_string_id function; /* if it is inlined */
    tl_string_id file;
    int32_t line;
} level;

typedef struct {
    int32_t first, count; /* in `levels` */
} answer;

typedef struct {
    tl_ctx *ctx;
    tl_pool *pool;
    const tl_frame_row *frames;
    size_t frame_count;

    const int32_t *asked; /* the frames whose addresses are being looked up */
    TL_VEC(level) levels;
    answer *answers; /* by frame */

    tl_map function_by_name; /* by location and dso; AMBIGUOUS if they have several */
    int32_t function_count;
} builder;

enum { UNKNOWN = -1, AMBIGUOUS = -2 };

static tl_string_id file_of(const builder *b, const tl_source_place *place) {
    if (!place->folder) return tl_pool_intern(b->ctx, b->pool, tl_str_of(place->file));
    TL_AUTO char *path = tl_format(b->ctx, "%s/%s", place->folder, place->file);
    return tl_pool_intern(b->ctx, b->pool, tl_str_of(path));
}

static void keep_places(void *arg, size_t index, const tl_source_place *places, size_t count) {
    builder *b = arg;
    if (!TL_RESERVE(b->ctx, &b->levels, b->levels.len + count)) return;
    b->answers[b->asked[index]] = (answer){(int32_t)b->levels.len, (int32_t)count};
    for (const tl_source_place *place = places; place < places + count; place++) {
        level found = {.file = file_of(b, place), .line = place->line > 0 ? place->line : TL_NIL32};
        tl_demangled room;
        if (place->function)
            found.function = tl_pool_intern(b->ctx, b->pool, tl_demangle(place->function, &room));
        b->levels.at[b->levels.len++] = found;
    }
}

static int by_file_and_address(const void *left, const void *right, void *frames) {
    const tl_frame_row *a = (const tl_frame_row *)frames + *(const int32_t *)left;
    const tl_frame_row *b = (const tl_frame_row *)frames + *(const int32_t *)right;
    if (a->debug_file != b->debug_file) return a->debug_file < b->debug_file ? -1 : 1;
    if (a->address != b->address) return a->address < b->address ? -1 : 1;
    return a->code_id < b->code_id ? -1 : 1;
}

static void look_up_frames(builder *b) {
    TL_AUTO int32_t *order = tl_array(b->ctx, b->frame_count, sizeof *order);
    TL_AUTO uint64_t *addresses = tl_array(b->ctx, b->frame_count, sizeof *addresses);
    if (!order || !addresses) return;
    size_t count = 0;
    for (size_t id = 0; id < b->frame_count; id++)
        if (b->frames[id].debug_file) order[count++] = (int32_t)id;
    tl_platform_sort(order, count, sizeof *order, by_file_and_address, (void *)b->frames);

    for (size_t first = 0, end = 0; first < count && tl_ctx_ok(b->ctx); first = end) {
        const tl_frame_row *frame = &b->frames[order[first]];
        for (; end < count && b->frames[order[end]].debug_file == frame->debug_file; end++)
            addresses[end] = b->frames[order[end]].address;
        b->asked = order + first;
        tl_lines_look_up(b->ctx, tl_pool_get(b->pool, frame->debug_file).at, frame->debug_version,
                         addresses + first, end - first, keep_places, b);
    }
}

static void list_functions(builder *b) {
    for (size_t i = 0; i < b->frame_count; i++) {
        const tl_frame_row *frame = &b->frames[i];
        b->function_count = TL_MAX(b->function_count, frame->function_id + 1);
        if (!frame->symbol) continue;
        uint64_t name = tl_map_key(frame->symbol, frame->dso);
        int32_t known = tl_map_get(&b->function_by_name, name, frame->function_id);
        tl_map_put(b->ctx, &b->function_by_name, name,
                   known == frame->function_id ? known : AMBIGUOUS);
    }
}

/* An inlined call counts as the function of its name in that file, if there is just one. */
static int32_t inlined_function(builder *b, tl_string_id symbol, tl_string_id dso) {
    uint64_t name = tl_map_key(symbol, dso);
    int32_t id = tl_map_get(&b->function_by_name, name, UNKNOWN);
    if (id >= 0) return id;
    tl_map_put(b->ctx, &b->function_by_name, name, b->function_count);
    return b->function_count++;
}

static void add_rows(builder *b, tl_rows *rows, const tl_frame_row *frame) {
    answer found = b->answers[frame->code_id];
    for (int32_t depth = 0; depth < TL_MAX(found.count, 1); depth++) {
        tl_frame_row *row = tl_rows_append(b->ctx, rows);
        if (!row) return;
        *row = *frame;
        row->depth = depth;
        if (!found.count) return;
        assert(b->levels.at);
        level at = b->levels.at[found.first + depth];
        row->file = at.file;
        row->line = at.line;
        if (!at.function) continue;
        row->inlined = true;
        row->symbol = row->location = at.function;
        row->function_id = inlined_function(b, at.function, frame->dso);
    }
}

static tl_table *derive_source_lines(tl_ctx *ctx, tl_pool *pool, tl_table *const *tables) {
    const tl_table *code = tables[tl_code_table.index];
    TL_AUTO answer *answers = tl_zeros(ctx, code->len, sizeof *answers);
    if (!answers) return NULL;
    builder b = {ctx, pool, tl_frame_rows(code), code->len, .answers = answers};
    look_up_frames(&b);
    list_functions(&b);
    tl_rows rows = tl_rows_of(&tl_source_line_table);
    for (size_t id = 0; id < code->len && tl_ctx_ok(ctx); id++) add_rows(&b, &rows, &b.frames[id]);
    tl_table *table = tl_ctx_ok(ctx) ? tl_rows_table(ctx, &rows, pool, NULL) : NULL;
    tl_rows_free(&rows);
    tl_unref(b.levels.at);
    tl_map_free(&b.function_by_name);
    return table;
}

#define TL_ROW tl_frame_row
static const tl_column_def source_line_columns[] = {
    TL_ID_COLUMN(code_id, "The place in code, as in `sample` and `call_frame`"),
    TL_INT_COLUMN(depth, "", "0 is the innermost call"),
    TL_CODE_COLUMNS,
    TL_SOURCE_COLUMNS,
    TL_FUNCTION_COLUMN,
    {0},
};

static const tl_column_def sample_line_columns[] = {
    TL_TEXT_COLUMN(file, ""), TL_INT_COLUMN(line, "", ""), {0}};
#undef TL_ROW

tl_table_def tl_source_line_table = {
    .name = "source_line",
    .doc = "Each place in code that a sample or frame is at: a row for every call that was inlined "
           "there, and one for the function that holds them.",
    .row_size = sizeof(tl_frame_row),
    .columns = source_line_columns,
    .built = TL_ONLY_IF_ASKED,
    .derive = derive_source_lines,
    .needs = "code",
    .sources = "sample",
    .recorded_with = "sample stack_frame",
};

int32_t *tl_first_source_lines(tl_ctx *ctx, tl_table *const *tables) {
    const tl_table *lines = tables[tl_source_line_table.index];
    const tl_frame_row *rows = tl_frame_rows(lines);
    size_t frame_count = tables[tl_code_table.index]->len;
    int32_t *first = tl_array(ctx, frame_count + 1, sizeof *first);
    if (!first) return NULL;
    for (size_t row = 0; row < lines->len; row++)
        if (rows[row].depth == 0) first[rows[row].code_id] = (int32_t)row;
    first[frame_count] = (int32_t)lines->len;
    return first;
}

static tl_table *derive_sample_lines(tl_ctx *ctx, tl_pool *pool, tl_table *const *tables) {
    (void)pool;
    TL_AUTO int32_t *first = tl_first_source_lines(ctx, tables);
    if (!first) return NULL;
    TL_AUTO tl_column *of_frame = tl_column_of_rows(ctx, first, tables[tl_code_table.index]->len);
    if (!of_frame) return NULL;
    TL_AUTO tl_column *of_sample =
        tl_column_view(ctx, of_frame, tl_table_column(tables[tl_sample_table.index], "code_id"));
    return of_sample ? tl_table_take(ctx, tables[tl_source_line_table.index], of_sample) : NULL;
}

static tl_table_def sample_line_table = {
    .name = "sample_line",
    .doc = "The innermost source line of each row of `sample`.",
    .row_size = sizeof(tl_frame_row),
    .columns = sample_line_columns,
    .built = TL_ONLY_IF_ASKED,
    .derive = derive_sample_lines,
    .needs = "sample code source_line",
    .rows_from = "sample",
    .hidden = true,
};

static const tl_recipe recipes[] = {
    {"source_line", TL_SAMPLING,
     .note = "lines come from the programs' debug information: build them with -g"},
    {0},
};

tl_subject tl_lines_subject = {
    .name = "lines",
    .tables = TL_TABLES(&tl_source_line_table, &sample_line_table),
    .recipes = recipes,
};
