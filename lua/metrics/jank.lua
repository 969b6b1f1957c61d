-- Which frames missed, by SurfaceFlinger's own verdict, and what the app was doing in the worst.

local activity = require "metrics.lib.activity"
local findings = require "metrics.lib.findings"
local rows = require "metrics.lib.rows"
local states = require "metrics.lib.states"

-- Bits of jank_type. The others, such as a stuffed queue, add latency but skip no frame.
local APP, SYSTEM, DROPPED = 64 | 4096, 2 | 4 | 8 | 16 | 32, 1024
local SPLIT = { "running", "runnable", "sleeping", "io", "blocked" }

-- A window would cut a frame short, so each belongs whole to the window in which it starts.
local function frames_of(trace)
  local frames = trace.whole.frame
  if trace.is_window then
    frames = frames:where("ts", ">=", trace.start_ts):where("ts", "<", trace.end_ts)
  end
  local function any(mask)
    return function(row) return (row.jank_type or 0) & mask ~= 0 and 1 or 0 end
  end
  local missed = any(APP | SYSTEM | DROPPED)
  return frames:derive("app_missed", any(APP), { unit = "count" })
    :derive("missed", function(row)
      return row.present_type == "Dropped Frame" and 1 or missed(row)
    end, { unit = "count" })
    :derive("took", function(row) return not row.open and row.dur or nil end, { unit = "ns" })
end

local function tally(frames, ...)
  local sums = frames:agg("frames = count()", "missed = sum(missed)", ...)
  return rows.share(sums, "missed", sums:col("frames"), "miss_rate")
end

