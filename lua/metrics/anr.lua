-- Which apps stopped responding, and what their main threads were doing until then.

local android = require "tracelua.std.android"
local causes = require "tracelua.std.causes"
local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local ranking = require "tracelua.std.ranking"

local MOST_FINDINGS = 3

-- The system server tells of an ANR in the names of two counters, which share an id.
local function reported(trace)
  local told = android.counters(trace, { "ErrorId:*#*", "Subject(for ErrorId *):*" })
    :where("process_name == 'system_server' or process_name == nil"):head(1, { by = "name" })
  local subjects = told:where("name glob 'Subject*'")
    :select("id = match(name, 'ErrorId (.-)%):')", "subject = match(name, '%):(.*)')")
  return told:where("name glob 'ErrorId*'")
    :select("ts", "id = match(name, '.*#(.*)')", "process = match(name, ':(.*)#')")
    :join(subjects:head(1, { by = "id" }), { by = "id", how = "left" })
    :derive("pid", "tonumber(match(process, ' (%d+)$'))", { unit = "id" })
    :select("ts", "pid", "process_name = gsub(process, ' %d+$', '')", "subject"):sort("ts")
end

-- Android 12 writes those counters only on a debuggable build.
local function require_marks(trace)
  local release = android.release(trace)
  local is_user_build = (trace.metadata.android_build_fingerprint or ""):find(":user/")
  if release and (release < 12 or release == 12 and is_user_build) then
    tracelua.inconclusive("Android %d does not mark ANRs in a trace%s; 13 and later do, and "
      .. "userdebug builds of 12", release, release == 12 and " of a user build" or "")
  end
end

-- Older releases leave out the pid, and the process is then found by its name.
local function with_main_threads(trace, anrs)
  local mains = trace.thread:where("is_main_thread")
    :select("ts = coalesce(start_ts, 0)", "pid", "process_name", "utid")
  local function found_by(key) return anrs:asof(mains, { by = key }):col("utid") end
  return anrs:derive("by_pid", found_by("pid")):derive("by_name", found_by("process_name"))
    :derive("utid", "iif(pid == nil, by_name, by_pid)")
end

local function main_thread(trace, anrs, before)
  local spans = anrs:select("anr", "utid", "stop = ts",
    tracelua.expr("ts = greatest(ts - $1, $2)", before, trace.whole.start_ts))
    :derive("dur", "stop - ts", { unit = "ns" })
  return causes.of(trace, spans, "anr"):join(spans:select("anr", "dur"), { by = "anr" })
    :derive("share", "time / dur", { unit = "ratio" })
    :where("share >= 0.01"):select("anr", "cause", "time", "share", "detail")
end

local function notable(trace, anrs, spent)
  local found = findings.new(trace)
  local rows = anrs:head(MOST_FINDINGS)
    :join(spent:head(1, { by = "anr" }), { by = "anr", how = "left" })
  for row in rows:rows() do
    local text = "ANR in {process_name} at {ts:ts}" .. (row.subject and ": '{subject}'." or ".")
    local doing = causes.phrase(row.cause)
    if doing then
      text = text .. " Its main thread had spent {time:ns} " .. doing
        .. (row.detail and " ({detail})." or ".")
    end
    found:add(text, row, { weight = 1 })
  end
  return found
end

return metric {
  name = "anr", version = "1.0.0", api = 1,
  summary = "Which apps stopped responding, and what their main threads were doing",
  needs = { "atrace_am" },
  uses = {
    "anr_reports", "slice", "thread_state", "binder",
    "atrace_aidl", "atrace_dalvik", "atrace_input",
  },
  params = {
    top = ranking.TOP, process = filters.PROCESS,
    before = { type = "duration", default = "5s", help = "how far back to follow the main thread" },
  },
  outputs = {
    { "findings", help = "the first ANRs" },
    { "count", unit = "count", better = "lower", help = "times that an app did not respond" },
    { "anrs", help = "the first ones, in order of time" },
    { "main_thread", help = "the time before each of those, by cause" },
  },
  run = function(trace, params)
    local anrs = android.starting_in(trace, reported(trace.whole))
    if #anrs == 0 then require_marks(trace.whole) end
    if params.process then
      -- A process that was killed for its ANR may have no other mention in the trace.
      local named = anrs:where("process_name glob $1", params.process)
      anrs = #named > 0 and named or filters.apply(trace, named, params)
    end
    local shown = ranking.numbered(anrs:top(params.top, "ts"), "anr")
    shown = with_main_threads(trace.whole, shown)
    local spent = main_thread(trace, shown, params.before)
    return {
      findings = notable(trace, shown, spent),
      count = #anrs,
      anrs = shown:select("anr", "ts", "pid", "process_name", "subject"),
      main_thread = ranking.or_nil(spent),
    }
  end,
}
