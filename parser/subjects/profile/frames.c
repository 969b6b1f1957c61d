/* Interning frames, and naming them after the pass. */
#include "parser/subjects/profile/frames.h"

#include "parser/subjects/profile/mappings.h"
#include "parser/symbols/demangle.h"

#include <inttypes.h>

extern tl_subject tl_code_subject;

static const tl_column_def no_columns[] = {{0}};

tl_table_def tl_stack_table = {
    .name = "stack",
    .doc = "Stands for the numbering of frames and stacks.",
    .row_size = 1,
    .columns = no_columns,
    .built = TL_ONLY_IF_ASKED,
    .hidden = true,
};

#define TL_ROW tl_frame_row
static const tl_column_def named_columns[] = {TL_CODE_COLUMNS, TL_FUNCTION_COLUMN, {0}};
#undef TL_ROW

static const tl_table_def named_table = {.row_size = sizeof(tl_frame_row),
                                         .columns = named_columns};

/* These two are interned as bytes, so they have no padding. */
typedef struct {
    int64_t ip, offset, start;
    tl_string_id symbol, dso, source;
    int32_t line, file;
    int16_t inlined, is_return;
} frame_key;

typedef struct {
    int64_t start;
    tl_string_id location, dso;
} function_key;

typedef struct {
    tl_pool *frames, *functions; /* an id is that of its key, less one */
    tl_map function_by_name;     /* the first of each location and dso */
    tl_map demangled;            /* from where a mangled name is in memory to its string */
    tl_rows named;
} code;

static void begin(tl_import *im, void *state) {
    code *c = state;
    c->frames = tl_pool_new(im->ctx);
    c->functions = tl_pool_new(im->ctx);
    c->named = tl_rows_of(&named_table);
}

static void destroy(void *state) {
    code *c = state;
    tl_unref(c->frames);
    tl_unref(c->functions);
    tl_map_free(&c->function_by_name);
    tl_map_free(&c->demangled);
    tl_rows_free(&c->named);
}

static int32_t intern(tl_import *im, tl_pool *pool, const void *key, size_t size) {
    tl_string_id id = tl_pool_intern(im->ctx, pool, (tl_str){key, size});
    return id == TL_NO_STRING ? TL_NIL32 : id - 1;
}

tl_frame_id tl_frame_named(tl_import *im, tl_frame frame) {
    const code *c = tl_state(im, &tl_code_subject);
    frame_key key = {.ip = frame.ip,
                     .offset = frame.offset,
                     .start = frame.start,
                     .symbol = frame.symbol,
                     .dso = frame.dso,
                     .source = frame.file,
                     .line = frame.line,
                     .file = TL_NO_FILE,
                     .inlined = frame.inlined};
    return intern(im, c->frames, &key, sizeof key);
}

tl_frame_id tl_frame_in_file(tl_import *im, int32_t file, uint64_t ip, uint64_t offset,
                             bool is_return) {
    const code *c = tl_state(im, &tl_code_subject);
    frame_key key = {.ip = (int64_t)ip,
                     .offset = (int64_t)offset,
                     .start = TL_NIL,
                     .file = file,
                     .is_return = is_return};
    return intern(im, c->frames, &key, sizeof key);
}

static frame_key key_of(const code *c, tl_frame_id frame) {
    frame_key key;
    memcpy(&key, tl_pool_get(c->frames, frame + 1).at, sizeof key);
    return key;
}

bool tl_frame_place(const tl_import *im, tl_frame_id frame, int32_t *file, uint64_t *offset) {
    frame_key key = key_of(tl_state(im, &tl_code_subject), frame);
    *file = key.file;
    *offset = (uint64_t)key.offset - (uint64_t)key.is_return;
    return key.file != TL_NO_FILE;
}

static tl_string_id demangled(tl_import *im, code *c, const char *mangled) {
    tl_string_id id = tl_map_get(&c->demangled, (uintptr_t)mangled, TL_NO_STRING);
    if (id) return id;
    tl_demangled room;
    id = tl_import_text(im, tl_demangle(mangled, &room));
    tl_map_put(im->ctx, &c->demangled, (uintptr_t)mangled, id);
    return id;
}

