/* Recognising ftrace text, and the steps of its scan. */
#include "parser/formats/text/text.h"

#include "parser/base/words.h"
#include "parser/formats/text/html.h"
#include "parser/formats/text/processes.h"
#include "parser/formats/text/unread.h"
#include "parser/formats/text/unwrap.h"
#include "parser/import/threads.h"

static bool is_ours(tl_str text) {
    tl_line line;
    return tl_str_starts(text, TL_STR("# tracer: ")) || tl_html_begins(text) ||
           tl_str_starts(text, TL_STR("cpus=")) ||
           tl_line_read(text, true, &line) <= TL_LINE_FAR_CPU;
}

static tl_recognition recognise(tl_str head) {
    if (tl_text_is_utf16(head) || tl_text_zlib_start(head)) return TL_MINE;
    for (tl_str rest = head; rest.len;) {
        tl_str text = tl_line_stripped(tl_str_cut(&rest, '\n'));
        if (is_ours(text)) return memchr(head.at, 0, text.at - head.at) ? TL_PERHAPS_MINE : TL_MINE;
    }
    return TL_NOT_MINE;
}

static void finish(tl_import *im) {
    tl_unread_report(im);
    tl_process_list_apply(im);
    tl_processes_name_for_main_threads(im);
}

static bool scan(tl_import *im) {
    tl_recording *recording = im->recording;
    bool was_utf16;
    tl_text_style style;
    recording->finish = finish;
    TL_AUTO tl_running *running = tl_running_new(im->ctx);
    return running && tl_text_unwrap(im, &was_utf16) &&
           tl_text_scan(im, was_utf16, &style, running) &&
           tl_text_decoder_begin(im->ctx, recording, style, running);
}

const tl_reader tl_text_reader = {"ftrace", recognise, scan};
