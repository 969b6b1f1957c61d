/* Hands perf's mappings and call chains to the subjects, as raw addresses. */
#include "parser/formats/perf/stacks.h"

#include "parser/formats/perf/abi.h"
#include "parser/formats/perf/kernel.h"

void tl_perf_map(tl_import *im, const tl_perf_mmap *mmap) {
    tl_mapped_file file = {.name = tl_import_text(im, mmap->name)};
    file.build_id = tl_perf_build_id(tl_perf_of(im), file.name, mmap->build_id);
    if (mmap->pid == TL_KERNEL_PID) {
        file.namer = &tl_perf_kernel_namer;
        file.detail = mmap->anchor.at ? TL_PERF_KERNEL_ITSELF : TL_PERF_MODULE;
    }
    uint64_t base = mmap->anchor.at ? mmap->offset : mmap->start - mmap->offset;
    tl_mapping_add(im, mmap->pid, mmap->start, mmap->end, base, file);
}

void tl_perf_fork(tl_import *im, int32_t pid, int32_t parent, bool inherits_mappings) {
    if (inherits_mappings && parent != TL_KERNEL_PID)
        tl_mappings_fork(im, pid, parent);
    else
        tl_mappings_clear(im, pid);
}

typedef TL_VEC(tl_frame_id) frame_list;

static void destroy(void *state) { tl_unref(((frame_list *)state)->at); }

static const tl_module module = {sizeof(frame_list), NULL, destroy};

static tl_perf_mode mode_after(uint64_t marker) {
    if (marker == TL_PERF_CONTEXT_KERNEL) return TL_PERF_KERNEL;
    bool of_host = marker == TL_PERF_CONTEXT_USER || marker == TL_PERF_CONTEXT_HV;
    return of_host ? TL_PERF_USER : TL_PERF_GUEST;
}

void tl_perf_resolve(tl_import *im, const tl_perf_sample *sample, tl_sample *row) {
    frame_list *frames = tl_import_state(im, &module);
    if (!frames || !TL_RESERVE(im->ctx, frames, sample->chain.left / 8)) return;
    tl_space spaces[TL_PERF_GUEST + 1] = {[TL_PERF_KERNEL] = tl_mappings_of(im, TL_KERNEL_PID)};
    if (sample->pid != TL_KERNEL_PID) spaces[TL_PERF_USER] = tl_mappings_of(im, sample->pid);
    tl_perf_mode mode = sample->mode;
    row->leaf =
        tl_frame_at(im, spaces[sample->ip == TL_NIL ? TL_PERF_GUEST : mode], sample->ip, false);

    /* Each half of a chain starts where it was interrupted, and goes on with return addresses. */
    size_t count = 0;
    bool is_return = false;
    for (size_t at = 0; at < sample->chain.left; at += 8) {
        uint64_t ip = tl_load64(sample->chain.at + at, sample->chain.big_endian);
        bool is_marker = ip >= TL_PERF_CONTEXT_MAX;
        if (is_marker)
            mode = mode_after(ip);
        else
            frames->at[count++] = tl_frame_at(im, spaces[mode], ip, is_return);
        is_return = !is_marker;
    }
    row->stack_id = tl_stack_intern(im, frames->at, count);
}
