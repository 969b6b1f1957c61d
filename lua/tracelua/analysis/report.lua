-- Running every metric that has something to say about one trace.
--
-- A report has:
--   overview   a record (see tracelua.analysis) for the whole, without a result
--   facts      what the trace is: a list of { name, value, unit, noun }
--   findings   those of tracelua.run.findings, each with its `metric`, the weightiest first
--   trace      the trace or the window that it is about
--   cores      how many may be used, or nil for all
--   records    of the metrics that ran or failed: { metric, status, error, findings, text }
--   left_out   a list of { metric, reason }

local analysis = require "tracelua.analysis"
local fail = require "tracelua.base.fail"
local forecast = require "tracelua.analysis.forecast"
local names = require "tracelua.base.names"
local parallel = require "tracelua.run.parallel"
local plot = require "tracelua.plot"
local runner = require "tracelua.run.runner"
local scripts = require "tracelua.run.scripts"
local share = require "tracelua.run.share"
local std_findings = require "tracelua.std.findings"
local windows = require "tracelua.analysis.windows"

local report = {}

local ORDER = {
  "findings", "format", "duration", "cpus", "device", "kernel", "activity", "left_out",
  "metric", "reason",
}

local DRAWN = { "sched", "thread_state", "slice", "counter", "sample" } -- by the timeline

