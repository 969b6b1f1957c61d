-- Whole files: made ones in every form, and a real one. trace-cmd reads both too.

local cli = require "tests.support.cli"
local ftrace = require "tests.support.ftrace"
local tracelua = require "tracelua"
local writer = require "tests.dat.writer"
local marker, rows, switch = writer.marker, ftrace.rows, writer.switch

local S = 1000000000
local LONG = ("long"):rep(50)

local RECORDING = {
  { { switch(S, 1, 2), marker(S + 5, 2, "B|2|" .. LONG), { ts = S + 7, discard = 12 },
      marker(S + 9, 2, "E|2"), switch(3 * S, 2, 1, 3) },
    { switch(4 * S, 1, 2, 0), { ts = 9 * S, stamp = true }, switch(9 * S + 1, 2, 1, 256) } },
  {},
  { { writer.sample(S + 5, 7, "warm") } },
  instances = { camera = { {}, { { marker(2 * S, 8, "I|8|shot") } }, {} } },
}

-- Each event's time, CPU and tid, as trace-cmd prints them.
local function by_trace_cmd(path)
  local events = {}
  local report = ftrace.output("trace-cmd report -t -i " .. cli.quote(path))
  local head = "%-(%d+) +%[(%d+)%][%a.%d ]- (%d+)%.(%d+): [^\n]*"
  for tid, cpu, seconds, nanos in report:gmatch(head) do
    events[#events + 1] = ("%d %d %d"):format(tonumber(seconds .. nanos), tonumber(cpu), tid)
  end
  return events
end

local function assert_as_trace_cmd(path)
  local ours = ftrace.lines(tracelua.load(path).ftrace_event, "ts", "cpu", "tid")
  ftrace.assert_lines(by_trace_cmd(path), ours)
end

for name, form in pairs(writer.FORMS) do
  describe(name, function()
    local path = ftrace.save(writer.with(form, RECORDING))

    it("has every instance's events, by time and then by CPU", function()
      local trace = tracelua.load(path)
      assert.same({ { S, 0 }, { S + 5, 0 }, { S + 5, 2 }, { S + 9, 0 }, { 2 * S, 1 }, { 3 * S, 0 },
        { 4 * S, 0 }, { 9 * S + 1, 0 } }, rows(trace.ftrace_event, "ts", "cpu"))
      assert.same({ { 4, LONG }, { 0, "shot" } }, rows(trace.slice, "dur", "name"))
      assert.same({ "trace.dat", "complete" }, { trace.format, trace.quality.status })
      if form.codec ~= "zlib" then assert_as_trace_cmd(path) end -- Debian's is built without it
    end)

    it("is read by its own formats", function()
      local trace = tracelua.load(path)
      assert.same({ { 2, "DK" }, { 1, "R" }, { 2, "R+" }, { 1, "-" } },
        rows(trace.sched, "tid", "end_state"))
      assert.same({ { -3, 65000, "warm", -(1 << 40), 7, 8, "tidy_up" } },
        rows(trace:events("sample"),
          "small", "middle", "label", "large", "pair[0]", "pair[1]", "caller"))
    end)

    it("names by saved command lines only the threads that no event names", function()
      assert.same({ { "t1" }, { "saved name" }, { "-" } },
        rows(tracelua.load(path).thread:where { tid = { 1, 7, 8 } }:sort("tid"), "name"))
    end)
  end)
end

describe("an option", function()
  local function with_option(id, data)
    return ftrace.save(writer.file { { { switch(5 * S, 1, 2) } }, options = { { id, data } } })
  end

  for name, case in pairs {
    OFFSET = { 7, "-1000\0", 5 * S - 1000 },
    DATE = { 1, "0x10\0", 5 * S + 16000 },
    TSC2NSEC = { 14, ("<I4I4I8"):pack(3 << 28, 30, 0), 5 * S * 3 // 4 },
    ["of an unknown id"] = { 999, "anything", 5 * S },
  } do
    it(name .. " gives the times that trace-cmd does", function()
      local path = with_option(case[1], case[2])
      assert.equal(case[3], tracelua.load(path).start_ts)
      assert_as_trace_cmd(path)
    end)
  end

  it("of an unexpected size is stepped over", function()
    assert.equal(5 * S, tracelua.load(with_option(14, "odd")).start_ts)
  end)

  it("warns of a clock that counts ticks", function()
    ftrace.assert_warns("counts ticks", tracelua.load(with_option(4, "local [x86-tsc]\n\0")))
  end)
end)

describe("a real recording", function()
  local path = ftrace.TRACES .. "mixed.dat"

  it("has the events that trace-cmd prints, also once converted", function()
    assert_as_trace_cmd(path)
    for _, how in ipairs { "--file-version 6", "--compression none" } do
      local converted = ftrace.save("")
      ftrace.output(("trace-cmd convert %s -i %s -o %s"):format(how, cli.quote(path), converted))
      ftrace.assert_lines(by_trace_cmd(path),
        ftrace.lines(tracelua.load(converted).ftrace_event, "ts", "cpu", "tid"))
    end
  end)

  it("gives the same tables as its report, with and without -R", function()
    local trace = tracelua.load(path)
    assert.equal("6.1.0-59-amd64", trace.metadata.system_release)
    for _, flags in ipairs { "-N", "-R" } do
      local report = ("trace-cmd report -t %s -i %s"):format(flags, cli.quote(path))
      local text = ftrace.load(ftrace.output(report))
      assert.equal("complete", text.quality.status)
      for name, columns in pairs {
        sched = { "ts", "dur", "cpu", "tid", "pid", "thread_name", "priority" },
        wakeup = { "ts", "tid", "target_cpu" },
        slice = { "ts", "dur", "depth", "name", "tid" },
        counter = { "ts", "name", "value" },
        binder = { "ts", "dur", "tid", "code", "data_size" },
      } do
        ftrace.assert_lines(ftrace.lines(text[name], table.unpack(columns)),
          ftrace.lines(trace[name], table.unpack(columns)))
      end
    end
  end)
end)

it("an older file has its clocks after the table of CPUs", function()
  local bytes = writer.file { { { writer.switch(100, 1, 2) } }, options = { { 4, "" } } }
  local _, table_end = bytes:find("flyrecord\0" .. ("."):rep(16))
  local clocks = ("<s8"):pack("local global [counter]\n")
  local trace = ftrace.load(bytes:sub(1, table_end) .. clocks .. bytes:sub(table_end + #clocks + 1))
  assert.equal("counter", trace.metadata.trace_clock)
  ftrace.assert_warns("counts ticks", trace)
end)
