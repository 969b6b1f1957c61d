-- How long frames took, which missed by SurfaceFlinger's own verdict, and why the worst were late.

local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local frames = require "tracelua.std.frames"
local ranking = require "tracelua.std.ranking"
local slices = require "tracelua.std.slices"
local states = require "tracelua.std.states"

local SLOW = tracelua.duration("16.667ms") -- a frame at 60 Hz

local function tally(rows, ...)
  return rows:agg("frames = count()", "missed = count() where missed", ...)
    :derive("miss_rate", "missed / frames", { unit = "ratio" })
end

-- For the two threads of each frame, the time from when it was due to start, since what made it
-- start late is often the cause.
local function intervals_of(late)
  late = ranking.numbered(late, "rank"):derive("lead", "greatest(coalesce(late_start, 0), 0)")
  local function of(thread, utid)
    return late:select("ts = ts - lead", "dur = dur + lead", "utid = " .. utid, "token", "rank",
      "began = ts", tracelua.expr("thread = $1", thread))
  end
  return of("main", "ui_utid"):concat(of("render", "render_utid")):where("utid ~= nil")
    :derive("id", "rank * 2 + iif(thread == 'main', 0, 1)"):sort("id")
end

-- `label` is the column that tells the frames apart.
local function worst_threads(trace, late, label)
  if #late == 0 then return nil end
  local intervals = intervals_of(late)
  if #intervals == 0 then return nil end
  local rows, columns = intervals, { label, "thread" }
  if trace:has("thread_state") then
    states.warn_of_wakeups(trace)
    rows = rows:join(states.split(states.during(trace, intervals, "id"), "id"), { by = "id" })
      :where("unknown < dur")
    columns = { label, "thread", "running", "runnable", "sleeping", "io", "blocked" }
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

