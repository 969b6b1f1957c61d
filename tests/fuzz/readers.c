/* Loads a file and reads every cell of every table. The readers' targets are this program with
 * different seeds. A table must be the same whether the first pass built it or a replay.
 *
 * With REFUSE_EACH set, it then fails each allocation in turn, which must give "out of memory" or
 * the same tables, and leak nothing. */
#define _GNU_SOURCE /* for memfd_create */
#include "parser/base/hash.h"
#include "parser/import/machines.h"
#include "parser/load/load.h"
#include "parser/symbols/elf.h"
#include "parser/trace/quality.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MOST_EVENT_TABLES = 2 }; /* each is a pass over the file */

static long allocations, refused;

/* The linker puts these two in place of the real ones. */
void *__real_realloc(void *block, size_t size);
void *__wrap_realloc(void *block, size_t size);
__typeof__(tl_elf_open) __real_tl_elf_open, __wrap_tl_elf_open;

void *__wrap_realloc(void *block, size_t size) {
    return refused && ++allocations == refused ? NULL : __real_realloc(block, size);
}

/* No path in an input is opened: one ELF file stands for all programs. */
tl_elf *__wrap_tl_elf_open(tl_ctx *ctx, tl_elf_files *files, const char *path) {
    return strstr(path, ".so") ? NULL : __real_tl_elf_open(ctx, files, "examples/profile/words");
}

static uint64_t digest_of_cell(const tl_column *column, tl_cell cell) {
    if (cell == TL_NIL || column->kind.type != TL_STRING) return (uint64_t)cell;
    REQUIRE(cell > 0 && (size_t)cell < column->kind.pool->strings.len, "a string is in no pool");
    tl_str text = tl_pool_get(column->kind.pool, cell);
    return tl_hash_bytes(text.at, text.len);
}

/* Takes over the reference to `table`, which may be NULL. */
static uint64_t digest_of(tl_ctx *ctx, tl_table *table) {
    REQUIRE(table || ctx->status, "a table failed without a reason");
    if (!table) return 0;
    uint64_t digest = table->len;
    TL_EACH (field, &table->fields) {
        REQUIRE(field->column->len == table->len, "%s has the wrong length", field->name);
        for (size_t row = 0; row < table->len; row++)
            digest = digest * 31 + digest_of_cell(field->column, tl_column_get(field->column, row));
    }
    tl_unref(table);
    return digest;
}

static uint64_t digest_of_events(tl_ctx *ctx, tl_trace *trace, size_t choice) {
    const char *names[MOST_EVENT_TABLES], *name;
    size_t count = 0;
    for (size_t i = 0; (name = trace->provider->event_name(trace, i)); i++)
        if (tl_trace_has(trace, name) && (count < MOST_EVENT_TABLES || (i + choice) % 3 == 0))
            names[count++ % MOST_EVENT_TABLES] = name;
    uint64_t digest = 0;
    for (size_t i = 0; i < TL_MIN(count, MOST_EVENT_TABLES) && tl_ctx_ok(ctx); i++)
        digest += digest_of(ctx, tl_trace_events(ctx, trace, names[i]));
    return digest;
}

/* The tables of the first machine that is not the host, if there is one. */
static uint64_t digest_of_other_machine(tl_ctx *ctx, tl_trace *trace) {
    const tl_table *machines = trace->tables[tl_machines_table.index];
    tl_cell machine = 0;
    for (size_t row = 0; row < machines->len && !machine; row++)
        machine = tl_column_get(tl_table_column(machines, "id"), row);
    if (!machine || !tl_ctx_ok(ctx)) return 0;
    TL_AUTO tl_trace *other = trace->provider->machine(ctx, trace, (uint32_t)machine);
    uint64_t digest = 0;
    for (tl_table_id id = tl_schema_first(); other && id && tl_ctx_ok(ctx); id = id->next)
        digest += digest_of(ctx, tl_trace_table(ctx, other, id));
    return digest;
}

enum { MOST_TABLES = 256 };

typedef struct {
    tl_ctx ctx;
    uint64_t tables[MOST_TABLES], events;
} outcome;

static outcome load(const char *path, size_t size, tl_table_set wanted) {
    REQUIRE(tl_schema_len() <= MOST_TABLES, "raise MOST_TABLES");
    outcome result = {0};
    tl_ctx *ctx = &result.ctx;
    tl_load_options options = {.threads = 1, .wanted = wanted};
    TL_AUTO tl_trace *trace = tl_trace_load(ctx, path, &options);
    REQUIRE(!trace == !!ctx->status, "the result and the status disagree: %s", ctx->message);
    if (!trace) return result;
    REQUIRE(trace->start_ts <= trace->end_ts, "the trace ends before it starts");
    for (tl_table_id id = tl_schema_first(); id && tl_ctx_ok(ctx); id = id->next)
        result.tables[id->index] = digest_of(ctx, tl_trace_table(ctx, trace, id));
    if (!wanted) result.events = digest_of_events(ctx, trace, size);
    if (!wanted) result.events += digest_of_other_machine(ctx, trace);
    if (tl_ctx_ok(ctx)) tl_unref(tl_trace_quality(ctx, trace, TL_EVERY_TABLE));
    return result;
}

static void require_same_tables(const outcome *a, const outcome *b, const char *when) {
    REQUIRE(a->ctx.status == b->ctx.status, "'%s' became '%s' %s", a->ctx.message, b->ctx.message,
            when);
    for (tl_table_id id = tl_schema_first(); id && !a->ctx.status; id = id->next)
        REQUIRE(a->tables[id->index] == b->tables[id->index], "%s differs %s", id->name, when);
}

static void refuse_each(const char *path, size_t size, const outcome *whole) {
    for (refused = 1, allocations = 1; allocations >= refused - 1; refused++) {
        allocations = 0;
        outcome starved = load(path, size, NULL);
        if (starved.ctx.status == TL_NO_MEMORY) continue;
        require_same_tables(whole, &starved, "after a refused allocation");
        REQUIRE(whole->events == starved.events, "events differ after a refused allocation");
    }
    refused = 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int fd = memfd_create("trace", 0);
    REQUIRE(fd >= 0 && write(fd, data, size) == (ssize_t)size, "cannot save the input");
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

    outcome lazy = load(path, size, NULL);
    REQUIRE(lazy.ctx.status == TL_OK || lazy.ctx.status == TL_BAD_TRACE, "%s", lazy.ctx.message);
    if (!lazy.ctx.status && size % 2 == 0) { /* half of them, for speed */
        outcome eager = load(path, size, TL_EVERY_TABLE);
        require_same_tables(&lazy, &eager, "when it is built in the first pass");
    }
    if (getenv("REFUSE_EACH")) refuse_each(path, size, &lazy);
    close(fd);
    return 0;
}
