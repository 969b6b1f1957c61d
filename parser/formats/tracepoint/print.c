/* Working a print format's expressions out, and unpacking the arguments of trace_printk. */
#include "parser/formats/tracepoint/print.h"

#include "parser/base/words.h"
#include "parser/formats/tracepoint/print_fmt.h"
#include "parser/formats/tracepoint/printf.h"
#include "parser/formats/tracepoint/record.h"

#include <inttypes.h>
#include <pthread.h>

typedef struct {
    tl_printf base;
    const tl_tracing *tracing;
    tl_str record;
    const tl_print_node *next_argument;
    size_t next_packed; /* where in the record trace_printk's next argument is */
    tl_text *made;      /* holds the strings that helpers give */
} printer;

static bool evaluate(printer *p, const tl_print_node *node, tl_argument *out);

/* NOLINTNEXTLINE(misc-no-recursion): a tree's height is bounded */
static bool number_of(printer *p, const tl_print_node *node, int64_t *number) {
    tl_argument value;
    if (!evaluate(p, node, &value) || value.bytes.at) return false;
    *number = value.number;
    return true;
}

static bool read_field(const printer *p, const tl_raw_field *field, tl_argument *out) {
    tl_str bytes = tl_raw_bytes(p->tracing, field, p->record);
    if (!bytes.at) return false;
    if (field->kind == TL_RAW_STRING || field->kind == TL_RAW_LIST)
        out->bytes = bytes;
    else if (bytes.len == field->int_size)
        out->number = tl_raw_int(p->tracing, field, bytes.at);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool read_element(printer *p, const tl_print_node *array, int64_t *number) {
    int64_t index;
    if (array->kind != TL_NODE_FIELD || !number_of(p, array->next, &index)) return false;
    tl_str bytes = tl_raw_bytes(p->tracing, &array->field, p->record);
    if ((uint64_t)index >= bytes.len / array->field.int_size) return false;
    *number = tl_raw_int(p->tracing, &array->field, bytes.at + index * array->field.int_size);
    return true;
}

static int64_t cast(int64_t number, int64_t size) {
    int unused = 64 - 8 * (int)(size < 0 ? -size : size);
    uint64_t shifted = (uint64_t)number << unused;
    return size < 0 ? (int64_t)shifted >> unused : (int64_t)(shifted >> unused);
}

static int64_t apply_unary(char sign, int64_t number) {
    if (sign == '!') return !number;
    if (sign == '~') return ~number;
    return sign == '-' ? (int64_t)(0 - (uint64_t)number) : number;
}

#define PAIR(first, second) ((first) << 8 | (second))

static bool apply_binary(tl_str sign, int64_t left, int64_t right, int64_t *out) {
    uint64_t a = (uint64_t)left, b = (uint64_t)right;
    bool can_divide = right > 0;
    switch (sign.len == 1 ? sign.at[0] : PAIR(sign.at[0], sign.at[1])) {
    case '+': *out = (int64_t)(a + b); return true;
    case '-': *out = (int64_t)(a - b); return true;
    case '*': *out = (int64_t)(a * b); return true;
    case '/': *out = can_divide ? left / right : 0; return can_divide;
    case '%': *out = can_divide ? left % right : 0; return can_divide;
    case '&': *out = left & right; return true;
    case '|': *out = left | right; return true;
    case '^': *out = left ^ right; return true;
    case '<': *out = left < right; return true;
    case '>': *out = left > right; return true;
    case PAIR('<', '<'): *out = b < 64 ? (int64_t)(a << b) : 0; return true;
    case PAIR('>', '>'): *out = b < 64 ? (int64_t)(a >> b) : 0; return true;
    case PAIR('<', '='): *out = left <= right; return true;
    case PAIR('>', '='): *out = left >= right; return true;
    case PAIR('=', '='): *out = left == right; return true;
    case PAIR('!', '='): *out = left != right; return true;
    case PAIR('&', '&'): *out = left && right; return true;
    default: *out = left || right; return true;
    }
}

/* `{ NUMBER, "NAME" }`. False if it has another form, or its number is an unknown name. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool read_pair(printer *p, const tl_print_node *pair, int64_t *number, tl_str *name) {
    const tl_print_node *key = pair->kind == TL_NODE_LIST ? pair->operands : NULL;
    if (!key || !key->next || key->next->kind != TL_NODE_STRING) return false;
    *name = key->next->text;
    return number_of(p, key, number);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool print_symbolic(printer *p, const tl_print_node *operands) {
    int64_t value, number;
    tl_str name;
    if (!number_of(p, operands, &value)) return false;
    for (const tl_print_node *pair = operands->next; pair; pair = pair->next) {
        if (!read_pair(p, pair, &number, &name) || number != value) continue;
        tl_text_add(p->made, name);
        return true;
    }
    tl_text_format(p->made, "0x%" PRIx64, (uint64_t)value);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool print_flags(printer *p, const tl_print_node *operands) {
    int64_t left, flag;
    const tl_print_node *separator = operands->next;
    if (!number_of(p, operands, &left) || !separator || separator->kind != TL_NODE_STRING)
        return false;
    tl_str between = {0}, name;
    for (const tl_print_node *pair = separator->next; pair && left; pair = pair->next) {
        if (!read_pair(p, pair, &flag, &name) || !flag || (left & flag) != flag) continue;
        tl_text_add(p->made, between);
        tl_text_add(p->made, name);
        between = separator->text;
        left &= ~flag;
    }
    if (left) tl_text_format(p->made, "%.*s0x%" PRIx64, TL_STR_ARGS(between), (uint64_t)left);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool print_hex(printer *p, const tl_print_node *operands, const char *separator) {
    tl_argument array;
    int64_t count;
    if (!evaluate(p, operands, &array) || !array.bytes.at || !number_of(p, operands->next, &count))
        return false;
    for (size_t i = 0; i < TL_MIN(array.bytes.len, (size_t)count); i++)
        tl_text_format(p->made, "%s%02x", i ? separator : "", (uint8_t)array.bytes.at[i]);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool print_array(printer *p, const tl_print_node *operands) {
    tl_argument array;
    int64_t count, size;
    if (!evaluate(p, operands, &array) || !array.bytes.at ||
        !number_of(p, operands->next, &count) || !number_of(p, operands->next->next, &size) ||
        (size != 1 && size != 2 && size != 4 && size != 8))
        return false;
    tl_text_add(p->made, TL_STR("{"));
    for (size_t i = 0; i < TL_MIN(array.bytes.len / size, (size_t)count); i++)
        tl_text_format(p->made, "%s0x%" PRIx64, i ? "," : "",
                       tl_load(array.bytes.at + i * size, size, p->tracing->big_endian));
    tl_text_add(p->made, TL_STR("}"));
    return true;
}

/* Groups of 32 bits between commas, the highest first. */
static bool print_bitmask(printer *p, tl_str bytes) {
    size_t word = p->tracing->word_size;
    for (size_t at = bytes.len / word * word; at; at -= word) {
        uint64_t bits = tl_load(bytes.at + at - word, word, p->tracing->big_endian);
        if (word == 8) tl_text_format(p->made, "%08x,", (uint32_t)(bits >> 32));
        tl_text_format(p->made, "%08x%s", (uint32_t)bits, at > word ? "," : "");
    }
    return true;
}

/* The helpers that print into the kernel's scratch buffer. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool print_by_helper(printer *p, tl_str name, const tl_print_node *operands) {
    tl_argument field;
    if (tl_str_starts(name, TL_STR("__print_symbolic"))) return print_symbolic(p, operands);
    if (tl_str_starts(name, TL_STR("__print_flags"))) return print_flags(p, operands);
    if (tl_str_equal(name, TL_STR("__print_hex"))) return print_hex(p, operands, " ");
    if (tl_str_equal(name, TL_STR("__print_hex_str"))) return print_hex(p, operands, "");
    if (tl_str_equal(name, TL_STR("__print_array"))) return print_array(p, operands);
    return tl_take_suffix(&name, TL_STR("mask")) && evaluate(p, operands, &field) &&
           print_bitmask(p, field.bytes);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool call(printer *p, const tl_print_node *node, tl_argument *out) {
    tl_str name = node->text;
    if (tl_str_equal(name, TL_STR("__builtin_expect"))) return evaluate(p, node->operands, out);
    if (tl_str_starts(name, TL_STR("__get_")) && !tl_contains(name, TL_STR("mask"))) {
        if (!evaluate(p, node->operands, out)) return false;
        if (tl_take_suffix(&name, TL_STR("_len"))) *out = (tl_argument){(int64_t)out->bytes.len};
        return true;
    }
    size_t start = p->made->len;
    if (!print_by_helper(p, name, node->operands)) return false;
    out->bytes = (tl_str){p->made->at + start, p->made->len - start};
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool evaluate(printer *p, const tl_print_node *node, tl_argument *out) {
    if (!node) return false;
    const tl_print_node *first = node->operands;
    int64_t left, right;
    *out = (tl_argument){0};
    switch (node->kind) {
    case TL_NODE_NUMBER: out->number = node->number; return true;
    case TL_NODE_STRING: out->bytes = node->text; return true;
    case TL_NODE_FIELD: return read_field(p, &node->field, out);
    case TL_NODE_ELEMENT: return read_element(p, first, &out->number);
    case TL_NODE_CALL: return call(p, node, out);
    case TL_NODE_CAST:
        if (!number_of(p, first, &left)) return false;
        out->number = cast(left, node->number);
        return true;
    case TL_NODE_UNARY:
        if (*node->text.at == '&' && first->kind == TL_NODE_FIELD) {
            out->bytes = tl_raw_bytes(p->tracing, &first->field, p->record);
            return out->bytes.at != NULL;
        }
        if (*node->text.at == '&' || !number_of(p, first, &left)) return false;
        out->number = apply_unary(*node->text.at, left);
        return true;
    case TL_NODE_BINARY:
        return number_of(p, first, &left) && number_of(p, first->next, &right) &&
               apply_binary(node->text, left, right, &out->number);
    case TL_NODE_CHOICE:
        return number_of(p, first, &left) &&
               evaluate(p, left ? first->next : first->next->next, out);
    default: return false;
    }
}

static bool next_expression(tl_printf *base, const tl_conversion *conversion, tl_argument *out) {
    printer *p = (printer *)base;
    p->made->len = 0;
    if (!evaluate(p, p->next_argument, out)) return false;
    p->next_argument = p->next_argument->next;
    if (conversion->letter == 's' && !out->bytes.at)
        out->bytes = tl_tracing_string(p->tracing, (uint64_t)out->number);
    return true;
}

/* trace_printk prints at once what a pointer leads to, and keeps only those that it need not
 * follow. */
static bool is_packed_as_text(const tl_conversion *conversion) {
    if (conversion->letter == 's') return true;
    return conversion->extension.len && !strchr("sSfFxKe", *conversion->extension.at);
}

static bool next_packed(tl_printf *base, const tl_conversion *conversion, tl_argument *out) {
    printer *p = (printer *)base;
    size_t at = p->next_packed, size = conversion->size;
    if (is_packed_as_text(conversion)) {
        if (at >= p->record.len) return false;
        tl_str text = {p->record.at + at, strnlen(p->record.at + at, p->record.len - at)};
        *out = (tl_argument){.bytes = text, .is_printed = true};
        p->next_packed += text.len + 1;
        return true;
    }
    size_t alignment = TL_MIN(size, 4);
    at = (at + alignment - 1) / alignment * alignment;
    if (at + size > p->record.len) return false;
    out->number = (int64_t)tl_load(p->record.at + at, size, p->tracing->big_endian);
    p->next_packed = at + size;
    return true;
}

/* "CALLER: MESSAGE", of bprint or bputs. */
static bool print_message(printer *p, const tl_tracepoint *format, tl_text *out) {
    const tl_raw_field *ip = tl_tracepoint_named_field(format, "ip"),
                       *packed = tl_tracepoint_named_field(format, "buf");
    const tl_raw_field *text = tl_tracepoint_named_field(format, packed ? "fmt" : "str");
    tl_argument caller = {0}, address = {0};
    if (!ip || !text || !read_field(p, ip, &caller) || !read_field(p, text, &address)) return false;
    tl_str message = tl_tracing_string(p->tracing, (uint64_t)address.number);
    if (!message.at) return false;

    const tl_kernel_symbol *symbol =
        tl_kallsyms_find(p->tracing->kallsyms, (uint64_t)caller.number);
    if (symbol)
        tl_text_format(out, "%s: ", symbol->name);
    else
        tl_text_format(out, "0x%" PRIx64 ": ", (uint64_t)caller.number);
    if (!packed) {
        tl_take_suffix(&message, TL_STR("\\n"));
        tl_text_add(out, message);
        return true;
    }
    p->base.next = next_packed;
    p->next_packed = packed->offset;
    return tl_printf_run(&p->base, message, out);
}

/* Few of a file's thousands of formats are ever printed, so each is compiled on its first use. */
static const tl_print_node *compiled(tl_ctx *ctx, const tl_tracing *tracing,
                                     const tl_tracepoint *format) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    tl_tracepoint *own = (tl_tracepoint *)format;
    if (own->is_compiled) return own->print;
    pthread_mutex_lock(&lock);
    if (!own->is_compiled) {
        own->print =
            tl_print_fmt_compile(ctx, (tl_arena *)&tracing->prints, format, tracing->word_size);
        own->is_compiled = ctx->status == TL_OK;
    }
    const tl_print_node *print = own->print;
    pthread_mutex_unlock(&lock);
    return print;
}

tl_str tl_tracing_print(const tl_tracing *tracing, const tl_tracepoint *format, tl_batch *batch,
                        tl_str record) {
    tl_text out, made;
    out.len = 0;
    printer p = {
        {next_expression, tracing->kallsyms, tracing->word_size}, tracing, record, .made = &made};
    if (format->role == TL_ROLE_MESSAGE) {
        if (!print_message(&p, format, &out)) return (tl_str){0};
    } else {
        const tl_print_node *print = compiled(batch->ctx, tracing, format);
        if (!print) return (tl_str){0};
        p.next_argument = print->next;
        if (!tl_printf_run(&p.base, print->text, &out)) return (tl_str){0};
    }
    tl_str text = {out.at, out.len};
    tl_take_suffix(&text, TL_STR("\n"));
    return tl_arena_copy(batch->ctx, &batch->arena, tl_trimmed(text));
}
