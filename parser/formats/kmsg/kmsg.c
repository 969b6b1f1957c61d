/* Recognising a kernel's log, and its scan, which reads every line's prefixes. */
#include "parser/formats/kmsg/kmsg.h"

#include "parser/base/hash.h"
#include "parser/base/words.h"
#include "parser/formats/text/lines.h"
#include "parser/formats/text/text.h"
#include "parser/formats/text/unwrap.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"

#include <inttypes.h>

enum { SEGMENT = 64 << 10 };

/* A prompt or a mail may surround a pasted log, but a stray line does not make one. */
static bool is_mostly_log(tl_str head) {
    size_t timed = 0, others = 0;
    for (tl_str rest = head; rest.len;) {
        tl_kmsg_line line;
        tl_kmsg_kind kind = tl_kmsg_line_read(tl_str_cut(&rest, '\n'), &line);
        timed += kind == TL_KMSG_RECORD || kind == TL_KMSG_PROGRAM;
        others += kind == TL_KMSG_OTHER && line.message.len;
    }
    return timed && (timed * 4 >= others || tl_contains(head, TL_STR("Killed process ")));
}

/* A log's prefixes are ASCII, so the low bytes of its first characters are enough. */
static bool is_utf16_log(tl_str head) {
    char low[4096];
    return is_mostly_log(tl_text_low_bytes(head, low, sizeof low));
}

static tl_recognition recognise(tl_str head) {
    if (tl_text_is_utf16(head)) return is_utf16_log(head) ? TL_MINE : TL_NOT_MINE;
    if (tl_text_reader.recognise(head) == TL_MINE) return TL_NOT_MINE;
    bool is_binary = memchr(head.at, '\0', head.len);
    if (is_mostly_log(head)) return is_binary ? TL_PERHAPS_MINE : TL_MINE;

    /* The scan then says what is wrong with it. */
    bool has_messages = tl_contains(head, TL_STR(" invoked oom-killer: ")) ||
                        tl_contains(head, TL_STR("Kernel command line: "));
    return has_messages && !is_binary ? TL_PERHAPS_MINE : TL_NOT_MINE;
}

typedef struct {
    tl_import *im;
    tl_kmsg_file *file;
    tl_lines lines;
    tl_kmsg_clock clock;
    tl_segment segment; /* under way, unless its length is 0 */
    bool in_record;     /* the line before was a record's */
    uint64_t record_offset;
    int64_t program_lines;
    uint64_t host; /* the hash of the last record's */
    bool has_many_hosts;
} scanner;

static void destroy_scanner(void *block) { tl_unref(((scanner *)block)->lines.peeker.buffer.at); }

static void destroy_file(void *block) {
    tl_kmsg_file *file = block;
    tl_unref(file->input);
    tl_unref(file->clocks.at);
}

static int64_t last_ts(const scanner *s) { return s->clock.last.kind ? s->clock.ts : TL_NIL; }

static void end_segment(scanner *s) {
    if (s->segment.len) TL_PUSH(s->im->ctx, &s->im->recording->stream.segments, s->segment);
    s->segment.len = 0;
    s->in_record = false;
    tl_import_scanned(s->im, s->lines.offset);
}

static void extend_segment(scanner *s) {
    s->segment.len = (uint32_t)(s->lines.end - s->segment.offset);
}

static void add_record(scanner *s, const tl_kmsg_line *line) {
    if (s->segment.len && s->lines.offset - s->segment.offset >= SEGMENT) end_segment(s);
    if (!s->segment.len) {
        s->segment = (tl_segment){TL_MAX_TS, 0, 0, s->lines.offset, s->file->clocks.len};
        TL_PUSH(s->im->ctx, &s->file->clocks, s->clock);
    }
    int64_t ts = tl_kmsg_clock_next(&s->clock, line->time);
    s->segment.first_ts = TL_MIN(s->segment.first_ts, ts);
    extend_segment(s);
    s->in_record = true;
    s->record_offset = s->lines.offset;

    if (!line->host.len) return;
    uint64_t host = tl_hash_bytes(line->host.at, line->host.len);
    if (s->host && s->host != host) s->has_many_hosts = true;
    s->host = host;
}

static void continue_record(scanner *s) {
    if (s->lines.end - s->record_offset <= TL_MAX_LINE) {
        extend_segment(s);
        return;
    }
    end_segment(s);
    tl_damage(s->im, last_ts(s), "line %" PRIu64 " takes a record past the limit of %d bytes",
              s->lines.number, TL_MAX_LINE);
}

