/* What a trace may ask of us. Each limit is well above real traces; docs/limits.md lists them. */
#ifndef TL_BASE_LIMITS_H
#define TL_BASE_LIMITS_H

#include <stdint.h>

enum {
    TL_MAX_CPUS = 1024,
    TL_MAX_SLICE_DEPTH = 512,
    TL_MAX_EVENT_FIELDS = 200,
    TL_MAX_LINE = 1 << 20,   /* bytes of ftrace text */
    TL_MAX_PACKET = 1 << 28, /* bytes, also of any other piece that is read whole */

    /* Bytes of a name that is stored once for many events. Each event may have to read all of it.
     */
    TL_MAX_SHARED_NAME = 4 << 10,

    /* Compressed data may grow to TL_FREE_GROWTH bytes plus TL_MAX_GROWTH times its size. */
    TL_FREE_GROWTH = 64 << 20,
    TL_MAX_GROWTH = 100,
};

/* Times lie in [0, TL_MAX_TS], some 146 years, so that adding two of them cannot overflow. */
#define TL_MAX_TS (INT64_MAX / 2)

/* A lone time that is over a week from the rest of its recording is garbled. */
#define TL_MAX_STRAY (INT64_C(7) * 24 * 3600 * 1000000000)

#endif
