/* How to leave a frame is worked out when it is first met, so a step then costs a few loads. */
#include "parser/subjects/profile/dumps.h"

enum { DEEPEST = 8192 }; /* as many return addresses as the largest dump has room for */

typedef enum { NOT_KNOWN_YET, BY_RULE, BY_FRAME_POINTER, NO_WAY, NOT_CODE } method;

typedef struct {
    method method;
    const tl_cfi_rule *rule;
} way_out;

typedef TL_VEC(way_out) ways_out; /* by frame */

static void destroy(void *state) { tl_unref(((ways_out *)state)->at); }

static const tl_module module = {sizeof(ways_out), NULL, destroy};

/* Compiled code, stubs and a vdso keep frame pointers. A file that is missing may not, and a guess
 * would skip callers unnoticed. */
static way_out find_way_out(tl_import *im, const tl_architecture *architecture, tl_frame_id frame) {
    int32_t id;
    uint64_t offset;
    if (!tl_frame_place(im, frame, &id, &offset)) return (way_out){NOT_CODE};
    const tl_mapped_file *file = tl_mapped_file_found(im, id);
    const tl_elf *image = file->dso.image;
    if (!image) return (way_out){tl_mapped_file_is_in_memory(im, file) ? BY_FRAME_POINTER : NO_WAY};
    if (image->machine != architecture->elf_machine) return (way_out){NO_WAY};
    const tl_cfi_rule *rule = tl_cfi_rule_at(im->ctx, &file->dso, offset);
    if (rule) return (way_out){BY_RULE, rule};
    return (way_out){image->has_code ? BY_FRAME_POINTER : NO_WAY};
}

static way_out way_out_of(tl_import *im, ways_out *ways, const tl_architecture *architecture,
                          tl_frame_id frame) {
    if (frame < 0 || !TL_EXTEND(im->ctx, ways, (size_t)frame + 1)) return (way_out){NOT_CODE};
    if (ways->at[frame].method == NOT_KNOWN_YET)
        ways->at[frame] = find_way_out(im, architecture, frame);
    return ways->at[frame];
}

/* Pointer authentication uses the bits above an address, of which kernels have 48, 42 or 39. */
static uint64_t without_signature(const tl_import *im, tl_space space, uint64_t pc) {
    static const int widths[] = {48, 42, 39};
    for (size_t i = 0; i < TL_COUNT(widths) && pc >> 39; i++) {
        uint64_t bare = pc & ((UINT64_C(1) << widths[i]) - 1);
        if (tl_is_mapped(im, space, bare)) return bare;
    }
    return pc;
}

bool tl_dump_unwind(tl_import *im, tl_space space, tl_unwinder *u, tl_frame_list *frames) {
    ways_out *ways = tl_import_state(im, &module);
    for (int depth = 0; ways && depth < DEEPEST; depth++) {
        if (u->architecture->signs_addresses) u->pc = without_signature(im, space, u->pc);
        tl_frame_id frame = tl_frame_at(im, space, u->interrupted ? u->pc : u->pc - 1, false);
        way_out way = way_out_of(im, ways, u->architecture, frame);
        if (way.method == NOT_CODE && depth > 0) return false; /* the stack held something else */
        /* A signal handler returns to the first instruction of a function that never called it. */
        if (way.rule && way.rule->is_signal) frame = tl_frame_at(im, space, u->pc, false);
        if (!TL_PUSH(im->ctx, frames, frame)) return false;

        tl_step step = TL_STUCK;
        if (way.method == BY_RULE) step = tl_unwind_by_rule(u, way.rule);
        if (way.method == BY_FRAME_POINTER) step = tl_unwind_by_frame_pointer(u);
        if (step != TL_IN_CALLER) return step == TL_NO_CALLER;
    }
    return false;
}

bool tl_dump_returns_by_register(tl_import *im, tl_space space, const tl_architecture *architecture,
                                 uint64_t pc) {
    ways_out *ways = tl_import_state(im, &module);
    if (!ways) return false;
    const tl_cfi_rule *rule =
        way_out_of(im, ways, architecture, tl_frame_at(im, space, pc, false)).rule;
    if (!rule || rule->is_outermost) return false;
    for (int i = 0; i < rule->saved_count; i++)
        if (rule->saved[i].target == rule->return_column) return false;
    return true;
}
