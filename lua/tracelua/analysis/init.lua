-- One script on one trace file, as the command line's options ask: load, window, run, check.
--
-- Each run gives a record, which is what renderers take:
--   metric, version, pack, declaration   the script
--   trace, format, origin                the file's path and format, and where shown times begin
--   window, slice                        { ts, dur } and { name, ts, dur }, if time was restricted
--   result, or error and maybe missing   the latter lists the unmet needs, and `advice` says how
--                                        to record them
--   settings, libraries, cut             what produced a result; see tracelua.analysis.provenance
--   findings                             those of a result; see tracelua.run.findings
--   quality, checks, status              `status` is an exit status

local console = require "tracelua.base.console"
local core = require "tracelua.core"
local extend = require "tracelua.analysis.extend"
local fail = require "tracelua.base.fail"
local forecast = require "tracelua.analysis.forecast"
local params = require "tracelua.script.params"
local provenance = require "tracelua.analysis.provenance"
local reads = require "tracelua.script.reads"
local runner = require "tracelua.run.runner"
local scripts = require "tracelua.run.scripts"
local system = require "tracelua.system"
local windows = require "tracelua.analysis.windows"

local analysis = {}

local WINDOW_KIB = 1024 -- what a used window weighs; the collector sees only its handle

-- Nil stands for one on each core.
local function threads_for(options)
  local asked = math.tointeger(tonumber(os.getenv("TRACELUA_THREADS") or ""))
  if asked and asked >= 1 then return asked end
  return options.threads
end

--- The settings that tracelua.run.runner takes, from the command line's options.
function analysis.settings(options)
  return {
    trust = options.trust,
    timeout = options.timeout,
    max_memory = options.max_memory,
    cores = threads_for(options),
    print = console.say,
  }
end

-- Few runs need the recorders' modules, and loading them would slow the start of all.
local function advice_of(...) return require("tracelua.record.advice").of(...) end

--- The declaration of the metric that `name` means on the command line. Raises if there is none.
function analysis.declaration(name, options)
  local script = scripts.find(name)
  local declared, outcome = runner.describe(script, analysis.settings(options))
  if declared then return declared end
  if outcome.error then fail.with(fail.SCRIPT, "%s", outcome.error) end
  fail.usage("%s is a plain script: it declares no metric", name)
end

--- Raises if the options that restrict time contradict each other.
function analysis.check_window(options)
  if options.during and options.each then
    fail.usage("--during and --each do not go together")
  elseif options.to and options.to <= (options.from or 0) then
    fail.usage("--to must be later than %s", options.from and "--from" or "the trace's start")
  end
end

--- What to do with each trace: { script, with, options, settings, declaration }. Raises if the
--- window, the parameters or the checks are wrong, so that no trace is loaded in vain.
--- The caller may add `amend(record, trace)`, which gets each result while its trace is at hand.
function analysis.plan(script, options, settings)
  analysis.check_window(options)
  settings = settings or analysis.settings(options)
  local plan = { script = script, options = options, settings = settings }
  plan.with = extend.scripts(options)
  local declared, outcome, prepared = runner.prepare(script, plan.settings)
  if declared then
    local values, problem = params.bind(declared, options.param or {})
    if not values then fail.usage("%s", problem) end
  elseif outcome.stopped then
    plan.error = outcome.error
  end
  if options.check then require("tracelua.analysis.checks").validate(options.check) end
  plan.declaration, plan.prepared = declared, prepared
  return plan
end

--- Loads a trace as the options ask, showing progress, and adds the rows of --with. Else nil, the
--- reason and an exit status. `wanted` is a forecast of what will be read.
function analysis.load(path, options, wanted)
  local with = extend.scripts(options)
  local progress = console.progress()
  local trace, problem, cause = core.load(path, {
    strict = options.strict,
    absolute = options.absolute,
    symfs = options.symfs,
    kallsyms = options.kallsyms,
    recorded = options.recorded,
    machine = options.machine,
    wanted = wanted.tables,
    events = wanted.events,
    horizon = wanted.horizon,
    threads = threads_for(options),
    progress = progress and function(share) progress(share, path) end,
  })
  console.clear()
  if trace then return extend.apply(with, trace, analysis.settings(options)) end
  return nil, problem, fail.status_of(cause)
end

--- The same for a command that reads one trace: gives it, and the first window that the options
--- select. Raises if it cannot be loaded, or if they select none.
function analysis.load_with_window(path, options, wanted)
  local trace, problem, status = analysis.load(path, options, wanted)
  if not trace then fail.with(status, "%s: %s", path, problem) end
  local selected, reason = windows.select(trace, options)
  if not selected then fail.with(fail.INCONCLUSIVE, "inconclusive: %s", reason) end
  return trace, selected[1]
end

--- A record of the plan for a file, with no outcome yet.
function analysis.record(plan, path)
  local script, declared = plan.script, plan.declaration or {}
  return {
    metric = declared.name or script.name,
    version = declared.version,
    pack = script.pack,
    declaration = plan.declaration,
    trace = path,
  }
end

