/* Frames: the distinct places in code that samples and stacks refer to.
 *
 * A frame is either named by its trace, or a raw address in a mapped file (see mappings.h), which
 * is named after the pass. Frames and stacks are numbered in the order of first sight. For those
 * numbers to be the same in every pass, all who have frames or stacks must hand over all of them
 * whenever tl_stacks_wanted is true, even if the pass does not build their own table. */
#ifndef TL_SUBJECTS_PROFILE_FRAMES_H
#define TL_SUBJECTS_PROFILE_FRAMES_H

#include "parser/import/import.h"

/* It is hidden. A table with a stack_id `needs` "stack", which switches frames and stacks on. */
extern tl_table_def tl_stack_table;

static inline bool tl_stacks_wanted(const tl_import *im) {
    return tl_import_wants(im, &tl_stack_table);
}

/* Scripts see it as `code_id`. Ids count from 0; TL_NIL32 is a failure. */
typedef int32_t tl_frame_id;
typedef TL_VEC(tl_frame_id) tl_frame_list;

/* What a trace says of a place in code. Start from TL_UNKNOWN_FRAME. */
typedef struct {
    int64_t ip;
    int64_t offset;      /* in the file `dso` */
    int64_t start;       /* of its function, in any terms; it keeps namesakes apart */
    tl_string_id symbol; /* demangled */
    tl_string_id dso;
    tl_string_id file; /* of its source */
    int32_t line;      /* or 0 */
    bool inlined;      /* into the next frame toward the root */
} tl_frame;

#define TL_UNKNOWN_FRAME ((tl_frame){.ip = TL_NIL, .offset = TL_NIL, .start = TL_NIL})

/* Equal frames share an id. */
tl_frame_id tl_frame_named(tl_import *im, tl_frame frame);

/* The rest is for this folder. */

enum { TL_NO_FILE = -1 };

/* A frame that is to be named from a mapped file. A return address follows its call. */
tl_frame_id tl_frame_in_file(tl_import *im, int32_t file, uint64_t ip, uint64_t offset,
                             bool is_return);

#define TL_CODE_COLUMNS                                                                            \
    TL_INT_COLUMN(ip, "address", "The instruction; kernel addresses are negative"),                \
        TL_TEXT_COLUMN(symbol, "Its function, if resolved"), TL_TEXT_COLUMN(dso, "Its file"),      \
        TL_INT_COLUMN(offset, "address",                                                           \
                      "Its place in that file; in the kernel, its distance from `_text`"),         \
        TL_TEXT_COLUMN(                                                                            \
            location,                                                                              \
            "Its symbol; else its file and offset, as in `libc.so.6+0x2724a`; else its ip")

#define TL_FUNCTION_COLUMN                                                                         \
    TL_ID_COLUMN(function_id, "One for each function, so overloads differ; else for each "         \
                              "location")

#define TL_CODE_ID_COLUMN TL_ID_COLUMN(code_id, "Its place in code, and its rows in `source_line`")

#define TL_SOURCE_COLUMNS                                                                          \
    TL_TEXT_COLUMN(file, "Its source file, if there is debug information"),                        \
        TL_INT_COLUMN(line, "id", "Its line there; for a caller, that of the call"),               \
        TL_FLAG_COLUMN(inlined, "The compiler put it inside the function of the next row")

/* A frame once it is named. */
typedef struct {
    int64_t ip, offset;
    tl_string_id symbol, dso, location, file;
    int32_t code_id, depth, function_id, line;
    int8_t inlined;

    /* Where its lines are, if its trace did not give them and some file here has them. */
    tl_string_id debug_file;
    uint32_t debug_version;
    uint64_t address;
} tl_frame_row;

/* It is hidden, and has a row for each frame, by its id. */
extern tl_table_def tl_code_table;

/* The structs of a finished table of such rows, into which its columns point. */
static inline const tl_frame_row *tl_frame_rows(const tl_table *table) {
    _Static_assert(offsetof(tl_frame_row, ip) == 0, "that column starts where the rows do");
    return table->len ? (const void *)tl_table_column(table, "ip")->data : NULL;
}

/* Where a frame is in a mapped file. False if it is in none. */
bool tl_frame_place(const tl_import *im, tl_frame_id frame, int32_t *file, uint64_t *offset);

/* Makes `table` as a view. A column that `own` lacks shows that of `frames`, at the row that own's
 * column `code_id` gives. */
tl_table *tl_frames_view(tl_ctx *ctx, tl_pool *pool, tl_table_id table, tl_rows *own,
                         const tl_table *frames);

#endif
