-- Finding launches in the markers of Android's activity manager, which differ from one release to
-- the next. A launch is a Lua table here, since a trace has few.

local android = require "tracelua.std.android"
local slices = require "tracelua.std.slices"

local markers = {}

local OBSERVER = "MetricsLogger:launchObserverNotify"
local NAMES = {
  "launching: *", "launchingActivity#*", OBSERVER .. "*", "bindApplication", "activityStart",
  "activityRestart", "activityResume",
}
local PROMPTLY = tracelua.duration("1ms") -- the observer hears of an end just after its slice ends

local function stop(slice) return slice.ts + slice.dur end

local function named(rows, glob) return rows:where("name", "glob", glob):to_lua() end

local function starting(rows, glob, from, to)
  return rows:where("name glob $1 and ts >= $2 and ts <= $3", glob, from, to)
end

local function launch_of(slice, intent_ts)
  return {
    ts = slice.ts, dur = slice.dur, open = slice.open, lossy = slice.lossy,
    package = slice.name:match("^launching: (.*)"),
    intent_ts = intent_ts, start_ts = intent_ts or slice.ts,
  }
end

-- From Android 13, a numbered slice runs from the intent, and an instant tells the outcome.
local function numbered_intents(rows)
  local intents, latest = {}, {}
  for _, slice in ipairs(named(rows, "launchingActivity#*")) do
    local number, outcome, package = slice.name:match("#(%d+):?([^:]*):?(.*)")
    if outcome == "" then
      table.insert(intents, slice)
      latest[number] = slice
    elseif latest[number] then
      latest[number].outcome, latest[number].package = outcome, package
    end
  end
  return intents
end

-- A trampoline has a `launching:` slice for each package on the way, and is a launch of the last.
local function add_numbered(list, rows, intent)
  local outcome = intent.outcome or "completed"
  if not outcome:find("^completed") or outcome == "completed-same-process" then return end
  local last
  for _, slice in ipairs(starting(rows, "launching: *", intent.ts, stop(intent)):to_lua()) do
    if not intent.package or slice.name == "launching: " .. intent.package then last = slice end
  end
  if not last and not intent.outcome then return end
  local began =
    starting(rows, OBSERVER .. "IntentStarted", intent.ts, (last or intent).ts + PROMPTLY)
  local launch = launch_of(last or intent, began:col("ts"):min() or intent.ts)
  launch.package = launch.package or intent.package
  launch.kind = outcome:match("^completed%-(%l+)$")
  launch.open = launch.open or intent.open
  table.insert(list, launch)
end

-- Android 10 to 12 mark the intent and the outcome with short slices; earlier ones mark neither.
-- A slice that shares its intent with the next, and has no outcome, is a step of a trampoline.
local function add_unnumbered(list, rows, found)
  found = found:asof(rows:where("name == $1", OBSERVER .. "IntentStarted"):select("ts")):to_lua()
  local spent
  for i, slice in ipairs(found) do
    local following = found[i + 1] or { ts = math.maxinteger }
    local limit = math.max(following.ts - 1, stop(slice) + PROMPTLY)
    local function told(outcome, to)
      return #starting(rows, OBSERVER .. "ActivityLaunch" .. outcome, slice.ts, to) > 0
    end
    local intent_ts = slice.other_ts ~= spent and slice.other_ts or nil
    local is_step = intent_ts and following.other_ts == intent_ts
      and following.ts <= stop(slice) + PROMPTLY and not told("Finished", following.ts)
    if not is_step then
      spent = slice.other_ts
      if told("Finished", limit) or not told("Cancelled", limit) then
        table.insert(list, launch_of(slice, intent_ts))
      end
    end
  end
end

-- Without a stated release, the markers that came with Android 10 and 12 tell.
local function is_before_10(trace, rows)
  local release = android.release(trace)
  if release then return release < 10 end
  return #rows:where("name", "glob", { OBSERVER .. "*", "launchingActivity#*" }) == 0
    and #trace.slice:where("name glob 'Choreographer#doFrame *'") == 0
