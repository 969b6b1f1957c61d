-- Which durations stand when the recording has a gap inside them.

local m = require "tests.support.metrics"

describe("a duration with a gap inside", function()
  -- `main` runs on CPU 0 throughout, and `worker` sleeps through the gap.
  local function trace(gap)
    gap.ts, gap.dur = 40, 20
    return {
      slice = {
        { ts = 10, dur = 80, name = "running", utid = m.MAIN, lossy = true },
        { ts = 10, dur = 70, name = "sleeping", utid = m.WORKER, lossy = true },
        { ts = 10, dur = 60, name = "async", upid = m.APP, lossy = true },
        { ts = 90, dur = 5, name = "later", utid = m.WORKER },
      },
      sched = {
        { ts = 0, dur = 100, cpu = 0, utid = m.MAIN, lossy = gap.cpu == 0 },
        { ts = 0, dur = 20, cpu = 2, utid = m.WORKER },
        { ts = 70, dur = 30, cpu = 2, utid = m.WORKER },
      },
      loss = { gap },
    }
  end

  local function standing(gap)
    local result = m.run("slices", trace(gap))
    return m.cells(result.by_name, "name", "total"), m.cells(result.async or {}, "name", "total")
  end

  it("stands if its thread was seen to run on another CPU, or its ends name each other", function()
    local sync, async = standing { cpu = 1 }
    assert.same({ { "running", 80 }, { "later", 5 } }, sync)
    assert.same({ { "async", 60 } }, async)
  end)

  it("does not if the gap is of its thread's own CPU", function()
    assert.same({ { "later", 5 } }, (standing { cpu = 0 }))
  end)

  it("does not across a gap of all CPUs, or of the app's own packets", function()
    assert.same({ { { "later", 5 } }, {} }, { standing {} })
    assert.same({ { { "later", 5 } }, {} }, { standing { layer = "buffer", affects = "slice" } })
  end)

  it("is judged against a deadline", function()
    local result = m.run("deadlines", trace { cpu = 1 }, { slice = "*ing", budget = 50 })
    assert.same({ 1, 1, 80 }, { result.count, result.missed, result.max })
  end)

  it("stands for an interrupt of another CPU alone", function()
    local function irq(cpu, dur)
      return {
        ts = 10, dur = dur, name = "timer", category = "irq", cpu = cpu, lossy = true,
        track_name = "Irq Cpu " .. cpu,
      }
    end
    local result = m.run("irq", {
      slice = { irq(0, 7), irq(1, 9) }, loss = { { ts = 12, dur = 2, cpu = 1 } },
    })
    assert.equal(7, result.hard)
  end)

  it("stands for a launch, whose breakdown then has unknown time", function()
    local result = m.run("startup", {
      slice = {
        { ts = 0, dur = 100, name = "launching: app", upid = m.DAEMON, lossy = true },
        { ts = 5, dur = 10, name = "activityResume", utid = m.MAIN },
      },
      thread_state =
        m.states(m.MAIN, { { "Running", 30 }, { "S", 45, lossy = true }, { "Running", 25 } }),
      loss = { { ts = 40, dur = 20, cpu = 1 } },
    })
    assert.equal(100, result.launches[1].dur)
    assert.same({ { "running", 55 }, { "unknown", 45 } }, m.cells(result.by_state, "state", "time"))
  end)
end)
