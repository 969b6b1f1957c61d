/* Reading the parts of tracing data. */
#include "parser/formats/tracepoint/tracing.h"

#include "parser/base/words.h"
#include "parser/import/threads.h"

static void destroy(void *block) {
    tl_tracing *tracing = block;
    tl_unref(tracing->kallsyms);
    tl_unref(tracing->by_id.at);
    tl_unref(tracing->texts.at);
    tl_map_free(&tracing->strings);
    tl_map_free(&tracing->commands);
    tl_arena_free(&tracing->arena);
    tl_arena_free(&tracing->prints);
}

tl_tracing *tl_tracing_new(tl_ctx *ctx, tl_catalog *catalog) {
    tl_tracing *tracing = tl_new(ctx, sizeof *tracing, destroy);
    if (tracing) tracing->catalog = catalog;
    return tracing;
}

bool tl_tracing_read_start(tl_tracing *tracing, tl_cursor *cursor) {
    if (!tl_str_equal(tl_cursor_bytes(cursor, TL_TRACING_MAGIC.len), TL_TRACING_MAGIC))
        return false;
    tl_str version = tl_cursor_string(cursor);
    if (!version.len || version.len >= sizeof tracing->version) return false;
    memcpy(tracing->version, version.at, version.len);
    tracing->version[version.len] = '\0';
    tracing->big_endian = cursor->big_endian = tl_cursor_int(cursor, 1);
    tracing->word_size = tl_cursor_int(cursor, 1) == 4 ? 4 : 8;
    tracing->page_size = tl_cursor_int(cursor, 4);
    return !cursor->cut;
}

/* The start gives the word size of user space, which may be 4 on a 64-bit kernel. */
static bool read_headers(tl_tracing *tracing, tl_cursor *cursor) {
    if (!tl_str_equal(tl_cursor_string(cursor), TL_STR("header_page"))) return false;
    tl_str page = tl_cursor_counted(cursor, 8);
    if (tl_take_through(&page, TL_STR("commit;")))
        tracing->word_size = tl_int_after(page, TL_STR("size:"), 0) == 4 ? 4 : 8;
    return tl_str_equal(tl_cursor_string(cursor), TL_STR("header_event")) &&
           tl_cursor_counted(cursor, 8).at;
}

static void read_system(tl_tracing *tracing, tl_cursor *cursor, tl_str name) {
    tl_ctx *ctx = cursor->ctx;
    if (!name.at) return;
    tl_format_home home = {tracing->catalog, &tracing->arena,
                           tl_arena_copy(ctx, &tracing->arena, name).at, tracing->word_size};
    for (uint64_t left = tl_cursor_int(cursor, 4); left && !cursor->cut && tl_ctx_ok(ctx); left--) {
        const tl_tracepoint *format = tl_tracepoint_parse(ctx, home, tl_cursor_counted(cursor, 8));
        if (format && TL_EXTEND(ctx, &tracing->by_id, format->id + 1U))
            tracing->by_id.at[format->id] = format;
    }
}

static void read_systems(tl_tracing *tracing, tl_cursor *cursor) {
    for (uint64_t left = tl_cursor_int(cursor, 4); left && !cursor->cut && tl_ctx_ok(cursor->ctx);
         left--)
        read_system(tracing, cursor, tl_cursor_string(cursor));
}

/* Lines of `0xADDRESS : "TEXT"`, or of `TID NAME`. */
static void read_texts(tl_ctx *ctx, tl_tracing *tracing, tl_map *map, tl_str lines) {
    while (lines.len && tl_ctx_ok(ctx)) {
        tl_str line = tl_str_cut(&lines, '\n');
        int64_t key;
        if (line.len > TL_MAX_SHARED_NAME) continue;
        if (!tl_take_int(&line, 10, &key) || !tl_take(&line, TL_STR(" "))) continue;
        if (map == &tracing->strings && tl_take(&line, TL_STR(": \"")))
            tl_take_suffix(&line, TL_STR("\""));
        if (!tl_str_equal(line, TL_STR("<...>")) &&
            TL_PUSH(ctx, &tracing->texts, tl_arena_copy(ctx, &tracing->arena, line)))
            tl_map_put(ctx, map, key, (int32_t)tracing->texts.len - 1);
    }
}

static void read_kallsyms(tl_ctx *ctx, tl_tracing *tracing, tl_str text) {
    if (text.len && !tracing->kallsyms) tracing->kallsyms = tl_kallsyms_parse(ctx, text);
}

bool tl_tracing_read_part(tl_tracing *tracing, tl_cursor *cursor, tl_tracing_part part) {
    tl_ctx *ctx = cursor->ctx;
    switch (part) {
    case TL_TRACING_HEADERS: return read_headers(tracing, cursor);
    case TL_TRACING_FTRACE_FORMATS: read_system(tracing, cursor, TL_STR("ftrace")); break;
    case TL_TRACING_EVENT_FORMATS: read_systems(tracing, cursor); break;
    case TL_TRACING_KALLSYMS: read_kallsyms(ctx, tracing, tl_cursor_counted(cursor, 4)); break;
    case TL_TRACING_STRINGS:
        read_texts(ctx, tracing, &tracing->strings, tl_cursor_counted(cursor, 4));
        break;
    default: read_texts(ctx, tracing, &tracing->commands, tl_cursor_counted(cursor, 8));
    }
    return !cursor->cut && tl_ctx_ok(ctx);
}

bool tl_tracing_load(tl_ctx *ctx, tl_tracing *tracing, const tl_input *input, uint64_t offset,
                     uint64_t len) {
    TL_CURSOR cursor = {ctx};
    tl_cursor_seek(&cursor, input, offset, len);
    bool whole = tl_tracing_read_start(tracing, &cursor);
    int parts = strcmp(tracing->version, "0.5") == 0 ? TL_TRACING_COMMANDS : TL_TRACING_PARTS;
    for (int part = 0; whole && part < parts; part++)
        whole = tl_tracing_read_part(tracing, &cursor, part);
    return whole;
}

void tl_tracing_name_threads(const tl_tracing *tracing, tl_import *im) {
    for (tl_utid utid = 1; (size_t)utid < tl_threads_of(im)->tasks.len; utid++) {
        int32_t at = tl_map_get(&tracing->commands, tl_thread_row_of(im, utid)->tid, -1);
        if (at >= 0) tl_thread_name(im, utid, TL_NAME_HINT, tracing->texts.at[at]);
    }
}
