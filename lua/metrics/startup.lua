-- How long each launch of an app took, of what kind it was, and where its main thread's time went.

local activity = require "metrics.lib.activity"
local findings = require "metrics.lib.findings"
local launches = require "metrics.lib.launches"
local rows = require "metrics.lib.rows"
local states = require "metrics.lib.states"

local WAITS = { runnable = "waiting for a CPU", io = "blocked on I/O", blocked = "blocked" }
local NOTABLE = 0.15 -- of a launch

-- A window would cut a launch short, so each belongs whole to the window in which it starts.
local function chosen(trace, params)
  local found = launches.of(trace.whole)
  if not found and not trace:has("print") then tracelua.missing("slice") end
  if not found then
    tracelua.inconclusive("no app was launched, or the atrace category am was not recorded")
  end
  found = found:where("ts", ">=", trace.start_ts):where("ts", "<", trace.end_ts)
  if params.package then found = found:where("package", "glob", params.package) end
  local ended = found:where { open = false }
  if #ended < #found then
    tracelua.warn("launches that had not ended when the trace did are left out: %d",
      #found - #ended)
  end
  found = rows.sound(ended, "the launches' time")
  if #found == 0 then
    tracelua.inconclusive("no launch%s%s was seen whole",
      params.package and " of that package" or "", trace.is_window and " in this window" or "")
  end
  return found:derive("launch", 1):cumsum("launch"):select("launch = launch_cumsum", "ts", "dur",
    "package", "kind", "utid", "from_intent", "fully_drawn")
end

-- Adds each row's share of its launch, and orders the rows by launch and time.
local function shares(times, found, name, top)
  times = times:join(found:select("launch", "dur"), { by = "launch" }):sort("launch", "-time")
  if top and top > 0 then times = times:head(top, { by = "launch" }) end
  times = rows.share(times, "time", times:col("dur"))
  return rows.any(times:select("launch", name, "time", "share"))
end

-- A cold launch is under way before the app has a thread.
local function by_state(trace, found)
  local lives = found:join(trace.thread:select("utid", "start_ts"), { by = "utid" })
  lives = lives:derive("time", function(row)
    return math.max(0, math.min((row.start_ts or 0) - row.ts, row.dur))
  end, { unit = "ns" })
  local before = lives:where("time", ">", 0):derive("state", function() return "no process yet" end)
  lives = lives:derive("ts", lives:col("ts") + lives:col("time"))
    :derive("dur", lives:col("dur") - lives:col("time"))
  local times = activity.states(trace, lives, "launch"):group_by("launch", "kind")
    :agg("time = sum(dur)"):select("launch", "state = kind", "time")
  return shares(times:concat(before:select("launch", "state", "time")), found, "state")
end

local function notable(trace, result)
  local list, add = findings.new(trace)
  local slowest = result.launches:sort("-dur")[1]
  add((result.count > 1 and "The slowest launch, of " or "The launch of ") .. "{package}"
    .. (result.count > 1 and "," or "") .. (slowest.kind and " was {kind} and" or "")
    .. " took {dur:ns}.", slowest)
  for _, row in ipairs(result.by_state and result.by_state:to_lua() or {}) do
    if row.launch == slowest.launch and WAITS[row.state] and row.share >= NOTABLE then
      add("Its main thread spent {time:ns} of that " .. WAITS[row.state] .. ".", row)
    end
  end
  local slice = result.by_slice and result.by_slice:where { launch = slowest.launch }[1]
  if slice and slice.share >= NOTABLE then
    add("Its costliest slice was '{name}', with {time:ns} of its own.", slice)
  end
  if #trace.package:where { name = slowest.package, debuggable = true } > 0 then
    add("The package is debuggable, which makes it slower than a release build.", {})
  end
  return list
end

local TIME = { unit = "ns", better = "lower" }

return metric {
  name = "startup", version = "1.1.0", api = 1,
  summary = "How long each launch of an app took, and where the time went",
  needs = { "slice" },
  uses = { "thread_state", "binder", "package" },
  params = { top = rows.TOP, package = { help = "only packages whose name matches this glob" } },
  outputs = {
    findings = { help = "what stands out" },
    count = { unit = "count", help = "launches that were seen whole" },
    median = TIME, max = TIME,
    launches = { help = "each until its first frame, and until the app called itself fully drawn" },
    by_package = {
      key = { "package", "kind" }, columns = { median = TIME, max = TIME, fully_drawn = TIME },
    },
    by_state = { help = "the time of each launch, by the state of the app's main thread" },
    by_phase = { help = "the same by that thread's outermost slices" },
    by_slice = { help = "the same by its innermost slices" },
  },
  order = {
    "findings", "count", "median", "max", "launches", "by_package", "by_state", "by_phase",
    "by_slice",
  },
  run = function(trace, params)
    local found, whole = chosen(trace, params), trace.whole
    local sums = { "count = count()", "median = median(dur)", "max = max(dur)" }
    local result = found:agg(sums):to_lua()[1]
    table.insert(sums, "fully_drawn = median(fully_drawn)")
    result.launches =
      found:select("launch", "ts", "package", "kind", "dur", "from_intent", "fully_drawn")
    result.by_package = found:group_by("package", "kind"):agg(sums)

    local known = found:where("utid", "~=", tracelua.null)
    if #known < #found then
      tracelua.warn("the app's own markers are missing from %d of the launches, so they have no "
        .. "breakdown; record with atrace_apps and the process list", #found - #known)
    end
    if #known > 0 and trace:has("thread_state") then
      states.warn_of_wakeups(trace)
      result.by_state = by_state(whole, known)
    end
    local stacks = activity.stacks(whole, known)
    local function ranked(slices)
      return shares(activity.by_name(known, slices, "launch"), known, "name", params.top)
    end
    result.by_phase, result.by_slice = ranked(stacks:where { depth = 0 }), ranked(stacks:flatten())
    result.findings = notable(trace, result)
    return result
  end,
}
