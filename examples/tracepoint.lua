-- Any two kernel events, your own included, paired into intervals by a field that they share.
--   traceLua examples/tracepoint.lua -p begin=job_start -p finish=job_done -p key=job trace.txt
-- By default it times binder transactions from their sending to their receipt:
--   traceLua examples/tracepoint.lua examples/trace.pb

local begin = params.begin or "binder_transaction"
local finish = params.finish or "binder_transaction_received"
local key = params.key or "debug_id"
for _, name in ipairs { begin, finish } do
  if not trace:has(name) then tracelua.missing(name) end
end

local jobs = trace:events(begin):pair(trace:events(finish), { by = key })
local done = jobs:where { open = false }
return {
  unfinished = #jobs - #done,
  spread = done:agg("count = count()", "median = median(dur)", "p99 = p99(dur)"),
  slowest = done:sort("-dur"):head(5):select("ts", "dur", key, "thread_name"),
}
