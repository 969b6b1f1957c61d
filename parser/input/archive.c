/* libarchive's callbacks, and its statuses as ours. */
#include "parser/input/archive.h"

#include "parser/base/limits.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>

enum { PIECE = 64 << 10, TAR_MAGIC_AT = 257, LONGEST_MAGIC = TAR_MAGIC_AT + 5 };

static tl_packing packing_in(tl_str head) {
    static const struct {
        tl_str magic;
        tl_packing packing;
    } magics[] = {
        {{"\x1F\x8B", 2}, TL_PACKED_GZIP}, {{"\x28\xB5\x2F\xFD", 4}, TL_PACKED_ZSTD},
        {{"\3757zXZ", 5}, TL_PACKED_XZ},   {{"PK\3\4", 4}, TL_PACKED_ZIP},
        {{"PK\5\6", 4}, TL_PACKED_ZIP}, /* without members */
    };
    /* A tar archive starts with a name, which may be anything. */
    if (head.len == LONGEST_MAGIC && memcmp(head.at + TAR_MAGIC_AT, "ustar", 5) == 0 &&
        head.at[TAR_MAGIC_AT - 1] == '\0')
        return TL_PACKED_TAR;
    if (head.len < 4) return TL_NO_PACKING;
    for (size_t i = 0; i < TL_COUNT(magics); i++)
        if (tl_str_starts(head, magics[i].magic)) return magics[i].packing;
    if (tl_str_starts(head, TL_STR("BZh")) && head.at[3] >= '1' && head.at[3] <= '9')
        return TL_PACKED_BZIP2;
    bool is_skippable_frame =
        (head.at[0] & 0xF0) == 0x50 && memcmp(head.at + 1, "\x2A\x4D\x18", 3) == 0;
    return is_skippable_frame ? TL_PACKED_ZSTD : TL_NO_PACKING;
}

tl_packing tl_packing_of(tl_ctx *ctx, const tl_input *input) {
    char head[LONGEST_MAGIC];
    size_t len = TL_MIN(input->size, sizeof head);
    if (!tl_input_read(ctx, input, 0, len, head)) return TL_NO_PACKING;
    return packing_in((tl_str){head, len});
}

const char *tl_packing_name(tl_packing packing) {
    static const char *const names[] = {
        [TL_NO_PACKING] = "plain",   [TL_PACKED_GZIP] = "gzip", [TL_PACKED_ZSTD] = "zstd",
        [TL_PACKED_XZ] = "xz",       [TL_PACKED_ZIP] = "zip",   [TL_PACKED_TAR] = "tar",
        [TL_PACKED_BZIP2] = "bzip2",
    };
    return names[packing];
}

/* How far a member has been read. */
typedef struct {
    uint64_t stated_size, position;
    const void *block; /* what libarchive gave last; before it, a sparse file has zeros */
    size_t block_len;
    uint64_t block_at;
    bool has_ended;
} reading;

struct tl_unpacker {
    struct archive *archive;
    tl_input *input;
    tl_packing packing;
    tl_ctx *ctx;   /* of the current call */
    locale_t utf8; /* in which libarchive keeps names that the user's locale cannot spell */
    uint64_t offset, given;
    bool met_end; /* more was asked for than the input has */
    bool is_open;
    int status; /* libarchive's latest */
    reading member;
    uint8_t in[PIECE];
};

static void destroy(void *block) {
    tl_unpacker *unpacker = block;
    if (unpacker->archive) archive_read_free(unpacker->archive);
    if (unpacker->utf8) freelocale(unpacker->utf8);
    tl_unref(unpacker->input);
}

static la_ssize_t on_read(struct archive *archive, void *data, const void **bytes) {
    (void)archive;
    tl_unpacker *u = data;
    size_t len = TL_MIN(u->input->size - u->offset, PIECE);
    if (!tl_ctx_ok(u->ctx) || !tl_input_read(u->ctx, u->input, u->offset, len, u->in)) return -1;
    u->offset += len;
    u->met_end = len == 0;
    *bytes = u->in;
    return (la_ssize_t)len;
}

static la_int64_t on_skip(struct archive *archive, void *data, la_int64_t request) {
    (void)archive;
    tl_unpacker *u = data;
    uint64_t len = TL_MIN((uint64_t)request, u->input->size - u->offset);
    u->offset += len;
    return (la_int64_t)len;
}

static la_int64_t on_seek(struct archive *archive, void *data, la_int64_t offset, int whence) {
    (void)archive;
    tl_unpacker *u = data;
    uint64_t base = 0;
    if (whence == SEEK_CUR) base = u->offset;
    if (whence == SEEK_END) base = u->input->size;
    uint64_t target = base + (uint64_t)offset;
    if (target > u->input->size) return ARCHIVE_FATAL;
    u->offset = target;
    u->met_end = false;
    return (la_int64_t)target;
}

/* Only what the input is known to be is switched on. Without its directory, as when it is cut, a
 * zip archive is read from the front. */
static int support(struct archive *archive, tl_packing packing) {
    if (packing == TL_PACKED_ZIP) return archive_read_support_format_zip(archive);
    if (packing == TL_PACKED_TAR) return archive_read_support_format_tar(archive);
    int status = archive_read_support_format_raw(archive);
    if (status == ARCHIVE_OK) status = archive_read_support_format_empty(archive);
    if (status != ARCHIVE_OK) return status;
    switch (packing) {
    case TL_PACKED_GZIP: return archive_read_support_filter_gzip(archive);
    case TL_PACKED_ZSTD: return archive_read_support_filter_zstd(archive);
    case TL_PACKED_XZ: return archive_read_support_filter_xz(archive);
    default: return archive_read_support_filter_bzip2(archive);
    }
}

