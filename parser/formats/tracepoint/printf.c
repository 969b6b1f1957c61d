/* Following a format. Nothing from a trace reaches the C library's printf as a format. */
#include "parser/formats/tracepoint/printf.h"

#include "parser/base/endian.h"
#include "parser/base/words.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { WIDEST = 256, NO_PRECISION = -1 };

typedef struct {
    tl_conversion conversion;
    bool left, zeros, alternate;
    char sign;
    int width, precision;
} specifier;

void tl_text_add(tl_text *text, tl_str more) {
    size_t len = TL_MIN(more.len, sizeof text->at - text->len);
    if (len) memcpy(text->at + text->len, more.at, len);
    text->len += len;
}

void tl_text_format(tl_text *text, const char *format, ...) {
    size_t room = sizeof text->at - text->len;
    if (!room) return;
    va_list args;
    va_start(args, format);
    size_t len = (size_t)vsnprintf(text->at + text->len, room, format, args);
    va_end(args);
    text->len += TL_MIN(len, room - 1);
}

static void repeat(tl_text *out, char c, int count) {
    for (; count > 0; count--) tl_text_add(out, (tl_str){&c, 1});
}

static bool take_count(tl_printf *printer, tl_str *format, int *count) {
    uint64_t digits = 0;
    if (tl_take(format, TL_STR("*"))) {
        tl_argument given = {0};
        if (!printer->next(printer, &(tl_conversion){'d', 4}, &given)) return false;
        digits = (uint32_t)given.number;
    } else {
        tl_take_digits(format, 10, &digits);
    }
    *count = (int)TL_MIN(digits, TL_LONGEST_TEXT);
    return true;
}

static int take_size(tl_str *format, int word_size) {
    if (tl_take(format, TL_STR("hh"))) return 1;
    if (tl_take(format, TL_STR("h"))) return 2;
    if (tl_take(format, TL_STR("ll")) || tl_take(format, TL_STR("L"))) return 8;
    bool is_word = tl_take(format, TL_STR("l")) || tl_take(format, TL_STR("z")) ||
                   tl_take(format, TL_STR("Z")) || tl_take(format, TL_STR("t"));
    return is_word ? word_size : 4;
}

static bool take_specifier(tl_printf *printer, tl_str *format, specifier *spec) {
    *spec = (specifier){.precision = NO_PRECISION};
    for (; format->len && *format->at && strchr("-0#+ ", *format->at); tl_advance(format, 1)) {
        spec->left |= *format->at == '-';
        spec->zeros |= *format->at == '0';
        spec->alternate |= *format->at == '#';
        if (*format->at == '+' || *format->at == ' ') spec->sign = *format->at;
    }
    if (!take_count(printer, format, &spec->width)) return false;
    if (tl_take(format, TL_STR(".")) && !take_count(printer, format, &spec->precision))
        return false;
    tl_conversion *conversion = &spec->conversion;
    conversion->size = take_size(format, printer->word_size);
    if (!format->len) return false;
    conversion->letter = *format->at;
    tl_advance(format, 1);
    if (conversion->letter == 'c') conversion->size = 1;
    if (conversion->letter != 'p') return true;

    conversion->size = printer->word_size;
    conversion->extension.at = format->at;
    for (; format->len && isalnum((unsigned char)*format->at); tl_advance(format, 1))
        conversion->extension.len++;
    return true;
}

static void add_padded(tl_text *out, const specifier *spec, tl_str text) {
    int padding = TL_MIN(spec->width, WIDEST) - (int)text.len;
    if (!spec->left) repeat(out, ' ', padding);
    tl_text_add(out, text);
    if (spec->left) repeat(out, ' ', padding);
}

static void add_string(tl_text *out, const specifier *spec, tl_argument value) {
    tl_str text = value.bytes;
    if (!text.at) {
        tl_text_format(out, "%" PRIx64, (uint64_t)value.number);
        return;
    }
    text.len = strnlen(text.at, text.len);
    if (spec->precision != NO_PRECISION) text.len = TL_MIN(text.len, (size_t)spec->precision);
    add_padded(out, spec, text);
}

static uint64_t low_bytes(int64_t number, int size) {
    return (uint64_t)number & UINT64_MAX >> (64 - 8 * size);
}

static void add_integer(tl_text *out, const specifier *spec, int64_t number) {
    char letter = spec->conversion.letter, prefix[3] = "";
    uint64_t value = low_bytes(number, spec->conversion.size);
    if (letter == 'd' || letter == 'i') {
        bool is_negative = value >> (8 * spec->conversion.size - 1);
        if (is_negative) value = low_bytes((int64_t)(0 - value), spec->conversion.size);
        prefix[0] = (char)(is_negative ? '-' : spec->sign);
    } else if (spec->alternate && letter != 'u') {
        prefix[0] = '0';
        prefix[1] = (char)(letter == 'o' ? '\0' : letter);
    }
    int least = spec->precision;
    if (spec->zeros && !spec->left) least = spec->width - (int)strlen(prefix);
    least = TL_MAX(1, TL_MIN(least, WIDEST));

    char digits[WIDEST + sizeof prefix];
    if (letter == 'x')
        snprintf(digits, sizeof digits, "%s%.*" PRIx64, prefix, least, value);
    else if (letter == 'X')
        snprintf(digits, sizeof digits, "%s%.*" PRIX64, prefix, least, value);
    else if (letter == 'o')
        snprintf(digits, sizeof digits, "%s%.*" PRIo64, prefix, least, value);
    else
        snprintf(digits, sizeof digits, "%s%.*" PRIu64, prefix, least, value);
    add_padded(out, spec, tl_str_of(digits));
}

