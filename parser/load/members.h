/* Telling which members of an archive are traces. */
#ifndef TL_LOAD_MEMBERS_H
#define TL_LOAD_MEMBERS_H

#include "parser/import/import.h"
#include "parser/input/archive.h"

/* Only an archive's members of the highest rank count. */
typedef enum {
    TL_NO_TRACE,
    TL_DOUBTFUL_TRACE,
    TL_SECONDARY_TRACE,
    TL_PRIMARY_TRACE,
} tl_member_rank;

/* What is carried from one member of an archive to the next. */
typedef struct {
    int layers;        /* of compression that its members are within */
    uint64_t inflated; /* all that their own compression has given */
    tl_ctx refusal;    /* why the latest is no trace, if a reader said so */
} tl_member_survey;

/* Reads no more of the unpacker's current member than it must. */
tl_member_rank tl_member_rank_of(tl_ctx *ctx, tl_unpacker *unpacker, tl_member_survey *survey);

/* At least `len` bytes of what an input holds under its compression, if it holds so many. */
tl_input *tl_plain_head(tl_ctx *ctx, tl_input *input, uint64_t len);

/* An import that builds next to nothing, for what unwrapping and scanning have to report. */
tl_import *tl_trial_import(tl_ctx *ctx);

#endif
