-- How long the device was suspended, and who kept it awake for the rest.

local counters = require "tracelua.std.counters"
local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local ranking = require "tracelua.std.ranking"
local sched = require "tracelua.std.sched"
local slices = require "tracelua.std.slices"

local NOTABLE = 0.25 -- of the time awake

-- Android 13 moved the names of apps' wakelocks and of suspend blockers onto tracks.
local KIND = [[case(
  utid ~= nil, nil,
  kind == 'wakeup_source', 'wakeup source',
  track_name == 'WakeLocks' or name glob 'WakeLock (*)', 'app',
  track_name == 'SuspendBlockers' or name glob 'SuspendBlocker (*)', 'suspend blocker',
  nil)]]
local KEYS = { "kind", "name", "upid" }

-- A lock that is taken again while it is held keeps the device awake only once.
local function held(trace)
  local holds = trace.slice:derive("kind", KIND):where("kind ~= nil")
  holds = slices.intact(trace, holds, "holding wakelocks")
    :select("ts", "dur", "open", "kind", "upid",
      "name = iif(track_name == name, coalesce(match(name, '^%a+ ?%((.*)%)$'), name), name)")
  local times = sched.awake(trace, holds:merge_overlaps { by = KEYS })
  return holds:select("kind", "name", "upid", "hold = dur", "open"):concat(times):group_by(KEYS)
    :agg("count = count(hold)", "time = sum(dur)", "longest = max(hold)", "unreleased = sum(open)")
end

-- Android polls each kernel wakelock's total, so there are no single holds to count.
local function polled(trace)
  local tracks = trace.track:where("type == 'android_kernel_wakelock'")
  if #tracks == 0 then return nil end
  return counters.steps(trace, tracks):where("change > 0")
    :join(tracks:select("track_id = id", "name"), { by = "track_id" })
    :group_by("kind = 'kernel'", "name"):agg("time = round(sum(change))")
    :derive("time", "time", { unit = "ns" })
end

local function notable(trace, result, locks)
  local found = findings.new(trace)
  if result.suspends and result.suspends > 0 then
    found:add("The device was suspended for {suspended:ns} of the trace ({suspended_share:ratio}).",
      result)
  end
  -- A suspend blocker only stands for the apps' locks, or for the screen.
  local worst = locks:where("kind ~= 'suspend blocker' and share >= $1", NOTABLE):top(1, "-time")[1]
  if worst then
    found:add("The wakelock '{name}'" .. (worst.process_name and " of {process_name}" or "")
      .. " was held for {time:ns}, {share:ratio} of the "
      .. (result.awake and "time awake." or "trace."), worst, { weight = worst.share })
  end
  return found
end

return metric {
  name = "wakelocks", version = "1.0.0", api = 1,
  summary = "Who kept the device awake, and how long it was suspended",
  needs = { any = { "suspend", "atrace_power", "wakeup_sources", "kernel_wakelocks" } },
  params = { top = ranking.TOP, process = filters.PROCESS },
  outputs = {
    { "findings", help = "what stands out" },
    { "awake", unit = "ns", better = "lower", help = "the trace's time, less that suspended" },
    { "suspended", unit = "ns", better = "higher" },
    { "suspended_share", unit = "ratio", better = "higher" },
    { "suspends", unit = "count", help = "times that the device was suspended" },
    {
      "by_wakelock", key = { "kind", "name", "process_name" },
      columns = { { "count", unit = "count" }, { "time", "share", better = "lower" } },
      help = "how long each was held, and its share of the time awake",
    },
  },
  run = function(trace, params)
    local result = {}
    if trace:has("suspend") then
      result.suspends, result.suspended = #trace.suspend, trace.suspend:col("dur"):sum()
      result.awake = trace.dur - result.suspended
      result.suspended_share = trace.dur > 0 and result.suspended / trace.dur or nil
    end
    local locks, totals = held(trace), polled(trace)
    if totals then locks = locks:concat(totals) end
    if #locks == 0 and not (trace:has("atrace_power") or trace:has("wakeup_source_activate")) then
      tracelua.warn("no wakelock was recorded; see `traceLua config wakelocks`")
    end
    locks = ranking.share(filters.apply(trace, locks, params), "time", result.awake or trace.dur)
    result.by_wakelock = ranking.or_nil(locks:top(params.top, "-time")
      :select("kind", "name", "process_name", "count", "time", "share", "longest", "unreleased"))
    result.findings = notable(trace, result, locks)
    return result
  end,
}
