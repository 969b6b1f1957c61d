/* The folder that `perf record --threads` or `--kcore` writes. Its file `data` has the header, and
 * each of perf's threads has put the records that it collected in a file `data.N`. */
#ifndef TL_FORMATS_PERF_FOLDER_H
#define TL_FORMATS_PERF_FOLDER_H

#include "parser/formats/perf/perf.h"

/* Adds those files as parts, if the header says that there are any. */
bool tl_perf_open_folder(tl_perf_scan *scan);

/* The path of a file beside `data`, as a new block. NULL if the recording is not in such a folder.
 */
char *tl_perf_beside(tl_import *im, const char *name);

#endif
