-- Android's frames, with SurfaceFlinger's verdict on each and the threads that drew it.

local android = require "tracelua.std.android"
local ranking = require "tracelua.std.ranking"
local slices = require "tracelua.std.slices"

local frames = {}

-- Bits of jank_type. The others, such as a stuffed queue, add latency but skip no frame.
local APP, SYSTEM, DROPPED = 64 | 4096, 2 | 4 | 8 | 16 | 32, 1024

--- The rows of `trace.frame` that start in the trace or window, whole, with `missed`, `app_missed`,
--- `late_start` and `overrun`.
function frames.of(trace)
  return android.starting_in(trace, trace.whole.frame)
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

--- Two tables of the whole recording: the doFrame slices of main threads, and the DrawFrame slices
--- of render threads. From Android 12 each has a `token`.
function frames.slices(trace)
  local found = trace.whole.slice:where("name", "glob", { "Choreographer#doFrame*", "DrawFrame*" })
    :where("not open"):derive("token", "tonumber(match(name, ' (%-?%d+)$'))", { unit = "id" })
  return found:where("name glob 'Ch*' and name not glob '*resynced*' and is_main_thread"),
    found:where("name glob 'Draw*' and thread_name == 'RenderThread'")
end

-- Each DrawFrame takes the latest actual frame that fits its doFrame, and that no earlier one took.
local function with_deadlines(trace, drawn)
  local actual = trace.frame:where("kind == 'surface' and not open")
  actual = ranking.numbered(actual, "actual"):select("ts", "dur = dur + 1", "upid", "actual",
    "began = ts", "ended = ts + dur", "deadline = expected_ts + expected_dur")
  local fitting = drawn:select("id", "upid", "due = ts", "ts = ts + ui_dur // 2")
    :intersect(actual, { by = "upid" }):where("began < due + 50us")
    :sort("id", "-began", "-actual")
  local taken, served = {}, {}
  local chosen = fitting:where(function(row)
    if served[row.id] or taken[row.actual] then return false end
    served[row.id], taken[row.actual] = true, true
    return true
  end)
  chosen = chosen:where("deadline ~= nil"):select("id", "ended", "deadline")
  return drawn:join(chosen, { by = "id" })
    :derive("overrun", "greatest(ended, ts + dur) - deadline", { unit = "ns" })
end

--- The frames that Macrobenchmark measures and that start in the trace or window. Each runs from
--- its doFrame's `ts` to its DrawFrame's end, so `dur` is its CPU duration. It has `overrun` if the
--- frame timeline was recorded, and `upid`, `token`, `ui_utid` and `render_utid`.
function frames.drawn(trace)
  local whole = trace.whole
  local ui, render = frames.slices(whole)
  ui = slices.intact(whole, ui, "doFrame")
    :select("ts", "dur", "upid", "token", "began = ts", "ui_dur = dur", "ui_utid = utid")
  render = slices.intact(whole, render, "DrawFrame")
    :select("id", "ts", "upid", "token", "stop = ts + dur", "render_utid = utid")
  local has_timeline = whole:has("frame") and #whole.frame > 0
  local paired
  if has_timeline then
    local by = { by = { "upid", "token" } }
    paired = render:join(ui:head(1, by), by)
  else
    paired = render:intersect(ui, { by = "upid" }):head(1, { by = "id" })
  end
  local drawn = paired:select("id", "ts = began", "dur = stop - began", "upid", "token", "ui_dur",
    "ui_utid", "render_utid")
  drawn = has_timeline and with_deadlines(whole, drawn) or drawn:derive("overrun", "nil")
  return android.starting_in(trace, drawn)
    :select("ts", "dur", "overrun", "upid", "token", "ui_utid", "render_utid")
end

--- A Lua table with `p50`, `p90`, `p95`, `p99` and `max` of a column of integers, or nil if it has
--- no values. As in Macrobenchmark, a percentile is interpolated between two ranks.
function frames.percentiles(rows, column)
  local sorted = rows:select("value = " .. column):where("value ~= nil"):sort("value"):col("value")
  if #sorted == 0 then return nil end
  local result = { max = sorted[#sorted] }
  for _, p in ipairs { 50, 90, 95, 99 } do
    local place = p * (#sorted - 1) -- in hundredths, so that no nanosecond is lost
    local below, above = sorted[place // 100 + 1], sorted[(place + 99) // 100 + 1]
    result["p" .. p] = below + ((above - below) * (place % 100) + 50) // 100
  end
  return result
end

local function marker(name)
  return ("%s = first(tonumber(match(marker, '^%s#(%%d+)')))"):format(name, name)
end

--- The critical user journeys that start in the trace or window, and were not canceled: `ts`,
--- `dur`, `upid`, the name as `cuj`, and the counts `frames`, `missed` and `app_missed`.
-- FrameTracker's markers belong to the latest journey of their name and process.
function frames.cujs(trace)
  local whole = trace.whole
  local found = whole.slice:where("name", "glob", { "J<*", "FT#*" })
  local cujs = found:where("name glob 'J<*>'"):select("id", "ts", "dur", "upid", "name")
  local told = found:where("name glob '*FT#*'")
    :select("ts", "upid", "marker = match(name, 'FT#(.*)')",
      "name = coalesce(match(name, '^(J<.*>)#FT#'), track_name)")
    :asof(cujs, { by = { "upid", "name" } }):group_by("id")
    :agg(marker("beginVsync"), marker("endVsync"), marker("layerId"),
      "canceled = count() where marker glob 'cancel*'")
  cujs = android.starting_in(trace, cujs):join(told, { by = "id", how = "left" })
    :where("not (canceled > 0)")
  local bounded = cujs:where("beginVsync <= endVsync")
  if #bounded < #cujs then
    tracelua.warn("CUJs that lack FrameTracker's vsync markers are left out: %d", #cujs - #bounded)
  end

  -- Tokens stand in for times.
  local drawn = frames.of(whole):where("kind == 'surface'"):select("ts = token", "upid", "missed",
    "app_missed", "layer = tonumber(match(layer_name, '#(%d+)$'))")
  local counts = bounded:select("id", "upid", "layerId", "ts = beginVsync",
    "dur = endVsync - beginVsync + 1"):intersect(drawn, { by = "upid" })
    :where("layerId == nil or layer == layerId"):group_by("id")
    :agg("frames = count()", "missed = count() where missed",
      "app_missed = count() where app_missed")
  return bounded:join(counts, { by = "id", how = "left" })
    :select("ts", "dur", "upid", "cuj = sub(name, 3, -2)", "frames = coalesce(frames, 0)",
      "missed = coalesce(missed, 0)", "app_missed = coalesce(app_missed, 0)")
end

return frames
