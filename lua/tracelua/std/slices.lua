-- Choosing among the rows of `slice`, and charging time to them.

local loss = require "tracelua.std.loss"

local slices = {}

local BY_ID = { by = "id", how = "anti" }

--- The slices that programs marked out, without those that are made from the kernel's events.
function slices.markers(trace) return trace.slice:where { kind = "marker" } end

--- Replaces each number in `name` with `#`.
function slices.normalize(rows)
  return rows:derive("name", "gsub(gsub(name, '0x%x+', '#'), '#?%d+', '#')")
end

--- The slices that lie within no other of these rows.
function slices.outermost(rows)
  local nested = rows:where("depth > 0"):select("ts", "id", "track_id", "depth")
    :intersect(rows:select("ts", "dur", "track_id", "depth"), { by = "track_id" })
  return rows:join(nested:where("depth > other_depth"), BY_ID)
end

-- A thread that was on no CPU may have run on the one that lost events.
local function while_unseen(trace, pieces)
  if #pieces == 0 or not trace:has("sched") then return pieces end
  local runs = trace.sched:where("utid in $1 and not lossy", pieces:distinct("utid"):col("utid"))
  return pieces:subtract(runs, { by = "utid" })
end

--- The slices that a loss of data can have given a wrong start or end.
-- A slice whose two ends were seen stands, provided that they must belong together: the gap cannot
-- have held an end and another beginning. So a gap of another CPU spares an interrupt, a slice
-- whose thread was seen running meanwhile, and an asynchronous slice, whose ends name each other.
-- A gap of all CPUs, or of an app's own packets, spares none.
function slices.broken(trace, rows)
  local lossy = rows:where { lossy = true }
  if #lossy == 0 then return lossy end
  local gaps = loss.gaps(trace, "slice")
  local of_one_cpu = gaps:where("cpu >= 0"):merge_overlaps { by = "cpu" }
    :select("ts", "dur", "lost_cpu = cpu")
  local ended = lossy:where { open = false }:select("id", "ts", "dur", "utid", "cpu")
  local pieces = ended:intersect(of_one_cpu)
  local spared = pieces:distinct("id")
    :join(ended:intersect(gaps:where("cpu == nil"):merge_overlaps()), BY_ID)
    :join(pieces:where("cpu == lost_cpu"), BY_ID)
    :join(while_unseen(trace, pieces:where("utid >= 0")), BY_ID)
  return lossy:join(spared, BY_ID)
end

--- The slices that are not broken. It warns of the others, and `what` names their time.
function slices.intact(trace, rows, what)
  local broken = slices.broken(trace, rows)
  if #broken == 0 then return rows end
  loss.warn(broken, what)
  return rows:where("id not in $1", broken:col("id"))
end

--- The intact slices on the call stacks of the `utid`s in `threads`, ready for `flatten`.
function slices.stacks(trace, threads)
  local tracks = trace.track:where("type == 'thread_execution' or type == nil"):col("id")
  local rows = trace.slice
    :where("utid in $1 and track_id in $2", threads:distinct("utid"):col("utid"), tracks)
  return rows:where("id not in $1", slices.broken(trace, rows):col("id"))
    :select("id", "parent_id", "ts", "dur", "utid", "track_id", "depth", "name")
end

--- For `intervals` with a `utid` and a column `key` that identifies each: the `time` in each
--- normalized `name` of `disjoint`, slices that do not overlap.
function slices.time_by_name(intervals, disjoint, key)
  local pieces = intervals:select("ts", "dur", "utid", "key = " .. key)
    :intersect(disjoint:select("ts", "dur", "utid", "name"), { by = "utid" }):where("dur > 0")
  return slices.normalize(pieces):group_by("key", "name"):agg("time = sum(dur)"):sort("-time")
    :select(key .. " = key", "name", "time")
end

return slices
