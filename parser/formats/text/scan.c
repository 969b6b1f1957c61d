/* The scan of ftrace text: it reads every line's head, and no payload. */
#include "parser/base/words.h"
#include "parser/formats/text/graph.h"
#include "parser/formats/text/html.h"
#include "parser/formats/text/lines.h"
#include "parser/formats/text/parts.h"
#include "parser/formats/text/processes.h"
#include "parser/formats/text/text.h"
#include "parser/formats/text/tracers.h"
#include "parser/formats/text/unread.h"
#include "parser/formats/tracepoint/buffer.h"
#include "parser/import/facts.h"
#include "parser/subjects/profile/event_stacks.h"

#include <inttypes.h>

enum { SEGMENT = 64 << 10, LONGEST_STACK = 1 << 20 /* bytes */ };

typedef struct {
    tl_import *im;
    tl_lines lines;
    tl_html_place html;
    tl_text_style style;
    tl_segment segment; /* under way, unless its length is 0 */
    int64_t last_ts;    /* TL_NIL before the first event */

    tl_buffer_totals totals;
    int64_t head_only, stacks, leaves, preamble, unreadable; /* counts of lines */
    uint64_t last_line;                                      /* of the segment */
    bool has_frames;
    tl_running *running;
    tl_text_parts parts;
    const char *hint; /* why there may be no events */
    tl_cpu_buffer cpus[TL_MAX_CPUS];
} scanner;

static void destroy(void *block) {
    scanner *s = block;
    tl_unref(s->lines.peeker.buffer.at);
    tl_unref(s->parts.spans.at);
}

static void end_segment(scanner *s) {
    if (s->segment.len) TL_PUSH(s->im->ctx, &s->im->recording->stream.segments, s->segment);
    s->segment.len = 0;
    tl_import_scanned(s->im, s->lines.offset);
}

static void extend_segment(scanner *s, const char *end) {
    const tl_lines *lines = &s->lines;
    s->segment.len = (uint32_t)(lines->offset - s->segment.offset + (end - lines->text.at));
    s->last_line = lines->number;
}

/* A segment runs from an event's line to the end of another's, or of its stack, so the decoder
 * never sees what the scan had to leave out. */
static void add_to_segment(scanner *s, const tl_line *line, const char *end) {
    const tl_lines *lines = &s->lines;
    tl_segment *segment = &s->segment;
    if (segment->len && lines->offset - segment->offset >= SEGMENT) end_segment(s);
    if (!segment->len) *segment = (tl_segment){line->ts, 0, 0, lines->offset, lines->number};
    extend_segment(s, end);
    segment->first_ts = TL_MIN(segment->first_ts, line->ts);
}

static void add_event(scanner *s, const tl_line *line, const char *end) {
    add_to_segment(s, line, end);
    if (!s->totals.read++) s->style = (tl_text_style){line->clock, line->flags != NULL, true};
    if (tl_graph_is_leaf(line)) s->leaves++;
    s->style.padded &=
        line->call || !line->payload.len || tl_is_blank(line->payload.at[line->payload.len - 1]);
    s->last_ts = line->ts;
    tl_buffer_event(s->im, &s->cpus[line->cpu], line->ts);
    tl_text_parts_event(&s->parts, line->cpu, line->ts);
    s->im->recording->has_waking |= tl_str_equal(line->event, TL_STR("sched_waking"));
}

static void read_counts(scanner *s, tl_str text) {
    uint64_t kept, written;
    if (!tl_take_digits(&text, 10, &kept) || !tl_take(&text, TL_STR("/")) ||
        !tl_take_digits(&text, 10, &written) || written < kept || written > TL_MAX_TS)
        return;
    tl_text_parts_next(s->im, &s->parts);
    s->parts.counts = (tl_entry_counts){(int64_t)kept, (int64_t)written};
}

/* The blocks of a systrace page are of one recording. */
static void begin_header(scanner *s) {
    if (!s->html) tl_text_parts_next(s->im, &s->parts);
}

