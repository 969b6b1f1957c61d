/* Collecting unreadable lines into runs. */
#include "parser/formats/text/unread.h"

#include "parser/base/words.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"

#include <inttypes.h>

enum { MOST_RUNS = 1000, SHOWN = 120 };

typedef struct {
    uint64_t first, last;
    int64_t ts;
    char text[SHOWN + sizeof "..."]; /* of the first */
} run;

typedef struct {
    uint64_t total;
    size_t count;
    run runs[MOST_RUNS]; /* the first is the earliest in the file */
} unread;

static const tl_module module = {sizeof(unread)};

static run run_of(uint64_t number, int64_t ts, tl_str text) {
    run made = {number, number, ts};
    text = tl_trimmed(text);
    for (size_t i = 0; i < TL_MIN(text.len, SHOWN); i++)
        made.text[i] = (char)((unsigned char)text.at[i] < ' ' ? '?' : text.at[i]);
    if (text.len > SHOWN) memcpy(made.text + SHOWN, "...", sizeof "...");
    return made;
}

void tl_unread_add(tl_import *im, uint64_t number, int64_t ts, tl_str text) {
    unread *all = im->first ? tl_import_state(im, &module) : NULL;
    if (!all) return;
    all->total++;
    if (all->count && all->runs[all->count - 1].last + 1 == number) {
        all->runs[all->count - 1].last = number;
        return;
    }
    run other = run_of(number, ts, text);
    if (all->count && number < all->runs[0].first) {
        run earliest = other;
        other = all->runs[0];
        all->runs[0] = earliest;
    }
    if (all->count < MOST_RUNS) all->runs[all->count++] = other;
}

/* Whether `shape` is anywhere in the text. A 9 in it stands for any digit. */
static bool has_shape(tl_str text, tl_str shape) {
    for (; text.len >= shape.len; tl_advance(&text, 1)) {
        size_t i = 0;
        while (i < shape.len &&
               (shape.at[i] == '9' ? tl_is_digit(text.at[i]) : shape.at[i] == text.at[i]))
            i++;
        if (i == shape.len) return true;
    }
    return false;
}

bool tl_unread_was_event(tl_str text) {
    static const char *const shapes[] = {
        " [999] ", ".999999: ", ".999999999: ", "pid=9", "prio=9", "cpu=999", "cpu_id=9",
    };
    for (size_t i = 0; i < TL_COUNT(shapes); i++)
        if (has_shape(text, tl_str_of(shapes[i]))) return true;
    return false;
}

typedef struct {
    uint64_t number;
    tl_str text;
} unread_line;

static void import_line(tl_import *im, int64_t ts, const void *data) {
    const unread_line *line = data;
    tl_unread_add(im, line->number, ts, line->text);
}

void tl_batch_unread(tl_batch *batch, uint64_t number, int64_t ts, tl_str text) {
    unread_line *line = tl_batch_record(batch, ts, import_line, sizeof *line);
    if (line) *line = (unread_line){number, text};
}

static void report_run(tl_import *im, const run *r) {
    if (r->first == r->last)
        tl_damage(im, r->ts, "line %" PRIu64 " cannot be read: %s", r->first, r->text);
    else
        tl_damage(im, r->ts, "lines %" PRIu64 " to %" PRIu64 " cannot be read: %s", r->first,
                  r->last, r->text);
}

void tl_unread_report(tl_import *im) {
    const unread *all = tl_import_state(im, &module);
    if (!all || !all->total) return;
    /* The rows of `loss` follow. */
    tl_tally(im, "text_unreadable_lines", TL_DATA_LOSS, TL_NIL, (int64_t)all->total, TL_HARMLESS);
    const run *first = all->runs;
    uint64_t placed = first->last - first->first + 1;
    for (size_t i = 1; i < all->count; i++) placed += all->runs[i].last - all->runs[i].first + 1;
    if (all->total == 1) {
        report_run(im, first);
        return;
    }
    tl_damage(im, first->ts, "%" PRIu64 " lines cannot be read; the first is line %" PRIu64 ": %s",
              all->total, first->first, first->text);
    for (size_t i = 1; i < all->count; i++) report_run(im, &all->runs[i]);
    if (placed < all->total)
        tl_damage(im, TL_NIL, "%" PRIu64 " more lines cannot be read", all->total - placed);
}
