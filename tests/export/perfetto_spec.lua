-- `traceLua export` to a Perfetto trace.

local cli = require "tests.support.cli"
local perf = require "tests.support.perf"
local perfetto = require "tests.support.perfetto"
local protobuf = require "tests.support.protobuf"

local TRACES = cli.ROOT .. "/tests/traces/"
local TINY, LOSSY = TRACES .. "two-switches.pftrace", TRACES .. "lost-events.pftrace"
local PROFILE = cli.ROOT .. "/examples/profile/perf.data"
local DIFFERENCES = cli.ROOT .. "/tests/export/differences.lua"

local function export(trace, ...)
  local path = cli.folder() .. "/out.pftrace"
  local ran = cli.run { "export", trace, "-o", path, ... }
  assert.equal(0, ran.status, ran.err)
  return path, ran
end

local function assert_loads_alike(trace, ...)
  local path = export(trace, ...)
  local result = cli.json({ "--trust", DIFFERENCES, "-p", "export=" .. path, trace, ... }).result
  assert.same({}, result.differing, trace)
  return result.rows
end

-- The values of a message's fields, as a list for each number.
local function fields(bytes)
  local found, at = setmetatable({}, { __index = function() return {} end }), 1
  while at <= #bytes do
    local tag, value
    tag, at = protobuf.read_varint(bytes, at)
    if tag & 7 == 1 then
      value, at = string.unpack("<d", bytes, at)
    else
      value, at = protobuf.read_varint(bytes, at)
    end
    if tag & 7 == 2 then value, at = bytes:sub(at, at + value - 1), at + value end
    found[tag >> 3] = found[tag >> 3]
    table.insert(found[tag >> 3], value)
  end
  return found
end

