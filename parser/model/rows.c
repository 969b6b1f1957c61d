/* Growing and packing rows, and making tables of them. */
#include "parser/model/rows.h"

#include <assert.h>
#include <stdio.h>

enum {
    /* Most rows are completed within a few thousand others, while they are still structs. */
    RING_ROWS = 4 * TL_CHUNK_ROWS,
    MOST_ROWS = TL_MAX_ROWS / 3 * 2, /* so that growing by half cannot pass TL_MAX_ROWS */
};

typedef TL_VEC(tl_chunk) chunk_list;

typedef struct {
    const tl_column_def *def; /* NULL where no member starts */
    chunk_list chunks;
} member;

typedef struct tl_packed_rows {
    tl_chunk_store store;
    size_t row_size;
    member members[]; /* by offset */
} packed_rows;

tl_rows tl_rows_of(const tl_table_def *def) {
    size_t mask = def->packed ? RING_ROWS - 1 : SIZE_MAX;
    return (tl_rows){.def = def, .row_size = def->row_size, .mask = mask};
}

void tl_rows_free(tl_rows *rows) {
    tl_unref(rows->structs);
    tl_unref(rows->packed);
    tl_unref(rows->view);
}

static void destroy_packed(void *block) {
    packed_rows *packed = block;
    for (size_t at = 0; at < packed->row_size; at++) tl_unref(packed->members[at].chunks.at);
    tl_arena_free(&packed->store.arena);
}

static packed_rows *new_packed(tl_ctx *ctx, const tl_table_def *def) {
    size_t size = sizeof(packed_rows) + def->row_size * sizeof(member);
    packed_rows *packed = tl_new(ctx, size, destroy_packed);
    if (!packed) return NULL;
    packed->row_size = def->row_size;
    for (const tl_column_def *column = def->columns; column->name; column++)
        if (column->width) packed->members[column->offset].def = column;
    return packed;
}

static const tl_column_def *column_at(const tl_rows *rows, size_t offset) {
    const tl_column_def *column = rows->def->columns;
    while (column->name && !(column->width && column->offset == offset)) column++;
    assert(column->name);
    return column;
}

static tl_cell nil_of(const tl_column_def *column) {
    return tl_stored_nil(column->type, column->width);
}

static size_t block_len(const tl_rows *rows, size_t first) {
    return TL_MIN(rows->len - first, TL_CHUNK_ROWS);
}

static void read_structs(const tl_rows *rows, const tl_column_def *def, size_t first,
                         tl_cell *cells) {
    const tl_column view = {.len = block_len(rows, first),
                            .data = (const char *)tl_rows_at(rows, first) + def->offset,
                            .stride = (uint32_t)rows->row_size,
                            .width = (uint32_t)def->width,
                            .nil = nil_of(def)};
    tl_column_read(&view, 0, view.len, cells);
}

/* A last block that is not full repeats its last cell, which widens nothing. */
static bool pack_cells(tl_ctx *ctx, tl_rows *rows, member *m, size_t first, tl_cell *cells) {
    for (size_t i = block_len(rows, first); i < TL_CHUNK_ROWS; i++) cells[i] = cells[i - 1];
    size_t chunk = first / TL_CHUNK_ROWS;
    return TL_EXTEND(ctx, &m->chunks, chunk + 1) &&
           tl_chunk_pack(ctx, &rows->packed->store, &m->chunks.at[chunk], cells);
}

/* One member of a whole block of structs, as tl_chunk_pack_offsets takes it. */
typedef struct {
    tl_cell base;
    int32_t nil;
    int32_t offsets[TL_CHUNK_ROWS];
} member_offsets;

/* The two loops below are most of the cost of packing, and take half the time when unrolled. */

static inline void read_narrow(const char *at, size_t stride, size_t width,
                               int32_t *restrict offsets) {
#pragma GCC unroll 8
    for (size_t i = 0; i < TL_CHUNK_ROWS; i++)
        offsets[i] = (int32_t)tl_cell_load(at + i * stride, width);
}

/* False unless every value lies within 2^30 of the first, as neighbouring times do. */
static bool read_wide(const char *at, size_t stride, member_offsets *restrict out) {
    const tl_cell first = tl_cell_load(at, sizeof first), far = INT64_C(1) << 61;
    if (first < -far || first > far) return false; /* nil, and most doubles */
    const tl_cell base = first - (1 << 30);
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < TL_CHUNK_ROWS; i++) {
        uint64_t offset = (uint64_t)tl_cell_load(at + i * stride, sizeof first) - (uint64_t)base;
        bits |= offset;
        out->offsets[i] = (int32_t)offset;
    }
    out->base = base;
    out->nil = -1;
    return bits <= INT32_MAX;
}

