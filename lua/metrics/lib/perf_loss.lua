-- What perf's own accounting adds to `overrun`.

local rows = require "metrics.lib.rows"

local perf_loss = {}

local MANY = 0.05 -- of the samples; from here on `perf report` warns

local function count_of(trace, type)
  return trace.perf_records:where { type = type }:col("count"):sum()
end

--- The file's records by type, the commonest first; nil for any other format.
function perf_loss.records(trace)
  if not trace:has("perf_records") or #trace.perf_records == 0 then return nil end
  return rows.share(trace.perf_records:select("type", "count"):sort("-count"), "count")
end

--- Gives the two warnings of `perf report` that are about loss. Its others are the reader's, and
--- go with every result.
function perf_loss.warn(trace)
  local chunks, lost = count_of(trace, "LOST"), trace.perf_stats.total_lost_samples
  if chunks > 0 then
    tracelua.warn("perf wrote %d records and lost %d chunk%s; check for I/O or CPU overload",
      trace.perf_records:col("count"):sum(), chunks, chunks == 1 and "" or "s")
  end
  local taken = count_of(trace, "SAMPLE") + 0.0 + lost
  if lost > taken * MANY then
    tracelua.warn("perf lost %s of %.0f samples", tracelua.format(lost / taken, "ratio"), taken)
  end
end

--- Adds the findings about samples that are absent but were not lost.
function perf_loss.explain(trace, add)
  local dropped, throttled = trace.perf_stats.total_dropped_samples, count_of(trace, "THROTTLE")
  if dropped > 0 then
    add("A BPF filter dropped {n} samples on purpose; they do not count as lost.", { n = dropped })
  end
  if throttled > 0 then
    add("The kernel paused sampling {n} times, as samples came too fast. That is not loss, but "
      .. "busy periods are under-sampled; lower -F.", { n = throttled })
  end
end

return perf_loss
