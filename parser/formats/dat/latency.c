/* The trace.dat of a latency tracer, which holds tracefs's text in place of pages. */
#include "parser/formats/dat/file.h"
#include "parser/formats/text/text.h"

#include <inttypes.h>

enum { PIECE = 64 << 10 };

static void spool_rest(tl_cursor *cursor, tl_input *spool) {
    while (cursor->at < cursor->end && tl_ctx_ok(cursor->ctx)) {
        tl_str piece = tl_cursor_bytes(cursor, TL_MIN(cursor->end - cursor->at, PIECE));
        if (!piece.at || !tl_spool_append(cursor->ctx, spool, piece.at, piece.len)) return;
    }
}

static void spool_chunks(tl_dat_scan *scan, tl_input *spool) {
    tl_cursor *cursor = &scan->cursor;
    const tl_input *inflated = scan->dat->inflated;
    for (uint64_t left = tl_cursor_int(cursor, 4), size; left && tl_ctx_ok(cursor->ctx); left--) {
        uint64_t chunk = cursor->at;
        bool whole = tl_dat_inflate(scan, &size);
        tl_cursor_seek(&scan->pages, inflated, inflated->size - size, size);
        spool_rest(&scan->pages, spool);
        if (!whole) {
            tl_damage(scan->im, TL_NIL,
                      "the compressed chunk at byte %" PRIu64 " is cut or corrupt", chunk);
            return;
        }
    }
}

bool tl_dat_scan_text(tl_dat_scan *scan) {
    tl_import *im = scan->im;
    tl_recording *recording = im->recording;
    TL_AUTO tl_input *spool = tl_spool_new(im->ctx);
    if (!spool) return false;
    tl_cursor_seek(&scan->cursor, recording->input, scan->text.offset, scan->text.size);
    if (scan->text.compressed)
        spool_chunks(scan, spool);
    else
        spool_rest(&scan->cursor, spool);
    if (!tl_ctx_ok(im->ctx) || !tl_input_unchanged(im->ctx, recording->input)) return false;

    tl_unref(recording->input);
    recording->input = tl_ref(spool);
    tl_unref(recording->stream.reader);
    recording->stream.reader = scan->dat = NULL;
    return tl_text_reader.scan(im);
}
