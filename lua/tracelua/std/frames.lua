-- Android's frames, with SurfaceFlinger's verdict on each and the threads that drew it.

local frames = {}

-- Bits of jank_type. The others, such as a stuffed queue, add latency but skip no frame.
local APP, SYSTEM, DROPPED = 64 | 4096, 2 | 4 | 8 | 16 | 32, 1024

--- The rows of `trace.frame` that start in the trace or window, whole, with `missed`, `app_missed`,
--- `late_start` and `overrun`.
-- A window would cut a frame short, so each belongs whole to the window in which it starts.
function frames.of(trace)
  local rows = trace.whole.frame
  if trace.is_window then
    rows = rows:where("ts >= $1 and ts < $2", trace.start_ts, trace.end_ts)
  end
  return rows
    :derive("app_missed", tracelua.expr("jank_type & $1 > 0", APP))
    :derive("missed", tracelua.expr("jank_type & $1 > 0 or present_type == 'Dropped Frame'",
      APP | SYSTEM | DROPPED))
    :derive("late_start", "ts - expected_ts", { unit = "ns" })
    :derive("overrun", "late_start + dur - expected_dur", { unit = "ns" })
end

--- Each `cause` in the frames' verdicts, with its number of `frames`, the most frequent first.
function frames.causes(rows)
  local verdicts = rows:group_by("jank"):agg("frames = count()")
    :where("jank ~= nil and jank not in ('None', 'Unspecified')")
  local list = {}
  for _, jank, count in verdicts:each("jank", "frames") do
    for cause in jank:gmatch("[^, ][^,]*") do
      table.insert(list, { cause = cause, frames = count })
    end
  end
  return tracelua.table(list, { "cause", "frames" }):group_by("cause"):agg("frames = sum(frames)")
    :sort("-frames", "cause")
end

--- Adds `ui_utid` and `render_utid` to frames: the threads that drew each.
-- An app may draw a window from a thread other than its main one, which the frame's slice shows.
function frames.with_threads(trace, rows)
  local named = rows:derive("slice", "'Choreographer#doFrame ' .. token")
  local drawn = trace.whole.slice:where("name in $1", named:col("slice"))
    :select("upid", "slice = name", "drawer = utid"):head(1, { by = { "upid", "slice" } })
  local mains = trace.thread:where("is_main_thread"):head(1, { by = "upid" })
  local renderers = trace.thread:where { name = "RenderThread" }:head(1, { by = "upid" })
  local columns = rows:columns()
  table.insert(columns, "ui_utid = coalesce(drawer, main)")
  table.insert(columns, "render_utid")
  return named:join(drawn, { by = { "upid", "slice" }, how = "left" })
    :join(mains:select("upid", "main = utid"), { by = "upid", how = "left" })
    :join(renderers:select("upid", "render_utid = utid"), { by = "upid", how = "left" })
    :select(columns)
end

return frames
