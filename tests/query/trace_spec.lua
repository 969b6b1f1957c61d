local cells = require "tests.support.cells"
local tracelua = require "tracelua"

-- Each row as one string, such as "10 5 nil".
local function lines(t, ...) return cells.lines(t, { ... }, "nil") end

local function recording()
  return tracelua.trace {
    start_ts = 0,
    end_ts = 100,
    process = { { upid = 1, pid = 50, name = "app" }, { upid = 2, pid = 60, end_ts = 15 } },
    thread = { { utid = 4, tid = 50, upid = 1, name = "ui" }, { utid = 9, tid = 60, upid = 2 } },
    sched = {
      { ts = 0, dur = 20, cpu = 0, utid = 9 },
      { ts = 20, dur = 80, cpu = 0, utid = 4, open = true },
    },
    slice = {
      { ts = 10, dur = 60, name = "frame", utid = 4, args = { ret = 0, name = "main" } },
      { ts = 12, dur = 18, name = "draw", utid = 4, args = { ret = "handled" } },
      { ts = 14, dur = 2, name = "text", utid = 4, args = { ret = 2.5 } },
      { ts = 50, name = "tap", utid = 4 },
    },
    counter = {
      { ts = 1, name = "freq", cpu = 0, value = 300 },
      { ts = 2, name = "rss", upid = 2, value = 7 },
      { ts = 3, name = "temp", value = 40.5 },
      { ts = 5, name = "freq", cpu = 0, value = 600, args = { why = "boost" } },
      { ts = 20, name = "temp", value = 41 },
      { ts = 50, name = "freq", cpu = 0, value = 900 },
    },
    memory = { { ts = 2, upid = 2, rss = 7 }, { ts = 4, upid = 1, rss = 9 } },
    cpu_times = { { ts = 0, cpu = 0, user = 1 }, { ts = 30, cpu = 0, user = 8 } },
    time_in_state = {
      { ts = 1, utid = 4, cpu = 0, freq = 300, time = 1 },
      { ts = 1, utid = 4, cpu = 0, freq = 600, time = 2 },
      { ts = 1, utid = 9, cpu = 0, freq = 600, time = 3 },
    },
    binder = { { ts = 10, dur = 30, server_ts = 15, server_dur = 20 } },
    loss = { { ts = 0, dur = 10, cpu = 0 }, { ts = 44, dur = 10, cpu = 0 } },
    ftrace_stats = { { phase = "end", cpu = 0, overrun = 3 } },
    events = { mine = { { ts = 19, dur = 30, cpu = 0 }, { ts = 20, dur = 99, cpu = 0 } } },
    metadata = { system_name = "Linux", page_size = 4096 },
    perf_stats = { total_lost = 2 },
  }
end

describe("a fixture", function()
  local trace = recording()

  it("has every table, with the schema's columns", function()
    for _, definition in ipairs(require("tracelua.core").schema()) do
      local t = trace[definition.name]
      for i, column in ipairs(definition.columns) do
        local own = t:col(t:columns()[i])
        assert.same({ column.name, column.type, column.unit },
          { t:columns()[i], own:type(), own:unit() })
      end
    end
  end)

  it("counts as recorded only what it was given", function()
    assert.same({ true, true, false }, { trace:has("sched"), trace:has("mine"), trace:has("kill") })
    assert.is_true(tracelua.trace { kill = {} }:has("kill"))
    assert.same({ "mine" }, trace:event_names())
    assert.same({ "ts", "cpu", "utid" }, trace:events("other"):columns())
  end)

  it("fills in defaults, names and nesting", function()
    assert.same({ "false false nil 60", "true false ui 50" },
      lines(trace.sched, "open", "lossy", "thread_name", "pid"))
    assert.same({ "0 0 nil 42 app", "1 1 0 16 app", "2 2 1 2 app", "3 1 0 0 app" },
      lines(trace.slice, "id", "depth", "parent_id", "self_dur", "process_name"))
    assert.same({ "nil", "freq", "rss", "temp" }, lines(trace.track, "name"))
    assert.is_true(trace.thread[1].is_main_thread)
  end)

  it("takes its bounds from its rows", function()
    local small = tracelua.trace { sched = { { ts = 7, dur = 3, cpu = 2 } }, kill = { { ts = 5 } } }
    assert.same({ 5, 10, 5, 1 }, { small.start_ts, small.end_ts, small.dur, small.cpu_count })
  end)

  it("has metadata, perf's accounting and quality", function()
    assert.same({ system_name = "Linux", page_size = 4096 }, trace.metadata)
    assert.same({ 2, 0 }, { trace.perf_stats.total_lost, trace.perf_stats.nr_lost_warned })
    assert.same({ "lossy", 0.8 }, { trace.quality.status, trace.quality.coverage })
    assert.same({ status = "complete", coverage = 1, warnings = {} }, tracelua.trace {}.quality)
  end)

  it("keeps a thread's process when a counter is put beside it", function()
    local beside = trace.sched:intersect(trace.counter:spans(), { by = "cpu" })
    assert.same({ "60 nil", "50 nil" },
      lines(beside:distinct("pid", "other_upid"), "pid", "other_upid"))
    assert.is_false(trace.sched:join(trace.thread, { by = "utid" }):has("other_upid"))
  end)

  it("does not lend its names to another trace's ids", function()
    local joined = trace.cpu_times:join(recording().sched, { by = "cpu" })
    assert.same({ false, true }, { joined:has("thread_name"), joined:has("other_utid") })
  end)
end)

