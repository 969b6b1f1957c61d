local m = require "tests.support.metrics"

describe("the cpu metric", function()
  local function two_cpus()
    return {
      sched = {
        { ts = 0, dur = 30, cpu = 0, utid = m.MAIN },
        { ts = 30, dur = 50, cpu = 0, utid = 0 },
        { ts = 80, dur = 20, cpu = 0, utid = m.WORKER, open = true },
        { ts = 0, dur = 60, cpu = 1, utid = m.SERVER, lossy = true },
        { ts = 60, dur = 10, cpu = 1, utid = m.SERVER },
        { ts = 70, dur = 30, cpu = 1, utid = 0 },
      },
      loss = { { ts = 5, dur = 50, cpu = 1 } },
    }
  end

  it("answers for a trace of a single switch, in which no time passes", function()
    local only = { ts = 5, dur = 0, cpu = 0, utid = m.MAIN, open = true }
    assert.equal(0, m.run("cpu", { sched = { only } }).cpu_time)
  end)

  it("counts open rows, and charges lossy ones to no one", function()
    local result, warnings = m.run("cpu", two_cpus())
    assert.equal(60, result.cpu_time)
    assert.equal(60 / 140, result.utilization)
    assert.same({ { 0, 50, 0.5 }, { 1, 10, 0.25 } },
      m.cells(result.by_cpu, "cpu", "busy", "utilization"))
    assert.same({ { "app", 50, 50 / 60 }, { "daemon", 10, 10 / 60 } },
      m.cells(result.by_process, "process_name", "cpu_time", "share"))
    assert.matches("60 ns of CPU time .* no one", warnings)
  end)

  it("counts the lead-ins, idle or not, unless it is told not to", function()
    local trace = m.trace {
      sched = {
        { ts = 0, dur = 100, cpu = 0, utid = 0 }, { ts = 60, dur = 40, cpu = 1, utid = m.WORKER },
        { ts = 90, dur = 10, cpu = 2, utid = 0 },
      },
      cpu = {
        { cpu = 0 }, { cpu = 1, lead_in_utid = m.MAIN, lead_in_ts = 0, lead_in_dur = 60 },
        { cpu = 2, lead_in_utid = 0, lead_in_ts = 0, lead_in_dur = 90 },
      },
    }
    local function totals(...)
      return m.cells({ (m.run("cpu", ...)) }, "cpu_time", "inferred", "utilization")[1]
    end
    assert.same({ 100, 60, 100 / 300 }, totals(trace))
    assert.same({ 40, 0, 40 / 150 }, totals(trace, { inferred = false }))
    assert.same({ 40, 0, 40 / 300 }, totals(trace, { thread = "worker" }))
    assert.same({ 20, 10, 20 / 60 }, totals(trace:window(50, 70)))
  end)

  it("keeps the totals whole when it shortens the rankings", function()
    local result = m.run("cpu", two_cpus(), { top = 1 })
    assert.same({ { "main", 0.5 } }, m.cells(result.by_thread, "thread_name", "share"))
    assert.equal(60, result.cpu_time)
  end)

  it("picks threads by name, and does not take a wrong name for zero", function()
    local result = m.run("cpu", two_cpus(), { process = "a*", thread = "w*" })
    assert.equal(20, result.cpu_time)
    assert.same({ { 0, 20 }, { 1, 0 } }, m.cells(result.by_cpu, "cpu", "busy"))
    assert.matches("no process is named 'ap'", m.refusal("cpu", two_cpus(), { process = "ap" }))
  end)

  it("gives modes alone where only they were polled, and nothing from one poll", function()
    local polls = { { ts = 0, cpu = 0, user = 100, idle = 5 } }
    assert.matches("sched was not recorded", m.refusal("cpu", { cpu_times = polls }))
    polls[2] = { ts = 9, cpu = 0, user = 107, idle = 7 }
    assert.same({ by_mode = { { cpu = 0, user = 7, idle = 2 } } },
      (m.run("cpu", { cpu_times = polls })))
  end)

  it("draws a lane for each CPU, which stays out of JSON and CSV", function()
    local cli = require "tests.support.cli"
    local function shown(...) return cli.run({ "cpu", cli.TRACE, ... }).out end
    assert.equal(4, select(2, shown():gsub("\n  CPU %d │", "")))
    assert.matches("<svg", shown("-f", "html"))
    assert.not_matches("timeline", shown("-p", "timeline=false"))
    assert.not_matches("timeline", shown("-f", "json") .. shown("-f", "csv"))
  end)

  it("agrees with the threads' running states on a recording", function()
    local trace = m.load()
    local result = m.run("cpu", trace, { top = 0, inferred = false })
    local running = trace.thread_state:where { state = "Running" }:col("dur"):sum()
    assert.equal(running, result.cpu_time)
    assert.equal(running, m.sum(result.by_cpu, "busy"))
    assert.equal(running, m.sum(result.by_process, "cpu_time"))
    assert.equal(running, m.sum(result.by_thread, "cpu_time"))
  end)
end)
