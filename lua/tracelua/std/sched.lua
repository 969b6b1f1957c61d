-- When threads ran, and on which CPUs. Some clocks count a suspend, and the thread that put the
-- system to sleep then seems to run through it.

local loss = require "tracelua.std.loss"

local sched = {}

local RUN = { "ts", "dur", "cpu", "utid" }

--- The intervals in which the system was suspended, or nil if there are none.
function sched.suspends(trace)
  if not trace:has("suspend") or #trace.suspend == 0 then return nil end
  return trace.suspend:select("ts", "dur")
end

--- The intervals, less the time in which the system was suspended.
function sched.awake(trace, intervals)
  local suspends = sched.suspends(trace)
  if not suspends then return intervals end
  return intervals:subtract(suspends)
end

--- The `ts`, `dur`, `cpu` and `utid` of each run, outside lost data and suspend. If `threads` is
--- given, only those of the `utid`s in that table.
function sched.runs(trace, threads)
  local runs = trace.sched:select("ts", "dur", "cpu", "utid", "lossy")
  if threads then runs = runs:where("utid in $1", threads:distinct("utid"):col("utid")) end
  if #trace:losses("sched") > 0 then runs = runs:where { lossy = false } end
  return sched.awake(trace, runs:select(RUN))
end

--- What each CPU ran before its first switch, in the same columns.
function sched.lead_ins(trace)
  if not trace:has("cpu") or #trace.cpu == 0 then return trace.sched:head(0):select(RUN) end
  return trace.cpu:where("lead_in_dur > 0")
    :select("ts = lead_in_ts", "dur = lead_in_dur", "cpu", "utid = lead_in_utid")
    :clip(trace.start_ts, trace.end_ts)
end

-- The intervals' time by some keys: `dur`, and `covered`, which includes time in suspend.
local function sums_of(trace, intervals, keys)
  local sums = intervals:group_by(keys):agg("dur = sum(dur)"):derive("covered", "dur")
  local suspends = sched.suspends(trace)
  if not suspends then return sums end
  local asleep = intervals:intersect(suspends):group_by(keys):agg("dur = -sum(dur)")
  return sums:concat(asleep):group_by(keys):agg("dur = sum(dur)", "covered = sum(covered)")
end

--- For each `utid` and `cpu`: the time that it ran (`dur`), the part of that in lead-ins
--- (`inferred`), and the time with suspend included (`covered`). `{ inferred = false }` leaves the
--- lead-ins out.
-- `sched` may have millions of rows, so it is read once, and the rest comes from the sums.
function sched.times(trace, options)
  local keys = { "utid", "cpu" }
  local seen
  if #trace:losses("sched") == 0 then
    seen = sums_of(trace, trace.sched, keys)
  else
    seen = loss.exclude(sums_of(trace, trace.sched, { "utid", "cpu", "lossy" }), "CPU time")
  end
  local lead_ins = sched.lead_ins(trace)
  if options and options.inferred == false then lead_ins = lead_ins:head(0) end
  return seen:concat(sums_of(trace, lead_ins, keys):derive("inferred", "dur")):group_by(keys)
    :agg("dur = sum(dur)", "inferred = sum(inferred)", "covered = sum(covered)")
end

--- For `waits` with `ts`, `dur`, `cpu` and a column `key` that identifies each: that column, the
--- `utid` that ran longest on the CPU meanwhile, and for how long (`held_for`).
function sched.holders(trace, waits, key)
  local holders = require "tracelua.std.sched.holders" -- few metrics need it
  return holders.of(waits, sched.runs(trace), key)
end

-- { 0, 1, 2, 5 } is "0-2,5".
local function ranges(cpus)
  local parts, from = {}, cpus[1]
  for i, cpu in ipairs(cpus) do
    if cpus[i + 1] ~= cpu + 1 then
      table.insert(parts, from == cpu and tostring(cpu) or from .. "-" .. cpu)
      from = cpus[i + 1]
    end
  end
  return table.concat(parts, ",")
end

-- A trace often does not tell the clusters. CPUs that share a clock show the same frequencies.
local function with_clocks(cpus, frequencies)
  if #cpus:distinct("cluster_id") > 1 then return cpus:select("cpu", "clock = cluster_id") end
  local seen = frequencies:distinct("cpu", "freq"):where("freq > 0"):sort("freq")
    :group_by("cpu"):agg("clock = path(tostring(freq))")
  return cpus:select("cpu"):join(seen, { by = "cpu", how = "left" })
end

--- For each `cpu`, the `cpus` that share its clock, such as "0-3". If the trace does not tell, they
--- are the CPUs that have the same values of `freq` in `frequencies`.
function sched.clusters(trace, frequencies)
  local cpus = trace.cpu:concat(frequencies:distinct("cpu")):head(1, { by = "cpu" }):sort("cpu")
  cpus = with_clocks(cpus, frequencies)
  local members = {}
  for _, cpu, clock in cpus:each("cpu", "clock") do
    members[clock or ""] = members[clock or ""] or {}
    table.insert(members[clock or ""], cpu)
  end
  return cpus:derive("cpus", function(row) return ranges(members[row.clock or ""]) end)
    :select("cpu", "cpus")
end

return sched
