-- Where each thread's time went, what blocked it, and who woke it.

local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local loss = require "tracelua.std.loss"
local ranking = require "tracelua.std.ranking"
local sched = require "tracelua.std.sched"
local states = require "tracelua.std.states"

-- Running time is taken from `sched`, so that it is what `cpu` tells. The states differ from that
-- where one CPU's recording stops early, and its last thread is then seen on another.
local function with_runs(trace, sums, params)
  if not trace:has("sched") then return sums end
  local ran = sched.runs(trace):group_by("utid"):agg("dur = sum(dur)"):where("utid ~= 0")
  return sums:where("kind ~= 'running'")
    :concat(filters.apply(trace, ran, params):derive("kind", "'running'"))
end

-- Many kernel threads do their idling in a blocked state, so that earns no rank.
local function by_thread(sums, top)
  return sums:group_by("utid")
    :agg("total = sum(dur)", "active = sum(dur) where kind in ('running', 'runnable', 'io')")
    :top(top, "-active"):join(states.split(sums, "utid"), { by = "utid" })
end

local function blocked_in(sums, top)
  local blocked = sums:where("kind in ('io', 'blocked') and blocked_function ~= nil")
    :group_by("blocked_function", "kind"):agg("time = sum(dur)", "threads = count_distinct(utid)")
  return ranking.or_nil(ranking.of(blocked, "time", top))
end

-- An interrupt borrows whichever thread is running, and that thread is not the cause.
local function woken_by(rows, top)
  local wakers = rows:group_by("utid = waker_utid", "irq_context"):agg("wakeups = count()")
    :where("utid ~= nil")
    :group_by("waker = iif(irq_context or utid == 0, '(interrupt)', thread_name)")
    :agg("wakeups = sum(wakeups)")
  return ranking.or_nil(ranking.of(wakers, "wakeups", top))
end

-- perf's switch records tell only whether a thread was preempted.
local function recorded_kinds(trace)
  if trace.metadata.kinds_of_sleep ~= "unknown" then return states.KINDS end
  tracelua.warn("perf's switch records do not tell blocking or I/O from sleep, so all count as "
    .. "sleep; the event sched_switch does")
  return { "running", "runnable", "sleeping", "other", "unknown" }
end

local function notable(trace, threads)
  local found = findings.new(trace)
  if #threads == 0 or trace.dur == 0 then return found end
  local function most(kind, text)
    local thread = threads:top(1, "-" .. kind)[1]
    local time = thread[kind] or 0
    if time >= trace.dur / 10 and time >= thread.running / 2 then
      found:add(text, thread, { weight = time / trace.dur })
    end
  end
  most("runnable", "Thread {thread_name} waited {runnable:ns} for a CPU, and ran {running:ns}.")
  most("io", "Thread {thread_name} was blocked on I/O for {io:ns}, and ran {running:ns}.")
  return found
end

return metric {
  name = "thread_states", version = "1.1.0", api = 1,
  summary = "Where threads' time went: running, runnable, asleep or blocked, and why",
  needs = { "thread_state" },
  uses = { "sched" },
  params = { top = ranking.TOP, process = filters.PROCESS, thread = filters.THREAD },
  outputs = {
    { "findings", help = "what stands out" },
    { "running", unit = "ns", help = "on a CPU" },
    { "runnable", unit = "ns", better = "lower", help = "waiting for a CPU" },
    { "sleeping", unit = "ns", help = "waiting for work" },
    { "io", unit = "ns", better = "lower", help = "blocked on I/O; needs sched_blocked_reason" },
    { "blocked", unit = "ns", better = "lower", help = "in any other uninterruptible wait" },
    { "other", unit = "ns", help = "stopped, parked, exiting, or held up by a suspend" },
    { "unknown", unit = "ns", help = "in states that overlap lost data" },
    { "by_thread", key = { "thread_name" }, help = "ranked by running, runnable and io" },
    { "blocked_in", key = { "blocked_function", "kind" }, help = "needs sched_blocked_reason" },
    { "woken_by", key = { "waker" } },
  },
  run = function(trace, params, brief)
    states.warn_of_wakeups(trace)
    local rows = filters.apply(trace, trace.thread_state, params)
    local sums = with_runs(trace, states.sums(states.with_suspends(trace, rows), "utid"), params)
    loss.warn(sums:where("lossy"), "thread time")

    local threads, result = by_thread(sums, params.top), {}
    local all = states.split(sums:derive("all", 0), "all")[1]
    local columns = { "tid", "thread_name", "total" }
    for _, kind in ipairs(recorded_kinds(trace)) do
      result[kind] = all and all[kind]
      -- The rare kinds get a column only where they occur, to leave room for the names.
      local is_rare = kind == "other" or kind == "unknown"
      if not is_rare or threads:col(kind):sum() > 0 then table.insert(columns, kind) end
    end
    result.by_thread = threads:select(columns)
    result.blocked_in = blocked_in(sums, params.top)
    result.findings = notable(trace, threads)
    if brief then return result end
    if states.has_wakeups(trace) then result.woken_by = woken_by(rows, params.top) end
    return result
  end,
}
