/* A stack's kernel half is always in the sample's call chain. Its user half is there too, or in a
 * later record, or in the CPU's record of branches, or has to be unwound from a dump. */
#include "parser/formats/perf/stacks.h"

#include "parser/formats/perf/abi.h"
#include "parser/formats/perf/embedded.h"
#include "parser/formats/perf/registers.h"
#include "parser/subjects/profile/dumps.h"

enum { WORD = 8, ARM64_LINK_REGISTER = 30 };

typedef struct {
    tl_frame_list frames;
    TL_VEC(uint8_t) deferred;

    /* Of the sample at hand. */
    tl_space spaces[TL_PERF_GUEST + 1];
    size_t user_start; /* the first frame of the user half; `frames.len` while there is none */
    uint64_t user_ip, user_caller; /* the first two addresses of that half, or 0 */
    bool unfinished;
} builder;

static void destroy(void *state) {
    builder *b = state;
    tl_unref(b->frames.at);
    tl_unref(b->deferred.at);
}

static const tl_module module = {sizeof(builder), NULL, destroy};

static tl_perf_mode mode_after(uint64_t marker) {
    if (marker == TL_PERF_CONTEXT_KERNEL) return TL_PERF_KERNEL;
    bool of_host = marker == TL_PERF_CONTEXT_USER || marker == TL_PERF_CONTEXT_HV;
    return of_host ? TL_PERF_USER : TL_PERF_GUEST;
}

/* Each half of a chain starts where it was interrupted, and goes on with return addresses. Returns
 * the cookie with which it ends if its user half was deferred, or else 0. */
static uint64_t add_chain(tl_import *im, builder *b, tl_perf_cursor chain, tl_perf_mode mode) {
    if (!TL_RESERVE(im->ctx, &b->frames, b->frames.len + chain.left / WORD)) return 0;
    bool is_return = false;
    while (chain.left >= WORD) {
        uint64_t ip = tl_perf_u64(&chain);
        if (ip == TL_PERF_CONTEXT_USER_DEFERRED) return tl_perf_u64(&chain);
        if (ip >= TL_PERF_CONTEXT_MAX) {
            mode = mode_after(ip);
            is_return = false;
            continue;
        }
        if (mode != TL_PERF_USER) b->user_start = b->frames.len + 1;
        if (b->frames.len == b->user_start) b->user_ip = ip;
        if (b->frames.len == b->user_start + 1) b->user_caller = ip;
        b->frames.at[b->frames.len++] = tl_frame_at(im, b->spaces[mode], ip, is_return);
        is_return = true;
    }
    return 0;
}

static void add_deferred_chain(tl_import *im, builder *b, uint64_t cookie) {
    const tl_perf *perf = tl_perf_of(im);
    int32_t found = tl_map_get(&perf->deferred_of_cookie, cookie, -1);
    if (found < 0) {
        b->unfinished = true;
        return;
    }
    tl_perf_deferred place = perf->deferred.at[found];
    if (!TL_RESERVE(im->ctx, &b->deferred, place.size)) return;
    const tl_input *input = perf->parts.at[place.part].input;
    if (!tl_input_read(im->ctx, input, place.offset, place.size, b->deferred.at)) return;
    add_chain(im, b, (tl_perf_cursor){b->deferred.at, place.size, perf->big_endian}, TL_PERF_USER);
}

/* Each entry is a call that has not returned: where from, where to, and flags. */
static void add_branches(tl_import *im, builder *b, tl_perf_cursor branches) {
    size_t count = branches.left / TL_PERF_BRANCH_SIZE;
    b->frames.len = TL_MIN(b->frames.len, b->user_start + 1);
    b->unfinished = count >= tl_perf_of(im)->branch_depth;
    tl_space space = b->spaces[TL_PERF_USER];
    while (branches.left) {
        uint64_t from = tl_perf_u64(&branches), to = tl_perf_u64(&branches);
        tl_perf_u64(&branches);
        if (b->frames.len == b->user_start)
            TL_PUSH(im->ctx, &b->frames, tl_frame_at(im, space, to, false));
        TL_PUSH(im->ctx, &b->frames, tl_frame_at(im, space, from, false));
    }
}

static void add_dump(tl_import *im, builder *b, const tl_perf_sample *sample) {
    tl_unwinder unwinder;
    if (tl_perf_unwinder(im, sample, &unwinder))
        b->unfinished = !tl_dump_unwind(im, b->spaces[TL_PERF_USER], &unwinder, &b->frames);
    else
        b->unfinished = true;
}

/* On arm64 a function that makes no call has no frame record, so the chain skips its caller. That
 * is why perf records the link register with it. */
static void add_link_register(tl_import *im, builder *b, const tl_perf_sample *sample) {
    tl_unwinder u;
    tl_perf_unwinder(im, sample, &u);
    if (u.architecture != &tl_arm64 || !(u.known >> ARM64_LINK_REGISTER & 1)) return;
    uint64_t caller = u.registers[ARM64_LINK_REGISTER];
    tl_space space = b->spaces[TL_PERF_USER];
    if (caller == b->user_caller || !tl_is_mapped(im, space, caller)) return;
    if (!tl_dump_returns_by_register(im, space, u.architecture, b->user_ip)) return;
    if (!TL_RESERVE(im->ctx, &b->frames, b->frames.len + 1)) return;
    tl_frame_id *place = &b->frames.at[b->user_start + 1];
    memmove(place + 1, place, (b->frames.len - b->user_start - 1) * sizeof *place);
    *place = tl_frame_at(im, space, caller, true);
    b->frames.len++;
}

static void add_frames(tl_import *im, builder *b, const tl_perf_sample *sample) {
    const tl_perf_event *event = sample->origin.event;
    uint64_t cookie = add_chain(im, b, sample->chain, sample->mode);
    /* The kernel stops at a limit, and does not say so. */
    b->unfinished = b->frames.len == event->longest_chain;
    if (cookie) add_deferred_chain(im, b, cookie);

    bool has_user_half = b->frames.len > b->user_start;
    if (sample->branches.left)
        add_branches(im, b, sample->branches);
    else if (has_user_half && sample->registers.left)
        add_link_register(im, b, sample);
    else if (!has_user_half && sample->has_dump)
        add_dump(im, b, sample);
}

void tl_perf_resolve(tl_import *im, const tl_perf_sample *sample, tl_sample *row) {
    builder *b = tl_import_state(im, &module);
    if (!b) return;
    *b = (builder){b->frames, b->deferred};
    b->frames.len = 0;
    tl_embedded_map_jit(im, sample->pid);
    b->spaces[TL_PERF_KERNEL] = tl_mappings_of(im, TL_KERNEL_PID);
    if (sample->pid != TL_KERNEL_PID) b->spaces[TL_PERF_USER] = tl_mappings_of(im, sample->pid);

    tl_space space = sample->ip == TL_NIL ? (tl_space){0} : b->spaces[sample->mode];
    row->leaf = tl_frame_at(im, space, (uint64_t)sample->ip, false);
    add_frames(im, b, sample);
    row->stack_id = tl_stack_intern(im, b->frames.at, b->frames.len);
    row->unfinished = b->unfinished;
}
