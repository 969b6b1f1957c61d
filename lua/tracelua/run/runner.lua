-- Running one script on one trace, in a box of its own.
--
-- `settings` may have trust, timeout (ns), max_memory (bytes), cores, print (a function that takes
-- each printed line) and exit_texts (a function from a message to the text for stdout and for
-- stderr, should a script that will not stop make the process end).

local boxes = require "tracelua.script.boxes"
local core = require "tracelua.core"
local declaration = require "tracelua.script.declaration"
local fail = require "tracelua.base.fail"
local findings = require "tracelua.run.findings"
local params = require "tracelua.script.params"
local reads = require "tracelua.script.reads"
local scripts = require "tracelua.run.scripts"
local share = require "tracelua.run.share"

local runner = {}

local MOST_WARNINGS, LONGEST_WARNING = 100, 2000

-- What a script may ask of the host. Each takes the run, then values that are not to be trusted.
local services = {}

function services.print(run, line)
  if run.muted or not run.settings.print then return end
  local printed, problem = pcall(run.settings.print, line)
  if not printed then boxes.abort(problem) end -- or the script could catch it, and print on
end

-- The script and each metric that it calls have a quota each, so that none crowds out another's.
local function add_warning(run, source, text)
  local count = run.warning_counts[source] or 0
  text = text:sub(1, LONGEST_WARNING)
  if run.warned[text] or count == MOST_WARNINGS then return end
  run.warnings[#run.warnings + 1], run.warned[text] = text, true
  run.warning_counts[source] = count + 1
end

function services.warn(run, text) add_warning(run, run, text) end

function services.module(run, name)
  local module = scripts.module(name)
  if module and module.pack then run.loaded[name] = module end
  if module then return module.source, module.chunk end
end

local function run_nested(run, name, trace, given, brief)
  if type(name) ~= "string" or core.type(trace) ~= "trace" or type(given or {}) ~= "table" then
    fail.usage("tracelua.run takes a metric's name, a trace and a table of parameters")
  end
  local script = run.trusted and scripts.find(name) or scripts.metric(name)
  local asked = setmetatable({ brief = brief }, { __index = script })
  local outcome = runner.run(asked, trace, given, run.settings)
  if script.pack then run.loaded[script.pack.name .. "/" .. script.name] = script end
  for loaded_name, loaded in pairs(outcome.loaded) do
    run.loaded[loaded_name] = loaded
  end
  return outcome
end

local function run_included(run, name, ...)
  run.reads:gather()
  local outcome = run_nested(run, name, ...)
  run.reads:include(outcome.reads)
  for _, warning in ipairs(outcome.warnings) do
    add_warning(run, name, warning)
  end
  if outcome.status == fail.TRACE then run.unreadable = outcome end
  return outcome
end

function services.run(run, name, trace, given)
  local outcome = run_included(run, name, trace, given)
  return {
    result = outcome.result,
    error = outcome.error,
    inconclusive = outcome.status == fail.INCONCLUSIVE,
    missing = outcome.missing,
  }
end

local function findings_of(run, name, trace)
  local outcome = run_included(run, name, trace, nil, true)
  return { error = outcome.error, found = outcome.findings }
end

-- The record of a run, whose `warnings` fill as it goes.
local function new_run(trusted, trace, settings)
  return {
    trusted = trusted,
    settings = settings,
    warnings = {},
    warned = {},
    warning_counts = {},
    loaded = {},
    reads = reads.new(trace),
  }
end

-- For another process, from which what the metric adds to a run has to come back.
local function findings_to_send(outer, settings, name, trace)
  local run = new_run(outer.trusted, outer.reads.trace, settings)
  local answer = findings_of(run, name, trace)
  answer.warnings, answer.loaded = run.warnings, run.loaded
  answer.counted, answer.read = run.reads.counted, run.reads.names
  answer.unreadable = run.unreadable and run.unreadable.error
  return answer
end

local function findings_received(run, name, answer, failure)
  if not answer then return { error = failure.message } end
  for _, warning in ipairs(answer.warnings) do
    add_warning(run, name, warning)
  end
  for loaded_name, loaded in pairs(answer.loaded) do
    run.loaded[loaded_name] = loaded
  end
  for counted in pairs(answer.counted) do
    run.reads:count(counted)
  end
  for _, read in ipairs(answer.read) do
    run.reads:add(read)
  end
  if answer.unreadable then run.unreadable = { status = fail.TRACE, error = answer.unreadable } end
  return { error = answer.error, found = answer.found }
end

local function findings_of_packed(run, name, trace)
  local function work(settings) return findings_to_send(run, settings, name, trace) end
  return findings_received(run, name, share.call(share.time(run.settings), run.settings, work))
end

-- Answers with a list that has { found } or { error } for each name.
function services.findings(run, names, trace)
  local is_valid, built_in = type(names) == "table" and core.type(trace) == "trace", {}
  for _, name in ipairs(is_valid and names or {}) do
    is_valid = is_valid and type(name) == "string"
    if is_valid and not share.is_packed(name) then table.insert(built_in, name) end
  end
  if not is_valid then
    fail.usage("tracelua.findings takes a metric's name, or a list of names, and a trace")
  end
  run.reads:gather()
  local parallel = require "tracelua.run.parallel"
  local done = parallel.map(parallel.slowest_first(built_in), trace, run.settings.cores, "metrics",
    function(name) return findings_to_send(run, run.settings, name, trace) end)
  local answers = {}
  for i, name in ipairs(names) do
    if done[name] then
      answers[i] = findings_received(run, name, done[name].value, done[name].failure)
    elseif share.is_packed(name) then
      answers[i] = findings_of_packed(run, name, trace)
    else
      answers[i] = findings_of(run, name, trace)
    end
  end
  return answers
end

function services.metrics(run, trace)
  run.reads:gather()
  local catalogue = runner.catalogue(trace, run.settings)
  run.reads:skip()
  return catalogue
end

--- A box for a script, and the record of its run.
--- `options` are further ones for sandbox.new. The caller may give the record more `services`.
function runner.open(trusted, trace, settings, options)
  local run = new_run(trusted, trace, settings)
  local function answer(served, ...)
    if served then return ... end
    local _, message = fail.explain(...)
    error(message, 0)
  end
  options = options or {}
  options.trusted, options.trace = trusted, trace
  options.serve = function(name, ...)
    return answer(pcall(services[name] or run.services[name], run, ...))
  end
  return boxes.open(settings, options), run
end

local function is_trusted(script, settings) return script.own or settings.trust or false end

local function start(box, script, trace, given, settings)
  local sent = {
    source = script.source,
    chunk = script.chunk,
    expression = script.expression,
    trusted = is_trusted(script, settings),
    trust_modules = settings.trust,
  }
  local outcome = boxes.call(box, settings, "tracelua.guest", "start", sent, trace, given)
  if not outcome.declared then return outcome end
  local declared, problem = declaration.check(outcome.declared)
  if declared then return { declaration = declared } end
  return { status = fail.SCRIPT, error = outcome.position .. problem }
end

local function declared_in(box, script, settings)
  local outcome = start(box, script, nil, {}, settings)
  if outcome.declaration then return outcome.declaration end
  return nil, outcome
end

--- What a metric declares, found by running its top level without a trace. Else nil, and the
--- outcome of that run: a plain script gives one too.
function runner.describe(script, settings)
  if not script.built_in and not script.source:find("metric%s*[{(]") then return nil, {} end
  local box <close>, run = runner.open(is_trusted(script, settings), nil, settings)
  run.muted = true
  return declared_in(box, script, settings)
end

--- As runner.describe. The top level of a built-in metric is the same with any trace, so its box is
--- kept as a third result, with which one runner.run under the same settings can go on.
function runner.prepare(script, settings)
  if not script.built_in then return runner.describe(script, settings) end
  local options = {}
  local box, run = runner.open(is_trusted(script, settings), nil, settings, options)
  local outcome = start(box, script, nil, {}, settings)
  if not outcome.declaration then
    box:close()
    return nil, outcome
  end
  local prepared = { box = box, run = run, options = options, outcome = outcome }
  return outcome.declaration, outcome, prepared
end

-- The box and the record of a run, as runner.open gives them.
local function open_or_resume(script, trace, settings, prepared)
  if not prepared then return runner.open(is_trusted(script, settings), trace, settings) end
  prepared.options.trace, prepared.run.reads = trace, reads.new(trace)
  boxes.set_exit_texts(settings, prepared.options)
  return prepared.box, prepared.run
end

local function run_metric(box, declared, trace, given, settings, brief)
  local values, problem = params.bind(declared, given)
  if not values then return { status = fail.USAGE, error = problem } end
  local unmet = declaration.unmet(declared, trace)
  if unmet[1] then
    local message = "%s needs %s, which this trace did not record"
    return {
      status = fail.INCONCLUSIVE,
      error = message:format(declared.name, declaration.say_needs(unmet)),
      missing = unmet,
    }
  end
  return boxes.call(box, settings, "tracelua.guest", "run", trace, values, declared.params, brief)
end

--- Runs a script with the parameters `given`, as values or as text. The outcome has `status`,
--- `warnings`, a metric's `declaration`, and either `result` or `error`; with `missing`, the needs
--- that were not met. `loaded` has the modules and metrics of packs that it used, by name, and
--- `findings` are as tracelua.run.findings gives them, and
--- `reads` has what it read of the trace (see tracelua.script.reads).
function runner.run(script, trace, given, settings, prepared)
  given, settings = given or {}, settings or {}
  local box <close>, run = open_or_resume(script, trace, settings, prepared)
  run.reads:skip()
  local outcome = prepared and prepared.outcome
    or start(box, script, trace, params.guess(given), settings)
  local declared = outcome.declaration
  if declared then run.reads:declare(declared) end
  if declared then outcome = run_metric(box, declared, trace, given, settings, script.brief) end
  run.reads:gather()
  outcome = run.unreadable or outcome
  outcome.findings = findings.of(outcome, trace)
  run.reads:skip()
  outcome.reads = run.reads
  outcome.declaration, outcome.warnings = declared, run.warnings
  outcome.loaded = run.loaded
  return outcome
end

local function for_headers(settings)
  return setmetatable({ timeout = share.header_time(settings) }, { __index = settings })
end

local function entry_of(name, trace, describe)
  local found, declared, outcome = pcall(function() return describe(scripts.metric(name)) end)
  if not found then return { name = name, error = tostring(declared) } end
  if not declared then return { name = name, error = outcome.error or "it declares no metric" } end
  local entry = { name = name, version = declared.version, summary = declared.summary }
  entry.needs = declaration.say_needs(declared.needs)
  local unmet = trace and declaration.unmet(declared, trace)
  if unmet then entry.available = not unmet[1] end
  if unmet and unmet[1] then entry.missing = declaration.say_needs(unmet) end
  return entry
end

--- A metric as { name, version, summary, needs } or { name, error }. Given a trace, it also has
--- `available`, and if that is false `missing`: the unmet needs in words.
function runner.entry(name, trace, settings)
  local brief = for_headers(settings)
  return entry_of(name, trace, function(script) return runner.describe(script, brief) end)
end

--- The entry of every metric, and one with an error for each pack that is refused.
function runner.catalogue(trace, settings)
  local list, brief = {}, for_headers(settings)
  -- The built-in metrics share one box, and so load their modules once.
  local box <close> = runner.open(settings.trust or false, nil, brief)
  local function describe(script) return declared_in(box, script, brief) end
  for i, name in ipairs(scripts.names()) do
    local function ask(limits) return runner.entry(name, trace, limits) end
    if share.is_packed(name) then
      local entry, failure = share.call(share.header_time(settings), settings, ask)
      list[i] = entry or { name = name, error = failure.message }
    else
      list[i] = entry_of(name, trace, describe)
    end
  end
  local broken = scripts.broken()
  return table.move(broken, 1, #broken, #list + 1, list)
end

--- tracelua.run for code outside any box, such as a spec: the result, or an error.
function runner.result(name, trace, given)
  local run = { trusted = true, settings = { print = print }, loaded = {} }
  local outcome = run_nested(run, name, trace, given)
  if outcome.error then error(outcome.error, 2) end
  return outcome.result, outcome.warnings
end

return runner
