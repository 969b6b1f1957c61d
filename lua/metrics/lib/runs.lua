-- The time that threads ran. Some clocks count a suspend, and the thread that put the system to
-- sleep then seems to run through it.

local rows = require "metrics.lib.rows"

local runs = {}

--- The rows of `suspend`, or nil if there is none.
function runs.suspends(trace)
  if not trace:has("suspend") then return nil end
  return rows.any(trace.suspend:select("ts", "dur"))
end

--- The pieces of some intervals during which the system was not suspended.
function runs.awake(trace, intervals)
  local suspends = runs.suspends(trace)
  return suspends and intervals:subtract(suspends) or intervals
end

--- When the threads that some rows name are known to have run: ts, dur, cpu and utid.
function runs.of_threads(trace, threads)
  local theirs = trace.sched:join(threads:distinct("utid"), { by = "utid", how = "semi" })
  return runs.awake(trace, theirs:where { lossy = false }:select("ts", "dur", "cpu", "utid"))
end

--- What each CPU is inferred to have run before its first switch: ts, dur, cpu and utid.
function runs.lead_ins(trace)
  local cpus = trace:has("cpu") and trace.cpu or trace.sched:head(0)
  if #cpus == 0 then return trace.sched:head(0):select("ts", "dur", "cpu", "utid") end
  return cpus:where("lead_in_dur", ">", 0)
    :select("ts = lead_in_ts", "dur = lead_in_dur", "cpu", "utid = lead_in_utid")
    :clip(trace.start_ts, trace.end_ts)
end

return runs
