/* "tracelua.protobuf": writing the packets of a Perfetto trace, from the rows of tables. */
#include <assert.h>

#include "parser/base/limits.h"
#include "protos/numbers.h"
#include "runtime/bind/arguments.h"
#include "runtime/modules/modules.h"
#include "runtime/modules/protobuf/template.h"

enum { BUNDLE_BYTES = 32 << 10, PIECE_BYTES = 1 << 20, KERNEL_SEQUENCE = 1 };

/* A table whose rows each become a packet or, if it has `cpu`, a kernel event. */
typedef struct {
    tl_template *message;
    const tl_column *times, *orders, *cpus;
    size_t row;
    tl_cell ts, order; /* of that row; the time is INT64_MAX after the last */
} stream;

typedef struct {
    tl_bytes out;
    tl_bytes events[TL_MAX_CPUS]; /* of each CPU's next bundle */
} writer;

static void destroy(void *block) {
    writer *self = block;
    tl_unref(self->out.at);
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++) tl_unref(self->events[cpu].at);
}

static writer *push_writer(lua_State *L) {
    tl_call call = tl_lua_begin(L, &tl_block_class);
    writer *self = tl_new(&call.ctx, sizeof *self, destroy);
    tl_lua_end(L, &call, self);
    return self;
}

static void push_written(lua_State *L, const tl_ctx *ctx, writer *self) {
    if (ctx->status != TL_OK) tl_lua_fail(L, "%s", ctx->message);
    lua_pushlstring(L, (const char *)self->out.at, self->out.len);
    self->out.len = 0;
}

/* protobuf.packet(template) -> the bytes of one packet, for a template without columns. */
static int protobuf_packet(lua_State *L) {
    tl_template *message = tl_template_push(L, 1, "TracePacket");
    tl_call call = tl_lua_begin(L, &tl_block_class);
    tl_bytes out = {0};
    tl_template_encode(&call.ctx, message, 0, PB_Trace_packet, &out);
    tl_lua_end(L, &call, out.at);
    lua_pushlstring(L, (const char *)out.at, out.len);
    return 1;
}

static void close_bundle(tl_ctx *ctx, writer *self, tl_cell cpu) {
    tl_bytes *events = &self->events[cpu], *out = &self->out;
    if (!events->len) return;
    size_t packet = tl_bytes_open(ctx, out, PB_Trace_packet);
    size_t bundle = tl_bytes_open(ctx, out, PB_TracePacket_ftrace_events);
    tl_bytes_add_varint_field(ctx, out, PB_FtraceEventBundle_cpu, (uint64_t)cpu);
    tl_bytes_add(ctx, out, events->at, events->len);
    tl_bytes_close(ctx, out, bundle);
    tl_bytes_add_varint_field(ctx, out, PB_TracePacket_trusted_packet_sequence_id, KERNEL_SEQUENCE);
    tl_bytes_close(ctx, out, packet);
    events->len = 0;
}

static void add_event(tl_ctx *ctx, writer *self, const stream *from) {
    tl_cell cpu = tl_column_get(from->cpus, (tl_cell)from->row);
    if (cpu < 0 || cpu >= TL_MAX_CPUS) {
        tl_fail(ctx, TL_MISUSE, "a kernel event has no CPU");
        return;
    }
    tl_template_encode(ctx, from->message, from->row, PB_FtraceEventBundle_event,
                       &self->events[cpu]);
    if (self->events[cpu].len >= BUNDLE_BYTES) close_bundle(ctx, self, cpu);
}

static void read_row(stream *self) {
    bool is_over = self->row == self->times->len;
    self->ts = is_over ? INT64_MAX : tl_column_get(self->times, (tl_cell)self->row);
    self->order = self->orders ? tl_column_get(self->orders, (tl_cell)self->row) : 0;
}

/* NULL if no rows are left. */
static stream *earliest(stream *streams, size_t count) {
    stream *best = NULL;
    for (stream *each = streams; each < streams + count; each++) {
        if (each->row == each->times->len) continue;
        if (!best || each->ts < best->ts || (each->ts == best->ts && each->order < best->order))
            best = each;
    }
    return best;
}

static const tl_column *column_under(lua_State *L, int index, const char *key) {
    lua_getfield(L, index, key);
    const tl_column *column = tl_lua_to_column(L, -1);
    lua_pop(L, 1);
    return column;
}

/* Leaves what it borrows from on the stack. */
static stream check_stream(lua_State *L, lua_Integer position) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    luaL_argcheck(L, lua_rawgeti(L, 1, position) == LUA_TTABLE, 1, "a stream is a table");
    int index = lua_gettop(L);
    stream self = {.times = column_under(L, index, "ts"),
                   .orders = column_under(L, index, "order"),
                   .cpus = column_under(L, index, "cpu")};
    if (!self.times) tl_lua_fail(L, "a stream needs its times");
    assert(self.times);
    lua_getfield(L, index, "message");
    self.message = tl_template_push(L, -1, self.cpus ? "FtraceEvent" : "TracePacket");
    read_row(&self);
    return self;
}

static void hand_over(lua_State *L, const tl_ctx *ctx, writer *self, double share_done) {
    lua_pushvalue(L, 2);
    push_written(L, ctx, self);
    lua_pushnumber(L, share_done);
    lua_call(L, 2, 0);
}

/* protobuf.merge(streams, function(bytes, share_done)) encodes the rows of all streams in the order
 * of `ts`, then of `order`, then of the list. A stream is { message, ts, order, cpu }: a template
 * and columns, of which the last two are optional. Its rows must be in that order already. */
static int protobuf_merge(lua_State *L) {
    size_t count = tl_lua_check_sequence(L, 1, "streams"), total = 0, done = 0;
    luaL_checktype(L, 2, LUA_TFUNCTION);
    writer *self = push_writer(L);
    stream *streams = tl_lua_scratch(L, count, sizeof *streams);
    for (size_t i = 0; i < count; i++) {
        streams[i] = check_stream(L, (lua_Integer)i + 1);
        total += streams[i].times->len;
    }

    tl_ctx ctx = {0};
    for (stream *next; ctx.status == TL_OK && (next = earliest(streams, count)); done++) {
        if (next->cpus)
            add_event(&ctx, self, next);
        else
            tl_template_encode(&ctx, next->message, next->row, PB_Trace_packet, &self->out);
        next->row++;
        read_row(next);
        if (self->out.len >= PIECE_BYTES) hand_over(L, &ctx, self, (double)done / (double)total);
    }
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++) close_bundle(&ctx, self, cpu);
    hand_over(L, &ctx, self, 1);
    return 0;
}

int tl_open_protobuf(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"packet", protobuf_packet}, {"merge", protobuf_merge}, {0}};
    luaL_newlib(L, functions);
    lua_pushinteger(L, KERNEL_SEQUENCE);
    lua_setfield(L, -2, "KERNEL_SEQUENCE");
    return 1;
}
