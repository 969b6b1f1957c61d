local cli = require "tests.support.cli"
local ftrace = require "tests.support.ftrace"
local m = require "tests.support.metrics"
local tracelua = require "tracelua"

-- A real-time kernel's threads: control every 20 ms, logger every 50 ms and sensor every 190 ms.
local RECORDING = "tests/metrics/periodic.txt.zst"

describe("the periodic metric", function()
  local function wake(dur, more)
    more = more or {}
    more[1], more[2], more.waker_utid, more.next_cpu = "R", dur, 0, 0
    return more
  end

  local function run(steps, params, tables)
    tables = tables or {}
    tables.thread_state = m.states(m.MAIN, steps)
    tables.wakeup = tables.wakeup or { { ts = 0, utid = m.MAIN } }
    params = params or {}
    params.thread, params.period = "main", 100
    return m.run("periodic", tables, params)
  end

  local function three_jobs()
    return {
      wake(5), { "Running", 15 }, { "S", 83 },
      wake(7), { "Running", 10 }, { "R+", 60, next_cpu = 0 }, { "Running", 10 }, { "D", 20 },
      wake(3), { "Running", 10 }, { "S", 71 },
      wake(1), { "Running", 99 }, { "S", 10, open = true },
    }
  end

  it("keeps preemption and uninterruptible waits inside a job", function()
    local result = run(three_jobs())
    assert.same({ 3, 1, 1 / 3 }, { result.jobs, result.overruns, result.overrun_rate })
    assert.same({ p50 = 100, p99 = 120, max = 120 }, result.response)
    assert.same({ 103, 120, 30, 70, 20 },
      m.cells(result.worst, "ts", "dur", "running", "runnable", "blocked")[1])
    assert.equal(2, run(three_jobs(), { deadline = 99 }).overruns)
  end)

  it("measures jitter from the nearest whole number of periods", function()
    assert.same({ p50 = 3, p99 = 9, max = 9 }, run(three_jobs()).jitter)
  end)

  it("names who held the CPU longest while the job was runnable", function()
    local result = run(three_jobs(), nil, {
      sched = {
        { ts = 120, dur = 20, cpu = 0, utid = m.WORKER, priority = 5 },
        { ts = 140, dur = 40, cpu = 0, utid = m.SERVER, priority = 9 },
        { ts = 100, dur = 99, cpu = 1, utid = m.WORKER, priority = 5 },
      },
    })
    assert.same({ "server", 9, 40 },
      m.cells(result.worst, "held_by", "held_by_priority", "held_for")[1])
    assert.matches("server, at priority 9, held its CPU for 40 ns", result.findings[2])
  end)

  it("leaves out a job that lacks an end, or overlaps lost data", function()
    local result, warnings = run({
      { "Running", 500 }, { "S", 10 }, wake(1), { "Running", 4 }, { "S", 10 },
      { "Running", 500 }, { "S", 10 }, wake(500, { lossy = true }), { "Running", 1 }, { "S", 10 },
      wake(1), { "Running", 500, open = true },
    }, nil, { loss = { { ts = 1100, dur = 1, cpu = 0 } } })
    assert.same({ 1, 3, 0, 5 },
      { result.jobs, result.unfinished, result.overruns, result.response.max })
    assert.matches("501 ns of the jobs' time overlaps lost data", warnings)
  end)

  it("starts a job at a wakeup that came just before the thread left its CPU", function()
    local result = run(
      { { "Running", 10 }, { "S", 5, woken = true }, { "Running", 5 }, { "S", 1 } },
      nil, { wakeup = { { ts = 8, utid = m.MAIN } } })
    assert.same({ { 8, 12 } }, m.cells(result.worst, "ts", "dur"))
  end)

  it("is inconclusive without wakeups, a thread, or enough jobs to find a period", function()
    local rows = m.states(m.MAIN, { wake(1), { "Running", 1 }, { "S", 1 } })
    local main = { thread = "main" }
    assert.matches("wakeup", m.refusal("periodic", { thread_state = rows }, main))
    local trace = { thread_state = rows, wakeup = { { ts = 0, utid = m.MAIN } } }
    assert.matches("%-p thread=GLOB", m.refusal("periodic", trace))
    assert.matches("%-p period=TIME", m.refusal("periodic", trace, main))
  end)

  describe("on a recording", function()
    local trace
    setup(function() trace = tracelua.load(RECORDING) end)

    it("agrees with a loop over the text", function()
      local expected, start = {}, nil
      for line in ftrace.output("zstd -dc", cli.read(RECORDING)):gmatch("[^\n]+") do
        local seconds, nanos = line:match("(%d+)%.(%d+): sched_")
        local ts = seconds and math.tointeger(seconds) * 1000000000 + math.tointeger(nanos)
        if line:find("sched_waking: +comm=logger ") then
          start = start or ts
        elseif start and line:find("sched_switch: +logger:%d+ %[%d+%] S ") then
          table.insert(expected, { start, ts - start })
          start = nil
        end
      end
      local worst = tracelua.run("periodic", trace, { thread = "logger", top = 0 }).worst
      assert.is_true(#expected > 40)
      assert.same(expected, ftrace.rows(worst:sort("ts"), "ts", "dur"))
    end)

    it("finds the periods within 1%, though wakeups are late and periods are skipped", function()
      for thread, millis in pairs { control = 20, logger = 50, sensor = 190 } do
        local period = millis * m.MS
        assert.near(period, m.run("periodic", trace, { thread = thread }).period, period / 100)
      end
    end)

    it("gives each job whole to the window in which it starts", function()
      local params = { thread = "control", period = "20ms", top = 1 }
      local all = m.run("periodic", trace, params)
      local cut = all.worst[1].ts + 1
      local first = m.run("periodic", trace:window(trace.start_ts, cut), params)
      local second = m.run("periodic", trace:window(cut, trace.end_ts), params)
      assert.same({ all.jobs, all.response.max }, { first.jobs + second.jobs, first.response.max })
    end)
  end)
end)
