local cli = require "tests.support.cli"
local m = require "tests.support.metrics"
local tracelua = require "tracelua"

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

  it("gives each wait the priority at which the thread then ran", function()
    local tables = {
      thread_state = m.states(m.MAIN, {
        { "R", 4, waker_utid = 0 }, { "Running", 1 }, { "R+", 2 }, { "Running", 1 }, { "R+", 9 },
        { "Running", 1 },
      }),
      sched = {
        { ts = 4, dur = 1, cpu = 0, utid = m.MAIN, priority = 120 },
        { ts = 7, dur = 1, cpu = 0, utid = m.MAIN, priority = 9 },
        { ts = 17, dur = 1, cpu = 0, utid = m.MAIN, priority = 120 },
      },
      wakeup = { { ts = 0, utid = m.MAIN } },
    }
    local result = m.run("latency", tables)
    assert.same({ 2, 5.0, 9 }, { result.min, result.mean, result.p99_9 })
    assert.same({ { 9, 1, 2 }, { 120, 2, 13 } },
      m.cells(result.by_priority, "priority", "count", "total"))
    assert.same({ { 2, 9 } },
      m.cells(m.run("latency", tables, { priority = 99 }).worst, "dur", "priority"))
  end)

  it("gives no figure for wakeups that were not recorded", function()
    local result, warnings = m.run("latency", {
      thread_state =
        m.states(m.MAIN, { { "S", 9 }, { "Running", 1 }, { "R", 4 }, { "Running", 1 } }),
      events = { sched_waking = {} }, wakeup = {},
    })
    assert.same({ { "preempted", 4 } }, m.cells(result.by_cause, "cause", "total"))
    assert.matches("no wakeup was recorded", warnings)
    for _, key in ipairs { "count", "total", "p50", "p95", "p99", "max", "by_thread" } do
      assert.is_nil(result[key], key)
    end
  end)

  it("counts a sleep that was already woken as a wait after a wakeup", function()
    local result = m.run("latency", {
      thread_state =
        m.states(m.MAIN, { { "Running", 1 }, { "S", 7, woken = true }, { "Running", 1 } }),
      wakeup = { { ts = 0, utid = m.MAIN } },
    })
    assert.same({ { "wakeup", 1, 7 }, { "preempted", 0, 0 } },
      m.cells(result.by_cause, "cause", "count", "total"))
  end)

  it("finds for every wait of a recording the holder that pairing it with the runs does", function()
    local recording = m.load()
    local worst = tracelua.run("latency", recording, { top = 0 }).worst:derive("wait", 1)
      :cumsum("wait"):where("dur", ">", 0)
    local paired = worst:select("ts", "dur", "cpu", "wait_cumsum")
      :intersect(recording.sched, { by = "cpu" }):group_by("wait_cumsum", "utid")
      :agg("time = sum(dur)"):group_by("wait_cumsum"):agg("longest = max(time)")
    local both = worst:join(paired, { by = "wait_cumsum", how = "left" }):to_lua()
    assert.is_true(#both > 2000)
    assert.same(m.cells(both, "longest"), m.cells(both, "held_for"))
  end)

  it("lists every wait of 5,000 runnable threads in little memory", function()
    local THREADS, ROUNDS = 5000, 3
    local lines =
      { "  a-1 [000] d..2. 1.000000: sched_waking: comm=w pid=9999 prio=120 target_cpu=0\n" }
    for turn = 1, THREADS * ROUNDS do
      local prev, next = (turn - 1) % THREADS + 1, turn % THREADS + 1
      lines[#lines + 1] = ("  t%d-%d [000] d..2. 1.%06d: sched_switch: prev_comm=t%d prev_pid=%d "
        .. "prev_prio=120 prev_state=R ==> next_comm=t%d next_pid=%d next_prio=120\n")
        :format(prev, prev, turn * 10, prev, prev, next, next)
    end
    local dir = cli.folder { trace = table.concat(lines) }
    local result =
      cli.json { "latency", "-p", "top=0", "--max-memory", "50M", dir .. "/trace" }.result
    assert.equal(THREADS * (ROUNDS - 1) + 1, #result.worst)
    assert.same({ (THREADS - 1) * 10000, 10000 }, { result.worst[1].dur, result.worst[1].held_for })
  end)

  it("agrees with a loop over a recording's states", function()
    local waiting, count, total = {}, 0, 0
    for _, utid, state, dur, woken in m.load().thread_state:each("utid", "state", "dur", "woken") do
      if state == "Running" and waiting[utid] then
        count, total = count + 1, total + waiting[utid]
      end
      local runnable = state == "R" or state == "R+" or woken
      waiting[utid] = runnable and (waiting[utid] or 0) + dur or nil
    end
    local result = m.run("latency", m.load(), { top = 0 })
    assert.same({ count, total }, { result.count, result.total })
    assert.equal(total, m.sum(result.by_cause, "total"))
    assert.equal(total, m.sum(result.by_thread, "total"))
    assert.equal(count, m.sum(result.histogram.data, "count"))
  end)
end)
