-- Is the system short of memory or I/O? Stalls from psi, and rates from vmstat and diskstat.

local findings = require "metrics.lib.findings"
local rows = require "metrics.lib.rows"
local series = require "metrics.lib.series"

-- Kernels count several of these for each zone or kind of page, as in allocstall_normal.
local VMSTAT = {
  "pgfault", "pgmajfault", "pgpgin", "pgpgout", "pswpin", "pswpout", "pgscan_kswapd*",
  "pgscan_direct*", "pgsteal_kswapd*", "pgsteal_direct*", "allocstall*", "compact_stall",
  "workingset_refault*", "oom_kill",
}
local PARTS = {
  dma = "", dma32 = "", normal = "", high = "", movable = "", device = "", anon = "", file = "",
}
local RESOURCES = { cpu = "a CPU", io = "I/O", mem = "memory" }
local MIB = 1 << 20

-- The steps of cumulative counters. One that goes down was reset, and that step is not known.
local function steps(trace, globs)
  local polls = series.polls(trace, series.tracks(trace, globs)):delta("value")
  return polls:derive("amount", polls:col("value_delta")):where("amount", ">=", 0)
end

-- By name: the total, and its mean and greatest amount for each `period` of nanoseconds.
local function rates(polls, period)
  polls = polls:derive("rate", polls:col("amount") / polls:col("elapsed") * period)
  local sums = polls:group_by("name")
    :agg("total = sum(amount)", "mean = mean(rate, elapsed)", "peak = max(rate)")
  return sums:sort("name"), polls
end

local function stalls(trace, result)
  local sums, polls = rates(steps(trace, "psi.*"), 1)
  if #sums == 0 then return end
  result.stalls = sums:derive("resource", sums:col("name"):gsub("^psi%.", ""))
    :select("resource", "stalled = total", "share = mean", "peak")
  for resource in pairs(RESOURCES) do
    local some = sums:where { name = "psi." .. resource .. ".some" }[1]
    result[resource .. "_stall"] = some and some.mean
  end
  polls = polls:where("name", "glob", "*.some")
  polls = polls:derive("ts", polls:col("ts") - polls:col("elapsed"), { unit = "ts" })
    :derive("stalled", polls:col("rate"), { unit = "ratio" })
  result.timeline = series.mean_plot(trace, polls:select("ts", "dur = elapsed", "name", "stalled"),
    { by = "name", y = "stalled", title = "Time with some task stalled" })
end

local function paging(trace)
  local polls = steps(trace, VMSTAT):where("name", "~=", "pgscan_direct_throttle")
  polls = polls:derive("name", polls:col("name"):gsub("_(%w+)$", PARTS)):group_by("name", "ts")
    :agg("amount = sum(amount)", "elapsed = max(elapsed)")
  return rows.any(rates(polls, 1e9):select("name", "total", "per_s = mean", "peak_per_s = peak"))
end

-- These readings are differences already, in MiB. The first covers a time that is not known.
local function disks(trace)
  local polls = series.polls(trace, series.tracks(trace, {
    "diskstat.*.read_amount", "diskstat.*.write_amount", "diskstat.*.discard_amount",
  }))
  local sums = rates(polls:derive("amount", polls:col("value") * MIB), 1e9)
  if #sums == 0 then return nil end
  return sums:derive("device", sums:col("name"):gsub("^diskstat%.%[(.*)%].*", "%1"))
    :derive("operation", sums:col("name"):gsub(".*%.(%a+)_amount$", "%1")):where("total", ">", 0)
    :select("device", "operation", "total", "per_s = mean", "peak_per_s = peak")
end

local function notable(trace, result)
  local list, add = findings.new(trace)
  for _, resource in ipairs { "mem", "io", "cpu" } do
    local share = result[resource .. "_stall"] or 0
    if share >= (resource == "cpu" and 0.25 or 0.02) then
      add("Some task was stalled for {what} {share:ratio} of the time.",
        { what = RESOURCES[resource], share = share })
    end
  end
  local function count(name, text)
    local counter = result.vmstat and result.vmstat:where { name = name }[1]
    if counter and counter.total > 0 then add(text, counter) end
  end
  count("allocstall", "Allocations stopped to reclaim memory {total} times.")
  count("pswpout", "{total} pages were swapped out.")
  return findings.any(list)
end

local function stall(what)
  return { unit = "ratio", better = "lower", help = "time in which some task waited for " .. what }
end
local RATIO, BYTES = { unit = "ratio", better = "lower" }, { unit = "bytes", better = "lower" }

return metric {
  name = "pressure", version = "1.0.0", api = 1,
  summary = "Is the system short of memory or I/O? Stalls, paging and disk rates",
  needs = { any = { "psi", "vmstat", "diskstat" } },
  outputs = {
    findings = { help = "what stands out" },
    cpu_stall = stall("a CPU"), mem_stall = stall("memory"), io_stall = stall("I/O"),
    stalls = {
      key = { "resource" }, help = "psi; the peak is between two polls",
      columns = { stalled = { unit = "ns", better = "lower" }, share = RATIO, peak = RATIO },
    },
    timeline = { help = "a plot of the stalls" },
    vmstat = { key = { "name" }, columns = { per_s = { better = "lower" } } },
    disks = {
      key = { "device", "operation" }, help = "those that were used",
      columns = { total = BYTES, per_s = BYTES, peak_per_s = BYTES },
    },
  },
  order = {
    "findings", "cpu_stall", "mem_stall", "io_stall", "stalls", "timeline", "vmstat", "disks",
  },
  run = function(trace)
    local result = { vmstat = paging(trace), disks = disks(trace) }
    stalls(trace, result)
    if not next(result) then
      tracelua.inconclusive("a rate takes two polls of psi, diskstat or vmstat's paging counters")
    end
    result.findings = notable(trace, result)
    return result
  end,
}