/* What journald and a console say when they did not keep up with the kernel. */
static bool tells_of_loss(tl_kmsg_kind kind, tl_str text) {
    if (kind == TL_KMSG_OTHER)
        return tl_take(&text, TL_STR("** ")) &&
               tl_contains(text, TL_STR(" printk messages dropped"));
    if (!tl_take(&text, TL_STR("systemd-journal")) || !tl_take_through(&text, TL_STR(": ")))
        return false;
    return tl_str_starts(text, TL_STR("/dev/kmsg buffer overrun")) ||
           (tl_str_starts(text, TL_STR("Missed ")) && tl_contains(text, TL_STR("kernel messages")));
}

static void read_line(scanner *s) {
    tl_kmsg_line line;
    tl_kmsg_kind kind = tl_kmsg_line_read(s->lines.text, &line);
    if (s->lines.text.len && *s->lines.text.at == '\0')
        tl_damage(s->im, last_ts(s),
                  "line %" PRIu64 " starts with zeros, where a crash may have lost lines",
                  s->lines.number);
    if (s->lines.number == 1 && s->lines.unended && tl_contains(line.message, TL_STR("\r")))
        tl_fail(s->im->ctx, TL_BAD_TRACE, "its lines end in CR alone; convert them to LF");
    if (s->lines.unended && (kind != TL_KMSG_OTHER || line.message.len))
        tl_damage(s->im, last_ts(s), "line %" PRIu64 ", the last, has no newline and may be cut",
                  s->lines.number);

    if (kind == TL_KMSG_RECORD) {
        add_record(s, &line);
        return;
    }
    if (kind == TL_KMSG_CONTINUED && s->in_record) {
        continue_record(s);
        return;
    }
    s->in_record = false;
    s->program_lines += kind == TL_KMSG_PROGRAM;
    if (kind != TL_KMSG_CONTINUED && tells_of_loss(kind, line.message)) {
        tl_loss loss = {TL_LAYER_BUFFER, TL_ALL_CPUS, TL_NIL,
                        "the log says that some of the kernel's messages were lost"};
        tl_loss_add(s->im, loss, last_ts(s), last_ts(s));
    }
}

static void add_notes(const scanner *s) {
    if (s->clock.reboots)
        tl_note(s->im,
                "the log spans %" PRId64 " boots; each one's times go on from the last one's",
                s->clock.reboots + 1);
    if (s->clock.misfits)
        tl_note(s->im,
                "%" PRId64
                " lines have another kind of time than the first, and were given that of "
                "the line before",
                s->clock.misfits);
    if (s->has_many_hosts)
        tl_note(s->im, "the log has lines of several hosts, which are read as one machine's");
}

static bool fail_for_no_records(const scanner *s) {
    if (s->program_lines)
        return tl_fail(s->im->ctx, TL_BAD_TRACE,
                       "it is a syslog with no line from the kernel; try `journalctl -k`");
    return tl_fail(s->im->ctx, TL_BAD_TRACE,
                   "it looks like a kernel log, but no line has a time in a form that is read; "
                   "save it with plain `dmesg`, or with `journalctl -k`");
}

static bool scan(tl_import *im) {
    tl_recording *recording = im->recording;
    bool was_utf16;
    if (!tl_text_unwrap(im, &was_utf16)) return false;
    tl_kmsg_file *file = recording->stream.reader = tl_new(im->ctx, sizeof *file, destroy_file);
    TL_AUTO scanner *s = tl_new(im->ctx, sizeof *s, destroy_scanner);
    if (!file || !s) return false;
    file->input = tl_ref(recording->input);
    *s = (scanner){im, file, .lines.peeker.input = file->input};

    while (im->ctx->status == TL_OK && tl_lines_next(im->ctx, &s->lines)) {
        if (!s->lines.too_long) {
            read_line(s);
            continue;
        }
        end_segment(s);
        tl_damage(im, last_ts(s), "line %" PRIu64 " is longer than the limit of %d bytes",
                  s->lines.number, TL_MAX_LINE);
    }
    end_segment(s);
    if (!file->clocks.len) return fail_for_no_records(s);
    add_notes(s);
    tl_recording_mark(recording, "log kill");
    recording->stream.decode = tl_kmsg_decode;
    recording->stream.concurrent = true;
    return tl_ctx_ok(im->ctx);
}

const tl_reader tl_kmsg_reader = {"kernel log", recognise, scan};
