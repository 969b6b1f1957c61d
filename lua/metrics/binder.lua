-- Who calls whom over binder, how often and how slowly.

local binder = require "tracelua.std.binder"
local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local ranking = require "tracelua.std.ranking"

local LONG = tracelua.duration("16ms")

-- A one-way call has no wait, so it is counted apart and has no times.
local function by_pair(trace, waited, oneway, top)
  local calls = waited:select("utid", "server_utid", "dur", "server_dur")
    :concat(oneway:select("utid", "server_utid", "oneway"))
  return binder.with_ends(trace, calls):group_by("client", "server")
    :agg("calls = count(dur)", "oneway = count(oneway)", "client_wait = sum(dur)",
      "server_time = sum(server_dur)", "p50 = p50(dur)", "max = max(dur)")
    :top(top, "-client_wait", "-oneway")
end

return metric {
  name = "binder", version = "1.1.0", api = 1,
  summary = "Who calls whom over binder, how often and how slowly",
  needs = { "binder" },
  params = { top = ranking.TOP, process = filters.PROCESS, thread = filters.THREAD },
  outputs = {
    { "findings", help = "what stands out" },
    { "calls", unit = "count", better = "lower", help = "calls that waited, and were answered" },
    { "oneway", unit = "count", better = "lower", help = "calls that did not wait" },
    { "unanswered", unit = "count", help = "calls that failed or got no reply, so have no times" },
    { "client_wait", unit = "ns", better = "lower", help = "from each call to its return" },
    { "server_time", unit = "ns", better = "lower", help = "the part from receipt to reply" },
    { "p50", "p99", "max", unit = "ns", better = "lower" },
    {
      "by_pair", key = { "client", "server" },
      columns = { { "client_wait", "server_time", unit = "ns", better = "lower" } },
    },
    { "slowest", help = "each split into reaching the server, serving, and returning" },
  },
  run = function(trace, params)
    local calls = binder.intact(trace, filters.apply(trace, trace.binder, params))
    local oneway = calls:where("oneway")
    local waited = calls:where("not oneway and not open and answered ~= false")

    local result = waited:agg("calls = count()", "client_wait = sum(dur)",
      "server_time = sum(server_dur)", "p50 = p50(dur)", "p99 = p99(dur)", "max = max(dur)")
      :to_lua()[1]
    result.oneway = #oneway
    result.unanswered = #calls - #oneway - #waited
    result.by_pair = by_pair(trace, waited, oneway, params.top)

    local slowest = binder.with_ends(trace, waited:top(params.top, "-dur"))
      :derive("dispatch", "server_ts - ts")
    result.slowest = slowest:select("ts", "dur", "thread_name", "server", "code", "dispatch",
      "serving = server_dur", "reply = dur - dispatch - server_dur")
    result.findings = findings.new(trace)
    if #slowest > 0 and slowest[1].dur >= LONG then
      result.findings:add("A binder call from {thread_name} to {server} took {dur:ns} at {ts:ts}.",
        slowest[1])
    end
    return result
  end,
}
