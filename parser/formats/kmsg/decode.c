/* Turning a segment's lines into the kernel's messages. */
#include "parser/formats/kmsg/kmsg.h"

#include "parser/subjects/android/log.h"
#include "parser/subjects/kernel/kill_reports.h"

typedef struct {
    char *text; /* in the batch's bytes */
    size_t len;
    int level;
    bool may_be_cut;
} message;

static void import_message(tl_import *im, int64_t ts, const void *data) {
    const message *m = data;
    tl_str text = {m->text, m->len};
    tl_import_reach(im, ts);
    tl_log_from_kernel(im, ts, m->level, text);
    tl_kill_reports_read(im, ts, text, m->may_be_cut);
}

/* The line lies further on in the same bytes, past a newline and its indent. */
static void append_line(message *m, tl_str line) {
    m->text[m->len++] = '\n';
    memmove(m->text + m->len, line.at, line.len);
    m->len += line.len;
}

void tl_kmsg_decode(void *reader, const tl_segment *segment, tl_batch *batch) {
    const tl_kmsg_file *file = reader;
    char *bytes = (char *)tl_batch_read(batch, file->input, segment->offset, segment->len);
    tl_kmsg_clock clock = file->clocks.at[segment->detail];
    message *open = NULL;
    for (tl_str rest = {bytes, segment->len}; rest.at && rest.len;) {
        tl_kmsg_line line;
        tl_kmsg_kind kind = tl_kmsg_line_read(tl_str_cut(&rest, '\n'), &line);
        if (kind == TL_KMSG_RECORD) {
            int64_t ts = tl_kmsg_clock_next(&clock, line.time);
            open = tl_batch_record(batch, ts, import_message, sizeof *open);
            if (!open) return;
            char *text = bytes + (line.message.at - bytes);
            *open = (message){text, line.message.len, line.level, .may_be_cut = !rest.at};
        } else if (kind == TL_KMSG_CONTINUED && open) {
            append_line(open, line.message);
        } else {
            open = NULL;
        }
    }
}
