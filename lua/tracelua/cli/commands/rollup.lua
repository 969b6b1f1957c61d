-- traceLua rollup: the spread of each number of a metric over many runs.

local conditions = require "tracelua.results.conditions"
local core = require "tracelua.core"
local fail = require "tracelua.base.fail"
local measures = require "tracelua.results.measures"
local statistics = require "tracelua.results.statistics"
local survey = require "tracelua.results.survey"
local units = require "tracelua.base.units"

local command = {
  summary = "Sum up a metric over many traces or saved results.",
  usage = { "[OPTIONS] METRIC PATH...   traces, folders, or files that -f json wrote" },
  options = survey.options {
    { name = "min-runs", value = "N", type = "integer", min = 1, default = "1",
      help = "fewer usable runs are inconclusive" },
  },
  examples = {
    { "traceLua rollup cpu traces/", "n, min, median, p95, max and the worst trace" },
    { "traceLua rollup oom results.jsonl --check 'count.max == 0'", "fail if anything was killed" },
  },
}

local OWN_UNIT, HIDDEN = { unit_from = "unit" }, { hidden = true }
local LAYOUT = {
  order = {
    "summary", "runs", "checks", "measures", "left_out", "warnings",
    "name", "n", "cut", "min", "median", "p95", "max", "worst", "unit", "better",
    "check", "verdict", "detail", "trace", "reason",
  },
  outputs = {
    measures = {
      columns = {
        min = OWN_UNIT, median = OWN_UNIT, p95 = OWN_UNIT, max = OWN_UNIT,
        name = { is_path = true }, unit = HIDDEN, better = HIDDEN,
      },
    },
  },
}

local function row_of(measure, hidden_runs)
  local samples = measure.samples
  return {
    name = measure.name,
    n = #samples,
    cut = hidden_runs > 0 and hidden_runs or nil,
    min = samples:rank(1),
    median = statistics.percentile(samples, 50),
    p95 = statistics.percentile(samples, 95),
    max = samples:rank(#samples),
    worst = measure.worst,
    unit = measure.unit or core.null,
    better = measure.better or core.null,
  }
end

function command.main(options, words)
  local surveyed <close> = survey.open(options, words)
  if not words[1] then fail.usage("name traces, folders or saved results after the metric") end
  local side, rows = surveyed:gather(words), {}
  table.sort(side.measures, measures.order(surveyed.declaration))
  for i, measure in ipairs(side.measures) do
    rows[i] = row_of(measure, side.measures:hidden_runs(measure))
  end
  local result = { runs = side.runs, measures = rows }
  result.summary = ("%s over %s; %s left out"):format(surveyed.record.metric,
    units.counted(side.runs, "run"), units.counted(#surveyed.left_out, "run"))
  conditions.judge(surveyed, result)
  return surveyed:finish(result, LAYOUT)
end

return command
