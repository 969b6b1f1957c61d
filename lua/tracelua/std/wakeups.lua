-- Following a thread's sleeps to the threads that ended them.

local loss = require "tracelua.std.loss"
local states = require "tracelua.std.states"

local wakeups = {}

local LONGEST_CHAIN, MANY_ROWS = 64, 2000
local NOT_ASLEEP = { "Running", "suspended", table.unpack(states.RUNNABLE) }
local PIECE = {
  "ts", "dur", "utid", "depth", "state", "io_wait", "blocked_function", "lossy", "woken",
}

-- The thread's first row after the window, if it has one. The search widens step by step, since
-- that row is nearly always close, and the rest of the trace may be long.
local function row_after(trace, utid)
  local from, reach = trace.end_ts, math.max(trace.dur, 1)
  while true do
    local found = trace.whole.thread_state
      :where("ts >= $1 and ts <= $2 and utid == $3", from, from + reach, utid):head(1)
    if #found > 0 or from + reach >= trace.whole.end_ts then return found end
    reach = math.min(reach * 8, trace.whole.dur)
  end
end

-- The rows of the threads that are needed. Who ends a sleep shows in the row after it, so a thread
-- that is needed at the window's end gets that row too, and the sleep gets back its real end.
local function rows_of(trace, needed)
  local rows = trace.thread_state:where("utid in $1", needed:distinct("utid"):col("utid"))
  if trace.end_ts == trace.whole.end_ts then return rows end
  for _, utid in needed:where("ts + dur == $1", trace.end_ts):distinct("utid"):each("utid") do
    local after = row_after(trace, utid)
    if #after > 0 then
      local real_dur = tracelua.expr("iif(utid == $1 and ts + dur == $2, $3 - ts, dur)",
        utid, trace.end_ts, after[1].ts)
      rows = rows:derive("dur", real_dur):concat(after)
    end
  end
  return rows
end

-- A thread has many rows, and another often waits for only a few of them.
local function only_during(rows, needed)
  if #rows < MANY_ROWS then return rows end
  local met = needed:select("ts", "dur", "utid"):intersect(rows:select("ts", "dur", "utid", "id"),
    { by = "utid" })
  return rows:where("id in $1", met:col("id"))
end

-- The states of some threads; unless `all`, perhaps only those in the time that is needed. A sleep
-- has `waits_for` if a thread ended it: not an interrupt, which only borrows the thread that it
-- finds running. The time before a first wakeup counts as a sleep.
local function states_with_wakers(trace, needed, all)
  local whole, rows = trace.whole, rows_of(trace, needed)
  local wakers = rows:where("waker_utid > 0 and not irq_context")
    :select("utid", "stop = ts", "waits_for = waker_utid")
  local before = rows:head(1, { by = "utid" })
    :derive("dur", tracelua.expr("ts - $1", whole.start_ts))
    :derive("ts", whole.start_ts):select("ts", "dur", "utid"):where("dur > 0")
    :subtract(loss.gaps(whole, "thread_state"))
  if not all then rows = only_during(rows, needed) end
  rows = rows:select("ts", "dur", "utid", "state", "io_wait", "blocked_function", "lossy", "woken")
  return before:concat(states.with_suspends(whole, rows)):derive("stop", "ts + dur")
    :asof(wakers, { by = "utid", on = "stop", direction = "forward", tolerance = 0 })
end

-- The programs' flows between threads: for each, the receiving `utid`, the `ts` of its slice, the
-- `sender`, and the start and end of the sender's slice. Nil if there are none. Binder's flows are
-- left out, since the kernel names the waker of those.
local function handovers(trace)
  if not trace:has("flow") or #trace.flow == 0 then return nil end
  local marked = trace.slice:where("kind == 'marker' and utid ~= nil")
  local flows = trace.flow:where("slice_in in $1", marked:col("id"))
  if #flows == 0 then return nil end
  return flows:join(marked:select("slice_in = id", "ts", "utid"), { by = "slice_in" })
    :join(marked:select("slice_out = id", "sender = utid", "begun = ts", "sent = ts + dur"),
      { by = "slice_out" })
    :where("sender ~= utid"):sort("ts")
end

-- A sleep that no thread ended waited for the sender of the first flow that arrives after it, if
-- that was sent meanwhile. The time after the sending stays a sleep.
local function with_senders(rows, flows)
  if not flows then return rows end
  local sleeps = rows:where("state not in $1 and not woken and dur > 0", NOT_ASLEEP)
    :select("utid", "ts = stop", "slept = ts", "waits_for")
  local senders = flows:asof(sleeps, { by = "utid" })
    :where("waits_for == nil and sent > slept and begun < other_ts")
    :head(1, { by = { "utid", "slept" } })
    :select("utid", "ts = slept", "dur = least(sent, other_ts) - slept", "sender")
  return rows:intersect(senders, { by = "utid", how = "left" })
    :derive("waits_for", "coalesce(waits_for, sender)")
end

--- The thread's states over the trace or window, in which each sleep is replaced by the states of
--- the thread that ended it or, failing that, sent it a flow. `depth` counts the steps from
--- the thread.
function wakeups.critical_path(trace, utid)
  local needed = tracelua.table { { ts = trace.start_ts, dur = trace.dur, utid = utid } }
  local flows, path = handovers(trace), nil
  for depth = 0, LONGEST_CHAIN do
    local rows = with_senders(states_with_wakers(trace, needed, flows or depth == 0), flows)
    local pieces = needed:intersect(rows, { by = "utid", how = "left" })
      :where("dur > 0"):derive("depth", depth)
      :derive("waits", tracelua.expr("waits_for ~= nil and not lossy and state not in $1 and $2",
        NOT_ASLEEP, depth < LONGEST_CHAIN))
    local own = pieces:where("not waits"):select(PIECE)
    path = path and path:concat(own) or own
    needed = pieces:where("waits"):select("ts", "dur", "utid = waits_for")
    if #needed == 0 then break end
  end
  path = path:derive("ts", "ts", { unit = "ts" }):derive("dur", "dur", { unit = "ns" })
  return states.with_kind(path:sort("ts"))
end

return wakeups