static void read_comment(scanner *s, tl_str text) {
    tl_skip_blanks(&text);
    tl_str counts = text;
    if (tl_take(&counts, TL_STR("# entries-in-buffer/entries-written: ")) ||
        (tl_take(&counts, TL_STR("# latency: ")) && tl_take_through(&counts, TL_STR(", #"))))
        read_counts(s, counts);
    if (tl_str_starts(text, TL_STR("# tracer: "))) begin_header(s);
    tl_tracer_header_read(s->im, text);
}

/* What precedes the first event, such as a prompt, is damage only if it was an event itself. */
static void add_unreadable(scanner *s, tl_str text) {
    if (!s->totals.read) {
        s->preamble++;
        if (!tl_unread_was_event(text)) return;
    }
    s->unreadable++;
    tl_unread_add(s->im, s->lines.number, s->last_ts, text);
}

/* The frames of a stack follow its line without a break. */
static void add_frame(scanner *s, const char *end) {
    if (!s->segment.len || s->last_line + 1 != s->lines.number) return;
    if (s->segment.len > SEGMENT + LONGEST_STACK) {
        tl_damage(s->im, s->last_ts,
                  "the stack at line %" PRIu64 " is longer than the limit of %d bytes",
                  s->lines.number, LONGEST_STACK);
        return;
    }
    extend_segment(s, end);
    s->has_frames = true;
}

static void read_line(scanner *s, tl_str raw) {
    tl_line line;
    tl_str text = tl_line_stripped(raw);
    switch (tl_line_read(text, s->lines.has_holes, &line)) {
    case TL_LINE_EVENT:
        if (s->totals.read && line.clock != s->style.clock) {
            add_unreadable(s, text);
            return;
        }
        if (line.clock == TL_UNTIMED) line.ts = (int64_t)s->lines.number;
        add_event(s, &line, raw.at + raw.len);
        break;
    case TL_LINE_STACK:
        s->stacks++;
        if (line.clock == TL_UNTIMED) line.ts = (int64_t)s->lines.number;
        add_to_segment(s, &line, raw.at + raw.len);
        break;
    case TL_LINE_FRAME: add_frame(s, raw.at + raw.len); break;
    case TL_LINE_SWITCH: tl_running_switch(s->im->ctx, s->running, s->lines.number, &line); break;
    case TL_LINE_HEAD_ONLY: s->head_only++; return;
    case TL_LINE_LOST:
        s->totals.lost_by_marks = tl_count_sum(s->totals.lost_by_marks, line.lost);
        tl_buffer_miss(&s->cpus[line.cpu], line.lost);
        break;
    case TL_LINE_FAR_CPU:
        tl_fail(s->im->ctx, TL_BAD_TRACE, "line %" PRIu64 " has a CPU beyond the limit of %d CPUs",
                s->lines.number, TL_MAX_CPUS);
        return;
    case TL_LINE_COMMENT: read_comment(s, text); break;
    case TL_LINE_BANNER: begin_header(s); break;
    case TL_LINE_FILLER: return;
    default: add_unreadable(s, text);
    }
}

/* The part of the current line that is ftrace's; absent if none is. */
static tl_str data_of(scanner *s) {
    tl_str raw = s->lines.text;
    if (!s->html && s->totals.read) return raw;
    tl_str text = tl_line_stripped(raw);
    if (!s->html && !tl_html_begins(text)) return raw;
    if (!s->html) s->html = TL_HTML_MARKUP;
    if (s->html == TL_HTML_PROCESSES) tl_process_list_read(s->im, text);
    text = tl_html_data(&s->html, text);
    return text.at ? (tl_str){raw.at, text.at + text.len - raw.at} : text;
}

static void drop_last_line(scanner *s, tl_str text) {
    text = tl_line_stripped(text);
    if (!text.len || s->html) return;
    s->unreadable++;
    if (memchr(text.at, '\r', text.len)) s->hint = "its lines end in CR alone; convert them to LF";
    tl_damage(s->im, s->last_ts,
              "line %" PRIu64 ", the last, has no newline and may be cut; it was left out",
              s->lines.number);
}