-- A frame counts under each of its causes.
local function causes(frames)
  local list = {}
  for row in frames:where("jank", "~=", { "None", "Unspecified", tracelua.null }):group_by("jank")
    :agg("frames = count()"):rows() do
    for cause in row.jank:gmatch("[^, ][^,]*") do
      list[#list + 1] = { cause = cause, frames = row.frames }
    end
  end
  if not list[1] then return nil end
  local sums = tracelua.table(list):group_by("cause"):agg("frames = sum(frames)")
  return rows.share(sums, "frames", #frames):sort("-frames", "cause")
end

local function worst(frames, params)
  local late = frames:where { missed = 1, open = false }
  local ts, due = late:col("ts"), late:col("expected_ts")
  late = late
    :derive("overrun", ts + late:col("dur") - due - late:col("expected_dur"), { unit = "ns" })
    :derive("late_start", ts - due, { unit = "ns" })
  -- One piece of work may draw on several layers.
  return rows.top(late:sort("-dur"):head(1, { by = { "upid", "token" } }), "overrun", params)
end

-- An app may draw a window from a thread other than its main one, which the frame's slice shows.
local function drawing_threads(trace, late)
  local drawn = trace.slice:where("name", "glob", "Choreographer#doFrame *")
  local function slice_name(row) return ("Choreographer#doFrame %s"):format(row.token) end
  local named = late:derive("name", slice_name)
    :join(drawn:select("upid", "name", "utid"), { by = { "upid", "name" }, how = "left" })
    :join(trace.thread:where { is_main_thread = true }:select("upid", "main = utid"),
      { by = "upid", how = "left" })
  local renderers = trace.thread:where { name = "RenderThread" }:head(1, { by = "upid" })
  return named:head(1, { by = { "upid", "token" } })
    :join(renderers:select("upid", "render = utid"), { by = "upid", how = "left" })
end

-- From when each frame was due to start, since what made it start late is often the cause.
local function watched(trace, late)
  local list = {}
  for row in drawing_threads(trace, late):rows() do
    local lead = math.max(row.late_start or 0, 0)
    for _, thread in ipairs { "main", "render" } do
      local utid = thread == "main" and row.utid or row[thread]
      list[#list + 1] = utid and {
        id = #list, ts = row.ts - lead, dur = row.dur + lead, utid = utid, token = row.token,
        thread = thread,
      }
    end
  end
  return list[1] and tracelua.table(list, nil, { units = { token = "id", dur = "ns" } })
end

local function explain(trace, late)
  local intervals, columns = #late > 0 and watched(trace, late), { "token", "thread" }
  if not intervals then return nil end
  local told = intervals
  if trace:has("thread_state") then
    states.warn_of_wakeups(trace)
    local split = states.split(activity.states(trace, intervals, "id"), "id")
    told = told:join(split, { by = "id" }):where(function(row) return row.unknown < row.dur end)
    table.move(SPLIT, 1, #SPLIT, #columns + 1, columns)
  end
  local slices = activity.by_name(intervals, activity.stacks(trace, intervals):flatten(), "id")
  if #slices > 0 then
    slices = slices:head(1, { by = "id" }):select("id", "slice = name", "slice_time = time")
    told = told:join(slices, { by = "id", how = "left" })
    table.move({ "slice_time", "slice" }, 1, 2, #columns + 1, columns)
  end
  return #columns > 2 and rows.any(told:select(columns)) or nil
end

local function notable(trace, result)
  if result.missed == 0 then return nil end
  local list, add = findings.new(trace)
  add("{missed} of {frames} frames missed ({miss_rate:ratio}); the app was late in {app_missed}.",
    result)
  local first = result.worst and result.worst[1]
  if first and first.overrun and first.overrun > 0 then
    add("The worst, of {process_name} at {ts:ts}, ended {overrun:ns} after its deadline.", first)
  end
  return list
end

local TIME, FEWER = { unit = "ns", better = "lower" }, { better = "lower" }

return metric {
  name = "jank", version = "1.1.0", api = 1,
  summary = "Which frames missed, in which app, and why",
  needs = { "frame" },
  uses = { "thread_state", "slice" },
  params = { top = rows.TOP, process = rows.PROCESS },
  outputs = {
    findings = { help = "what stands out" },
    frames = { unit = "count", help = "that apps drew; one for each layer" },
    missed = { unit = "count", better = "lower", help = "shown at the wrong time, or dropped" },
    app_missed = { unit = "count", better = "lower", help = "those for which the app was late" },
    miss_rate = { unit = "ratio", better = "lower" },
    p50 = TIME, p90 = TIME, p95 = TIME, p99 = TIME, max = TIME,
    by_process = {
      key = { "process_name" },
      columns = { missed = FEWER, miss_rate = FEWER, app_missed = FEWER, p50 = TIME, p95 = TIME },
    },
    causes = { key = { "cause" }, columns = { frames = FEWER }, help = "a frame may have several" },
    display = {
      help = "SurfaceFlinger's own frames",
      columns = { missed = FEWER, miss_rate = { unit = "ratio", better = "lower" } },
    },
    durations = { help = "a plot of how long the apps' frames took" },
    worst = { help = "the missed frames that ended furthest past their deadline" },
    worst_threads = { help = "what their main and render threads did, from when each was due" },
  },
  order = {
    "findings", "frames", "missed", "miss_rate", "app_missed", "p50", "p90", "p95", "p99", "max",
    "by_process", "causes", "display", "durations", "worst", "worst_threads",
  },
  run = function(trace, params)
    local all = frames_of(trace)
    local frames = rows.chosen(all:where { kind = "surface" }, trace, params)
    if #frames == 0 then tracelua.inconclusive("no app drew a frame") end
    local result = tally(frames, "app_missed = sum(app_missed)", "p50 = p50(took)",
      "p90 = p90(took)", "p95 = p95(took)", "p99 = p99(took)", "max = max(took)"):to_lua()[1]
    local apps = tally(frames:group_by("upid"), "app_missed = sum(app_missed)", "p50 = p50(took)",
      "p95 = p95(took)")
    result.by_process = rows.top(apps:sort("-frames"), "missed", params)
      :select("pid", "process_name", "frames", "missed", "miss_rate", "app_missed", "p50", "p95")
    result.causes = causes(frames)
    local shown = all:where { kind = "display" }
    result.display = #shown > 0 and not params.process and tally(shown):to_lua()[1] or nil
    result.durations = result.max and plot.histogram(frames:col("took"), { title = "Frame time" })

    local late = worst(frames, params)
    result.worst =
      rows.any(late:select("ts", "token", "dur", "late_start", "overrun", "process_name", "jank"))
    result.worst_threads = explain(trace.whole, late)
    result.findings = notable(trace, result)
    return result
  end,
}
