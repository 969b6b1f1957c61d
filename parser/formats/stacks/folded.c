/* Folded stacks: on each line, frames from the root with `;` between them, a blank and a count.
 * A line is one sample with that period. There are no times and no threads. */
#include "parser/base/words.h"
#include "parser/formats/stacks/stacks.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/subjects/profile/profiler.h"
#include "parser/subjects/profile/samples.h"

#include <inttypes.h>

typedef struct {
    tl_str frames;
    int64_t period;
    bool is_rounded;
} folded_line;

static bool read_line(tl_str text, folded_line *line) {
    size_t start = text.len;
    while (start && !tl_is_blank(text.at[start - 1])) start--;
    tl_str count = {text.at + start, text.len - start};
    uint64_t period;
    if (!start || !tl_take_digits(&count, 10, &period) || period >= TL_MAX_TS) return false;
    *line = (folded_line){tl_trimmed((tl_str){text.at, start}), (int64_t)period};
    if (tl_take(&count, TL_STR(".")) && count.len) line->period += *count.at >= '5';
    for (; count.len && tl_is_digit(*count.at); tl_advance(&count, 1))
        line->is_rounded |= *count.at != '0';
    return !count.len && !memchr(text.at, '\0', text.len);
}

static bool is_remark(tl_str text) { return !text.len || tl_str_starts(text, TL_STR("# ")); }

/* Prose has `; ` too, and lines that end in a number, but not nearly always. */
static bool is_folded(tl_str lines) {
    size_t stacks = 0, others = 0;
    bool has_callers = false;
    while (lines.len) {
        tl_str text = tl_stacks_line(tl_str_cut(&lines, '\n'));
        folded_line line;
        if (!read_line(text, &line)) {
            others += !is_remark(text);
            continue;
        }
        stacks++;
        has_callers |= tl_take_through(&line.frames, TL_STR(";")) && line.frames.len &&
                       !tl_is_blank(*line.frames.at);
    }
    return has_callers && stacks >= others * 4;
}

static tl_recognition recognise(tl_str head) { return tl_stacks_recognise(head, is_folded); }

typedef struct {
    tl_frame_list frames;
    tl_map frame_of_name;
} builder;

static void destroy(void *state) {
    builder *b = state;
    tl_unref(b->frames.at);
    tl_map_free(&b->frame_of_name);
}

static const tl_module module = {sizeof(builder), NULL, destroy};

static tl_frame_id frame_of(tl_import *im, builder *b, tl_str name) {
    tl_frame frame = TL_UNKNOWN_FRAME;
    if (name.len && !tl_str_equal(name, TL_STR("[unknown]")))
        frame.symbol = tl_import_text(im, name);
    tl_frame_id id = tl_map_get(&b->frame_of_name, frame.symbol, TL_NIL32);
    if (id != TL_NIL32) return id;
    id = tl_frame_named(im, frame);
    tl_map_put(im->ctx, &b->frame_of_name, frame.symbol, id);
    return id;
}

static void read_stack(tl_import *im, tl_str frames, tl_sample *sample) {
    builder *b = tl_import_state(im, &module);
    if (!b) return;
    b->frames.len = 0;
    size_t end = frames.len;
    do {
        size_t start = end;
        while (start && frames.at[start - 1] != ';') start--;
        tl_frame_id id = frame_of(im, b, (tl_str){frames.at + start, end - start});
        if (!TL_PUSH(im->ctx, &b->frames, id)) return;
        end = start;
    } while (end--);
    sample->leaf = b->frames.at[0];
    sample->stack_id = tl_stack_intern(im, b->frames.at, b->frames.len);
}

static void import_line(tl_import *im, int64_t ts, const void *data) {
    const folded_line *line = data;
    tl_sample sample = {.ts = ts,
                        .period = line->period,
                        .utid = TL_NIL32,
                        .cpu = TL_NIL16,
                        .event = tl_import_text(im, TL_STR(TL_UNNAMED_EVENT))};
    if (tl_stacks_wanted(im)) read_stack(im, line->frames, &sample);
    tl_sample_add(im, &sample);
}

static void decode(void *input, const tl_segment *segment, tl_batch *batch) {
    const char *bytes = (const char *)tl_batch_read(batch, input, segment->offset, segment->len);
    for (tl_str rest = {bytes, segment->len}; rest.at && rest.len;) {
        tl_str text = tl_stacks_line(tl_str_cut(&rest, '\n'));
        folded_line line;
        if (is_remark(text) || !read_line(text, &line)) continue;
        folded_line *copy = tl_batch_record(batch, 0, import_line, sizeof line);
        if (copy) *copy = line;
    }
}

static bool scan(tl_import *im) {
    TL_AUTO tl_stacks_scan *s = tl_stacks_scan_new(im);
    int64_t stacks = 0, rounded = 0, with_two_counts = 0;
    while (s && tl_stacks_next_line(s)) {
        folded_line line, shorter;
        if (is_remark(s->line)) continue;
        if (!read_line(s->line, &line)) {
            tl_damage(im, TL_NIL, "line %" PRIu64 " is not a stack with a count after it",
                      s->lines.number);
            continue;
        }
        if (s->lines.unended)
            tl_note(im, "line %" PRIu64 ", the last, has no newline, so its count may be cut",
                    s->lines.number);
        tl_stacks_begin_sample(s, 0);
        stacks++;
        rounded += line.is_rounded;
        with_two_counts += read_line(line.frames, &shorter);
    }
    if (!tl_ctx_ok(im->ctx)) return false;
    if (!stacks) return tl_fail(im->ctx, TL_BAD_TRACE, "none of its folded stacks can be read");
    if (stacks > 1 && with_two_counts == stacks)
        return tl_fail(im->ctx, TL_BAD_TRACE,
                       "each of its folded stacks has two counts, as difffolded.pl writes them; "
                       "give the two profiles to `traceLua diff flamegraph`");
    if (rounded) tl_note(im, "%" PRId64 " counts were rounded to whole numbers", rounded);
    tl_perf_event_seen(im, tl_import_text(im, TL_STR(TL_UNNAMED_EVENT)));
    im->recording->is_untimed = true;
    tl_metadata_text(im, "timestamps", TL_STR("none"));
    im->recording->stream.decode = decode;
    tl_recording_mark(im->recording, "sample stack_frame");
    return tl_ctx_ok(im->ctx);
}

const tl_reader tl_folded_reader = {"folded", recognise, scan};
