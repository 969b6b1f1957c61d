/* Choosing a reader by a file's content. */
#ifndef TL_LOAD_READERS_H
#define TL_LOAD_READERS_H

#include "parser/import/recording.h"

/* The reader for an input. Otherwise the failure says what the file seems to be. */
const tl_reader *tl_reader_for(tl_ctx *ctx, const tl_input *input);

/* Whether the input's start alone shows that it is that reader's, and not a page or a message that
 * is only worth a try. */
bool tl_reader_is_sure(tl_ctx *ctx, const tl_reader *reader, const tl_input *input);

#endif
