/* An event's text is its reader's, or else is made of its fields. */
#include "parser/import/event_text.h"

#include "parser/base/words.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    tl_string_id text;
} event_text_row;

#define TL_ROW event_text_row
static const tl_column_def event_text_columns[] = {TL_TEXT_COLUMN(text, ""), {0}};
#undef TL_ROW

tl_table_def tl_event_text_table = {
    .name = "event_text",
    .row_size = sizeof(event_text_row),
    .columns = event_text_columns,
    .built = TL_ONLY_IF_ASKED,
    .needs = "ftrace_event",
    .rows_from = "ftrace_event",
    .hidden = true,
    .packed = true,
};

typedef TL_VEC(char) line;

static void destroy(void *state) { tl_unref(((line *)state)->at); }

static const tl_module module = {sizeof(line), .destroy = destroy};

static void append(tl_ctx *ctx, line *text, tl_str more) {
    if (!more.len || !TL_RESERVE(ctx, text, text->len + more.len)) return;
    memcpy(text->at + text->len, more.at, more.len);
    text->len += more.len;
}

/* A number far below zero is an address in the kernel. */
static void append_value(tl_ctx *ctx, line *text, const tl_event *ev, const tl_event_field *field) {
    tl_str string = tl_event_str(ev, field->slot);
    if (string.at) {
        append(ctx, text, string);
        return;
    }
    char digits[sizeof "-9223372036854775808"];
    int64_t number = tl_event_int(ev, field->slot);
    if (field->kind == TL_FIELD_SYMBOL || number < -(INT64_C(1) << 36))
        snprintf(digits, sizeof digits, "0x%" PRIx64, (uint64_t)number);
    else
        snprintf(digits, sizeof digits, "%" PRId64, number);
    append(ctx, text, tl_str_of(digits));
}

static tl_str text_of_fields(tl_import *im, const tl_event *ev) {
    line *text = tl_import_state(im, &module);
    if (!text) return (tl_str){0};
    text->len = 0;
    for (int i = 0; i < ev->type->field_count; i++) {
        const tl_event_field *field = &ev->type->fields[i];
        if (field->kind == TL_FIELD_DERIVED || !tl_event_has(ev, field->slot)) continue;
        if (text->len) append(im->ctx, text, TL_STR(" "));
        append(im->ctx, text, tl_str_of(field->name));
        append(im->ctx, text, TL_STR("="));
        append_value(im->ctx, text, ev, field);
    }
    return text->len ? (tl_str){text->at, text->len} : TL_STR("");
}

void tl_event_text_add(tl_import *im, const tl_event *ev) {
    const tl_event_type *type = ev->type;
    tl_str text = tl_event_str(ev, type->text_slot);
    if (!text.at && strcmp(type->name, "print") == 0) {
        text = tl_event_str(ev, tl_event_slot(type, "buf"));
        tl_take_suffix(&text, TL_STR("\n"));
    }
    if (!text.at) text = text_of_fields(im, ev);
    event_text_row *row = tl_import_row(im, &tl_event_text_table);
    if (row) row->text = tl_import_text(im, text);
}
