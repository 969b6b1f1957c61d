/* The same lines of frames come again and again, so each is read once in a pass. */
#include "parser/formats/stacks/script_sample.h"

#include "parser/base/words.h"
#include "parser/formats/stacks/script_line.h"
#include "parser/formats/stacks/stacks.h"
#include "parser/import/threads.h"
#include "parser/subjects/profile/profiler.h"
#include "parser/subjects/profile/samples.h"

typedef struct {
    tl_script_heading heading;
    tl_str lines; /* of its frames and their sources */
    bool has_frames, unfinished;
} printed_sample;

typedef struct {
    tl_frame frame;
    tl_frame_id id; /* of the frame as it stands, or TL_NIL32 if it has none yet */
} known_line;

typedef struct {
    tl_frame frame;
    size_t line; /* its place in `known`, while it is just what that line says; else CHANGED */
} listed_frame;

#define CHANGED SIZE_MAX

typedef struct {
    tl_pool *lines; /* whose ids, less one, are places in `known` */
    TL_VEC(known_line) known;
    TL_VEC(listed_frame) listed;
    tl_frame_list ids;
} builder;

static void destroy(void *state) {
    builder *b = state;
    tl_unref(b->lines);
    tl_unref(b->known.at);
    tl_unref(b->listed.at);
    tl_unref(b->ids.at);
}

static const tl_module module = {sizeof(builder), NULL, destroy};

/* A function starts at the same place in its page wherever its file is mapped, which keeps
 * overloads apart. In a call chain, perf gives the addresses of a file as offsets. */
static tl_frame frame_of(tl_import *im, tl_str text, bool is_in_chain) {
    enum { PAGE = 4096 };
    tl_frame frame = TL_UNKNOWN_FRAME;
    tl_script_place place;
    if (!tl_script_place_read(text, &place)) return frame;
    frame.ip = (int64_t)place.address;
    frame.symbol = tl_import_text(im, place.symbol);
    frame.dso = tl_import_text(im, place.dso);
    frame.inlined = place.inlined;
    if (place.into != TL_NIL && !place.inlined)
        frame.start = (int64_t)((place.address - (uint64_t)place.into) % PAGE);
    if (is_in_chain && frame.dso && frame.ip >= 0) frame.offset = frame.ip;
    return frame;
}

static void add_source(tl_import *im, listed_frame *listed, tl_str text) {
    listed->line = CHANGED;
    if (tl_take_suffix(&text, TL_STR(" (inlined)"))) {
        listed->frame.inlined = true;
        listed->frame.start = TL_NIL;
    }
    tl_str file = tl_trimmed(text);
    while (file.len && tl_is_digit(file.at[file.len - 1])) file.len--;
    tl_str digits = {file.at + file.len, (size_t)(text.at + text.len - file.at) - file.len};
    uint64_t line;
    if (!tl_take_suffix(&file, TL_STR(":")) || !tl_take_digits(&digits, 10, &line)) return;
    if (!line || line > INT32_MAX) return;
    listed->frame.file = tl_import_text(im, file);
    listed->frame.line = (int32_t)line;
}

static void add_line(tl_import *im, builder *b, tl_str text) {
    tl_script_heading unused;
    size_t id = tl_pool_find(b->lines, text);
    if (!id && tl_script_line_read(text, &unused) == TL_SCRIPT_SOURCE) {
        if (b->listed.len) add_source(im, &b->listed.at[b->listed.len - 1], text);
        return;
    }
    if (!id) {
        known_line line = {frame_of(im, text, true), TL_NIL32};
        if (!TL_PUSH(im->ctx, &b->known, line)) return;
        id = tl_pool_intern(im->ctx, b->lines, text);
    }
    if (id) TL_PUSH(im->ctx, &b->listed, (listed_frame){b->known.at[id - 1].frame, id - 1});
}

/* An inlined call has the address of the function that holds it, and no file of its own. perf also
 * calls that function inlined if its name in the debug information is not its symbol's. */
static void settle_inlined(builder *b) {
    for (size_t i = b->listed.len; i--;) {
        listed_frame *listed = &b->listed.at[i];
        if (!listed->frame.inlined) continue;
        listed->line = CHANGED;
        listed->frame.inlined = i + 1 < b->listed.len && listed[1].frame.ip == listed->frame.ip;
        if (!listed->frame.inlined) continue;
        listed->frame.dso = listed[1].frame.dso;
        listed->frame.offset = listed[1].frame.offset;
    }
}

