-- Who used the CPUs, by process, thread, CPU and mode.

local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local modes = require "tracelua.std.modes"
local ranking = require "tracelua.std.ranking"
local sched = require "tracelua.std.sched"

local MODES = { "user", "user_nice", "system", "idle", "io_wait", "irq", "softirq", "steal" }
local QUICK_TO_DRAW = 100000 -- rows

-- A recording of some threads alone tells nothing of the rest of a CPU's time, nor always the CPU.
local function without_utilization(result)
  result.utilization = nil
  result.by_cpu = ranking.or_nil(result.by_cpu:where("cpu ~= nil"):select("cpu", "busy"))
end

local function from_sched(trace, params)
  local times = sched.times(trace, { inferred = params.inferred })
  local busy = filters.apply(trace, times:where("utid ~= 0"), params)
  local total, covered = busy:col("dur"):sum(), times:col("covered"):sum()
  local orphans = busy:where("upid == nil"):col("dur"):sum()
  local has_processes = orphans < total or total == 0
  if has_processes and orphans > total / 10 then
    tracelua.warn("the trace does not tell the process behind %s of the CPU time",
      tracelua.format(orphans / total, "ratio"))
  end
  local function ranked(id)
    return ranking.of(busy:group_by(id):agg("cpu_time = sum(dur)"), "cpu_time", params.top)
  end
  local by_process = ranked("upid"):select("pid", "process_name", "cpu_time", "share")
  return {
    cpu_time = total,
    inferred = busy:col("inferred"):sum(),
    utilization = covered > 0 and total / covered or nil,
    by_cpu = times:concat(busy:select("cpu", "busy = dur")):group_by("cpu")
      :agg("busy = sum(busy)", "utilization = sum(busy) / sum(covered)"):sort("cpu")
      :derive("utilization", "utilization", { unit = "ratio" }),
    by_process = has_processes and by_process or nil,
    by_thread = ranked("utid")
      :select("tid", "thread_name", "pid", "process_name", "cpu_time", "share"),
  }
end

-- The kernel's own accounts are cumulative: the last sample less the first.
local function polled_modes(samples)
  local changes = {}
  for i, mode in ipairs(MODES) do changes[i] = mode .. " = " .. mode .. " - first_" .. mode end
  return ranking.or_nil(samples:top(1, "-ts", { by = "cpu" })
    :join(samples:head(1, { by = "cpu" }), { by = "cpu", prefix = "first_" })
    :where("ts > first_ts"):select("cpu", table.unpack(changes)):sort("cpu"))
end

local function by_mode(trace, params)
  if params.modes == "auto" and trace:has("cpu_times") then
    local polled = polled_modes(trace.cpu_times)
    if polled then return polled end
  end
  if not trace:has("sched") then return nil end
  local split = modes.by_cpu(trace, { inferred = params.inferred })
  if not split and params.modes == "events" then tracelua.missing("syscalls", "irq") end
  return split and split:select("cpu", "user", "user_nice = nil", "system", "idle", "io_wait = nil",
    "irq", "softirq", "steal = nil", "unsplit")
end

local function timeline(trace, params)
  local wanted = params.timeline
  if wanted == nil then wanted = #trace.sched > 0 and #trace.sched <= QUICK_TO_DRAW end
  if not wanted then return nil end
  local runs = trace.sched:select("ts", "dur", "cpu", "utid", "lossy")
  if params.inferred then runs = sched.lead_ins(trace):concat(runs) end
  local busy = filters.apply(trace, sched.awake(trace, runs):where("utid ~= 0"), params)
  return plot.timeline(busy:select("ts", "dur", "cpu", "lossy"))
end

local function notable(trace, result)
  local found = findings.new(trace)
  local full = result.utilization and #result.by_cpu:where("utilization >= 0.9") or 0
  if full > 0 then
    local all = #result.by_cpu
    found:add("{full} of {all} CPUs were busy at least 90% of the time.",
      { full = full, all = all }, { weight = full / all })
  end
  local first = result.by_thread[1]
  if first and first.cpu_time >= trace.dur / 4 and (first.share or 0) >= 0.2 then
    local lives = trace.thread:where { tid = first.tid } -- several, if the id was reused
    found:add("Thread {thread_name} ({tid:id}) ran for {cpu_time:ns}, {share:ratio} of the CPU "
      .. "time.", first, { weight = first.share, utid = #lives == 1 and lives[1].utid or nil })
  end
  return found
end

local CPU_TIME = { cpu_time = { better = "lower" } }

return metric {
  name = "cpu", version = "1.2.0", api = 1,
  summary = "Who used the CPUs, by process, thread, CPU and mode",
  needs = { any = { "sched", "cpu_times" } },
  params = {
    top = ranking.TOP, process = filters.PROCESS, thread = filters.THREAD,
    inferred = { default = true, help = "count what each CPU ran before its first switch" },
    modes = {
      default = "auto", choices = { "auto", "events", "none" },
      help = "the source of by_mode; auto prefers /proc/stat to the kernel's events",
    },
    timeline = { type = "boolean", help = "plot each CPU's use (default: if that is quick)" },
  },
  outputs = {
    { "findings", help = "what stands out" },
    {
      "cpu_time", unit = "ns", better = "lower",
      help = "time that threads ran, outside gaps and suspend",
    },
    { "inferred", unit = "ns", help = "the part of that before each CPU's first switch" },
    { "utilization", unit = "ratio", better = "lower", help = "of the CPU time that was recorded" },
    { "by_cpu", key = { "cpu" }, columns = { busy = { better = "lower" } } },
    { "timeline", display_only = true, help = "a plot of how busy each CPU was over time" },
    { "by_process", key = { "process_name" }, columns = CPU_TIME },
    { "by_thread", key = { "process_name", "thread_name" }, columns = CPU_TIME },
    {
      "by_mode", key = { "cpu" },
      help = "from /proc/stat's first poll to its last, or else from system calls and interrupts",
    },
  },
  run = function(trace, params)
    local result = {}
    if trace:has("sched") then
      result = from_sched(trace, params)
      if trace.metadata.sched_scope == "tasks" then without_utilization(result) end
      result.findings = notable(trace, result)
      result.timeline = timeline(trace, params)
    end
    if params.modes ~= "none" and not (params.process or params.thread) then
      result.by_mode = by_mode(trace, params)
    end
    if not next(result) then tracelua.missing("sched") end
    return result
  end,
}
