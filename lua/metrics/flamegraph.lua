-- The call stacks of one event as a flame graph. With `-f folded`, as text for other viewers.

local profile = require "metrics.lib.profile"

-- Periods of different events do not add up, so the one with the most samples is taken.
local function one_event(samples)
  local events = samples:group_by("event"):agg("samples = count()"):sort("-samples")
  local event = events[1].event
  if #events == 1 then return samples, event end
  tracelua.warn("this is %s alone, the most sampled of %d events; choose with -p event=NAME",
    event, #events)
  return samples:where { event = event }, event
end

-- Adds `frame`: a name that cannot be taken for two.
local function named(t, column, params)
  local names = t:col(column):gsub(";", ":")
  if not params.offsets then
    names = names:gsub("^%[?(.-)%]?%+0x%x+$", "[%1]"):gsub("^0x%x+$", "[unknown]")
  end
  return t:derive("frame", names)
end

-- Each root's stacks, as `frame`. A sample without a stack stands for one of just its own place.
local function stacks_of(trace, samples, root, params)
  local stacks = samples:where("stack_id", "~=", tracelua.null):group_by(root, "stack_id")
    :agg("period = sum(period)", "samples = count()")
  local frames = trace.stack_frame:join(stacks, { by = "stack_id", how = "semi" })
  local paths = named(frames:select("stack_id", "depth", "location"), "location", params)
    :sort("-depth"):group_by("stack_id"):agg("frame = path(frame)")
  local bare = samples:where { stack_id = tracelua.null }:group_by(root, "location")
    :agg("period = sum(period)", "samples = count()")
  return stacks:join(paths, { by = "stack_id" }):concat(named(bare, "location", params))
end

local function under_roots(stacks, root, params)
  stacks = stacks:group_by(root, "frame"):agg("period = sum(period)", "samples = sum(samples)")
  stacks = stacks:derive("below", stacks:col("frame"))
  return named(stacks, root, params):select(root, "below", "frame"):concat(stacks)
    :group_by(root, "below")
    :agg("frame = path(frame)", "period = sum(period)", "samples = sum(samples)")
end

local ROOTS = { thread = "thread_name", process = "process_name", none = "event" }

return metric {
  name = "flamegraph", version = "1.0.0", api = 1,
  summary = "Call stacks as a flame graph, or with -f folded as folded stacks",
  needs = { "sample" },
  uses = { "stack_frame", "dso" },
  params = profile.params {
    root = {
      default = "thread", choices = { "thread", "process", "none" },
      help = "whose name to put below the stacks",
    },
    offsets = { default = true, help = "keep apart the places in a file that have no symbol" },
  },
  run = function(trace, params)
    local samples, event = one_event(profile.chosen(trace, params))
    if not samples:col("stack_id"):max() then
      tracelua.warn("%s has no call stacks, so no callers are shown; record with -g", event)
    end
    profile.warn_of_symbols(trace, samples)
    local root = ROOTS[params.root]
    local stacks = stacks_of(trace, samples, root, params)
    if params.root ~= "none" then stacks = under_roots(stacks, root, params) end
    stacks = stacks:select("stack = frame", "period", "samples"):group_by("stack")
      :agg("period = sum(period)", "samples = sum(samples)"):sort("stack")
    return plot.flame(stacks, { stack = "stack", value = "period", title = event })
  end,
}
