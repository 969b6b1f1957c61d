-- What Android's metrics have in common: the release, and the markers that a recording saw whole.

local counters = require "tracelua.std.counters"
local slices = require "tracelua.std.slices"

local android = {}

-- The first API level of each release from Android 7.
local FIRST_LEVELS = { [7] = 24, [8] = 26, [9] = 28, [10] = 29, [11] = 30, [12] = 31, [13] = 33 }

--- The major version of Android, such as 14, or nil if the trace does not say.
function android.release(trace)
  local level = trace.metadata.android_sdk_version
  if not level then
    return tonumber((trace.metadata.android_build_fingerprint or ""):match("^[^:]*:(%d+)"))
  end
  if level > FIRST_LEVELS[13] then return level - 20 end
  for release = 13, 7, -1 do
    if level >= FIRST_LEVELS[release] then return release end
  end
  return 6
end

--- Those of the whole recording's rows that start in the trace or window. A window's own tables
--- would cut a launch or a frame short.
function android.starting_in(trace, rows)
  if not trace.is_window then return rows end
  return rows:where("ts >= $1 and ts < $2", trace.start_ts, trace.end_ts)
end

--- The slices that match a glob or a list of them and start in the trace or window, whole. One that
--- never ended or is broken by loss is left out, with a warning that calls them `what`.
function android.whole_slices(trace, globs, what)
  local found = android.starting_in(trace, trace.whole.slice:where("name", "glob", globs))
  local open = #found:where("open")
  if open > 0 then
    tracelua.warn("%s that had not ended when the trace did are left out: %d", what, open)
  end
  return slices.intact(trace.whole, found:where("not open"), what)
end

--- The readings of processes' counters whose name matches a glob or a list of them. A category of
--- markers that was recorded may have written no counter at all, and there are then no rows.
function android.counters(trace, globs)
  if not trace:has("counter") then return trace.counter:head(0) end
  return counters.readings(trace, trace.track:where("name", "glob", globs)):where("upid ~= nil")
end

--- Each reading of the `size` of a process's Java heap, with `ts` and `upid`.
function android.java_heap(trace)
  return android.counters(trace, "Heap size (KB)")
    :derive("size", "round(value * 1024)", { unit = "bytes" }):select("ts", "upid", "size")
end

return android
