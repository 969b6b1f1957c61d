-- Whether periodic threads met their deadlines, how regular they were, and who delayed them.

local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local jobs = require "tracelua.std.jobs"
local loss = require "tracelua.std.loss"
local ranking = require "tracelua.std.ranking"
local states = require "tracelua.std.states"

-- Wakeups at random times would have a median jitter of a quarter of any period.
local IRREGULAR = 0.2

local function with_periods(rows, params)
  if params.period then return rows:derive("period", params.period, { unit = "ns" }) end
  local known = rows:join(jobs.periods(rows), { by = "utid" })
  if #known == 0 then
    tracelua.inconclusive("it takes three jobs of a thread to find its period; give -p period=TIME")
  elseif #known < #rows then
    tracelua.warn("threads with too few jobs to show a period are left out: %d",
      #rows:distinct("utid") - #known:distinct("utid"))
  end
  return known
end

local function judged(rows, params)
  return with_periods(rows, params):delta("ts", { by = "utid" })
    :derive("jitter", "abs(ts_delta - greatest(round(ts_delta / period), 1) * period)")
    :derive("jitter", "iif(ts_delta == nil, nil, jitter)", { unit = "ns" })
    :derive("deadline", params.deadline or "period", { unit = "ns" })
end

local function spread(rows, column)
  local cells = rows:select("x = " .. column):where("x ~= nil")
  if #cells == 0 then return nil end
  return cells:agg("p50 = p50(x)", "p99 = p99(x)", "max = max(x)"):to_lua()[1]
end

local function worst_of(whole, rows, top)
  local worst = ranking.numbered(rows:top(top, "-dur"), "job")
  return worst:join(states.split(states.during(whole, worst, "job"), "job"), { by = "job" })
    :join(jobs.holders(whole, worst, "job"), { by = "job", how = "left" })
    :derive("blocked", "blocked + coalesce(io, 0)")
end

local function notable(trace, worst, result)
  local found = findings.new(trace)
  if result.overruns == 0 then return found end
  found:add("{overruns} of {jobs} jobs missed their deadline ({overrun_rate:ratio}).", result,
    { weight = 1 })
  local held = ""
  if worst.held_by_priority and worst.held_for >= worst.dur / 10 then
    held = "; {held_by}, at priority {held_by_priority:id}, held its CPU for {held_for:ns}"
  end
  found:add("The longest job of {thread_name} took {dur:ns} at {ts:ts}" .. held .. ".", worst)
  return found
end

local SPREAD = { { "p50", "p99", "max", unit = "ns", better = "lower" } }

return metric {
  name = "periodic", version = "1.0.0", api = 1,
  summary = "Whether a periodic thread met its deadlines, and who delayed it",
  needs = { "thread_state" },
  uses = { "sched" },
  params = {
    thread = { help = "the threads to judge, by a glob for their name" },
    process = filters.PROCESS, top = ranking.TOP,
    period = { type = "duration", min = 1, help = "the time between jobs; by default it is found" },
    deadline = { type = "duration", help = "the most that a job may take; by default the period" },
  },
  outputs = {
    { "findings", help = "what stands out" },
    { "period", "deadline", unit = "ns", help = "left out if the threads' differ" },
    { "jobs", unit = "count", help = "seen whole, from a wakeup to the next sleep" },
    { "unfinished", unit = "count", help = "jobs with one end missing, which are left out" },
    { "overruns", unit = "count", better = "lower", help = "jobs that missed the deadline" },
    { "overrun_rate", unit = "ratio", better = "lower" },
    { "response", columns = SPREAD, help = "how long the jobs took" },
    { "jitter", columns = SPREAD, help = "how far two starts were from whole periods apart" },
    {
      "by_thread", key = { "thread_name" },
      columns = { { "overruns", "max", better = "lower" } },
    },
    { "worst", help = "the longest jobs, by state, and who held their CPU while they waited" },
  },
  run = function(trace, params)
    if not params.thread then tracelua.inconclusive("choose a thread with -p thread=GLOB") end
    local whole = trace.whole
    if not states.has_wakeups(whole) then tracelua.missing("wakeup") end
    local all = jobs.of(trace, filters.apply(whole, whole.thread_state, params))
    local rows = loss.exclude(all:where("not open"), "the jobs' time")
    if #rows == 0 then
      tracelua.inconclusive("no job of '%s' was seen from its wakeup to its sleep", params.thread)
    end
    rows = judged(rows, params)

    local threads = rows:group_by("utid"):agg("period = max(period)", "jobs = count()",
      "overruns = count() where dur > deadline", "max = max(dur)", "jitter = p50(jitter)")
    local irregular = threads:where("jitter > period * $1", IRREGULAR)[1]
    if irregular and not params.period then
      tracelua.warn("%s wakes irregularly, so the period that was found may mean nothing; give "
        .. "-p period=TIME", irregular.thread_name)
    end
    local result = threads:agg("jobs = sum(jobs)", "overruns = sum(overruns)",
      "period = iif(min(period) == max(period), max(period), nil)"):to_lua()[1]
    result.deadline = params.deadline or result.period
    result.unfinished = #all:where("open")
    result.overrun_rate = result.overruns / result.jobs
    result.response, result.jitter = spread(rows, "dur"), spread(rows, "jitter")
    result.by_thread = threads:top(params.top, "-overruns", "-max")
      :select("tid", "thread_name", "period", "jobs", "overruns", "max")
    local worst = worst_of(whole, rows, params.top)
    result.worst = worst:select("ts", "dur", "thread_name", "running", "runnable", "blocked",
      "held_by", "held_by_priority", "held_for")
    result.findings = notable(trace, worst[1], result)
    return result
  end,
}
