-- The kernel's many thread states, as the few that answer "where did the time go?".

local runs = require "metrics.lib.runs"

-- A lone N is how a preemption reads on kernels before 4.2; later ones never show N alone.
local states = {
  RUNNABLE = { "R", "R+", "N" },
  KINDS = { "running", "runnable", "sleeping", "io", "blocked", "other", "unknown" },
}

local BY_LETTER = { R = "runnable", N = "runnable", S = "sleeping", I = "sleeping", D = "blocked" }

local function kind_of(row)
  if row.lossy or not row.state then return "unknown" end
  if row.state == "Running" then return "running" end
  if row.woken then return "runnable" end
  return row.io_wait and "io" or BY_LETTER[row.state:sub(1, 1)] or "other"
end

--- Rows of `thread_state`, cut so that no thread runs or waits for a CPU while the system is
--- suspended. Those pieces get the state `suspended`, whose kind is `other`.
function states.with_suspends(trace, rows)
  local suspends = runs.suspends(trace)
  if not suspends then return rows end
  local active = { "Running", table.unpack(states.RUNNABLE) }
  local others = rows:where("state", "~=", active)
  local wanting = rows:where { state = active }:concat(others:where { woken = true })
  local frozen = wanting:intersect(suspends):derive("state", function() return "suspended" end)
    :derive("woken", function() return false end)
  return others:where("woken", "~=", true):concat(wanting:subtract(suspends)):concat(frozen)
end

--- Adds `kind` to rows of `thread_state`.
function states.with_kind(rows) return rows:derive("kind", kind_of) end

--- Sums rows of `thread_state` by `key` and the columns that decide their kind, and adds `kind`.
function states.sums(rows, key)
  return rows:group_by(key, "state", "io_wait", "blocked_function", "lossy", "woken")
    :agg("dur = sum(dur)"):derive("kind", kind_of)
end

--- From such sums, a row for each `key` with a column of time for each kind. `io` is nil if threads
--- were blocked and no reason was given: most kernels lack sched_blocked_reason, even if asked.
function states.split(sums, key)
  local split = sums:pivot("kind", "dur", { by = key })
  local told = not split:has("blocked") or #sums:where("io_wait", "~=", tracelua.null) > 0
  for _, kind in ipairs(states.KINDS) do
    if not split:has(kind) then
      split = split:derive(kind, (told or kind ~= "io") and 0 or function() end, { unit = "ns" })
    end
  end
  return split
end

--- Whether wakeups were recorded. Asking for them is not enough: old kernels lack sched_waking.
function states.has_wakeups(trace) return trace:has("wakeup") and #trace.whole.wakeup > 0 end

--- Without them, a thread seems to sleep until it runs.
function states.warn_of_wakeups(trace)
  if states.has_wakeups(trace) then return end
  tracelua.warn("no wakeup was recorded (sched_waking, or sched_wakeup on an old kernel), so a "
    .. "wait for a CPU after one counts as sleep")
end

return states
