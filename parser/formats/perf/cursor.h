/* Reading the integers and strings of a perf.data file, in its byte order. */
#ifndef TL_FORMATS_PERF_CURSOR_H
#define TL_FORMATS_PERF_CURSOR_H

#include "parser/base/endian.h"
#include "parser/base/str.h"

#include <stdint.h>

/* A read past the end gives zeros and sets `overrun`, so a parser looks once, when it is done. */
typedef struct {
    const uint8_t *at;
    size_t left;
    bool big_endian, overrun;
} tl_perf_cursor;

/* The next `len` bytes, or NULL. */
static inline const uint8_t *tl_perf_take(tl_perf_cursor *c, uint64_t len) {
    if (len > c->left) {
        c->overrun = true;
        c->left = 0;
        return NULL;
    }
    c->at += len;
    c->left -= len;
    return c->at - len;
}

/* A cursor over the next `len` bytes. */
static inline tl_perf_cursor tl_perf_part(tl_perf_cursor *c, uint64_t len) {
    const uint8_t *at = tl_perf_take(c, len);
    return (tl_perf_cursor){at ? at : c->at, at ? len : 0, c->big_endian, !at};
}

static inline uint64_t tl_perf_u64(tl_perf_cursor *c) {
    const uint8_t *at = tl_perf_take(c, 8);
    return at ? tl_load64(at, c->big_endian) : 0;
}

static inline uint16_t tl_perf_u16(tl_perf_cursor *c) {
    const uint8_t *at = tl_perf_take(c, 2);
    return at ? at[!c->big_endian] << 8 | at[c->big_endian] : 0;
}

static inline uint32_t tl_perf_u32(tl_perf_cursor *c) {
    const uint8_t *at = tl_perf_take(c, sizeof(uint32_t));
    return at ? tl_load32(at, c->big_endian) : 0;
}

/* What is left, up to its first NUL. */
static inline tl_str tl_perf_text(tl_perf_cursor c) {
    return (tl_str){(const char *)c.at, c.at ? strnlen((const char *)c.at, c.left) : 0};
}

/* A string of the feature sections: its padded length, then its text. */
static inline tl_str tl_perf_string(tl_perf_cursor *c) {
    return tl_perf_text(tl_perf_part(c, tl_perf_u32(c)));
}

#endif
