-- A pass that is to build few tables leaves out events and rows. Nothing may show that it did.

local cells = require "tests.support.cells"
local perfetto = require "tests.support.perfetto"
local tracelua = require "tracelua"

local function pick(list) return list[math.random(#list)] end

local function any_tid() return math.random(5, 12) end

local function any_marker(ts)
  local pid = any_tid()
  return perfetto.marker(ts, any_tid(), pick {
    "B|" .. pid .. "|work", "E|" .. pid, "E", "C|" .. pid .. "|level|3", "S|" .. pid .. "|job|1",
    "C|" .. pid .. "|ScreenState|1", "C|1|kill_one_process|" .. pid, "a plain message",
    "B|" .. pid .. "|" .. pick { "work", "work", "JIT compiling", "bindApplication" },
  })
end

local function compact_bundle(ts)
  local wakings = {
    waking_timestamp = { ts, 1, 1 }, waking_pid = { any_tid(), any_tid(), any_tid() + 20 },
    waking_target_cpu = { 0, 0, 0 }, waking_prio = { 120, 120, 120 },
    waking_comm_index = { 0, 0, 0 }, intern_table = { "w", "v", "" },
  }
  if math.random(3) == 1 then
    wakings.switch_timestamp, wakings.switch_next_pid = { ts + 1 }, { any_tid() }
    wakings.switch_prev_state, wakings.switch_next_prio = { 1 }, { 120 }
    wakings.switch_next_comm_index = { math.random(0, 2) }
  end
  local lost = math.random(30) == 1
  return { ftrace_events = { cpu = 2, compact_sched = wakings, lost_events = lost } }
end

local function any_other_event(ts)
  local event = pick {
    { ts, "zero", { flag = pick { 1, 2, 4, 8 }, name = "level", pid = any_tid() } },
    { ts, "binder_transaction", { reply = math.random(0, 1), to_thread = any_tid() } },
    { ts, "rss_stat", { member = 1, size = 9, curr = math.random(12) // 12, mm_id = any_tid() } },
    { ts, "task_rename", { pid = any_tid(), newcomm = "renamed" } },
  }
  event.tid = any_tid()
  return event
end

-- Few ids, which keep ending, starting anew and moving between processes.
local function restless_trace(steps)
  local items, running = { perfetto.linux() }, { [0] = 0, 0 }
  for ts = 100, (steps or 400) * 10, 10 do
    local kind, cpu = math.random(24), math.random(0, 1)
    local item
    if kind == 1 then
      item = { ts, "sched_process_free", { pid = any_tid() }, tid = any_tid() }
    elseif kind == 2 then
      local born = { pid = any_tid(), comm = "new", clone_flags = pick { 0, 0x10000 } }
      item = { ts, "task_newtask", born, tid = any_tid() }
    elseif kind <= 5 then
      item = compact_bundle(ts)
    elseif kind <= 7 then
      item = { ts, "cpu_idle", { state = 1, cpu_id = cpu }, tid = any_tid(), cpu = cpu }
    elseif kind <= 11 then
      local next_tid = any_tid()
      item = perfetto.switch(ts, cpu, running[cpu], next_tid, pick { "S", "R", "D" })
      running[cpu] = next_tid
    elseif kind == 12 then
      item = { ts, "sched_blocked_reason", { pid = any_tid(), io_wait = 1 }, cpu = cpu }
    elseif kind <= 16 then
      item = any_other_event(ts)
    else
      item = any_marker(ts)
    end
    items[#items + 1] = item
  end
  return perfetto.file(items)
end

local function text_of(t) return table.concat(cells.lines(t, t:columns(), "nil"), "\n") end

describe("a pass without tracks", function()
  it("finds the threads, processes, kills and gaps that a full pass finds", function()
    for seed = 1, 25 do
      math.randomseed(seed)
      local path = restless_trace(seed > 23 and 4000 or 400) -- the last make several blocks
      local quick = tracelua.load(path)
      local full = tracelua.load(path, { wanted = { "ftrace_event", "slice", "sched" } })
      assert.is_true(#full.thread > 20)
      for _, name in ipairs { "thread", "process", "kill", "sched", "loss" } do
        assert.equal(text_of(full[name]), text_of(quick[name]), name .. ", seed " .. seed)
      end
      for name in ("slice counter wakeup memory atrace_dalvik atrace_am"):gmatch("%S+") do
        assert.equal(full:has(name), quick:has(name), name .. ", seed " .. seed)
      end
      assert.same({ full.start_ts, full.end_ts }, { quick.start_ts, quick.end_ts })
    end
  end)
end)

describe("a compact switch", function()
  it("gives a thread its name again after a rename", function()
    local function bundle(ts)
      return { ftrace_events = { cpu = 0, compact_sched = {
        switch_timestamp = { ts }, switch_next_pid = { 7 }, switch_prev_state = { 1 },
        switch_next_prio = { 120 }, switch_next_comm_index = { 0 }, intern_table = { "first" },
      } } }
    end
    local rename = { 20, "task_rename", { pid = 7, newcomm = "second" } }
    local trace = perfetto.load { bundle(10), rename, bundle(30) }
    assert.same({ { "first" } }, perfetto.rows(trace.thread:where { tid = 7 }, "name"))
  end)
end)

describe("a load with a horizon", function()
  local TABLES = { "sched", "thread_state", "wakeup" }

  it("gives the same rows before it, across it and in the whole trace", function()
    for seed = 1, 10 do
      math.randomseed(seed)
      local path, horizon = restless_trace(), math.random(300, 3000)
      local plain = tracelua.load(path)
      local short = tracelua.load(path, { wanted = TABLES, horizon = horizon })
      local from = plain.start_ts + math.random(0, 200)
      for _, to in ipairs { plain.start_ts + horizon, plain.start_ts + horizon + 500 } do
        for _, name in ipairs(TABLES) do
          assert.equal(text_of(plain:window(from, to)[name]), text_of(short:window(from, to)[name]),
            name .. ", seed " .. seed)
        end
      end
      assert.equal(text_of(plain.thread_state), text_of(short.thread_state))
    end
  end)
end)

describe("events that the load collects", function()
  it("are those that a pass of their own collects", function()
    math.randomseed(1)
    local path = restless_trace()
    local names = { "sched_switch", "sched_waking", "print", "cpu_idle" }
    local early = tracelua.load(path, { events = { "never_recorded", table.unpack(names) } })
    local late = tracelua.load(path)
    for _, name in ipairs(names) do
      assert.is_true(#late:events(name) > 0)
      assert.equal(text_of(late:events(name)), text_of(early:events(name)), name)
    end
    assert.equal(0, #early:events("never_recorded"))
  end)
end)

describe("a table of many chunks", function()
  local trace, all
  lazy_setup(function()
    math.randomseed(1)
    local items, running = { perfetto.linux(), perfetto.switch(1, 0, 99, 1) }, 1
    for ts = 10, 60000, 10 do
      local next_tid = running % 3 + (math.random(500) == 1 and math.random(10, 20) or 1)
      items[#items + 1] = perfetto.switch(ts, 0, running, next_tid)
      running = next_tid
    end
    trace = perfetto.load(items)
    all = perfetto.rows(trace.thread_state, "id ts dur")
  end)

  local function ids_where(passes)
    local ids = {}
    for _, row in ipairs(all) do
      if passes(row[2], row[3]) then ids[#ids + 1] = { row[1] } end
    end
    return ids
  end

  it("gives a window, and a range of times, the rows that a plain loop finds", function()
    for _ = 1, 20 do
      local from = math.random(0, 6000) * 10
      local to = from + math.random(1, 300)
      local function overlaps(ts, dur) return ts < to and (ts >= from or ts + dur > from) end
      assert.same(ids_where(overlaps), perfetto.rows(trace:window(from, to).thread_state, "id"))
      local starting = ids_where(function(ts) return ts >= from and ts < to end)
      assert.same(starting,
        perfetto.rows(trace.thread_state:where("ts >= $1 and ts < $2", from, to), "id"))
      assert.same(starting,
        perfetto.rows(trace.thread_state:where("ts", ">=", from):where("ts", "<", to), "id"))
    end
  end)
end)

describe("a window of many readings", function()
  it("carries in the last of each track, as a plain loop finds it", function()
    math.randomseed(2)
    local items, ts = {}, 1
    for i = 1, 6000 do
      ts = ts + math.random(0, 2)
      local cpu = math.random(400) == 1 and math.random(4, 20) or math.random(0, 3)
      items[i] = { ts, "cpu_frequency", { state = i, cpu_id = cpu } }
    end
    local trace = perfetto.load(items)
    local edge = items[2048][1] -- of the index
    for _, from in ipairs { 1, 700, edge - 1, edge, edge + 1, 4500, ts - 3 } do
      local to, last, expected = from + math.random(1, 50), {}, {}
      for _, item in ipairs(items) do
        if item[1] <= from then last[item[3].cpu_id] = item end
      end
      for _, item in ipairs(items) do
        if item[1] >= from and item[1] < to or last[item[3].cpu_id] == item then
          expected[#expected + 1] = { math.max(item[1], from), item[3].cpu_id, item[3].state }
        end
      end
      assert.same(expected, perfetto.rows(trace:window(from, to).counter, "ts cpu value"))
    end
  end)
end)

describe("collecting an event's other fields", function()
  it("does not show them to its handler", function()
    local fields = { pid = 7, comm = "app", pagecache_size = 300, pagecache_limit = 4, free = 5 }
    local path = perfetto.file { { 100, "lowmemory_kill", fields } }
    assert.same({ { perfetto.NIL, perfetto.NIL } }, perfetto.rows(
      tracelua.load(path, { events = { "lowmemory_kill" } }).kill, "oom_score_adj victim_rss"))
  end)
end)
