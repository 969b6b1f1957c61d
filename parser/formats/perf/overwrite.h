/* `perf record --overwrite`: a ring that is written backwards keeps only its newest records once it
 * is full, and no record says so. perf copies out one ring after another, each from its newest
 * record to its oldest, so a ring wrapped if such a run is about as long as a ring. */
#ifndef TL_FORMATS_PERF_OVERWRITE_H
#define TL_FORMATS_PERF_OVERWRITE_H

#include "parser/formats/perf/record.h"

/* Takes the kernel's records in the order of the file. */
void tl_perf_rings_add(tl_perf_rings *rings, tl_perf_origin origin, size_t size);

/* Learns the size of a ring from perf's command line. */
void tl_perf_rings_read_command(tl_perf_rings *rings, tl_str command);

bool tl_perf_rings_wrapped(const tl_perf_rings *rings);

#endif
