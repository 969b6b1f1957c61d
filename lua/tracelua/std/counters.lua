-- The readings of counters, as points, as intervals and as steps from one to the next.

local loss = require "tracelua.std.loss"

local counters = {}

--- The tracks that belong to no process or thread, and whose name matches a glob or a list of them.
function counters.tracks(trace, globs)
  return trace.track:where("upid == nil and utid == nil"):where("name", "glob", globs)
end

--- The rows of `trace.counter` that are on those tracks.
function counters.readings(trace, tracks)
  if #tracks == 0 then return trace.counter:head(0) end
  return trace.counter:where("track_id in $1", tracks:col("id"))
end

--- Each reading as an interval that lasts until the next, less the time in which data was lost.
function counters.spans(trace, tracks)
  local spans = counters.readings(trace, tracks):spans()
  local gaps = loss.gaps(trace, "counter")
  if #gaps == 0 then return spans end
  return spans:subtract(gaps)
end

--- The readings that were taken within the trace or window, each with the `change` since the one
--- before and the time `elapsed`, which are nil for the first.
-- A window carries the last reading before it in, with a new time that would falsify a rate.
function counters.polls(trace, tracks)
  return counters.readings(trace.whole, tracks):clip(trace.start_ts, trace.end_ts + 1)
    :delta("ts"):delta("value")
    :select("ts", "track_id", "name", "value", "elapsed = ts_delta", "change = value_delta")
end

--- An interval from each reading to the next, with its `change`. A window that cuts an interval
--- takes its share of the change.
function counters.steps(trace, tracks)
  local steps = counters.readings(trace.whole, tracks):select("ts", "track_id", "value")
    :delta("value"):delta("ts"):where("ts_delta ~= nil")
    :derive("ts", "ts - ts_delta", { unit = "ts" })
    :select("ts", "dur = ts_delta", "elapsed = ts_delta", "track_id", "value",
      "change = value_delta")
  if not trace.is_window then return steps end
  return steps:clip(trace.start_ts, trace.end_ts)
    :derive("change", "change * coalesce(dur / elapsed, 1.0)")
end

return counters
