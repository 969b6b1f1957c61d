-- Counters and plots over time. A plot's data goes into JSON output, so it is kept small.

local gaps = require "metrics.lib.gaps"

local series = {}

local POINTS, LINES = 60, 5

--- The readings of some rows of `track`.
function series.readings(trace, tracks)
  local ids = {}
  for i, id in tracks:each("id") do ids[i] = id end
  return ids[1] and trace.counter:where { track_id = ids } or trace.counter:head(0)
end

--- The tracks that belong to no process and whose names match a glob, or any of a list.
function series.tracks(trace, globs)
  return trace.track:where { upid = tracelua.null, utid = tracelua.null }
    :where("name", "glob", globs)
end

--- The readings of some tracks as intervals, less the gaps, during which a value is not known.
function series.spans(trace, tracks)
  local spans = series.readings(trace, tracks):spans()
  local lost = gaps.of(trace, "counter")
  return #lost > 0 and spans:subtract(lost) or spans
end

--- The readings of some tracks, each with `elapsed`, the time since the one before. A window does
--- not carry a reading in, since its new time would falsify a rate.
function series.polls(trace, tracks)
  local polls = series.readings(trace.whole, tracks):clip(trace.start_ts, trace.end_ts + 1)
    :delta("ts")
  return polls:derive("elapsed", polls:col("ts_delta"))
end

--- The width of the buckets that cut a trace into as many points as a plot needs.
function series.step(trace) return trace.dur // POINTS + 1 end

-- Of each process, the greatest reading in each bucket, so that no peak is lost, and the last.
local function peaks(trace, sizes)
  return sizes:bucket(series.step(trace)):sort("-rss"):head(1, { by = { "upid", "bucket" } })
    :concat(sizes:sort("-ts"):head(1, { by = "upid" })):distinct("ts", "process", "rss"):sort("ts")
end

--- A plot of the time-weighted mean of intervals. `options` are plot.line's, with `y` and `by`.
function series.mean_plot(trace, spans, options)
  local by, y = options.by, options.y
  local points = spans:bucket(series.step(trace)):group_by(by, "bucket")
    :agg(("%s = mean(%s, dur)"):format(y, y)):select("ts = bucket", by, y):sort("ts")
  return #points > 1 and plot.line(points, options) or nil
end

--- A plot of the largest processes among rows of `memory`, with kills marked; nil without data.
function series.memory_plot(trace, sizes, title)
  sizes = sizes:where("rss", "~=", tracelua.null)
  if #sizes < 2 then return nil end
  local largest = sizes:group_by("upid"):agg("peak = max(rss)"):sort("-peak"):head(LINES)
  largest = largest:derive("process", function(row)
    return ("%s (%s)"):format(row.process_name or "unnamed", row.pid)
  end)
  local points = peaks(trace, sizes:join(largest, { by = "upid" }))
  return plot.line(points, {
    x = "ts", y = "rss", by = "process", title = title,
    marks = trace.kill:select("ts", "process_name"), mark_label = "process_name",
  })
end

return series
