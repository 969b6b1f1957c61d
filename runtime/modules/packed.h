/* How tracelua.encode packs a value for tracelua.sqlite: one of these bytes, and then the value as
 * this machine stores it. Text is a uint32_t and that many bytes of UTF-8. */
#ifndef TL_MODULES_PACKED_H
#define TL_MODULES_PACKED_H

enum { TL_PACKED_NIL = 'n', TL_PACKED_INTEGER = 'i', TL_PACKED_REAL = 'r', TL_PACKED_TEXT = 't' };

#endif