/* False if the oldest block must be read as cells. */
static bool read_offsets(const tl_rows *rows, const tl_column_def *def, member_offsets *out) {
    if (block_len(rows, rows->packed_len) < TL_CHUNK_ROWS) return false;
    const char *at = (const char *)tl_rows_at(rows, rows->packed_len) + def->offset;
    switch (def->width) {
    case 1: read_narrow(at, rows->row_size, 1, out->offsets); break;
    case 2: read_narrow(at, rows->row_size, 2, out->offsets); break;
    case 4: read_narrow(at, rows->row_size, 4, out->offsets); break;
    default: return read_wide(at, rows->row_size, out);
    }
    out->base = 0;
    out->nil = (int32_t)nil_of(def);
    return true;
}

static bool pack_member(tl_ctx *ctx, tl_rows *rows, member *m) {
    member_offsets own;
    if (read_offsets(rows, m->def, &own)) {
        size_t chunk = rows->packed_len / TL_CHUNK_ROWS;
        return TL_EXTEND(ctx, &m->chunks, chunk + 1) &&
               tl_chunk_pack_offsets(ctx, &rows->packed->store, &m->chunks.at[chunk], own.base,
                                     own.offsets, own.nil);
    }
    tl_cell cells[TL_CHUNK_ROWS];
    read_structs(rows, m->def, rows->packed_len, cells);
    return pack_cells(ctx, rows, m, rows->packed_len, cells);
}

static bool pack_oldest_block(tl_ctx *ctx, tl_rows *rows) {
    if (!rows->packed) rows->packed = new_packed(ctx, rows->def);
    if (!rows->packed) return false;
    for (size_t offset = 0; offset < rows->row_size; offset++) {
        member *m = &rows->packed->members[offset];
        if (m->def && !pack_member(ctx, rows, m)) return false;
    }
    rows->packed_len += block_len(rows, rows->packed_len);
    return true;
}

bool tl_rows_make_room(tl_ctx *ctx, tl_rows *rows) {
    if (rows->len >= MOST_ROWS)
        return tl_fail(ctx, TL_BAD_TRACE, "a table would pass the limit of %d rows", MOST_ROWS);
    if (rows->def->packed && rows->len >= RING_ROWS) {
        if (!pack_oldest_block(ctx, rows)) return false;
        rows->full_at += TL_CHUNK_ROWS;
        return true;
    }
    size_t room = rows->len + rows->len / 2 + 4;
    if (rows->def->packed) room = rows->len ? RING_ROWS : TL_CHUNK_ROWS;
    void *structs = tl_resize(ctx, rows->structs, room, rows->row_size);
    if (!structs) return false;
    rows->structs = structs;
    rows->full_at = room;
    return true;
}

static tl_chunk *chunk_of(const tl_rows *rows, size_t offset, size_t row) {
    return &rows->packed->members[offset].chunks.at[row / TL_CHUNK_ROWS];
}

int64_t tl_rows_get_packed(const tl_rows *rows, size_t row, size_t offset) {
    tl_cell cell = tl_chunk_get(chunk_of(rows, offset, row), row % TL_CHUNK_ROWS);
    return cell == TL_NIL ? nil_of(rows->packed->members[offset].def) : cell;
}

void tl_rows_set_packed(tl_ctx *ctx, tl_rows *rows, size_t row, size_t offset, int64_t value) {
    tl_cell cell = value == nil_of(rows->packed->members[offset].def) ? TL_NIL : value;
    tl_chunk_set(ctx, &rows->packed->store, chunk_of(rows, offset, row), row % TL_CHUNK_ROWS, cell);
}

static tl_cell cell_of(const void *row, const tl_column_def *column) {
    tl_cell cell = tl_cell_load((const char *)row + column->offset, column->width);
    return cell == nil_of(column) ? TL_NIL : cell;
}

tl_cell tl_rows_cell(const tl_rows *rows, size_t row, const tl_column_def *column) {
    if (row >= rows->packed_len) return cell_of(tl_rows_at(rows, row), column);
    return tl_chunk_get(chunk_of(rows, column->offset, row), row % TL_CHUNK_ROWS);
}

void tl_rows_set_cell(tl_ctx *ctx, tl_rows *rows, size_t row, const tl_column_def *column,
                      tl_cell cell) {
    if (row < rows->packed_len) {
        tl_chunk *chunk = chunk_of(rows, column->offset, row);
        tl_chunk_set(ctx, &rows->packed->store, chunk, row % TL_CHUNK_ROWS, cell);
        return;
    }
    char *at = (char *)tl_rows_at(rows, row) + column->offset;
    tl_cell_store(at, column->width, cell == TL_NIL ? nil_of(column) : cell);
}

