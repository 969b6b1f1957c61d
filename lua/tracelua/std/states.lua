-- The kernel's many thread states, as the few kinds that answer "where did the time go?".

local loss = require "tracelua.std.loss"
local sched = require "tracelua.std.sched"

local states = {}

--- The states of a thread that waits for a CPU.
-- A lone N is how a preemption reads on kernels before 4.2; later ones never show N alone.
states.RUNNABLE = { "R", "R+", "N" }
--- The kinds of state, in the order to show them.
states.KINDS = { "running", "runnable", "sleeping", "io", "blocked", "other", "unknown" }

local ACTIVE = { "Running", table.unpack(states.RUNNABLE) }

local KIND = [[case(
  lossy or state == nil, 'unknown',
  state == 'Running', 'running',
  woken, 'runnable',
  io_wait, 'io',
  sub(state, 1, 1) in ('R', 'N'), 'runnable',
  sub(state, 1, 1) in ('S', 'I'), 'sleeping',
  sub(state, 1, 1) == 'D', 'blocked',
  'other')]]

--- Adds `kind` to rows of `thread_state`.
function states.with_kind(rows) return rows:derive("kind", KIND) end

--- Gives the state "suspended" to the time that a thread seems to run or be runnable while the
--- system is suspended.
function states.with_suspends(trace, rows)
  local suspends = sched.suspends(trace)
  if not suspends then return rows end
  local resting = rows:where("state not in $1 and not woken", ACTIVE)
  local active = rows:where("state in $1", ACTIVE)
    :concat(rows:where("woken and state not in $1", ACTIVE))
  local frozen = active:intersect(suspends):derive("state", "'suspended'"):derive("woken", false)
  return resting:concat(active:subtract(suspends)):concat(frozen)
end

--- The `dur` of rows of `thread_state` by a column `key`, `kind`, `state` and `blocked_function`.
-- Grouping comes first, so that the kind is worked out for few rows.
function states.sums(rows, key)
  return states.with_kind(
    rows:group_by(key, "state", "io_wait", "blocked_function", "lossy", "woken")
      :agg("dur = sum(dur)"))
end

--- The same sums for the time within `intervals`, which have a `utid` and a column `key`.
function states.during(trace, intervals, key)
  local rows = trace.thread_state:where("utid in $1", intervals:distinct("utid"):col("utid"))
  local pieces = intervals:select("ts", "dur", "utid", key)
    :intersect(states.with_suspends(trace, rows), { by = "utid", how = "left" })
  return states.sums(pieces, key)
end

--- Turns such sums into a row for each `key`, with a column for each kind. `io` is nil if the
--- kernel did not tell I/O from other blocking.
-- Most kernels lack sched_blocked_reason, even if it was asked for. I/O is then not known.
function states.split(sums, key)
  local split = sums:pivot("kind", "dur", { by = key })
  local knows_io = not split:has("blocked") or #sums:where("io_wait ~= nil") > 0
  for _, kind in ipairs(states.KINDS) do
    if not split:has(kind) then
      local is_unknown = kind == "io" and not knows_io
      split = split:derive(kind, is_unknown and "nil" or "0", { unit = "ns" })
    end
  end
  return split
end

-- The runnable rows that lead to one run are one wait, which the first of them explains. Ids stand
-- in for times while each row looks for that run, since a thread's rows may share a time.
local function runnable_rows(rows)
  local runnable = rows:select("id", "ts", "dur", "utid", "open", "lossy", "state", "woken",
    "waker_utid"):where("state in $1 or woken", states.RUNNABLE)
  local others = rows:select("id", "stop = ts", "utid", "cpu", "state", "woken")
    :where("state not in $1 and not woken", states.RUNNABLE):select("id", "stop", "utid", "cpu")
  return runnable:asof(others, { by = "utid", on = "id", direction = "forward" }):where("cpu >= 0")
end

--- The waits for a CPU among rows of `thread_state` that were seen to end in a run: `id`, `ts`,
--- `dur`, `end_ts`, `utid`, the `cpu` that it got, and whether it began with a `wakeup`.
function states.waits(trace, rows)
  local runnable = runnable_rows(rows)
  local waits = runnable:head(1, { by = "other_id" })
  local doubtful = runnable:where("lossy or open")
  if #doubtful > 0 then
    loss.warn(doubtful:where { lossy = true }, "waiting")
    waits = waits:where("other_id not in $1", doubtful:col("other_id"))
  end
  waits = waits:select("id", "ts", "dur = stop - ts", "end_ts = stop", "utid", "cpu",
    "wakeup = woken or waker_utid ~= nil")

  -- No CPU can be had while the system is suspended, so that time is no part of a wait.
  local suspends = sched.suspends(trace)
  if not suspends then return waits end
  local asleep = waits:intersect(suspends):group_by("id"):agg("asleep = sum(dur)")
  return waits:join(asleep, { by = "id", how = "left" }):derive("dur", "dur - coalesce(asleep, 0)")
    :select(waits:columns())
end

--- Whether the recording holds any wakeup.
-- Asking for wakeups is not enough: old kernels lack sched_waking.
function states.has_wakeups(trace)
  if not trace:has("wakeup") then return false end
  -- A file has them only if one was seen, which saves building the table.
  return trace.format ~= "fixture" or #trace.whole.wakeup > 0
end

--- Warns that waits for a CPU count as sleep, if the recording holds no wakeup.
function states.warn_of_wakeups(trace)
  if states.has_wakeups(trace) then return end
  -- A kernel without ftrace reports each state itself, the runnable one included.
  if trace.format == "perfetto" and trace:has("sched") and not trace:has("sched_switch") then
    return
  end
  tracelua.warn("no wakeup was recorded (sched_waking, or sched_wakeup on an old kernel), so a "
    .. "wait for a CPU after one counts as sleep")
end

return states
