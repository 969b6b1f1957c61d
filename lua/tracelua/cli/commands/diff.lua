-- traceLua diff: two single runs of a metric side by side.

local analysis = require "tracelua.analysis"
local cuts = require "tracelua.analysis.cuts"
local differences = require "tracelua.results.differences"
local fail = require "tracelua.base.fail"
local inputs = require "tracelua.base.inputs"
local lfs = require "lfs"
local measures = require "tracelua.results.measures"
local names = require "tracelua.base.names"
local saved = require "tracelua.results.saved"
local shape = require "tracelua.base.shape"
local survey = require "tracelua.results.survey"
local units = require "tracelua.base.units"

local FOR_MANY_RUNS =
  { check = true, junit = true, ["min-coverage"] = true, each = true, jobs = true }

local command = {
  summary = "Set two single runs of a metric side by side, the largest change first.",
  usage = { "[OPTIONS] METRIC BASE HEAD" },
  options = {},
  examples = {
    { "traceLua diff hotspots old.data new.data", "which functions took more, or less" },
    { "traceLua diff flamegraph old.data new.data -o diff.html", "a differential flame graph" },
  },
}

for _, option in ipairs(survey.options {}) do
  if not FOR_MANY_RUNS[option] then table.insert(command.options, option) end
end

local OWN_UNIT, HIDDEN = { unit_from = "unit" }, { hidden = true }
local LAYOUT = {
  order = {
    "summary", "base_quality", "head_quality", "measures", "warnings",
    "name", "base", "head", "delta", "change", "unit", "better",
  },
  outputs = {
    measures = {
      columns = {
        name = { is_path = true }, base = OWN_UNIT, head = OWN_UNIT, delta = OWN_UNIT,
        change = { unit = "change" }, unit = HIDDEN, better = HIDDEN,
      },
    },
  },
}

local function run_from_trace(surveyed, path)
  local plan, run = surveyed.plan, nil
  function plan.amend(record, trace) cuts.restore(plan, record, trace) end
  analysis.each(plan, path, function(record) run = record end)
  if run.error then
    local advice = type(run.advice) == "string" and "\n" .. run.advice or ""
    fail.with(run.status, "%s: %s%s", path, run.error, advice)
  end
  local result = run.whole or shape.data(run.result, run.declaration)
  run.flames = differences.flames_in(run.result)
  run.units = shape.own_units(result, surveyed.declaration)
  run.result, run.whole = measures.plain(result, surveyed.declaration), nil
  return run
end

local function run_from_saved(surveyed, path)
  local runs = {}
  saved.each(path, function(place, run, problem)
    if not run then fail.with(fail.TRACE, "%s: %s", place, problem) end
    if run.metric == surveyed.record.metric then runs[#runs + 1] = run end
  end)
  if #runs ~= 1 then
    fail.usage("%s has %s of %s, and diff takes one a side; compare takes many", path,
      units.counted(#runs, "run"), surveyed.record.metric)
  end
  local run = runs[1]
  if run.error then fail.with(fail.INCONCLUSIVE, "%s: its run failed: %s", path, run.error) end
  run.flames = differences.flames_in(run.result)
  return run
end

local function side_of(surveyed, name, path)
  local is_saved = lfs.attributes(path, "mode") == "file" and saved.holds_results(path)
  local run = is_saved and run_from_saved(surveyed, path) or run_from_trace(surveyed, path)
  surveyed.matcher:add(run, path)
  local quality = run.quality
  for _, warning in ipairs(type(quality.warnings) == "table" and quality.warnings or {}) do
    surveyed:warn("%s: %s", name, tostring(warning))
  end
  if run.cut and run.cut[1] then
    surveyed:warn("%s: `top` may have cut rows out of %s; save results with -p top=0", name,
      names.join(run.cut))
  end
  local side = { quality = quality.status, flames = run.flames }
  side.measures = measures.new(surveyed.declaration)
  differences.shorten_paths(run.result, surveyed.declaration)
  side.measures:add(run.result, name, run.units)
  return side
end

local function add_flames(result, base, head)
  for _, side in ipairs { base, head } do
    for key in pairs(side.flames) do
      local before, after = base.flames[key], head.flames[key]
      if before and after and before.title ~= after.title then
        fail.with(fail.INCONCLUSIVE, "the flame graphs are of different things: %s in base, "
          .. "and %s in head", before.title, after.title)
      end
      result[key] = result[key] or differences.flame(before, after)
    end
  end
end

local function summary_of(metric, rows)
  local differing = 0
  for _, row in ipairs(rows) do
    if row.base ~= row.head then differing = differing + 1 end
  end
  return ("%s: a difference in %s of %s; one run a side says nothing of noise")
    :format(metric, units.format(differing), units.counted(#rows, "number"))
end

function command.main(options, words)
  if #words ~= (options.eval and 2 or 3) then
    fail.usage("name a metric and two traces: traceLua diff METRIC BASE HEAD")
  end
  local surveyed <close> = survey.open(options, words)
  local paths, any_folder = inputs.expand(words, options)
  if any_folder then fail.usage("diff takes one trace a side, not a folder; compare takes many") end
  local base, head = side_of(surveyed, "base", paths[1]), side_of(surveyed, "head", paths[2])

  local result = {}
  local rows = differences.rows(base.measures, head.measures, surveyed.declaration)
  add_flames(result, base, head)
  if not (rows[1] or next(result)) then
    fail.with(fail.INCONCLUSIVE, "the results have no numbers to set side by side; a table counts "
      .. "only if it declares a `key`")
  end
  if rows[1] then
    result.measures, result.summary = rows, summary_of(surveyed.record.metric, rows)
  end
  if options.format == "json" or base.quality ~= "complete" or head.quality ~= "complete" then
    result.base_quality, result.head_quality = base.quality, head.quality
  end
  return surveyed:finish(result, LAYOUT)
end

return command