static tl_frame_id id_of(tl_import *im, builder *b, const listed_frame *listed) {
    if (listed->line == CHANGED) return tl_frame_named(im, listed->frame);
    known_line *known = &b->known.at[listed->line];
    if (known->id == TL_NIL32) known->id = tl_frame_named(im, known->frame);
    return known->id;
}

static void read_frames(tl_import *im, const printed_sample *printed, tl_sample *sample) {
    builder *b = tl_import_state(im, &module);
    if (b && !b->lines) b->lines = tl_pool_new(im->ctx);
    if (!b || !b->lines) return;
    b->listed.len = b->ids.len = 0;

    tl_str rest = printed->heading.rest, place = {0};
    if (!printed->has_frames) {
        place = tl_script_own_place(rest);
        TL_PUSH(im->ctx, &b->listed, (listed_frame){frame_of(im, place, false), CHANGED});
    }
    if (place.at != rest.at)
        sample->has_addr = tl_script_first_address(rest, (uint64_t *)&sample->addr);
    for (tl_str lines = printed->lines; lines.len && im->ctx->status == TL_OK;)
        add_line(im, b, tl_stacks_line(tl_str_cut(&lines, '\n')));
    settle_inlined(b);

    TL_EACH (listed, &b->listed) TL_PUSH(im->ctx, &b->ids, id_of(im, b, listed));
    if (im->ctx->status != TL_OK) return;
    size_t leaf = 0;
    while (b->listed.at[leaf].frame.inlined) leaf++;
    sample->leaf = b->ids.at[leaf];
    if (printed->has_frames) sample->stack_id = tl_stack_intern(im, b->ids.at, b->ids.len);
}

/* perf calls a thread `:TID` if it does not know its name. */
static tl_utid thread_of(tl_import *im, const tl_script_heading *heading) {
    if (heading->tid < 0) return TL_NIL32;
    tl_utid utid = heading->pid < 0 ? tl_thread(im, heading->tid)
                                    : tl_thread_claim(im, heading->tid, heading->pid);
    tl_str name = heading->comm;
    uint64_t tid;
    if (tl_take(&name, TL_STR(":")) && tl_take_digits(&name, 10, &tid) && !name.len) return utid;
    if (utid > 0 && heading->comm.len) tl_thread_name(im, utid, TL_NAME_KERNEL, heading->comm);
    return utid;
}

static void import_sample(tl_import *im, int64_t ts, const void *data) {
    const printed_sample *printed = data;
    const tl_script_heading *heading = &printed->heading;
    tl_sample sample = {.ts = ts,
                        .period = heading->period,
                        .utid = thread_of(im, heading),
                        .cpu = heading->cpu,
                        .stack_id = TL_NIL32,
                        .unfinished = printed->unfinished};
    sample.event =
        tl_import_text(im, heading->event.len ? heading->event : TL_STR(TL_UNNAMED_EVENT));
    tl_perf_event_seen(im, sample.event);
    if (tl_stacks_wanted(im)) {
        if (sample.utid >= 0) sample.comm = tl_thread_row_of(im, sample.utid)->name;
        read_frames(im, printed, &sample);
    }
    tl_sample_add(im, &sample);
}

void tl_script_decode(void *input, const tl_segment *segment, tl_batch *batch) {
    const char *bytes = (const char *)tl_batch_read(batch, input, segment->offset, segment->len);
    printed_sample *open = NULL;
    for (tl_str rest = {bytes, segment->len}; rest.at && rest.len;) {
        tl_str text = tl_str_cut(&rest, '\n');
        tl_script_heading heading;
        tl_script_kind kind = tl_script_line_read(tl_stacks_line(text), &heading);
        if (kind == TL_SCRIPT_SAMPLE) {
            open = tl_batch_record(batch, heading.ts, import_sample, sizeof *open);
            if (open) *open = (printed_sample){heading, {rest.at, 0}};
        } else if (open && (kind == TL_SCRIPT_FRAME || kind == TL_SCRIPT_SOURCE)) {
            open->lines.len = (size_t)(text.at + text.len - open->lines.at);
            open->has_frames |= kind == TL_SCRIPT_FRAME;
        } else {
            if (open && kind == TL_SCRIPT_OTHER) open->unfinished = open->has_frames;
            open = NULL;
        }
    }
}
