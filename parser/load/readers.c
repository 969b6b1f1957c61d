/* Choosing a reader by a file's content, and naming the files that are taken for traces. */
#include "parser/load/readers.h"
#include "parser/base/platform.h"
#include "parser/base/utf8.h"
#include "parser/formats/dat/dat.h"
#include "parser/formats/json/json.h"
#include "parser/formats/kmsg/kmsg.h"
#include "parser/formats/perf/perf.h"
#include "parser/formats/perfetto/perfetto.h"
#include "parser/formats/simpleperf/report.h"
#include "parser/formats/stacks/stacks.h"
#include "parser/formats/text/text.h"
#include "parser/import/recording.h"
#include "parser/import/repair.h"
#include "parser/input/archive.h"

/* Of those that are equally sure, the first is taken. */
static const tl_reader *const readers[] = {
    &tl_perf_reader,       &tl_dat_reader,
    &tl_simpleperf_reader, &tl_json_reader,
    &tl_perfetto_reader,   &tl_script_reader,
    &tl_folded_reader,     &tl_kmsg_reader,
    &tl_text_reader,       NULL,
};

static const struct {
    tl_str magic;
    const char *what;
} foreign_files[] = {
    {TL_MAGIC("7z\xBC\xAF"), "a 7-Zip archive; unpack it first"},
    {TL_MAGIC("Rar!"), "a RAR archive; unpack it first"},
    {TL_MAGIC("\x89PNG"), "a PNG image, not a trace"},
    {TL_MAGIC("\xFF\xD8\xFF"), "a JPEG image, not a trace"},
    {TL_MAGIC("%PDF"), "a PDF document, not a trace"},
    {TL_MAGIC("\177ELF"), "an ELF program, not a trace"},
    {TL_MAGIC("SQLite format"), "an SQLite database, not a trace"},
    {TL_MAGIC("version https://git-lfs"), "a Git LFS pointer; fetch the trace with `git lfs pull`"},
};

static bool contains(tl_str text, const char *word) {
    return tl_platform_find(text.at, text.len, word, strlen(word)) != NULL;
}

static const char *foreign_kind(tl_str head) {
    for (size_t i = 0; i < TL_COUNT(foreign_files); i++)
        if (tl_str_starts(head, foreign_files[i].magic)) return foreign_files[i].what;
    if (memchr(head.at, '\0', head.len)) return NULL;
    head = tl_utf8_without_bom(head);
    size_t blanks = strspn(head.at, " \t\r\n");
    if (blanks < head.len && strchr("{[", head.at[blanks]) && contains(head, "\":"))
        return "JSON, but no trace: it has no `traceEvents`, and is no list of events with `ph`";
    if (contains(head, "size_kb:") || contains(head, "data_sources"))
        return "a Perfetto config, not a trace; record one with `perfetto --txt -c CONFIG -o "
               "TRACE`";
    return NULL;
}

static const tl_reader *choose(tl_ctx *ctx, tl_str head) {
    const tl_reader *perhaps = NULL;
    for (size_t i = 0; readers[i]; i++) {
        tl_recognition answer = readers[i]->recognise(head);
        if (answer == TL_MINE) return readers[i];
        if (answer == TL_PERHAPS_MINE && !perhaps) perhaps = readers[i];
    }
    const char *kind = perhaps == &tl_json_reader ? NULL : foreign_kind(head);
    if (kind) tl_fail(ctx, TL_BAD_TRACE, "it is %s", kind);
    if (!perhaps)
        tl_fail(ctx, TL_BAD_TRACE,
                "it is not a trace in a known format (Perfetto, JSON, ftrace text, trace.dat, "
                "perf.data, perf script, simpleperf, folded stacks, kernel log)");
    return kind ? NULL : perhaps;
}

/* A new block, which `head` then points into. */
static char *read_head(tl_ctx *ctx, const tl_input *input, tl_str *head) {
    size_t len = TL_MIN(input->size, 256 << 10);
    TL_AUTO char *bytes = tl_array(ctx, len + TL_SLACK, 1);
    if (!bytes || !tl_input_read(ctx, input, 0, len, bytes)) return NULL;
    memset(bytes + len, 0, TL_SLACK);
    *head = (tl_str){bytes, len};
    return tl_ref(bytes);
}

const tl_reader *tl_reader_for(tl_ctx *ctx, const tl_input *input) {
    tl_packing packing = tl_packing_of(ctx, input);
    if (!input->size)
        tl_fail(ctx, TL_BAD_TRACE, "it is empty");
    else if (tl_packing_has_members(packing))
        tl_fail(ctx, TL_BAD_TRACE, "it is an archive within an archive; unpack it first");
    else if (packing != TL_NO_PACKING)
        tl_fail(ctx, TL_BAD_TRACE, "it is compressed more than twice over; unpack it first");
    tl_str head;
    TL_AUTO char *bytes = tl_ctx_ok(ctx) ? read_head(ctx, input, &head) : NULL;
    return bytes ? choose(ctx, head) : NULL;
}

bool tl_reader_is_sure(tl_ctx *ctx, const tl_reader *reader, const tl_input *input) {
    tl_str head;
    TL_AUTO char *bytes = read_head(ctx, input, &head);
    if (!bytes) return false;
    if (reader == &tl_text_reader) return tl_str_starts(head, TL_STR("# tracer:"));
    return reader->recognise(head) == TL_MINE;
}
