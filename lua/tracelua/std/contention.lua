-- Waits for locks: ART's monitors, from its markers, and the kernel's, from its events.

local android = require "tracelua.std.android"
local loss = require "tracelua.std.loss"
local ranking = require "tracelua.std.ranking"

local contention = {}

local PARTS = {
  "id", "ts", "dur", "utid",
  "owner_name = match(name, '^monitor contention with owner (.-) %(%d+%)')",
  "number = tonumber(match(name, '^monitor contention with owner .- %((%d+)%)'))",
  "waiters = tonumber(match(name, ' waiters=(%d+)'))",
  "method = match(name, ' blocking from %S+ ([^( ]+)%(')",
  "owner_method = match(name, '%(%d+%) at %S+ ([^( ]+)%(')",
}

-- Android 12 and 13 put a number of the runtime's own after the owner's name, and not its tid.
local function has_own_numbers(trace, rows)
  local release = android.release(trace)
  if release then return release == 12 or release == 13 end
  local checked = rows:where("inner_tid ~= nil")
  return #checked:where("inner_tid ~= number") > #checked // 2
end

-- The kernel keeps only 15 bytes of a name, and a name that two threads share tells nothing.
local function with_namesakes(trace, rows)
  local namesakes = trace.thread:group_by("upid", "short = sub(name, 1, 15)")
    :agg("threads = count()", "named_tid = first(tid)"):where("threads == 1")
  return rows:derive("short", "sub(owner_name, 1, 15)")
    :join(namesakes, { by = { "upid", "short" }, how = "left" })
end

--- The waits for a Java monitor that start in the trace or window, whole: the slice's `id`, `ts`
--- and `dur`; the blocked `utid` and its `method`; `owner_tid`, `owner_utid`, `owner_name` and
--- `owner_method`; and the number of earlier `waiters`.
function contention.monitors(trace)
  local whole = trace.whole
  local inner = whole.slice:where("name glob 'Lock contention on a monitor lock*'")
    :select("id = parent_id", "inner_tid = tonumber(match(name, 'owner tid: (%d+)'))")
    :where("inner_tid > 0"):head(1, { by = "id" })
  local rows = android.whole_slices(trace, "monitor contention*", "waits for monitors")
    :select(PARTS):join(inner, { by = "id", how = "left" })
  if has_own_numbers(whole, rows) then
    rows = with_namesakes(whole, rows):derive("number", "named_tid")
  end
  local lives = whole.thread:select("upid", "owner_tid = tid", "owner_utid = utid",
    "ts = coalesce(start_ts, 0)")
  return rows:derive("owner_tid", "coalesce(inner_tid, number)", { unit = "id" })
    :asof(lives, { by = { "upid", "owner_tid" } })
    :select("id", "ts", "dur", "utid", "owner_tid", "owner_utid", "owner_name", "waiters", "method",
      "owner_method")
end

local MUTEX = 32

local LOCK_TYPE = [[case(
  flags & 32 > 0, 'mutex',
  flags & 16 > 0, 'percpu rwsem',
  flags & 8 > 0, 'rt mutex',
  flags & 1 > 0, iif(flags & 6 > 0, 'rwlock', 'spinlock'),
  flags & 6 > 0, 'rwsem',
  'semaphore')]]

-- The tracer's own frames, and those of the locking primitives.
local PLUMBING = {
  "trace_event_*", "traceiter_*", "perf_trace_*", "trace_contention_*", "down", "down_*", "rwsem_*",
  "rwbase_*", "percpu_down_*", "percpu_rwsem_*", "mutex_lock*", "mutex_optimistic_spin",
  "ww_mutex_lock*", "rt_mutex_*", "rt_spin_lock*", "rt_read_lock*", "rt_write_lock*", "rtlock_*",
  "raw_spin_*", "raw_read_*", "raw_write_*", "do_raw_*_lock*", "*queued_*_lock_slowpath",
}

-- Both kinds of event in the order in which they came, which their times alone may not tell.
local function kernel_events(trace)
  local events = trace.ftrace_event:where("name in ('contention_begin', 'contention_end')")
  events = ranking.numbered(events, "order")
  local function of(name, ...)
    local rows, fields = events:where("name == $1", name), trace:events(name)
    for _, field in ipairs { ... } do
      if #fields > 0 and not fields:has(field) then
        tracelua.inconclusive("the %s events have no field %s", name, field)
      end
      rows = rows:derive(field, fields:has(field) and fields:col(field) or "nil")
    end
    return rows
  end
  return of("contention_begin", "lock_addr", "flags")
    :concat(of("contention_end", "lock_addr"):derive("flags", "nil")):sort("order")
    :derive("waiter", "iif(utid == 0, -1 - cpu, utid)") -- every CPU's idle thread has utid 0
end

-- A mutex begins again as it goes from spinning to sleeping. For any other lock, a second begin
-- means that the first one's end is missing.
local function kernel_waits(trace)
  local by = { by = { "waiter", "lock_addr" } }
  local events = kernel_events(trace):derive("begins", "name == 'contention_begin'")
    :shift("begins", by)
    :where("not (begins and begins_shift and flags & $1 > 0)", MUTEX)
    :shift("begins", { by = by.by, n = -1 }):shift("ts", { by = by.by, n = -1 })
  local unended = #events:where("begins and begins_shift ~= false")
  if unended > 0 then
    tracelua.warn("waits for the kernel's locks whose end was not seen are left out: %d", unended)
  end
  return events:where("begins and begins_shift == false")
    :derive("dur", "ts_shift - ts", { unit = "ns" })
end

-- perf keeps an event's stack with its sample.
local function with_sampled_stacks(trace, waits)
  if waits:col("stack_id"):max() or not trace:has("sample") then return waits end
  local by = { "ts", "utid" }
  local samples = trace.sample:where("event glob '*contention_begin'"):head(1, { by = by })
  return waits:join(samples:select("ts", "utid", "sampled = stack_id"), { by = by, how = "left" })
    :derive("stack_id", "sampled")
end

local function with_callers(trace, waits)
  waits = with_sampled_stacks(trace, waits)
  local stacks = waits:where("stack_id ~= nil"):distinct("stack_id")
  if #stacks == 0 then return waits:derive("caller", "nil") end
  local frames = trace.stack_frame:where("stack_id in $1", stacks:col("stack_id"))
    :derive("bare", "gsub(gsub(location, '^_+', ''), '%..*', '')")
  local plumbing = frames:where("bare", "glob", PLUMBING):distinct("bare"):col("bare")
  local callers = frames:where("bare not in $1", plumbing):top(1, "depth", { by = "stack_id" })
    :select("stack_id", "caller = location")
  return waits:join(callers, { by = "stack_id", how = "left" })
end

--- The waits for a kernel lock that start in the trace or window, whole: `ts`, `dur`, `cpu`,
--- `utid`, the `lock`'s address and `type`, and if stacks were recorded, `stack_id` and `caller`,
--- the function that asked for the lock.
function contention.kernel(trace)
  local whole = trace.whole
  local waits = android.starting_in(trace, kernel_waits(whole))
  local doubtful = waits:intersect(loss.gaps(whole, "ftrace_event"):merge_overlaps()):col("order")
  loss.warn(waits:where("order in $1", doubtful), "waiting for the kernel's locks")
  return with_callers(whole, waits:where("order not in $1", doubtful))
    :derive("lock", "lock_addr", { unit = "address" }):derive("type", LOCK_TYPE)
    :select("ts", "dur", "cpu", "utid", "lock", "type", "caller", "stack_id")
end

return contention
