-- Why a thread of an Android app took as long as it did: one cause for each moment.

local slices = require "tracelua.std.slices"
local states = require "tracelua.std.states"

local causes = {}

local BY_SLICE = [[case(
  name == 'binder transaction', 'binder',
  name glob 'monitor contention*' or name glob 'Lock contention*', 'locks',
  name glob 'GC: Wait For*', 'gc',
  name glob 'L*;', 'class loading',
  name glob 'VerifyClass *', 'verification',
  name glob 'OpenDexFilesFromOat*', 'dex opening',
  name == 'inflate', 'inflation',
  nil)]]

local CAUSE = [[case(
  unborn, 'no process yet',
  kind in ('runnable', 'io', 'unknown'), kind,
  marked ~= nil, marked,
  kind == 'sleeping' and (waker == 'RenderThread' or render_utid ~= nil), 'render thread',
  coalesce(kind, 'unknown'))]]

local DETAIL = [[case(
  cause == 'binder', callee,
  cause == 'locks', coalesce(lock, name),
  cause == 'sleeping', coalesce(name, 'wait for ' .. waker),
  cause in ('no process yet', 'unknown'), nil,
  name)]]

local PHRASES = {
  running = "running", runnable = "waiting for a CPU", io = "blocked on I/O",
  blocked = "blocked in the kernel", sleeping = "asleep", binder = "in binder calls",
  locks = "waiting for locks", gc = "waiting for garbage collection",
  ["class loading"] = "loading classes", verification = "verifying classes",
  ["dex opening"] = "opening dex files", inflation = "inflating layouts",
  ["render thread"] = "waiting for the render thread",
  ["no process yet"] = "waiting for its process to be forked",
}

--- A cause as it reads after "spent 5 ms", such as "in binder calls"; nil for `unknown` and
--- `other`.
function causes.phrase(cause) return PHRASES[cause] end

-- The waker is on the row that follows a sleep. An interrupt wakes on behalf of no thread.
local function with_states(trace, pieces)
  if not trace:has("thread_state") then
    return pieces:derive("kind", "nil"):derive("waker", "nil"):derive("woken_by", "nil")
  end
  local rows = trace.thread_state:where("utid in $1", pieces:distinct("utid"):col("utid"))
    :derive("waking", "iif(irq_context, nil, waker_utid)"):shift("waking", { by = "utid", n = -1 })
    :derive("woken_by", "waking_shift")
    :join(trace.thread:where("utid ~= 0"):select("woken_by = utid", "waker = name"),
      { by = "woken_by", how = "left" })
  rows = states.with_kind(states.with_suspends(trace, rows))
  return pieces:intersect(rows:select("ts", "dur", "utid", "kind", "waker", "woken_by"),
    { by = "utid", how = "left" })
end

-- The innermost slice that stands for a cause, with the method called or the lock waited for.
local function marked_slices(trace, stacks)
  local monitors = stacks:where("name glob 'monitor contention*'"):col("id")
  local marked = stacks:derive("marked", BY_SLICE):where("marked ~= nil")
    :where("name not glob 'Lock contention on a monitor*' or parent_id not in $1", monitors)
    :derive("lock",
      "'monitor held by ' .. match(name, '^monitor contention with owner (.-) %(%d+%)')")
  if not trace:has("binder") then return marked:derive("callee", "nil") end
  local servers = trace.thread
    :select("server_utid = utid", "server = coalesce(gsub(process_name, '^/.*/', ''), name)")
  local calls = trace.binder:where("slice_id in $1", marked:col("id"))
    :join(servers, { by = "server_utid", how = "left" })
    :select("id = slice_id", "callee = coalesce(interface .. '.' .. method, 'call to ' .. server)")
  return marked:join(calls, { by = "id", how = "left" })
end

local function with_slices(trace, pieces)
  local stacks = slices.stacks(trace, pieces)
  local marked = marked_slices(trace, stacks):flatten()
    :select("ts", "dur", "utid", "marked", "lock", "callee")
  local innermost = stacks:flatten():select("ts", "dur", "utid", "name")
  return pieces:intersect(marked, { by = "utid", how = "left" })
    :intersect(innermost, { by = "utid", how = "left" })
end

-- A wait for the render thread is explained by that thread's slices.
local function through_render_thread(trace, pieces)
  local waits = pieces:where("cause == 'render thread'")
    :select("ts", "dur", "key", "cause", "utid = coalesce(render_utid, woken_by)")
  local drawn = slices.stacks(trace, waits):flatten():select("ts", "dur", "utid", "detail = name")
  return pieces:where("cause ~= 'render thread'"):select("dur", "key", "cause", "detail")
    :concat(waits:intersect(drawn, { by = "utid", how = "left" })
      :select("dur", "key", "cause", "detail"))
end

--- For `intervals` with a `utid` and a column `key` that identifies each: the `time` of each
--- `cause`, greatest first, with its largest part as `detail` and `detail_time`. The times add up
--- to the interval's. The page of the startup metric lists the causes. An interval may have the
--- flag `unborn`, if its thread does not exist yet, or a `render_utid`, if any sleep in it is a
--- wait for that render thread.
function causes.of(trace, intervals, key)
  local whole = trace.whole
  local function optional(name) return intervals:has(name) and name or name .. " = nil" end
  local pieces = intervals:where("utid ~= nil and dur > 0")
    :select("ts", "dur", "utid", "key = " .. key, optional("unborn"), optional("render_utid"))
  pieces = with_slices(whole, with_states(whole, pieces)):where("dur > 0")
    :derive("cause", CAUSE):derive("detail", DETAIL)
  local sums = through_render_thread(whole, pieces)
    :derive("detail", "iif(cause in ('binder', 'locks'), detail, gsub(detail, ' %-?%d+', ' #'))")
    :group_by("key", "cause", "detail"):agg("time = sum(dur)")
  return sums:group_by("key", "cause")
    :agg("total = sum(time)", "detail = arg_max(detail, time) where detail ~= nil",
      "detail_time = max(time) where detail ~= nil")
    :sort("key", "-total", "cause")
    :select(key .. " = key", "cause", "time = total", "detail", "detail_time")
end

return causes
