-- Is the system short of memory or I/O? Stalls from psi, and rates from vmstat and diskstat.

local charts = require "tracelua.std.charts"
local counters = require "tracelua.std.counters"
local findings = require "tracelua.std.findings"
local ranking = require "tracelua.std.ranking"

-- Kernels count several of these for each zone or kind of page, as in allocstall_normal.
local VMSTAT = {
  "pgfault", "pgmajfault", "pgpgin", "pgpgout", "pswpin", "pswpout", "pgscan_kswapd*",
  "pgscan_direct*", "pgsteal_kswapd*", "pgsteal_direct*", "allocstall*", "compact_stall",
  "workingset_refault*", "oom_kill",
}
local PARTS = { "dma", "dma32", "normal", "high", "movable", "device", "anon", "file" }
local DISKS = { "diskstat.*.read_amount", "diskstat.*.write_amount", "diskstat.*.discard_amount" }
local PER_SECOND = {
  "total = sum(change)", "per_s = mean(change / elapsed * 1e9, elapsed)",
  "peak_per_s = max(change / elapsed * 1e9)",
}

-- The polls of cumulative counters. One that goes down was reset, and that change is not known.
local function rises(trace, globs)
  return counters.polls(trace, counters.tracks(trace, globs)):where("change >= 0")
end

local function add_stalls(result, trace)
  local polls = rises(trace, "psi.*"):derive("stalled", "change / elapsed", { unit = "ratio" })
  if #polls == 0 then return end
  result.stalls = polls:group_by("resource = sub(name, 5, -1)")
    :agg("stalled = sum(change)", "share = mean(stalled, elapsed)", "peak = max(stalled)")
    :sort("resource")
  for _, resource in ipairs { "cpu", "mem", "io" } do
    local some = result.stalls:where { resource = resource .. ".some" }[1]
    result[resource .. "_stall"] = some and some.share
  end
  local spans = polls:where("name glob '*.some'"):derive("ts", "ts - elapsed", { unit = "ts" })
    :derive("dur", "elapsed")
  result.timeline =
    charts.mean(trace, spans, { by = "name", y = "stalled", title = "Time with some task stalled" })
end

local function paging(trace)
  local whole_name =
    tracelua.expr("name = iif(match(name, '_(%w+)$') in $1, gsub(name, '_%w+$', ''), name)", PARTS)
  return ranking.or_nil(rises(trace, VMSTAT):where("name ~= 'pgscan_direct_throttle'")
    :group_by(whole_name, "ts"):agg("change = sum(change)", "elapsed = max(elapsed)")
    :group_by("name"):agg(PER_SECOND):sort("name"))
end

-- These readings are differences already, in MiB. The first covers a time that is not known.
local function disks(trace)
  local polls = counters.polls(trace, counters.tracks(trace, DISKS))
  if #polls == 0 then return nil end
  return polls:derive("change", "value * 1048576"):group_by("name"):agg(PER_SECOND)
    :where("total > 0"):sort("name")
    :select("device = gsub(name, '^diskstat%.%[(.*)%].*', '%1')",
      "operation = match(name, '(%a+)_amount$')", "total", "per_s", "peak_per_s")
end

local function notable(trace, result)
  local found = findings.new(trace)
  local function stall(share, notable_from, what)
    if (share or 0) < notable_from then return end
    found:add("Some task was stalled for {what} {share:ratio} of the time.",
      { what = what, share = share }, { weight = share })
  end
  local function count(name, text)
    local counter = result.vmstat and result.vmstat:where("name == $1 and total > 0", name)[1]
    if counter then found:add(text, counter) end
  end
  stall(result.mem_stall, 0.02, "memory")
  stall(result.io_stall, 0.02, "I/O")
  stall(result.cpu_stall, 0.25, "a CPU")
  count("allocstall", "Allocations stopped to reclaim memory {total} times.")
  count("pswpout", "{total} pages were swapped out.")
  return found
end

return metric {
  name = "pressure", version = "1.0.0", api = 1,
  summary = "Is the system short of memory or I/O? Stalls, paging and disk rates",
  needs = { any = { "psi", "vmstat", "diskstat" } },
  outputs = {
    { "findings", help = "what stands out" },
    {
      "cpu_stall", "mem_stall", "io_stall", unit = "ratio", better = "lower",
      help = "time in which some task waited for that resource",
    },
    {
      "stalls", key = { "resource" }, help = "psi; the peak is between two polls",
      columns = {
        { "stalled", unit = "ns", better = "lower" },
        { "share", "peak", unit = "ratio", better = "lower" },
      },
    },
    { "timeline", help = "a plot of the stalls" },
    { "vmstat", key = { "name" }, columns = { per_s = { better = "lower" } } },
    {
      "disks", key = { "device", "operation" }, help = "those that were used",
      columns = { { "total", "per_s", "peak_per_s", unit = "bytes", better = "lower" } },
    },
  },
  run = function(trace)
    local result = { vmstat = paging(trace), disks = disks(trace) }
    add_stalls(result, trace)
    if not next(result) then
      tracelua.inconclusive("a rate takes two polls of psi, diskstat or vmstat's paging counters")
    end
    result.findings = notable(trace, result)
    return result
  end,
}
