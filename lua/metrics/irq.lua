-- Time in hard and soft interrupts and in workqueues, by name and CPU, and the longest.

local findings = require "tracelua.std.findings"
local modes = require "tracelua.std.modes"
local ranking = require "tracelua.std.ranking"
local sched = require "tracelua.std.sched"
local slices = require "tracelua.std.slices"

local KINDS = { "hard", "soft", "workqueue" }
local LONG = { hard = tracelua.duration("1ms"), soft = tracelua.duration("10ms") }

-- The slices that were seen whole, with their `kind`.
local function slices_of(trace)
  local rows = trace.slice:where("category in ('irq', 'workqueue')")
  if #rows == 0 and not trace.is_window then
    tracelua.inconclusive("interrupts or workqueues were asked for, but none was recorded")
  end
  return slices.intact(trace, rows, "interrupts and work"):where("not open")
    :select("ts", "dur", "name", "category", "track_name", "cpu", "utid",
      "kind = case(category == 'workqueue', category, track_name glob 'Soft*', 'soft', 'hard')")
end

-- Rows of cpu and a time for each kind, which do not overlap: a hard interrupt takes its time from
-- a soft one, and both from the work. Work may sleep, so only the time that it ran counts.
local function cpu_times(trace, rows)
  local hard, soft = modes.interrupts(rows)
  local work = rows:where("kind == 'workqueue'"):select("ts", "dur", "utid")
  local working = sched.runs(trace, work):intersect(work, { by = "utid" })
    :subtract(hard, { by = "cpu" }):subtract(soft, { by = "cpu" })
  return hard:group_by("cpu"):agg("hard = sum(dur)")
    :concat(soft:group_by("cpu"):agg("soft = sum(dur)"))
    :concat(working:group_by("cpu"):agg("workqueue = sum(dur)"))
    :group_by("cpu"):agg("hard = sum(hard)", "soft = sum(soft)", "workqueue = sum(workqueue)")
    :derive("share", tracelua.expr("(hard + soft + workqueue) / $1", trace.dur), { unit = "ratio" })
end

local function notable(trace, rows, cpus)
  local found = findings.new(trace)
  local busiest = cpus:where("share >= 0.05"):top(1, "-share")[1]
  if busiest then
    found:add("CPU {cpu:id} spent {share:ratio} of its time on interrupts and kernel work.",
      busiest, { weight = busiest.share })
  end
  for _, kind in ipairs { "hard", "soft" } do
    local longest = rows:where("dur >= $1 and kind == $2", LONG[kind], kind):top(1, "-dur")[1]
    if longest then
      found:add("The {kind} interrupt {name} held CPU {cpu:id} for {dur:ns} at {ts:ts}.", longest)
    end
  end
  return found
end

return metric {
  name = "irq", version = "1.2.0", api = 1,
  summary = "Time in hard and soft interrupts and workqueues, and the longest",
  needs = { any = { "irq", "workqueue" } },
  uses = { "sched" },
  params = { top = ranking.TOP },
  outputs = {
    { "findings", help = "what stands out" },
    { "hard", unit = "ns", better = "lower", help = "CPU time in handlers and vectors" },
    { "soft", unit = "ns", better = "lower", help = "in soft interrupts, less hard ones" },
    { "workqueue", unit = "ns", better = "lower", help = "running work, less interrupts" },
    {
      "by_cpu", key = { "cpu" },
      columns = { { "hard", "soft", "workqueue", unit = "ns", better = "lower" } },
    },
    {
      "by_name", key = { "kind", "name" }, help = "elapsed time, from entry to exit",
      columns = { { "total", "max", unit = "ns", better = "lower" } },
    },
    { "longest", help = "single interrupts and items of work" },
  },
  run = function(trace, params, brief)
    local rows = slices_of(trace)
    local cpus = cpu_times(trace, rows)
    local result, columns = { findings = notable(trace, rows, cpus) }, { "cpu" }
    if brief then return result end
    local recorded = {
      hard = modes.has_hard_interrupts(trace),
      soft = trace:has("softirq_entry"),
      workqueue = trace:has("workqueue_execute_start") and trace:has("sched"),
    }
    for _, kind in ipairs(KINDS) do
      local total = cpus:col(kind):sum()
      if recorded[kind] or total > 0 then
        result[kind] = total
        table.insert(columns, kind)
      end
    end
    table.insert(columns, "share")
    result.by_cpu = cpus:sort("cpu"):select(columns)

    local interrupts_first = "(kind == 'workqueue')"
    result.by_name = rows:group_by("kind", "name")
      :agg("count = count()", "total = sum(dur)", "mean = mean(dur)", "max = max(dur)")
      :top(params.top, "-total", interrupts_first)
    result.longest = rows:top(params.top, "-dur", interrupts_first)
      :select("ts", "dur", "kind", "name", "cpu", "thread_name")
    return result
  end,
}
