-- Running the built-in metrics in parallel on one large trace, as `summary` and `report` do. The
-- workers are forked processes, which share the trace's tables without a copy.

local batch = require "tracelua.base.batch"
local core = require "tracelua.core"
local system = require "tracelua.system"

local parallel = {}

local WORTH_A_PROCESS = 16 << 20 -- bytes of tables

-- A metric may need as much memory again as the tables take. Tables that lie in temporary files are
-- not copied on writing, so they must not be shared.
local function jobs_for(trace, cores)
  local footprint, is_short = core.footprint(trace)
  if is_short or footprint < WORTH_A_PROCESS then return 1 end
  return math.min(cores or system.cores(), system.available_memory() // footprint)
end

-- These go through every row of the largest tables. They start first, the slowest of them first of
-- all, so that no core is left to finish one alone.
local SLOWEST = {
  "latency", "critical_path", "slices", "startup", "cpufreq", "irq", "thread_states", "memory",
}

--- Metrics' names, in the order in which to start them.
function parallel.slowest_first(names)
  local ordered, is_left = {}, {}
  for _, name in ipairs(names) do is_left[name] = true end
  for _, list in ipairs { SLOWEST, names } do
    for _, name in ipairs(list) do
      if is_left[name] then ordered[#ordered + 1], is_left[name] = name, false end
    end
  end
  return ordered
end

--- Calls `work(item)` for each item in another process, and gives a table from each item to
--- { value } or { failure }, as batch.pool has them. It is empty if the trace is too small to gain,
--- or too large to share; the caller then does the work itself. `cores` is nil for all, and `what`
--- names the items for the progress bar.
function parallel.map(items, trace, cores, what, work)
  local answers, jobs = {}, math.min(jobs_for(trace, cores), #items)
  if jobs < 2 then return answers end
  batch.pool(items, jobs, work, function(item, value, failure)
    answers[item] = { value = value, failure = failure }
  end, what)
  return answers
end

return parallel
