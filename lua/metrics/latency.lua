-- How long runnable threads waited for a CPU, and who held it meanwhile.

local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local ranking = require "tracelua.std.ranking"
local sched = require "tracelua.std.sched"
local states = require "tracelua.std.states"

local SPREAD = {
  "count = count()", "total = sum(dur)", "p50 = p50(dur)", "p95 = p95(dur)", "p99 = p99(dur)",
  "max = max(dur)",
}
local ALL = { "min = min(dur)", "mean = mean(dur)", "p99_9 = p99.9(dur)", table.unpack(SPREAD) }
local LONG = tracelua.duration("10ms")

-- A wait's priority is that of the run that ended it.
local function with_priorities(trace, waits, params)
  waits = waits:asof(trace.sched:select("end_ts = ts", "utid", "priority"),
    { by = "utid", on = "end_ts", tolerance = 0 })
  if not params.priority then return waits end
  if #waits > 0 and not waits:col("priority"):max() then
    tracelua.inconclusive("the context switches do not tell the threads' priorities")
  end
  return waits:where("priority <= $1", params.priority)
end

-- Without a record of wakeups, the few forks must not pass for them.
local function by_cause(trace, waits)
  local function spread(cause, condition)
    return waits:select("dur", "wakeup"):where(condition):agg(SPREAD)
      :select(tracelua.expr("cause = $1", cause), "count", "total", "p50", "p95", "p99", "max")
  end
  local preempted = spread("preempted", "not wakeup")
  if states.has_wakeups(trace) then return spread("wakeup", "wakeup"):concat(preempted) end
  return spread("fork", "wakeup"):where("count > 0"):concat(preempted)
end

-- Adds the thread that ran longest meanwhile on the CPU that each wait got.
local function with_holders(trace, waits)
  local holders = sched.holders(trace, waits:derive("dur", "end_ts - ts"), "id")
    :select("id", "held_by = iif(utid == 0, '(idle)', thread_name)", "held_for")
  return waits:join(holders, { by = "id", how = "left" })
end

local function notable(trace, worst, result)
  local found = findings.new(trace)
  if worst and worst.dur >= LONG then
    local meanwhile = "."
    if worst.held_by == "(idle)" then
      meanwhile = "; it was idle for {held_for:ns}."
    elseif worst.held_by then
      meanwhile = "; {held_by} held it for {held_for:ns}."
    end
    found:add("Thread {thread_name} waited {dur:ns} for CPU {cpu:id} at {ts:ts}" .. meanwhile,
      worst)
  end
  if (result.p99 or 0) >= LONG then found:add("One wait in 100 took {p99:ns} or more.", result) end
  return found
end

return metric {
  name = "latency", version = "1.2.0", api = 1,
  summary = "How long runnable threads waited for a CPU, and who held it",
  needs = { "thread_state" },
  uses = { "sched" },
  params = {
    top = ranking.TOP, process = filters.PROCESS, thread = filters.THREAD,
    priority = { type = "integer", help = "only waits at this kernel priority or a lower number" },
  },
  outputs = {
    { "findings", help = "what stands out" },
    { "count", unit = "count", help = "waits that were seen to end in a run" },
    { "total", "min", "mean", "p50", "p95", "p99", "p99_9", "max", unit = "ns", better = "lower" },
    {
      "by_cause", key = { "cause" },
      columns = { { "total", "p99", unit = "ns", better = "lower" } },
    },
    {
      "by_priority", key = { "priority" }, help = "the most urgent first; below 100 is real-time",
      columns = { { "total", "max", unit = "ns", better = "lower" } },
    },
    { "histogram", help = "a plot of the waits' lengths" },
    {
      "by_thread", key = { "process_name", "thread_name" },
      columns = { { "total", "max", unit = "ns", better = "lower" } },
    },
    { "worst", help = "the longest waits, and who ran most meanwhile on the CPU that each got" },
  },
  run = function(trace, params, brief)
    states.warn_of_wakeups(trace)
    local waits = states.waits(trace, filters.apply(trace, trace.thread_state, params))
    if brief then
      local spread = states.has_wakeups(trace) and waits:agg("p99 = p99(dur)")[1] or {}
      local worst = with_holders(trace, waits:top(params.top, "-dur"))
      return { findings = notable(trace, worst[1], spread) }
    end

    waits = with_priorities(trace, waits, params)
    local result = {}
    if states.has_wakeups(trace) then -- or else these would speak of a small part of the waits
      result = waits:agg(ALL):to_lua()[1]
      result.by_priority = ranking.or_nil(waits:group_by("priority")
        :agg("count = count()", "total = sum(dur)", "max = max(dur)")
        :where("priority ~= nil"):top(params.top, "priority"))
      result.by_thread = waits:group_by("utid")
        :agg("count = count()", "total = sum(dur)", "max = max(dur)"):top(params.top, "-total")
        :select("tid", "thread_name", "process_name", "count", "total", "max")
      if #waits > 0 then
        result.histogram =
          plot.histogram(waits:col("dur"):histogram(), { title = "Waits for a CPU", unit = "ns" })
      end
    end
    result.by_cause = by_cause(trace, waits)
    local worst = with_holders(trace, waits:top(params.top, "-dur"))
    result.worst = worst:select("ts", "dur", "tid", "thread_name", "priority",
      "cause = iif(wakeup, 'wakeup', 'preempted')", "cpu", "held_by", "held_for")
    result.findings = notable(trace, worst[1], result)
    return result
  end,
}
