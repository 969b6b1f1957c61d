/* What libarchive reads for us: the members of zip and tar, and xz and bzip2. It is given bytes and
 * gives bytes, so it opens no file, and a member's name is only text. */
#ifndef TL_INPUT_ARCHIVE_H
#define TL_INPUT_ARCHIVE_H

#include "parser/base/str.h"
#include "parser/input/inflate.h"

typedef enum {
    TL_NO_PACKING,
    TL_PACKED_GZIP,
    TL_PACKED_ZSTD,
    TL_PACKED_XZ,
    TL_PACKED_BZIP2,
    TL_PACKED_ZIP,
    TL_PACKED_TAR,
} tl_packing;

/* By the input's first bytes. A failure stands in the context. */
tl_packing tl_packing_of(tl_ctx *ctx, const tl_input *input);

/* Such as "bzip2". */
const char *tl_packing_name(tl_packing packing);

static inline bool tl_packing_has_members(tl_packing packing) {
    return packing == TL_PACKED_ZIP || packing == TL_PACKED_TAR;
}

/* Goes once through the members of an archive. A compressed stream is one member. */
typedef struct tl_unpacker tl_unpacker;

/* Reference-counted. All that it gives is within the limit on growth. */
tl_unpacker *tl_unpacker_new(tl_ctx *ctx, tl_input *input, tl_packing packing);

typedef struct {
    const char *name; /* may be NULL; it lasts until the next member */
    bool is_file;
    uint64_t size; /* as the archive states it, or 0 */
    struct timespec modified;
} tl_member;

/* False after the last member, and at a fault. */
bool tl_unpacker_next(tl_ctx *ctx, tl_unpacker *unpacker, tl_member *member);

/* Appends the current member's next bytes to a spool, until it ends or that has at least `most`. */
void tl_unpacker_read(tl_ctx *ctx, tl_unpacker *unpacker, tl_input *spool, uint64_t most);

typedef struct {
    tl_inflated result;
    uint64_t reached;   /* about where in the input a fault is */
    const char *detail; /* libarchive's words for a corrupt one, which last until the next call */
} tl_unpacked;

/* How the latest of those two calls ended. */
tl_unpacked tl_unpacker_outcome(tl_ctx *ctx, tl_unpacker *unpacker);

#endif
