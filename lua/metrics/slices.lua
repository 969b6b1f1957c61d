-- Which markers cost most: count, total, self and CPU time, and percentiles.

local filters = require "tracelua.std.filters"
local ranking = require "tracelua.std.ranking"
local sched = require "tracelua.std.sched"
local slices = require "tracelua.std.slices"

-- Percentiles and CPU time cost far more than sums, so only the names that are shown get them.
local function ranked(rows, top)
  local names = rows:group_by("name")
    :agg("count = count()", "total = sum(dur)", "self = sum(self_dur)"):top(top, "-total")
  local shown = rows:where("name in $1", names:col("name"))
  local spread = shown:group_by("name"):agg("p50 = p50(dur)", "p99 = p99(dur)", "max = max(dur)")
  return names:join(spread, { by = "name" }), shown
end

local function with_cpu_time(trace, names, shown)
  if not trace:has("sched") then return names:derive("cpu_time", "nil") end
  local times = shown:select("ts", "dur", "utid", "name")
    :intersect(sched.runs(trace, shown), { by = "utid" }):group_by("name"):agg("ran = sum(dur)")
  return names:join(times, { by = "name", how = "left" }):derive("cpu_time", "coalesce(ran, 0)")
end

local TIMES = { { "total", "self", "cpu_time", "p50", "p99", "max", better = "lower" } }

return metric {
  name = "slices", version = "1.1.0", api = 1,
  summary = "Which markers cost most: count, total, self and CPU time",
  needs = { "slice" },
  uses = { "sched" },
  params = {
    top = ranking.TOP, process = filters.PROCESS, thread = filters.THREAD,
    slice = { help = "only markers whose name matches this glob" },
    normalize = { default = false, help = "group names that differ only in their numbers" },
  },
  outputs = {
    { "count", unit = "count", help = "markers that were seen to end" },
    { "unfinished", unit = "count", help = "markers that were not, and are left out" },
    { "by_name", key = { "name" }, columns = TIMES, help = "markers on threads" },
    { "async", key = { "name" }, columns = TIMES, help = "markers that belong to no thread" },
  },
  run = function(trace, params, brief)
    local all = slices.markers(trace)
    if #all == 0 and not trace:has("print") then tracelua.missing("slice") end
    all = filters.apply(trace, all, params)
    if params.slice then all = all:where("name glob $1", params.slice) end
    if params.slice and #all == 0 then
      tracelua.inconclusive("no marker is named '%s'; %s", params.slice,
        filters.hint(trace.slice, params.slice))
    end
    all = slices.intact(trace, all, "marked time")
    if brief then return {} end
    local on_threads = all:where("not open and utid ~= nil")
    local async = all:where("utid == nil and not open")
    if params.normalize then
      on_threads, async = slices.normalize(on_threads), slices.normalize(async)
    end

    return {
      count = #on_threads + #async,
      unfinished = #all - #on_threads - #async,
      by_name = with_cpu_time(trace, ranked(on_threads, params.top))
        :select("name", "count", "total", "self", "cpu_time", "p50", "p99", "max"),
      async = ranking.or_nil(ranked(async, params.top)
        :select("name", "count", "total", "p50", "p99", "max")),
    }
  end,
}
