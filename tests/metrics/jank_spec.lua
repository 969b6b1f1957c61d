local m = require "tests.support.metrics"
local tracelua = require "tracelua"

describe("the jank metric", function()
  local function frame(ts, dur, jank_type, jank, more)
    local row = more or {}
    row.ts, row.dur, row.jank_type, row.jank, row.token = ts, dur, jank_type, jank, ts
    row.kind, row.upid = row.kind or "surface", row.upid or m.APP
    row.expected_ts, row.expected_dur = row.expected_ts or ts, 10
    return row
  end

  local function drawn()
    return m.trace {
      thread = {
        { tid = 0, upid = 0 }, { tid = 10, name = "main", upid = 1, is_main_thread = true },
        { tid = 11, name = "RenderThread", upid = 1 },
      },
      frame = {
        frame(0, 5, 1, "None"),
        frame(20, 30, 64 | 128, "App Deadline Missed, Buffer Stuffing", { expected_ts = 15 }),
        frame(60, 6, 128, "Buffer Stuffing"),
        frame(70, 7, 16, "SurfaceFlinger CPU Deadline Missed", { upid = m.DAEMON }),
        frame(80, 2, 0, "Unspecified", { present_type = "Dropped Frame", upid = m.DAEMON }),
        frame(85, 4, 16, "SurfaceFlinger CPU Deadline Missed", { kind = "display" }),
        frame(90, 900, 1, "None", { open = true }),
      },
      thread_state = m.states(2, { { "S", 45 }, { "Running", 55 } },
        m.states(m.MAIN, { { "Running", 15 }, { "R", 5 }, { "Running", 25 }, { "S", 55 } })),
      slice = { { ts = 21, dur = 20, name = "inflate", utid = m.MAIN } },
      wakeup = {},
    }
  end

  it("counts as missed what was late or dropped, and not a stuffed queue", function()
    local result = m.run("jank", drawn())
    assert.same({ 6, 3, 1, 0.5, 30 },
      { result.frames, result.missed, result.app_missed, result.miss_rate, result.max })
    assert.same({ { "daemon", 2, 2 }, { "app", 4, 1 } },
      m.cells(result.by_process, "process_name", "frames", "missed"))
    assert.same({ "Buffer Stuffing", 2 }, m.cells(result.causes, "cause", "frames")[1])
    assert.same({ frames = 1, missed = 1, miss_rate = 1 }, result.display)
  end)

  it("tells what the threads did from when the worst frame was due", function()
    local result = m.run("jank", drawn(), { process = "app" })
    assert.same({ { 20, 5, 25 } }, m.cells(result.worst, "token", "late_start", "overrun"))
    assert.same({ { "main", 25, 5, 5, "inflate" }, { "render", 5, 0, 30, "nil" } },
      m.cells(result.worst_threads, "thread", "running", "runnable", "sleeping", "slice"))
  end)

  it("gives a frame whole to the window in which it starts", function()
    local early, late = m.run("jank", drawn():window(0, 25)), m.run("jank", drawn():window(25, 99))
    assert.same({ 2, 30, 4 }, { early.frames, early.max, late.frames })
    assert.matches("no app drew", m.refusal("jank", drawn():window(1, 2)))
  end)

  it("needs nothing but frames", function()
    local result = m.run("jank", { frame = { frame(0, 50, 64, "App Deadline Missed") } })
    assert.same({ 1, 1 }, { result.missed, #result.worst })
    assert.is_nil(result.worst_threads)
  end)

  it("blames the app for the frames that outlasted their expectation", function()
    local trace, overran = tracelua.load("examples/android.pb"), 0
    for row in trace.frame:where { kind = "surface" }:rows() do
      if row.ts + row.dur > row.expected_ts + row.expected_dur then overran = overran + 1 end
    end
    local result = m.run("jank", trace)
    assert.same({ 60, 3, 2, 2 }, { result.frames, result.missed, result.app_missed, overran })
    assert.equal(result.missed, m.sum(result.by_process, "missed"))
  end)
end)
