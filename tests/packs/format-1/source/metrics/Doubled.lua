return metric {
  name = "Doubled", version = "1.0.0", api = 1, needs = { "sched" },
  run = function(trace)
    return trace.sched:col("dur"):sum() * require "sample.deep.factor" + require "base.offset"
  end,
}
