/* UTF-8, without regard to the locale. */
#include "parser/base/utf8.h"

#include <stdint.h>

bool tl_is_ascii(tl_str text) {
    uint64_t bits = 0, word;
    if (text.len < sizeof word) {
        for (size_t i = 0; i < text.len; i++) bits |= (uint8_t)text.at[i];
        return bits < 0x80;
    }
    memcpy(&bits, text.at + text.len - sizeof word, sizeof word);
    for (size_t i = 0; i + sizeof word < text.len; i += sizeof word) {
        memcpy(&word, text.at + i, sizeof word);
        bits |= word;
    }
    return !(bits & 0x8080808080808080U);
}

size_t tl_utf8_length(tl_str text) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text.at;
    if (!text.len || bytes[0] < 0x80) return text.len > 0;
    size_t len = bytes[0] >= 0xF8 ? 0 : bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || !len || len > text.len) return 0;
    uint32_t code = bytes[0] & (0x7F >> len);
    for (size_t i = 1; i < len; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    return code < least[len] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF) ? 0 : len;
}

size_t tl_utf8_keep_valid(tl_str text, char *out) {
    size_t kept = 0;
    for (size_t at = 0; at < text.len;) {
        size_t len = tl_utf8_length((tl_str){text.at + at, text.len - at});
        memcpy(out + kept, text.at + at, len);
        kept += len;
        at += len ? len : 1;
    }
    return kept;
}
