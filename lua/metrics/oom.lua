-- Each process that was killed for memory, with its size and the memory that was left.

local findings = require "metrics.lib.findings"
local series = require "metrics.lib.series"

local COLUMNS = {
  "ts", "kind", "reason", "pid", "tid", "process_name", "thread_name", "oom_score_adj",
  "rss", "mem_available",
}
local KILLERS = { oom = "The kernel's OOM killer", lmk = "The low-memory killer" }

-- Where no size was being recorded, recent kernels still tell it in the event itself, in KiB.
local function with_told_sizes(trace, kills)
  if #kills:where { rss = tracelua.null } == 0 or not trace:has("mark_victim") then return kills end
  local told = trace:events("mark_victim")
  if not told:has("anon_rss") then return kills end
  local kib = told:col("anon_rss") + told:col("file_rss") + told:col("shmem_rss")
  told = told:derive("told", kib * 1024):select("ts", "tid = pid", "told")
  kills = kills:join(told:head(1, { by = { "ts", "tid" } }), { by = { "ts", "tid" }, how = "left" })
  return kills:derive("rss", kills:col("rss"):coalesce(kills:col("told")))
end

-- The kinds of kill that the recording could have seen.
local function watched_kinds(trace)
  local oom = trace:has("mark_victim") or #trace.whole.kill:where { kind = "oom" } > 0
  local lmk = trace:has("lowmemory_kill") or trace:has("lmkd")
    or #trace.whole.kill:where { kind = "lmk" } > 0
  if oom and not lmk then return { "oom" } end
  if lmk and not oom then return { "lmk" } end
  return { "oom", "lmk" } -- both, or the table as a whole was vouched for
end

local function notable(trace, kills)
  local list, add = findings.new(trace)
  for kill in kills:head(3):rows() do
    local name = kill.process_name and "{process_name} ({pid:id})" or "{thread_name}"
    add(KILLERS[kill.kind] .. " ended " .. name .. " at {ts:ts}"
      .. (kill.rss and ", when it held {rss:bytes}." or "."), kill)
  end
  if #kills > 3 then add("{all} processes were killed in all.", { all = #kills }) end
  return list
end

return metric {
  name = "oom", version = "1.1.0", api = 1,
  summary = "Processes killed for memory, their size, and the memory left",
  needs = { "kill" },
  uses = { "memory", "meminfo" },
  outputs = {
    findings = { help = "what stands out" },
    count = { unit = "count", better = "lower", help = "processes killed" },
    watched = { help = "the kinds of kill that the recording could have seen: oom, lmk" },
    kills = { help = "each kill, with the last readings at or before it" },
    victims = { help = "a plot of the victims' resident memory, with the kills marked" },
  },
  order = { "findings", "count", "watched", "kills", "victims" },
  run = function(trace)
    -- Switches that contradict each other betray a filter, which hides other tasks' kills too.
    trace:losses("sched")
    local watched = watched_kinds(trace)
    if #trace.kill == 0 then
      return { count = 0, watched = watched, kills = tracelua.table({}, COLUMNS) }
    end
    local sizes = trace.memory:join(trace.kill, { by = "upid", how = "semi" })
      :select("ts", "upid", "rss")
    local left = trace.counter:where { name = "MemAvailable" }:select("ts", "value")
    left = left:derive("mem_available", left:col("value"), { unit = "bytes" })
    local kills = trace.kill:asof(sizes, { by = "upid" }):asof(left, { prefix = "polled_" })
    kills = with_told_sizes(trace, kills):select(COLUMNS)
    return {
      findings = notable(trace, kills),
      count = #kills,
      watched = watched,
      kills = kills,
      victims = series.memory_plot(trace, sizes, "Resident memory of the victims"),
    }
  end,
}
