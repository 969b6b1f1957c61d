-- Runs from traces, in the form that saved lines give them, but with whole tables.

local analysis = require "tracelua.analysis"
local cuts = require "tracelua.analysis.cuts"
local json = require "tracelua.render.json"
local measures = require "tracelua.results.measures"
local shape = require "tracelua.base.shape"
local system = require "tracelua.system"

local traces = {}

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
  run.digest = system.hash(json.encode(as_saved, declaration.order))
  run.result = measures.plain(result, declaration)
  run.units = shape.own_units(result, declaration)
  return run
end

--- Runs the plan on each path, and calls `take(run)` in their order.
function traces.each(plan, declaration, paths, take)
  function plan.amend(record, trace) cuts.restore(plan, record, trace) end
  analysis.map(plan, paths, function(record) return run_of(record, declaration) end, take)
end

return traces
