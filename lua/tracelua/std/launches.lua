-- Finding the launches of apps in the markers of Android's activity manager, which differ from one
-- release to the next.

local slices = require "tracelua.std.slices"

local launches = {}

-- What an app's main thread does in a launch, by the kind that each implies.
local KINDS = { "cold", "warm", "hot" }
local PHASES = { bindApplication = 1, activityStart = 2, activityRestart = 3, activityResume = 3 }

local MARKERS = {
  "launching: *", "launchingActivity#*", "MetricsLogger:launchObserverNotifyIntentStarted",
  "reportFullyDrawn*", "bindApplication", "activityStart", "activityRestart", "activityResume",
}

-- From Android 13, a slice runs from the intent, and an instant with its number tells the outcome.
local function numbered(markers)
  local list, latest = {}, {}
  for row in markers:where("name", "glob", "launchingActivity#*"):rows() do
    local number, outcome, package = row.name:match("#(%d+):([^:]*):(.*)")
    if row.name:find("#%d+$") then
      list[#list + 1] = { ts = row.ts, dur = row.dur, open = row.open, lossy = row.lossy }
      latest[row.name:match("#(%d+)")] = list[#list]
    elseif latest[number] then
      latest[number].outcome, latest[number].package = outcome, package
    end
  end
  return list
end

local function succeeded(intent)
  return intent.outcome and intent.outcome:find("^completed") and not intent.outcome:find("same")
end

-- A `launching:` slice is a launch, unless its intent tells of failure. So is a successful intent
-- without one.
local function merge(markers)
  local list, intents, at = {}, numbered(markers), 0
  for row in markers:where("name", "glob", "launching: *"):rows() do
    while intents[at + 1] and intents[at + 1].ts <= row.ts do at = at + 1 end
    local intent = intents[at] and row.ts <= intents[at].ts + intents[at].dur and intents[at] or {}
    intent.used = true
    if not intent.outcome or intent.outcome:find("^completed") then
      list[#list + 1] = {
        ts = row.ts, dur = row.dur, open = row.open, lossy = row.lossy, intent_ts = intent.ts,
        package = row.name:match(": (.*)"), outcome = intent.outcome,
      }
    end
  end
  for _, intent in ipairs(intents) do
    intent.intent_ts = intent.ts
    if succeeded(intent) and not intent.used then list[#list + 1] = intent end
  end
  for i, launch in ipairs(list) do
    launch.launch, launch.kind = i, launch.outcome and launch.outcome:match("^completed%-(%l+)$")
  end
  return list
end

local COLUMNS = { "launch", "ts", "dur", "open", "lossy", "package", "kind", "intent_ts", "utid" }

local function table_of(list)
  local units = { launch = "id", ts = "ts", dur = "ns", intent_ts = "ts", utid = "id" }
  return tracelua.table(list, COLUMNS, { units = units })
end

-- An activity may run in a process of another name, which the package's uid then gives away.
local function owner_test(trace)
  local uids, app_ids = {}, {}
  for _, name, uid in trace.package:each("name", "uid") do app_ids[name] = uid end
  for _, upid, uid in trace.process:each("upid", "uid") do uids[upid] = uid end
  return function(package, row)
    local uid = uids[row.upid]
    return (row.process_name or ""):match("^[^:]*") == package
      or uid and uid % 100000 == app_ids[package]
  end
end

-- The earliest phase that the app went through names its main thread, and the kind of launch.
local function identify(trace, list, markers)
  local owns, earliest = owner_test(trace), {}
  local spans = table_of(list):select("launch", "ts", "dur")
  for row in spans:intersect(markers:where("utid ~= nil")):rows() do
    local launch, phase = list[row.launch], PHASES[row.name]
    if phase and phase < (earliest[launch] or math.huge) and owns(launch.package, row) then
      earliest[launch], launch.utid = phase, row.utid
    end
  end
  for launch, phase in pairs(earliest) do launch.kind = launch.kind or KINDS[phase] end
end

-- Android 10 to 12 mark an intent with a short slice. One that is long past started something else.
local function with_intents(found, markers)
  local intents = markers:where("name", "glob", "MetricsLogger:*"):select("ts")
  return found:asof(intents, { tolerance = "1s" })
    :derive("from_intent", "ts + dur - coalesce(intent_ts, other_ts)", { unit = "ns" })
    :select("from_intent", table.unpack(COLUMNS))
end

-- An app's report belongs to its latest launch.
local function with_fully_drawn(found, markers)
  local reports = markers:where("name", "glob", "reportFullyDrawn*"):select("ts", "upid")
    :asof(found:select("ts", "upid", "launch"), { by = "upid" })
    :derive("fully_drawn", "ts - other_ts", { unit = "ns" })
  return found:join(reports:head(1, { by = "launch" }):select("launch", "fully_drawn"),
    { by = "launch", how = "left" })
end

--- The launches that start in the trace or window, whole, with `package`, `kind`, the `utid` of the
--- app's main thread, `from_intent` and `fully_drawn`. It is nil if the recording has none.
-- A window would cut a launch short, so each belongs whole to the window in which it starts.
function launches.of(trace)
  local whole = trace.whole
  local markers = whole.slice:where("name", "glob", MARKERS)
  markers = markers
    :derive("lossy", tracelua.expr("id in $1", slices.broken(whole, markers):col("id")))
    :select("ts", "dur", "open", "lossy", "name", "utid", "upid")
  local list = merge(markers)
  if #list == 0 then return nil end
  identify(whole, list, markers)
  return with_fully_drawn(with_intents(table_of(list), markers), markers)
    :where("ts >= $1 and ts < $2", trace.start_ts, trace.end_ts):sort("ts")
    :select("ts", "dur", "open", "lossy", "package", "kind", "utid", "from_intent", "fully_drawn")
end

return launches
