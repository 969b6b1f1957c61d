/* Recognising the text of `perf script`, and its scan. */
#include "parser/base/words.h"
#include "parser/formats/stacks/script_line.h"
#include "parser/formats/stacks/script_sample.h"
#include "parser/formats/stacks/stacks.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/import/threads.h"

#include <inttypes.h>

/* A prompt or a mail may surround a pasted profile, but a stray line does not make one. */
static bool is_script(tl_str lines) {
    size_t samples = 0, frames = 0, padded_frames = 0, others = 0;
    while (lines.len) {
        tl_script_heading heading;
        tl_str text = tl_stacks_line(tl_str_cut(&lines, '\n'));
        tl_script_kind kind = tl_script_line_read(text, &heading);
        samples += kind == TL_SCRIPT_SAMPLE || (kind == TL_SCRIPT_RECORD && heading.ts != TL_NIL);
        frames += kind == TL_SCRIPT_FRAME;
        padded_frames += kind == TL_SCRIPT_FRAME && tl_str_starts(text, TL_STR("\t    "));
        others += kind == TL_SCRIPT_OTHER;
    }
    if (!samples) return padded_frames > others; /* the scan says what they lack */
    return samples + frames >= others;
}

static tl_recognition recognise(tl_str head) { return tl_stacks_recognise(head, is_script); }

typedef struct {
    tl_stacks_scan *text;
    uint64_t sample_offset;
    bool in_sample, in_stack;
    bool in_damage; /* it has been reported, and no sample has begun since */
    bool has_tracepoints, is_shown_lossy;
    int64_t lost;
} scanner;

static void damage(scanner *s, const char *what) {
    tl_stacks_scan *text = s->text;
    if (!s->in_damage)
        tl_damage(text->im, text->last_ts, "line %" PRIu64 " %s", text->lines.number, what);
    s->in_damage = true;
}

static void read_remark(tl_import *im, tl_str text) {
    static const char *const keys[][2] = {
        {"# hostname : ", "hostname"},         {"# os release : ", "system_release"},
        {"# perf version : ", "perf_version"}, {"# arch : ", "system_machine"},
        {"# cpudesc : ", "cpu_model"},         {"# cmdline : ", "perf_cmdline"},
    };
    for (size_t i = 0; i < TL_COUNT(keys); i++)
        if (tl_take(&text, tl_str_of(keys[i][0]))) {
            tl_metadata_text(im, keys[i][1], text);
            return;
        }
}

static void read_record(scanner *s, const tl_script_heading *heading) {
    if (!tl_str_starts(heading->rest, TL_STR("PERF_RECORD_LOST "))) return;
    int64_t lost = tl_int_after(heading->rest, TL_STR(" lost "), 0);
    if (lost > 0) s->lost += TL_MIN(lost, TL_MAX_TS - s->lost);
}

/* What perf says on standard error, which is often saved with the rest. */
static bool read_warning(scanner *s, tl_str text) {
    if (tl_str_starts(text, TL_STR("Processed ")) && tl_contains(text, TL_STR(" and lost "))) {
        s->is_shown_lossy = true;
        return true;
    }
    return tl_str_equal(text, TL_STR("Warning:")) ||
           tl_str_equal(text, TL_STR("Check IO/CPU overload!"));
}

/* A tracepoint is SYSTEM:NAME, where a counter has only a few letters after a colon. */
static bool is_tracepoint(tl_str event) {
    return tl_take_through(&event, TL_STR(":")) && event.len > 4 &&
           !tl_contains(event, TL_STR("pp"));
}

static void extend_sample(scanner *s, tl_script_kind kind) {
    if (!s->in_sample || !s->text->segment.len) {
        damage(s, "is a frame outside any sample");
        return;
    }
    if (s->text->lines.end - s->sample_offset > TL_MAX_LINE) {
        s->in_sample = s->in_stack = false;
        tl_stacks_end_segment(s->text);
        damage(s, "takes a sample past the limit of 1 MiB");
        return;
    }
    tl_stacks_extend_sample(s->text);
    if (kind != TL_SCRIPT_FRAME || s->in_stack) return;
    s->in_stack = true;
    tl_recording_mark(s->text->im->recording, "stack_frame");
}

static void read_line(scanner *s) {
    tl_stacks_scan *text = s->text;
    tl_script_heading heading;
    tl_script_kind kind = tl_script_line_read(text->line, &heading);
    if (text->lines.unended && text->line.len && text->line.at[text->line.len - 1] != ')')
        damage(s, "is the last, has no newline and may be cut");
    if (kind == TL_SCRIPT_FRAME || kind == TL_SCRIPT_SOURCE) {
        extend_sample(s, kind);
        return;
    }

    s->in_sample = kind == TL_SCRIPT_SAMPLE;
    s->in_stack = false;
    if (kind == TL_SCRIPT_SAMPLE) {
        s->in_damage = false;
        s->sample_offset = text->lines.offset;
        s->has_tracepoints = s->has_tracepoints || is_tracepoint(heading.event);
        tl_stacks_begin_sample(text, heading.ts);
    } else if (kind == TL_SCRIPT_REMARK) {
        read_remark(text->im, text->line);
    } else if (kind == TL_SCRIPT_RECORD) {
        read_record(s, &heading);
    } else if (kind == TL_SCRIPT_OTHER && !read_warning(s, text->line) && text->last_ts != TL_NIL) {
        damage(s, "is neither a sample nor a frame");
    }
}

static void report_loss(const scanner *s) {
    tl_import *im = s->text->im;
    if (s->lost) tl_metadata_int(im, "lost_events", s->lost);
    if (!s->lost && !s->is_shown_lossy) return;
    tl_loss loss = {TL_LAYER_KERNEL, TL_ALL_CPUS, s->lost ? s->lost : TL_NIL,
                    "perf says that it lost samples; record with a larger -m", "sample"};
    tl_loss_add(im, loss, TL_NIL, TL_NIL);
}

static bool scan(tl_import *im) {
    TL_AUTO tl_stacks_scan *text = tl_stacks_scan_new(im);
    scanner s = {text};
    while (text && tl_stacks_next_line(text)) read_line(&s);
    if (!text || !tl_ctx_ok(im->ctx)) return false;
    if (text->last_ts == TL_NIL)
        return tl_fail(im->ctx, TL_BAD_TRACE,
                       "it is the text of `perf script`, but has no sample with a thread and a "
                       "time; print it without -F, or with tid and time among its fields");
    if (s.in_stack && !s.in_damage)
        tl_note(im, "no blank line follows the last stack, so the file may be cut");
    if (s.has_tracepoints)
        tl_note(im, "the tracepoints in the text of `perf script` are in trace.sample but are not "
                    "kernel events; for those, give the perf.data");
    report_loss(&s);
    im->recording->stream.decode = tl_script_decode;
    im->recording->finish = tl_processes_name_for_main_threads;
    tl_recording_mark(im->recording, "sample");
    return tl_ctx_ok(im->ctx);
}

const tl_reader tl_script_reader = {"perf script", recognise, scan};
