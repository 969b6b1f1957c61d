-- Plots over time for a metric's result. Their data goes into JSON output, so it is kept small.

local charts = {}

local POINTS = 60

--- The most lines that a plot should have.
charts.LINES = 5

--- The width of a bucket that gives about 60 points over the trace.
function charts.step(trace) return trace.dur // POINTS + 1 end

--- A line of the time-weighted mean of `options.y` for each `options.by`, or nil if there are too
--- few points. The options are those of `plot.line`.
function charts.mean(trace, spans, options)
  local by, y = options.by, options.y
  local points = spans:select("ts", "dur", by, y):bucket(charts.step(trace)):group_by(by, "bucket")
    :agg(("%s = mean(%s, dur)"):format(y, y)):select("ts = bucket", by, y):sort("ts")
  if #points < 2 then return nil end
  return plot.line(points, options)
end

--- A line of `rss` for each of the largest processes among rows of `trace.memory`, with the kills
--- marked, or nil if there are too few points.
function charts.memory(trace, sizes, title)
  sizes = sizes:select("ts", "upid", "rss"):where("rss ~= nil")
  if #sizes < 2 then return nil end
  local largest = sizes:group_by("upid"):agg("peak = max(rss)"):top(charts.LINES, "-peak")
    :select("upid", "process = coalesce(process_name, 'unnamed') .. ' (' .. pid .. ')'")
  sizes = sizes:join(largest, { by = "upid" })
  -- The greatest reading in each bucket, so that no peak is lost, and the last.
  local points = sizes:bucket(charts.step(trace)):top(1, "-rss", { by = { "upid", "bucket" } })
    :concat(sizes:top(1, "-ts", { by = "upid" })):distinct("ts", "process", "rss"):sort("ts")
  local options = { x = "ts", y = "rss", by = "process", title = title }
  if trace:has("kill") then
    options.marks, options.mark_label = trace.kill:select("ts", "process_name"), "process_name"
  end
  return plot.line(points, options)
end

return charts
