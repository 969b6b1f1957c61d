-- The kernel's many thread states, as the few that answer "where did the time go?".

-- A lone N is how a preemption reads on kernels before 4.2; later ones never show N alone.
local states = {
  RUNNABLE = { "R", "R+", "N" },
  KINDS = { "running", "runnable", "sleeping", "io", "blocked", "other", "unknown" },
}

local BY_LETTER = { R = "runnable", N = "runnable", S = "sleeping", I = "sleeping", D = "blocked" }

local function kind_of(row)
  if row.lossy or not row.state then return "unknown" end
  if row.state == "Running" then return "running" end
  return row.io_wait and "io" or BY_LETTER[row.state:sub(1, 1)] or "other"
end

--- Sums rows of `thread_state` by `key` and the columns that decide their kind, and adds `kind`.
function states.sums(rows, key)
  return rows:group_by(key, "state", "io_wait", "blocked_function", "lossy"):agg("dur = sum(dur)")
    :derive("kind", kind_of)
end

--- From such sums, a row for each `key` with a column of time for each kind. The kinds that the
--- trace cannot tell apart from others are nil.
function states.split(trace, sums, key)
  local split = sums:pivot("kind", "dur", { by = key })
  for _, kind in ipairs(states.KINDS) do
    if not split:has(kind) then
      local told = kind ~= "io" or trace:has("sched_blocked_reason")
      split = split:derive(kind, told and 0 or function() end, { unit = "ns" })
    end
  end
  return split
end

--- Without wakeups, a thread seems to sleep until it runs.
function states.warn_of_wakeups(trace)
  if trace:has("wakeup") then return end
  tracelua.warn("sched_waking was not recorded, so a wait for a CPU after a wakeup counts as sleep")
end

return states
