-- How long runnable threads waited for a CPU, and who held it meanwhile.

local findings = require "metrics.lib.findings"
local holders = require "metrics.lib.holders"
local rows = require "metrics.lib.rows"
local runs = require "metrics.lib.runs"
local states = require "metrics.lib.states"

local SPREAD = {
  "count = count()", "total = sum(dur)", "p50 = p50(dur)", "p95 = p95(dur)", "p99 = p99(dur)",
  "max = max(dur)",
}
local LONG, IDLE = tracelua.duration("10ms"), "(idle)"

-- The runnable rows that lead to one run are one wait, which the first of them explains. Ids stand
-- in for times while each row looks for that run, since a thread's rows may share a time.
local function waits_of(all)
  all = all:select("ts = id", "start = ts", "dur", "utid", "cpu", "open", "lossy", "state", "woken",
    "waker_utid")
  local runnable = all:where { state = states.RUNNABLE }
  local others = all:where("state", "~=", states.RUNNABLE)
  local woken = others:where { woken = true }
  if #woken > 0 then runnable = runnable:concat(woken):sort("ts") end
  runnable = runnable:select("ts", "start", "dur", "utid", "open", "lossy", "woken", "waker_utid")
    :asof(others:where("woken", "~=", true):select("ts", "stop = start", "utid", "cpu"),
      { by = "utid", direction = "forward" })
    :select("run = other_ts", "ts = start", "stop", "dur", "utid", "cpu", "open", "lossy", "woken",
      "waker_utid"):where("cpu", ">=", 0)
  local lossy = runnable:where { lossy = true }
  rows.warn_of(lossy, "waiting")
  local doubtful = lossy:concat(runnable:where { open = true })
  local waits = runnable:head(1, { by = "run" }):join(doubtful, { by = "run", how = "anti" })
  return waits:derive("dur", waits:col("stop") - waits:col("ts"))
end

-- No CPU can be had while the system is suspended, so that time is no part of a wait.
local function less_suspends(trace, waits)
  local suspends = runs.suspends(trace)
  if not suspends then return waits end
  local asleep = waits:intersect(suspends):group_by("run"):agg("asleep = sum(dur)")
  waits = waits:join(asleep, { by = "run", how = "left" })
  return waits:derive("dur", waits:col("dur") - waits:col("asleep"):coalesce(0))
end

local function cause_of(wait) return (wait.waker_utid or wait.woken) and "wakeup" or "preempted" end

-- Without a record of wakeups, the few forks must not pass for them.
local function by_cause(trace, waits)
  local function spread(cause, some)
    return some:agg(SPREAD):derive("cause", function() return cause end)
      :select("cause", "count", "total", "p50", "p95", "p99", "max")
  end
  waits = waits:select("dur", "waker_utid", "woken")
  local no_waker = waits:where { waker_utid = tracelua.null }
  local woken = waits:where("waker_utid", "~=", tracelua.null):select("dur")
    :concat(no_waker:where { woken = true }:select("dur"))
  local preempted = spread("preempted", no_waker:where("woken", "~=", true))
  if states.has_wakeups(trace) then return spread("wakeup", woken):concat(preempted) end
  return spread("fork", woken):where("count", ">", 0):concat(preempted)
end

-- Each of the waits, with the thread that ran longest meanwhile on the CPU that it got.
local function with_holders(trace, waits)
  local seen = trace.sched:select("ts", "dur", "cpu", "utid", "lossy")
  if #trace:losses("sched") > 0 then seen = seen:where { lossy = false } end
  local whole = waits:derive("dur", waits:col("stop") - waits:col("ts"))
  local found = holders.of(whole, runs.awake(trace, seen))
  if not found then
    return waits:derive("held_by", function() end):derive("held_for", function() end)
  end
  found = found:derive("held_by", function(row)
    return row.utid == 0 and IDLE or row.thread_name
  end)
  return waits:join(found:select("run", "held_by", "held_for"), { by = "run", how = "left" })
end

-- The outputs that speak of all waits.
local function overall(waits, params)
  local result = waits:agg(SPREAD):to_lua()[1]
  result.by_thread = rows.top(
    waits:group_by("utid"):agg("count = count()", "total = sum(dur)", "max = max(dur)"),
    "total", params):select("tid", "thread_name", "process_name", "count", "total", "max")
  if #waits > 0 then
    result.histogram = plot.histogram(waits:col("dur"):histogram(),
      { title = "Waits for a CPU", unit = "ns" })
  end
  return result
end

local function notable(trace, result)
  local list, add = findings.new(trace)
  local worst = result.worst[1]
  if worst and worst.dur >= LONG then
    local meanwhile = worst.held_by == IDLE and "; it was idle for {held_for:ns}."
      or worst.held_by and "; {held_by} held it for {held_for:ns}." or "."
    add("Thread {thread_name} waited {dur:ns} for CPU {cpu:id} at {ts:ts}" .. meanwhile, worst)
  end
  if (result.p99 or 0) >= LONG then add("One wait in 100 took {p99:ns} or more.", result) end
  return findings.any(list)
end

local TIME = { unit = "ns", better = "lower" }

return metric {
  name = "latency", version = "1.1.0", api = 1,
  summary = "How long runnable threads waited for a CPU, and who held it",
  needs = { "thread_state" },
  uses = { "sched" },
  params = { top = rows.TOP, process = rows.PROCESS, thread = rows.THREAD },
  outputs = {
    findings = { help = "what stands out" },
    count = { unit = "count", help = "waits that were seen to end in a run" },
    total = TIME, p50 = TIME, p95 = TIME, p99 = TIME, max = TIME,
    by_cause = { key = { "cause" }, columns = { total = TIME, p99 = TIME } },
    by_thread = { key = { "process_name", "thread_name" }, columns = { total = TIME, max = TIME } },
    histogram = { help = "a plot of the waits' lengths" },
    worst = { help = "the longest waits, and who ran most meanwhile on the CPU that each got" },
  },
  order = {
    "findings", "count", "total", "p50", "p95", "p99", "max", "by_cause", "histogram", "by_thread",
    "worst",
  },
  run = function(trace, params)
    states.warn_of_wakeups(trace)
    local waits = less_suspends(trace, waits_of(rows.chosen(trace.thread_state, trace, params)))
    local result = states.has_wakeups(trace) and overall(waits, params) or {}
    result.by_cause = by_cause(trace, waits)
    result.worst = with_holders(trace, rows.top(waits, "dur", params)):derive("cause", cause_of)
      :select("ts", "dur", "tid", "thread_name", "cause", "cpu", "held_by", "held_for")
    result.findings = notable(trace, result)
    return result
  end,
}
