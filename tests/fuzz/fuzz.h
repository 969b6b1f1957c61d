/* What the fuzz targets share. */
#ifndef TL_FUZZ_FUZZ_H
#define TL_FUZZ_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Ends the run, which makes libFuzzer save the input. The rest is as for printf. */
#define REQUIRE(condition, ...)                                                                    \
    ((condition) ? (void)0 : (fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), abort()))

#endif
