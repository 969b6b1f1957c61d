/* The scan: finding the list of events, cutting it into segments, and getting past damage. */
#include "parser/formats/json/json.h"
#include "parser/formats/json/outline.h"
#include "parser/import/loss.h"

#include <inttypes.h>

enum {
    LARGEST_SEGMENT = 64 << 10,
    SMALLEST_SEGMENT = 2 << 10, /* that is worth a parser of its own */
    MOST_LISTED = 1000,         /* damaged places */
    END = -1,
};

typedef struct {
    tl_import *im;
    tl_json_contents *contents;
    tl_peeker peeker;
    uint64_t at, size;
    enum { AT_TOP, IN_MEMBERS, IN_EVENTS } place;
    bool in_object;

    tl_segment segment; /* under way, unless its length is 0 */
    int commas;         /* since its last event, up to 2 */
    int64_t last_ts;
    int faults;
} scanner;

/* All that is buffered from `s->at`: at least `least` bytes, or what is left. Empty on failure. */
static inline tl_str window(scanner *s, size_t least) {
    const uint8_t *at = tl_peeker_held(&s->peeker, s->at, least);
    if (!at) at = tl_peek(s->im->ctx, &s->peeker, s->at, least);
    if (!at) return (tl_str){"", 0};
    return (tl_str){(const char *)at, (size_t)(s->peeker.offset + s->peeker.buffer.len - s->at)};
}

/* Moves to the next character that is no blank, and returns it or END. */
static inline int next_character(scanner *s) {
    while (s->at < s->size && tl_ctx_ok(s->im->ctx)) {
        tl_str text = window(s, 1);
        for (size_t i = 0; i < text.len; i++, s->at++)
            if (!tl_json_is_blank(text.at[i])) return (uint8_t)text.at[i];
    }
    return END;
}

/* It is unfinished only at the end of the file or at the limit. Its texts last until the next read.
 */
static tl_json_outline outline_here(scanner *s) {
    for (tl_str text = window(s, 1);; text = window(s, 2 * text.len)) {
        tl_json_outline found = tl_json_outline_of(text);
        if (found.verdict != TL_JSON_UNFINISHED || s->at + text.len == s->size ||
            text.len >= TL_MAX_PACKET || !tl_ctx_ok(s->im->ctx))
            return found;
    }
}

static void end_segment(scanner *s) {
    if (!s->segment.len) return;
    TL_PUSH(s->im->ctx, &s->im->recording->stream.segments, s->segment);
    s->segment.len = 0;
    if (s->im->recording->stream.segments.len % 16 == 0) tl_import_scanned(s->im, s->at);
}

/* Time steps back where another thread's events begin, and ending the segment there spares its
 * decoder a sort. Metadata takes effect whatever its time is. */
static void add_event(scanner *s, const tl_json_outline *event) {
    int64_t ts = 0;
    bool is_timed = !tl_str_equal(event->phase, TL_STR("M")) && tl_json_time(event->ts, &ts);
    tl_segment *segment = &s->segment;
    if (s->commas != 1 || s->at - segment->offset >= LARGEST_SEGMENT ||
        (is_timed && ts < s->last_ts && segment->len >= SMALLEST_SEGMENT))
        end_segment(s);
    if (!segment->len) *segment = (tl_segment){TL_JSON_NO_TIME, TL_QUEUE_ASIDE, .offset = s->at};
    s->at += event->len;
    s->commas = 0;
    segment->len = (uint32_t)(s->at - segment->offset);
    s->contents->events += event->phase.len > 0;
    if (!is_timed) return;
    segment->first_ts = TL_MIN(segment->first_ts, ts);
    s->contents->earliest_ts = TL_MIN(s->contents->earliest_ts, ts);
    s->last_ts = ts;
}

/* Moves to the next whole object that has a phase, or to the end. */
static void find_event(scanner *s) {
    while (s->at < s->size && tl_ctx_ok(s->im->ctx)) {
        tl_str text = window(s, 1);
        const char *brace = memchr(text.at, '{', text.len);
        s->at += brace ? (size_t)(brace - text.at) : text.len;
        if (!brace) continue;
        tl_json_outline found = outline_here(s);
        if (found.verdict == TL_JSON_WHOLE && found.phase.len) return;
        s->at += TL_MAX(found.len, 1);
    }
}

