-- Who is big and who grows: processes, the system, and the graphics heaps.

local findings = require "metrics.lib.findings"
local rows = require "metrics.lib.rows"
local series = require "metrics.lib.series"

local SYSTEM = { "MemTotal", "MemAvailable", "MemFree", "Cached", "AnonPages", "Slab", "SwapFree" }
local HEAPS = { "mem.ion", "mem.ion.*", "mem.dma_heap", "mem.fastrpc[*" }
local MIB = 1 << 20

-- A part of a process's memory that is first heard of midway did not grow from nothing, so its
-- first reading stands for the time before. Many have no shared memory until then, so that part is
-- filled only in `base`, which growth counts from. `read` is the size as it was recorded.
local function filled_back(sizes)
  local firsts = sizes:group_by("upid")
    :agg("anon = first(anon)", "file = first(file)", "shmem = first(shmem)")
  firsts = firsts:derive("none", function(row) return (row.anon or row.file or row.shmem) and 0 end)
  sizes = sizes:where("rss", "~=", tracelua.null):join(firsts, { by = "upid", prefix = "first_" })
  local read, none = sizes:col("rss"), sizes:col("none")
  local function part(name)
    return sizes:col(name):coalesce(sizes:col("first_" .. name)):coalesce(none)
  end
  local own = part("anon") + part("file")
  return sizes:select("ts", "upid", "anon", "swap", "read = rss")
    :derive("rss", (own + sizes:col("shmem"):coalesce(none)):coalesce(read))
    :derive("base", (own + part("shmem")):coalesce(read))
end

-- An exit frees everything, so a process that ended is measured up to its last rise.
local function growth_of(process)
  return (process.ended and (process.risen or process.first) or process.last) - process.first
end

local function by_process(trace, sizes)
  local exits = trace.process:where("end_ts", "<=", trace.end_ts):select("upid", "ts = end_ts")
  local gone = exits:concat(trace.kill):group_by("upid"):agg("exit = min(ts)")
  local rises = sizes:delta("base", { by = "upid" }):where("base_delta", ">", 0)
    :group_by("upid"):agg("risen = last(base)")
  -- A row without sizes, at a process's end, stops its last reading from lasting any longer.
  return sizes:concat(exits):spans { by = "upid" }:group_by("upid")
    :agg("peak = max(read)", "mean = mean(rss, dur)", "first = first(base)", "last = last(rss)",
      "anon = last(anon)", "swap = max(swap)")
    :where("peak", "~=", tracelua.null)
    :join(rises, { by = "upid", how = "left" }):join(gone, { by = "upid", how = "left" })
    :derive("ended", function(row) return row.exit ~= nil or row.anon == 0 end)
    :derive("growth", growth_of, { unit = "bytes" })
end

local function levels(trace, tracks)
  if #tracks == 0 then return nil end
  local readings = series.readings(trace, tracks)
  readings = readings:derive("value", readings:col("value"), { unit = "bytes" }):spans()
  return rows.any(readings:group_by("name", "upid", "track_id"):agg("first = first(value)",
    "min = min(value)", "mean = mean(value, dur)", "max = max(value)", "last = last(value)"))
end

local function heaps(trace, params)
  local tracks = series.tracks(trace, HEAPS):concat(trace.track:where { name = "GPU Memory" })
  local all = levels(trace, params.process and rows.chosen(tracks, trace, params) or tracks)
  return all and rows.top(all, "max", params)
    :select("name", "process_name", "first", "mean", "max", "last")
end

local function notable(trace, result)
  local list, add = findings.new(trace)
  local grower = result.growing and result.growing[1]
  if grower and grower.growth >= 16 * MIB then
    add("Process {process_name} ({pid:id}) grew by {growth:bytes}; its peak was {peak:bytes}.",
      grower)
  end
  local total = result.system and result.system:where { name = "MemTotal" }[1]
  if total and result.min_available and result.min_available < total.max / 10 then
    add("Available memory fell to {least:bytes} of {total:bytes}.",
      { least = result.min_available, total = total.max })
  end
  return findings.any(list)
end

local SIZE = { better = "lower" }

return metric {
  name = "memory", version = "1.1.0", api = 1,
  summary = "Who is big and who grows: processes, the system and graphics heaps",
  needs = { any = { "memory", "meminfo", "heaps" } },
  uses = { "kill" },
  params = { top = rows.TOP, process = rows.PROCESS },
  outputs = {
    findings = { help = "what stands out" },
    peak_rss = { unit = "bytes", better = "lower", help = "the most that one process held" },
    min_available = { unit = "bytes", better = "higher", help = "the least MemAvailable" },
    by_process = {
      key = { "process_name" }, columns = { peak = SIZE, mean = SIZE, growth = SIZE },
      help = "resident memory; the mean is weighted by time",
    },
    growing = { key = { "process_name" }, columns = { growth = SIZE } },
    timeline = { help = "a plot of the largest processes, with kills marked" },
    system = { key = { "name" }, help = "/proc/meminfo" },
    heaps = { key = { "name", "process_name" }, columns = { max = SIZE, mean = SIZE } },
  },
  order = {
    "findings", "peak_rss", "min_available", "by_process", "growing", "timeline", "system", "heaps",
  },
  run = function(trace, params)
    local sizes = filled_back(rows.chosen(trace.memory, trace, params))
    local processes, result = by_process(trace, sizes), { heaps = heaps(trace, params) }
    if #processes > 0 then
      result.peak_rss = processes:col("peak"):max()
      result.by_process = rows.top(processes, "peak", params)
        :select("pid", "process_name", "peak", "mean", "last", "growth", "swap")
      result.growing = rows.any(rows.top(processes:where("growth", ">", 0), "growth", params)
        :select("pid", "process_name", "growth", "peak", "ended"))
      result.timeline = series.memory_plot(trace, sizes, "Resident memory")
    end
    local system = levels(trace, series.tracks(trace, SYSTEM))
    if system then
      result.system = system:sort("name"):select("name", "first", "min", "mean", "max", "last")
      result.min_available = system:where { name = "MemAvailable" }:col("min"):min()
    end
    if not next(result) then tracelua.missing("memory", "meminfo", "heaps") end
    result.findings = notable(trace, result)
    return result
  end,
}
