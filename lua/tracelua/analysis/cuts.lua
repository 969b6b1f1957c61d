-- Tables that a metric's parameter `top` has cut: detecting them, and getting them whole.
--
-- Nothing here depends on how a metric cuts (by head, by top, for each group, or in a Lua list).
-- The exact test is to run it again with the greatest `top`, and see which tables grow.

local embedded = require "tracelua.embedded"
local fail = require "tracelua.base.fail"
local names = require "tracelua.base.names"
local runner = require "tracelua.run.runner"
local shape = require "tracelua.base.shape"

local cuts = {}

-- Not 0, which means "all" only by convention: head(0) gives no rows.
local ALL_ROWS = 1000000

--- Whether a metric has a numeric parameter `top`, which is taken to limit its tables' rows.
function cuts.has_top(declaration)
  local top = declaration and declaration.params and declaration.params.top
  return top ~= nil and (top.type == "integer" or top.type == "number")
end

local function row_count(value)
  local kind = shape.kind(value)
  if kind == "table" or kind == "list" then return #value end
  return 0
end

-- The sorted names of the keyed tables for which `test(name)` holds, or nil if there are none.
local function keyed_tables(declaration, test)
  local found = {}
  for _, name in ipairs(names.of(declaration.outputs)) do
    if declaration.outputs[name].key and test(name) then found[#found + 1] = name end
  end
  return found[1] and found
end

local function any_table() return true end

--- The names of the keyed tables that have at least `top` rows, or nil. They include every table
--- that was cut, provided that the metric cuts last, after any filter.
function cuts.full_tables(result, declaration, top)
  if not cuts.has_top(declaration) or type(result) ~= "table" then return nil end
  if not top or top <= 0 then return nil end
  return keyed_tables(declaration, function(name)
    return row_count(result[name]) >= math.floor(top)
  end)
end

local function is_built_in(script)
  return not script.pack and embedded.read(script.chunk:sub(2)) == script.source
end

local function greatest_top(declaration)
  return math.min(declaration.params.top.max or ALL_ROWS, ALL_ROWS)
end

-- The result of the record's metric with the greatest `top`. Nil if it would be the same result,
-- and nil and a message if the metric fails.
local function run_uncut(plan, record, trace)
  local declaration = record.declaration
  if not cuts.has_top(declaration) or type(record.result) ~= "table" then return nil end
  local top = (record.settings.params or {}).top
  local most = greatest_top(declaration)
  if not top or top >= most or not keyed_tables(declaration, any_table) then return nil end
  if top <= 0 and is_built_in(plan.script) then return nil end

  local given = { top = most }
  for name, value in pairs(plan.options.param or {}) do
    if name ~= "top" then given[name] = value end
  end
  local muted = setmetatable({ print = false }, { __index = plan.settings })
  local outcome = runner.run(plan.script, trace, given, muted)
  if outcome.status == fail.DONE and type(outcome.result) == "table" then
    return outcome.result
  end
  return nil, ("the metric failed with top=%s: %s"):format(most, outcome.error or "no tables")
end

--- Makes the `cut` of a record that is to be saved exact. Built-in metrics all cut last, so their
--- full tables stand, and they are spared the second run.
function cuts.verify(plan, record, trace)
  if not cuts.has_top(record.declaration) or is_built_in(plan.script) then return end
  local uncut = run_uncut(plan, record, trace)
  if not uncut then return end
  record.cut = keyed_tables(record.declaration, function(name)
    local rows = row_count(uncut[name])
    return rows > row_count(record.result[name]) or rows >= greatest_top(record.declaration)
  end)
end

--- Gives a record a `whole` result, with uncut tables. Only the keyed tables are replaced, since a
--- total such as "the time of the top ten" must stay what was asked for. If the metric fails, the
--- record keeps its tables and its `cut`.
function cuts.restore(plan, record, trace)
  local uncut, problem = run_uncut(plan, record, trace)
  if problem then
    table.insert(record.quality.warnings, "the tables may be cut, since " .. problem)
  end
  if not uncut then return end
  local declaration = record.declaration
  record.whole = shape.data(record.result, declaration)
  for _, name in ipairs(keyed_tables(declaration, any_table)) do
    record.whole[name] = uncut[name]
  end
  record.cut = cuts.full_tables(record.whole, declaration, greatest_top(declaration))
end

return cuts
