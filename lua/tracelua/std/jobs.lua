-- The jobs of periodic threads. A job runs from a thread's wakeup until it next goes to sleep, so
-- preemption and uninterruptible waits lie inside it.

local sched = require "tracelua.std.sched"
local states = require "tracelua.std.states"

local jobs = {}

local MOST_STARTS = 100 -- that are searched for a period
local ALIGNED = 10 -- by chance, less than one search in a hundred finds this alignment

-- A row for each sleep of a thread and the activity after it, up to the next sleep.
local function cycles(rows)
  local numbered = rows:derive("asleep", "sub(state, 1, 1) in ('S', 'I')")
    :derive("sleeps", "iif(asleep, 1, 0)"):cumsum("sleeps", { by = "utid" })
  return numbered:group_by("utid", "cycle = sleeps_cumsum"):agg(
    "ts = first(ts) where not asleep",
    "stop = max(ts + dur)",
    "has_wakeup = first(waker_utid ~= nil) where not asleep",
    "woken_at = first(ts) where asleep and woken",
    "lossy = (count() where lossy and (woken or not asleep)) > 0")
end

--- The jobs that start in the trace or window, whole, of the threads in `rows` of
--- `trace.whole.thread_state`: `ts`, `dur`, `utid`, and `lossy`. `open` marks one whose wakeup or
--- whose sleep was not seen.
function jobs.of(trace, rows)
  local all = cycles(rows)
  local last = all:group_by("utid"):agg("last = max(cycle)")
  local active = all:join(last, { by = "utid" }):where("ts ~= nil")

  -- A wakeup may come while the thread is still on its way to sleep.
  if #active:where("woken_at ~= nil") > 0 then
    local wakeups = trace.whole.wakeup:select("utid", "woken_at = ts", "early = ts")
    active = active:asof(wakeups, { by = "utid", on = "woken_at" })
      :derive("ts", "coalesce(early, woken_at, ts)")
  end
  return active:where("ts >= $1 and ts < $2", trace.start_ts, trace.end_ts)
    :derive("dur", "stop - ts", { unit = "ns" }):sort("ts")
    :select("ts", "dur", "utid", "lossy",
      "open = cycle == last or not (has_wakeup or woken_at ~= nil)")
end

-- How well the starts line up with a period: their number if they all have one phase, and about 1
-- if their phases are random (Rayleigh's statistic).
local function alignment(starts, period)
  local x, y = 0, 0
  for _, start in ipairs(starts) do
    local phase = 2 * math.pi * start / period
    x, y = x + math.cos(phase), y + math.sin(phase)
  end
  return (x * x + y * y) / #starts
end

-- Late wakeups and skipped periods bias the times between starts, but the starts of a thread that
-- sleeps until absolute times still lie on a grid. This searches for it near the guess.
local function refined(guess, column)
  local starts = {}
  for i = 1, math.min(#column, MOST_STARTS) do
    local start = column[i] - column[1]
    if start <= 2 * MOST_STARTS * guess then table.insert(starts, start) end
  end
  local step = guess / (8 * math.max(starts[#starts] / guess, 1))
  local best, best_score = guess, math.max(ALIGNED, 1.5 * alignment(starts, guess))
  for period = 0.6 * guess, 1.1 * guess, step do
    local score = alignment(starts, period)
    if score > best_score then best, best_score = period, score end
  end
  return math.max(math.floor(best + 0.5), 1)
end

--- For each `utid` with three or more of these jobs, the `period` that their starts suggest.
-- The median is near the period, and tells how many periods each longer time spans.
function jobs.periods(rows)
  local gaps = rows:delta("ts", { by = "utid" }):where("ts_delta > 0")
  local medians = gaps:group_by("utid"):agg("median = median(ts_delta)", "gaps = count()")
  local guesses = gaps:join(medians:where("gaps >= 2"), { by = "utid" }):group_by("utid")
    :agg("guess = round(sum(ts_delta) / sum(round(ts_delta / median)))")
  local first = rows:head(MOST_STARTS, { by = "utid" })
  return guesses:derive("period", function(thread)
    return refined(thread.guess, first:where { utid = thread.utid }:col("ts"))
  end, { unit = "ns" }):select("utid", "period")
end

--- For jobs with a column `key` that identifies each: the thread that ran longest on a job's CPU
--- while the job was runnable, as `held_by`, `held_by_priority` and `held_for`.
function jobs.holders(trace, rows, key)
  local waiting = trace.thread_state:where("utid in $1 and (state in $2 or woken)",
    rows:distinct("utid"):col("utid"), states.RUNNABLE)
  local waits = rows:select("ts", "dur", "utid", key)
    :intersect(waiting:select("ts", "dur", "utid", "cpu = next_cpu"), { by = "utid" })
  local runs = trace.sched:select("ts", "dur", "cpu", "utid", "priority", "lossy")
  return sched.awake(trace, waits:select("ts", "dur", "cpu", key)):intersect(runs, { by = "cpu" })
    :where("dur > 0 and not lossy"):group_by(key, "utid")
    :agg("held_for = sum(dur)", "held_by_priority = arg_max(priority, dur)")
    :top(1, "-held_for", { by = key })
    :select(key, "held_by = iif(utid == 0, '(idle)', thread_name)", "held_for",
      "held_by_priority = iif(utid == 0, nil, held_by_priority)")
end

return jobs
