/* Standard input for the REPL, through a buffer that can be looked into, and Ctrl-C at the prompt.
 */
#ifndef TL_PROGRAM_KEYBOARD_H
#define TL_PROGRAM_KEYBOARD_H

#include "parser/base/str.h"

/* What tl_keyboard_next gives in place of a byte. */
enum { TL_KEY_END = -1, TL_KEY_INTERRUPT = -2, TL_KEY_RESIZE = -3, TL_KEY_SIGNAL = -4 };

/* Bracket the time for which a terminal is in raw mode. Signals wait meanwhile, and reach
 * tl_keyboard_next, so that the terminal can be put right before one stops or ends the process. */
void tl_keyboard_hold_signals(void);
void tl_keyboard_release_signals(void);

/* Waits for a byte, or for one of the events above. After TL_KEY_SIGNAL, the signal strikes once
 * signals are released. */
int tl_keyboard_next(void);

/* The bytes that tl_keyboard_next will give, after up to `milliseconds` for a line. */
tl_str tl_keyboard_ahead(int milliseconds);

/* Forgets those bytes, as a terminal forgets its own at Ctrl-C. */
void tl_keyboard_discard(void);

#endif
