local runs = require "scheduling.runs"

return metric {
  name = "preemptions", version = "1.0.0", api = 1,
  summary = "Who takes the CPU from threads that could have gone on",
  needs = { "sched" },
  params = {
    thread = { help = "a glob for the threads that lose the CPU" },
    top = { default = 10, min = 1, help = "rows to show" },
  },
  outputs = {
    preemptions = { unit = "count", better = "lower", help = "switches from a runnable thread" },
    pairs = { key = { "thread_name", "preempted_by" }, help = "the most common first" },
  },
  run = function(trace, params)
    local switches = runs.after_another(trace.sched, "cpu", { "utid", "thread_name", "end_state" })
    local taken = switches:where { end_state_shift = { "R", "R+" } }:where("utid_shift", "~=", 0)
      :select("thread_name = thread_name_shift", "preempted_by = thread_name")
    if params.thread then taken = taken:where("thread_name", "glob", params.thread) end
    return {
      preemptions = #taken,
      pairs = runs.most(taken, { "thread_name", "preempted_by" }, "preemptions", params.top),
    }
  end,
}