tl_unpacker *tl_unpacker_new(tl_ctx *ctx, tl_input *input, tl_packing packing) {
    TL_AUTO tl_unpacker *u = tl_new(ctx, sizeof *u, destroy);
    if (!u) return NULL;
    u->input = tl_ref(input);
    u->packing = packing;
    u->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    u->archive = archive_read_new();
    if (!u->archive) {
        tl_fail(ctx, TL_NO_MEMORY, "out of memory while unpacking");
        return NULL;
    }
    /* With a warning, a libarchive that was built without the codec would run a program for it. */
    if (support(u->archive, packing) != ARCHIVE_OK) {
        tl_fail(ctx, TL_BAD_TRACE, "this build's libarchive cannot read %s; unpack it first",
                tl_packing_name(packing));
        return NULL;
    }
    archive_read_set_read_callback(u->archive, on_read);
    archive_read_set_skip_callback(u->archive, on_skip);
    archive_read_set_seek_callback(u->archive, on_seek);
    archive_read_set_callback_data(u->archive, u);
    return tl_ref(u);
}

/* A warning here is about a name or an attribute. */
static bool read_header(tl_unpacker *u, tl_member *member) {
    if (!u->is_open) {
        u->is_open = true;
        u->status = archive_read_open1(u->archive);
    }
    if (u->status == ARCHIVE_FATAL) return false;
    struct archive_entry *entry;
    u->status = archive_read_next_header(u->archive, &entry);
    if (u->status == ARCHIVE_WARN) u->status = ARCHIVE_OK;
    if (u->status != ARCHIVE_OK) return false;
    *member = (tl_member){
        .name = archive_entry_pathname(entry),
        .is_file = archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry),
        .size = (uint64_t)TL_MAX(archive_entry_size(entry), 0),
        .modified = {archive_entry_mtime(entry), archive_entry_mtime_nsec(entry)},
    };
    u->member = (reading){.stated_size = member->size};
    return true;
}

bool tl_unpacker_next(tl_ctx *ctx, tl_unpacker *unpacker, tl_member *member) {
    unpacker->ctx = ctx;
    locale_t before = uselocale(unpacker->utf8);
    bool found = read_header(unpacker, member);
    uselocale(before);
    /* Data that no filter took for its own would pass through as it is. */
    bool is_stream = !tl_packing_has_members(unpacker->packing);
    if (found && is_stream && archive_filter_count(unpacker->archive) < 2) {
        archive_set_error(unpacker->archive, EINVAL, "its header is wrong");
        unpacker->status = ARCHIVE_FATAL;
        return false;
    }
    return found && tl_ctx_ok(ctx);
}

/* tar compresses nothing, but can leave out runs of zeros. */
static bool is_within_limit(tl_ctx *ctx, const tl_unpacker *u) {
    if (u->packing == TL_PACKED_TAR)
        return tl_check_growth(ctx, u->input->size / TL_MAX_GROWTH, u->given);
    return tl_check_growth(ctx, u->packing == TL_PACKED_ZIP ? u->input->size : u->offset, u->given);
}

/* The last block of a zip member comes with a warning if its checksum is wrong. */
static void next_block(tl_unpacker *u) {
    reading *m = &u->member;
    la_int64_t at = 0;
    int status = archive_read_data_block(u->archive, &m->block, &m->block_len, &at);
    m->has_ended = status != ARCHIVE_OK;
    if (status != ARCHIVE_EOF) u->status = status;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) m->block_len = 0;
    m->block_at = m->position;
    if (u->packing == TL_PACKED_TAR && status >= ARCHIVE_OK && at > (la_int64_t)m->position)
        m->block_at = (uint64_t)at;
    if (m->stated_size && m->block_at + m->block_len > m->stated_size) {
        archive_set_error(u->archive, EINVAL, "a member is larger than its stated size");
        u->status = ARCHIVE_FAILED;
        *m = (reading){.has_ended = true};
    }
}

static void give(tl_ctx *ctx, tl_unpacker *u, tl_input *spool, const void *bytes, size_t len) {
    u->member.position += len;
    u->given += len;
    if (is_within_limit(ctx, u)) tl_spool_append(ctx, spool, bytes, len);
}

void tl_unpacker_read(tl_ctx *ctx, tl_unpacker *unpacker, tl_input *spool, uint64_t most) {
    static const uint8_t zeros[4096];
    reading *m = &unpacker->member;
    unpacker->ctx = ctx;
    while (spool->size < most && tl_ctx_ok(ctx)) {
        if (m->position < m->block_at) {
            give(ctx, unpacker, spool, zeros, TL_MIN(m->block_at - m->position, sizeof zeros));
        } else if (m->block_len) {
            give(ctx, unpacker, spool, m->block, m->block_len);
            m->block_len = 0;
        } else if (m->has_ended) {
            return;
        } else {
            next_block(unpacker);
        }
    }
}

tl_unpacked tl_unpacker_outcome(tl_ctx *ctx, tl_unpacker *unpacker) {
    tl_unpacked outcome = {TL_INFLATE_WHOLE, unpacker->offset, ""};
    bool is_sound = unpacker->status == ARCHIVE_OK || unpacker->status == ARCHIVE_EOF;
    if (!is_sound && archive_errno(unpacker->archive) == ENOMEM)
        tl_fail(ctx, TL_NO_MEMORY, "out of memory while unpacking");
    if (!tl_ctx_ok(ctx)) {
        outcome.result = TL_INFLATE_FAILED;
    } else if (!is_sound && unpacker->met_end) {
        outcome.result = TL_INFLATE_PARTIAL;
    } else if (!is_sound) {
        const char *detail = archive_error_string(unpacker->archive);
        outcome.result = TL_INFLATE_CORRUPT;
        outcome.detail = detail ? detail : "";
    }
    return outcome;
}
