-- Past a limit of docs/limits.md, the message names it. Those of one format are with its specs.

local cli = require "tests.support.cli"
local ftrace = require "tests.support.ftrace"
local perfetto = require "tests.support.perfetto"
local protobuf = require "tests.support.protobuf"
local tracelua = require "tracelua"

local field = protobuf.field
local START = perfetto.bytes { perfetto.switch(10, 0, 1, 2), perfetto.switch(10, 0, 2, 1) }:rep(2)

local function list_of(count, make)
  local list = {}
  for i = 1, count do list[i] = make(i) end
  return list
end

describe("20 GiB of zeros are refused, in little memory and disk:", function()
  local MIB = "head -c 16777216 /dev/zero | "
  local gzip, zstd = ftrace.output(MIB .. "gzip"), ftrace.output(MIB .. "zstd")
  local in_packet = perfetto.packet { zstd_compressed_packets = zstd:rep(1280) }

  for name, bytes in pairs {
    gzip = gzip:rep(1280),
    zstd = zstd:rep(1280),
    ["zstd in gzip"] = ftrace.output("gzip", zstd:rep(1280)),
    ["a compressed packet"] = START .. in_packet,
  } do
    it(name, function()
      local caps = "ulimit -f 262144; " .. (cli.SANITIZED and "" or "ulimit -v 1048576; ")
      local ran = cli.shell(caps .. cli.line { "-e", "1", ftrace.save(bytes) })
      assert.equal(3, ran.status)
      cli.assert_says("grows more than 100 times, the limit for decompression", ran.err)
    end)
  end
end)

describe("the limit on", function()
  it("a packet's size skips the packet", function()
    local size, path = 1 << 28, cli.folder() .. "/sparse"
    local file = assert(io.open(path, "wb"))
    file:write(START, "\10", protobuf.varint(size)):seek("cur", size)
    file:write(START):close()
    local trace = tracelua.load(path)
    ftrace.assert_warns(("at byte %d: a packet there passes the limit of 256 MiB"):format(#START),
      trace)
    assert.equal(8, #trace.ftrace_event)
  end)

  it("nesting leaves out the deeper slices, and counts them", function()
    local trace = perfetto.load(list_of(514, function(i) return perfetto.marker(i, 1, "B|1|a") end))
    assert.same({ 512, 2 }, { #trace.slice, perfetto.stat(trace, "slice_max_depth_exceeded") })
  end)

  it("a name that many events share leaves it out", function()
    local function name_of(len)
      local trace = perfetto.load { { ftrace_events = { cpu = 0, compact_sched = {
        intern_table = { ("x"):rep(len) }, switch_timestamp = { 1, 1 },
        switch_prev_state = { 0, 0 }, switch_next_pid = { 5, 6 }, switch_next_prio = { 0, 0 },
        switch_next_comm_index = { 0, 0 },
      } } } }
      return trace.sched[1].thread_name
    end
    assert.equal(4096, #name_of(4096))
    assert.is_nil(name_of(4097))
  end)

  it("a snapshot's clocks skips the snapshot", function()
    local clocks = list_of(17, function(i) return { clock_id = i, timestamp = 5 } end)
    ftrace.assert_warns("the limit of 16 clocks",
      perfetto.load { START, { clock_snapshot = { clocks = clocks } } })
  end)

  it("an event's fields refuses the trace", function()
    local fields = list_of(201, function(i) return { name = "f" .. i, int_value = i } end)
    ftrace.assert_refused("the event 'wide' has more fields than the limit of 200",
      perfetto.bytes { START, { 20, "generic", { event_name = "wide", field = fields } } })
  end)

  it("what a message unpacks to skips one that comes in thousands of pieces", function()
    local function status(pieces)
      local config = field(1, field(100, field(1, "sched/sched_switch")))
      return perfetto.load { START, { trace_config = field(2, config:rep(pieces)) } }.quality.status
    end
    assert.same({ "complete", "damaged" }, { status(20), status(4000) })
  end)
end)
