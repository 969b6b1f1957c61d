-- What `rollup` and `compare` share: gathering a metric's runs from traces and saved lines, leaving
-- out those that cannot be trusted, and showing the outcome.

local analysis = require "tracelua.analysis"
local checks = require "tracelua.analysis.checks"
local cuts = require "tracelua.analysis.cuts"
local duplicates = require "tracelua.results.duplicates"
local fail = require "tracelua.base.fail"
local inputs = require "tracelua.base.inputs"
local lfs = require "lfs"
local matching = require "tracelua.results.matching"
local measures = require "tracelua.results.measures"
local names = require "tracelua.base.names"
local run_warnings = require "tracelua.results.warnings"
local saved = require "tracelua.results.saved"
local scripts = require "tracelua.run.scripts"
local session = require "tracelua.analysis.session"
local system = require "tracelua.system"
local traces = require "tracelua.results.traces"
local units = require "tracelua.base.units"

local survey = {}

-- The options that change how a trace is analysed, which a line of release 0.1.0 does not record.
local FOR_TRACES = { "param", "from", "to", "during", "each", "with" }

--- A command's `own` options, then those that both commands take.
function survey.options(own)
  local shared = {
    "check", "junit", "min-coverage",
    { name = "mix-versions",
      help = "accept results from different versions of the metric or a pack" },
    "format", "output", "table", "eval", "param", "from", "to", "during", "each", "with", "strict",
    "symfs", "recorded", "machine", "kallsyms", "trust", "timeout", "max-memory", "jobs",
  }
  return table.move(shared, 1, #shared, #own + 1, own)
end

local Survey = {}
Survey.__index = Survey

--- Takes the metric from `words`, and opens the output; to be held in a <close> variable.
function survey.open(options, words)
  local is_file = options.eval ~= nil or lfs.attributes(words[1] or "", "mode") == "file"
  local script = options.eval and scripts.inline(options.eval)
    or scripts.find(table.remove(words, 1) or fail.usage("name a metric; --help shows how"))
  local plan = analysis.plan(script, options)
  -- The checks are of the whole, and not of each trace.
  plan.options = setmetatable({ check = false, min_coverage = false }, { __index = options })
  local self = { options = options, plan = plan, left_out = {}, warnings = {} }
  self.matcher = matching.new(plan, is_file, function(...) self:warn(...) end)
  self.run_warnings = run_warnings.new()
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

local function name_of(run, place)
  local slice, trace = run.slice, run.trace or place
  if type(slice) ~= "table" or not math.type(slice.ts) then return trace end
  return ("%s, %s at ts %s"):format(trace, slice.name, slice.ts)
end

local function top_of(self, run)
  if not cuts.has_top(self.plan.declaration) then return false end
  return run.settings and run.settings.params and run.settings.params.top or false
end

local function take(self, side, run, place)
  local name = name_of(run, place)
  local reason = run.error or checks.why_inconclusive(run.quality, self.options.min_coverage)
  if not reason then self.matcher:add(run, place or name) end
  if not side.seen:add(run, top_of(self, run)) then
    side.repeats = side.repeats + 1
    return
  end
  if reason then return leave_out(self, side, name, reason) end
  if run.quality.status ~= "complete" then side.incomplete = side.incomplete + 1 end
  if run.slice and run.trace == side.last_trace then side.shares_traces = true end
  side.runs, side.last_trace = side.runs + 1, run.trace
  side.measures:add(run.result, name, run.units, run.cut)
  self.run_warnings:add(run.quality.warnings)
end

local function take_saved(self, side, path)
  local lacks_settings = false
  collectgarbage("generational") -- each line is garbage at once
  saved.each(path, function(place, run, problem)
    if not run then return leave_out(self, side, place, problem) end
    if run.metric ~= self.record.metric then
      return self:warn("%s has results of %s, which are passed over", path, run.metric)
    end
    if not (run.settings or run.error) then lacks_settings = true end
    take(self, side, run, place)
  end)
  if not lacks_settings then return end
  for _, name in ipairs(FOR_TRACES) do
    if self.options[name] then self:warn("--%s does not apply to saved results", name) end
  end
end

-- A folder's files leave out the output, so a mistake would drop saved runs and then replace them.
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
  if side.repeats > 0 then
    self:warn("%s ignored%s: a run or file that is given again counts once",
      units.counted(side.repeats, "repeat"), name and " in " .. name or "")
  end
  local hidden = side.measures:count_cut()
  if hidden > 0 then
    self:warn("`top` may have cut %s out of some runs%s; save results with -p top=0, or give the "
      .. "traces", units.counted(hidden, "number"), name and " of " .. name or "")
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
  refuse_saved_output(words, self.options.output)
  local paths, repeats = duplicates.distinct_files((inputs.expand(words, self.options)))
  side.seen, side.repeats = duplicates.new(), repeats
  local trace_paths, saved_paths = {}, {}
  for _, path in ipairs(paths) do
    table.insert(saved.holds_results(path) and saved_paths or trace_paths, path)
  end
  -- Traces come first, so that a run which is also saved counts with its whole tables.
  if trace_paths[1] then
    trace_paths = inputs.open_archives(trace_paths)
    traces.each(self.plan, self.declaration, trace_paths, function(run) take(self, side, run) end)
  end
  for _, path in ipairs(saved_paths) do
    take_saved(self, side, path)
  end
  judge_side(self, side)
  return side
end

function Survey:check(text, status, detail) checks.add(self.record, text, status, detail) end

local function settle_version(self)
  local versions, record = names.of(self.matcher.versions), self.record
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
  for _, sentence in ipairs(self.run_warnings:sentences()) do
    self:warn("%s", sentence)
  end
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
