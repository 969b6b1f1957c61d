local m = require "tests.support.metrics"
local perfetto = require "tests.support.perfetto"

describe("the thread_states metric", function()
  local KINDS = { "running", "runnable", "sleeping", "io", "blocked", "other", "unknown" }
  local function trace(explained)
    return {
      thread_state = m.states(m.MAIN, {
        { "Running", 1 }, { "R+", 2 }, { "S", 4 }, { "R", 8, waker_utid = m.SERVER },
        { "D", 16, io_wait = explained, blocked_function = explained and "wait_on_page" },
        { "R", 32, waker_utid = m.SERVER, irq_context = true },
        { "DK", 64 }, { "T", 128 }, { "Running", 256, lossy = true }, { "I", 512 },
      }),
      wakeup = { { ts = 10, utid = m.MAIN } },
      events = { sched_blocked_reason = {} }, loss = { { ts = 300, dur = 1, cpu = 0 } },
    }
  end

  it("sorts states into kinds, with lossy time apart", function()
    local result, warnings = m.run("thread_states", trace(true))
    assert.same({ { 1, 42, 516, 16, 64, 128, 256 } }, m.cells({ result }, table.unpack(KINDS)))
    assert.same({ { "wait_on_page", "io", 16 } },
      m.cells(result.blocked_in, "blocked_function", "kind", "time"))
    assert.same({ { "server", 1 }, { "(interrupt)", 1 } },
      m.cells(result.woken_by, "waker", "wakeups"))
    assert.matches("256 ns of thread time", warnings)
  end)

  it("takes a lone N for the preemption that it is on an old kernel", function()
    local old = { thread_state = m.states(m.MAIN, { { "N", 7 }, { "Running", 1 } }) }
    assert.equal(7, m.run("thread_states", old).runnable)
    assert.equal(7, m.run("latency", old).by_cause[1].total)
  end)

  it("counts a sleep that was already woken as runnable", function()
    local result = m.run("thread_states", {
      thread_state = m.states(m.MAIN, { { "S", 7, woken = true }, { "Running", 1 }, { "S", 2 } }),
    })
    assert.same({ 7, 2 }, { result.runnable, result.sleeping })
  end)

  it("agrees with `cpu` on a thread that turns up elsewhere after a CPU's last switch", function()
    local recording = perfetto.load {
      perfetto.switch(100, 0, 0, 5), perfetto.switch(150, 1, 0, 5), perfetto.switch(160, 1, 5, 0),
    }
    assert.equal(70, m.run("cpu", recording).cpu_time)
    assert.equal(70, m.run("thread_states", recording).running)
  end)

  it("gives each thread of a lossy recording the running time that `cpu` does", function()
    local recording = m.load("overrun.pftrace")
    local function by_tid(list, key)
      local times = {}
      for _, row in ipairs(list) do
        if row[key] > 0 then times[row.tid] = (times[row.tid] or 0) + row[key] end
      end
      return times
    end
    local cpu = m.run("cpu", recording, { top = 0, inferred = false })
    assert.same(by_tid(cpu.by_thread, "cpu_time"),
      by_tid(m.run("thread_states", recording, { top = 0 }).by_thread, "running"))
  end)

  it("does not say that there was no I/O when reasons were asked for in vain", function()
    local result = m.run("thread_states", trace())
    assert.same({ { "nil", 80 } }, m.cells({ result }, "io", "blocked"))
  end)

  it("splits each thread's whole lifetime in a recording", function()
    local recording = m.load()
    local lives = recording.thread_state:group_by("utid")
      :agg("from = first(ts)", "to = last(ts)", "rest = last(dur)")
    local lived = (lives:col("to") + lives:col("rest") - lives:col("from")):sum()
    local result, sum = m.run("thread_states", recording, { top = 0 }), 0
    for _, kind in ipairs(KINDS) do
      assert.equal(result[kind] or 0, m.sum(result.by_thread, kind))
      sum = sum + (result[kind] or 0)
    end
    assert.equal(lived, sum)
    assert.equal(lived, m.sum(result.by_thread, "total"))
  end)
end)
