-- Who calls whom over binder, how often and how slowly.

local binder = require "tracelua.std.binder"
local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local ranking = require "tracelua.std.ranking"

local LONG = tracelua.duration("16ms")
local SHELL_COMMAND, DUMP = 0x5f434d44, 0x5f444d50 -- the codes '_CMD' and '_DMP'
local SHELL_TOOLS = { "cmd", "am", "dumpsys" }

-- A one-way call has no wait, so it is counted apart and has no times.
local function by_pair(trace, waited, oneway, top)
  local calls = waited:select("utid", "server_utid", "dur", "server_dur")
    :concat(oneway:select("utid", "server_utid", "oneway"))
  return binder.with_ends(trace, calls):group_by("client", "server")
    :agg("calls = count(dur)", "oneway = count(oneway)", "client_wait = sum(dur)",
      "server_time = sum(server_dur)", "p50 = p50(dur)", "max = max(dur)")
    :top(top, "-client_wait", "-oneway")
end

local function by_method(waited, top)
  return ranking.or_nil(waited:where("interface ~= nil"):group_by("interface", "method")
    :agg("calls = count()", "client_wait = sum(dur)",
      "main_thread_wait = sum(dur) where is_main_thread", "server_time = sum(server_dur)",
      "max = max(dur)")
    :top(top, "-client_wait"))
end

-- A command such as `am start -W` is one call, which lasts for as long as the command's work.
local function notable(trace, waited)
  local found = findings.new(trace)
  local calls = waited:where("dur >= $1 and code ~= $2 and code ~= $3", LONG, SHELL_COMMAND, DUMP)
  local worst = binder.with_ends(trace, calls):where("client not in $1", SHELL_TOOLS)
    :top(1, "-dur")[1]
  if not worst then return found end
  found:add("A binder call from {thread_name} to {server}"
    .. (worst.method and ", {interface}.{method}," or "") .. " took {dur:ns} at {ts:ts}.", worst)
  return found
end

return metric {
  name = "binder", version = "1.2.0", api = 1,
  summary = "Who calls whom over binder, how often and how slowly",
  needs = { "binder" },
  uses = { "atrace_aidl" },
  params = { top = ranking.TOP, process = filters.PROCESS, thread = filters.THREAD },
  outputs = {
    { "findings", help = "what stands out" },
    { "calls", unit = "count", better = "lower", help = "calls that waited, and were answered" },
    { "oneway", unit = "count", better = "lower", help = "calls that did not wait" },
    { "unanswered", unit = "count", help = "calls that failed or got no reply, so have no times" },
    { "client_wait", unit = "ns", better = "lower", help = "from each call to its return" },
    { "main_thread_wait", unit = "ns", better = "lower", help = "the part on main threads" },
    { "server_time", unit = "ns", better = "lower", help = "the part from receipt to reply" },
    { "p50", "p99", "max", unit = "ns", better = "lower" },
    {
      "by_pair", key = { "client", "server" },
      columns = { { "client_wait", "server_time", unit = "ns", better = "lower" } },
    },
    {
      "by_method", key = { "interface", "method" }, help = "calls that the server's markers name",
      columns = {
        { "calls", unit = "count", better = "lower" },
        { "client_wait", "main_thread_wait", "server_time", unit = "ns", better = "lower" },
      },
    },
    { "slowest", help = "each split into reaching the server, serving, and returning" },
  },
  run = function(trace, params, brief)
    local calls = binder.intact(trace, filters.apply(trace, trace.binder, params))
    local oneway = calls:where("oneway")
    local waited = calls:where("not oneway and not open and answered ~= false")
    if brief then return { findings = notable(trace, waited) } end

    local result = waited:agg("calls = count()", "client_wait = sum(dur)",
      "main_thread_wait = sum(dur) where is_main_thread", "server_time = sum(server_dur)",
      "p50 = p50(dur)", "p99 = p99(dur)", "max = max(dur)"):to_lua()[1]
    result.oneway = #oneway
    result.unanswered = #calls - #oneway - #waited
    result.by_pair = by_pair(trace, waited, oneway, params.top)
    result.by_method = by_method(waited, params.top)

    local slowest = binder.with_ends(trace, waited:top(params.top, "-dur"))
      :derive("dispatch", "server_ts - ts")
    local columns = { "ts", "dur", "thread_name", "server", "code", "dispatch",
      "serving = server_dur", "reply = dur - dispatch - server_dur" }
    if result.by_method then table.insert(columns, "method") end
    result.slowest = slowest:select(columns)
    result.findings = notable(trace, waited)
    return result
  end,
}
