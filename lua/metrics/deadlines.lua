-- How often a slice overran its budget, and where the time went in the worst cases.

local activity = require "metrics.lib.activity"
local findings = require "metrics.lib.findings"
local gaps = require "metrics.lib.gaps"
local markers = require "metrics.lib.markers"
local rows = require "metrics.lib.rows"
local states = require "metrics.lib.states"

local FRAMES = { "Choreographer#doFrame*", "doFrame*", "frame*" } -- the first that occurs is used
local SPLIT = { "running", "runnable", "sleeping", "io", "blocked" }
local REASONS = {
  running = "running", runnable = "waiting for a CPU", sleeping = "asleep", io = "blocked on I/O",
  blocked = "blocked",
}

-- A window would cut a slice short, and so make it look punctual. Those at its edges are left out.
local function matching(trace, params)
  local slices = trace.whole.slice:where("name", "glob", params.slice or FRAMES)
  for _, glob in ipairs(params.slice and {} or FRAMES) do
    local frames = slices:where("name", "glob", glob)
    if #frames > 0 then slices = frames end
  end
  slices = slices:derive("stop", slices:col("ts") + slices:col("dur"))
    :where("ts", ">=", trace.start_ts):where("stop", "<=", trace.end_ts)
  return rows.chosen(slices, trace, params)
end

-- A match within another is part of the same work.
local function outermost(slices)
  local nested = slices:where("depth", ">", 0):select("ts", "id", "track_id", "depth")
    :intersect(slices:select("ts", "dur", "track_id", "depth"), { by = "track_id" })
  nested = nested:derive("below", nested:col("depth") - nested:col("other_depth"))
  return slices:join(nested:where("below", ">", 0), { by = "id", how = "anti" })
end

local function give_up(trace, params)
  local common = markers.normalize(markers.of(trace):where("dur", ">", 0)):group_by("name")
    :agg("count = count()"):sort("-count"):head(3)
  if #common == 0 and not trace:has("print") then tracelua.missing("slice") end
  if #common == 0 then tracelua.inconclusive("nothing in the trace marked out a slice") end
  local globs = {}
  for i, name in common:each("name") do globs[i] = "'" .. name:gsub("#", "*") .. "'" end
  tracelua.inconclusive("no whole slice matches %s; choose one with -p slice=GLOB, such as %s",
    params.slice and "'" .. params.slice .. "'" or "the usual names of frames",
    table.concat(globs, " or "))
end

local function notable(trace, result)
  if result.missed == 0 then return nil end
  local list, add = findings.new(trace)
  add("{missed} of {count} '{name}' slices took more than {budget:ns}, the worst {max:ns}.", {
    name = markers.normalize(result.worst)[1].name, missed = result.missed, count = result.count,
    budget = result.budget, max = result.max,
  })
  local why = result.why and result.why[1]
  if why and REASONS[why.state] then
    add("The late slices spent {share:ratio} of their time " .. REASONS[why.state] .. ".", why)
  end
  return list
end

local TIME = { unit = "ns", better = "lower" }

return metric {
  name = "deadlines", version = "1.1.0", api = 1,
  summary = "How often a slice overran its budget, and why",
  needs = { "slice" },
  uses = { "thread_state" },
  params = {
    slice = { help = "a glob; by default the usual names of frames" },
    budget = { type = "duration", default = "16.667ms", help = "the most that one may take" },
    top = rows.TOP, process = rows.PROCESS, thread = rows.THREAD,
  },
  outputs = {
    findings = { help = "what stands out" },
    budget = { unit = "ns" },
    count = { unit = "count", help = "matching slices that were seen whole" },
    missed = { unit = "count", better = "lower", help = "those that took more than the budget" },
    miss_rate = { unit = "ratio", better = "lower" },
    p50 = TIME, p95 = TIME, p99 = TIME, max = TIME,
    why = { key = { "state" }, help = "the time of all late slices, by their thread's state" },
    worst = { help = "the longest late slices, each split by state" },
  },
  order = {
    "findings", "budget", "count", "missed", "miss_rate", "p50", "p95", "p99", "max", "why",
    "worst",
  },
  run = function(trace, params)
    local found = outermost(matching(trace, params):where { open = false })
    if #found == 0 then give_up(trace, params) end
    local slices = gaps.whole_slices(trace.whole, found, "the slices' time")
    if #slices == 0 then tracelua.inconclusive("every matching slice overlaps lost data") end
    local late = slices:where("dur", ">", params.budget)

    local result = slices:agg("count = count()", "p50 = p50(dur)", "p95 = p95(dur)",
      "p99 = p99(dur)", "max = max(dur)"):to_lua()[1]
    result.budget, result.missed, result.miss_rate = params.budget, #late, #late / #slices
    local worst, columns = rows.top(late, "dur", params), { "ts", "dur", "name", "thread_name" }
    if #late > 0 and not late:col("utid"):max() then
      tracelua.warn("the late slices belong to no thread, so no states explain them")
    elseif #late > 0 and trace:has("thread_state") then
      states.warn_of_wakeups(trace)
      local sums = activity.states(trace, late:where("utid", ">=", 0), "id")
      local why = sums:group_by("kind"):agg("time = sum(dur)"):select("state = kind", "time")
      result.why = rows.any(rows.share(why, "time", late:col("dur"):sum()):sort("-time"))
      worst = worst:join(states.split(sums, "id"), { by = "id", how = "left" })
      table.move(SPLIT, 1, #SPLIT, #columns + 1, columns)
    end
    result.worst = worst:select(columns)
    result.findings = notable(trace, result)
    return result
  end,
}
