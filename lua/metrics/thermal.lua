-- Temperatures, and the time spent throttled by cooling devices or frequency limits.

local charts = require "tracelua.std.charts"
local counters = require "tracelua.std.counters"
local findings = require "tracelua.std.findings"
local ranking = require "tracelua.std.ranking"

local HOT = 80

-- The spans of the zones that are read in one unit. Zones of one type are told apart by what the
-- recorder calls them, or else by a number.
local function temperatures(trace, unit, per_degree)
  local tracks = trace.track:where { unit = unit }
  local zones = tracks
    :select("track_id = id", "description", "type = gsub(name, ' Temperature$', '')", "ts = 0",
      "n = 1"):cumsum("n", { by = "type" })
  zones = zones:join(zones:group_by("type"):agg("alike = count()"), { by = "type" })
    :select("track_id",
      "zone = iif(alike == 1, type, type .. ' (' .. coalesce(description, '' .. n_cumsum) .. ')')")
  return counters.spans(trace, tracks):join(zones, { by = "track_id" })
    :derive("temp", tracelua.expr("value / $1", per_degree), { unit = "°C" })
    :select("ts", "dur", "zone", "temp")
end

local function cooling_spans(trace)
  return counters.spans(trace, counters.tracks(trace, "* Cooling Device"))
    :select("ts", "dur", "value", "device = gsub(name, ' Cooling Device$', '')", "held = value > 0")
end

-- A limit throttles when it is below the most that its CPU is known to be capable of.
local function limit_spans(trace)
  local spans = counters.spans(trace, counters.tracks(trace, "Cpu * Max Freq Limit"))
    :derive("limit", "value", { unit = "kHz" }):select("ts", "dur", "cpu", "limit")
  local seen = counters.readings(trace, counters.tracks(trace, "cpufreq"))
  local best = spans:concat(trace.cpu_available_frequencies:select("cpu", "limit = freq"))
    :concat(seen:group_by("cpu"):agg("limit = max(value)"))
    :group_by("cpu"):agg("best = max(limit)")
  return spans:join(best, { by = "cpu" }):derive("held", "limit < best")
end

-- For each `key`, the time that it was held back, its share of the trace, and further aggregates.
local function throttling(trace, spans, key, ...)
  local sums = spans:group_by(key):agg("throttled = sum(dur) where held", ...)
  return ranking.or_nil(ranking.share(sums, "throttled", trace.dur):sort("-throttled", key))
end

local function notable(trace, result)
  local found = findings.new(trace)
  if (result.throttled_time or 0) > 0 then
    found:add("A cooling device or frequency limit was in force for {throttled_time:ns}, "
      .. "{throttled_share:ratio} of the trace.", result, { weight = result.throttled_share })
  end
  if (result.max_temp or 0) >= HOT then
    found:add("Zone {zone} reached {max} °C.", result.zones[1])
  end
  return found
end

return metric {
  name = "thermal", version = "1.1.0", api = 1,
  summary = "Temperatures, and the time spent throttled",
  needs = { "thermal" },
  params = { top = ranking.TOP },
  outputs = {
    { "findings", help = "what stands out" },
    { "max_temp", unit = "°C", better = "lower", help = "of any zone" },
    { "throttled_time", unit = "ns", better = "lower", help = "under any cooling or limit" },
    { "throttled_share", unit = "ratio", better = "lower" },
    { "zones", key = { "zone" }, columns = { { "mean", "max", better = "lower" } } },
    { "timeline", help = "a plot of the hottest zones" },
    { "cooling", key = { "device" }, columns = { throttled = { better = "lower" } } },
    { "limits", key = { "cpu" }, columns = { throttled = { better = "lower" } } },
  },
  run = function(trace, params)
    -- Events give thousandths of a degree, and polls whole degrees.
    local temps = temperatures(trace, "mC", 1000):concat(temperatures(trace, "C", 1)):sort("ts")
    local result = {}
    if #temps > 0 then
      result.zones = temps:group_by("zone"):agg("first = first(temp)", "mean = mean(temp, dur)",
        "max = max(temp)", "last = last(temp)"):top(params.top, "-max")
      result.max_temp = result.zones[1].max
      local hottest = temps:where("zone in $1", result.zones:head(charts.LINES):col("zone"))
      result.timeline = charts.mean(trace, hottest, {
        by = "zone", y = "temp", title = "Temperature", min = hottest:col("temp"):min() // 5 * 5,
      })
    end
    local cooling, limits = cooling_spans(trace), limit_spans(trace)
    result.cooling = throttling(trace, cooling, "device", "max_state = max(value)")
    result.limits =
      throttling(trace, limits, "cpu", "min_limit = min(limit)", "max_freq = max(best)")
    if result.cooling or result.limits then
      result.throttled_time = cooling:concat(limits):where("held"):merge_overlaps():col("dur"):sum()
      result.throttled_share = trace.dur > 0 and result.throttled_time / trace.dur or nil
    end
    -- These events fire on a change, so their absence says nothing of the state.
    if not next(result) then tracelua.missing("thermal") end
    result.findings = notable(trace, result)
    return result
  end,
}
