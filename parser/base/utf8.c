/* UTF-8, by utf8proc. */
#include "parser/base/utf8.h"

#include "parser/base/endian.h"

#include <utf8proc.h>

/* The words that it reads may overlap, which spares a loop over the last bytes. */
bool tl_is_ascii(tl_str text) {
    uint64_t bits = 0;
    if (text.len >= 8) {
        bits = tl_load_le64(text.at) | tl_load_le64(text.at + text.len - 8);
        for (size_t i = 8; i + 8 < text.len; i += 8) bits |= tl_load_le64(text.at + i);
    } else if (text.len >= 4) {
        bits = tl_load_le32(text.at) | tl_load_le32(text.at + text.len - 4);
    } else {
        for (size_t i = 0; i < text.len; i++) bits |= (uint8_t)text.at[i];
    }
    return !(bits & 0x8080808080808080U);
}

int32_t tl_utf8_next(tl_str *text) {
    const uint8_t *bytes = (const uint8_t *)text->at;
    utf8proc_int32_t code = bytes[0];
    utf8proc_ssize_t len = 1;
    if (code >= 0x80) len = utf8proc_iterate(bytes, (utf8proc_ssize_t)text->len, &code);
    if (len < 0) {
        code = TL_NOT_UTF8;
        len = 1;
    }
    text->at += len;
    text->len -= len;
    return code;
}

int tl_utf8_width(int32_t code) { return code < 0x80 ? 1 : utf8proc_charwidth(code); }

size_t tl_utf8_keep_valid(tl_str text, char *out) {
    size_t kept = 0;
    while (text.len) {
        const char *start = text.at;
        if (tl_utf8_next(&text) == TL_NOT_UTF8) continue;
        memcpy(out + kept, start, text.at - start);
        kept += text.at - start;
    }
    return kept;
}
