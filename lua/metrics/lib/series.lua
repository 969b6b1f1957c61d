-- Counters and plots over time. A plot's data goes into JSON output, so it is kept small.

local series = {}

local POINTS, LINES = 60, 5

--- The width of the buckets that cut a trace into as many points as a plot needs.
function series.step(trace) return trace.dur // POINTS + 1 end

--- Of each bucket and `by`, the reading with the greatest value, so that no peak is lost.
function series.peaks(trace, readings, by, value)
  return readings:bucket(series.step(trace)):sort("-" .. value)
    :head(1, { by = { by, "bucket" } }):sort("ts")
end

--- A plot of the largest processes among rows of `memory`, with kills marked; nil without data.
function series.memory_plot(trace, sizes, title)
  sizes = sizes:where("rss", "~=", tracelua.null)
  if #sizes < 2 then return nil end
  local largest = sizes:group_by("upid"):agg("peak = max(rss)"):sort("-peak"):head(LINES)
  largest = largest:derive("process", function(row)
    return ("%s (%s)"):format(row.process_name or "unnamed", row.pid)
  end)
  local points = series.peaks(trace, sizes:join(largest, { by = "upid" }), "upid", "rss")
  return plot.line(points:select("ts", "process", "rss"), {
    x = "ts", y = "rss", by = "process", title = title,
    marks = trace.kill:select("ts", "process_name"), mark_label = "process_name",
  })
end

return series