describe("args", function()
  local trace = recording()

  it("take their type from the rows at hand", function()
    assert.equal("0", trace.slice:args("ret")[1].ret)
    assert.same({ "0", "handled", "2.5", "nil" }, lines(trace.slice:args("ret"), "ret"))
    assert.equal(0, trace.slice:where { name = "frame" }:args("ret")[1].ret)
  end)

  it("follow rows through other operators", function()
    local moved = trace.slice:sort("dur"):select("ts", "dur"):intersect(trace.sched):head(2)
    assert.same({ "nil", "2.5", "0" }, lines(moved:concat(trace.slice:head(1)):args("ret"), "ret"))
  end)

  it("give nil for an unknown key, and replace no column", function()
    assert.same({ "frame main nil" },
      lines(trace.slice:head(1):args("name", "other"), "name", "arg_name", "other"))
  end)
end)

describe("a window", function()
  local trace = recording()
  local window = trace:window(20, 50)

  it("knows its bounds and its recording", function()
    assert.same({ 20, 50, true, false },
      { window.start_ts, window.end_ts, window.is_window, trace.is_window })
    assert.is_true(window.whole == trace and window:has("sched"))
    assert.equal(100, trace:window(90, 500).end_ts)
  end)

  it("clips intervals, and keeps ids and names", function()
    assert.same({ "20 30 ui" }, lines(window.sched, "ts", "dur", "thread_name"))
    assert.same({ "0 20 30 20", "1 20 10 10" }, lines(window.slice, "id", "ts", "dur", "self_dur"))
    assert.same({ "20 20 20 15" }, lines(window.binder, "ts", "dur", "server_ts", "server_dur"))
  end)

  it("carries in the last readings of the living", function()
    assert.same({ "20 freq 600 boost", "20 temp 41 nil" },
      lines(window.counter:args("why"), "ts", "name", "value", "why"))
    assert.same({ "20 1 9" }, lines(window.memory, "ts", "upid", "rss"))
    assert.same({ "20 1", "30 8" }, lines(window.cpu_times, "ts", "user"))
    assert.same({ "20 4 1", "20 4 2" }, lines(window.time_in_state, "ts", "utid", "time"))
    assert.same({ "10 2", "10 1" }, lines(trace:window(10, 20).memory, "ts", "upid"))
  end)

  it("ends open spans at its own end", function()
    assert.same({ "30", "30" }, lines(window.counter:spans(), "dur"))
  end)

  it("judges only its own losses, and those without a place", function()
    assert.same({ "44 6" }, lines(window.loss, "ts", "dur"))
    assert.equal(0.8, window.quality.coverage)
    assert.equal("complete", trace:window(10, 44).quality.status)
    assert.same({ "3" }, lines(window.ftrace_stats, "overrun"))
    local unplaced = tracelua.trace { end_ts = 9, loss = { { cpu = 0 } } }:window(2, 3)
    assert.same({ "lossy" }, { unplaced.quality.status, unplaced.quality.coverage })
  end)

  it("takes events as instants, whatever their fields", function()
    assert.same({ "20 99" }, lines(window:events("mine"), "ts", "dur"))
  end)

  it("may be unbounded on a side, inside another, or outside the recording", function()
    assert.same({ "frame", "tap" }, lines(trace:window(50).slice, "name"))
    assert.same({ "20 5" }, lines(window:window(nil, 25).sched, "ts", "dur"))
    local after = trace:window(200, 300)
    assert.same({ 0, 0, 0 }, { after.dur, #after.sched, #after.counter })
  end)
end)
