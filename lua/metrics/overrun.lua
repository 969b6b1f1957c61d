-- Can this trace be trusted? What was lost, where and when, and what to change in the recording.

local findings = require "tracelua.std.findings"
local loss = require "tracelua.std.loss"
local ranking = require "tracelua.std.ranking"

local MANY = 0.05 -- of the samples; from here on `perf report` warns

local function records_of(trace, type)
  return trace.whole.perf_records:where { type = type }:col("count"):sum()
end

-- The two warnings of `perf report` that are about loss. Its others are the reader's, and go with
-- every result.
local function warn_as_perf(whole)
  local chunks, lost = records_of(whole, "LOST"), whole.perf_stats.total_lost_samples
  if chunks > 0 then
    tracelua.warn("perf wrote %d records and lost %d chunk%s; check for I/O or CPU overload",
      whole.perf_records:col("count"):sum(), chunks, chunks == 1 and "" or "s")
  end
  local taken = records_of(whole, "SAMPLE") + 0.0 + lost
  if lost > taken * MANY then
    tracelua.warn("perf lost %s of %.0f samples", tracelua.format(lost / taken, "ratio"), taken)
  end
end

local function notable(trace, result)
  local found = findings.new(trace)
  if (result.lost or 0) > 0 then
    local share = result.loss_ratio and ", {loss_ratio:ratio} of all." or "."
    found:add("The recording lost {lost} events" .. share, result, { weight = 1 })
  end
  local longest = trace.loss:where("cpu >= 0 and dur > 0"):top(1, "-dur")[1]
  if longest then
    found:add("The longest gap is {dur:ns} on CPU {cpu:id}, from {ts:ts}.", longest)
  end
  local others = trace.loss:where("cpu == nil"):head(1, { by = { "layer", "affects" } })
  for _, reason in others:distinct("reason"):each("reason") do
    local sentence = reason:gsub("^%l", string.upper):gsub("[^.]$", "%0.")
    found:add("{reason}", { reason = sentence }, { weight = 1 })
  end

  -- Samples that are absent, but were not lost.
  local counts = {
    dropped = trace.perf_stats.total_dropped_samples, throttled = records_of(trace, "THROTTLE"),
  }
  if counts.dropped > 0 then
    found:add("A BPF filter dropped {dropped} samples on purpose; they do not count as lost.",
      counts)
  end
  if counts.throttled > 0 then
    found:add("The kernel paused sampling {throttled} times, as samples came too fast. That is not "
      .. "loss, but busy periods are under-sampled; lower -F.", counts)
  end
  return found
end

return metric {
  name = "overrun", version = "1.1.0", api = 1,
  summary = "Can this trace be trusted? What was lost, when, and what to change",
  uses = { "ftrace_stats", "loss" },
  outputs = {
    { "findings", help = "what stands out" },
    { "lost", unit = "count", better = "lower", help = "events that the kernel lost" },
    { "loss_ratio", unit = "ratio", better = "lower", help = "lost / (lost + read)" },
    { "lost_per_s", better = "lower", help = "over the whole recording" },
    { "advice", help = "what to change in the recording" },
    { "by_cpu", key = { "cpu" }, columns = { lost = { better = "lower" } } },
    { "by_layer", key = { "layer" }, help = "the rows of trace.loss, summed" },
    { "gaps", help = "the rows of trace.loss, in time order" },
    { "records", key = { "type" }, help = "of a perf.data file, by type" },
  },
  run = function(trace)
    local whole, counts = trace.whole, loss.counts(trace)
    local lost = counts.lost
    if not lost and #whole.loss == 0 then tracelua.missing("ftrace_stats") end
    if trace.is_window then
      tracelua.warn("overrun's counts are of the whole recording; only its gaps are of the window")
    end
    local result = {
      lost = lost,
      advice = loss.advice(trace),
      by_cpu = counts.by_cpu,
      by_layer =
        ranking.or_nil(trace.loss:group_by("layer"):agg("gaps = count()", "dur = sum(dur)")),
      gaps = trace.loss:sort("ts")
        :select("ts", "dur", "cpu", "layer", "events", "affects", "reason"),
    }
    if lost == 0 then
      result.loss_ratio = 0.0
    elseif lost and counts.read then
      result.loss_ratio = lost / (lost + counts.read)
    end
    if lost and whole.dur > 0 then result.lost_per_s = lost / whole.dur * 1e9 end
    if whole:has("perf_records") then
      result.records =
        ranking.or_nil(ranking.of(whole.perf_records:select("type", "count"), "count", 0))
    end
    warn_as_perf(whole)
    result.findings = notable(trace, result)
    return result
  end,
}
