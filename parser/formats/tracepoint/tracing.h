/* "Tracing data": the kernel's description of its own binary events, which begins a version 6
 * trace.dat, is spread over the sections of a version 7, and is perf.data's TRACING_DATA. */
#ifndef TL_FORMATS_TRACEPOINT_TRACING_H
#define TL_FORMATS_TRACEPOINT_TRACING_H

#include "parser/base/map.h"
#include "parser/formats/tracepoint/cursor.h"
#include "parser/formats/tracepoint/format.h"
#include "parser/formats/tracepoint/kallsyms.h"
#include "parser/stream/batch.h"

#define TL_TRACING_MAGIC TL_STR("\x17\x08\x44tracing")

/* In the order in which they lie in the data. */
typedef enum {
    TL_TRACING_HEADERS,
    TL_TRACING_FTRACE_FORMATS,
    TL_TRACING_EVENT_FORMATS,
    TL_TRACING_KALLSYMS,
    TL_TRACING_STRINGS, /* printk_formats: the constant strings that events point to */
    TL_TRACING_COMMANDS,
    TL_TRACING_PARTS,
} tl_tracing_part;

typedef struct {
    char version[8]; /* "6" or "7" in trace.dat, "0.5" or "0.6" in perf.data */
    bool big_endian;
    int word_size; /* the kernel's, once the headers are read */
    uint32_t page_size;
    tl_kallsyms *kallsyms; /* NULL if there are none; the owner may put another reference here */

    tl_catalog *catalog;
    TL_VEC(const tl_tracepoint *) by_id;
    TL_VEC(tl_str) texts;
    tl_map strings, commands; /* an address, or a tid, to its place in `texts` */
    tl_arena arena;
    tl_arena prints; /* the compiled print formats, which print.c adds to under its lock */
} tl_tracing;

/* Reference-counted. Each format that is read becomes a type in `catalog`. */
tl_tracing *tl_tracing_new(tl_ctx *ctx, tl_catalog *catalog);

/* Reads the whole of the tracing data in `len` bytes of `input`. False if it is cut or is not
 * tracing data, which leaves the context sound and keeps what came before; also on failure. */
bool tl_tracing_load(tl_ctx *ctx, tl_tracing *tracing, const tl_input *input, uint64_t offset,
                     uint64_t len);

/* The same by pieces: from the magic to the page size, which gives the cursor its byte order; and
 * then one part. */
bool tl_tracing_read_start(tl_tracing *tracing, tl_cursor *cursor);
bool tl_tracing_read_part(tl_tracing *tracing, tl_cursor *cursor, tl_tracing_part part);

/* The format with this id, which is perf's `config`; or NULL. Its name is `type->name`. */
static inline const tl_tracepoint *tl_tracing_find(const tl_tracing *tracing, uint64_t id) {
    return id < tracing->by_id.len ? tracing->by_id.at[id] : NULL;
}

/* The constant string at that address, with C's escapes; absent if the file does not have it. */
static inline tl_str tl_tracing_string(const tl_tracing *tracing, uint64_t address) {
    int32_t at = tl_map_get(&tracing->strings, address, -1);
    return at < 0 ? (tl_str){0} : tracing->texts.at[at];
}

/* The format of a raw record, which starts with its id. NULL if there is none, or if the record is
 * too short for it. */
static inline const tl_tracepoint *tl_tracing_format_of(const tl_tracing *tracing,
                                                        const uint8_t *record, size_t len) {
    if (len < TL_COMMON_FIELDS_SIZE) return NULL;
    const tl_tracepoint *format = tl_tracing_find(tracing, tl_load(record, 2, tracing->big_endian));
    return format && len >= format->least_size ? format : NULL;
}

/* Appends the event of a record whose format tl_tracing_format_of gave; its emitter is common_pid.
 * Strings point into the record, which must last as long as the batch's events. NULL on failure. */
tl_event *tl_tracing_decode(const tl_tracing *tracing, const tl_tracepoint *format, tl_batch *batch,
                            int64_t ts, int cpu, const uint8_t *record, size_t len);

/* After the last event: gives the threads that nothing has named their saved command lines. */
void tl_tracing_name_threads(const tl_tracing *tracing, tl_import *im);

#endif
