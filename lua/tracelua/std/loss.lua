-- What a recording lost, and leaving out the rows that the loss touches.

local loss = {}

--- The `ts`, `dur` and `cpu` of each period in which the table of that name lost data.
-- What the import dropped is single records, and leaves the time between them known.
function loss.gaps(trace, name)
  return trace:losses(name):where("layer ~= 'import' and dur > 0"):select("ts", "dur", "cpu")
end

--- Warns that the time of these rows is charged to no one, unless there are none. `what` names that
--- time.
function loss.warn(rows, what)
  if #rows == 0 then return end
  tracelua.warn("%s of %s overlaps lost data, and is charged to no one",
    tracelua.format(rows:col("dur"):sum(), "ns"), what)
end

--- The rows that are not `lossy`. It warns of the others.
function loss.exclude(rows, what)
  local lossy = rows:where { lossy = true }
  if #lossy == 0 then return rows end
  loss.warn(lossy, what)
  return rows:where { lossy = false }
end

-- The kernel's counters do not start at zero, so only the end less the start describes this trace.
-- One that went down was reset on the way.
local function kernel_counts(stats)
  local cpus = stats:where { phase = "end" }:join(stats:where { phase = "start" }, { by = "cpu" })
  local columns = { "cpu" }
  for _, name in ipairs { "overrun", "commit_overrun", "dropped_events", "read_events" } do
    local grown = "@ = iif(@ >= other_@, @ - other_@, coalesce(@, 0))"
    table.insert(columns, (grown:gsub("@", name)))
  end
  return cpus:sort("cpu"):select(columns)
    :derive("lost", "overrun + commit_overrun + dropped_events")
    :derive("loss_ratio", "lost / (lost + read_events)", { unit = "ratio" })
end

--- The kernel's events over the whole recording: the numbers `lost` and `read`, each nil if it is
--- not known, and a table `by_cpu`.
function loss.counts(trace)
  local whole = trace.whole
  local cpus, metadata = kernel_counts(whole.ftrace_stats), whole.metadata
  if #cpus > 0 and not metadata.lost_events then
    return { lost = cpus:col("lost"):sum(), read = cpus:col("read_events"):sum(), by_cpu = cpus }
  end
  if #cpus == 0 then
    cpus = whole.loss:where("cpu >= 0 and events >= 0"):group_by("cpu"):agg("lost = sum(events)")
      :sort("cpu")
  end
  local lost = metadata.lost_events
  if not lost and #cpus > 0 then lost = cpus:col("lost"):sum() end
  return { lost = lost, read = metadata.read_events, by_cpu = cpus }
end

--- A list of sentences on what to change in a recording that lost data.
function loss.advice(trace)
  local advice = require "tracelua.std.loss.advice" -- only `overrun` pays for loading it
  return advice.of(trace.whole, loss.counts(trace).lost)
end

return loss
