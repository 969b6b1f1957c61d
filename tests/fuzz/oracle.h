/* A bundle's events by protobuf-c, as lines of text that another decoder's can be held to. */
#ifndef TL_FUZZ_ORACLE_H
#define TL_FUZZ_ORACLE_H

#include "parser/stream/event.h"

typedef struct {
    tl_ctx ctx;
    TL_VEC(char *) all;
} lines;

/* Starts an event's line, and adds a field to it unless that is absent. */
void add_event(lines *out, tl_str name, uint64_t ts, int cpu, int32_t tid, uint8_t flags);
void add_field(lines *out, tl_str name, tl_field_value value);

/* False if protobuf-c refuses the bundle, or if it is one that no recorder writes and that readers
 * may take in different ways, such as an event with two times or two payloads. */
bool oracle_read(lines *out, const uint8_t *bundle, size_t size);

#endif
