-- No metric counts time in suspend as running.

local m = require "tests.support.metrics"

describe("time in suspend", function()
  -- `main` suspends the system from 10 to 90, while `worker` waits for its CPU.
  local function trace()
    local states = m.states(m.MAIN, { { "Running", 95 }, { "S", 5 } })
    return {
      sched = {
        { ts = 0, dur = 95, cpu = 0, utid = m.MAIN },
        { ts = 95, dur = 5, cpu = 0, utid = m.WORKER },
      },
      thread_state = m.states(m.WORKER, { { "R", 95, waker_utid = 0 }, { "Running", 5 } }, states),
      wakeup = { { ts = 0, utid = m.WORKER } },
      suspend = { { ts = 10, dur = 80 } },
      slice = { { ts = 5, dur = 88, name = "frame", utid = m.MAIN } },
      counter = m.readings({ name = "cpufreq", cpu = 0 }, { { 0, 1000 } }),
    }
  end

  it("is no CPU time, in a window too", function()
    local result = m.run("cpu", trace())
    assert.same({ 20, 0.2 }, { result.cpu_time, result.utilization })
    assert.equal(5, m.run("cpu", m.trace(trace()):window(5, 50)).cpu_time)
    assert.equal(8, m.run("slices", trace()).by_name[1].cpu_time)
    assert.equal(20, m.run("cpufreq", trace()).by_process[1].cpu_time)
  end)

  it("is `other` in a breakdown by state", function()
    local result = m.run("thread_states", trace())
    assert.same({ 20, 15, 5, 160 },
      { result.running, result.runnable, result.sleeping, result.other })
    assert.same({ { "other", 80 }, { "running", 8 } },
      m.cells(m.run("deadlines", trace(), { budget = 1 }).why, "state", "time"))
    assert.same({ { "other", 80 }, { "running", 15 }, { "sleeping", 5 } },
      m.cells(m.run("critical_path", trace(), { thread = "main" }).by_state, "state", "time"))
  end)

  it("is no wait for a CPU", function()
    assert.same({ { 15, "main", 15 } },
      m.cells(m.run("latency", trace()).worst, "dur", "held_by", "held_for"))
  end)
end)
