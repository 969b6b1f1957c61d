-- Which threads leave the CPU most often, and do they choose to?
--   traceLua examples/switches.lua examples/trace.pb

local runs = trace.sched:where("utid", "~=", 0):where { open = false }
local preempted = runs:where { end_state = { "R", "R+" } }:group_by("utid"):agg("forced = count()")
local threads = runs:group_by("utid"):agg("switches = count()", "typical_run = median(dur)")
  :join(preempted, { by = "utid", how = "left" })

return threads:derive("forced", threads:col("forced"):coalesce(0))
  :sort("-switches"):head(10):select("tid", "thread_name", "switches", "forced", "typical_run")
