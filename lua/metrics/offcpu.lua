-- Where threads blocked and for how long, by the stack with which they left the CPU.

local filters = require "tracelua.std.filters"
local loss = require "tracelua.std.loss"
local profiles = require "tracelua.std.profiles"
local ranking = require "tracelua.std.ranking"
local states = require "tracelua.std.states"

local SWITCHES = { "sched_switch", "sched:sched_switch" }

-- The frames by which the switch was traced, and the scheduler's, which every stack ends in.
local TRACER = {
  "trace_event_*", "__traceiter_*", "perf_trace_*", "__bpf_trace_*", "bpf_trace_run*", "bpf_prog_*",
}
local SCHEDULER = {
  "__schedule*", "schedule*", "io_schedule*", "__switch_to*", "finish_task_switch*",
}

-- Each stretch from a switch to a wakeup, with that switch's stack_id. A window cuts them.
local function blocks_by_switches(trace, params)
  local switches = trace.whole.sample:where("event in $1 and stack_id ~= nil", SWITCHES)
  if #switches == 0 or not trace:has("thread_state") then return nil end
  if not states.has_wakeups(trace) then
    tracelua.warn("no wakeup was recorded (sched_waking), so each time includes the wait for a CPU")
  end
  local rows = filters.apply(trace, trace.whole.thread_state, params)
    :where("state ~= nil and state ~= 'Running' and state not in $1 and not woken", states.RUNNABLE)
    :where("sub(state, 1, 1) not in ('X', 'Z', 'x')")
    :join(switches:select("ts", "utid", "stack_id"):head(1, { by = { "ts", "utid" } }),
      { by = { "ts", "utid" }, how = "left" })
  if trace.is_window then rows = rows:clip(trace.start_ts, trace.end_ts) end
  return loss.exclude(rows:where("not open"), "blocking"), #rows:where("open")
end

-- With `simpleperf record --trace-offcpu`, a switch's period lasts until its thread runs again.
local function blocks_by_simpleperf(trace, params)
  local switches = filters.apply(trace, trace.whole.sample:where("event in $1", SWITCHES), params)
  local rows = switches:where("period > 0"):derive("dur", "period", { unit = "ns" })
  local endless = switches:where("period == 0")
  if not trace.is_window then return rows, #endless end
  return rows:clip(trace.start_ts, trace.end_ts), #endless:where("ts < $1", trace.end_ts)
end

-- `perf record --off-cpu` sums the time in the kernel, and gives it as the periods of samples.
local function blocks_by_perf(trace, params)
  local sums = trace.whole.sample:where("event == 'offcpu-time'")
  if #sums == 0 then return nil end
  if trace.is_window then
    tracelua.inconclusive("perf sums off-CPU time over the whole recording, so no window applies")
  end
  return filters.apply(trace, sums, params):derive("dur", "period", { unit = "ns" })
end

local function with_stacks(trace, sums)
  local frames = profiles.frames(trace.whole):select("stack_id", "depth", "location")
    :where("stack_id in $1", sums:col("stack_id"))
  frames = frames:join(frames:where("location", "glob", TRACER):distinct("location"),
    { by = "location", how = "anti" })
  local paths = frames:sort("-depth"):group_by("stack_id")
    :agg("stack = path(gsub(location, ';', ':'))")
  local places = frames:join(frames:where("location", "glob", SCHEDULER):distinct("location"),
    { by = "location", how = "anti" }):group_by("stack_id")
    :agg("blocked_in = arg_min(location, depth)")
  return sums:join(paths, { by = "stack_id", how = "left" })
    :join(places, { by = "stack_id", how = "left" })
    :derive("stack", "coalesce(stack, '[no stack]')")
end

local COLUMNS = { { "time", "max", unit = "ns", better = "lower" } }

return metric {
  name = "offcpu", version = "1.0.0", api = 1,
  summary = "Where threads blocked and for how long, by stack",
  uses = { "switch_stacks" },
  params = { top = ranking.TOP, process = filters.PROCESS, thread = filters.THREAD },
  outputs = {
    { "count", unit = "count", help = "times that a thread blocked and was seen to wake" },
    { "time", unit = "ns", better = "lower", help = "from each such switch to its wakeup" },
    { "unfinished", unit = "count", help = "blocks with no end, which are in no other figure" },
    { "by_thread", key = { "thread_name" }, columns = COLUMNS },
    { "by_stack", key = { "stack" }, columns = COLUMNS },
    { "flame", help = "a flame graph of the time, by thread and stack" },
  },
  run = function(trace, params)
    if not trace:has("stack_frame") then tracelua.missing("switch_stacks") end
    local find_blocks = blocks_by_switches
    if trace.metadata.trace_offcpu == "true" then find_blocks = blocks_by_simpleperf end
    local blocks, unfinished = find_blocks(trace, params)
    local counted = blocks ~= nil
    blocks = blocks or blocks_by_perf(trace, params) or tracelua.missing("switch_stacks")
    local sums = with_stacks(trace, blocks:group_by("utid", "stack_id")
      :agg("count = count()", "time = sum(dur)", "max = max(dur)"))

    local totals = { "count = sum(count)", "time = sum(time)", "max = max(max)" }
    if not counted then totals = { "time = sum(time)" } end
    local result = { count = counted and #blocks or nil, unfinished = unfinished }
    result.time = blocks:col("dur"):sum()
    result.by_thread = sums:group_by("tid", "thread_name"):agg(totals):top(params.top, "-time")
    local by_stack = sums:group_by("blocked_in", "stack"):agg(totals):top(params.top, "-time")
    result.by_stack = counted and by_stack:select("count", "time", "max", "blocked_in", "stack")
      or by_stack:select("time", "blocked_in", "stack")
    if #sums > 0 then
      local root = "gsub(coalesce(thread_name, tostring(tid), '?'), ';', ':')"
      local rooted = sums:group_by("stack = " .. root .. " .. ';' .. stack")
        :agg("time = sum(time)"):sort("stack")
      result.flame = plot.flame(rooted, { stack = "stack", value = "time", title = "Blocked time" })
    end
    return result
  end,
}
