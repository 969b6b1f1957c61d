-- Can this trace be trusted? What was lost, where and when, and what to change in the recording.

local advice = require "metrics.lib.advice"
local findings = require "metrics.lib.findings"
local perf_loss = require "metrics.lib.perf_loss"
local rows = require "metrics.lib.rows"

local LOSSES = { "overrun", "commit_overrun", "dropped_events" }

-- The kernel's counters do not start at zero, so only the end less the start describes this trace.
-- One that went down was reset on the way.
local function kernel_counts(stats)
  local both = stats:where { phase = "end" }:join(stats:where { phase = "start" }, { by = "cpu" })
  local function grown(row, name)
    local last, first = row[name] or 0, row["other_" .. name] or 0
    return last >= first and last - first or last
  end
  local cpus = {}
  for row in both:sort("cpu"):rows() do
    local cpu = { cpu = row.cpu, lost = 0, read_events = grown(row, "read_events") }
    for _, name in ipairs(LOSSES) do
      cpu[name] = grown(row, name)
      cpu.lost = cpu.lost + cpu[name]
    end
    cpus[#cpus + 1] = cpu
  end
  cpus = tracelua.table(cpus, { "cpu", "read_events", "lost", table.unpack(LOSSES) })
  return rows.share(cpus, "lost", cpus:col("lost") + cpus:col("read_events"), "loss_ratio")
    :select("cpu", "overrun", "commit_overrun", "dropped_events", "read_events", "lost",
      "loss_ratio")
end

-- Events lost and read in the whole recording, and the same by CPU. A count may be unknown.
local function counts(whole)
  local cpus, told = kernel_counts(whole.ftrace_stats), whole.metadata
  if #cpus > 0 and not told.lost_events then
    return cpus:col("lost"):sum(), cpus:col("read_events"):sum(), cpus
  end
  if #cpus == 0 then
    cpus = whole.loss:where("cpu", ">=", 0):where("events", ">=", 0):group_by("cpu")
      :agg("lost = sum(events)"):sort("cpu")
  end
  return told.lost_events or #cpus > 0 and cpus:col("lost"):sum() or nil, told.read_events, cpus
end

local function notable(trace, result)
  local list, add = findings.new(trace)
  if (result.lost or 0) > 0 then
    add("The recording lost {lost} events"
      .. (result.loss_ratio and ", {loss_ratio:ratio} of all." or "."), result)
  end
  local longest = trace.loss:where("cpu", ">=", 0):where("dur", ">", 0):sort("-dur")[1]
  if longest then add("The longest gap is {dur:ns} on CPU {cpu:id}, from {ts:ts}.", longest) end
  for loss in trace.loss:where { cpu = tracelua.null }:head(1, { by = { "layer", "affects" } })
    :distinct("reason"):rows() do
    list[#list + 1] = loss.reason:gsub("^%l", string.upper):gsub("[^.]$", "%0.")
  end
  perf_loss.explain(trace, add)
  return findings.any(list)
end

return metric {
  name = "overrun", version = "1.1.0", api = 1,
  summary = "Can this trace be trusted? What was lost, when, and what to change",
  uses = { "ftrace_stats", "loss" },
  outputs = {
    findings = { help = "what stands out" },
    lost = { unit = "count", better = "lower", help = "events that the kernel lost" },
    loss_ratio = { unit = "ratio", better = "lower", help = "lost / (lost + read)" },
    lost_per_s = { better = "lower", help = "over the whole recording" },
    by_cpu = { key = { "cpu" }, columns = { lost = { better = "lower" } } },
    by_layer = { key = { "layer" }, help = "the rows of trace.loss, summed" },
    gaps = { help = "the rows of trace.loss, in time order" },
    records = { key = { "type" }, help = "of a perf.data file, by type" },
    advice = { help = "what to change in the recording" },
  },
  order = {
    "findings", "lost", "loss_ratio", "lost_per_s", "advice", "by_cpu", "by_layer", "gaps",
    "records",
  },
  run = function(trace)
    local whole, layers = trace.whole, {}
    local lost, read, cpus = counts(whole)
    if not lost and #whole.loss == 0 then tracelua.missing("ftrace_stats") end
    if trace.is_window then
      tracelua.warn("overrun's counts are of the whole recording; only its gaps are of the window")
    end
    for _, layer, affects in whole.loss:distinct("layer", "affects"):each("layer", "affects") do
      layers[advice.cause(whole, layer, affects)] = true
    end
    layers.kernel = layers.kernel or (lost or 0) > 0

    local result = {
      lost = lost,
      loss_ratio = lost == 0 and 0.0 or lost and read and lost / (lost + read),
      lost_per_s = lost and whole.dur > 0 and lost / whole.dur * 1e9 or nil,
      by_cpu = cpus,
      by_layer = rows.any(trace.loss:group_by("layer"):agg("gaps = count()", "dur = sum(dur)")),
      gaps = trace.loss:sort("ts")
        :select("ts", "dur", "cpu", "layer", "events", "affects", "reason"),
      advice = advice.of(trace, layers),
      records = perf_loss.records(whole),
    }
    perf_loss.warn(whole)
    result.findings = notable(trace, result)
    return result
  end,
}
