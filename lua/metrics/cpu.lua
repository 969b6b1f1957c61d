-- Who used the CPUs, by process, thread, CPU and mode.

local findings = require "metrics.lib.findings"
local rows = require "metrics.lib.rows"

local MODES = { "user", "user_nice", "system", "idle", "io_wait", "irq", "softirq", "steal" }
local QUICK_TO_DRAW = 100000 -- rows

-- `sched` may have millions of rows, so it is read once, and the rest comes from the sums.
local function from_sched(trace, params)
  local keys = { "utid", "cpu", #trace.loss > 0 and "lossy" or nil }
  local runs = rows.sound(trace.sched:group_by(keys):agg("dur = sum(dur)"), trace, "CPU time")
  local busy = rows.chosen(runs:where("utid", "~=", 0), trace, params)
  local total, covered = busy:col("dur"):sum(), runs:col("dur"):sum()

  local cpus = runs:concat(busy:select("cpu", "busy = dur")):group_by("cpu")
    :agg("busy = sum(busy)", "covered = sum(dur)"):sort("cpu")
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

local function timeline(trace, params)
  local wanted = params.timeline
  if wanted == nil then wanted = #trace.sched > 0 and #trace.sched <= QUICK_TO_DRAW end
  if not wanted then return nil end
  local busy = rows.chosen(trace.sched:where("utid", "~=", 0), trace, params)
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
  if first and first.cpu_time >= trace.dur / 4 and first.share >= 0.2 then
    add("Thread {thread_name} ({tid:id}) ran for {cpu_time:ns}, {share:ratio} of the CPU time.",
      first)
  end
  return findings.any(list)
end

return metric {
  name = "cpu", version = "1.0.0", api = 1,
  summary = "Who used the CPUs, by process, thread, CPU and mode",
  needs = { any = { "sched", "cpu_times" } },
  params = {
    top = rows.TOP, process = rows.PROCESS, thread = rows.THREAD,
    timeline = { type = "boolean", help = "plot each CPU's use (default: if that is quick)" },
  },
  outputs = {
    findings = { help = "what stands out" },
    cpu_time = { unit = "ns", better = "lower", help = "time that threads ran, outside gaps" },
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
    "findings", "cpu_time", "utilization", "by_cpu", "timeline", "by_process", "by_thread",
    "by_mode",
  },
  run = function(trace, params)
    local result = trace:has("sched") and from_sched(trace, params) or {}
    if result.cpu_time then
      result.findings, result.timeline = notable(trace, result), timeline(trace, params)
    end
    if not (params.process or params.thread) then result.by_mode = by_mode(trace.cpu_times) end
    if not next(result) then tracelua.missing("sched") end
    return result
  end,
}
