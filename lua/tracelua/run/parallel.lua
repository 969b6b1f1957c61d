-- Running the built-in metrics in parallel on one large trace, as `summary` and `report` do. Each
-- gets a forked process, which shares the trace's tables without a copy.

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

--- Calls `work(item)` for each item in a process of its own, and gives a table from each item to
--- { value } or { failure }, as batch.map has them. It is empty if the trace is too small to gain,
--- or too large to share; the caller then does the work itself. `cores` is nil for all.
function parallel.map(items, trace, cores, work)
  local answers, jobs = {}, math.min(jobs_for(trace, cores), #items)
  if jobs < 2 then return answers end
  batch.map(items, jobs, work, function(item, value, failure)
    answers[item] = { value = value, failure = failure }
  end, "metrics")
  return answers
end

return parallel