local function reason_against(name, declared)
  if name == "summary" then return "the report's opening stands for it" end
  local required = {}
  for _, param in ipairs(names.of(declared.params)) do
    if declared.params[param].required then required[#required + 1] = "-p " .. param end
  end
  return required[1] and "needs " .. names.join(required)
end

-- A plan for a metric, with `reason` if it cannot run unasked, or `error` if it is broken.
local function plan_of(name, options, settings)
  if name == "summary" then -- which would run every metric again, for the findings that we have
    options = setmetatable({ param = { findings = false } }, { __index = options })
  end
  local plan = { script = { name = name }, options = options, settings = settings }
  local function describe(limits)
    local declared, outcome = runner.describe(plan.script, limits)
    return declared or fail.with(fail.SCRIPT, "%s", outcome.error or "it declares no metric")
  end
  local found, declared = pcall(function()
    plan.script = scripts.metric(name)
    if not share.is_packed(name) then return describe(settings) end
    local declared, failure = share.call(share.header_time(settings), settings, describe)
    return declared or fail.with(failure.status, "%s", failure.message)
  end)
  if found then
    plan.declaration, plan.reason = declared, reason_against(name, declared)
  else
    plan.error = tostring(declared)
  end
  plan.name = name
  return plan
end

local function facts_of(trace)
  local metadata, facts = trace.metadata, {}
  local release = metadata.system_release
  local kernel = release and (metadata.system_name or "Linux") .. " " .. release
  for _, fact in ipairs {
    { name = "format", value = trace.format, noun = "trace" },
    { name = "duration", value = metadata.timestamps ~= "none" and trace.dur or nil, unit = "ns" },
    { name = "cpus", value = trace.cpu_count > 0 and trace.cpu_count or nil,
      noun = trace.cpu_count == 1 and "CPU" or "CPUs" },
    { name = "device", value = metadata.android_build_fingerprint },
    { name = "kernel", value = kernel },
  } do
    if fact.value then facts[#facts + 1] = fact end
  end
  return facts
end

local function drop_warnings(record, reported)
  if not record.quality then return end
  local own = {}
  for _, warning in ipairs(record.quality.warnings) do
    if not reported[warning] then own[#own + 1] = warning end
  end
  record.quality.warnings = own
end

local function findings_of(records)
  local list = {}
  for _, record in ipairs(records) do
    for _, finding in ipairs(record.findings or {}) do
      finding.metric = record.metric
      list[#list + 1] = finding
    end
  end
  return std_findings.by_weight(list)
end

local function activity_of(trace)
  if #trace.sched == 0 then return nil end
  local options = { title = "What the CPUs ran", marks = trace.kill, mark_label = "thread_name" }
  return plot.timeline(trace.sched, options)
end

local function overview_of(path, trace, window, seen)
  return {
    metric = "report", trace = path, origin = trace.origin, slice = window.slice,
    window = window.from and { ts = window.from, dur = window.to - window.from },
    quality = seen.quality, is_overview = true,
    declaration = { order = ORDER, outputs = { duration = { unit = "ns" } } },
  }
end

--- The report's overview with a result that says the rest plainly, for a format without an opening.
function report.plain_overview(made)
  local result = { findings = {}, activity = activity_of(made.trace) }
  result.left_out = made.left_out[1] and made.left_out
  for i, finding in ipairs(made.findings) do
    result.findings[i] = finding.metric .. ": " .. finding.text
  end
  for _, fact in ipairs(made.facts) do
    result[fact.name] = fact.value
  end
  made.overview.result = result
  return made.overview
end

local function open(path, options, plans)
  local to_run = {}
  for _, plan in ipairs(plans) do
    if not plan.reason and not plan.error then to_run[#to_run + 1] = plan end
  end
  local wanted = forecast.of(to_run)
  table.move(DRAWN, 1, #DRAWN, #wanted.tables + 1, wanted.tables)
  return analysis.load_with_window(path, options, wanted)
end

-- All that the report keeps of a record, as plain data. Drawing it may give it an error.
local function entry_of(plan, record, reported, draw)
  if record.status == fail.INCONCLUSIVE then
    local reason = record.error:gsub("^%S+ (needs .*), which this trace.*", "%1")
    return { metric = plan.name, reason = reason }
  end
  record.metric = plan.name
  if plan.name == "cpu" and record.result then record.result.timeline = nil end -- in the opening
  drop_warnings(record, reported)
  local text = draw(record)
  return {
    metric = plan.name, status = record.status, error = record.error, text = text,
    findings = not record.error and record.findings or nil,
  }
end

local function plans_of(options)
  local plans, settings = {}, analysis.settings(options)
  for i, name in ipairs(scripts.names()) do
    plans[i] = plan_of(name, options, settings)
  end
  for _, pack in ipairs(scripts.broken()) do
    plans[#plans + 1] = { name = pack.name, script = pack, options = options, error = pack.error }
  end
  return plans
end

-- `reduce(plan, record)` gives plain data, since a pack's metric runs in a process of its own.
local function run(plan, path, trace, window, reduce)
  local function failed(message)
    return reduce(plan, analysis.failure(plan, path, fail.SCRIPT, message))
  end
  if plan.error then return failed(plan.error) end
  if plan.reason then return { metric = plan.name, reason = plan.reason } end
  local settings = plan.settings
  local function work(limits)
    plan.settings = limits
    return reduce(plan, analysis.run(plan, path, trace, window))
  end
  if not share.is_packed(plan.name) then return work(settings) end
  local entry, failure = share.call(share.time(settings), settings, work)
  return entry or failed(failure.message)
end

-- What `run` gives for each plan, in their order.
local function run_all(plans, path, trace, window, reduce)
  local busy, named = {}, {}
  for _, plan in ipairs(plans) do
    if plan.declaration and not plan.reason and not share.is_packed(plan.name) then
      busy[#busy + 1], named[plan.name] = plan.name, plan
    end
  end
  local done = parallel.map(parallel.slowest_first(busy), trace, plans[1].settings.cores, "metrics",
    function(name) return run(named[name], path, trace, window, reduce) end)
  local entries = {}
  for i, plan in ipairs(plans) do
    local answer = named[plan.name] == plan and done[plan.name]
    if not answer then
      entries[i] = run(plan, path, trace, window, reduce)
    elseif answer.failure then
      local failure = answer.failure
      entries[i] = reduce(plan, analysis.failure(plan, path, failure.status, failure.message))
    else
      entries[i] = answer.value
    end
  end
  return entries
end

--- A report's findings on a loaded trace or window, and the { metric, error } of those that failed.
function report.findings(path, trace, options)
  local function reduce(plan, record)
    local has_failed = record.error and record.status ~= fail.INCONCLUSIVE
    return { metric = plan.name, findings = record.findings, error = has_failed and record.error }
  end
  local entries, failures = run_all(plans_of(options), path, trace, {}, reduce), {}
  for _, entry in ipairs(entries) do
    if entry.error then failures[#failures + 1] = entry end
  end
  return findings_of(entries), failures
end

--- The report on a file. `draw(record)` gives a record's text as a spool, perhaps in another
--- process. It does not see the warnings that are the trace's.
function report.make(path, options, draw)
  local plans = plans_of(options)
  local trace, window = open(path, options, plans)
  local made = { facts = facts_of(trace), records = {}, left_out = {} }
  made.trace, made.cores = windows.cut(trace, window), plans[1].settings.cores
  made.overview = overview_of(path, trace, window, made.trace)
  local reported = {}
  for _, warning in ipairs(made.overview.quality.warnings) do
    reported[warning] = true
  end

  local function reduce(plan, record) return entry_of(plan, record, reported, draw) end
  for _, entry in ipairs(run_all(plans, path, trace, window, reduce)) do
    table.insert(entry.reason and made.left_out or made.records, entry)
  end
  made.findings = findings_of(made.records)
  return made
end

return report