static void name_from_file(tl_import *im, code *c, frame_key *key) {
    tl_symbol symbol = tl_mapped_symbol(im, key->file, (uint64_t)key->ip, (uint64_t)key->offset);
    key->dso = tl_mapped_file_found(im, key->file)->name;
    if (!symbol.name) return;
    key->symbol = demangled(im, c, symbol.name);
    key->start = (int64_t)symbol.start;
}

static tl_string_id location_of(tl_import *im, const frame_key *frame) {
    if (frame->symbol) return frame->symbol;
    if (!frame->dso && frame->ip == TL_NIL) return tl_import_text(im, TL_STR("[unknown]"));
    if (!frame->dso) return tl_import_format(im, "0x%" PRIx64, frame->ip);
    const char *path = tl_pool_get(im->recording->pool, frame->dso).at;
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (frame->offset == TL_NIL) return tl_import_text(im, tl_str_of(name));
    return tl_import_format(im, "%s+0x%" PRIx64, name, frame->offset);
}

static int32_t function_of(tl_import *im, code *c, function_key key) {
    int32_t id = intern(im, c->functions, &key, sizeof key);
    uint64_t name = tl_map_key(key.location, key.dso);
    if (tl_map_get(&c->function_by_name, name, -1) < 0)
        tl_map_put(im->ctx, &c->function_by_name, name, id);
    return id;
}

int32_t tl_function_named(tl_import *im, tl_string_id symbol, tl_string_id dso) {
    code *c = tl_state(im, &tl_code_subject);
    int32_t id = tl_map_get(&c->function_by_name, tl_map_key(symbol, dso), -1);
    return id >= 0 ? id : function_of(im, c, (function_key){TL_NIL, symbol, dso});
}

static void name_frame(tl_import *im, code *c, tl_frame_id id) {
    frame_key key = key_of(c, id);
    if (key.file != TL_NO_FILE) name_from_file(im, c, &key);
    tl_string_id location = location_of(im, &key);
    int32_t function = function_of(im, c, (function_key){key.start, location, key.dso});
    tl_frame_row *row = tl_rows_append(im->ctx, &c->named);
    if (!row) return;
    *row = (tl_frame_row){.ip = key.ip,
                          .offset = key.offset,
                          .symbol = key.symbol,
                          .dso = key.dso,
                          .location = location,
                          .file = key.source,
                          .code_id = id,
                          .function_id = function,
                          .line = key.line > 0 ? key.line : TL_NIL32,
                          .inlined = (int8_t)key.inlined};
}

static void finish(tl_import *im, void *state) {
    code *c = state;
    if (!tl_import_wants(im, &tl_dso_table)) return;
    for (size_t id = 1; id < c->frames->strings.len && tl_ctx_ok(im->ctx); id++)
        name_frame(im, c, (tl_frame_id)id - 1);
}

tl_rows *tl_named_frames(const tl_import *im) {
    return &((code *)tl_state(im, &tl_code_subject))->named;
}

void tl_frames_view(tl_import *im, tl_table_id table, tl_rows *own, tl_rows *frames) {
    tl_ctx *ctx = im->ctx;
    TL_AUTO tl_table *stored = tl_rows_table(ctx, own, im->recording->pool, NULL);
    TL_AUTO tl_table *shown = tl_rows_table(ctx, frames, im->recording->pool, NULL);
    TL_AUTO tl_table *view = tl_table_new(ctx, NULL, own->len);
    if (!stored || !shown || !view) return;
    tl_column *rows = tl_table_column(stored, "code_id");
    for (const tl_column_def *def = table->columns; def->name; def++) {
        tl_column *column = tl_ref(tl_table_column(stored, def->name));
        if (!column) column = tl_column_view(ctx, tl_table_column(shown, def->name), rows);
        if (!tl_table_put(ctx, view, def->name, column)) return;
    }
    tl_import_rows(im, table)->view = tl_ref(view);
}

tl_subject tl_code_subject = {
    .name = "code",
    .tables = TL_TABLES(&tl_stack_table),
    .state_size = sizeof(code),
    .begin = begin,
    .finish = finish,
    .destroy = destroy,
};