void tl_rows_replace(tl_ctx *ctx, tl_rows *rows, size_t row, const void *fresh) {
    if (row >= rows->packed_len) {
        memcpy(tl_rows_at(rows, row), fresh, rows->row_size);
        return;
    }
    for (const tl_column_def *column = rows->def->columns; column->name; column++)
        if (column->width) tl_rows_set_cell(ctx, rows, row, column, cell_of(fresh, column));
}

size_t tl_rows_read(const tl_rows *rows, size_t offset, size_t first, tl_cell *cells) {
    if (first < rows->packed_len)
        tl_chunk_read(chunk_of(rows, offset, first), 0, block_len(rows, first), cells);
    else
        read_structs(rows, column_at(rows, offset), first, cells);
    return block_len(rows, first);
}

void tl_rows_write(tl_ctx *ctx, tl_rows *rows, size_t offset, size_t first, tl_cell *cells) {
    if (first < rows->packed_len) {
        pack_cells(ctx, rows, &rows->packed->members[offset], first, cells);
        return;
    }
    const tl_column_def *column = column_at(rows, offset);
    for (size_t i = 0; i < block_len(rows, first); i++)
        tl_rows_set_cell(ctx, rows, first + i, column, cells[i]);
}

static inline void store_member(char *at, size_t stride, size_t width, tl_cell nil,
                                const tl_cell *cells, size_t count) {
    for (size_t i = 0; i < count; i++)
        tl_cell_store(at + i * stride, width, cells[i] == TL_NIL ? nil : cells[i]);
}

size_t tl_rows_read_structs(const tl_rows *rows, size_t first, void *structs) {
    const size_t count = block_len(rows, first), stride = rows->row_size;
    tl_cell cells[TL_CHUNK_ROWS];
    for (const tl_column_def *column = rows->def->columns; column->name; column++) {
        if (!column->width) continue;
        tl_rows_read(rows, column->offset, first, cells);
        store_member((char *)structs + column->offset, stride, column->width, nil_of(column), cells,
                     count);
    }
    return count;
}

bool tl_rows_range(const tl_rows *rows, size_t offset, size_t first, tl_cell *least,
                   tl_cell *greatest) {
    if (first >= rows->packed_len) return false;
    const tl_chunk *chunk = chunk_of(rows, offset, first);
    *least = chunk->least;
    *greatest = chunk->greatest;
    return true;
}

static tl_column *own_column(tl_ctx *ctx, const tl_rows *rows, const tl_column_def *def,
                             tl_pool *pool) {
    if (!def->width) return tl_column_row_numbers(ctx, rows->len);
    tl_kind kind = {.type = def->type, .pool = def->type == TL_STRING ? pool : NULL};
    snprintf(kind.unit, sizeof kind.unit, "%s", def->unit);
    if (rows->packed)
        return tl_column_of_chunks(ctx, kind, rows->len, rows->packed,
                                   chunk_of(rows, def->offset, 0));
    return tl_column_wrap(ctx, kind, rows->len, rows->structs, def->offset, rows->row_size,
                          def->width);
}

static bool has_lazy_column(const tl_table_def *table) {
    for (const tl_column_def *def = table->columns; def->name; def++)
        if (def->kept_in) return true;
    return false;
}

tl_table *tl_rows_table(tl_ctx *ctx, tl_rows *rows, tl_pool *pool, const tl_table *tracks) {
    if (rows->view) return tl_ref(rows->view);
    while (rows->packed && rows->packed_len < rows->len)
        if (!pack_oldest_block(ctx, rows)) return NULL;
    TL_AUTO tl_table *table = tl_table_new(ctx, NULL, rows->len);
    if (!table) return NULL;
    if (rows->def->args || has_lazy_column(rows->def)) {
        table->source = rows->def;
        table->source_rows = tl_column_row_numbers(ctx, rows->len);
    }
    const tl_column_def *track_id = tl_column_def_named(rows->def, "track_id");
    TL_AUTO tl_column *track_ids = track_id ? own_column(ctx, rows, track_id, pool) : NULL;
    if (ctx->status != TL_OK) return NULL;

    for (const tl_column_def *def = rows->def->columns; def->name; def++) {
        tl_column *column;
        if (def->kept_in) continue;
        if (def->of_track)
            column = tl_column_view(ctx, tl_table_column(tracks, def->of_track), track_ids);
        else
            column = own_column(ctx, rows, def, pool);
        if (!tl_table_put(ctx, table, def->name, column)) return NULL;
    }
    return tl_ref(table);
}
