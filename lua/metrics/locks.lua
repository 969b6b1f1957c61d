-- Who waited for which lock, in Android's runtime and in the kernel, and what its owner was doing.

local causes = require "tracelua.std.causes"
local contention = require "tracelua.std.contention"
local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local ranking = require "tracelua.std.ranking"

local LONG = tracelua.duration("8ms") -- half a frame
local SUMS = { "count = count()", "time = sum(dur)", "max = max(dur)" }

local function owners_work(trace, waits)
  return causes.of(trace, waits:select("id", "ts", "dur", "utid = owner_utid"), "id")
    :where("cause ~= 'unknown' or detail ~= nil"):head(1, { by = "id" })
    :select("id", "owner_cause = cause", "owner_detail = detail")
end

local function add_monitors(result, trace, params)
  local waits = filters.apply(trace, contention.monitors(trace), params)
  local on_main = waits:where("is_main_thread")
  result.count, result.time = #waits, waits:col("dur"):sum()
  result.main_thread_time = on_main:col("dur"):sum()
  result.by_owner =
    ranking.or_nil(waits:group_by("owner_method"):agg(SUMS):top(params.top, "-time"))

  -- A main thread's wait delays its app's frames, so it matters more than a longer one elsewhere.
  local longest = waits:top(params.top, "-dur")
  local notable = waits:where("dur >= $1", LONG):top(1, "-is_main_thread", "-dur")
  local work = owners_work(trace, longest:concat(notable):head(1, { by = "id" }))
  result.contentions = longest:join(work, { by = "id", how = "left" })
    :select("ts", "dur", "thread_name", "owner_tid", "owner_name", "owner_cause", "method",
      "owner_method", "owner_detail", "process_name")
  local worst = notable:join(work, { by = "id", how = "left" })[1]
  if not worst then return end
  local text = worst.is_main_thread and "The main thread" or "Thread {thread_name}"
  text = text .. " of {process_name} waited {dur:ns} at {ts:ts} for a lock that {owner_name} held"
  if worst.owner_method then text = text .. " in {owner_method}" end
  local doing = causes.phrase(worst.owner_cause)
  result.findings:add(text .. (doing and ", while it was mostly " .. doing or "") .. ".", worst)
end

local function add_kernel(result, trace, params)
  local waits = filters.apply(trace, contention.kernel(trace), params)
  result.kernel_count, result.kernel_time = #waits, waits:col("dur"):sum()
  result.by_lock = waits:group_by("lock", "type"):agg(SUMS):top(params.top, "-time")
  local known = waits:where("caller ~= nil")
  if #known > 0 then
    result.by_caller = waits:group_by("caller"):agg(SUMS):top(params.top, "-time")
  end
  local worst = waits:where("dur >= $1", LONG):top(1, "-dur")[1]
  if worst then
    result.findings:add("Thread {thread_name} waited {dur:ns} at {ts:ts} for a kernel {type}"
      .. (worst.caller and " in {caller}." or "."), worst)
  end
end

local COLUMNS = { { "count", unit = "count" }, { "time", "max", unit = "ns", better = "lower" } }

return metric {
  name = "locks", version = "1.0.0", api = 1,
  summary = "Who waited for Java monitors and kernel locks, and on whom",
  needs = { any = { "atrace_dalvik", "contention_begin" } },
  uses = { "thread_state", "sched", "binder", "contention_stacks" },
  params = { top = ranking.TOP, process = filters.PROCESS, thread = filters.THREAD },
  outputs = {
    { "findings", help = "what stands out" },
    { "count", unit = "count", better = "lower", help = "waits for monitors, else the kernel's" },
    { "time", unit = "ns", better = "lower", help = "in those waits, summed over threads" },
    { "main_thread_time", unit = "ns", better = "lower", help = "main threads' part of that" },
    { "kernel_count", unit = "count", better = "lower", help = "waits for the kernel's locks" },
    { "kernel_time", unit = "ns", better = "lower" },
    { "by_owner", key = { "owner_method" }, columns = COLUMNS, help = "by where it was held" },
    { "contentions", help = "the longest waits for monitors, with what each owner was doing" },
    { "by_lock", help = "the kernel's locks, by address" },
    { "by_caller", key = { "caller" }, columns = COLUMNS, help = "needs stacks" },
  },
  run = function(trace, params)
    local result = { findings = findings.new(trace) }
    if trace:has("atrace_dalvik") then add_monitors(result, trace, params) end
    if trace:has("contention_begin") and trace:has("contention_end") then
      add_kernel(result, trace, params)
    elseif not result.count then
      tracelua.missing("contention_end")
    end
    result.count = result.count or result.kernel_count
    result.time = result.time or result.kernel_time
    return result
  end,
}
