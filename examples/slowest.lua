-- What was a thread doing during its slowest slice? A join over time is one `intersect`.
--   traceLua examples/slowest.lua -p 'slice=Draw*' examples/trace.pb

local slowest = trace.slice:where("name", "glob", params.slice or "*"):where("utid", ">", 0)
  :where { open = false, lossy = false }:sort("-dur"):head(1)
if #slowest == 0 then tracelua.inconclusive("no such slice ran on a thread") end

return {
  slice = slowest:select("ts", "dur", "name", "thread_name"),
  states = slowest:intersect(trace.thread_state, { by = "utid" })
    :group_by("state"):agg("time = sum(dur)"):sort("-time"),
}
