/* The first steps of a load, as far as the choice of a reader. */
#include "parser/load/identify.h"

#include "parser/formats/stacks/stacks.h"
#include "parser/import/recording.h"
#include "parser/load/load.h"
#include "parser/load/readers.h"
#include "parser/load/unwrap.h"

enum { HEAD = 64 << 10 };

static bool is_lz4(tl_str head) { return tl_str_starts(head, TL_STR("\x04\x22\x4D\x18")); }

/* Whether what a reader would try is a trace even if it then fails to load. A reader also tries any
 * web page, any UTF-16, and text that only quotes a trace further down. */
static bool is_certain(const tl_reader *reader, tl_str head) {
    if (tl_str_starts(head, TL_STR("\xFF\xFE")) || tl_str_starts(head, TL_STR("\xFE\xFF")))
        return false;
    if (memchr(head.at, '\0', head.len)) return true;
    tl_str rest = head;
    tl_str first_line = tl_str_cut(&rest, '\n');
    if (!first_line.len || !rest.len || memchr(first_line.at, '<', first_line.len)) return false;
    return reader->recognise(first_line) == TL_MINE;
}

static bool identify_input(tl_ctx *ctx, const tl_input *input, tl_file_kind *kind) {
    if (tl_packing_of(ctx, input) != TL_NO_PACKING) {
        *kind = TL_FILE_ARCHIVE;
        return true;
    }
    size_t len = TL_MIN(input->size, HEAD);
    TL_AUTO char *bytes = tl_array(ctx, len + TL_SLACK, 1);
    if (!bytes || !tl_input_read(ctx, input, 0, len, bytes)) return false;
    memset(bytes + len, 0, TL_SLACK);
    tl_str head = {bytes, len};

    tl_ctx choice = {0};
    const tl_reader *reader = tl_reader_for(&choice, input);
    /* Folded stacks are also an output, which the next run may replace. */
    if (reader == &tl_folded_reader) {
        *kind = TL_FILE_OTHER;
        return true;
    }
    if (reader) {
        *kind = is_certain(reader, head) ? TL_FILE_TRACE : TL_FILE_TEXT;
        return true;
    }
    if (choice.status != TL_BAD_TRACE) return tl_fail(ctx, choice.status, "%s", choice.message);
    *kind = is_lz4(head) ? TL_FILE_ARCHIVE : TL_FILE_OTHER;
    return true;
}

bool tl_identify(tl_ctx *ctx, const char *path, tl_file_kind *kind) {
    const tl_load_options options = {.threads = 1};
    TL_AUTO tl_recording *recording = tl_recording_new(ctx, &options);
    if (!recording) return false;
    TL_AUTO tl_import *im = tl_import_new(ctx, recording, &options, NULL);
    if (!im) return false;
    int layers = 0;
    recording->input = tl_open_unwrapped(im, path, &layers);
    return recording->input && identify_input(ctx, recording->input, kind);
}
