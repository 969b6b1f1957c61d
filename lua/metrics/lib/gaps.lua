-- What a gap in the recording takes from a duration. One whose two ends were seen stands, provided
-- that they must belong together: the gap cannot have held an end and another beginning.

local rows = require "metrics.lib.rows"

local gaps = {}

local BY_ID = { by = "id", how = "anti" }

--- The stretches of time in which rows of a table may have been lost: ts, dur and cpu, which is nil
--- for all. What the import dropped is single records, and leaves the time between them known.
function gaps.of(trace, name)
  return trace:losses(name):where("layer", "~=", "import"):where("dur", ">", 0)
    :select("ts", "dur", "cpu")
end

-- A thread that was on no CPU may have run on the one that lost events.
local function while_unseen(trace, pieces)
  if #pieces == 0 or not trace:has("sched") then return pieces end
  local runs = trace.sched:join(pieces:distinct("utid"), { by = "utid", how = "semi" })
  return pieces:subtract(runs:where { lossy = false }, { by = "utid" })
end

--- Of some rows of `slice`, the lossy ones that may not be one slice. A gap of another CPU spares
--- an interrupt, a slice whose thread was seen running meanwhile, and an asynchronous slice, whose
--- ends name each other. A gap of all CPUs, or of an app's own packets, spares none.
function gaps.doubtful(trace, slices)
  local lossy = slices:where { lossy = true }
  if #lossy == 0 then return lossy end
  local lost = gaps.of(trace, "slice"):merge_overlaps { by = "cpu" }
    :select("ts", "dur", "lost_cpu = cpu")
  local everywhere = gaps.of(trace, "slice"):where { cpu = tracelua.null }:merge_overlaps()
  local ended = lossy:where { open = false }:select("id", "ts", "dur", "utid", "cpu")
  local pieces = ended:intersect(lost:where("lost_cpu", ">=", 0))
  local on_lost_cpu = pieces:derive("apart", pieces:col("cpu") - pieces:col("lost_cpu"))
    :where { apart = 0 }
  local spared = pieces:distinct("id")
    :join(ended:intersect(everywhere), BY_ID)
    :join(on_lost_cpu, BY_ID)
    :join(while_unseen(trace, pieces:where("utid", ">=", 0)), BY_ID)
  return lossy:join(spared, BY_ID)
end

--- The rows of `slice` that stand, with a warning of the rest, whose time it calls `what`.
function gaps.whole_slices(trace, slices, what)
  local doubtful = gaps.doubtful(trace, slices)
  if #doubtful == 0 then return slices end
  rows.warn_of(doubtful, what)
  return slices:join(doubtful:select("id"), BY_ID)
end

--- The rows of `binder` that stand, with a warning of the rest. Ids tie a call to its server and
--- the reply to its client, so an answered call is spared by any gap but one of all CPUs.
function gaps.whole_calls(trace, calls)
  local lost = gaps.of(trace, "binder")
  if #lost == 0 then return calls end
  local numbered = calls:derive("id", 1):cumsum("id"):select("id = id_cumsum", table.unpack(
    calls:columns()))
  local waits = numbered:where { oneway = false }
  local unanswered = waits:where { open = true }:concat(waits:where { answered = false })
  local doubtful = waits:intersect(lost:where { cpu = tracelua.null }:merge_overlaps())
    :concat(unanswered:intersect(lost:merge_overlaps())):distinct("id")
  if #doubtful == 0 then return calls end
  tracelua.warn("%d binder calls overlap lost data, and are left out", #doubtful)
  return numbered:join(doubtful, BY_ID):select(calls:columns())
end

return gaps
