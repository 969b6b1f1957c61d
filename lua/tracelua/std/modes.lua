-- What the CPUs were doing: interrupts, system calls, or a thread's own code.

local loss = require "tracelua.std.loss"
local sched = require "tracelua.std.sched"
local slices = require "tracelua.std.slices"

local modes = {}

local SPAN = { "ts", "dur", "cpu" }
local HARD = {
  "irq_handler", "ipi", "local_timer", "reschedule", "call_function", "call_function_single",
  "irq_work",
}

--- Whether hard interrupts were recorded: handlers, the vectors of x86, or the IPIs of ARM.
function modes.has_hard_interrupts(trace)
  for _, name in ipairs(HARD) do
    if trace:has(name .. "_entry") and trace:has(name .. "_exit") then return true end
  end
  return false
end

--- For intact, ended rows of `slice`: the intervals of `hard` interrupts, and those of `soft` ones
--- less the hard. Each has `ts`, `dur` and `cpu`, and none overlaps another.
function modes.interrupts(rows)
  local function merged(glob)
    return rows:where("category == 'irq' and track_name glob $1", glob):select(SPAN)
      :merge_overlaps { by = "cpu" }
  end
  local hard = merged("Irq*")
  return hard, merged("Soft*"):subtract(hard, { by = "cpu" })
end

--- Intervals with `utid` and a `mode`, "system" from a thread's sys_enter to its next sys_exit and
--- otherwise "user". A thread that made no call has none, nor has one that may have lost a call.
function modes.of_threads(trace)
  local whole = trace.whole
  local events = whole.ftrace_event:where("name in ('sys_enter', 'sys_exit') and utid ~= 0")
    :select("ts", "utid", "entered = name == 'sys_enter'")
  local before = events:head(1, { by = "utid" }):select("utid", "entered = not entered",
    tracelua.expr("dur = ts - $1", whole.start_ts), tracelua.expr("ts = $1", whole.start_ts))
  local spans = events:spans { by = "utid" }:concat(before)
    :select("ts", "dur", "utid", "mode = iif(entered, 'system', 'user')")
  local gaps = loss.gaps(whole, "ftrace_event")
  if #gaps == 0 then return spans end

  -- A gap may hide the calls of any thread that was not seen running elsewhere all through it.
  local doubtful = spans:derive("start", "ts"):intersect(gaps:merge_overlaps())
    :subtract(sched.runs(whole), { by = "utid" }):select("utid", "ts = start")
  return spans:join(doubtful, { by = { "utid", "ts" }, how = "anti" })
end

-- The modes that the recording can tell. A filter on system calls would hide time in the others.
local function recorded_modes(trace)
  local calls = trace:has("sys_enter") and trace:has("sys_exit")
    and not trace.metadata.ftrace_syscall_filter
  return {
    user = calls, system = calls, irq = modes.has_hard_interrupts(trace),
    softirq = trace:has("softirq_entry") and trace:has("softirq_exit"),
  }
end

local function time_by_mode(intervals, mode)
  return intervals:group_by("cpu", "mode = " .. mode):agg("dur = sum(dur)")
end

--- For each `cpu`, its time in `user`, `system`, `idle`, `irq` and `softirq`, each nil if it was
--- not recorded, and the time of threads that is `unsplit`. It is nil if neither system calls nor
--- interrupts were recorded. The options are those of `sched.times`.
function modes.by_cpu(trace, options)
  local recorded = recorded_modes(trace)
  if not (recorded.user or recorded.irq or recorded.softirq) then return nil end
  local runs = sched.runs(trace)
  if not options or options.inferred ~= false then
    runs = sched.awake(trace, sched.lead_ins(trace)):concat(runs)
  end

  local times = time_by_mode(runs:head(0), "''")
  if recorded.irq or recorded.softirq then
    local rows = trace.slice:where("category == 'irq' and not open")
    local hard, soft = modes.interrupts(slices.intact(trace, rows, "interrupts"))
    times = time_by_mode(hard, "'irq'"):concat(time_by_mode(soft, "'softirq'"))
    runs = runs:subtract(hard:concat(soft), { by = "cpu" })
  end
  local mode = "iif(utid == 0, 'idle', 'unsplit')"
  if recorded.user then
    runs = runs:intersect(modes.of_threads(trace), { by = "utid", how = "left" })
    mode = "coalesce(mode, " .. mode .. ")"
  end

  local sums = {}
  for i, name in ipairs { "user", "system", "idle", "irq", "softirq", "unsplit" } do
    local sum = "@ = sum(dur) where mode == '@'"
    if recorded[name] == false then sum = "@ = max(dur) where false" end
    sums[i] = sum:gsub("@", name)
  end
  return times:concat(time_by_mode(runs, mode)):group_by("cpu"):agg(sums):sort("cpu")
end

return modes
