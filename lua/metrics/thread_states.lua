-- Where each thread's time went, what blocked it, and who woke it.

local findings = require "metrics.lib.findings"
local rows = require "metrics.lib.rows"
local runs = require "metrics.lib.runs"
local states = require "metrics.lib.states"

-- Running time is taken from `sched`, so that it is what `cpu` tells. The states differ from that
-- where one CPU's recording stops early, and its last thread is then seen on another.
local function with_runs(trace, sums, params)
  if not trace:has("sched") then return sums end
  local ran = runs.awake(trace, trace.sched:select("ts", "dur", "utid", "lossy"))
    :group_by("utid", "lossy"):agg("dur = sum(dur)"):where { lossy = false }:where("utid", "~=", 0)
  ran = rows.chosen(ran, trace, params):derive("kind", function() return "running" end)
  return sums:where("kind", "~=", "running"):concat(ran)
end

-- Many kernel threads do their idling in a blocked state, so that earns no rank.
local function by_thread(sums, params)
  local active = sums:where { kind = { "running", "runnable", "io" } }
    :select("utid", "active = dur")
  local threads = sums:concat(active):group_by("utid")
    :agg("total = sum(dur)", "active = sum(active)")
  return rows.top(threads, "active", params)
    :join(states.split(sums, "utid"), { by = "utid" })
end

local function blocked_in(sums, params)
  local blocked = sums:where { kind = { "io", "blocked" } }
    :where("blocked_function", "~=", tracelua.null):group_by("blocked_function", "kind")
    :agg("time = sum(dur)", "threads = count_distinct(utid)")
  return rows.any(rows.top(rows.share(blocked, "time"), "time", params))
end

-- An interrupt borrows whichever thread is running, and that thread is not the cause.
local function woken_by(chosen, params)
  local wakers = chosen:where("waker_utid", ">=", 0):select("utid = waker_utid", "irq_context")
    :group_by("utid", "irq_context"):agg("wakeups = count()")
  wakers = wakers:derive("waker", function(row)
    return (row.irq_context or row.utid == 0) and "(interrupt)" or row.thread_name
  end):group_by("waker"):agg("wakeups = sum(wakeups)")
  return rows.any(rows.top(rows.share(wakers, "wakeups"), "wakeups", params))
end

local function notable(trace, threads)
  local list, add = findings.new(trace)
  local function first(kind, text)
    local thread = threads:sort("-" .. kind)[1]
    local time = thread and thread[kind] or 0
    if time >= trace.dur / 10 and time >= thread.running / 2 then add(text, thread) end
  end
  if #threads == 0 or trace.dur == 0 then return nil end
  first("runnable", "Thread {thread_name} waited {runnable:ns} for a CPU, and ran {running:ns}.")
  first("io", "Thread {thread_name} was blocked on I/O for {io:ns}, and ran {running:ns}.")
  return findings.any(list)
end

local function time(help) return { unit = "ns", help = help } end

return metric {
  name = "thread_states", version = "1.1.0", api = 1,
  summary = "Where threads' time went: running, runnable, asleep or blocked, and why",
  needs = { "thread_state" },
  uses = { "sched" },
  params = { top = rows.TOP, process = rows.PROCESS, thread = rows.THREAD },
  outputs = {
    findings = { help = "what stands out" },
    running = time("on a CPU"),
    runnable = { unit = "ns", better = "lower", help = "waiting for a CPU" },
    sleeping = time("waiting for work"),
    io = { unit = "ns", better = "lower", help = "blocked on I/O; needs sched_blocked_reason" },
    blocked = { unit = "ns", better = "lower", help = "in any other uninterruptible wait" },
    other = time("stopped, parked, exiting, or held up by a suspend"),
    unknown = time("in states that overlap lost data"),
    by_thread = { key = { "thread_name" }, help = "ranked by running, runnable and io" },
    blocked_in = { key = { "blocked_function", "kind" }, help = "needs sched_blocked_reason" },
    woken_by = { key = { "waker" } },
  },
  order = {
    "findings", "running", "runnable", "sleeping", "io", "blocked", "other", "unknown", "by_thread",
    "blocked_in", "woken_by",
  },
  run = function(trace, params)
    states.warn_of_wakeups(trace)
    local chosen = rows.chosen(trace.thread_state, trace, params)
    local sums = with_runs(trace, states.sums(states.with_suspends(trace, chosen), "utid"), params)
    rows.warn_of(sums:where { lossy = true }, "thread time")

    local threads, result = by_thread(sums, params), {}
    local all = states.split(sums:derive("all", 0), "all")[1]
    local columns = { "tid", "thread_name", "total" }
    for _, kind in ipairs(states.KINDS) do
      result[kind] = all and all[kind]
      -- The rare kinds get a column only where they occur, to leave room for the names.
      if kind ~= "other" and kind ~= "unknown" or threads:col(kind):sum() > 0 then
        columns[#columns + 1] = kind
      end
    end
    result.by_thread = threads:select(columns)
    result.blocked_in = blocked_in(sums, params)
    result.woken_by = states.has_wakeups(trace) and woken_by(chosen, params) or nil
    result.findings = notable(trace, threads)
    return result
  end,
}
