-- Frequency and idle residency by CPU and cluster, and the cycles that each process used.

local charts = require "tracelua.std.charts"
local counters = require "tracelua.std.counters"
local filters = require "tracelua.std.filters"
local loss = require "tracelua.std.loss"
local ranking = require "tracelua.std.ranking"
local sched = require "tracelua.std.sched"

local STATE_NAME = "case(state == 0xFFFFFFFF, 'awake', state == nil, 'unknown', 'idle ' .. state)"

local function tracks_of(trace, name) return trace.track:where("name == $1 and cpu >= 0", name) end

local function spans_of(trace, name, column, unit)
  return counters.spans(trace, tracks_of(trace, name)):derive(column, "value", { unit = unit })
    :select("ts", "dur", "cpu", column)
end

-- Snapshots tell nothing of the time between them. A poll of 0 means that a CPU is offline, unless
-- no CPU ever has more: then there is no cpufreq driver.
local function known_frequencies(trace, spans)
  local tracks = tracks_of(trace, "cpufreq")
  local snapshots = tracks:where { description = "snapshots only" }
  if #snapshots > 0 then
    tracelua.warn("the frequency of %d CPUs is unknown between their snapshots; record the event "
      .. "cpu_frequency", #snapshots)
  end
  if spans:col("freq"):max() == 0 and counters.readings(trace.whole, tracks):col("value"):max() == 0
  then
    tracelua.warn("every frequency reads 0, so the machine has no cpufreq driver")
    return spans:head(0)
  end
  return spans:where("cpu not in $1", snapshots:col("cpu"))
end

-- Sums of `time` by cpu and `column`, to which a nil value adds the rest of each CPU's time. `cpus`
-- are any that neither the spans nor the trace may have.
local function with_unknown(trace, spans, column, cpus)
  local sums = spans:group_by("cpu", column):agg("time = sum(dur)")
  local unknown = sums:concat(trace.cpu):concat(cpus):group_by("cpu")
    :agg(tracelua.expr("time = $1 - sum(time)", trace.dur))
  return sums:concat(unknown:where("time > 0"))
end

local function groups_of(trace, frequencies, params)
  local groups = sched.clusters(trace, frequencies)
  if params.by == "cpu" then return groups:derive("cpus", "tostring(cpu)") end
  return groups
end

local function residency(sums, groups, column)
  local times = groups:join(sums, { by = "cpu" }):group_by("cpus", column)
    :agg("time = sum(time)", "first = min(cpu)"):where("time > 0")
  local wholes = times:group_by("cpus"):agg("all = sum(time)", "cpu = min(first)")
  return times:join(wholes, { by = "cpus" }):derive("share", "time / all", { unit = "ratio" })
    :sort("cpu", column):select("cpus", column, "time", "share")
end

-- `times` has utid, freq and time.
local function add_cycles(result, times, params)
  local processes = times:group_by("upid")
    :agg("cycles = sum(time / 1e6 * freq)", "cpu_time = sum(time)", "mean_freq = mean(freq, time)")
    :derive("gigacycles", "cycles / 1e9")
  result.gigacycles = processes:col("gigacycles"):sum()
  result.by_process = ranking.of(processes, "cycles", params.top)
    :select("pid", "process_name", "cpu_time", "mean_freq", "gigacycles", "share")
end

local function from_readings(trace, readings, params, brief)
  local spans = known_frequencies(trace, readings)
  local sums = with_unknown(trace, spans, "freq", readings:distinct("cpu"))
  local groups, online = groups_of(trace, sums, params), spans:where("freq > 0")
  local result = {
    mean_freq = sums:agg("mean = mean(freq, time) where freq > 0")[1].mean,
    by_cpu = groups:concat(sums):group_by("cpu"):agg("min_freq = min(freq) where freq > 0",
      "mean_freq = mean(freq, time) where freq > 0", "max_freq = max(freq) where freq > 0",
      "unknown = sum(time) where freq == nil"),
    residency = residency(sums, groups, "freq"),
    timeline = charts.mean(trace, online:join(groups, { by = "cpu" }),
      { by = "cpus", y = "freq", title = "CPU frequency" }),
  }
  if not trace:has("sched") then return result end

  local busy = trace.sched:select("ts", "dur", "cpu", "utid", "lossy"):where("utid ~= 0")
  busy = loss.exclude(busy, "running time")
  if brief then return result end
  local times = sched.awake(trace, busy):intersect(online, { by = "cpu", how = "left" })
    :group_by("utid", "freq"):agg("time = sum(dur)")
  times = filters.apply(trace, times, params)
  result.unknown_time = times:where("freq == nil"):col("time"):sum()
  if result.mean_freq then add_cycles(result, times:where("freq > 0"), params) end
  return result
end

-- Each thread's times are cumulative. A frequency that its first poll leaves out stood at zero.
local function from_polls(trace, params)
  local polls = trace.time_in_state
  local times = polls:join(polls:group_by("utid"):agg("began = min(ts)"), { by = "utid" })
    :group_by("utid", "cpu", "freq"):agg("time = last(time) - (sum(time) where ts == began)")
    :where("time > 0")
  local chosen = filters.apply(trace, times, params)
  local groups = sched.clusters(trace, trace.cpu_available_frequencies:concat(times))
  local result = {
    residency = residency(chosen, groups, "freq"),
    mean_freq = chosen:agg("mean = mean(freq, time)")[1].mean,
  }
  tracelua.warn("frequencies come from time_in_state, so they cover only the time that threads ran")
  add_cycles(result, chosen, params)
  return result
end

local function idle_residency(trace, frequencies, params)
  local idle = spans_of(trace, "cpuidle", "state", "id")
  if #idle == 0 then return nil end
  local sums = with_unknown(trace, idle, "state", trace.cpu)
  local groups = groups_of(trace, sums:concat(frequencies:distinct("cpu", "freq")), params)
  return residency(sums, groups, "state"):derive("state", STATE_NAME)
end

-- Whether there is such a residency. Only lost data can leave readings without any span.
local function has_idle(trace)
  if #loss.gaps(trace, "counter") > 0 then return #spans_of(trace, "cpuidle", "state", "id") > 0 end
  return #counters.readings(trace, tracks_of(trace, "cpuidle")) > 0
end

return metric {
  name = "cpufreq", version = "1.1.0", api = 1,
  summary = "Frequency and idle residency, and the cycles that each process used",
  needs = { any = { "cpufreq", "cpuidle", "time_in_state" } },
  uses = { "sched" },
  params = {
    top = ranking.TOP, process = filters.PROCESS, thread = filters.THREAD,
    by = { default = "cluster", choices = { "cluster", "cpu" }, help = "how to group residencies" },
  },
  outputs = {
    { "mean_freq", unit = "kHz", help = "weighted by time, over the CPUs that were online" },
    { "gigacycles", better = "lower", help = "the time that threads ran, times the frequency" },
    { "unknown_time", unit = "ns", help = "time that threads ran at an unknown frequency" },
    { "by_cpu", key = { "cpu" } },
    { "timeline", help = "a plot of the mean frequency" },
    { "residency", key = { "cpus", "freq" }, help = "a nil frequency is unknown, and 0 offline" },
    { "idle", key = { "cpus", "state" } },
    { "by_process", key = { "process_name" }, columns = { gigacycles = { better = "lower" } } },
  },
  run = function(trace, params, brief)
    local result, frequencies = {}, spans_of(trace, "cpufreq", "freq", "kHz")
    if #frequencies > 0 then
      result = from_readings(trace, frequencies, params, brief)
    elseif trace:has("time_in_state") and #trace.time_in_state > 0 then
      result = from_polls(trace, params)
    end
    if not brief then result.idle = idle_residency(trace, frequencies, params) end
    if not next(result) and not (brief and has_idle(trace)) then tracelua.missing("cpufreq") end
    if not result.residency then tracelua.warn("no CPU's frequency was recorded") end
    return result
  end,
}