local function add_verdicts(result, trace, judged, params)
  local took = judged:derive("took", "iif(open, nil, dur)", { unit = "ns" })
  local sums = tally(took, "app_missed = count() where app_missed", "p50 = p50(took)",
    "p90 = p90(took)", "p95 = p95(took)", "p99 = p99(took)", "max = max(took)")
  for key, value in pairs(sums:to_lua()[1]) do result[key] = value end
  result.causes = ranking.or_nil(ranking.share(frames.causes(judged), "frames", #judged))
  result.durations = result.max and plot.histogram(took:col("took"), { title = "Frame time" })

  -- One piece of work may draw on several layers.
  local late = judged:where("missed and not open"):top(1, "-dur", { by = { "upid", "token" } })
    :top(params.top, "-overrun")
  result.worst = ranking.or_nil(
    late:select("ts", "token", "dur", "late_start", "overrun", "process_name", "jank"))
  late = frames.with_threads(trace.whole, late)
  result.worst_threads = worst_threads(trace.whole, late, "token")
  if result.missed == 0 then return end
  result.findings:add("{missed} of {frames} frames missed ({miss_rate:ratio}); the app was late "
    .. "in {app_missed}.", result, { weight = result.miss_rate })
  if #late > 0 and (late[1].overrun or 0) > 0 then
    result.findings:add("The worst, of {process_name} at {ts:ts}, ended {overrun:ns} after its "
      .. "deadline.", late[1], { utid = late[1].ui_utid })
  end
end

-- Without a timeline there is no verdict, and the worst frames are the longest.
local function add_longest(result, trace, drawn, params)
  if drawn:col("token"):max() and not trace:has("frame") then
    tracelua.warn("the frame timeline was not recorded, so no deadline or miss is known")
  end
  local slow = drawn:where("dur > $1", SLOW)
  local late = slow:top(params.top, "-dur"):derive("late_start", 0)
  result.frames = #drawn
  result.durations = plot.histogram(drawn:col("dur"), { title = "Frame time" })
  result.worst = ranking.or_nil(late:select("ts", "dur", "process_name"))
  result.worst_threads = worst_threads(trace.whole, late, "ts = began")
  if #slow == 0 then return end
  result.findings:add(#slow .. " of " .. #drawn .. " frames took more than 16.7 ms. The longest, "
    .. "of {process_name} at {ts:ts}, took {dur:ns}.", late[1],
    { utid = late[1].ui_utid, weight = #slow / #drawn })
end

local function by_process(judged, drawn, top)
  local rows = drawn:group_by("upid"):agg("frames = count()"):top(top, "-frames")
  local columns = { "pid", "process_name", "frames" }
  if #judged > 0 then
    rows = tally(judged:group_by("upid"), "app_missed = count() where app_missed",
      "p50 = p50(dur) where not open", "p95 = p95(dur) where not open")
      :top(top, "-missed", "-frames")
    columns = { "pid", "process_name", "frames", "missed", "miss_rate", "app_missed", "p50", "p95" }
  end
  table.insert(columns, "frame_cpu_p95")
  return rows:derive("frame_cpu_p95", function(row)
    local times = frames.percentiles(drawn:where("upid == $1", row.upid or tracelua.null), "dur")
    return times and times.p95
  end, { unit = "ns" }):select(columns)
end

local function add_cujs(result, trace, params)
  local cujs = filters.apply(trace, frames.cujs(trace), params):group_by("cuj")
    :agg("count = count()", "frames = sum(frames)", "missed = sum(missed)",
      "app_missed = sum(app_missed)")
    :derive("miss_rate", "missed / frames", { unit = "ratio" }):top(params.top, "-missed")
  result.by_cuj = ranking.or_nil(cujs)
  if #cujs > 0 and cujs[1].missed > 0 then
    result.findings:add("The CUJ {cuj} missed {missed} of its {frames} frames.", cujs[1],
      { weight = cujs[1].miss_rate })
  end
end

local PERCENTILES = { { "p50", "p90", "p95", "p99", "max", unit = "ns", better = "lower" } }

return metric {
  name = "jank", version = "2.0.0", api = 1,
  summary = "How long frames took, which missed, in which app, and why",
  needs = { any = { "frame", "atrace_view" } },
  uses = { "thread_state", "wakeup", "slice", "atrace_dalvik", "atrace_input" },
  params = { top = ranking.TOP, process = filters.PROCESS },
  outputs = {
    { "findings", help = "what stands out" },
    { "frames", unit = "count", help = "that apps drew; one for each layer" },
    { "missed", unit = "count", better = "lower", help = "shown at the wrong time, or dropped" },
    { "miss_rate", unit = "ratio", better = "lower" },
    { "app_missed", unit = "count", better = "lower", help = "those for which the app was late" },
    { "p50", "p90", "p95", "p99", "max", unit = "ns", better = "lower" },
    { "frame_cpu", columns = PERCENTILES, help = "Macrobenchmark's frameDurationCpuMs, in ns" },
    { "overrun", columns = PERCENTILES, help = "its frameOverrunMs; negative for an early frame" },
    {
      "by_process", key = { "process_name" },
      columns = {
        { "missed", "app_missed", unit = "count", better = "lower" },
        { "miss_rate", better = "lower" },
        { "p50", "p95", "frame_cpu_p95", unit = "ns", better = "lower" },
      },
    },
    {
      "by_cuj", key = { "cuj" }, help = "the critical user journeys that Android marks out",
      columns = { { "missed", "app_missed", "miss_rate", better = "lower" } },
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
    local timeline = frames.of(trace)
    local judged = filters.apply(trace, timeline:where("kind == 'surface'"), params)
    local drawn = filters.apply(trace, frames.drawn(trace), params)
    local result = { findings = findings.new(trace) }
    result.by_process = by_process(judged, drawn, params.top)
    if not params.process then
      judged = judged:where("process_name ~= 'system_server'")
      drawn = drawn:where("process_name ~= 'system_server'")
      local shown = timeline:where("kind == 'display'")
      if #shown > 0 then result.display = tally(shown):to_lua()[1] end
    end
    result.frame_cpu = frames.percentiles(drawn, "dur")
    result.overrun = frames.percentiles(drawn, "overrun")
    if #judged > 0 then
      add_verdicts(result, trace, judged, params)
      add_cujs(result, trace, params)
    elseif #drawn > 0 then
      add_longest(result, trace, drawn, params)
    elseif #result.by_process > 0 then
      tracelua.inconclusive("no app drew a frame; -p process=system_server shows the system's")
    elseif not trace:has("frame") and not params.process and not trace.is_window then
      tracelua.missing("frame", "atrace_view")
    else
      tracelua.inconclusive("no app drew a frame")
    end
    return result
  end,
}
