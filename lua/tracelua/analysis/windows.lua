-- The parts of a trace that --from, --to, --during and --each select.

local tracelua = require "tracelua"
local units = require "tracelua.base.units"

local windows = {}

-- A window leaves out the instant at its end, so one that runs on passes the trace's last event.
local function after_start(trace, offset)
  return trace.start_ts + math.min(offset, trace.dur + 1)
end

-- How far into the trace a time of --from or --to is.
local function offset_of(trace, time) return math.max(time - (trace.start_ts - trace.origin), 0) end

local function reason_against(trace, options)
  if trace.metadata.timestamps == "none" then
    return "the trace has no timestamps, so no window applies"
  end
  local from = offset_of(trace, options.from or 0)
  local is_late = from > 0 and from >= trace.dur
  if not options.absolute then
    if not is_late then return nil end
    local hint = options.from >= trace.start_ts and options.from < trace.end_ts
      and "; for a timestamp, add --absolute" or ""
    return ("--from %s is past the end of the trace, which lasts %s%s")
      :format(units.format(options.from, "ns"), units.format(trace.dur, "ns"), hint)
  end
  if not is_late and offset_of(trace, options.to or math.maxinteger) > 0 then return nil end
  return ("%s is outside the trace, which runs from %s to %s")
    :format(is_late and "--from" or "--to", units.format(trace.start_ts, "ts"),
      units.format(trace.end_ts, "ts"))
end

local function slice_windows(trace, glob, only_longest)
  local slices = trace.slice:where("name", "glob", glob)
  slices = only_longest and slices:sort("-dur", "ts"):head(1) or slices:sort("ts")
  local list, times_seen = {}, {}
  for i, name, ts, dur in slices:each("name", "ts", "dur") do
    list[i] = { from = ts, to = ts + dur, slice = { name = name, ts = ts, dur = dur } }
    -- Twin slices on two threads must not give equal lines, which would count as one run.
    local key = ts .. " " .. dur .. " " .. name
    times_seen[key] = (times_seen[key] or 0) + 1
    if times_seen[key] > 1 then list[i].slice.nth = times_seen[key] end
  end
  return list
end

--- A list of { from, to, slice }, where `from` is nil for the whole trace. If the options select
--- nothing, nil, the reason, and the needs that were not recorded. Slices are looked for between
--- --from and --to.
function windows.select(trace, options)
  local range = {}
  if options.from or options.to then
    local reason = reason_against(trace, options)
    if reason then return nil, reason end
    range.from = after_start(trace, offset_of(trace, options.from or 0))
    range.to = after_start(trace, offset_of(trace, options.to or math.maxinteger))
  end
  local glob = options.during or options.each
  if not glob then return { range } end
  if not trace:has("slice") then
    return nil, ("no slice matches '%s': this trace recorded none"):format(glob), { { "slice" } }
  end
  local searched = range.from and trace:window(range.from, range.to) or trace
  local list = slice_windows(searched, glob, options.during)
  if list[1] then return list end
  local meant = tracelua.nearest(glob, searched.slice:distinct("name"):col("name"))
  local hint = meant and ("; did you mean '%s'?"):format(meant)
  return nil, ("no slice matches '%s'%s"):format(glob, hint or "")
end

--- The part of a trace that lies in one of those windows.
function windows.cut(trace, window)
  if not window.from then return trace end
  return trace:window(window.from, window.to)
end

return windows