/* Skips from the value at `s->at`, which is not whole, to the next event. */
static void recover(scanner *s, tl_json_outline fault) {
    end_segment(s);
    uint64_t from = s->at;
    bool is_cut = fault.verdict == TL_JSON_UNFINISHED && from + fault.len == s->size;
    s->at += fault.len;
    find_event(s);
    s->place = s->at < s->size ? IN_EVENTS : AT_TOP;
    if (s->faults == MOST_LISTED) return;
    s->faults++;
    if (is_cut) {
        tl_damage(s->im, TL_NIL,
                  "the file is cut short: its last value, at byte %" PRIu64 ", ends after %" PRIu64
                  " bytes",
                  from, s->size - from);
        return;
    }
    const char *why = "they are not valid JSON";
    if (fault.verdict == TL_JSON_TOO_DEEP) why = "a value there passes the limit of 64 levels";
    if (fault.verdict == TL_JSON_UNFINISHED) why = "a value there passes the limit of 256 MiB";
    tl_damage(s->im, TL_NIL, "skipped %" PRIu64 " bytes at byte %" PRIu64 ": %s", s->at - from,
              from, why);
}

static void recover_here(scanner *s) { recover(s, (tl_json_outline){TL_JSON_BROKEN}); }

static void step_in_events(scanner *s, int c) {
    if (c == ',') {
        s->commas = TL_MIN(s->commas + 1, 2);
        s->at++;
    } else if (c == '{') {
        tl_json_outline event = outline_here(s);
        if (event.verdict != TL_JSON_WHOLE) {
            recover(s, event);
            return;
        }
        add_event(s, &event);
    } else if (c == ']') {
        end_segment(s);
        s->place = s->in_object ? IN_MEMBERS : AT_TOP;
        s->at++;
    } else {
        recover_here(s);
    }
}

static void take_system_text(scanner *s) {
    tl_input **spool = &s->contents->system_text;
    if (!*spool) *spool = tl_spool_new(s->im->ctx);
    if (*spool) s->at = tl_json_pour_string(s->im, &s->peeker, s->at, *spool);
    if (s->at == s->size && tl_first_damage(s->im)) s->place = AT_TOP;
}

static void take_member(scanner *s) {
    tl_json_outline key = outline_here(s);
    if (key.verdict != TL_JSON_WHOLE) {
        recover(s, key);
        return;
    }
    tl_str name = {window(s, key.len).at, key.len};
    bool is_events = tl_str_equal(name, TL_STR("\"traceEvents\""));
    bool is_system = tl_str_equal(name, TL_STR("\"systemTraceEvents\""));
    s->at += key.len;
    int c = next_character(s);
    if (c == END) return;
    if (c != ':') {
        recover_here(s);
        return;
    }
    s->at++;

    c = next_character(s);
    if (is_events && c == '[') {
        s->contents->has_event_list = true;
        s->place = IN_EVENTS;
        s->at++;
    } else if (is_system && c == '"') {
        take_system_text(s);
    } else if (c != END) {
        tl_json_outline value = outline_here(s);
        if (value.verdict != TL_JSON_WHOLE) {
            recover(s, value);
            return;
        }
        s->at += value.len;
    }
}

static void step_in_members(scanner *s, int c) {
    if (c == '"') {
        take_member(s);
        return;
    }
    if (c != ',' && c != '}') {
        recover_here(s);
        return;
    }
    if (c == '}') s->place = AT_TOP;
    s->at++;
}

/* Files that were joined end to end have several documents. */
static void step_at_top(scanner *s, int c) {
    if (c != '{' && c != '[') {
        recover_here(s);
        return;
    }
    s->in_object = c == '{';
    s->place = s->in_object ? IN_MEMBERS : IN_EVENTS;
    s->at++;
}

void tl_json_scan(tl_import *im, uint64_t start, tl_json_contents *contents) {
    const tl_input *input = im->recording->input;
    scanner s = {im, contents, {input}, start, input->size};
    for (int c; (c = next_character(&s)) != END;) {
        if (s.place == IN_EVENTS)
            step_in_events(&s, c);
        else if (s.place == IN_MEMBERS)
            step_in_members(&s, c);
        else
            step_at_top(&s, c);
    }
    end_segment(&s);
    tl_unref(s.peeker.buffer.at);
    /* The format lets a writer leave a bare array open, but not an object. */
    if (s.in_object && s.place != AT_TOP)
        tl_damage(im, TL_NIL, "the file is cut short at byte %" PRIu64 ": its object is not closed",
                  s.size);
}