static void read_lines(scanner *s) {
    tl_lines *lines = &s->lines;
    while (s->im->ctx->status == TL_OK && tl_lines_next(s->im->ctx, lines)) {
        tl_str text = data_of(s);
        if (!text.at) {
            if (s->segment.len) end_segment(s);
        } else if (TL_UNLIKELY(lines->too_long)) {
            end_segment(s);
            s->unreadable++;
            tl_damage(s->im, s->last_ts, "line %" PRIu64 " is longer than the limit of %d bytes",
                      lines->number, TL_MAX_LINE);
        } else if (TL_UNLIKELY(lines->unended) && s->html != TL_HTML_MARKUP) {
            drop_last_line(s, text);
        } else {
            read_line(s, text);
        }
    }
    end_segment(s);
    if (s->html == TL_HTML_DATA)
        tl_damage(s->im, s->last_ts, "the page is cut at line %" PRIu64 ", amid its trace data",
                  lines->number - 1);
}

/* Nothing tells when the entries that the text lacks were written. */
static void report_shortfall(const scanner *s) {
    int64_t held = s->totals.read + s->head_only + s->stacks + s->leaves;
    if (held + s->unreadable >= s->parts.promised) return;
    tl_damage(s->im, TL_NIL,
              "the header counts %" PRId64 " events and the text has %" PRId64 ": it was cut or "
              "filtered",
              s->parts.promised, held);
}

static void report_loss(scanner *s) {
    tl_import *im = s->im;
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++) tl_buffer_end_gap(im, &s->cpus[cpu], TL_MAX_TS);
    tl_text_parts_finish(im, &s->parts);
    s->totals.lost_by_counters = s->parts.overwritten;
    tl_buffer_report(im, s->totals);
    /* These are a tracer's lines, of which no table is made. */
    if (s->head_only)
        tl_tally(im, "text_lines_without_event", TL_INFO, TL_NIL, s->head_only, TL_HARMLESS);
    if (s->head_only > s->totals.read)
        tl_note(im, "%" PRId64 " lines have no `EVENT:` after their time, and were skipped",
                s->head_only);
    report_shortfall(s);
}

static bool fail_for_no_events(const scanner *s, bool was_utf16) {
    const char *why = "it is ftrace text with no events; were any enabled, and was tracing_on 1?";
    if (s->preamble > 1)
        why = "no line of it has the form `NAME-TID [CPU] SECONDS: EVENT: ...`; is "
              "options/context-info or options/funcgraph-cpu off?";
    if (was_utf16)
        why = "it is UTF-16 text with no ftrace events; PowerShell's > ruins a binary trace this "
              "way, so fetch one with `adb pull`";
    if (s->html) why = "it is an HTML page with no ftrace events in it";
    if (s->head_only)
        why = "it has only the lines of a tracer that is not read; enable some events";
    const char *damage = tl_first_damage(s->im);
    if (damage && !s->hint && !was_utf16)
        return tl_fail(s->im->ctx, TL_BAD_TRACE, "it has no event that can be read: %s", damage);
    return tl_fail(s->im->ctx, TL_BAD_TRACE, "%s", s->hint ? s->hint : why);
}

static void note_untimed(tl_import *im) {
    im->recording->is_untimed = true;
    tl_metadata_text(im, "timestamps", TL_STR("none"));
    tl_note(im, "the text has no timestamps, so a line's number stands for its time and only the "
                "durations of calls are real; record with options/funcgraph-abstime");
}

bool tl_text_scan(tl_import *im, bool was_utf16, tl_text_style *style, tl_running *running) {
    TL_AUTO scanner *s = tl_new(im->ctx, sizeof *s, destroy);
    if (!s) return false;
    s->im = im;
    s->running = running;
    s->lines.peeker.input = im->recording->input;
    s->last_ts = TL_NIL;
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++) s->cpus[cpu] = tl_buffer_of(cpu);
    read_lines(s);
    if (!s->totals.read) return fail_for_no_events(s, was_utf16);
    report_loss(s);
    if (s->style.clock == TL_IN_TICKS) tl_buffer_note_ticks(im);
    if (s->style.clock == TL_UNTIMED) note_untimed(im);
    if (s->has_frames) tl_event_stacks_recorded(im);
    *style = s->style;
    return tl_ctx_ok(im->ctx);
}
