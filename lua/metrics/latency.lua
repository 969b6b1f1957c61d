-- How long runnable threads waited for a CPU, and who held it meanwhile.

local findings = require "metrics.lib.findings"
local rows = require "metrics.lib.rows"
local states = require "metrics.lib.states"

local SPREAD = {
  "count = count()", "total = sum(dur)", "p50 = p50(dur)", "p95 = p95(dur)", "p99 = p99(dur)",
  "max = max(dur)",
}
local LONG, IDLE = tracelua.duration("10ms"), "(idle)"

-- The runnable rows that lead to one run are one wait, which the first of them explains. Ids stand
-- in for times while each row looks for that run, since a thread's rows may share a time.
local function waits_of(all)
  local runnable = all:select("ts = id", "start = ts", "dur", "utid", "open", "lossy", "state",
    "waker_utid"):where { state = states.RUNNABLE }
  local others = all:select("ts = id", "stop = ts", "utid", "cpu", "state")
    :where("state", "~=", states.RUNNABLE)
  runnable = runnable:asof(others, { by = "utid", direction = "forward" })
    :select("run = other_ts", "ts = start", "stop", "dur", "utid", "cpu", "open", "lossy",
      "waker_utid"):where("cpu", ">=", 0)
  local lossy = runnable:where { lossy = true }
  rows.warn_of(lossy, "waiting")
  local doubtful = lossy:concat(runnable:where { open = true })
  local waits = runnable:head(1, { by = "run" }):join(doubtful, { by = "run", how = "anti" })
  return waits:derive("dur", waits:col("stop") - waits:col("ts"))
end

local function cause_of(wait) return wait.waker_utid and "wakeup" or "preempted" end

-- Without a record of wakeups, the few forks must not pass for them.
local function by_cause(trace, waits)
  local function spread(cause, op)
    return waits:select("dur", "waker_utid"):where("waker_utid", op, tracelua.null):agg(SPREAD)
      :derive("cause", function() return cause end)
      :select("cause", "count", "total", "p50", "p95", "p99", "max")
  end
  local woken = states.has_wakeups(trace) and spread("wakeup", "~=")
    or spread("fork", "~="):where("count", ">", 0)
  return woken:concat(spread("preempted", "=="))
end

-- Each of the waits, with the thread that ran longest meanwhile on the CPU that it got.
local function with_holders(trace, waits)
  local holders = waits:select("ts", "dur", "cpu", "run")
    :intersect(trace.sched:select("ts", "dur", "cpu", "utid"), { by = "cpu" })
    :group_by("run", "utid"):agg("held_for = sum(dur)"):sort("-held_for"):head(1, { by = "run" })
  holders = holders:derive("held_by", function(row)
    return row.utid == 0 and IDLE or row.thread_name
  end)
  return waits:join(holders:select("run", "held_by", "held_for"), { by = "run", how = "left" })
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
  name = "latency", version = "1.0.0", api = 1,
  summary = "How long runnable threads waited for a CPU, and who held it",
  needs = { "thread_state" },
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
    local waits = waits_of(rows.chosen(trace.thread_state, trace, params))
    local result = waits:agg(SPREAD):to_lua()[1]
    result.by_cause = by_cause(trace, waits)
    result.by_thread = rows.top(
      waits:group_by("utid"):agg("count = count()", "total = sum(dur)", "max = max(dur)"),
      "total", params):select("tid", "thread_name", "process_name", "count", "total", "max")
    result.worst = with_holders(trace, rows.top(waits, "dur", params)):derive("cause", cause_of)
      :select("ts", "dur", "tid", "thread_name", "cause", "cpu", "held_by", "held_for")
    if #waits > 0 then
      result.histogram = plot.histogram(waits:col("dur"):histogram(),
        { title = "Waits for a CPU", unit = "ns" })
    end
    result.findings = notable(trace, result)
    return result
  end,
}
