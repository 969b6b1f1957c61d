-- The energy that each power rail delivered, and what the battery's gauge says.

local findings = require "metrics.lib.findings"
local rows = require "metrics.lib.rows"
local series = require "metrics.lib.series"

local MW_PER_UJ_PER_NS, LINES = 1e6, 5

-- The stretch from each reading to the next, with the counter's `change` over it.
local function steps_of(trace, tracks)
  local polls = series.readings(trace.whole, tracks):select("ts", "track_id", "value")
    :delta("value"):delta("ts"):where("ts_delta", "~=", tracelua.null)
  return polls:derive("ts", polls:col("ts") - polls:col("ts_delta"), { unit = "ts" })
    :select("ts", "dur = ts_delta", "period = ts_delta", "track_id", "value",
      "change = value_delta")
end

-- Of a step that a window cuts, the part in proportion to its time inside.
local function within(trace, steps)
  if not trace.is_window then return steps end
  local cut = steps:clip(trace.start_ts, trace.end_ts)
  local part = cut:col("dur") / cut:col("period")
  return cut:derive("change", cut:col("change") * part:coalesce(1.0))
end

local function warn_of_polling(trace, steps)
  local period = steps:col("period"):percentile(50)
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

local function rail_steps(trace, tracks)
  local steps = within(trace, steps_of(trace, tracks))
  local rising = steps:where("change", ">=", 0)
  if #rising < #steps then
    tracelua.warn("a meter ran backwards %d times, and those stretches are left out",
      #steps - #rising)
  end
  local names = tracks:col("name"):gsub("^power%.(.*)_uws$", "%1")
  tracks = tracks:derive("rail", names)
    :derive("subsystem", tracks:col("description"):coalesce(names))
  return rising:join(tracks:select("track_id = id", "rail", "subsystem"), { by = "track_id" })
end

local function power_of(t, energy, time)
  return t:derive("power", t:col(energy) * MW_PER_UJ_PER_NS / t:col(time), { unit = "mW" })
end

local function power_plot(trace, steps, subsystems)
  local pieces = power_of(steps, "change", "dur"):clip(trace.start_ts, trace.end_ts)
    :join(subsystems:head(LINES), { by = "subsystem", how = "semi" }):bucket(series.step(trace))
  local points = pieces:group_by("subsystem", "track_id", "bucket"):agg("power = mean(power, dur)")
    :group_by("subsystem", "bucket"):agg("power = sum(power)")
    :select("ts = bucket", "subsystem", "power"):sort("ts")
  if #points < 2 then return nil end
  return plot.line(points, { y = "power", by = "subsystem", title = "Power" })
end

local function from_rails(trace, params)
  local steps = rail_steps(trace, trace.track:where { unit = "uJ" })
  if #steps == 0 then return {} end
  local rails = steps:group_by("track_id", "rail", "subsystem")
    :agg("change = sum(change)", "time = sum(dur)")
  rails = power_of(rails, "change", "time")
    :derive("total", function(row) return math.floor(row.change + 0.5) end, { unit = "uJ" })
  local subsystems = rails:group_by("subsystem"):agg("total = sum(total)", "power = sum(power)")
  subsystems = rows.share(subsystems, "total"):sort("-total")
  return {
    total = rails:col("total"):sum(),
    power = rails:col("power"):sum(),
    period = warn_of_polling(trace, steps),
    by_subsystem = subsystems,
    rails = rows.top(rows.share(rails, "total"), "total", params)
      :select("rail", "subsystem", "total", "power", "share"),
    timeline = power_plot(trace, steps, subsystems),
  }
end

local function from_battery(trace, has_rails)
  local function steps(name) return within(trace, steps_of(trace, series.tracks(trace, name))) end
  local function drop(of) return #of > 0 and 0 - of:col("change"):sum() or nil end
  local charge, current = steps("batt.charge_uah"), steps("batt.current_ua")
  local battery = {
    charge_used = drop(charge), capacity_used = drop(steps("batt.capacity_pct")),
    current = current:agg("mean = mean(value, dur)")[1].mean,
  }
  local both = charge:concat(current)
  if not has_rails and #both > 0 then warn_of_polling(trace, both) end
  return next(battery) and battery
end

local function notable(trace, result)
  local list, add = findings.new(trace)
  local first = result.by_subsystem and result.by_subsystem[1]
  if first and first.share then
    add("The rails delivered {total:uJ}, at {power:mW} on average; {subsystem} took {share:ratio}.",
      {
        total = result.total, power = result.power, subsystem = first.subsystem,
        share = first.share,
      })
  end
  if result.battery and (result.battery.charge_used or 0) < 0 then
    add("The battery was charging, so its readings say nothing of what was used.", {})
  end
  return findings.any(list)
end

local LESS = { better = "lower" }

return metric {
  name = "energy", version = "1.0.0", api = 1,
  summary = "The energy that each power rail used, and the battery's drain",
  needs = { any = { "power_rails", "battery" } },
  params = { top = { default = 0, min = 0, help = "rails to show; 0 for all" } },
  outputs = {
    findings = { help = "what stands out" },
    total = { unit = "uJ", better = "lower", help = "of all rails" },
    power = { unit = "mW", better = "lower", help = "the sum of their means" },
    period = { unit = "ns", help = "the usual time between readings" },
    by_subsystem = { key = { "subsystem" }, columns = { total = LESS, power = LESS } },
    rails = { key = { "rail" }, columns = { total = LESS, power = LESS } },
    timeline = { help = "a plot of the hungriest subsystems" },
    battery = {
      columns = {
        charge_used = { unit = "µAh", better = "lower" },
        capacity_used = { unit = "%", better = "lower" },
        current = { unit = "µA", help = "the mean, with the sign that the device gives it" },
      },
    },
  },
  order = {
    "findings", "total", "power", "period", "by_subsystem", "rails", "timeline", "battery",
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
