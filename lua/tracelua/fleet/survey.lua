-- What `rollup` and `compare` share: gathering a metric's runs from traces and saved lines, leaving
-- out those that cannot be trusted, and showing the outcome.

local analysis = require "tracelua.analysis"
local checks = require "tracelua.checks"
local fail = require "tracelua.fail"
local inputs = require "tracelua.inputs"
local measures = require "tracelua.fleet.measures"
local names = require "tracelua.names"
local saved = require "tracelua.fleet.saved"
local scripts = require "tracelua.scripts"
local session = require "tracelua.session"
local shape = require "tracelua.shape"
local system = require "tracelua.system"
local units = require "tracelua.units"

local survey = {}

-- The options that change how a trace is analysed, and so can do nothing for a saved line.
local FOR_TRACES = { "param", "from", "to", "during", "each" }

--- A command's `own` options, then those that both commands take.
function survey.options(own)
  local shared = {
    "check", "junit", "min-coverage",
    { name = "mix-versions", help = "accept results from different versions of the metric" },
    "format", "output", "eval", "param", "from", "to", "during", "each", "strict", "symfs",
    "kallsyms", "trust", "timeout", "max-memory", "jobs",
  }
  return table.move(shared, 1, #shared, #own + 1, own)
end

local Survey = {}
Survey.__index = Survey

--- Takes the metric from `words`, and opens the output; to be held in a <close> variable.
function survey.open(options, words)
  local script = options.eval and scripts.inline(options.eval)
    or scripts.find(table.remove(words, 1) or fail.usage("name a metric; --help shows how"))
  local plan = analysis.plan(script, options)
  -- The checks are of the whole, and not of each trace.
  plan.options = setmetatable({ check = false, min_coverage = false }, { __index = options })
  local self = { options = options, plan = plan, left_out = {}, versions = {}, warnings = {} }
  self.declaration = plan.declaration or { outputs = {}, order = {} }
  self.record = analysis.record(plan)
  self.record.status, self.shown = fail.DONE, session.open(options)
  return setmetatable(self, Survey)
end

function Survey:__close()
  local _ <close> = self.shown
end

--- Says something once, on the console and in the result.
function Survey:warn(...)
  local text = string.format(...)
  if not self.warnings[text] then self.warnings[#self.warnings + 1] = text end
  self.warnings[text] = true
end

local function leave_out(self, side, trace, reason)
  table.insert(self.left_out, { side = side.name, trace = trace, reason = reason })
end

local function check_version(self, run, name)
  local version = run.version or "none"
  if self.versions[version] then return end
  self.versions[version] = name
  local all = names.of(self.versions)
  if #all == 1 or self.options.mix_versions then return end
  for i, each in ipairs(all) do
    all[i] = ("%s (%s)"):format(each, self.versions[each])
  end
  fail.usage("the results are from different versions of %s: %s. Analyse the traces again, or "
    .. "accept that with --mix-versions", run.metric, names.join(all))
end

local function name_of(run, place)
  local slice, trace = run.slice, run.trace or place
  if type(slice) ~= "table" or not math.type(slice.ts) then return trace end
  return ("%s, %s at ts %s"):format(trace, slice.name, slice.ts)
end

local function take(self, side, run, place)
  local name = name_of(run, place)
  local doubt = run.error or checks.doubt(run.quality, self.options.min_coverage)
  if doubt then return leave_out(self, side, name, doubt) end
  check_version(self, run, place or name)
  if run.quality.status ~= "complete" then side.incomplete = side.incomplete + 1 end
  if run.slice and run.trace == side.last_trace then side.shares_traces = true end
  side.runs, side.last_trace = side.runs + 1, run.trace
  side.measures:add(run.result, name, run.units)
end

local function take_saved(self, side, path, analysed)
  collectgarbage("generational") -- each line is garbage at once
  saved.each(path, function(place, run, problem)
    if not run then return leave_out(self, side, place, problem) end
    if run.metric ~= self.record.metric then
      self:warn("%s has results of %s, which are passed over", path, run.metric)
    elseif analysed[run.trace] then
      self:warn("%s has results of traces that were given too; each counts once", path)
    else
      take(self, side, run, place)
    end
  end)
  for _, name in ipairs(FOR_TRACES) do
    if self.options[name] then self:warn("--%s does not apply to saved results", name) end
  end
end

local function take_traces(self, side, paths)
  local function reduce(record)
    local run = { metric = record.metric, version = record.version, trace = record.trace }
    run.slice, run.error, run.quality = record.slice, record.error, record.quality
    run.result = measures.plain(shape.data(record.result, self.declaration), self.declaration)
    run.units = shape.own_units(record.result, self.declaration)
    return run
  end
  analysis.map(self.plan, paths, reduce, function(run) take(self, side, run) end)
end

-- A folder's files leave out the output, so a slip would drop saved runs and then replace them.
local function refuse_saved_output(words, output)
  if not (output and saved.starts_with_run(output)) then return end
  for _, path in ipairs((inputs.expand(words, {}))) do
    if system.real_path(path) == system.real_path(output) then
      fail.usage("%s holds saved results and is an input, so it cannot be the output too", output)
    end
  end
end

local function judge_side(self, side)
  local least, name = self.options.min_runs, side.name
  if side.incomplete > 0 then
    self:warn("--min-coverage let in %s with lost data%s", units.counted(side.incomplete, "run"),
      name and " to " .. name or "")
  end
  if side.runs > 0 and not side.measures[1] then
    self:warn("the results have no numbers to cover; a table counts only if it declares a `key`")
  end
  if side.runs < least then
    self:check(("%sruns >= %d"):format(name and name .. " " or "", least), fail.INCONCLUSIVE,
      units.counted(side.runs, "usable run") .. "; --min-runs sets the least")
  end
end

--- The runs that `words` name, as { name, runs, measures }, where `runs` counts the usable ones.
function Survey:gather(words, name)
  local side = { name = name, runs = 0, incomplete = 0, measures = measures.new(self.declaration) }
  local traces, files, analysed = {}, {}, {}
  refuse_saved_output(words, self.options.output)
  for _, path in ipairs((inputs.expand(words, self.options))) do
    local is_saved = saved.holds_results(path)
    table.insert(is_saved and files or traces, path)
    analysed[path] = not is_saved
  end
  if traces[1] then take_traces(self, side, traces) end
  for _, path in ipairs(files) do
    take_saved(self, side, path, analysed)
  end
  judge_side(self, side)
  return side
end

function Survey:check(text, status, detail) checks.add(self.record, text, status, detail) end

local function settle_version(self)
  local versions, record = names.of(self.versions), self.record
  if versions[2] then
    self:warn("versions %s of %s are mixed", names.join(versions), record.metric)
  elseif versions[1] and versions[1] ~= (record.version or "none") then
    self:warn("the results are from version %s of %s, which is now %s", versions[1], record.metric,
      record.version or "without one")
  end
  if versions[1] then record.version = not versions[2] and versions[1] or nil end
  if record.version == "none" then record.version = nil end
end

--- Shows the result with what was left out, the warnings and the checks, and gives the exit status.
--- `layout` is the result's `order` and `outputs`.
function Survey:finish(result, layout)
  local record, first, is_json = self.record, self.left_out[1], self.options.format == "json"
  settle_version(self)
  local warnings = table.move(self.warnings, 1, #self.warnings, 1, {})
  result.left_out = (first or is_json) and self.left_out or nil
  result.warnings = (warnings[1] or is_json) and warnings or nil
  result.checks = not self.shown.format.shows_checks and record.checks or nil
  record.result, record.declaration = result, layout

  local digest = self.shown:render(record)
  digest.warnings = warnings
  if first then
    table.insert(warnings, ("left out %s%s: %s"):format(first.trace,
      self.left_out[2] and (" and %s more, which the result names; the first")
        :format(units.format(#self.left_out - 1)) or "", first.reason))
  end
  self.shown:tell(digest)
  return self.shown:finish()
end

return survey
