local m = require "tests.support.metrics"
local perfetto = require "tests.support.perfetto"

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

  it("takes 0 for offline beside a frequency, and for unknown without one", function()
    local function run(other)
      local counter = m.readings({ name = "cpufreq", cpu = 0 }, { { 0, 0 } })
      return m.run("cpufreq", {
        counter = m.readings({ name = "cpufreq", cpu = 1 }, { { 0, other } }, counter),
        sched = { { ts = 0, dur = 10, cpu = 1, utid = m.MAIN } },
      })
    end
    assert.same({ { 0, 10 }, { 500, 10 } }, m.cells(run(500).residency, "freq", "time"))
    local result, warnings = run(0)
    assert.same({ { "nil", 20 } }, m.cells(result.residency, "freq", "time"))
    assert.same({ { 10, "nil" } }, m.cells({ result }, "unknown_time", "gigacycles"))
    assert.matches("no cpufreq driver", warnings)
  end)

  it("trusts devlib's snapshots only where the kernel's changes were recorded", function()
    local function snapshot(ts, cpu, khz)
      return perfetto.marker(ts, 5, ("cpu_frequency_devlib: state=%d cpu_id=%d"):format(khz, cpu))
    end
    local function means(change)
      local recording = perfetto.load {
        snapshot(100, 0, 300), snapshot(100, 1, 300), snapshot(100, 2, 300),
        snapshot(200, 0, 500), snapshot(200, 1, 300), snapshot(200, 2, 500), change,
      }
      return m.cells(m.run("cpufreq", recording).by_cpu, "cpu", "mean_freq")
    end
    assert.same({ { 0, "nil" }, { 1, "nil" }, { 2, "nil" } }, means())
    assert.same({ { 0, 400 }, { 1, 300 }, { 2, "nil" } },
      means { 150, "cpu_frequency", { cpu_id = 0, state = 500 } })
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
