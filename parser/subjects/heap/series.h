/* Both of Android's heap profilers write a dump as a series of numbered packets, of which all but
 * the last are `continued`. The scan follows each sequence's series, to tell when one is cut. */
#ifndef TL_SUBJECTS_HEAP_SERIES_H
#define TL_SUBJECTS_HEAP_SERIES_H

#include "parser/packets/scan.h"

typedef struct {
    uint64_t next_index;
    bool is_open; /* its latest packet was `continued` */

    /* For the subject's own use. */
    bool has_tables, has_gap;
    uint64_t pid;
    tl_generation generation;
    tl_packet first; /* only its time is valid */
} tl_dump_series;

/* Zeros are empty. */
typedef struct {
    tl_map index;
    TL_VEC(tl_dump_series) all;
} tl_dump_series_set;

void tl_dump_series_set_free(tl_dump_series_set *set);

/* That of the packet's sequence in this recording, which is zeros at first. NULL on failure. */
tl_dump_series *tl_dump_series_of(tl_scan *scan, tl_dump_series_set *set, const tl_packet *packet);

/* Keeps an entry whose id is its first field, under that generation and number. False if it is
 * malformed. */
bool tl_dump_series_keep(tl_scan *scan, tl_generation generation, uint32_t number, tl_wire entry);

/* The number in a message's field, or 0. */
uint64_t tl_number_in(tl_wire message, uint32_t field);

#endif