--- A record that has an error in place of its result.
function analysis.failure(plan, path, status, message)
  local record = analysis.record(plan, path)
  record.status, record.error = status, message
  return record
end

local function quality_of(outcome)
  local measured = outcome.reads:quality()
  local warnings = table.move(measured.warnings, 1, #measured.warnings, 1, {})
  table.move(outcome.warnings, 1, #outcome.warnings, #warnings + 1, warnings)
  local status = outcome.missing and "missing" or measured.status
  return { status = status, coverage = measured.coverage, warnings = warnings }
end

-- A script can forge a plot, and a renderer must not find that out halfway through its output.
local function check_plots(value)
  if type(value) ~= "table" then return end
  if type(value._plot) == "string" then return require("tracelua.plot.figure").checked(value) end
  for _, item in pairs(value) do
    check_plots(item)
  end
end

local function run_in(plan, path, trace, window)
  local record, options = analysis.record(plan, path), plan.options
  record.origin, record.format, record.slice = trace.origin, trace.format, window.slice
  if window.from then
    trace = trace:window(window.from, window.to)
    record.window = { ts = window.from, dur = window.to - window.from }
  end
  local prepared = plan.prepared
  plan.current, plan.prepared = record, nil
  local outcome = runner.run(plan.script, trace, options.param, plan.settings, prepared)
  if window.slice then outcome.reads:count("slice") end
  local declared = outcome.declaration
  if declared then record.metric, record.version = declared.name, declared.version end
  if not declared and plan.script.source:find(":events", 1, true) then
    local warnings = require("tracelua.script.hints").events(plan.script.source, trace)
    table.move(warnings, 1, #warnings, #outcome.warnings + 1, outcome.warnings)
  end
  record.declaration, record.quality = declared, quality_of(outcome)
  record.status, record.result, record.findings = outcome.status, outcome.result, outcome.findings
  record.error, record.missing = outcome.error, outcome.missing
  record.advice = outcome.missing and advice_of(outcome.missing, trace, declared)
  local is_valid, problem = pcall(check_plots, record.result)
  if not is_valid then
    record.result = nil
    record.status, record.error = fail.explain(problem)
  end
  if not record.error then provenance.add(record, plan, outcome.loaded) end
  if not record.error and plan.amend then plan.amend(record, trace) end
  if not record.error and (options.check or options.min_coverage) then
    require("tracelua.analysis.checks").judge(record, options.check or {}, options.min_coverage)
  end
  return record
end

-- Tables are built on first use, so the file can still fail after it was loaded.
local function guarded(plan, path, step, ...)
  local ran, value = fail.try(step, plan, path, ...)
  if ran then return value end
  if not fail.is_native(value) then error(value, 0) end
  return analysis.failure(plan, path, fail.explain(value))
end

--- The record of the plan on a loaded trace, within a window that windows.select gave.
function analysis.run(plan, path, trace, window)
  return guarded(plan, path, run_in, trace, window)
end

-- The windows to run in, or a record that says why there are none.
local function find_windows(plan, path, trace)
  local selected, reason, missing = windows.select(trace, plan.options)
  if selected then return selected end
  local record = analysis.failure(plan, path, fail.INCONCLUSIVE, reason)
  record.missing, record.advice = missing, missing and advice_of(missing, trace)
  local searched = reads.new(trace)
  if plan.options.during or plan.options.each then searched:count("slice") end
  record.quality = quality_of { reads = searched, missing = missing, warnings = {} }
  return record
end

--- Runs the plan on a file, and calls `take` with each record: one, or with --each one a slice.
function analysis.each(plan, path, take)
  if plan.error then return take(analysis.failure(plan, path, fail.SCRIPT, plan.error)) end
  local trace, problem, status = analysis.load(path, plan.options, forecast.of { plan })
  if not trace then return take(analysis.failure(plan, path, status, problem)) end

  local selected = guarded(plan, path, find_windows, trace)
  if selected.error then return take(selected) end
  for i, window in ipairs(selected) do
    if i > 1 then collectgarbage("step", WINDOW_KIB) end
    take(analysis.run(plan, path, trace, window))
  end
end

--- Runs the plan on many files, each in a process of its own. There `reduce(record)` turns each
--- record into plain Lua data; here `take(data)` gets them all, in the order of `paths`. A process
--- that dies gives one record, with an error.
function analysis.map(plan, paths, reduce, take)
  local batch = require "tracelua.base.batch"
  local jobs = math.min(plan.options.jobs or batch.default_jobs(paths), #paths)
  -- -j is all the cores that may be used, so the traces share them.
  local cores = plan.options.jobs or system.cores()
  plan.options.threads = math.max(cores // jobs, 1)
  plan.settings.cores = threads_for(plan.options)
  local function work(path)
    local list = {}
    system.renew_heap()
    analysis.each(plan, path, function(record) list[#list + 1] = reduce(record) end)
    return list
  end
  batch.map(paths, jobs, work, function(path, list, failure)
    list = list or { reduce(analysis.failure(plan, path, failure.status, failure.message)) }
    for _, data in ipairs(list) do
      take(data)
    end
  end)
end

return analysis
