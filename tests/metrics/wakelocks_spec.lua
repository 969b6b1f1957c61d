local m = require "tests.support.metrics"
local perfetto = require "tests.support.perfetto"

describe("the wakelocks metric", function()
  it("counts the time that each lock was held once, as a share of the time awake", function()
    local function mark(ts, text) return perfetto.marker(ts, 5, text) end
    local function source(ts, event)
      return { ts, "wakeup_source_" .. event, { name = "alarm" } }
    end
    local function freeze(ts, start)
      return { ts, "suspend_resume", { action = "timekeeping_freeze", start = start } }
    end
    local result = m.run("wakelocks", perfetto.load {
      mark(100, "G|5|WakeLocks|sync|1"), mark(110, "G|5|WakeLocks|sync|2"),
      mark(130, "H|5|WakeLocks|1"), mark(150, "H|5|WakeLocks|2"),
      freeze(160, 1), freeze(260, 0),
      source(260, "activate"), source(280, "deactivate"),
      mark(290, "S|5|WakeLock (old (tag))|3"), mark(300, "B|5|WakeLock (not a hold)"),
    })
    assert.same({ 1, 100, 100, 0.5 },
      { result.suspends, result.suspended, result.awake, result.suspended_share })
    assert.same({
      { "app", "sync", 2, 50, 0.5, 0 }, { "wakeup source", "alarm", 1, 20, 0.2, 0 },
      { "app", "old (tag)", 1, 10, 0.1, 1 },
    }, m.cells(result.by_wakelock, "kind", "name", "count", "time", "share", "unreleased"))
    assert.matches("'sync'.* was held for 50 ns", result.findings[2])
  end)

  it("takes the growth of a polled total, and claims nothing of suspend without it", function()
    local result = m.run("wakelocks", {
      track = { { name = "wlan", type = "android_kernel_wakelock" } },
      counter = m.readings({ track_id = 0 }, { { 0, 5000 }, { 100, 5030 }, { 200, 5040 } }),
    })
    assert.same({ { "kernel", "wlan", 40, 0.2 } },
      m.cells(result.by_wakelock, "kind", "name", "time", "share"))
    assert.is_nil(result.suspended)
  end)

  it("is inconclusive without any of its sources", function()
    assert.matches("atrace_power", m.refusal("wakelocks", { sched = {} }))
  end)
end)
