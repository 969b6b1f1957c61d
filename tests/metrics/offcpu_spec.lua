local ftrace = require "tests.support.ftrace"
local m = require "tests.support.metrics"
local tracelua = require "tracelua"

describe("the offcpu metric", function()
  local function leaves(micros, state, place)
    local stack = ftrace.line("t1", 1, 0, micros, "<stack trace>")
      .. " => trace_event_raw_event_sched_switch\n => __schedule\n => " .. tostring(place)
        .. "\n => main\n"
    return ftrace.switch(0, micros, 1, 0, state) .. (place and stack or "")
  end
  local function wakes(micros)
    return ftrace.line("<idle>", 0, 0, micros,
      "sched_waking: comm=t1 pid=1 prio=120 target_cpu=000")
  end
  local function runs(micros) return ftrace.switch(0, micros, 0, 1, "R") end
  local trace = ftrace.load(table.concat {
    runs(0), leaves(10, "S", "pipe_read"), wakes(30), runs(35), leaves(40, "R+", "preempt"),
    runs(50),
    leaves(60, "D", "io_wait"), wakes(160), runs(161), leaves(170, "S"), wakes(173), runs(174),
    leaves(180, "S", "pipe_read"), wakes(185), runs(186), leaves(190, "S", "pause"),
    ftrace.line("<idle>", 0, 0, 999, "tick:"),
  })

  it("charges the time until each wakeup to the switch's stack", function()
    local result = m.run("offcpu", trace)
    assert.same({ 4, 128000, 1 }, { result.count, result.time, result.unfinished })
    assert.same({
      { 1, 100000, "io_wait", "main;io_wait;__schedule" },
      { 2, 25000, "pipe_read", "main;pipe_read;__schedule" },
      { 1, 3000, "nil", "[no stack]" },
    }, m.cells(result.by_stack, "count", "time", "blocked_in", "stack"))
  end)

  it("cuts a block to a window, and keeps its stack", function()
    local result = m.run("offcpu", trace:window(ftrace.ts(100), ftrace.ts(150)))
    assert.same({ { 50000, "io_wait" } }, m.cells(result.by_stack, "time", "blocked_in"))
  end)

  it("needs the stacks of switches", function()
    assert.matches("switch_stacks", m.refusal("offcpu", ftrace.load(runs(0) .. leaves(1, "S"))))
  end)

  it("is the same from a trace.dat and from its report #slow", function()
    local dat, report = ftrace.dat_and_report("offcpu")
    local result = m.run("offcpu", tracelua.load(dat), { thread = "parser" })
    assert.same(result, (m.run("offcpu", tracelua.load(report), { thread = "parser" })))
    assert.equal("pipe_read", result.by_stack[1].blocked_in)
  end)
end)
