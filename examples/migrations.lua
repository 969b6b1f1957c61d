-- How often did each thread move to another CPU? `shift` puts each run beside the one before it.
--   traceLua examples/migrations.lua examples/trace.pb

local runs = trace.sched:where("utid", "~=", 0):shift("cpu", { by = "utid" })
local moves = runs:derive("step", runs:col("cpu") - runs:col("cpu_shift"))
  :where("step", "~=", { 0, tracelua.null })

return {
  migrations = #moves,
  threads = moves:group_by("utid"):agg("migrations = count()")
    :sort("-migrations"):head(5):select("tid", "thread_name", "migrations"),
}
