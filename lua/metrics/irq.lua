-- Time in hard and soft interrupts and in workqueues, by name and CPU, and the longest.

local findings = require "metrics.lib.findings"
local gaps = require "metrics.lib.gaps"
local rows = require "metrics.lib.rows"
local runs = require "metrics.lib.runs"

local LONG = { hard = tracelua.duration("1ms"), soft = tracelua.duration("10ms") }

-- The slices that were seen whole, with their `kind`.
local function work_of(trace)
  local slices = trace.slice:where { category = { "irq", "workqueue" } }
  if #slices == 0 and not trace.is_window then
    tracelua.inconclusive("interrupts or workqueues were asked for, but none was recorded")
  end
  slices = gaps.whole_slices(trace, slices, "interrupts and work"):where { open = false }
  local irqs, work = slices:where { category = "irq" }, slices:where { category = "workqueue" }
  local kinds = irqs:col("track_name"):gsub("^Soft.*", "soft"):gsub("^Irq.*", "hard")
  return irqs:derive("kind", kinds), work:derive("kind", work:col("category"))
end

-- Rows of cpu and a time for each kind, which do not overlap: a hard interrupt takes its time from
-- a soft one, and both from the work. Work may sleep, so only the time that it ran counts.
local function cpu_times(trace, irqs, work)
  local hard, soft = irqs:where { kind = "hard" }, irqs:where { kind = "soft" }
  local function sums(t, name) return t:group_by("cpu"):agg(name .. " = sum(self_dur)") end
  local function less(t, other)
    t = t:select("ts", "dur", "cpu"):subtract(other, { by = "cpu" })
    return t:select("cpu", "self_dur = dur")
  end
  local working = runs.of_threads(trace, work)
    :intersect(work:select("ts", "dur", "utid"), { by = "utid" })
  return sums(hard, "hard"):concat(sums(less(soft, hard), "soft"))
    :concat(sums(less(working, irqs), "workqueue"))
    :group_by("cpu"):agg("hard = sum(hard)", "soft = sum(soft)", "workqueue = sum(workqueue)")
end

local function notable(trace, irqs, cpus)
  local list, add = findings.new(trace)
  local busiest = cpus:sort("-share")[1]
  if busiest and (busiest.share or 0) >= 0.05 then
    add("CPU {cpu:id} spent {share:ratio} of its time on interrupts and kernel work.", busiest)
  end
  for _, kind in ipairs { "hard", "soft" } do
    local longest = irqs:where("dur", ">=", LONG[kind]):where { kind = kind }:sort("-dur")[1]
    if longest then
      add("The {kind} interrupt {name} held CPU {cpu:id} for {dur:ns} at {ts:ts}.", longest)
    end
  end
  return findings.any(list)
end

local TIME = { unit = "ns", better = "lower" }

return metric {
  name = "irq", version = "1.1.0", api = 1,
  summary = "Time in hard and soft interrupts and workqueues, and the longest",
  needs = { any = { "irq", "workqueue" } },
  uses = { "sched" },
  params = { top = rows.TOP },
  outputs = {
    findings = { help = "what stands out" },
    hard = { unit = "ns", better = "lower", help = "CPU time in interrupt handlers" },
    soft = { unit = "ns", better = "lower", help = "in soft interrupts, less hard ones" },
    workqueue = { unit = "ns", better = "lower", help = "running work, less interrupts" },
    by_cpu = { key = { "cpu" }, columns = { hard = TIME, soft = TIME, workqueue = TIME } },
    by_name = {
      key = { "kind", "name" }, columns = { total = TIME, max = TIME },
      help = "elapsed time, from entry to exit",
    },
    longest = { help = "single interrupts and items of work" },
  },
  order = { "findings", "hard", "soft", "workqueue", "by_cpu", "by_name", "longest" },
  run = function(trace, params)
    local irqs, work = work_of(trace)
    local cpus, result, columns = cpu_times(trace, irqs, work), {}, { "cpu" }
    local recorded = {
      hard = trace:has("irq_handler_entry"),
      soft = trace:has("softirq_entry"),
      workqueue = trace:has("workqueue_execute_start") and trace:has("sched"),
    }
    for _, kind in ipairs { "hard", "soft", "workqueue" } do
      local total = cpus:col(kind):sum()
      if recorded[kind] or total > 0 then result[kind], columns[#columns + 1] = total, kind end
    end
    cpus = cpus:derive("all", cpus:col("hard") + cpus:col("soft") + cpus:col("workqueue"))
    cpus = rows.share(cpus, "all", trace.dur)
    columns[#columns + 1] = "share"
    result.by_cpu = cpus:sort("cpu"):select(columns)

    local function names(t)
      return t:group_by("kind", "name")
        :agg("count = count()", "total = sum(dur)", "mean = mean(dur)", "max = max(dur)")
    end
    local function longest(t)
      return rows.top(t, "dur", params):select("ts", "dur", "kind", "name", "cpu", "thread_name")
    end
    result.by_name = rows.top(names(irqs):concat(names(work)), "total", params)
    result.longest = longest(longest(irqs):concat(longest(work)))
    result.findings = notable(trace, irqs, cpus)
    return result
  end,
}
