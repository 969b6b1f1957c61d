-- The frame timeline, the log and the packages.

local perfetto = require "tests.support.perfetto"

local NIL, load, rows, stat = perfetto.NIL, perfetto.load, perfetto.rows, perfetto.stat

local function timeline(ts, kind, fields)
  return { timestamp = ts, frame_timeline_event = { [kind .. "_frame_start"] = fields } }
end

local function finish(ts, cookie)
  return { timestamp = ts, frame_timeline_event = { frame_end = { cookie = cookie } } }
end

local function config(name)
  return { trace_config = { data_sources = { { config = { name = name } } } } }
end

describe("the frame timeline", function()
  it("ends each frame by its cookie, beside the expectation of its token", function()
    local trace = load {
      timeline(12, "expected_surface", { cookie = 1, token = 7, pid = 50 }), finish(28, 1),
      timeline(5, "expected_surface", { cookie = 2, token = 7, pid = 60 }), finish(9, 2),
      timeline(10, "actual_surface", {
        cookie = 3, token = 7, display_frame_token = 8, pid = 50, layer_name = "list",
        present_type = 2, jank_type = 64 | 128, on_time_finish = false,
      }),
      timeline(11, "actual_surface", { cookie = 4, token = 9, pid = 50, jank_type = 1 }),
      finish(15, 4), finish(40, 3),
      timeline(41, "actual_display", { cookie = 5, token = 8, pid = 60, present_type = 1 }),
      timeline(42, "expected_display", { cookie = 6, token = 8, pid = 60 }), finish(50, 6),
    }
    assert.same({
      { 10, 30, false, 50, "surface", 7, 8, 12, 16 },
      { 11, 4, false, 50, "surface", 9, NIL, NIL, NIL },
      { 41, 9, true, 60, "display", 8, 8, 42, 8 },
    }, rows(trace.frame, "ts dur open pid kind token display_token expected_ts expected_dur"))
    assert.same({
      { "list", "Late Present", 192, "App Deadline Missed, Buffer Stuffing", false },
      { NIL, "Unspecified Present", 1, "None", NIL },
      { NIL, "On-time Present", 0, "Unspecified", NIL },
    }, rows(trace.frame, "layer_name present_type jank_type jank on_time_finish"))
    assert.same({ { 20, 5 } }, rows(trace:window(20, 25).frame, "ts dur"))
  end)

  it("keeps causes that it has no name for, and counts a start without its ids", function()
    local trace = load {
      timeline(1, "actual_surface", { cookie = 1, token = 1, pid = 5, jank_type = 0xFFFFFFFF }),
      timeline(2, "actual_surface", { token = 1 }), finish(3, 99),
    }
    assert.matches("^None, .*, 0xffff0000$", trace.frame[1].jank)
    assert.same({ 1, 1 }, { #trace.frame, stat(trace, "frame_timeline_event_parser_errors") })
  end)

  it("sets the bounds only of a trace without scheduling, and never by stale frames", function()
    local items = {
      { timestamp = 50, service_event = { tracing_started = true } },
      timeline(1, "actual_display", { cookie = 1, token = 1, pid = 5 }), finish(2, 1),
      timeline(60, "actual_display", { cookie = 2, token = 2, pid = 5 }), finish(900, 2),
    }
    local alone = load(items)
    assert.same({ 60, 900, 2 }, { alone.start_ts, alone.end_ts, #alone.frame })
    table.insert(items, perfetto.switch(100, 0, 0, 5))
    table.insert(items, perfetto.switch(200, 0, 5, 6))
    local beside = load(items)
    assert.same({ 100, 200, 2 }, { beside.start_ts, beside.end_ts, #beside.frame })
  end)
end)

describe("the log", function()
  local WALL = 1700000000000000000
  local snapshot = { clock_snapshot = {
    clocks = { { clock_id = 1, timestamp = WALL }, { clock_id = 6, timestamp = 0 } },
  } }
  local function line(ts, tid, fields)
    fields.timestamp, fields.tid, fields.pid = WALL + ts, tid, fields.pid or tid
    return fields
  end

  it("puts each line at its own time, even before the snapshot of its clock", function()
    local trace = load {
      { timestamp = 500, android_log = { events = {
        line(30, 7, { prio = 6, tag = "b", message = "late\0er", log_id = 3 }),
        line(10, 7, { prio = 3, tag = "a", message = "early" }),
      } } },
      snapshot,
      { timestamp = 600, android_log = { events = { line(20, 7, { log_id = 2, tag = "am", args = {
        { name = "n", int_value = -3 }, { name = "f", float_value = 0.5 },
        { name = "s", string_value = "x y" },
      } }) } } },
    }
    assert.same({
      { 10, 3, "debug", "main", "a", "early" },
      { 20, 4, "info", "events", "am", "n=-3 f=0.5 s=x y" },
      { 30, 6, "error", "system", "b", "late\0er" },
    }, rows(trace.log, "ts priority level buffer tag message"))
  end)

  it("finds its writers among the threads, and adds none", function()
    local trace = load {
      snapshot,
      { android_log = { events = {
        line(1, 8, { pid = 7 }), line(2, 9, { pid = 7 }), line(3, 8, { pid = 99 }), line(4, 0, {}),
      } } },
      { timestamp = 50, process_tree = {
        processes = { { pid = 7, cmdline = { "app" } } },
        threads = { { tid = 8, tgid = 7, name = "worker" } },
      } },
    }
    assert.same({ { 8, "worker", "app" }, { 9, NIL, "app" }, { 8, NIL, NIL }, { 0, NIL, NIL } },
      rows(trace.log, "tid thread_name process_name"))
    assert.same({ { 0 }, { 7 }, { 8 } }, rows(trace.thread:sort("tid"), "tid"))
  end)

  it("counts a line whose clock is unknown, and reports one that is malformed", function()
    local lost = load { { timestamp = 1, android_log = { events = { line(1, 1, {}) } } } }
    assert.same({ 0, 1 }, { #lost.log, stat(lost, "clock_sync_failure") })
    local broken = load { snapshot, { android_log = { events = { "\66\9x", line(1, 1, {}) } } } }
    assert.same({ 1, "damaged" }, { #broken.log, broken.quality.status })
    assert.matches("malformed android_log packet at byte", broken.quality.warnings[1])
  end)
end)

describe("the package list", function()
  it("holds each package once", function()
    local list = { packages_list = { packages = {
      { name = "a.b", uid = 10001, version_code = 1 << 40, debuggable = true }, { name = "c" },
    } } }
    assert.same({ { "a.b", 10001, 1 << 40, true }, { "c", NIL, NIL, false } },
      rows(load { list, list }.package, "name uid version_code debuggable"))
  end)
end)

describe("a data source in the config", function()
  for source, case in pairs {
    ["android.surfaceflinger.frametimeline"] = { "frame" }, ["gpu.counters.adreno"] = { "counter" },
    ["android.log"] = { "log", { android_log = { stats = {} } } },
    ["android.packages_list"] = { "package", { packages_list = {} } },
    ["linux.perf"] = { "sample", { trace_packet_defaults = { perf_sample_defaults = {} } } },
    track_event = { "slice", { track_descriptor = { uuid = 1 } } },
  } do
    local name, sign_of_life = table.unpack(case)
    it("has recorded " .. name .. " only if it is seen to have run", function()
      assert.is_false(load { config(source) }:has(name))
      if not sign_of_life then return end
      local ran = load { config(source), sign_of_life }
      assert.same({ true, 0 }, { ran:has(name), #ran[name] })
    end)
  end
end)
