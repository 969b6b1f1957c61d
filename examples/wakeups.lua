-- A whole metric: it declares its needs and outputs, so it can be checked, compared and rolled up.
--   traceLua examples/wakeups.lua --check 'per_s < 500' examples/trace.pb

return metric {
  name = "wakeups", version = "1.0.0", api = 1,
  summary = "Threads that are woken most often, which keeps CPUs out of deep sleep",
  needs = { "wakeup" },
  params = { top = { default = 5, min = 1, help = "rows to show" } },
  outputs = { per_s = { better = "lower" }, threads = { key = { "thread_name" } } },
  run = function(trace, params)
    if trace.dur == 0 then tracelua.inconclusive("the trace covers no time") end
    local threads = trace.wakeup:group_by("thread_name"):agg("wakeups = count()"):sort("-wakeups")
    return { per_s = #trace.wakeup / trace.dur * 1e9, threads = threads:head(params.top) }
  end,
}
