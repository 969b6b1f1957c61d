-- How often a slice overran its budget, and where the time went in the worst cases.

local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local frames = require "tracelua.std.frames"
local ranking = require "tracelua.std.ranking"
local slices = require "tracelua.std.slices"
local states = require "tracelua.std.states"

local FRAMES = { "Choreographer#doFrame*", "doFrame*", "frame*" } -- the first that occurs is used
local REASONS = {
  running = "running", runnable = "waiting for a CPU", sleeping = "asleep", io = "blocked on I/O",
  blocked = "blocked",
}

-- A window would cut a slice short, and so make it look punctual. Those at its edges are left out,
-- and so is a match within another, which is part of the same work.
local function matching(trace, params)
  local rows = trace.whole.slice:where("name", "glob", params.slice or FRAMES)
  for _, glob in ipairs(params.slice and {} or FRAMES) do
    rows = ranking.or_nil(rows:where("name glob $1", glob)) or rows
  end
  rows = rows:where("not open and ts >= $1 and ts + dur <= $2", trace.start_ts, trace.end_ts)
  return slices.outermost(filters.apply(trace, rows, params))
end

-- A doFrame is only the first part of a frame that Android's render thread draws.
local function is_for_jank(trace)
  if not trace:has("atrace_view") then return false end
  local ui, render = frames.slices(trace)
  return #ui > 0 and #render > 0
end

local function give_up(trace, params)
  local names = slices.markers(trace):group_by("name"):agg("n = count() where dur > 0")
  local common = slices.normalize(names:where("n > 0")):group_by("name"):agg("n = sum(n)")
    :top(3, "-n")
  if #common == 0 and not trace:has("print") then tracelua.missing("slice") end
  if #common == 0 then tracelua.inconclusive("nothing in the trace marked out a slice") end
  local globs = {}
  for i, name in common:each("name") do globs[i] = "'" .. name:gsub("#", "*") .. "'" end
  tracelua.inconclusive("no whole slice matches %s; choose one with -p slice=GLOB, such as %s",
    params.slice and "'" .. params.slice .. "'" or "the usual names of frames",
    table.concat(globs, " or "))
end

local function add_states(result, trace, late, worst)
  states.warn_of_wakeups(trace)
  local sums = states.during(trace, late:where("utid ~= nil"), "id")
  local why = sums:group_by("state = kind"):agg("time = sum(dur)")
  result.why = ranking.or_nil(ranking.share(why, "time", late:col("dur"):sum()):sort("-time"))
  result.worst = worst:join(states.split(sums, "id"), { by = "id", how = "left" })
    :select("ts", "dur", "name", "thread_name", "running", "runnable", "sleeping", "io", "blocked")
end

local function notable(trace, worst, result)
  local found = findings.new(trace)
  if not worst then return found end
  found:add("{missed} of {count} '{name}' slices took more than {budget:ns}, the worst {dur:ns}.", {
    missed = result.missed, count = result.count, budget = result.budget,
    name = worst.name, ts = worst.ts, dur = worst.dur, utid = worst.utid,
  }, { weight = result.miss_rate })
  local why = result.why and result.why[1]
  if why and REASONS[why.state] then
    found:add("The late slices spent {share:ratio} of their time " .. REASONS[why.state] .. ".",
      why)
  end
  return found
end

return metric {
  name = "deadlines", version = "1.2.0", api = 1,
  summary = "How often a slice overran its budget, and why",
  needs = { "slice" },
  uses = { "thread_state" },
  params = {
    slice = { help = "a glob for the slices that have the budget" },
    budget = { type = "duration", default = "16.667ms", help = "the most that one may take" },
    top = ranking.TOP, process = filters.PROCESS, thread = filters.THREAD,
  },
  outputs = {
    { "findings", help = "what stands out" },
    { "budget", unit = "ns" },
    { "count", unit = "count", help = "matching slices that were seen whole" },
    { "missed", unit = "count", better = "lower", help = "those that took more than the budget" },
    { "miss_rate", unit = "ratio", better = "lower" },
    { "p50", "p95", "p99", "max", unit = "ns", better = "lower" },
    { "why", key = { "state" }, help = "the time of all late slices, by their thread's state" },
    { "worst", help = "the longest late slices, each split by state" },
  },
  run = function(trace, params)
    if not params.slice and is_for_jank(trace) then
      tracelua.inconclusive("choose slices with -p slice=GLOB; for Android's frames, run jank")
    end
    local rows = matching(trace, params)
    if #rows == 0 then give_up(trace, params) end
    rows = slices.intact(trace.whole, rows, "the slices' time")
    if #rows == 0 then tracelua.inconclusive("every matching slice overlaps lost data") end
    local late = rows:where("dur > $1", params.budget)
    local worst = late:top(params.top, "-dur")

    local result = rows:agg("count = count()", "p50 = p50(dur)", "p95 = p95(dur)",
      "p99 = p99(dur)", "max = max(dur)"):to_lua()[1]
    result.budget, result.missed, result.miss_rate = params.budget, #late, #late / #rows
    result.worst = worst:select("ts", "dur", "name", "thread_name")
    if #late > 0 and not late:col("utid"):max() then
      tracelua.warn("the late slices belong to no thread, so no states explain them")
    elseif #late > 0 and trace:has("thread_state") then
      add_states(result, trace, late, worst)
    end
    result.findings = notable(trace, slices.normalize(worst:head(1))[1], result)
    return result
  end,
}
