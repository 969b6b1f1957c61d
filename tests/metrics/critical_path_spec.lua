local m = require "tests.support.metrics"
local tracelua = require "tracelua"

describe("the critical_path metric", function()
  -- main waits for worker, which meanwhile waits for server; later a timer wakes main.
  local function chain(loss)
    local rows = m.states(m.MAIN, {
      { "Running", 10 }, { "S", 50 }, { "R", 5, waker_utid = m.WORKER, irq_context = false },
      { "Running", 5 }, { "S", 20 }, { "R", 10, waker_utid = m.SERVER, irq_context = true },
    })
    m.states(m.WORKER, {
      { "Running", 20 }, { "S", 25, lossy = loss }, { "R", 5, waker_utid = m.SERVER },
      { "Running", 50 },
    }, rows)
    m.states(m.SERVER, {
      { "D", 30, io_wait = true }, { "R", 2, waker_utid = 0 }, { "Running", 68 },
    }, rows)
    return m.trace {
      thread_state = rows, wakeup = { { ts = 60, utid = m.MAIN } },
      loss = loss and { { ts = 30, dur = 1, cpu = 0 } },
      slice = { { ts = 5, dur = 60, name = "call", utid = m.MAIN } },
    }
  end

  local function path(trace, params)
    local result, warnings = m.run("critical_path", trace, params)
    return m.cells(result.path, "ts", "dur", "depth", "thread_name", "state"), result, warnings
  end

  it("follows wakers, but not interrupts", function()
    local pieces, result = path(chain(), { thread = "main", top = 0 })
    assert.same({
      { 0, 10, 0, "main", "running" }, { 10, 10, 1, "worker", "running" },
      { 20, 10, 2, "server", "io" }, { 30, 2, 2, "server", "runnable" },
      { 32, 13, 2, "server", "running" }, { 45, 5, 1, "worker", "runnable" },
      { 50, 10, 1, "worker", "running" }, { 60, 5, 0, "main", "runnable" },
      { 65, 5, 0, "main", "running" }, { 70, 20, 0, "main", "sleeping" },
      { 90, 10, 0, "main", "runnable" },
    }, pieces)
    assert.same({ 100, 50 }, { result.dur, result.waiting })
  end)

  it("finds a short wait among a waker's many states", function()
    local cycle = {}
    for _ = 1, 1000 do
      table.insert(cycle, { "S", 6 })
      table.insert(cycle, { "R", 1, waker_utid = m.SERVER, irq_context = false })
      table.insert(cycle, { "Running", 3 })
    end
    local rows = m.states(m.MAIN, {
      { "Running", 5008 }, { "S", 11 }, { "Running", 4981, waker_utid = m.WORKER },
    })
    m.states(m.WORKER, cycle, rows)
    m.states(m.SERVER, { { "Running", 10000 } }, rows)
    local trace = m.trace { end_ts = 10000, thread_state = rows, wakeup = { { ts = 6, utid = 1 } } }
    assert.same({
      { 0, 5008, 0, "main", "running" }, { 5008, 2, 1, "worker", "running" },
      { 5010, 6, 2, "server", "running" }, { 5016, 1, 1, "worker", "runnable" },
      { 5017, 2, 1, "worker", "running" }, { 5019, 4981, 0, "main", "running" },
    }, (path(trace, { thread = "main", top = 0 })))
  end)

  it("follows a flow to its sender where an interrupt ended the sleep", function()
    local function with_flow(sender_ts)
      local rows = m.states(m.MAIN, {
        { "Running", 10 }, { "S", 50 }, { "R", 5, waker_utid = m.SERVER, irq_context = true },
        { "Running", 35 },
      })
      m.states(m.WORKER, { { "Running", 100 } }, rows)
      return m.trace {
        thread_state = rows, wakeup = { { ts = 60, utid = m.MAIN } },
        slice = {
          { ts = sender_ts, dur = 5, name = "send", utid = m.WORKER, kind = "marker" },
          { ts = 70, dur = 10, name = "receive", utid = m.MAIN, kind = "marker" },
        },
        flow = { { slice_out = 0, slice_in = 1 } },
      }
    end
    assert.same({
      { 0, 10, 0, "main", "running" }, { 10, 35, 1, "worker", "running" },
      { 45, 15, 0, "main", "sleeping" }, { 60, 5, 0, "main", "runnable" },
      { 65, 35, 0, "main", "running" },
    }, (path(with_flow(40), { thread = "main", top = 0 })))
    for _, outside_the_sleep in ipairs { 2, 62 } do
      assert.equal(0, m.run("critical_path", with_flow(outside_the_sleep), { tid = 10 }).waiting)
    end
  end)

  it("knows the waker of a sleep that outlasts the window", function()
    assert.same({ { 33, 7, 2, "server", "running" } }, (path(chain():window(33, 40), { tid = 10 })))
  end)

  it("takes the thread of the slice that the window is, or else the busiest", function()
    assert.equal("main", m.run("critical_path", chain():window(5, 65)).thread_name)
    assert.equal("worker", m.run("critical_path", chain()).thread_name)
    assert.matches("no such thread", m.refusal("critical_path", chain(), { tid = 99 }))
  end)

  it("does not follow a sleep that overlaps lost data", function()
    local pieces, _, warnings = path(chain(true), { thread = "main", top = 0 })
    assert.same({ 20, 25, 1, "worker", "unknown" }, pieces[3])
    assert.matches("25 ns of the path overlaps lost data", warnings)
  end)

  it("charges the time before a thread's birth to its creator", function()
    local trace = tracelua.load("examples/android.pb")
    local launch = trace:window(trace.start_ts + 50 * m.MS, trace.start_ts + 62 * m.MS)
    assert.same({ { "ActivityManager", 10 * m.MS }, { "example.shop", 2 * m.MS } },
      m.cells(m.run("critical_path", launch, { tid = 2000 }).by_thread, "thread_name", "time"))
  end)

  it("tiles a recording's interval, and keeps the thread's own CPU time", function()
    local trace = m.load()
    local result = m.run("critical_path", trace, { thread = "RenderThread", top = 0 })
    local ts, own = trace.start_ts, 0
    for _, piece in ipairs(result.path) do
      assert.equal(ts, piece.ts)
      ts = ts + piece.dur
      if piece.depth == 0 and piece.state == "running" then own = own + piece.dur end
    end
    assert.same({ trace.end_ts, trace.dur }, { ts, m.sum(result.by_thread, "time") })
    assert.equal(trace.sched:where { tid = result.tid }:col("dur"):sum(), own)
    assert.is_true(result.waiting > 0)
  end)
end)
