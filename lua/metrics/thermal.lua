-- Temperatures, and the time spent throttled by cooling devices or frequency limits.

local findings = require "metrics.lib.findings"
local rows = require "metrics.lib.rows"
local series = require "metrics.lib.series"

local HOT, LINES = 80, 5

-- The tracks of one unit as track_id and `zone`. Zones of one type are told apart by what the
-- recorder calls them, or else by a number.
local function zones_of(trace, unit)
  local tracks = trace.track:where { unit = unit }
  tracks = tracks:derive("zone", tracks:col("name"):gsub(" Temperature$", ""))
  local counts, numbers = {}, {}
  for _, id, zone in tracks:each("id", "zone") do
    counts[zone] = (counts[zone] or 0) + 1
    numbers[id] = counts[zone]
  end
  return tracks:derive("zone", function(row)
    if counts[row.zone] == 1 then return row.zone end
    return ("%s (%s)"):format(row.zone, row.description or numbers[row.id])
  end)
end

-- Events give thousandths of a degree, and polls whole degrees.
local function temperatures(trace)
  local function of(unit, scale)
    local zones = zones_of(trace, unit)
    local spans = series.spans(trace, zones)
      :join(zones:select("track_id = id", "zone"), { by = "track_id" })
    return spans:derive("temp", spans:col("value") / scale, { unit = "°C" })
      :select("ts", "dur", "zone", "temp")
  end
  return of("mC", 1000):concat(of("C", 1)):sort("ts")
end

-- For each `key`, the time in `throttled`, which is part of `spans`, and its share of the trace.
local function throttling(trace, spans, throttled, key, ...)
  local sums = spans:concat(throttled:select(key, "held = dur")):group_by(key)
    :agg("throttled = sum(held)", ...)
  return rows.any(rows.share(sums, "throttled", trace.dur):sort("-throttled", key))
end

local function cooling(trace)
  local spans = series.spans(trace, series.tracks(trace, "* Cooling Device"))
  spans = spans:derive("device", spans:col("name"):gsub(" Cooling Device$", ""))
  local active = spans:where("value", ">", 0)
  return throttling(trace, spans, active, "device", "max_state = max(value)"), active
end

-- A limit throttles when it is below the most that its CPU is known to be capable of.
local function limits(trace)
  local spans = series.spans(trace, series.tracks(trace, "Cpu * Max Freq Limit"))
  spans = spans:derive("limit", spans:col("value"), { unit = "kHz" })
    :select("ts", "dur", "cpu", "limit")
  local seen = series.readings(trace, series.tracks(trace, "cpufreq"))
  local best = spans:concat(trace.cpu_available_frequencies:select("cpu", "limit = freq"))
    :concat(seen:group_by("cpu"):agg("limit = max(value)"))
    :group_by("cpu"):agg("best = max(limit)")
  spans = spans:join(best, { by = "cpu" })
  local held = spans:derive("short", spans:col("best") - spans:col("limit")):where("short", ">", 0)
  return throttling(trace, spans, held, "cpu", "min_limit = min(limit)", "max_freq = max(best)"),
    held
end

local function notable(trace, result)
  local list, add = findings.new(trace)
  if (result.throttled_time or 0) > 0 then
    add("A cooling device or frequency limit was in force for {throttled_time:ns}, "
      .. "{throttled_share:ratio} of the trace.", result)
  end
  if (result.max_temp or 0) >= HOT then add("Zone {zone} reached {max} °C.", result.zones[1]) end
  return findings.any(list)
end

local LESS = { better = "lower" }

return metric {
  name = "thermal", version = "1.1.0", api = 1,
  summary = "Temperatures, and the time spent throttled",
  needs = { "thermal" },
  params = { top = rows.TOP },
  outputs = {
    findings = { help = "what stands out" },
    max_temp = { unit = "°C", better = "lower", help = "of any zone" },
    throttled_time = { unit = "ns", better = "lower", help = "with any cooling or limit in force" },
    throttled_share = { unit = "ratio", better = "lower" },
    zones = { key = { "zone" }, columns = { mean = LESS, max = LESS } },
    timeline = { help = "a plot of the hottest zones" },
    cooling = { key = { "device" }, columns = { throttled = LESS } },
    limits = { key = { "cpu" }, columns = { throttled = LESS } },
  },
  order = {
    "findings", "max_temp", "throttled_time", "throttled_share", "zones", "timeline", "cooling",
    "limits",
  },
  run = function(trace, params)
    local result, temps = {}, temperatures(trace)
    if #temps > 0 then
      result.zones = rows.top(temps:group_by("zone"):agg("first = first(temp)",
        "mean = mean(temp, dur)", "max = max(temp)", "last = last(temp)"), "max", params)
      result.max_temp = result.zones[1].max
      local hottest = temps:join(result.zones:head(LINES), { by = "zone", how = "semi" })
      result.timeline = series.mean_plot(trace, hottest, {
        by = "zone", y = "temp", title = "Temperature", min = hottest:col("temp"):min() // 5 * 5,
      })
    end
    local cooled, limited
    result.cooling, cooled = cooling(trace)
    result.limits, limited = limits(trace)
    if result.cooling or result.limits then
      result.throttled_time = cooled:select("ts", "dur"):concat(limited:select("ts", "dur"))
        :merge_overlaps():col("dur"):sum()
      result.throttled_share = trace.dur > 0 and result.throttled_time / trace.dur or nil
    end
    -- These events fire on a change, so their absence says nothing of the state.
    if not next(result) then tracelua.missing("thermal") end
    result.findings = notable(trace, result)
    return result
  end,
}