static void add_hex_bytes(tl_text *out, tl_str bytes, size_t most, const char *separator) {
    for (size_t i = 0; i < TL_MIN(bytes.len, most); i++)
        tl_text_format(out, "%s%02x", i ? separator : "", (uint8_t)bytes.at[i]);
}

static bool add_ip_address(tl_text *out, int family, tl_str bytes) {
    char text[INET6_ADDRSTRLEN];
    unsigned char address[sizeof(struct in6_addr)];
    size_t size = family == AF_INET ? sizeof(struct in_addr) : sizeof address;
    if (bytes.len < size) return false;
    memcpy(address, bytes.at, size);
    tl_text_add(out, tl_str_of(inet_ntop(family, address, text, sizeof text)));
    return true;
}

/* A struct sockaddr: a family of two bytes in either order, a port, and for IPv6 a flow. */
static bool add_socket_address(tl_text *out, tl_str extension, tl_str bytes) {
    if (bytes.len < 8) return false;
    bool is_v6 = (bytes.at[0] | bytes.at[1]) != AF_INET;
    bool with_port = tl_contains(extension, TL_STR("p"));
    unsigned port = (unsigned)tl_load(bytes.at + 2, 2, true);
    tl_advance(&bytes, is_v6 ? 8 : 4);
    if (is_v6 && with_port) tl_text_add(out, TL_STR("["));
    if (!add_ip_address(out, is_v6 ? AF_INET6 : AF_INET, bytes)) return false;
    if (with_port) tl_text_format(out, "%s:%u", is_v6 ? "]" : "", port);
    return true;
}

static bool add_pointed_to(tl_text *out, const specifier *spec, tl_str bytes) {
    tl_str extension = spec->conversion.extension;
    if (tl_take(&extension, TL_STR("I")) || tl_take(&extension, TL_STR("i"))) {
        if (tl_take(&extension, TL_STR("S"))) return add_socket_address(out, extension, bytes);
        return add_ip_address(out, tl_take(&extension, TL_STR("4")) ? AF_INET : AF_INET6, bytes);
    }
    if (tl_take(&extension, TL_STR("M")))
        add_hex_bytes(out, bytes, 6, ":");
    else
        add_hex_bytes(out, bytes, spec->width ? (size_t)spec->width : bytes.len, " ");
    return true;
}

static void add_pointer(const tl_printf *printer, tl_text *out, const specifier *spec,
                        int64_t number) {
    uint64_t address = low_bytes(number, printer->word_size);
    tl_str extension = spec->conversion.extension;
    bool is_function = extension.len && strchr("sSfFB", *extension.at);
    const tl_kernel_symbol *symbol =
        is_function ? tl_kallsyms_find(printer->kallsyms, address) : NULL;
    if (!symbol) {
        tl_text_format(out, "0x%" PRIx64, address);
        return;
    }
    tl_text_add(out, tl_str_of(symbol->name));
    if (isupper((unsigned char)*extension.at))
        tl_text_format(out, "+0x%" PRIx64, address - symbol->address);
}

static bool convert(tl_printf *printer, tl_str *format, tl_text *out) {
    specifier spec;
    tl_argument value = {0};
    if (!take_specifier(printer, format, &spec)) return false;
    char letter = spec.conversion.letter;
    if (!letter || !strchr("diuxXocsp", letter) ||
        !printer->next(printer, &spec.conversion, &value))
        return false;
    if (letter == 's' || value.is_printed)
        add_string(out, &spec, value);
    else if (letter == 'p' && value.bytes.at)
        return add_pointed_to(out, &spec, value.bytes);
    else if (letter == 'p')
        add_pointer(printer, out, &spec, value.number);
    else if (value.bytes.at)
        return false;
    else if (letter == 'c')
        add_padded(out, &spec, (tl_str){&(char){(char)value.number}, 1});
    else
        add_integer(out, &spec, value.number);
    return true;
}

static void add_escaped(tl_str *format, tl_text *out) {
    char c = *format->at;
    tl_advance(format, 1);
    if (c == 'n') c = '\n';
    if (c == 't') c = '\t';
    tl_text_add(out, (tl_str){&c, 1});
}

bool tl_printf_run(tl_printf *printer, tl_str format, tl_text *out) {
    while (format.len) {
        tl_str plain = {format.at, 0};
        while (plain.len < format.len && plain.at[plain.len] != '%' && plain.at[plain.len] != '\\')
            plain.len++;
        tl_text_add(out, plain);
        tl_advance(&format, plain.len);
        if (tl_take(&format, TL_STR("\\")) && format.len)
            add_escaped(&format, out);
        else if (tl_take(&format, TL_STR("%%")))
            tl_text_add(out, TL_STR("%"));
        else if (tl_take(&format, TL_STR("%")) && !convert(printer, &format, out))
            return false;
    }
    return true;
}
