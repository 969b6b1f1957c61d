-- Code that the pack's metrics share.

local runs = {}

--- The times that a thread ran, without the idle task and without what lost events left unsure.
---@param trace tracelua.Trace
function runs.busy(trace) return trace.sched:where("utid", "~=", 0):where { lossy = false } end

return runs
