-- Who is big and who grows: processes, the system, and the graphics heaps.

local android = require "tracelua.std.android"
local charts = require "tracelua.std.charts"
local counters = require "tracelua.std.counters"
local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local ranking = require "tracelua.std.ranking"

local SYSTEM = { "MemTotal", "MemAvailable", "MemFree", "Cached", "AnonPages", "Slab", "SwapFree" }
local HEAPS = { "mem.ion", "mem.ion.*", "mem.dma_heap", "mem.fastrpc[*" }
local MIB = 1 << 20

-- A part of a process's memory that is first heard of midway did not grow from nothing, so its
-- first reading stands for the time before. Many have no shared memory until then, so that part is
-- filled only in `base`, which growth counts from. `read` is the size as it was recorded.
local function filled_back(sizes)
  local firsts = sizes:group_by("upid")
    :agg("anon = first(anon)", "file = first(file)", "shmem = first(shmem)")
    :derive("none", "iif(coalesce(anon, file, shmem) == nil, nil, 0)")
  return sizes:where("rss ~= nil"):join(firsts, { by = "upid", prefix = "first_" })
    :derive("own", "coalesce(anon, first_anon, none) + coalesce(file, first_file, none)")
    :select("ts", "upid", "anon", "swap", "read = rss",
      "rss = coalesce(own + coalesce(shmem, 0), rss)",
      "base = coalesce(own + coalesce(shmem, first_shmem, 0), rss)")
end

-- An exit frees everything, so a process that ended is measured up to its last rise. A row without
-- sizes, at its end, stops its last reading from lasting any longer.
local function by_process(trace, sizes)
  local exits = trace.process:where("end_ts <= $1", trace.end_ts):select("upid", "ts = end_ts")
  return sizes:delta("base", { by = "upid" }):concat(exits):spans { by = "upid" }:group_by("upid")
    :agg("peak = max(read)", "mean = mean(rss, dur)", "first = first(base)", "last = last(rss)",
      "risen = last(base) where base_delta > 0", "anon = last(anon)", "swap = max(swap)")
    :where("peak ~= nil")
    :derive("ended",
      tracelua.expr("anon == 0 or upid in $1", exits:concat(trace.kill):col("upid")))
    :derive("growth", "iif(ended, coalesce(risen, first), last) - first", { unit = "bytes" })
end

local function levels(trace, tracks)
  if #tracks == 0 then return nil end
  return ranking.or_nil(counters.readings(trace, tracks)
    :derive("value", "value", { unit = "bytes" }):spans():group_by("name", "upid", "track_id")
    :agg("first = first(value)", "min = min(value)", "mean = mean(value, dur)", "max = max(value)",
      "last = last(value)"))
end

local function heaps(trace, params)
  local tracks = counters.tracks(trace, HEAPS):concat(trace.track:where { name = "GPU Memory" })
  local all = levels(trace, filters.apply(trace, tracks, params))
  return all and all:top(params.top, "-max")
    :select("name", "process_name", "first", "mean", "max", "last")
end

local function java_heaps(trace, params)
  return ranking.or_nil(filters.apply(trace, android.java_heap(trace), params):group_by("upid")
    :agg("first = first(size)", "peak = max(size)", "last = last(size)"):top(params.top, "-peak")
    :select("pid", "process_name", "first", "peak", "last"))
end

local function notable(trace, result, processes)
  local found = findings.new(trace)
  local grower = processes:top(1, "-growth")[1]
  if grower and (grower.growth or 0) >= 16 * MIB then
    local peak = trace.memory:where { upid = grower.upid }:top(1, "-rss")[1]
    local main = trace.thread:where { upid = grower.upid, is_main_thread = true }[1]
    found:add("Process {process_name} ({pid:id}) grew by {growth:bytes}; its peak was "
      .. "{peak:bytes}.", grower, { ts = peak.ts, utid = main and main.utid })
  end
  local total = result.system and result.system:where { name = "MemTotal" }[1]
  local least = result.min_available
  if total and least and least < total.max / 10 then
    found:add("Available memory fell to {least:bytes} of {total:bytes}.",
      { least = least, total = total.max }, { weight = 1 - least / total.max })
  end
  return found
end

return metric {
  name = "memory", version = "1.2.0", api = 1,
  summary = "Who is big and who grows: processes, the system and graphics heaps",
  needs = { any = { "memory", "meminfo", "heaps", "java_heap_size" } },
  uses = { "kill" },
  params = { top = ranking.TOP, process = filters.PROCESS },
  outputs = {
    { "findings", help = "what stands out" },
    { "peak_rss", unit = "bytes", better = "lower", help = "the most that one process held" },
    { "min_available", unit = "bytes", better = "higher", help = "the least MemAvailable" },
    {
      "by_process", key = { "process_name" },
      columns = { { "peak", "mean", "growth", better = "lower" } },
      help = "resident memory; the mean is weighted by time",
    },
    { "growing", key = { "process_name" }, columns = { growth = { better = "lower" } } },
    { "timeline", help = "a plot of the largest processes, with kills marked" },
    {
      "java_heap", key = { "process_name" }, columns = { { "peak", "last", better = "lower" } },
      help = "the size of each Android process's Java heap",
    },
    { "system", key = { "name" }, help = "/proc/meminfo" },
    {
      "heaps", key = { "name", "process_name" }, columns = { { "max", "mean", better = "lower" } },
    },
  },
  run = function(trace, params, brief)
    local sizes = filled_back(filters.apply(trace, trace.memory, params))
    local processes, result = by_process(trace, sizes), { heaps = heaps(trace, params) }
    result.java_heap = java_heaps(trace, params)
    if #processes > 0 then
      result.peak_rss = processes:col("peak"):max()
      result.by_process = processes:top(params.top, "-peak")
        :select("pid", "process_name", "peak", "mean", "last", "growth", "swap")
      result.growing = ranking.or_nil(processes:where("growth > 0"):top(params.top, "-growth")
        :select("pid", "process_name", "growth", "peak", "ended"))
      if not brief then result.timeline = charts.memory(trace, sizes, "Resident memory") end
    end
    local system = levels(trace, counters.tracks(trace, SYSTEM))
    if system then
      result.system = system:sort("name"):select("name", "first", "min", "mean", "max", "last")
      result.min_available = system:where { name = "MemAvailable" }:col("min"):min()
    end
    if not next(result) then tracelua.missing("memory", "meminfo", "heaps") end
    result.findings = notable(trace, result, processes)
    return result
  end,
}
