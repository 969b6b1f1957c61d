-- Which markers cost most: count, total, self and CPU time, and percentiles.

local gaps = require "metrics.lib.gaps"
local markers = require "metrics.lib.markers"
local rows = require "metrics.lib.rows"
local runs = require "metrics.lib.runs"

-- Percentiles and CPU time cost far more than sums, so only the names that are shown get them.
local function ranked(slices, params)
  local names = slices:group_by("name")
    :agg("count = count()", "total = sum(dur)", "self = sum(self_dur)")
  names = rows.top(names, "total", params)
  local shown = slices:join(names, { by = "name", how = "semi" })
  local spread = shown:group_by("name"):agg("p50 = p50(dur)", "p99 = p99(dur)", "max = max(dur)")
  return names:join(spread, { by = "name" }), shown
end

local function with_cpu_time(trace, names, shown)
  if not trace:has("sched") then return names:derive("cpu_time", function() end) end
  local on_cpu = shown:select("ts", "dur", "utid", "name")
    :intersect(runs.of_threads(trace, shown), { by = "utid" })
    :group_by("name"):agg("dur = sum(dur)")
  local sums = names:concat(on_cpu):group_by("name"):agg("cpu_time = sum(dur)")
  return names:join(sums, { by = "name" })
end

local TIME = { better = "lower" }
local TIMES = { total = TIME, self = TIME, cpu_time = TIME, p50 = TIME, p99 = TIME, max = TIME }

return metric {
  name = "slices", version = "1.1.0", api = 1,
  summary = "Which markers cost most: count, total, self and CPU time",
  needs = { "slice" },
  uses = { "sched" },
  params = {
    top = rows.TOP, process = rows.PROCESS, thread = rows.THREAD,
    slice = { help = "only markers whose name matches this glob" },
    normalize = { default = false, help = "group names that differ only in their numbers" },
  },
  outputs = {
    count = { unit = "count", help = "markers that were seen to end" },
    unfinished = { unit = "count", help = "markers that were not, and are left out" },
    by_name = { key = { "name" }, columns = TIMES, help = "markers on threads" },
    async = { key = { "name" }, columns = TIMES, help = "markers that belong to no thread" },
  },
  order = { "count", "unfinished", "by_name", "async" },
  run = function(trace, params)
    local all = markers.of(trace)
    if #all == 0 and not trace:has("print") then tracelua.missing("slice") end
    all = rows.chosen(all, trace, params)
    if params.slice then all = all:where("name", "glob", params.slice) end
    if params.slice and #all == 0 then
      tracelua.inconclusive("no marker is named '%s'; %s", params.slice,
        rows.hint(trace.slice, params.slice))
    end
    all = gaps.whole_slices(trace, all, "marked time")
    local slices = all:where { open = false }
    if params.normalize then slices = markers.normalize(slices) end

    return {
      count = #slices,
      unfinished = #all - #slices,
      by_name = with_cpu_time(trace, ranked(slices:where("utid", ">=", 0), params))
        :select("name", "count", "total", "self", "cpu_time", "p50", "p99", "max"),
      async = rows.any(ranked(slices:where { utid = tracelua.null }, params)
        :select("name", "count", "total", "p50", "p99", "max")),
    }
  end,
}
