local m = require "tests.support.metrics"

describe("the deadlines metric", function()
  local function frames()
    return m.trace {
      slice = {
        { ts = 0, dur = 10, name = "frame 1", utid = m.MAIN },
        { ts = 10, dur = 30, name = "frame 2", utid = m.MAIN },
        { ts = 11, dur = 25, name = "draw", utid = m.MAIN },
        { ts = 12, dur = 20, name = "frame again", utid = m.MAIN },
        { ts = 40, dur = 20, name = "frame 3", utid = m.MAIN, lossy = true },
        { ts = 60, dur = 40, name = "frame 4", utid = m.MAIN, open = true },
      },
      thread_state = m.states(m.MAIN, { { "Running", 15 }, { "R", 20 }, { "S", 65 } }),
      wakeup = { { ts = 10, utid = m.MAIN } },
      loss = { { ts = 45, dur = 1, cpu = 0 } },
    }
  end

  it("judges the outermost whole slices, and splits the late ones by state", function()
    local result = m.run("deadlines", frames(), { budget = "10ns" })
    assert.same({ 2, 1, 0.5 }, { result.count, result.missed, result.miss_rate })
    assert.same({ { "frame 2", 5, 20, 5 } },
      m.cells(result.worst, "name", "running", "runnable", "sleeping"))
    assert.matches("66.7%% of their time waiting for a CPU", result.findings[2])
  end)

  it("does not let a window cut a late slice down to size", function()
    local result = m.run("deadlines", frames():window(0, 15), { budget = "10ns" })
    assert.same({ 1, 0 }, { result.count, result.missed })
  end)

  it("offers names when none matches", function()
    assert.matches("such as 'frame %*'", m.refusal("deadlines", frames(), { slice = "paint" }))
  end)

  it("accounts for all the time of a recording's late frames", function()
    local late = m.load().slice:where("name", "glob", "DrawFrame"):where { open = false }
      :where("dur", ">", 8 * m.MS)
    local result = m.run("deadlines", m.load(), { slice = "Draw*", budget = "8ms", top = 0 })
    assert.is_true(#late > 0)
    assert.equal(#late, result.missed)
    assert.equal(late:col("dur"):sum(), m.sum(result.why, "time"))
    for _, row in ipairs(result.worst) do
      assert.equal(row.dur, row.running + row.runnable + row.sleeping + row.blocked)
    end
  end)
end)
