-- The energy that each power rail delivered, and what the battery's gauge says.

local charts = require "tracelua.std.charts"
local counters = require "tracelua.std.counters"
local findings = require "tracelua.std.findings"
local ranking = require "tracelua.std.ranking"

-- Adds `power` to rows with a `change` in microjoules over `dur` nanoseconds.
local function with_power(rows)
  return rows:derive("power", "change * 1e6 / dur", { unit = "mW" })
end

-- Gives the usual time between readings.
local function warn_of_polling(trace, steps)
  local period = steps:col("elapsed"):percentile(50)
  local covered = steps:merge_overlaps():col("dur"):sum()
  local function ns(time) return tracelua.format(time, "ns") end
  if trace.is_window and trace.dur < period then
    tracelua.warn("this phase lasts %s, less than the %s between readings, so its energy is an "
      .. "estimate that includes its surroundings; lower battery_poll_ms",
      ns(trace.dur), ns(period))
  end
  if covered < trace.dur * (trace.is_window and 0.99 or 0.5) then
    tracelua.warn("the readings cover only %s of %s, and the rest is not counted", ns(covered),
      ns(trace.dur))
  end
  return period
end

local function rail_steps(trace)
  local tracks = trace.track:where { unit = "uJ" }
  local steps = counters.steps(trace, tracks)
  local rising = steps:where("change >= 0")
  if #rising < #steps then
    tracelua.warn("a meter ran backwards %d times, and those stretches are left out",
      #steps - #rising)
  end
  local names = tracks:derive("rail", "gsub(name, '^power%.(.*)_uws$', '%1')")
    :select("track_id = id", "rail", "subsystem = coalesce(description, rail)")
  return rising:join(names, { by = "track_id" })
end

local function power_plot(trace, steps, subsystems)
  local points = with_power(steps):clip(trace.start_ts, trace.end_ts)
    :where("subsystem in $1", subsystems:head(charts.LINES):col("subsystem"))
    :bucket(charts.step(trace))
    :group_by("subsystem", "track_id", "bucket"):agg("power = mean(power, dur)")
    :group_by("ts = bucket", "subsystem"):agg("power = sum(power)"):sort("ts")
  if #points < 2 then return nil end
  return plot.line(points, { y = "power", by = "subsystem", title = "Power" })
end

local function from_rails(trace, params)
  local steps = rail_steps(trace)
  if #steps == 0 then return {} end
  local rails = with_power(steps:group_by("track_id", "rail", "subsystem")
    :agg("change = sum(change)", "dur = sum(dur)"))
    :derive("total", "round(change)", { unit = "uJ" })
  local subsystems = ranking.of(
    rails:group_by("subsystem"):agg("total = sum(total)", "power = sum(power)"), "total", 0)
  return {
    total = rails:col("total"):sum(),
    power = rails:col("power"):sum(),
    period = warn_of_polling(trace, steps),
    by_subsystem = subsystems,
    rails = ranking.of(rails, "total", params.top)
      :select("rail", "subsystem", "total", "power", "share"),
    timeline = power_plot(trace, steps, subsystems),
  }
end

local function from_battery(trace, has_rails)
  local function steps(name) return counters.steps(trace, counters.tracks(trace, name)) end
  local function drop(of) return #of > 0 and 0 - of:col("change"):sum() or nil end
  local charge, current = steps("batt.charge_uah"), steps("batt.current_ua")
  local battery = {
    charge_used = drop(charge),
    capacity_used = drop(steps("batt.capacity_pct")),
    current = current:agg("mean = mean(value, dur)")[1].mean,
  }
  local both = charge:concat(current)
  if not has_rails and #both > 0 then warn_of_polling(trace, both) end
  return next(battery) and battery
end

local function notable(trace, result)
  local found = findings.new(trace)
  local first = result.by_subsystem and result.by_subsystem[1]
  if first and first.share then
    found:add("The rails delivered {total:uJ}, at {power:mW} on average; {name} took "
      .. "{share:ratio}.",
      { total = result.total, power = result.power, name = first.subsystem, share = first.share })
  end
  if result.battery and (result.battery.charge_used or 0) < 0 then
    found:add("The battery was charging, so its readings say nothing of what was used.")
  end
  return found
end

local LESS = { { "total", "power", better = "lower" } }

return metric {
  name = "energy", version = "1.1.0", api = 1,
  summary = "The energy that each power rail used, and the battery's drain",
  needs = { any = { "power_rails", "battery" } },
  params = { top = { default = 0, min = 0, help = "rails to show; 0 for all" } },
  outputs = {
    { "findings", help = "what stands out" },
    { "total", unit = "uJ", better = "lower", help = "of all rails" },
    { "power", unit = "mW", better = "lower", help = "the sum of their means" },
    { "period", unit = "ns", help = "the usual time between readings" },
    { "by_subsystem", key = { "subsystem" }, columns = LESS },
    { "rails", key = { "rail" }, columns = LESS },
    { "timeline", help = "a plot of the hungriest subsystems" },
    {
      "battery",
      columns = {
        charge_used = { unit = "µAh", better = "lower" },
        capacity_used = { unit = "%", better = "lower" },
        current = { unit = "µA", help = "the mean, with the sign that the device gives it" },
      },
    },
  },
  run = function(trace, params)
    local result = from_rails(trace, params)
    result.battery = from_battery(trace, result.total)
    if not next(result) then
      tracelua.inconclusive("no two readings of a rail or the battery span any of this time")
    end
    result.findings = notable(trace, result)
    return result
  end,
}