end

-- Before Android 10 a hot launch has no slice of its own.
local function add_resumes(list, rows, launching)
  local resumes = rows:where("name == 'activityResume' and is_main_thread")
  local inside = resumes:select("id", "ts"):intersect(launching:select("ts", "dur"))
  for _, slice in ipairs(resumes:where("id not in $1", inside:col("id")):to_lua()) do
    local launch = launch_of(slice)
    launch.package = (slice.process_name or slice.thread_name or "unknown"):match("^[^:]*")
    launch.kind, launch.utid = "hot", slice.utid
    table.insert(list, launch)
  end
end

-- An activity may run in a process of another name, which the package's uid then gives away. A
-- process that the list missed has only its main thread's name: the last 15 bytes of its own.
local function main_threads(trace, package)
  local app_ids = {}
  if trace:has("package") then app_ids = trace.package:where("name == $1", package):col("uid") end
  local same_user = trace.process:where("uid % 100000 in $1", app_ids):col("upid")
  return trace.thread:where([[(is_main_thread or upid == nil) and
    (match(process_name, '^[^:]*') == $1 or upid in $2 or name == $3)]],
    package, same_user, package:sub(-15))
end

-- Where names fail, the only thread that resumed an activity during the launch is the app's.
local function sole_resumer(rows, launch)
  local resumers = starting(rows, "activityResume", launch.ts, stop(launch)):distinct("utid")
  return #resumers == 1 and resumers:col("utid") or {}
end

-- The app's main thread is the one that ran the activity, and what it ran tells the kind of launch.
local function identify(threads, rows, launch)
  local utids = #threads > 0 and threads:col("utid") or sole_resumer(rows, launch)
  local phases = rows:where("utid in $1 and ts + dur >= $2 and ts < $3", utids,
    launch.ts, stop(launch)):where("name", "glob", { "bindApplication", "activity*" })
  local own = threads:where("process_name == $1 and coalesce(start_ts, 0) <= $2 "
    .. "and coalesce(end_ts, $3) >= $3", launch.package, stop(launch), launch.ts):top(1, "-utid")
  local best = phases:where("name glob 'activity*'"):top(1, "-ts")[1] or phases[1] or own[1]
  launch.utid = best and best.utid
  if launch.kind or not launch.utid then return end
  local function ran(name)
    return #phases:where("utid == $1 and name glob $2", launch.utid, name) > 0
  end
  if ran("bindApplication") then
    launch.kind = "cold"
  elseif ran("activityStart") then
    launch.kind = "warm"
  elseif ran("activityRe*") then
    launch.kind = "hot"
  end
end

--- The launches of a whole trace, in order of time.
function markers.launches(trace)
  local rows = trace.slice:where("name", "glob", NAMES)
  rows = rows:derive("lossy", tracelua.expr("id in $1", slices.broken(trace, rows):col("id")))
    :select("id", "ts", "dur", "open", "lossy", "name", "utid", "is_main_thread", "thread_name",
      "process_name")
  local launching = rows:where("name glob 'launching: *'")
  local list, unnumbered = {}, launching
  for _, intent in ipairs(numbered_intents(rows)) do
    add_numbered(list, rows, intent)
    unnumbered = unnumbered:where("ts < $1 or ts > $2", intent.ts, stop(intent))
  end
  add_unnumbered(list, rows, unnumbered)
  if is_before_10(trace, rows) then add_resumes(list, rows, launching) end

  table.sort(list, function(a, b) return a.ts < b.ts or a.ts == b.ts and a.package < b.package end)
  local threads = {} -- by package, since a benchmark launches one app many times
  for i, launch in ipairs(list) do
    launch.launch = i
    if not launch.utid then
      threads[launch.package] = threads[launch.package] or main_threads(trace, launch.package)
      identify(threads[launch.package], rows, launch)
    end
  end
  return list
end

return markers
