-- How long each launch of an app took, of what kind it was, and where its main thread's time went.

local causes = require "tracelua.std.causes"
local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local launches = require "tracelua.std.launches"
local loss = require "tracelua.std.loss"
local ranking = require "tracelua.std.ranking"
local slices = require "tracelua.std.slices"
local states = require "tracelua.std.states"

local NOTABLE = 0.15 -- of a launch

-- The launches that were seen whole, numbered from 1.
local function chosen(trace, params)
  local found = launches.of(trace)
  if not found and not trace:has("atrace_am") then tracelua.missing("atrace_am") end
  if not found then tracelua.inconclusive("no app was launched") end
  if params.package then found = found:where("package glob $1", params.package) end
  if params.process then
    found = found:where("package glob $1 or process_name glob $1", params.process)
  end
  local open = #found:where("open")
  if open > 0 then
    tracelua.warn("launches that had not ended when the trace did are left out: %d", open)
  end
  found = loss.exclude(found:where("not open"), "the launches' time")
  if #found == 0 then
    tracelua.inconclusive("no launch%s%s was seen whole",
      (params.package or params.process) and " of that package" or "",
      trace.is_window and " in this window" or "")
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
  local lives = found:join(trace.thread:select("utid", "born = start_ts"), { by = "utid" })
    :derive("time", "greatest(0, least(coalesce(born, 0) - ts, dur))", { unit = "ns" })
  local alive = lives:select("launch", "utid", "ts = ts + time", "dur = dur - time")
  local times = states.during(trace, alive, "launch"):group_by("launch", "state = kind")
    :agg("time = sum(dur)")
    :concat(lives:where("time > 0"):select("launch", "state = 'no process yet'", "time"))
  return ranked(times, found, "state", 0)
end

-- A cause that would have shown, and did not occur, gets a zero. `rollup` and `compare` then count
-- that launch too.
local function zeros(trace)
  local rows = {}
  local function add(is_recorded, ...)
    for _, cause in ipairs(is_recorded and { ... } or {}) do
      table.insert(rows, { cause = cause, time = 0, every = 1 })
    end
  end
  add(trace:has("thread_state"), "running", "runnable", "render thread")
  add(#trace.thread_state:where("io_wait ~= nil") > 0, "io")
  add(trace:has("binder"), "binder")
  add(trace:has("atrace_dalvik"), "locks", "gc", "verification", "dex opening")
  add(#trace.slice:where("name glob 'L*;'") > 0, "class loading") -- old runtimes do not mark it
  add(trace:has("atrace_view"), "inflation")
  return tracelua.table(rows, { "cause", "time", "every" })
end

local function all_causes(trace, found)
  found = found:where("initial_display > 0")
  local spent = launches.causes(trace, found)
  local absent = found:select("launch", "every = 1"):join(zeros(trace.whole), { by = "every" })
    :join(spent, { by = { "launch", "cause" }, how = "anti" }):select("launch", "cause", "time")
  return spent:concat(absent)
    :join(found:select("launch", "package", "kind", "initial_display"), { by = "launch" })
    :derive("share", "time / initial_display", { unit = "ratio" }):sort("launch", "-time")
end

local function notable(trace, timed, spent)
  local found = findings.new(trace)
  local slowest = timed:top(1, "-initial_display")[1]
  if not slowest then return found end
  local about = { ts = slowest.start_ts, dur = slowest.initial_display, utid = slowest.utid }
  found:add((#timed > 1 and "The slowest launch, of {package}," or "The launch of {package}")
    .. (slowest.kind and " was {kind} and" or "") .. " took {initial_display:ns} to its first frame"
    .. (slowest.fully_drawn and ", and {fully_drawn:ns} until fully drawn." or "."), slowest, about)

  for row in spent:where("launch == $1", slowest.launch):head(3):rows() do
    local doing = causes.phrase(row.cause)
    if doing and row.share >= NOTABLE then
      found:add("Its main thread spent {time:ns} " .. doing
        .. (row.detail and ". The largest part was '{detail}', with {detail_time:ns}." or "."),
        row, about)
    end
  end
  if #trace.package:where("debuggable and name == $1", slowest.package) > 0 then
    found:add("The package is debuggable, which makes it slower than a release build.")
  end
  return found
end

-- The activity manager's own span, by the main thread's states and slices.
local function add_breakdowns(result, trace, known, top)
  if #known > 0 and trace:has("thread_state") then
    states.warn_of_wakeups(trace)
    result.by_state = by_state(trace.whole, known)
  end
  local stacks = slices.stacks(trace.whole, known)
  local function by_name(disjoint)
    return ranked(slices.time_by_name(known, disjoint, "launch"), known, "name", top)
  end
  result.by_phase = by_name(stacks:where("depth == 0"))
  result.by_slice = by_name(stacks:flatten())
end

return metric {
  name = "startup", version = "2.0.0", api = 1,
  summary = "How long each launch of an app took, and where the time went",
  needs = { "slice" },
  uses = {
    "thread_state", "wakeup", "binder", "package",
    "atrace_aidl", "atrace_dalvik", "atrace_res", "atrace_view",
  },
  params = {
    top = ranking.TOP, process = filters.PROCESS,
    package = { help = "only packages whose name matches this glob" },
  },
  outputs = {
    { "findings", help = "what stands out" },
    { "count", unit = "count", help = "launches that were seen whole" },
    { "median", "max", unit = "ns", better = "lower", help = "of the time to initial display" },
    { "launches", help = "each with its time to initial display, and to full display" },
    {
      "by_package", key = { "package", "kind" },
      columns = { { "median", "max", "fully_drawn", unit = "ns", better = "lower" } },
    },
    {
      "causes", key = { "cause", "package", "kind" },
      columns = { time = { unit = "ns", better = "lower" }, launch = { unit = "id" } },
      help = "what each launch's time to initial display was spent on",
    },
    { "by_state", help = "each launch's `dur`, by the state of the app's main thread" },
    { "by_phase", help = "the same by that thread's outermost slices" },
    { "by_slice", help = "the same by its innermost slices" },
  },
  run = function(trace, params)
    local found = chosen(trace, params)
    local known, timed = found:where("utid ~= nil"), found:where("initial_display ~= nil")
    if #known < #found then
      tracelua.warn("the app's own markers are missing from %d of the launches, so they have no "
        .. "breakdown; record with atrace_apps and the process list", #found - #known)
    end
    if #timed < #found then
      tracelua.warn("no first frame was seen in %d of the launches, which are in no median or "
        .. "maximum; frames need the atrace category view", #found - #timed)
    end
    local result = found
      :agg("count = count()", "median = median(initial_display)", "max = max(initial_display)")
      :to_lua()[1]
    result.launches = found:select("launch", "ts", "package", "kind", "initial_display",
      "fully_drawn", "jit_count", "jit_time", "dur", "from_intent")
    result.by_package = found:group_by("package", "kind")
      :agg("count = count()", "median = median(initial_display)", "max = max(initial_display)",
        "fully_drawn = median(fully_drawn)")
    local spent = all_causes(trace, timed)
    result.causes = ranking.or_nil(
      spent:select("launch", "cause", "time", "share", "detail", "package", "kind"))
    add_breakdowns(result, trace, known, params.top)
    result.findings = notable(trace, timed, spent)
    return result
  end,
}
