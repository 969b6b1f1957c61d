-- How long each launch of an app took, of what kind it was, and where its main thread's time went.

local findings = require "tracelua.std.findings"
local launches = require "tracelua.std.launches"
local loss = require "tracelua.std.loss"
local ranking = require "tracelua.std.ranking"
local slices = require "tracelua.std.slices"
local states = require "tracelua.std.states"

local WAITS = { runnable = "waiting for a CPU", io = "blocked on I/O", blocked = "blocked" }
local NOTABLE = 0.15 -- of a launch

-- The launches that were seen whole, numbered from 1.
local function chosen(trace, params)
  local found = launches.of(trace)
  if not found and not trace:has("print") then tracelua.missing("slice") end
  if not found then
    tracelua.inconclusive("no app was launched, or the atrace category am was not recorded")
  end
  if params.package then found = found:where("package glob $1", params.package) end
  local open = #found:where("open")
  if open > 0 then
    tracelua.warn("launches that had not ended when the trace did are left out: %d", open)
  end
  found = loss.exclude(found:where("not open"), "the launches' time")
  if #found == 0 then
    tracelua.inconclusive("no launch%s%s was seen whole",
      params.package and " of that package" or "", trace.is_window and " in this window" or "")
  end
  return ranking.numbered(found, "launch")
end

-- The `top` rows of each launch by their `time`, with their share of it.
local function ranked(times, found, name, top)
  return ranking.or_nil(times:join(found:select("launch", "dur"), { by = "launch" })
    :top(top, "launch", "-time", { by = "launch" })
    :derive("share", "time / dur", { unit = "ratio" }):select("launch", name, "time", "share"))
end

-- A cold launch is under way before the app has a thread.
local function by_state(trace, found)
  local lives = found:join(trace.thread:select("utid", "start_ts"), { by = "utid" })
    :derive("time", "greatest(0, least(coalesce(start_ts, 0) - ts, dur))", { unit = "ns" })
  local alive = lives:select("launch", "utid", "ts = ts + time", "dur = dur - time")
  local times = states.during(trace, alive, "launch"):group_by("launch", "state = kind")
    :agg("time = sum(dur)")
    :concat(lives:where("time > 0"):select("launch", "state = 'no process yet'", "time"))
  return ranked(times, found, "state", 0)
end

local function notable(trace, slowest, result)
  local found = findings.new(trace)
  local subject = "The launch of {package}"
  if result.count > 1 then subject = "The slowest launch, of {package}," end
  found:add(subject .. (slowest.kind and " was {kind} and" or "") .. " took {dur:ns}.", slowest)

  local about = { ts = slowest.ts, dur = slowest.dur, utid = slowest.utid }
  local function large(parts)
    if not parts then return {} end
    return parts:where("launch == $1 and share >= $2", slowest.launch, NOTABLE):to_lua()
  end
  for _, row in ipairs(large(result.by_state)) do
    local wait = WAITS[row.state]
    if wait then
      found:add("Its main thread spent {time:ns} of that " .. wait .. ".", row, about)
    end
  end
  local slice = large(result.by_slice)[1]
  if slice then
    found:add("Its costliest slice was '{name}', with {time:ns} of its own.", slice, about)
  end
  if slowest.package and #trace.package:where("debuggable and name == $1", slowest.package) > 0 then
    found:add("The package is debuggable, which makes it slower than a release build.")
  end
  return found
end

return metric {
  name = "startup", version = "1.1.0", api = 1,
  summary = "How long each launch of an app took, and where the time went",
  needs = { "slice" },
  uses = { "thread_state", "binder", "package" },
  params = {
    top = ranking.TOP, package = { help = "only packages whose name matches this glob" },
  },
  outputs = {
    { "findings", help = "what stands out" },
    { "count", unit = "count", help = "launches that were seen whole" },
    { "median", "max", unit = "ns", better = "lower" },
    {
      "launches", help = "each until its first frame, and until the app called itself fully drawn",
    },
    {
      "by_package", key = { "package", "kind" },
      columns = { { "median", "max", "fully_drawn", unit = "ns", better = "lower" } },
    },
    { "by_state", help = "the time of each launch, by the state of the app's main thread" },
    { "by_phase", help = "the same by that thread's outermost slices" },
    { "by_slice", help = "the same by its innermost slices" },
  },
  run = function(trace, params)
    local found = chosen(trace, params)
    local result = found:agg("count = count()", "median = median(dur)", "max = max(dur)")
      :to_lua()[1]
    result.launches =
      found:select("launch", "ts", "package", "kind", "dur", "from_intent", "fully_drawn")
    result.by_package = found:group_by("package", "kind")
      :agg("count = count()", "median = median(dur)", "max = max(dur)",
        "fully_drawn = median(fully_drawn)")

    local known = found:where("utid ~= nil")
    if #known < #found then
      tracelua.warn("the app's own markers are missing from %d of the launches, so they have no "
        .. "breakdown; record with atrace_apps and the process list", #found - #known)
    end
    if #known > 0 and trace:has("thread_state") then
      states.warn_of_wakeups(trace)
      result.by_state = by_state(trace.whole, known)
    end
    local stacks = slices.stacks(trace.whole, known)
    local function by_name(disjoint)
      return ranked(slices.time_by_name(known, disjoint, "launch"), known, "name", params.top)
    end
    result.by_phase = by_name(stacks:where("depth == 0"))
    result.by_slice = by_name(stacks:flatten())
    result.findings = notable(trace, found:top(1, "-dur")[1], result)
    return result
  end,
}
