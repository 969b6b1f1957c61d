/* What other threads do for the scan, in a piece of the file that it has not reached: they survey
 * bundles, and inflate compressed packets.
 *
 * They cannot know where the piece's packets start, and go by what looks like one. That is safe,
 * since the scan only takes a result for the very bytes that it would have worked on itself. */
#ifndef TL_FORMATS_PERFETTO_PREVIEW_H
#define TL_FORMATS_PERFETTO_PREVIEW_H

#include "parser/formats/perfetto/survey.h"
#include "parser/input/ahead.h"
#include "parser/input/inflate.h"

/* Leaves the piece's note. */
void tl_preview(tl_ctx *ctx, tl_piece *piece, bool seeks_waking);

/* How far the scan has come in a piece's note. Zeros find nothing. */
typedef struct {
    const struct tl_preview *note;
    size_t next_bundle, next_compressed;
} tl_preview_cursor;

/* Both say whether the preview has the result for `bytes`, which lie in the packet at `place`. */
bool tl_preview_survey(tl_preview_cursor *cursor, uint64_t place, tl_wire bytes, tl_survey *survey);
bool tl_preview_inflated(tl_preview_cursor *cursor, uint64_t place, tl_wire bytes,
                         tl_whole_stream *stream);

/* Perfetto calls both zlib and gzip `compressed_packets`. */
static inline tl_codec tl_codec_of_packets(tl_codec declared, tl_wire bytes) {
    return declared == TL_ZLIB && !tl_wire_done(bytes) && *bytes.at == 0x1F ? TL_GZIP : declared;
}

#endif
