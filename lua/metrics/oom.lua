-- Each process that was killed for memory, with its size and the memory that was left.

local charts = require "tracelua.std.charts"
local counters = require "tracelua.std.counters"
local findings = require "tracelua.std.findings"

local COLUMNS = {
  "ts", "kind", "reason", "pid", "tid", "process_name", "thread_name", "oom_score_adj",
  "rss", "mem_available", "cgroup", "trigger",
}
local KILLERS = { oom = "The kernel's OOM killer", lmk = "The low-memory killer" }

-- The kinds of kill that the recording could have seen.
local function watched_kinds(trace)
  local function happened(kind) return #trace.whole.kill:where { kind = kind } > 0 end
  local oom = trace:has("mark_victim") or trace.format == "kernel log" or happened("oom")
  local lmk = trace:has("lowmemory_kill") or trace:has("lmkd") or happened("lmk")
  if oom and not lmk then return { "oom" } end
  if lmk and not oom then return { "lmk" } end
  return { "oom", "lmk" } -- both, or the table as a whole was vouched for
end

local function notable(trace, kills)
  local found = findings.new(trace)
  for kill in kills:head(3):rows() do
    local name = kill.process_name and "{process_name} ({pid:id})" or "{thread_name}"
    local text = KILLERS[kill.kind] .. " ended " .. name .. " at {ts:ts}"
    if kill.rss then text = text .. ", when it held {rss:bytes}" end
    if kill.cgroup then text = text .. "; the cgroup {cgroup} was at its limit" end
    found:add(text .. ".", kill, { weight = 1 })
  end
  if #kills > 3 then found:add("{all} processes were killed in all.", { all = #kills }) end
  return found
end

return metric {
  name = "oom", version = "1.2.0", api = 1,
  summary = "Processes killed for memory, their size, and the memory left",
  needs = { "kill" },
  uses = { "memory", "meminfo" },
  outputs = {
    { "findings", help = "what stands out" },
    { "count", unit = "count", better = "lower", help = "processes killed" },
    { "watched", help = "the kinds of kill that the recording could have seen: oom, lmk" },
    { "kills", help = "each kill, with the last readings at or before it" },
    { "victims", help = "a plot of the victims' resident memory, with the kills marked" },
  },
  run = function(trace)
    -- Switches that contradict each other betray a filter, which hides other tasks' kills too.
    trace:losses("sched")
    local watched = watched_kinds(trace)
    if #trace.kill == 0 then
      return { count = 0, watched = watched, kills = tracelua.table({}, COLUMNS) }
    end
    local sizes = trace.memory:where("upid in $1", trace.kill:col("upid"))
      :select("ts", "upid", "rss")
    local left = counters.readings(trace, trace.track:where { name = "MemAvailable" })
      :derive("mem_available", "value", { unit = "bytes" }):select("ts", "mem_available")
    local kills = trace.kill:asof(sizes, { by = "upid" }):asof(left, { prefix = "polled_" })
      :derive("rss", "coalesce(rss, victim_rss)")
    return {
      findings = notable(trace, kills),
      count = #kills,
      watched = watched,
      kills = kills:select(COLUMNS),
      victims = charts.memory(trace, sizes, "Resident memory of the victims"),
    }
  end,
}
