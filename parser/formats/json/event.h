/* An event as a decoding thread hands it to the importer. */
#ifndef TL_FORMATS_JSON_EVENT_H
#define TL_FORMATS_JSON_EVENT_H

#include "parser/stream/event.h"

typedef enum {
    TL_TOKEN_NUMBER,
    TL_TOKEN_STRING,
    TL_TOKEN_TRUE,
    TL_TOKEN_FALSE,
    TL_TOKEN_NULL,
    TL_TOKEN_OBJECT,
    TL_TOKEN_ARRAY,
    TL_TOKEN_CLOSE, /* of the innermost of those two */
} tl_token_kind;

/* A character that is no part of a number follows the text. */
typedef struct {
    tl_token_kind kind;
    tl_str key, text;
} tl_json_token;

/* What few events have. */
typedef struct {
    tl_str process_name, thread_name; /* a pid or tid that is no integer; or absent */
    tl_str id;                        /* of a counter, as it was written; or absent */
    uint64_t bind_id;
    bool flow_in, flow_out;
} tl_json_extras;

/* Zero is idle to the kernel, but an id like any other here. It goes by this one during a pass. */
#define TL_JSON_ZERO_ID (INT64_MIN + 1)

typedef struct {
    tl_str name, category;
    int64_t pid, tid;
    int64_t dur; /* negative if it has none */
    uint64_t id;
    /* An object or array, to its close; or NULL. Unless the pass wants the args of slices, only
     * counters and metadata have them, and what nests in them is empty. */
    const tl_json_token *args;
    const tl_json_extras *extras; /* or NULL */
    char phase, scope;
    bool id_is_local, binds_to_enclosing;
} tl_json_event;

/* import.c */
tl_record_fn tl_json_import_event;

#endif
