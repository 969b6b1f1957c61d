local m = require "tests.support.metrics"

describe("the overrun metric", function()
  local function stats()
    return {
      { phase = "start", cpu = 0, overrun = 100, dropped_events = 1, read_events = 50 },
      { phase = "end", cpu = 0, overrun = 120, dropped_events = 6, read_events = 125 },
      { phase = "start", cpu = 1, overrun = 7, read_events = 0 },
      { phase = "end", cpu = 1, overrun = 7, read_events = 150 },
    }
  end

  it("takes the end less the start, and does not add the gaps' own counts", function()
    local result = m.run("overrun", {
      ftrace_stats = stats(), loss = { { ts = 10, dur = 5, cpu = 0, events = 20 } },
      start_ts = 0, end_ts = 500 * m.MS,
    })
    assert.same({ 25, 0.1, 50 }, { result.lost, result.loss_ratio, result.lost_per_s })
    assert.same({ { 0, 25, 0.25 }, { 1, 0, 0 } },
      m.cells(result.by_cpu, "cpu", "lost", "loss_ratio"))
    assert.matches("lost 25 events, 10.0%%", result.findings[1])
    assert.matches("larger buffer", result.advice[1])
  end)

  it("counts the whole recording in a window, and says so", function()
    local whole = m.trace {
      ftrace_stats = stats(), loss = { { ts = 10, dur = 5, cpu = 0 } }, start_ts = 0, end_ts = 99,
    }
    local result, warnings = m.run("overrun", whole:window(50, 60))
    assert.same({ 25, {} }, { result.lost, result.gaps })
    assert.matches("whole recording", warnings)
  end)

  it("uses the counts of a format that has no kernel statistics", function()
    local result = m.run("overrun", { metadata = { lost_events = 3, read_events = 9 } })
    assert.same({ 3, 0.25 }, { result.lost, result.loss_ratio })
  end)

  it("does not take a missing count for zero", function()
    local unfinished = { stats()[1] }
    assert.matches("ftrace_stats", m.refusal("overrun", { ftrace_stats = unfinished }))
    local result = m.run("overrun", { loss = { { ts = 1, dur = 2, cpu = 0 } } })
    assert.is_nil(result.lost)
    assert.equal(1, #result.gaps)
  end)

  it("advises from the config of a recording that lost events", function()
    local trace = m.load("overrun.pftrace")
    local result, overrun = m.run("overrun", trace), 0
    for row in trace.ftrace_stats:rows() do
      overrun = overrun + (row.phase == "end" and row.overrun or -row.overrun)
    end
    assert.equal(overrun, result.lost)
    assert.equal(m.sum(result.gaps, "dur"), m.sum(result.by_layer, "dur"))
    assert.matches("buffer_size_kb from 16 ", result.advice[1])
  end)

  it("tells of a wrapped ring buffer, and which buffer to enlarge", function()
    local result = m.run("overrun", m.load("ring-wrapped.pftrace"))
    assert.matches("ring buffer wrapped", result.findings[1])
    assert.same({ { "buffer", 1 } }, m.cells(result.by_layer, "layer", "gaps"))
    assert.matches("trace buffer's size_kb", result.advice[1])
  end)

  it("has nothing to say of a sound recording", function()
    local result = m.run("overrun", m.load())
    assert.equal(0, result.lost)
    assert.is_nil(result.findings)
  end)
end)
