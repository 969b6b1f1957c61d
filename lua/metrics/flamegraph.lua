-- The call stacks of one event as a flame graph. With `-f folded`, as text for other viewers.

local profiles = require "tracelua.std.profiles"

local ROOTS = { thread = "thread_name", process = "process_name", none = "event" }

-- Periods of different events do not add up, so the one with the most samples is taken.
local function one_event(samples)
  local events = samples:group_by("event"):agg("samples = count()"):sort("-samples")
  local event = events[1].event
  if #events == 1 then return samples, event end
  tracelua.warn("this is %s alone, the most sampled of %d events; choose with -p event=NAME",
    event, #events)
  return samples:where { event = event }, event
end

-- An expression for a column as the name of a frame, which cannot be taken for two.
local function frame_name(column, params)
  local name = "gsub(" .. column .. ", ';', ':')"
  if params.offsets then return name end
  return "gsub(gsub(" .. name .. ", '^%[?(.-)%]?%+0x%x+$', '[%1]'), '^0x%x+$', '[unknown]')"
end

-- A sample without a stack stands for a stack of just its own place.
local function stacks_of(trace, samples, params)
  local sums = samples:group_by("root = " .. ROOTS[params.root], "stack_id", "location")
    :agg("period = sum(period)", "samples = count()")
  local frame = frame_name("location", params)
  local paths = profiles.frames(trace, params.inline):select("stack_id", "depth", "location")
    :where("stack_id in $1", sums:col("stack_id")):sort("-depth")
    :group_by("stack_id"):agg("stack = path(" .. frame .. ")")
  local stacks = sums:join(paths, { by = "stack_id" })
    :concat(sums:where("stack_id == nil"):derive("stack", frame))
  if params.root == "none" then return stacks end
  local root = frame_name("root", params)
  return stacks:derive("stack", ("coalesce(%s .. ';' .. stack, stack, %s)"):format(root, root))
end

return metric {
  name = "flamegraph", version = "1.1.0", api = 1,
  summary = "Call stacks as a flame graph, or with -f folded as folded stacks",
  needs = { "sample" },
  uses = { "stack_frame", "call_frame", "dso" },
  params = profiles.params {
    root = {
      default = "thread", choices = { "thread", "process", "none" },
      help = "whose name to put below the stacks",
    },
    offsets = { default = true, help = "keep apart the places in a file that have no symbol" },
  },
  run = function(trace, params)
    local samples, event = one_event(profiles.samples(trace, params))
    if not samples:col("stack_id"):max() then
      tracelua.warn("%s has no call stacks, so no callers are shown; record with -g", event)
    end
    profiles.warn_of_symbols(trace, samples)
    profiles.warn_of_unfinished(samples)
    local stacks = stacks_of(trace, samples, params):group_by("stack")
      :agg("period = sum(period)", "samples = sum(samples)"):sort("stack")
    return plot.flame(stacks, { stack = "stack", value = "period", title = event })
  end,
}
