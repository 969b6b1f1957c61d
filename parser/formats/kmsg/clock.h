/* Placing a log's records on one time line, across reboots and the ends of years. */
#ifndef TL_FORMATS_KMSG_CLOCK_H
#define TL_FORMATS_KMSG_CLOCK_H

#include "parser/formats/kmsg/line.h"

/* Zeros are a clock that has seen no record. */
typedef struct {
    tl_kmsg_time last; /* of the kind that the first record had */
    int64_t ts;        /* of the last record */
    int64_t base;      /* the time of the current boot, or of the start of the current year */
    bool is_leap_year;
    int64_t reboots;
    int64_t misfits; /* records with another kind of time, which got that of the one before */
} tl_kmsg_clock;

/* The next record's timestamp. */
int64_t tl_kmsg_clock_next(tl_kmsg_clock *clock, tl_kmsg_time time);

#endif
