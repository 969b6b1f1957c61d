-- Who calls whom over binder, how often and how slowly.

local findings = require "metrics.lib.findings"
local gaps = require "metrics.lib.gaps"
local rows = require "metrics.lib.rows"

local LONG = tracelua.duration("16ms")

local function named(trace, calls)
  return calls:join(rows.labels(trace, "utid", "client"), { by = "utid", how = "left" })
    :join(rows.labels(trace, "server_utid", "server"), { by = "server_utid", how = "left" })
end

-- A one-way call has no wait, so it is counted apart and has no times.
local function by_pair(trace, waited, oneway, params)
  local calls = waited:select("utid", "server_utid", "dur", "server_dur")
    :concat(oneway:select("utid", "server_utid", "oneway"))
  local pairs = named(trace, calls):group_by("client", "server"):agg("calls = count(dur)",
    "oneway = count(oneway)", "client_wait = sum(dur)", "server_time = sum(server_dur)",
    "p50 = p50(dur)", "max = max(dur)")
  return rows.top(pairs:sort("-oneway"), "client_wait", params)
end

local function notable(trace, slowest)
  local list, add = findings.new(trace)
  if slowest[1] and slowest[1].dur >= LONG then
    add("A binder call from {thread_name} to {server} took {dur:ns} at {ts:ts}.", slowest[1])
  end
  return findings.any(list)
end

local TIME = { unit = "ns", better = "lower" }

return metric {
  name = "binder", version = "1.1.0", api = 1,
  summary = "Who calls whom over binder, how often and how slowly",
  needs = { "binder" },
  params = { top = rows.TOP, process = rows.PROCESS, thread = rows.THREAD },
  outputs = {
    findings = { help = "what stands out" },
    calls = { unit = "count", better = "lower", help = "calls that waited, and were answered" },
    oneway = { unit = "count", better = "lower", help = "calls that did not wait" },
    unanswered = { unit = "count", help = "calls that failed or got no reply; they have no times" },
    client_wait = { unit = "ns", better = "lower", help = "from each call to its return" },
    server_time = { unit = "ns", better = "lower", help = "the part from receipt to reply" },
    p50 = TIME, p99 = TIME, max = TIME,
    by_pair = {
      key = { "client", "server" }, columns = { client_wait = TIME, server_time = TIME },
    },
    slowest = { help = "each split into reaching the server, serving, and returning" },
  },
  order = {
    "findings", "calls", "oneway", "unanswered", "client_wait", "server_time", "p50", "p99", "max",
    "by_pair", "slowest",
  },
  run = function(trace, params)
    local all = gaps.whole_calls(trace, rows.chosen(trace.binder, trace, params))
    local oneway = all:where { oneway = true }
    local waited = all:where { oneway = false, open = false }:where("answered", "~=", false)

    local result = waited:agg("calls = count()", "client_wait = sum(dur)",
      "server_time = sum(server_dur)", "p50 = p50(dur)", "p99 = p99(dur)", "max = max(dur)")
      :to_lua()[1]
    result.oneway, result.unanswered = #oneway, #all - #oneway - #waited
    result.by_pair = by_pair(trace, waited, oneway, params)

    local slowest = named(trace, rows.top(waited, "dur", params))
    local dispatch = slowest:col("server_ts") - slowest:col("ts")
    result.slowest = slowest:derive("dispatch", dispatch)
      :derive("reply", slowest:col("dur") - dispatch - slowest:col("server_dur"))
      :select("ts", "dur", "thread_name", "server", "code", "dispatch", "serving = server_dur",
        "reply")
    result.findings = notable(trace, result.slowest)
    return result
  end,
}
