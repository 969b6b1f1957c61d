-- Runs from traces, in the form that saved lines give them, but with whole tables.

local analysis = require "tracelua.analysis"
local fail = require "tracelua.fail"
local json = require "tracelua.json"
local measures = require "tracelua.fleet.measures"
local provenance = require "tracelua.fleet.provenance"
local runner = require "tracelua.runner"
local shape = require "tracelua.shape"
local system = require "tracelua.system"

local traces = {}

-- Not 0, which means "all" only to the built-in metrics: head(0) gives no rows.
local ALL_ROWS = 1000000

local function keyed_tables(declaration)
  local keyed = {}
  for name, output in pairs(declaration.outputs) do
    if output.key then keyed[#keyed + 1] = name end
  end
  return keyed
end

-- Runs the metric again with the greatest `top`, and gives the record a `whole` result. Only the
-- keyed tables are taken from that run, since a total such as "the time of the top ten" must stay
-- what was asked for. If it fails, the record keeps its tables and its `cut`, which is safe.
local function add_whole_result(plan, record, trace)
  local declaration = record.declaration
  if not provenance.has_top(declaration) or type(record.result) ~= "table" then return end
  local keyed = keyed_tables(declaration)
  local top = (record.settings.params or {}).top
  local most = math.min(declaration.params.top.max or ALL_ROWS, ALL_ROWS)
  if not keyed[1] or not top or top >= most then return end
  if top <= 0 then return end -- which stands for all rows

  local given = { top = most }
  for name, value in pairs(plan.options.param or {}) do
    if name ~= "top" then given[name] = value end
  end
  local muted = setmetatable({ print = false }, { __index = plan.settings })
  local outcome = runner.run(plan.script, trace, given, muted)
  if outcome.status ~= fail.DONE or type(outcome.result) ~= "table" then
    table.insert(record.quality.warnings, "the tables may be cut, since the metric failed with "
      .. ("top=%d: %s"):format(most, outcome.error or "it gave no tables"))
    return
  end
  record.whole = shape.data(record.result, declaration)
  for _, name in ipairs(keyed) do
    record.whole[name] = outcome.result[name]
  end
  record.cut = provenance.cut_tables(record.whole, declaration, most)
end

local function run_of(record, declaration)
  local run = {}
  for _, key in ipairs {
    "metric", "version", "pack", "trace", "slice", "error", "quality", "settings", "libraries",
    "cut",
  } do
    run[key] = record[key]
  end
  if record.error then return run end
  local as_saved = shape.data(record.result, record.declaration)
  local result = record.whole or as_saved
  run.digest = system.sha256(json.encode(as_saved, declaration.order))
  run.result = measures.plain(result, declaration)
  run.units = shape.own_units(result, declaration)
  return run
end

--- Runs the plan on each path, and calls `take(run)` in their order.
function traces.each(plan, declaration, paths, take)
  function plan.amend(record, trace) add_whole_result(plan, record, trace) end
  analysis.map(plan, paths, function(record) return run_of(record, declaration) end, take)
end

return traces
