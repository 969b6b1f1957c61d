-- What goes with the x axis of a line or a timeline: its range, gaps in the recording, and marks.

local Axis = require "tracelua.plot.axis"
local columns = require "tracelua.plot.columns"
local core = require "tracelua.core"

local time = {}

local MOST_MARKS = 200

--- The axis for times from `lo` to `hi` in `data`, and for its marks. If they span half of their
--- trace it is the trace's, so that the plots of a page line up.
function time.axis(data, lo, hi, marks)
  local trace = core.trace_of(data)
  if marks and #marks > 0 then
    lo, hi = math.min(lo, marks:col("ts"):min() or lo), math.max(hi, marks:col("ts"):max() or hi)
  end
  local inside = trace and lo >= trace.start_ts and hi <= trace.end_ts
  if inside and (hi == lo or hi - lo >= trace.dur / 2) then
    lo, hi = trace.start_ts, trace.end_ts
  end
  local axis = Axis.new(math.floor(lo), math.ceil(hi), "ts", columns.origin(data))
  axis.hi, axis.whole = math.ceil(axis.hi), true
  return axis
end

--- The whole nanoseconds in each of at most `cells` buckets that cover the axis.
function time.width(axis, cells) return math.max(-((axis.lo - axis.hi) // cells), 1) end

--- The rows of `trace.loss` that lie on the axis. Notes a loss that has no time.
function time.loss(data, axis, note)
  local trace = core.trace_of(data)
  if not trace then return core.table({}, { "ts", "dur", "cpu" }) end
  if #trace:losses():where { ts = core.null } > 0 then
    note("Some data was lost at an unknown time, so it is not shaded.")
  end
  return trace:losses():select("ts", "dur", "cpu"):clip(axis.lo, axis.hi + 1)
end

--- The gaps as a list of { ts, dur }. Those too near to tell apart in `cells` become one.
function time.gaps(loss, axis, cells)
  local gaps, last, near = {}, nil, time.width(axis, cells)
  for _, ts, dur in loss:sort("ts"):each("ts", "dur") do
    if last and ts - (last.ts + last.dur) < near then
      last.dur = math.max(last.dur, ts + dur - last.ts)
    else
      last = { ts = ts, dur = dur }
      gaps[#gaps + 1] = last
    end
  end
  return gaps
end

--- The marks as a list of { ts, label }, in time order.
function time.marks(options, note)
  local marks, list = options.marks, {}
  if not marks or #marks == 0 then return list end
  marks = columns.finite(marks, "ts"):sort("ts")
  if #marks > MOST_MARKS then note("The first %d of %d marks are shown.", MOST_MARKS, #marks) end
  for row in marks:head(MOST_MARKS):rows() do
    local label = options.mark_label and columns.describe(marks, row, { options.mark_label })
    list[#list + 1] = { ts = row.ts, label = label }
  end
  return list
end

return time
