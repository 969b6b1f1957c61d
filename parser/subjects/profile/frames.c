/* Interning frames, and naming them after the pass. */
#include "parser/subjects/profile/frames.h"

#include "parser/subjects/profile/mappings.h"
#include "parser/symbols/demangle.h"

#include <inttypes.h>

extern tl_subject tl_code_subject;

#define TL_ROW tl_frame_row
static const tl_column_def code_columns[] = {TL_CODE_COLUMNS, TL_FUNCTION_COLUMN, {0}};
#undef TL_ROW

tl_table_def tl_code_table = {
    .name = "code",
    .doc = "The frames, by their ids.",
    .row_size = sizeof(tl_frame_row),
    .columns = code_columns,
    .built = TL_ONLY_IF_ASKED,
    .needs = "sample stack dso",
    .rows_from = "sample stack_frame",
    .hidden = true,
};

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
    tl_map demangled;            /* from where a mangled name is in memory to its string */
} code;

static void begin(tl_import *im, void *state) {
    code *c = state;
    c->frames = tl_pool_new(im->ctx);
    c->functions = tl_pool_new(im->ctx);
}

static void destroy(void *state) {
    code *c = state;
    tl_unref(c->frames);
    tl_unref(c->functions);
    tl_map_free(&c->demangled);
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
    *offset = (uint64_t)key.offset;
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

/* A return address follows its call, which may be on another line. */
static void note_debug_file(tl_import *im, const frame_key *key, tl_frame_row *row) {
    const tl_dso *dso = &tl_mapped_file_found(im, key->file)->dso;
    uint64_t offset = (uint64_t)key->offset - (uint64_t)key->is_return;
    if (!dso->debug || !tl_dso_address(dso, offset, &row->address)) return;
    row->debug_file = tl_import_text(im, tl_str_of(dso->debug->path));
    row->debug_version = dso->debug->version;
}

static void name_frame(tl_import *im, code *c, tl_frame_id id) {
    frame_key key = key_of(c, id);
    if (key.file != TL_NO_FILE) name_from_file(im, c, &key);
    function_key function = {key.start, location_of(im, &key), key.dso};
    tl_frame_row *row = tl_import_row(im, &tl_code_table);
    if (!row) return;
    *row = (tl_frame_row){.ip = key.ip,
                          .offset = key.offset,
                          .symbol = key.symbol,
                          .dso = key.dso,
                          .location = function.location,
                          .file = key.source,
                          .code_id = id,
                          .function_id = intern(im, c->functions, &function, sizeof function),
                          .line = key.line > 0 ? key.line : TL_NIL32,
                          .inlined = (int8_t)key.inlined};
    if (key.file != TL_NO_FILE) note_debug_file(im, &key, row);
}

static void finish(tl_import *im, void *state) {
    code *c = state;
    if (!tl_import_wants(im, &tl_code_table)) return;
    for (size_t id = 1; id < c->frames->strings.len && tl_ctx_ok(im->ctx); id++)
        name_frame(im, c, (tl_frame_id)id - 1);
}

tl_table *tl_frames_view(tl_ctx *ctx, tl_pool *pool, tl_table_id table, tl_rows *own,
                         const tl_table *frames) {
    TL_AUTO tl_table *stored = tl_rows_table(ctx, own, pool, NULL);
    TL_AUTO tl_table *view = tl_table_new(ctx, NULL, own->len);
    if (!stored || !view || !tl_ctx_ok(ctx)) return NULL;
    tl_column *rows = tl_table_column(stored, "code_id");
    for (const tl_column_def *def = table->columns; def->name; def++) {
        if (def->kept_in) continue;
        tl_column *column = tl_ref(tl_table_column(stored, def->name));
        if (!column) column = tl_column_view(ctx, tl_table_column(frames, def->name), rows);
        if (!tl_table_put(ctx, view, def->name, column)) return NULL;
    }
    return tl_ref(view);
}

tl_subject tl_code_subject = {
    .name = "code",
    .tables = TL_TABLES(&tl_code_table),
    .state_size = sizeof(code),
    .begin = begin,
    .finish = finish,
    .destroy = destroy,
};
