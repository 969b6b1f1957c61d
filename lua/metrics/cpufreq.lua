-- Frequency and idle residency by CPU and cluster, and the cycles that each process used.

local clusters = require "metrics.lib.clusters"
local rows = require "metrics.lib.rows"
local runs = require "metrics.lib.runs"
local series = require "metrics.lib.series"

local AWAKE = 0xFFFFFFFF -- the idle state of a CPU that is not idle

local function spans_of(trace, name, column, unit)
  local spans = series.spans(trace, trace.track:where { name = name }:where("cpu", ">=", 0))
  return spans:derive(column, spans:col("value"), { unit = unit })
    :select("ts", "dur", "cpu", column)
end

-- The spans whose frequency is known. Snapshots tell nothing of the time between them. A poll of 0
-- means that a CPU is offline, unless no CPU ever has more: then there is no cpufreq driver.
local function known_frequencies(trace, spans)
  local tracks = trace.track:where { name = "cpufreq" }:where("cpu", ">=", 0)
  local snapshots = tracks:where { description = "snapshots only" }
  if #snapshots > 0 then
    tracelua.warn("the frequency of %d CPUs is unknown between their snapshots; record the event "
      .. "cpu_frequency", #snapshots)
  end
  if spans:col("freq"):max() == 0 and series.readings(trace.whole, tracks):col("value"):max() == 0
  then
    tracelua.warn("every frequency reads 0, so the machine has no cpufreq driver")
    return spans:head(0)
  end
  return spans:join(snapshots:select("cpu"), { by = "cpu", how = "anti" })
end

-- Sums of `time` by cpu and `column`, to which a nil value adds the rest of each CPU's time.
local function with_unknown(trace, spans, column, cpus)
  local sums = spans:group_by("cpu", column):agg("time = sum(dur)")
  local known = sums:concat(trace.cpu):concat(cpus):group_by("cpu"):agg("time = sum(time)")
  return sums:concat(known:derive("time", trace.dur - known:col("time")):where("time", ">", 0))
end

local function residency(sums, groups, column)
  local times = groups:join(sums, { by = "cpu" }):group_by("cpus", column)
    :agg("time = sum(time)", "first = min(cpu)"):where("time", ">", 0)
  times = times:join(times:group_by("cpus"):agg("all = sum(time)", "cpu = min(first)"),
    { by = "cpus" })
  return rows.share(times, "time", times:col("all")):sort("cpu", column)
    :select("cpus", column, "time", "share")
end

-- `times` has utid, freq and time.
local function add_cycles(result, times, trace, params)
  times = rows.chosen(times, trace, params)
  times = times:derive("cycles", times:col("time") / 1e6 * times:col("freq"))
  local processes = times:group_by("upid")
    :agg("cycles = sum(cycles)", "cpu_time = sum(time)", "mean_freq = mean(freq, time)")
  processes = processes:derive("gigacycles", processes:col("cycles") / 1e9)
  result.gigacycles = processes:col("gigacycles"):sum()
  result.by_process = rows.top(rows.share(processes, "cycles"), "cycles", params)
    :select("pid", "process_name", "cpu_time", "mean_freq", "gigacycles", "share")
end

local function from_readings(result, trace, readings, params)
  local spans = known_frequencies(trace, readings)
  local sums = with_unknown(trace, spans, "freq", readings:distinct("cpu"))
  local groups = clusters.of(trace, sums, params.by == "cpu")
  result.residency = residency(sums, groups, "freq")
  local online, unknown = sums:where("freq", ">", 0), sums:where { freq = tracelua.null }
  result.by_cpu = groups:concat(online):concat(unknown:select("cpu", "unknown = time"))
    :group_by("cpu"):agg("min_freq = min(freq)", "mean_freq = mean(freq, time)",
      "max_freq = max(freq)", "unknown = sum(unknown)")
  result.mean_freq = online:agg("mean = mean(freq, time)")[1].mean
  result.timeline = series.mean_plot(trace,
    spans:where("freq", ">", 0):join(groups, { by = "cpu" }),
    { by = "cpus", y = "freq", title = "CPU frequency" })
  if not trace:has("sched") then return end

  local busy = rows.sound(trace.sched:where("utid", "~=", 0), "running time")
  local times = runs.awake(trace, busy:select("ts", "dur", "cpu", "utid"))
    :intersect(spans:where("freq", ">", 0), { by = "cpu", how = "left" })
    :group_by("utid", "freq"):agg("time = sum(dur)")
  result.unknown_time = rows.chosen(times, trace, params):where { freq = tracelua.null }
    :col("time"):sum()
  if #online > 0 then add_cycles(result, times:where("freq", ">", 0), trace, params) end
end

-- Each thread's times are cumulative. A frequency that its first poll leaves out stood at zero.
local function from_polls(result, trace, params)
  local polls = trace.time_in_state
  local began = polls:group_by("utid"):agg("ts = min(ts)")
  local before = polls:join(began, { by = { "utid", "ts" }, how = "semi" })
  local times = polls:group_by("utid", "cpu", "freq"):agg("time = last(time)")
    :concat(before:derive("time", -before:col("time")))
    :group_by("utid", "cpu", "freq"):agg("time = sum(time)"):where("time", ">", 0)
  local chosen = rows.chosen(times, trace, params)
  local groups = clusters.of(trace, trace.cpu_available_frequencies:concat(times))
  result.residency = residency(chosen, groups, "freq")
  result.mean_freq = chosen:agg("mean = mean(freq, time)")[1].mean
  tracelua.warn("frequencies come from time_in_state, so they cover only the time that threads ran")
  add_cycles(result, times, trace, params)
end

local function idle_states(trace, spans, frequencies, params)
  local sums = with_unknown(trace, spans, "state", spans:distinct("cpu"))
  local groups = clusters.of(trace, sums:concat(frequencies:distinct("cpu", "freq")),
    params.by == "cpu")
  return residency(sums, groups, "state")
    :derive("state", function(row)
      return row.state == AWAKE and "awake" or row.state and "idle " .. row.state or "unknown"
    end)
end

return metric {
  name = "cpufreq", version = "1.1.0", api = 1,
  summary = "Frequency and idle residency, and the cycles that each process used",
  needs = { any = { "cpufreq", "cpuidle", "time_in_state" } },
  uses = { "sched" },
  params = {
    top = rows.TOP, process = rows.PROCESS, thread = rows.THREAD,
    by = { default = "cluster", choices = { "cluster", "cpu" }, help = "how to group residencies" },
  },
  outputs = {
    mean_freq = { unit = "kHz", help = "weighted by time, over the CPUs that were online" },
    gigacycles = { better = "lower", help = "the time that threads ran, times the frequency" },
    unknown_time = { unit = "ns", help = "time that threads ran at a frequency that is not known" },
    by_cpu = { key = { "cpu" } },
    residency = { key = { "cpus", "freq" }, help = "a nil frequency is unknown, and 0 is offline" },
    idle = { key = { "cpus", "state" } },
    by_process = { key = { "process_name" }, columns = { gigacycles = { better = "lower" } } },
    timeline = { help = "a plot of the mean frequency" },
  },
  order = {
    "mean_freq", "gigacycles", "unknown_time", "by_cpu", "timeline", "residency", "idle",
    "by_process",
  },
  run = function(trace, params)
    local result, frequencies = {}, spans_of(trace, "cpufreq", "freq", "kHz")
    if #frequencies > 0 then
      from_readings(result, trace, frequencies, params)
    elseif trace:has("time_in_state") and #trace.time_in_state > 0 then
      from_polls(result, trace, params)
    end
    local idle = spans_of(trace, "cpuidle", "state", "id")
    if #idle > 0 then result.idle = idle_states(trace, idle, frequencies, params) end
    if not next(result) then tracelua.missing("cpufreq") end
    if not result.residency then tracelua.warn("no CPU's frequency was recorded") end
    return result
  end,
}
