-- perf record --switch-events.

local ftrace = require "tests.support.ftrace"
local m = require "tests.support.metrics"
local perf = require "tests.support.perf"
local lines = ftrace.lines

local IN, OUT, PREEMPTED = 0, 1 << 13, 3 << 13
local EXIT, SWITCH, SWITCH_CPU_WIDE = 4, 14, 15

local function load(w) return perf.load((w:file())) end

local function writer(fields)
  return perf.writer { events = { { flags = 1 << 26, fields = fields } } }
end

describe("the switches of some threads", function()
  local function recording(fields)
    local w = writer(fields)
    for _, step in ipairs { { 10, 5, IN }, { 12, 6, IN, 1 }, { 20, 5, PREEMPTED },
      { 25, 6, OUT, 1 }, { 30, 5, IN, 1 } } do
      w:timed(SWITCH, "", { ts = step[1], pid = 5, tid = step[2], misc = step[3], cpu = step[4] })
    end
    w:timed(EXIT, w:pack("i4i4i4i4i8", 5, 1, 5, 1, 34), { ts = 34, pid = 5, cpu = 1 })
    return w:sample { ts = 100, pid = 5, tid = 6 }
  end

  it("are runs from IN to OUT, or to the thread's exit", function()
    local trace = load(recording())
    assert.same({ "10 10 0 5 R false -", "12 13 1 6 S false -", "30 4 1 5 X false -" },
      lines(trace.sched, "ts", "dur", "cpu", "tid", "end_state", "open", "priority"))
    assert.same({ "Running 10", "R 10", "Running 4" },
      lines(trace.thread_state:where("tid == 5"), "state", "dur"))
  end)

  it("give CPU time but no utilization, with or without their CPUs", function()
    local result = m.run("cpu", load(recording()))
    assert.same({ 27, { { cpu = 0, busy = 10 }, { cpu = 1, busy = 17 } } },
      { result.cpu_time, result.by_cpu, result.utilization })
    result = m.run("cpu", load(recording "ip tid ts id period"))
    assert.same({ 27 }, { result.cpu_time, result.by_cpu, result.utilization })
  end)

  it("give no time blocked or in I/O, which they cannot tell from sleep", function()
    local result = m.run("thread_states", load(recording()))
    assert.same({ 27, 10 }, { result.running, result.runnable, result.io, result.blocked })
    assert.is_nil(result.by_thread[1].blocked)
  end)

  it("are harmed by lost records", function()
    local w = writer():timed(SWITCH, "", { ts = 10, pid = 5 }):lost { ts = 50, count = 2, pid = 5 }
    local trace = load(w:timed(SWITCH, "", { ts = 60, pid = 5, misc = OUT }))
    assert.same({ "true" }, lines(trace.sched, "lossy"))
  end)
end)

describe("the switches of whole CPUs", function()
  it("are one for each OUT and IN, and outlast a task's tid", function()
    local w = writer()
    for _, step in ipairs {
      { 10, 0, PREEMPTED, 5 }, { 11, 5, IN, 0 }, { 20, 5, OUT, 6 }, { 21, 6, IN, 5 },
      { 30, -1, OUT, 0 }, { 31, 0, IN, -1 }, { 40, 5, IN, 0 },
    } do
      w:timed(SWITCH_CPU_WIDE, w:pack("i4i4", step[4], step[4]),
        { ts = step[1], pid = step[2], misc = step[3] })
    end
    assert.same({ "10 10 5 S", "20 10 6 X", "30 10 0 -", "40 0 5 -" },
      lines(load(w).sched, "ts", "dur", "tid", "end_state"))
  end)
end)
