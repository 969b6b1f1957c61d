-- Who used the CPUs, by process, thread, CPU and mode.

local findings = require "metrics.lib.findings"
local rows = require "metrics.lib.rows"
local runs = require "metrics.lib.runs"

local MODES = { "user", "user_nice", "system", "idle", "io_wait", "irq", "softirq", "steal" }
local QUICK_TO_DRAW = 100000 -- rows

-- Each thread's time on each CPU: `dur`, and `covered`, which includes time in suspend.
local function sums_of(trace, intervals, keys)
  local sums = intervals:group_by(keys):agg("dur = sum(dur)")
  sums = sums:derive("covered", sums:col("dur"))
  local suspends = runs.suspends(trace)
  if not suspends then return sums end
  local asleep = intervals:intersect(suspends):group_by(keys):agg("dur = sum(dur)")
  return sums:concat(asleep:derive("dur", -asleep:col("dur"))):group_by(keys)
    :agg("dur = sum(dur)", "covered = sum(covered)")
end

-- `sched` may have millions of rows, so it is read once, and the rest comes from the sums.
local function seen_sums(trace)
  if #trace:losses("sched") == 0 then return sums_of(trace, trace.sched, { "utid", "cpu" }) end
  return rows.sound(sums_of(trace, trace.sched, { "utid", "cpu", "lossy" }), "CPU time")
end

local function from_sched(trace, params, lead_ins)
  local inferred = sums_of(trace, lead_ins, { "utid", "cpu" })
  local sums = seen_sums(trace):concat(inferred:derive("inferred", inferred:col("dur")))
  local busy = rows.chosen(sums:where("utid", "~=", 0), trace, params)
  local total, covered = busy:col("dur"):sum(), sums:col("covered"):sum()

  local cpus = sums:concat(busy:select("cpu", "busy = dur")):group_by("cpu")
    :agg("busy = sum(busy)", "covered = sum(covered)"):sort("cpu")
  local orphans = busy:where { upid = tracelua.null }:col("dur"):sum()
  if orphans > total / 10 then
    tracelua.warn("the trace does not tell the process behind %s of the CPU time",
      tracelua.format(orphans / total, "ratio"))
  end
  local function ranked(id, ...)
    local used = busy:group_by(id):agg("cpu_time = sum(dur)")
    return rows.top(rows.share(used, "cpu_time"), "cpu_time", params):select(...)
  end
  return {
    cpu_time = total,
    inferred = busy:col("inferred"):sum(),
    utilization = covered > 0 and total / covered or nil,
    by_cpu = rows.share(cpus, "busy", cpus:col("covered"), "utilization")
      :select("cpu", "busy", "utilization"),
    by_process = ranked("upid", "pid", "process_name", "cpu_time", "share"),
    by_thread = ranked("utid", "tid", "thread_name", "pid", "process_name", "cpu_time", "share"),
  }
end

-- The kernel's own accounts are cumulative: the last sample less the first.
local function by_mode(samples)
  local first, last = samples:head(1, { by = "cpu" }), samples:sort("-ts"):head(1, { by = "cpu" })
  local modes = last:join(first, { by = "cpu" })
  modes = modes:where(function(row) return row.ts > row.other_ts end)
  for _, mode in ipairs(MODES) do
    modes = modes:derive(mode, modes:col(mode) - modes:col("other_" .. mode))
  end
  return #modes > 0 and modes:select("cpu", table.unpack(MODES)):sort("cpu") or nil
end

local function timeline(trace, params, lead_ins)
  local wanted = params.timeline
  if wanted == nil then wanted = #trace.sched > 0 and #trace.sched <= QUICK_TO_DRAW end
  if not wanted then return nil end
  local all = runs.awake(trace, lead_ins:concat(trace.sched:select("ts", "dur", "cpu", "utid",
    "lossy")))
  local busy = rows.chosen(all:where("utid", "~=", 0), trace, params)
  return plot.timeline(busy:select("ts", "dur", "cpu", "lossy"))
end

local function notable(trace, result)
  local list, add = findings.new(trace)
  local full = result.by_cpu:where("utilization", ">=", 0.9)
  if #full > 0 then
    add("{full} of {all} CPUs were busy at least 90% of the time.",
      { full = #full, all = #result.by_cpu })
  end
  local first = result.by_thread[1]
  if first and first.cpu_time >= trace.dur / 4 and (first.share or 0) >= 0.2 then
    add("Thread {thread_name} ({tid:id}) ran for {cpu_time:ns}, {share:ratio} of the CPU time.",
      first)
  end
  return findings.any(list)
end

return metric {
  name = "cpu", version = "1.1.0", api = 1,
  summary = "Who used the CPUs, by process, thread, CPU and mode",
  needs = { any = { "sched", "cpu_times" } },
  params = {
    top = rows.TOP, process = rows.PROCESS, thread = rows.THREAD,
    inferred = { default = true, help = "count what each CPU ran before its first switch" },
    timeline = { type = "boolean", help = "plot each CPU's use (default: if that is quick)" },
  },
  outputs = {
    findings = { help = "what stands out" },
    cpu_time = {
      unit = "ns", better = "lower", help = "time that threads ran, outside gaps and suspend",
    },
    inferred = { unit = "ns", help = "the part of that before each CPU's first switch" },
    utilization = { unit = "ratio", better = "lower", help = "of the CPU time that was recorded" },
    by_cpu = { key = { "cpu" }, columns = { busy = { better = "lower" } } },
    timeline = { display_only = true, help = "a plot of how busy each CPU was over time" },
    by_process = { key = { "process_name" }, columns = { cpu_time = { better = "lower" } } },
    by_thread = {
      key = { "process_name", "thread_name" }, columns = { cpu_time = { better = "lower" } },
    },
    by_mode = { key = { "cpu" }, help = "/proc/stat, from its first poll to its last" },
  },
  order = {
    "findings", "cpu_time", "inferred", "utilization", "by_cpu", "timeline", "by_process",
    "by_thread", "by_mode",
  },
  run = function(trace, params)
    local result = {}
    if trace:has("sched") then
      local lead_ins = runs.lead_ins(trace)
      if not params.inferred then lead_ins = lead_ins:head(0) end
      result = from_sched(trace, params, lead_ins)
      result.findings = notable(trace, result)
      result.timeline = timeline(trace, params, lead_ins)
    end
    if not (params.process or params.thread) and trace:has("cpu_times") then
      result.by_mode = by_mode(trace.cpu_times)
    end
    if not next(result) then tracelua.missing("sched") end
    return result
  end,
}
