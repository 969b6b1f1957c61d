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
    {TL_MAGIC("PK\3\4"), "a zip archive, such as a bug report; unzip it and give the trace inside"},
    {TL_MAGIC("\xFD"
              "7zXZ"),
     "compressed with xz; unpack it, or pipe `xz -dc` to `traceLua SCRIPT -`"},
    {TL_MAGIC("BZh"), "compressed with bzip2; unpack it first"},
    {TL_MAGIC("\x1F\x8B"), "compressed more than twice over; unpack it first"},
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
    if (head.len > 262 && memcmp(head.at + 257, "ustar", 5) == 0)
        return "a tar archive; unpack it and give the trace inside";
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

const tl_reader *tl_reader_for(tl_ctx *ctx, const tl_input *input) {
    if (!input->size) {
        tl_fail(ctx, TL_BAD_TRACE, "it is empty");
        return NULL;
    }
    size_t len = TL_MIN(input->size, 256 << 10);
    TL_AUTO char *head = tl_array(ctx, len + TL_SLACK, 1);
    if (!head || !tl_input_read(ctx, input, 0, len, head)) return NULL;
    memset(head + len, 0, TL_SLACK);
    return choose(ctx, (tl_str){head, len});
}
