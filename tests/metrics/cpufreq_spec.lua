local m = require "tests.support.metrics"

describe("the cpufreq metric", function()
  local function trace(loss)
    local counter = m.readings({ name = "cpufreq", cpu = 0 }, { { 20, 1000 }, { 60, 2000 } })
    return {
      cpu = {
        { cpu = 0, cluster_id = 0 }, { cpu = 1, cluster_id = 0 }, { cpu = 2, cluster_id = 1 },
      },
      counter = m.readings({ name = "cpufreq", cpu = 1 }, { { 0, 1000 } }, counter),
      sched = { { ts = 10, dur = 60, cpu = 0, utid = m.MAIN } },
      loss = loss, start_ts = 0, end_ts = 100,
    }
  end

  it("shows the time before a CPU's first reading as unknown", function()
    local result = m.run("cpufreq", trace())
    assert.same(
      { { "0-1", 1000, 140 }, { "0-1", 2000, 40 }, { "0-1", "nil", 20 }, { "2", "nil", 100 } },
      m.cells(result.residency, "cpus", "freq", "time"))
    assert.same({ { 0, 1500, 20 }, { 1, 1000, 0 }, { 2, "nil", 100 } },
      m.cells(result.by_cpu, "cpu", "mean_freq", "unknown"))
  end)

  it("takes CPUs with the same frequencies for a cluster, where none is told", function()
    local counter = {}
    for cpu, freq in ipairs { 300, 300, 400, 300 } do
      m.readings({ name = "cpufreq", cpu = cpu - 1 }, { { 0, freq } }, counter)
    end
    assert.same({ { "0-1,3", 30 }, { "2", 10 } },
      m.cells(m.run("cpufreq", { counter = counter, end_ts = 10 }).residency, "cpus", "time"))
  end)

  it("charges cycles only where the frequency is known", function()
    local result = m.run("cpufreq", trace())
    assert.near((40 * 1000 + 10 * 2000) / 1e15, result.gigacycles, 1e-20)
    assert.same({ { "app", 50, 1200 } },
      m.cells(result.by_process, "process_name", "cpu_time", "mean_freq"))
    assert.equal(10, result.unknown_time)
  end)

  it("knows no frequency during a gap", function()
    local result = m.run("cpufreq", trace { { ts = 90, dur = 10, cpu = 1 } }, { by = "cpu" })
    assert.same({ { 30 }, { 10 }, { 100 } }, m.cells(result.by_cpu, "unknown"))
    assert.equal(300, m.sum(result.residency, "time"))
  end)

  it("falls back on time_in_state, less each thread's first poll", function()
    local result = m.run("cpufreq", {
      time_in_state = {
        { ts = 0, utid = m.MAIN, cpu = 0, freq = 1000, time = 500 },
        { ts = 9, utid = m.MAIN, cpu = 0, freq = 1000, time = 530 },
        { ts = 9, utid = m.MAIN, cpu = 0, freq = 2000, time = 10 },
      },
    })
    assert.same({ { 1000, 30 }, { 2000, 10 } }, m.cells(result.residency, "freq", "time"))
    assert.equal(1250, result.mean_freq)
  end)

  it("has idle residencies that add up to a recording's duration", function()
    local recording = m.load()
    local result = m.run("cpufreq", recording, { by = "cpu" })
    assert.equal(recording.dur * 4, m.sum(result.idle, "time"))
    assert.near(4, m.sum(result.idle, "share"), 1e-9)
  end)
end)
