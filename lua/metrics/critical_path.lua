-- What a thread was waiting for. Each of its sleeps is charged to the thread that ended it, and
-- that thread's sleeps meanwhile to their wakers in turn, so the pieces add up to the interval.

local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local loss = require "tracelua.std.loss"
local ranking = require "tracelua.std.ranking"
local sched = require "tracelua.std.sched"
local slices = require "tracelua.std.slices"
local states = require "tracelua.std.states"
local wakeups = require "tracelua.std.wakeups"

local MOST_TO_PLOT = 400

local function candidates(trace, params)
  local threads = filters.apply(trace, trace.thread:where("utid ~= 0"):select("utid"), params)
  if params.tid then return threads:where { tid = params.tid } end
  if params.thread then return threads end
  if params.process then return threads:where("is_main_thread") end
  if not trace.is_window then return threads end
  -- With --during, the window is a slice, and the question is about that slice's thread.
  local owner = trace.whole.slice
    :where("ts == $1 and dur == $2 and utid ~= nil", trace.start_ts, trace.dur):head(1)
  return ranking.or_nil(owner) or threads
end

-- The busiest of the candidates, as a table of one row.
local function subject(trace, params)
  local seen = trace.thread_state:select("ts", "dur", "utid", "state", "lossy")
    :where("utid in $1", candidates(trace, params):col("utid"))
  local running = sched.awake(trace, seen:where("state == 'Running' and not lossy"))
  local busy = running:group_by("utid"):agg("dur = sum(dur)")
  local is_chosen = params.tid or params.thread or params.process
  if is_chosen or #busy == 0 then -- one that never ran may count too
    busy = busy:concat(seen:distinct("utid")):group_by("utid"):agg("dur = sum(dur)")
  end
  if #busy == 0 then tracelua.inconclusive("no such thread was seen in this time") end
  if #busy > 1 and is_chosen then
    tracelua.warn("%d threads match, and this is the busiest; choose with -p tid=N", #busy)
  end
  return busy:top(1, "-dur")
end

-- A trace that tells does so from its start, which spares a look at the rest.
local function tells_of_interrupts(trace)
  local function tell(rows) return rows:agg("told = count(irq_context)")[1].told > 0 end
  local rows = trace.thread_state:select("irq_context")
  return tell(rows:head(10000)) or tell(rows)
end

local function warn_of_doubts(trace, path)
  loss.warn(path:where("lossy"), "the path")
  if path:col("depth"):max() == 0 then return end
  if tells_of_interrupts(trace) or tells_of_interrupts(trace.whole) then return end
  tracelua.warn("this trace does not say which wakeups came from interrupts, so some waits for a "
    .. "timer or device are charged to the thread that was interrupted")
end

local function by_slice(trace, path, top)
  local known = path:where("kind ~= 'unknown'")
  local times = slices.time_by_name(known, slices.stacks(trace, known):flatten(), "utid")
  return ranking.or_nil(ranking.share(times, "time", trace.dur):top(top, "-time")
    :select("thread_name", "name", "time", "share"))
end

local function notable(trace, thread, others, params)
  local found, waiting = findings.new(trace), others:col("time"):sum()
  local most = others:top(1, "-time")[1]
  local asked = trace.is_window or params.tid or params.thread or params.process
  if asked and most and waiting >= trace.dur / 10 then
    found:add("{name} waited {waiting:ns} of {dur:ns} for other threads, most for {other} "
      .. "({time:ns}).", {
      name = thread.thread_name, utid = thread.utid, ts = trace.start_ts, dur = trace.dur,
      waiting = waiting, other = most.thread_name, time = most.time,
    }, { weight = waiting / trace.dur })
  end
  return found
end

return metric {
  name = "critical_path", version = "1.1.0", api = 1,
  summary = "Which other threads a thread was waiting for",
  description = "Without a thread, process or tid, it takes the thread of the slice that --during "
    .. "chose, or else the busiest. A process alone stands for its main thread.",
  needs = { "thread_state", "wakeup" },
  uses = { "slice", "binder", "flow", "sched" },
  params = {
    top = ranking.TOP, process = filters.PROCESS, thread = filters.THREAD,
    tid = { type = "integer", min = 1, help = "the thread, by its id" },
  },
  outputs = {
    { "findings", help = "what stands out" },
    { "tid", unit = "id" },
    { "thread_name", "process_name" },
    { "dur", unit = "ns", help = "the interval, to which the pieces add up" },
    { "waiting", unit = "ns", better = "lower", help = "the part that is charged to others" },
    {
      "by_thread", key = { "process_name", "thread_name" },
      columns = { time = { better = "lower" } },
    },
    { "by_state", key = { "state" }, help = "what the thread on the path was doing" },
    { "by_slice", help = "the innermost slice that it was in" },
    { "timeline", help = "a plot of the path, if it is short enough" },
    { "path", help = "the longest pieces, in time order; depth counts the wakers in between" },
  },
  run = function(trace, params, brief)
    if not states.has_wakeups(trace) then tracelua.missing("wakeup") end
    if trace.dur == 0 then tracelua.inconclusive("the interval is empty") end
    local thread = subject(trace, params)[1]
    local path = wakeups.critical_path(trace, thread.utid)
    warn_of_doubts(trace, path)
    local times = path:group_by("utid"):agg("time = sum(dur)")
    local others = times:where("utid ~= $1", thread.utid)
    local found = notable(trace, thread, others, params)
    if brief then return { findings = found } end
    local result = {
      findings = found,
      tid = thread.tid, thread_name = thread.thread_name, process_name = thread.process_name,
      dur = trace.dur,
      waiting = others:col("time"):sum(),
      by_thread = ranking.of(times, "time", params.top)
        :join(states.split(states.sums(path, "utid"), "utid"), { by = "utid" })
        :select("tid", "thread_name", "process_name", "time", "share", "running", "runnable",
          "sleeping", "io", "blocked"),
      by_state = ranking.of(path:group_by("state = kind"):agg("time = sum(dur)"), "time", 0),
      by_slice = by_slice(trace, path, params.top),
      path = path:top(params.top, "-dur"):sort("ts")
        :select("ts", "dur", "depth", "tid", "thread_name", "state = kind", "blocked_function"),
    }
    if #path <= MOST_TO_PLOT then
      result.timeline = plot.timeline(path:select("ts", "dur", "utid", "kind"),
        { lane = "utid", label = "kind", top = 12, title = "Critical path" })
    end
    return result
  end,
}
