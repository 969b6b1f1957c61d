local runs = require "scheduling.runs"

return metric {
  name = "migrations", version = "1.0.0", api = 1,
  summary = "How often threads resume on another CPU, with cold caches",
  needs = { "sched" },
  params = { top = { default = 10, min = 1, help = "rows to show" } },
  outputs = {
    migrations = { unit = "count", better = "lower", help = "runs on another CPU than the last" },
    share = { unit = "ratio", better = "lower", help = "of the runs that follow another" },
    threads = { key = { "thread_name" }, help = "those that moved most" },
    routes = { key = { "from_cpu", "to_cpu" }, help = "the most common moves" },
  },
  order = { "migrations", "share", "threads", "routes" },
  run = function(trace, params)
    local resumed = runs.after_another(trace.sched:where("utid", "~=", 0), "utid", { "cpu" })
    local distance = resumed:col("cpu") - resumed:col("cpu_shift")
    local moved = resumed:derive("distance", distance):where("distance", "~=", 0)
      :select("thread_name", "from_cpu = cpu_shift", "to_cpu = cpu")
    return {
      migrations = #moved,
      share = #resumed > 0 and #moved / #resumed or nil,
      threads = runs.most(moved, { "thread_name" }, "migrations", params.top),
      routes = runs.most(moved, { "from_cpu", "to_cpu" }, "migrations", params.top),
    }
  end,
}
