-- What threads were doing during some intervals, which are rows with ts, dur and utid.

local gaps = require "metrics.lib.gaps"
local markers = require "metrics.lib.markers"
local states = require "metrics.lib.states"

local activity = {}

local function of_threads(t, intervals)
  return t:join(intervals:distinct("utid"), { by = "utid", how = "semi" })
end

--- The intervals' time by `key`, as states.sums gives it. Time with no state is `unknown`.
function activity.states(trace, intervals, key)
  local rows = states.with_suspends(trace, of_threads(trace.thread_state, intervals))
  return states.sums(intervals:select("ts", "dur", "utid", key)
    :intersect(rows, { by = "utid", how = "left" }), key)
end

--- The slices that make up those threads' stacks, which leaves out their other tracks.
function activity.stacks(trace, intervals)
  local tracks = trace.track:where { type = { "thread_execution", tracelua.null } }
  local slices = of_threads(trace.slice, intervals)
  return slices:join(gaps.doubtful(trace, slices), { by = "id", how = "anti" })
    :join(tracks:select("track_id = id"), { by = "track_id", how = "semi" })
    :select("ts", "dur", "utid", "track_id", "depth", "name")
end

--- The intervals' `time` by `key` and the `name` of a slice, the greatest first. `slices` are
--- disjoint on each thread. Names that differ only in their numbers are one.
function activity.by_name(intervals, slices, key)
  local pieces = intervals:select("ts", "dur", "utid", "key = " .. key)
    :intersect(slices, { by = "utid" }):where("dur", ">", 0)
  return markers.normalize(pieces):group_by("key", "name"):agg("time = sum(dur)"):sort("-time")
    :select(key .. " = key", "name", "time")
end

return activity
