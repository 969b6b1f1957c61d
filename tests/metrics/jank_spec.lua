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

  -- A doFrame and, from `handover`, its DrawFrame.
  local function work(slices, token, ts, handover, stop)
    local suffix = token and " " .. token or ""
    table.insert(slices,
      { ts = ts, dur = handover + 1 - ts, name = "Choreographer#doFrame" .. suffix, utid = 1 })
    if stop then
      table.insert(slices,
        { ts = handover, dur = stop - handover, name = "DrawFrames" .. suffix, utid = 2 })
    end
    return slices
  end

  local function phone(tables)
    tables.thread = {
      { tid = 0, upid = 0 }, { tid = 10, upid = 1 }, { tid = 11, name = "RenderThread", upid = 1 },
    }
    tables.events = { atrace_view = {} }
    return m.trace(tables)
  end

  it("takes frames from slices before Android 12, and interpolates percentiles", function()
    local slices = work({}, nil, 0, 500, 1000)
    work(slices, nil, 5000, 5500, 7000)
    work(slices, nil, 8000, 8500) -- draws nothing
    work(slices, nil, 10000, 11000, 14000)
    local result = m.run("jank", phone { slice = slices })
    assert.same({ p50 = 2000, p90 = 3600, p95 = 3800, p99 = 3960, max = 4000 }, result.frame_cpu)
    assert.same({ 3 }, { result.frames, result.overrun, result.missed })
    assert.matches("run jank", m.refusal("deadlines", phone { slice = slices }))
  end)

  it("ends an overrun with the later of the actual frame and the DrawFrame", function()
    local slices = work(work(work({}, 0, 0, 2, 4), 100, 100, 104, 125), 200, 200, 204, 208)
    local result = m.run("jank",
      phone { slice = slices, frame = { frame(0, 6, 1, "None"), frame(100, 20, 64, "App") } })
    assert.same({ 25, 15 }, { result.frame_cpu.max, result.overrun.max })
    assert.same({ 15, 6 }, { result.frame_cpu.p50, result.overrun.p50 }) -- of 4 and 25; -4 and 15
  end)

  it("leaves system_server out of the headline, unless it is asked for", function()
    local trace = m.trace {
      process = { { pid = 0 }, { pid = 10, name = "app" }, { pid = 20, name = "system_server" } },
      frame = { frame(0, 5, 1, "None"), frame(9, 50, 64, "App", { upid = m.DAEMON }) },
    }
    local result = m.run("jank", trace)
    assert.same({ 1, 0, 2 }, { result.frames, result.missed, #result.by_process })
    assert.equal(1, m.run("jank", trace, { process = "system_server" }).missed)
  end)

  it("gives a CUJ the frames of its layer between its vsync markers", function()
    local function on(cuj, ts, dur, name)
      return { ts = ts, dur = dur, name = name, track_name = cuj, upid = m.APP }
    end
    local function old(ts, name) return { ts = ts, dur = 1, name = name, utid = m.MAIN } end
    local function layer(ts, id, jank_type)
      return frame(ts, 5, jank_type, "Some", { layer_name = "TX - bar#" .. id })
    end
    local result = m.run("jank", {
      slice = {
        on("J<A>", 15, 10, "J<A>"), on("J<A>", 15, 0, "FT#beginVsync#10"),
        on("J<A>", 16, 0, "FT#layerId#7"), on("J<A>", 26, 0, "FT#endVsync#30"),
        on("J<A>", 35, 10, "J<A>"), on("J<A>", 35, 0, "FT#beginVsync#40"),
        on("J<A>", 44, 0, "FT#endVsync#40"), on("J<A>", 45, 0, "FT#cancel#16"),
        on("J<B>", 35, 10, "J<B>"),
        old(36, "J<B>#FT#beginVsync#40"), old(44, "J<B>#FT#endVsync#41"),
      },
      frame = {
        layer(0, 7, 64), layer(10, 7, 64), layer(20, 17, 64), layer(21, 7, 1), layer(30, 7, 16),
        layer(40, 7, 1),
      },
    })
    assert.same({ { "A", 3, 2, 1 }, { "B", 1, 0, 0 } },
      m.cells(result.by_cuj, "cuj", "frames", "missed", "app_missed"))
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
