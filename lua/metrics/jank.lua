-- Which frames missed, by SurfaceFlinger's own verdict, and what the app was doing in the worst.

local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local frames = require "tracelua.std.frames"
local ranking = require "tracelua.std.ranking"
local slices = require "tracelua.std.slices"
local states = require "tracelua.std.states"

local function tally(rows, ...)
  return rows:agg("frames = count()", "missed = count() where missed", ...)
    :derive("miss_rate", "missed / frames", { unit = "ratio" })
end

-- For the two threads of each frame, the time from when it was due to start, since what made it
-- start late is often the cause.
local function intervals_of(trace, late)
  late = frames.with_threads(trace, late):derive("lead", "greatest(coalesce(late_start, 0), 0)")
  local function of(thread, utid)
    return late:select("ts = ts - lead", "dur = dur + lead", "utid = " .. utid, "token", "rank",
      tracelua.expr("thread = $1", thread))
  end
  return of("main", "ui_utid"):concat(of("render", "render_utid")):where("utid ~= nil")
    :derive("id", "rank * 2 + iif(thread == 'main', 0, 1)"):sort("id")
end

local function worst_threads(trace, late)
  if #late == 0 then return nil end
  local intervals = intervals_of(trace, late)
  if #intervals == 0 then return nil end
  local rows, columns = intervals, { "token", "thread" }
  if trace:has("thread_state") then
    states.warn_of_wakeups(trace)
    rows = rows:join(states.split(states.during(trace, intervals, "id"), "id"), { by = "id" })
      :where("unknown < dur")
    columns = { "token", "thread", "running", "runnable", "sleeping", "io", "blocked" }
  end
  local times = slices.time_by_name(intervals, slices.stacks(trace, intervals):flatten(), "id")
  if #times > 0 then
    rows = rows:join(times:head(1, { by = "id" }), { by = "id", how = "left" })
    table.insert(columns, "slice_time = time")
    table.insert(columns, "slice = name")
  end
  if #columns == 2 then return nil end
  return ranking.or_nil(rows:select(columns))
end

local function notable(trace, result)
  local found = findings.new(trace)
  if result.missed == 0 then return found end
  found:add("{missed} of {frames} frames missed ({miss_rate:ratio}); the app was late in "
    .. "{app_missed}.", result, { weight = result.miss_rate })
  local worst = result.worst and result.worst[1]
  if worst and (worst.overrun or 0) > 0 then
    found:add("The worst, of {process_name} at {ts:ts}, ended {overrun:ns} after its deadline.",
      worst)
  end
  return found
end

return metric {
  name = "jank", version = "1.1.0", api = 1,
  summary = "Which frames missed, in which app, and why",
  needs = { "frame" },
  uses = { "thread_state", "slice" },
  params = { top = ranking.TOP, process = filters.PROCESS },
  outputs = {
    { "findings", help = "what stands out" },
    { "frames", unit = "count", help = "that apps drew; one for each layer" },
    { "missed", unit = "count", better = "lower", help = "shown at the wrong time, or dropped" },
    { "miss_rate", unit = "ratio", better = "lower" },
    { "app_missed", unit = "count", better = "lower", help = "those for which the app was late" },
    { "p50", "p90", "p95", "p99", "max", unit = "ns", better = "lower" },
    {
      "by_process", key = { "process_name" },
      columns = {
        { "missed", "app_missed", unit = "count", better = "lower" },
        { "miss_rate", better = "lower" },
        { "p50", "p95", unit = "ns", better = "lower" },
      },
    },
    {
      "causes", key = { "cause" }, help = "a frame may have several",
      columns = { frames = { better = "lower" } },
    },
    {
      "display", help = "SurfaceFlinger's own frames",
      columns = { missed = { better = "lower" }, miss_rate = { unit = "ratio", better = "lower" } },
    },
    { "durations", help = "a plot of how long the apps' frames took" },
    { "worst", help = "the missed frames that ended furthest past their deadline" },
    { "worst_threads", help = "what their main and render threads did, from when each was due" },
  },
  run = function(trace, params)
    local all = frames.of(trace):derive("took", "iif(open, nil, dur)", { unit = "ns" })
    local drawn = filters.apply(trace, all:where { kind = "surface" }, params)
    if #drawn == 0 then tracelua.inconclusive("no app drew a frame") end
    local result = tally(drawn, "app_missed = count() where app_missed", "p50 = p50(took)",
      "p90 = p90(took)", "p95 = p95(took)", "p99 = p99(took)", "max = max(took)"):to_lua()[1]
    result.by_process = tally(drawn:group_by("upid"), "app_missed = count() where app_missed",
      "p50 = p50(took)", "p95 = p95(took)"):top(params.top, "-missed", "-frames")
      :select("pid", "process_name", "frames", "missed", "miss_rate", "app_missed", "p50", "p95")
    result.causes = ranking.or_nil(ranking.share(frames.causes(drawn), "frames", #drawn))
    local shown = all:where { kind = "display" }
    if #shown > 0 and not params.process then result.display = tally(shown):to_lua()[1] end
    result.durations = result.max and plot.histogram(drawn:col("took"), { title = "Frame time" })

    -- One piece of work may draw on several layers.
    local late = drawn:where("missed and not open"):top(1, "-dur", { by = { "upid", "token" } })
      :top(params.top, "-overrun")
    result.worst = ranking.or_nil(
      late:select("ts", "token", "dur", "late_start", "overrun", "process_name", "jank"))
    result.worst_threads = worst_threads(trace.whole, ranking.numbered(late, "rank"))
    result.findings = notable(trace, result)
    return result
  end,
}
