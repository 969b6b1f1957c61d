-- traceLua compare: whether a metric got worse from one set of runs to another.

local changes = require "tracelua.results.changes"
local conditions = require "tracelua.results.conditions"
local fail = require "tracelua.base.fail"
local gates = require "tracelua.results.gates"
local survey = require "tracelua.results.survey"
local units = require "tracelua.base.units"

local command = {
  summary = "Say whether a metric got worse between two sets of traces, and gate a build on it.",
  usage = { "[OPTIONS] METRIC --base PATH... --head PATH..." },
  options = survey.options {
    { name = "base", value = "PATH", many = "words",
      help = "the runs before the change: traces, folders, or files that -f json wrote" },
    { name = "head", value = "PATH", many = "words", help = "the runs after it" },
    { name = "max-regression", value = "NAME=LIMIT", many = true,
      help = "fail if NAME is worse by more than a share (3%) or an amount (5ms); may repeat" },
    { name = "min-runs", value = "N", type = "integer", min = 1, default = "5",
      help = "fewer usable runs on a side are inconclusive" },
  },
  examples = {
    { "traceLua compare cpu --base before/ --head after/", "what got worse comes first" },
    { "traceLua compare cpu --base a/ --head b/ --max-regression cpu_time=3%", "gate a build" },
  },
}

local FEWEST_FOR_95 = 4 -- with fewer runs a side, even their whole range covers less than 95%

local OWN_UNIT, CHANGE, HIDDEN = { unit_from = "unit" }, { unit = "change" }, { hidden = true }
local LAYOUT = {
  order = {
    "summary", "base_runs", "head_runs", "checks", "measures", "left_out", "warnings",
    "check", "name", "verdict", "base", "head", "change", "low", "high", "n_base", "n_head",
    "cut", "delta", "delta_low", "delta_high", "unit", "better", "detail", "side", "trace",
    "reason",
  },
  outputs = {
    measures = {
      columns = {
        base = OWN_UNIT, head = OWN_UNIT, delta = OWN_UNIT,
        name = { is_path = true }, change = CHANGE, low = CHANGE, high = CHANGE,
        delta_low = HIDDEN, delta_high = HIDDEN, unit = HIDDEN, better = HIDDEN,
      },
    },
  },
}

local IN_SUMMARY = { ["too few"] = "with too few runs", cut = "cut out of some runs" }

local function summary_of(metric, rows, left_out)
  local counts, parts = { worse = 0 }, {}
  for _, row in ipairs(rows) do
    counts[row.verdict] = (counts[row.verdict] or 0) + 1
  end
  for _, verdict in ipairs(changes.VERDICTS) do
    local said = IN_SUMMARY[verdict] or verdict
    parts[#parts + 1] = counts[verdict] and counts[verdict] .. " " .. said
  end
  return ("%s: %s; %s left out")
    :format(metric, table.concat(parts, ", "), units.counted(left_out, "run"))
end

local function warn_of_narrow_intervals(surveyed, base, head)
  local runs = math.min(base.runs, head.runs)
  if runs < FEWEST_FOR_95 and runs >= surveyed.options.min_runs then
    surveyed:warn("with fewer than %d runs a side, the intervals understate the noise",
      FEWEST_FOR_95)
  end
  if base.shares_traces or head.shares_traces then
    surveyed:warn("each slice counts as a run, so the intervals miss the noise between traces")
  end
end

function command.main(options, words)
  if not (options.base and options.head and (words[1] or options.eval)) then
    fail.usage("name a metric, then both sides: traceLua compare METRIC --base PATH --head PATH")
  end
  local surveyed <close> = survey.open(options, words)
  if words[1] then fail.usage("%s must follow --base or --head", words[1]) end
  local limits = gates.parse(options.max_regression, surveyed.declaration)
  local base, head = surveyed:gather(options.base, "base"), surveyed:gather(options.head, "head")
  warn_of_narrow_intervals(surveyed, base, head)

  local rows = changes.rows(base.measures, head.measures, surveyed.declaration, options.min_runs)
  local result = { base_runs = base.runs, head_runs = head.runs, measures = rows }
  result.summary = summary_of(surveyed.record.metric, rows, #surveyed.left_out)
  gates.judge(limits, surveyed, base.measures, head.measures, rows)
  conditions.judge(surveyed, result)
  return surveyed:finish(result, LAYOUT)
end

return command
