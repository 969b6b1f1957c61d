-- A picture of each CPU's load over time. `bucket` cuts the runs at every edge.
--   traceLua examples/load.lua -p step=100ms examples/trace.pb

local step = tracelua.duration(params.step or "200ms")
local runs = trace.sched:where { lossy = false }:bucket(step)
local points = runs:concat(runs:where("utid", "~=", 0):select("cpu", "bucket", "busy = dur"))
  :group_by("cpu", "bucket"):agg("seen = sum(dur)", "busy = sum(busy)")
points = points:derive("load", points:col("busy") / points:col("seen"), { unit = "ratio" })

return plot.line(points, { x = "bucket", y = "load", by = "cpu", title = "Load of each CPU" })
