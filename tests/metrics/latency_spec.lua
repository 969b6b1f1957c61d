local m = require "tests.support.metrics"

describe("the latency metric", function()
  local function trace()
    return {
      thread_state = m.states(m.MAIN, {
        { "S", 10 }, { "R", 5, waker_utid = m.SERVER }, { "Running", 5 },
        { "R+", 10 }, { "R", 20, waker_utid = m.SERVER }, { "Running", 10, cpu = 1 },
        { "S", 0 }, { "R", 0, waker_utid = 0 }, { "Running", 10 },
        { "R", 99, lossy = true }, { "Running", 1 }, { "R", 500, open = true },
      }),
      sched = {
        { ts = 0, dur = 15, cpu = 0, utid = 0 },
        { ts = 0, dur = 25, cpu = 1, utid = m.WORKER },
        { ts = 25, dur = 25, cpu = 1, utid = m.SERVER },
      },
      wakeup = { { ts = 10, utid = m.MAIN } },
      loss = { { ts = 80, dur = 1, cpu = 0 } },
    }
  end

  it("joins adjacent runnable rows, and leaves out lossy and unfinished waits", function()
    local result, warnings = m.run("latency", trace())
    assert.same({ 3, 35, 5, 30 }, { result.count, result.total, result.p50, result.max })
    assert.same({ { "wakeup", 2, 5 }, { "preempted", 1, 30 } },
      m.cells(result.by_cause, "cause", "count", "total"))
    assert.matches("99 ns of waiting", warnings)
  end)

  it("names who held the CPU that the thread got", function()
    assert.same({ { 20, 30, 1, "server", 25 }, { 10, 5, 0, "(idle)", 5 } }, m.cells(
      m.run("latency", trace(), { top = 2 }).worst, "ts", "dur", "cpu", "held_by", "held_for"))
  end)

  it("gives no figure for wakeups that were not recorded", function()
    local result, warnings = m.run("latency", {
      thread_state =
        m.states(m.MAIN, { { "S", 9 }, { "Running", 1 }, { "R", 4 }, { "Running", 1 } }),
      events = { sched_waking = {} }, wakeup = {},
    })
    assert.same({ { "preempted", 4 } }, m.cells(result.by_cause, "cause", "total"))
    assert.matches("no wakeup was recorded", warnings)
  end)

  it("agrees with a loop over a recording's states", function()
    local waiting, count, total = {}, 0, 0
    for _, utid, state, dur in m.load().thread_state:each("utid", "state", "dur") do
      if state == "Running" and waiting[utid] then
        count, total = count + 1, total + waiting[utid]
      end
      waiting[utid] = (state == "R" or state == "R+") and (waiting[utid] or 0) + dur or nil
    end
    local result = m.run("latency", m.load(), { top = 0 })
    assert.same({ count, total }, { result.count, result.total })
    assert.equal(total, m.sum(result.by_cause, "total"))
    assert.equal(total, m.sum(result.by_thread, "total"))
    assert.equal(count, m.sum(result.histogram.data, "count"))
  end)
end)
