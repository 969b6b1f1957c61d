-- Two single runs side by side: the rows and the flame plots of `diff`.

local core = require "tracelua.core"
local figure = require "tracelua.plot.figure"
local measures = require "tracelua.results.measures"
local names = require "tracelua.base.names"
local plot = require "tracelua.plot"
local shape = require "tracelua.base.shape"
local statistics = require "tracelua.results.statistics"

local differences = {}

-- Two builds lie in two folders, so these key columns count by their base names.
local PATH_COLUMNS = { dso = true, file = true }

--- Takes the folders off the paths in the keys of a plain result's rows.
function differences.shorten_paths(result, declaration)
  for name, output in pairs(type(result) == "table" and declaration.outputs or {}) do
    local rows = type(result[name]) == "table" and result[name] or {}
    for _, column in ipairs(output.key or {}) do
      for _, row in ipairs(PATH_COLUMNS[column] and rows or {}) do
        if type(row) == "table" and type(row[column]) == "string" then
          row[column] = row[column]:match("^.*/(.+)$") or row[column]
        end
      end
    end
  end
end

local function row_of(before, after)
  local known = after or before
  local base = before and statistics.percentile(before.samples, 50)
  local head = after and statistics.percentile(after.samples, 50)
  local delta = base and head and statistics.delta(base, head)
  local row = { name = known.name, base = base, head = head, delta = delta }
  row.change = delta and base ~= 0 and statistics.change(base, head) or nil
  row.unit, row.better = known.unit or before and before.unit, known.better
  for _, field in ipairs { "base", "head", "delta", "change", "unit", "better" } do
    row[field] = row[field] or core.null
  end
  return row, math.abs((delta or base or head) + 0.0)
end

--- A row for each measure of two sets of one run each, the largest absolute change first. A
--- measure that only one side has gets no delta, and is placed by its value.
function differences.rows(base, head, declaration)
  local rows, sizes, measure_of = {}, {}, {}
  for i, match in ipairs(measures.matched(base, head)) do
    local row, size = row_of(match.base, match.head)
    rows[i] = row
    sizes[row] = size
    measure_of[row] = match.known
  end
  local in_order = measures.order(declaration)
  table.sort(rows, function(a, b)
    if sizes[a] ~= sizes[b] then return sizes[a] > sizes[b] end
    return in_order(measure_of[a], measure_of[b])
  end)
  return rows
end

local function is_flame(value) return shape.kind(value) == "plot" and value._plot == "flame" end

local function weights_of(flame)
  local saved_units = type(flame.units) == "table" and flame.units or {}
  flame = figure.checked(flame)
  local data, options = flame.data, flame.options
  local weights = { by_stack = {}, title = options.title, unit = options.unit }
  if #data == 0 then return weights end
  if options.value then
    weights.unit = weights.unit or saved_units[options.value] or data:col(options.value):unit()
  end
  for _, stack, weight in data:each(options.stack, options.value) do
    if not options.value then weight = 1 end
    if stack and weight then weights.by_stack[stack] = (weights.by_stack[stack] or 0) + weight end
  end
  return weights
end

--- The flame plots of a result as plain data, by their keys. A result that is one is `flame`.
function differences.flames_in(result)
  if is_flame(result) then return { flame = weights_of(result) } end
  local found = {}
  for key, value in pairs(shape.kind(result) == "object" and result or {}) do
    if type(key) == "string" and is_flame(value) then found[key] = weights_of(value) end
  end
  return found
end

--- One plot from two of those that flames_in gave. Either may be nil, for a run without stacks.
function differences.flame(base, head)
  local before, after = base and base.by_stack or {}, head and head.by_stack or {}
  local stacks, rows = {}, {}
  for _, side in ipairs { before, after } do
    for stack in pairs(side) do
      stacks[stack] = true
    end
  end
  for i, stack in ipairs(names.of(stacks)) do
    local was, is = before[stack] or 0, after[stack] or 0
    rows[i] = { stack = stack, base = was, head = is, delta = statistics.delta(was, is) }
  end
  local data, known = core.table(rows), head or base
  if rows[1] then data = data:select("stack", "base", "head", "delta") end
  return plot.flame(data,
    { stack = "stack", value = "head", base = "base", title = known.title, unit = known.unit })
end

return differences
