/* Stats, entries and notes. */
#include "parser/import/facts.h"

#include "parser/base/platform.h"
#include "parser/import/drops.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

extern tl_subject tl_facts_subject;

typedef struct tl_stat_row {
    int64_t idx, value;
    tl_string_id name, severity;
} tl_stat_row;

#define TL_ROW tl_stat_row
static const tl_column_def stats_columns[] = {
    TL_TEXT_COLUMN(name, "What was counted"),
    TL_ID_COLUMN(idx, "The CPU or buffer, where it is counted for each"),
    TL_TEXT_COLUMN(severity, "`info`, `error` or `data_loss`"),
    TL_INT_COLUMN(value, "", "The count"),
    {0},
};
#undef TL_ROW

tl_table_def tl_stats_table = {
    .name = "stats",
    .doc = "Everything that was skipped, guessed or not imported, by name.",
    .row_size = sizeof(tl_stat_row),
    .columns = stats_columns,
    .needs = "track",
    .always_recorded = true,
};

#define TL_ROW tl_entry_row
const tl_column_def tl_entry_columns[] = {
    TL_ID_COLUMN(owner, "The row that an arg belongs to"),
    TL_TEXT_COLUMN(key, "Its name"),
    TL_INT_COLUMN(integer, "", "Its value, if an integer"),
    TL_COLUMN(real, TL_FLOAT, "", "Its value, if a float"),
    TL_TEXT_COLUMN(text, "Its value, if a string"),
    {0},
};
#undef TL_ROW

tl_table_def tl_metadata_table = {
    .name = "metadata",
    .doc = "Facts about the device and recording.",
    .row_size = sizeof(tl_entry_row),
    .columns = tl_entry_columns,
    .built = TL_WITH_THE_LOAD,
    .hidden = true,
};

tl_table_def tl_notes_table = {
    .name = "notes",
    .doc = "Warnings, in `text`, that are not about loss.",
    .row_size = sizeof(tl_entry_row),
    .columns = tl_entry_columns,
    .built = TL_WITH_THE_LOAD,
    .hidden = true,
};

/* A stat's row is the id of its (name, idx) in this pool, less one. */
static void destroy(void *state) { tl_unref(*(tl_pool **)state); }

static const char *const severities[] = {"info", "error", "data_loss"};

static tl_stat_row *stat_row(tl_import *im, const char *name, const char *severity, int64_t idx) {
    if (!im->counts || im->ctx->status != TL_OK) return NULL;
    tl_pool **keys = tl_state(im, &tl_facts_subject);
    if (!*keys) *keys = tl_pool_new(im->ctx);
    if (!*keys) return NULL;
    int64_t key[] = {tl_import_text(im, tl_str_of(name)), idx};
    size_t id = tl_pool_intern(im->ctx, *keys, (tl_str){(const char *)key, sizeof key});
    const tl_rows *rows = tl_import_rows(im, &tl_stats_table);
    if (id <= rows->len) return id ? (tl_stat_row *)rows->structs + id - 1 : NULL;
    tl_stat_row *row = tl_import_row(im, &tl_stats_table);
    if (row)
        *row = (tl_stat_row){.idx = idx,
                             .name = (tl_string_id)key[0],
                             .severity = tl_import_text(im, tl_str_of(severity))};
    return row;
}

static void add_to_stat(tl_import *im, const char *name, tl_severity severity, int64_t idx,
                        int64_t count) {
    tl_stat_row *row = stat_row(im, name, severities[severity], idx);
    if (row && __builtin_add_overflow(row->value, count, &row->value)) row->value = INT64_MAX;
}

void tl_tally(tl_import *im, const char *name, tl_severity severity, int64_t idx, int64_t count,
              tl_harm harm) {
    add_to_stat(im, name, severity, idx, count);
    if (harm.tables && count > 0) tl_drops_add(im, TL_NIL, count, harm);
}

void tl_tally_set(tl_import *im, const char *name, tl_severity severity, int64_t idx, int64_t value,
                  tl_harm harm) {
    tl_stat_row *row = stat_row(im, name, severities[severity], idx);
    int64_t before = row ? TL_MAX(row->value, 0) : 0;
    if (row) row->value = value;
    if (harm.tables && value > before) tl_drops_add(im, TL_NIL, value - before, harm);
}

