-- What a thread was waiting for. Each of its sleeps is charged to the thread that ended it, and
-- that thread's sleeps meanwhile to their wakers in turn, so the pieces add up to the interval.

local activity = require "metrics.lib.activity"
local findings = require "metrics.lib.findings"
local gaps = require "metrics.lib.gaps"
local rows = require "metrics.lib.rows"
local runs = require "metrics.lib.runs"
local states = require "metrics.lib.states"

local LONGEST_CHAIN, MOST_TO_PLOT = 64, 400
local OF_THREADS = { by = "utid", how = "semi" }
local PIECE = {
  "ts", "dur", "utid", "depth", "state", "io_wait", "blocked_function", "lossy", "woken",
}

-- With --during, the window is a slice, and the question is about that slice's thread.
local function owner_of_window(trace)
  if not trace.is_window then return nil end
  return rows.any(trace.whole.slice:where { ts = trace.start_ts, dur = trace.dur }
    :where("utid", "~=", tracelua.null):select("utid"):head(1))
end

local function subject(trace, params)
  local threads = rows.chosen(trace.thread:where("utid", "~=", 0):select("utid"), trace, params)
  if params.tid then threads = threads:where { tid = params.tid } end
  local named = params.tid or params.thread or params.process
  if not named then threads = owner_of_window(trace) or threads end
  if params.process and not (params.thread or params.tid) then
    threads = threads:join(trace.thread:where { is_main_thread = true }, OF_THREADS)
  end
  local seen = trace.thread_state:join(threads, OF_THREADS)
  local busy = runs.awake(trace, seen:where { state = "Running", lossy = false })
    :select("utid", "dur")
  busy = busy:concat(seen:distinct("utid")):group_by("utid"):agg("dur = sum(dur)"):sort("-dur")
  if #busy == 0 then tracelua.inconclusive("no such thread was seen in this time") end
  if #busy > 1 and named then
    tracelua.warn("%d threads match, and this is the busiest; choose with -p tid=N", #busy)
  end
  return busy:head(1):select("utid")
end

-- The states of some threads. A sleep has `waits_for` if a thread ended it: not an interrupt, which
-- only borrows the thread that it finds running. The time before a first wakeup counts as a sleep.
local function states_with_wakers(whole, needed)
  local all = whole.thread_state:join(needed:distinct("utid"), OF_THREADS)
  local woken = all:where("waker_utid", ">", 0):where("irq_context", "~=", true)
  local first = all:head(1, { by = "utid" })
  local before = first:derive("dur", first:col("ts") - whole.start_ts):derive("ts", whole.start_ts)
    :select("ts", "dur", "utid"):where("dur", ">", 0)
  all = states.with_suspends(whole, all):concat(before:subtract(gaps.of(whole, "thread_state")))
  local at = { "utid", "stop" }
  woken = woken:select("utid", "stop = ts", "waits_for = waker_utid"):head(1, { by = at })
  return all:derive("stop", all:col("ts") + all:col("dur")):join(woken, { by = at, how = "left" })
end

local function follow(trace, utid)
  local needed = tracelua.table { { ts = trace.start_ts, dur = trace.dur, utid = utid } }
  local path
  for depth = 0, LONGEST_CHAIN do
    local known = states_with_wakers(trace.whole, needed)
    local pieces = needed:intersect(known, { by = "utid", how = "left" })
      :where("dur", ">", 0):derive("depth", depth)
    local waits = pieces:where("waits_for", "~=", tracelua.null):where("lossy", "~=", true)
      :where("state", "~=", { "Running", "suspended", table.unpack(states.RUNNABLE) })
    if depth == LONGEST_CHAIN then waits = waits:head(0) end
    local own = pieces:join(waits, { by = "ts", how = "anti" }):select(PIECE)
    path, needed = path and path:concat(own) or own, waits:select("ts", "dur", "utid = waits_for")
    if #needed == 0 then break end
  end
  return states.with_kind(path:derive("ts", path:col("ts"), { unit = "ts" })
    :derive("dur", path:col("dur"), { unit = "ns" }):sort("ts"))
end

local function warn_of_doubts(trace, path)
  rows.warn_of(path:where { lossy = true }, "the path")
  if #trace.whole.thread_state:where("irq_context", "~=", tracelua.null):head(1) > 0 then return end
  if path:col("depth"):max() == 0 then return end
  tracelua.warn("this trace does not say which wakeups came from interrupts, so some waits for a "
    .. "timer or device are charged to the thread that was interrupted")
end

local function by_thread(path, params)
  local times = path:group_by("utid"):agg("time = sum(dur)")
    :join(states.split(states.sums(path, "utid"), "utid"), { by = "utid" })
  return rows.top(rows.share(times, "time"), "time", params):select("tid", "thread_name",
    "process_name", "time", "share", "running", "runnable", "sleeping", "io", "blocked")
end

local function by_slice(trace, path, params)
  local known = path:where("kind", "~=", "unknown")
  local times = activity.by_name(known, activity.stacks(trace, known):flatten(), "utid")
  return rows.any(rows.top(rows.share(times, "time", trace.dur), "time", params)
    :select("thread_name", "name", "time", "share"))
end

local function notable(trace, result, others, params)
  local list, add = findings.new(trace)
  local first = others:group_by("utid"):agg("time = sum(dur)"):sort("-time")[1]
  local asked = trace.is_window or params.tid or params.thread or params.process
  if asked and first and result.waiting >= trace.dur / 10 then
    add("{name} waited {waiting:ns} of {dur:ns} for other threads, most for {other} ({time:ns}).", {
      name = result.thread_name, waiting = result.waiting, dur = trace.dur,
      other = first.thread_name, time = first.time,
    })
  end
  return findings.any(list)
end

return metric {
  name = "critical_path", version = "1.1.0", api = 1,
  summary = "Which other threads a thread was waiting for",
  description = "Without a thread, process or tid, it takes the thread of the slice that --during "
    .. "chose, or else the busiest. A process alone stands for its main thread.",
  needs = { "thread_state", "wakeup" },
  uses = { "slice", "binder" },
  params = {
    top = rows.TOP, process = rows.PROCESS, thread = rows.THREAD,
    tid = { type = "integer", min = 1, help = "the thread, by its id" },
  },
  outputs = {
    findings = { help = "what stands out" },
    tid = { unit = "id" },
    dur = { unit = "ns", help = "the interval, to which the pieces add up" },
    waiting = { unit = "ns", better = "lower", help = "the part that is charged to other threads" },
    by_thread = {
      key = { "process_name", "thread_name" }, columns = { time = { better = "lower" } },
    },
    by_state = { key = { "state" }, help = "what the thread on the path was doing" },
    by_slice = { help = "the innermost slice that it was in" },
    timeline = { help = "a plot of the path, if it is short enough" },
    path = { help = "the longest pieces, in time order; depth counts the wakers in between" },
  },
  order = {
    "findings", "tid", "thread_name", "process_name", "dur", "waiting", "by_thread", "by_state",
    "by_slice", "timeline", "path",
  },
  run = function(trace, params)
    if not states.has_wakeups(trace) then tracelua.missing("wakeup") end
    if trace.dur == 0 then tracelua.inconclusive("the interval is empty") end
    local thread = subject(trace, params)
    local path = follow(trace, thread[1].utid)
    warn_of_doubts(trace, path)
    local others = path:where("utid", "~=", thread[1].utid)
    local result = thread:select("tid", "thread_name", "process_name"):to_lua()[1]
    result.dur, result.waiting = trace.dur, others:col("dur"):sum()
    result.by_thread = by_thread(path, params)
    result.by_state = rows.share(path:group_by("kind"):agg("time = sum(dur)"), "time")
      :select("state = kind", "time", "share"):sort("-time")
    result.by_slice = by_slice(trace, path, params)
    if #path <= MOST_TO_PLOT then
      result.timeline = plot.timeline(path:select("ts", "dur", "utid", "kind"),
        { lane = "utid", label = "kind", top = 12, title = "Critical path" })
    end
    result.path = rows.top(path, "dur", params):sort("ts")
      :select("ts", "dur", "depth", "tid", "thread_name", "state = kind", "blocked_function")
    result.findings = notable(trace, result, others, params)
    return result
  end,
}