local function payloads(path, number)
  local list = {}
  for _, packet in ipairs(fields(cli.read(path))[1]) do
    local payload = fields(packet)[number][1]
    list[#list + 1] = payload and fields(payload)
  end
  return list
end

local TRACK_EVENT, TRACK_DESCRIPTOR = 11, 60

describe("an export to Perfetto", function()
  it("loads with the rows of its original, in every format #slow", function()
    local rows = assert_loads_alike(cli.TRACE)
      + assert_loads_alike(cli.ROOT .. "/examples/android.pb")
    for _, name in ipairs {
      "atrace.pftrace", "lost-events.pftrace", "overrun.pftrace", "power.pftrace", "mixed.dat",
      "ring-wrapped.pftrace", "syscalls.pftrace", "trace-pipe-lost.txt.gz", "sched.perf.data.zst",
      "linux/wakeup-rt.txt",
    } do
      rows = rows + assert_loads_alike(TRACES .. name)
    end
    assert.is_true(rows > 20000)
  end)

  it("keeps runs that leave holes, lack a CPU or have tids of 64 bits", function()
    local SWITCH, OUT = 14, 1 << 13
    for _, fields_recorded in ipairs { "ip tid ts id cpu period", "ip tid ts id period" } do
      local w = perf.writer { events = { { flags = 1 << 26, fields = fields_recorded } } }
      for _, step in ipairs { { 10, 5, 0 }, { 20, 5, OUT }, { 30, 6, 0 }, { 35, 6, OUT } } do
        w:timed(SWITCH, "", { ts = step[1], pid = 5, tid = step[2], misc = step[3] })
      end
      local bytes = w:sample({ ts = 100, pid = 5, tid = 6 }):file()
      assert.equal(3, assert_loads_alike(cli.write(cli.folder() .. "/perf.data", bytes)))
    end
    local RUNNING, DEAD = 3, 7
    local packets = {}
    for i, step in ipairs { { 1, RUNNING }, { 2, RUNNING }, { 2, DEAD }, { 1, RUNNING } } do
      local event = { tid = step[1] << 32 | 1, state = step[2] }
      packets[i] = { timestamp = 10 * i, generic_kernel_task_state_event = event }
    end
    assert.equal(3, assert_loads_alike(perfetto.file(packets)))
  end)

  it("of a part has the window's rows and bounds, and its losses", function()
    assert.is_true(assert_loads_alike(cli.TRACE, "--from", "3.7s", "--to", "3.9s") > 500)
    assert.is_true(assert_loads_alike(cli.TRACE, "--during", "doFrame") > 10)
    assert.is_true(assert_loads_alike(TRACES .. "overrun.pftrace", "--from", "1ms") > 500)
  end)

  it("has the rows of --with, nested as they were", function()
    local script = cli.write(cli.folder() .. "/own.lua", [[
      local ts = trace.start_ts
      return { counter = { { ts = ts, name = "queue", value = 0.1 } }, slice = {
        { ts = ts + 10, dur = 5, name = "inner", track_name = "jobs" },
        { ts = ts + 10, dur = 50, name = "outer", track_name = "jobs", size = 7 },
        { ts = ts + 60, dur = 9, name = "next", track_name = "jobs" },
        { ts = ts + 20, dur = 0, name = "mark", utid = 1 },
      } }]])
    assert_loads_alike(TINY, "--with", script)
    local code = 'trace.slice:args("debug.size"):select("name", "depth", "size = `debug.size`")'
    assert.same({
      { name = "outer", depth = 0, size = 7 }, { name = "inner", depth = 1 },
      { name = "mark", depth = 0 }, { name = "next", depth = 0 },
    }, cli.eval(code, (export(TINY, "--with", script))))
  end)

  it("keeps thread states, flows and the stacks of samples", function()
    for code, trace in pairs {
      ['trace.thread_state:group_by("state", "io_wait", "blocked_function")'
        .. ':agg("time = sum(dur)", "woken = count(waker_utid)"):sort("time")'] = cli.TRACE,
      ['trace.flow'
        .. ':join(trace.slice:select("slice_out = id", "ts", "name"), { by = "slice_out" })'
        .. ':join(trace.slice:select("slice_in = id", "to = ts", "tid"), { by = "slice_in" })'
        .. ':select("ts", "name", "to", "tid"):sort("ts", "to")'] = cli.TRACE,
      ['trace.sample:select("stack_id", "period")'
        .. ':join(trace.stack_frame, { by = "stack_id" }):group_by("depth", "symbol")'
        .. ':agg("period = sum(period)"):sort("depth", "symbol")'] = PROFILE,
    } do
      local expected = cli.eval(code, trace)
      assert.is_true(#expected > 2)
      assert.same(expected, cli.eval(code, (export(trace))))
    end
  end)

  it("describes each thread once, since Perfetto takes a second time for a new thread", function()
    local seen, count = {}, 0
    for _, descriptor in ipairs(payloads(export(cli.TRACE), TRACK_DESCRIPTOR)) do
      local tid = descriptor[4][1] and fields(descriptor[4][1])[2][1]
      assert.is_nil(seen[tid])
      if tid then seen[tid], count = true, count + 1 end
    end
    assert.is_true(count > 10)
  end)

  it("shows viewers its losses as slices, which traceLua does not take for recorded", function()
    local path, ran = export(LOSSY)
    cli.assert_says("lost", ran.err)
    local names = {}
    for _, event in ipairs(payloads(path, TRACK_EVENT)) do
      names[#names + 1] = event[23][1]
    end
    cli.assert_says("Data lost on CPU ", table.concat(names, "\n"))
    assert.same(cli.eval('{ #trace.slice, trace:has("slice") }', LOSSY),
      cli.eval('{ #trace.slice, trace:has("slice") }', path))
  end)

  it("has the findings on request, each at its time, and names the tables that it lacks", function()
    local path, ran = export(cli.TRACE, "--findings")
    assert.matches("not these tables: .*kill", ran.err)
    local code = 'trace.slice:where { kind = "finding" }:where("name", "glob", "oom:*")'
    assert.same(cli.eval('trace.kill:select("ts")'), cli.eval(code .. ':select("ts")', path))
    assert.equal(5, cli.run({ "oom", path }).status)
  end)

  it("warns that kernel events are left out, unless they are all of scheduling", function()
    assert.matches("not these tables: ftrace_event",
      select(2, export(TRACES .. "linux/io.txt.gz")).err)
    assert.not_matches("ftrace_event", select(2, export(TINY)).err)
  end)

  it("is not complete once it is cut, even between two packets", function()
    local path = export(TINY)
    local bytes, last = cli.read(path), nil
    local at = 1
    while at <= #bytes do
      local size, body = protobuf.read_varint(bytes, at + 1)
      last, at = at, body + size
    end
    cli.write(path, bytes:sub(1, last - 1))
    assert.equal("damaged", cli.eval("trace.quality.status", path))
  end)

  it("replaces only an export that is no input, and has nothing joined to it", function()
    local mine = cli.read((export(TINY)))
    local files = {
      ["mine.pb"] = mine, ["real.pb"] = cli.read(LOSSY), ["after.pb"] = mine .. cli.read(LOSSY),
      ["before.pb"] = cli.read(LOSSY) .. mine,
    }
    local dir = cli.folder(files)
    for _, line in ipairs {
      "export mine.pb -o real.pb", "export mine.pb -o after.pb", "export mine.pb -o before.pb",
      "export mine.pb -o ./mine.pb", "export - -o mine.pb < mine.pb", "cpu real.pb -o mine.pb",
      "export real.pb -f sqlite -o mine.pb",
    } do
      assert.equal(2, cli.shell("traceLua " .. line, { dir = dir }).status, line)
    end
    for name, bytes in pairs(files) do
      assert.equal(bytes, cli.read(dir .. "/" .. name))
    end
    assert.equal(0, cli.run({ "export", "real.pb", "-o", "mine.pb", dir = dir }).status)
    assert.equal("lossy", cli.eval("trace.quality.status", dir .. "/mine.pb"))
  end)

  it("needs a format, and is not written to a terminal", function()
    cli.assert_says("-o FILE.pftrace", cli.run({ "export", TINY, "-o", "out.txt" }).err)
    local ran = cli.run { "export", TINY, "-f", "perfetto", terminal = 80 }
    assert.equal(2, ran.status)
    cli.assert_says("binary", ran.out)
  end)
end)
