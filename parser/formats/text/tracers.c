/* Telling the tracers' lines apart. Their fields are read like any others; see known.c. */
#include "parser/formats/text/tracers.h"

#include "parser/base/words.h"
#include "parser/import/facts.h"

static tl_line_kind named(tl_line *line, tl_str event, tl_str payload, tl_line_kind kind) {
    line->event = event;
    line->payload = payload;
    return kind;
}

/* "NAME <-PARENT", a lone name, or a lone 0 where the tracer had no address. */
static bool is_function(tl_str text) {
    if (!tl_is_word(*text.at)) return false;
    const char *blank = memchr(text.at, ' ', text.len);
    if (!blank) return true;
    tl_advance(&text, blank - text.at);
    return tl_str_starts(text, TL_STR(" <-")) || tl_contains(text, TL_STR(") <-")) ||
           tl_contains(text, TL_STR("] <-")) || tl_contains(text, TL_STR("> <-"));
}

/* It begins with two whole numbers and a percentage. */
static bool is_osnoise(tl_str text) {
    for (int i = 0; i < 3; i++) {
        uint64_t number;
        tl_skip_blanks(&text);
        if (!tl_take_digits(&text, 10, &number)) return false;
    }
    return tl_str_starts(text, TL_STR("."));
}

tl_line_kind tl_tracer_line_read(tl_str text, tl_line *line) {
    tl_str bare = tl_trimmed(text);
    if (!bare.len) return TL_LINE_HEAD_ONLY;
    if (is_function(bare)) return named(line, TL_STR("function"), text, TL_LINE_EVENT);
    if (tl_str_equal(bare, TL_STR("<stack trace>")))
        return named(line, TL_STR("kernel_stack"), bare, TL_LINE_STACK);
    if (tl_str_equal(bare, TL_STR("<user stack trace>")))
        return named(line, TL_STR("user_stack"), bare, TL_LINE_STACK);
    if (*bare.at == '#' && tl_contains(bare, TL_STR(" timer_latency ")))
        return named(line, TL_STR("timerlat"), text, TL_LINE_EVENT);
    if (is_osnoise(bare)) return named(line, TL_STR("osnoise"), text, TL_LINE_EVENT);
    return TL_LINE_HEAD_ONLY;
}

bool tl_tracer_switch_read(tl_str text, tl_line *line) {
    tl_str rest = text;
    for (int i = 0; i < 2; i++) {
        int64_t number;
        tl_skip_blanks(&rest);
        if (!tl_take_int(&rest, 10, &number) || !tl_take(&rest, TL_STR(":"))) return false;
    }
    tl_take_word(&rest);
    if (tl_str_starts(rest, TL_STR("   + [")))
        line->event = TL_STR("wakeup");
    else if (tl_str_starts(rest, TL_STR(" ==> [")))
        line->event = TL_STR("context_switch");
    else
        return false;
    line->payload = text;
    return true;
}

/* "371 us, #5/5, CPU#1 | ...". The tracers that keep no section print 0. */
static void read_latency(tl_import *im, tl_str text) {
    uint64_t microseconds;
    if (!tl_take_digits(&text, 10, &microseconds) || !microseconds || microseconds > UINT32_MAX)
        return;
    tl_metadata_int(im, "latency", (int64_t)microseconds * 1000);
    tl_recording_expect(im->ctx, im->recording, TL_STR("latency_tracer"));
    int64_t cpu = tl_int_after(text, TL_STR("CPU#"), -1);
    if (cpu >= 0) tl_metadata_int(im, "latency_cpu", cpu);
}

void tl_tracer_header_read(tl_import *im, tl_str text) {
    tl_take(&text, TL_STR("#"));
    text = tl_trimmed(text);
    if (tl_take(&text, TL_STR("tracer: "))) {
        if (!tl_str_equal(text, TL_STR("nop"))) tl_metadata_text(im, "tracer", text);
    } else if (tl_take(&text, TL_STR("latency: "))) {
        read_latency(im, text);
    } else if (tl_take(&text, TL_STR("=> started at:"))) {
        tl_metadata_text(im, "latency_started_at", tl_trimmed(text));
    } else if (tl_take(&text, TL_STR("=> ended at:"))) {
        tl_metadata_text(im, "latency_ended_at", tl_trimmed(text));
    } else if (tl_take(&text, TL_STR("| task: ")) && *text.at != '-') {
        const char *details = tl_platform_find(text.at, text.len, " (uid:", 6);
        if (details) tl_metadata_text(im, "latency_task", (tl_str){text.at, details - text.at});
    }
}