void tl_discard_many(tl_import *im, int64_t ts, const char *name, tl_severity severity,
                     int64_t count, tl_harm harm) {
    add_to_stat(im, name, severity, TL_NIL, count);
    if (harm.tables && count > 0) tl_drops_add(im, ts, count, harm);
}

void tl_discard(tl_import *im, int64_t ts, const char *name, tl_harm harm) {
    tl_discard_many(im, ts, name, TL_ERROR, 1, harm);
}

void tl_stats_resume(tl_import *im) {
    const tl_recording *recording = im->recording;
    for (size_t i = 0; i < recording->stats_len; i++) {
        tl_stat_row saved = recording->stats[i];
        tl_stat_row *row = stat_row(im, tl_pool_get(recording->pool, saved.name).at,
                                    tl_pool_get(recording->pool, saved.severity).at, saved.idx);
        if (row) *row = saved;
    }
}

static int by_name_and_index(const void *left, const void *right, void *pool) {
    const tl_stat_row *a = left, *b = right;
    int order = strcmp(tl_pool_get(pool, a->name).at, tl_pool_get(pool, b->name).at);
    return order ? order : (a->idx > b->idx) - (a->idx < b->idx);
}

void tl_stats_finish(tl_import *im) {
    const tl_rows *rows = tl_import_rows(im, &tl_stats_table);
    if (!rows->len || !tl_ctx_ok(im->ctx)) return; /* a failure may have left a row unnamed */
    tl_platform_sort(rows->structs, rows->len, sizeof(tl_stat_row), by_name_and_index,
                     im->recording->pool);
    if (!im->first || tl_import_has_tracks(im)) return;
    im->recording->stats = tl_ref(rows->structs);
    im->recording->stats_len = rows->len;
}

typedef struct {
    const char *name;
    tl_severity severity;
    int64_t count;
    tl_harm harm;
} skipped;

static void import_skipped(tl_import *im, int64_t ts, const void *data) {
    const skipped *skip = data;
    tl_discard_many(im, ts, skip->name, skip->severity, skip->count, skip->harm);
}

void tl_batch_discard(tl_batch *batch, int64_t ts, const char *name, tl_severity severity,
                      int64_t count, tl_harm harm) {
    skipped *skip = tl_batch_record(batch, ts, import_skipped, sizeof *skip);
    if (skip) *skip = (skipped){name, severity, count, harm};
}

static tl_entry_row *entry(tl_import *im, tl_table_id table, int32_t owner, tl_str key) {
    tl_entry_row *row = tl_import_row(im, table);
    if (row) *row = (tl_entry_row){TL_NIL, TL_NIL, owner, tl_import_text(im, key)};
    return row;
}

void tl_entry_int(tl_import *im, tl_table_id table, int32_t owner, tl_str key, int64_t value) {
    tl_entry_row *row = entry(im, table, owner, key);
    if (row) row->integer = value;
}

void tl_entry_text(tl_import *im, tl_table_id table, int32_t owner, tl_str key, tl_str text) {
    tl_entry_row *row = text.at ? entry(im, table, owner, key) : NULL;
    if (row) row->text = tl_import_text(im, text);
}

void tl_metadata_int(tl_import *im, const char *key, int64_t value) {
    tl_entry_int(im, &tl_metadata_table, TL_NIL32, tl_str_of(key), value);
}

void tl_metadata_text(tl_import *im, const char *key, tl_str text) {
    tl_entry_text(im, &tl_metadata_table, TL_NIL32, tl_str_of(key), text);
}

void tl_note(tl_import *im, const char *format, ...) {
    char note[512];
    va_list args;
    va_start(args, format);
    vsnprintf(note, sizeof note, format, args);
    va_end(args);
    tl_entry_text(im, &tl_notes_table, TL_NIL32, TL_STR("note"), tl_str_of(note));
}

static const tl_recipe recipes[] = {
    {"stats"},
    {0},
};

tl_subject tl_facts_subject = {
    .name = "facts",
    .tables = TL_TABLES(&tl_stats_table, &tl_metadata_table, &tl_notes_table),
    .recipes = recipes,
    .state_size = sizeof(tl_pool *),
    .destroy = destroy,
};
