-- What delayed a real-time CPU, by the tracers timerlat, osnoise, irqsoff and wakeup_rt.

local findings = require "tracelua.std.findings"
local ranking = require "tracelua.std.ranking"

local NS = { unit = "ns" }
local LONG = tracelua.duration("100us")

-- timerlat measures each timer's delay in its interrupt, in its thread, and in user space.
local LATENCIES = {
  "activations = count() where context == 0",
  "irq_p99 = p99(latency) where context == 0", "irq_max = max(latency) where context == 0",
  "thread_p99 = p99(latency) where context == 1", "thread_max = max(latency) where context == 1",
}
local USER_LATENCY = "user_max = max(latency) where context == 2"

local SOFTIRQS = {
  [0] = "HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED", "HRTIMER",
  "RCU",
}

-- The events of that name, if there are any that have the field.
local function events_with(trace, name, field)
  if not trace:has(name) then return nil end
  local rows = trace:events(name)
  if #rows == 0 then return nil end
  if not rows:has(field) then tracelua.inconclusive("%s lacks the field %s", name, field) end
  return rows
end

local function add_summary(result, rows, aggregates)
  for key, value in pairs(rows:agg(aggregates):to_lua()[1]) do
    result[key] = value
  end
  local by_cpu = rows:group_by("cpu"):agg(aggregates):sort("cpu")
  if result.by_cpu then by_cpu = result.by_cpu:join(by_cpu, { by = "cpu", how = "left" }) end
  result.by_cpu = by_cpu
end

local function add_timerlat(trace, result, found)
  local timers = events_with(trace, "timerlat", "timer_latency")
  if not timers then return end
  timers = timers:derive("latency", "timer_latency", NS)
  local aggregates = { table.unpack(LATENCIES) }
  if #timers:where("context == 2") > 0 then table.insert(aggregates, USER_LATENCY) end
  add_summary(result, timers, aggregates)

  local threads = timers:where("context == 1")
  if #threads == 0 then return end
  result.histogram = plot.histogram(threads:col("latency"):histogram(),
    { title = "From the timer's expiry to its thread", unit = "ns" })
  local worst = threads:top(1, "-latency")
    :select("ts = ts - latency", "dur = latency", "cpu", "utid")[1]
  if worst.dur >= LONG then
    found:add("A timer due at {ts:ts} on CPU {cpu:id} reached its thread {dur:ns} late.", worst)
  end
end

-- The tracer counts in microseconds.
local function add_osnoise(trace, result)
  local periods = events_with(trace, "osnoise", "max_sample")
  if not periods then return end
  periods = periods:derive("lost", "noise * 1000", NS):derive("longest", "max_sample * 1000", NS)
  add_summary(result, periods, { "noise = sum(lost)", "noise_max = max(longest)" })
end

local function softirq_name(row) return SOFTIRQS[row.vector] or tostring(row.vector) end

local SOURCES = {
  { kind = "irq", name = "desc" }, { kind = "softirq", name = softirq_name },
  { kind = "thread", name = "comm" }, { kind = "nmi", name = "'nmi'" },
}

local function add_sources(trace, params, result, found)
  local all
  for _, source in ipairs(SOURCES) do
    local rows = events_with(trace, source.kind .. "_noise", "duration")
    if rows then
      rows = rows:derive("name", source.name):derive("dur", "duration", NS)
        :select(tracelua.expr("kind = $1", source.kind), "name", "dur")
      all = all and all:concat(rows) or rows
    end
  end
  if not all then return end
  local sources = all:group_by("kind", "name")
    :agg("count = count()", "total = sum(dur)", "max = max(dur)")
  result.by_source = sources:top(params.top, "-total", "name")
  local worst = sources:top(1, "-max")[1]
  if worst.max >= LONG then
    found:add("The {kind} {name} took the CPU for up to {max:ns} at a time.", worst)
  end
end

-- A latency tracer keeps only its longest section, which the header describes.
local function add_longest(trace, result, found)
  local facts = trace.whole.metadata
  if not facts.latency then return end
  result.longest = {
    dur = facts.latency, cpu = facts.latency_cpu, tracer = facts.tracer, task = facts.latency_task,
    started_at = facts.latency_started_at, ended_at = facts.latency_ended_at,
  }
  if facts.latency >= LONG then
    found:add("The longest delay that {tracer} saw was {dur:ns}, on CPU {cpu:id}.", result.longest)
  end
end

local LESS = { unit = "ns", better = "lower" }

return metric {
  name = "noise", version = "1.0.0", api = 1,
  summary = "What delayed a real-time CPU: timerlat, osnoise, irqsoff and wakeup_rt",
  uses = { "timerlat" },
  params = { top = ranking.TOP },
  outputs = {
    { "findings", help = "what stands out" },
    { "activations", unit = "count", help = "timerlat: timers that fired" },
    {
      "irq_p99", "irq_max", unit = "ns", better = "lower",
      help = "timerlat: from expiry to interrupt",
    },
    { "thread_p99", "thread_max", unit = "ns", better = "lower", help = "timerlat: to the thread" },
    { "user_max", unit = "ns", better = "lower", help = "timerlat: to user space" },
    { "noise", unit = "ns", better = "lower", help = "osnoise: time that its threads lost" },
    { "noise_max", unit = "ns", better = "lower", help = "osnoise: the longest single loss" },
    {
      "longest", columns = { dur = LESS }, help = "irqsoff or wakeup_rt: the section that it kept",
    },
    {
      "by_cpu", key = { "cpu" },
      columns = { irq_max = LESS, thread_max = LESS, noise = LESS, noise_max = LESS },
    },
    { "by_source", key = { "kind", "name" }, columns = { total = LESS, max = LESS } },
    { "histogram", help = "a plot of timerlat's delays to the thread" },
  },
  run = function(trace, params)
    local result, found = {}, findings.new(trace)
    add_timerlat(trace, result, found)
    add_osnoise(trace, result)
    add_sources(trace, params, result, found)
    add_longest(trace, result, found)
    if not next(result) then
      if not (trace:has("timerlat") or trace:has("osnoise")) then
        tracelua.missing("timerlat", "osnoise", "latency_tracer")
      end
      tracelua.inconclusive("the tracer measured nothing in this time")
    end
    result.findings = found
    return result
  end,
}
