/* Holds the events that are read in place from an FtraceEventBundle to protobuf-c's. */
#include "parser/formats/perfetto/perfetto.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/oracle.h"

/* A field of bytes whose length takes four, as recorders write it. */
static void append_header(tl_ctx *ctx, tl_input *file, size_t len) {
    uint8_t header[] = {1 << 3 | 2, len | 0x80, len >> 7 | 0x80, len >> 14 | 0x80, len >> 21};
    tl_spool_append(ctx, file, header, sizeof header);
}

static tl_input *trace_of(tl_ctx *ctx, const uint8_t *bundle, size_t size) {
    tl_input *file = tl_spool_new(ctx);
    append_header(ctx, file, size + 5); /* Trace.packet */
    append_header(ctx, file, size);     /* TracePacket.ftrace_events */
    tl_spool_append(ctx, file, bundle, size);
    return file;
}

static void collect(void *out, const tl_event_block *block) {
    for (size_t i = 0; out && i < block->count; i++) {
        const tl_event *ev = block->events[i];
        if (!ev->type) continue;
        add_event(out, tl_str_of(ev->type->name), ev->ts, ev->cpu, ev->tid, ev->flags);
        for (int k = 0; k < ev->type->field_count; k++) {
            const tl_event_field *field = &ev->type->fields[k];
            if (field->kind != TL_FIELD_DERIVED)
                add_field(out, tl_str_of(field->name), ev->slots[field->slot]);
        }
    }
}

static void want_every_field(tl_catalog *catalog) {
    TL_EACH (type, &catalog->types) {
        (*type)->wanted = true;
        for (int i = 0; i < (*type)->field_count; i++)
            (*type)->width = TL_MAX((*type)->width, (*type)->fields[i].slot + 1);
    }
}

/* The first pass makes the types of generic events. */
static void read_in_place(lines *out, const uint8_t *bundle, size_t size) {
    tl_ctx *ctx = &out->ctx;
    tl_load_options options = {0};
    TL_AUTO tl_recording *recording = tl_recording_new(ctx, &options);
    TL_AUTO tl_import *im = tl_import_new(ctx, recording, &options, TL_EVERY_TABLE);
    recording->input = trace_of(ctx, bundle, size);
    if (!tl_perfetto_reader.scan(im) ||
        !tl_stream_run(ctx, &recording->stream, true, (tl_consumer){collect}))
        return;
    want_every_field(&recording->catalog);
    tl_stream_run(ctx, &recording->stream, true, (tl_consumer){collect, out});
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void require_same(lines *expected, lines *found) {
    REQUIRE(!found->ctx.status, "%s", found->ctx.message);
    REQUIRE(expected->all.len == found->all.len, "protobuf-c has %zu events, and the cursor %zu",
            expected->all.len, found->all.len);
    if (!found->all.len) return;
    qsort(expected->all.at, expected->all.len, sizeof(char *), by_text);
    qsort(found->all.at, found->all.len, sizeof(char *), by_text);
    for (size_t i = 0; i < found->all.len; i++)
        REQUIRE(strcmp(expected->all.at[i], found->all.at[i]) == 0,
                "protobuf-c: %s\nthe cursor: %s", expected->all.at[i], found->all.at[i]);
}

static void free_lines(lines *list) {
    TL_EACH (line, &list->all) tl_unref(*line);
    tl_unref(list->all.at);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    lines expected = {0}, found = {0};
    if (oracle_read(&expected, data, size)) {
        read_in_place(&found, data, size);
        require_same(&expected, &found);
    }
    free_lines(&expected);
    free_lines(&found);
    return 0;
}
