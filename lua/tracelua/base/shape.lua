-- How the values of a result are laid out, for every output format: their kinds, the order of
-- their keys, and their rows and units.

local core = require "tracelua.core"

local shape = {}

local function is_list(value)
  local count = 0
  for _ in pairs(value) do
    count = count + 1
    if value[count] == nil then return false end
  end
  return true
end

--- "scalar" (nil and tracelua.null too), "table" (native), "column", "plot", "list" or "object".
--- An empty Lua table is a list.
function shape.kind(value)
  if type(value) == "table" then
    if type(value._plot) == "string" then return "plot" end
    return is_list(value) and "list" or "object"
  end
  local native = type(value) == "userdata" and core.type(value)
  if native == "table" or native == "column" then return native end
  return "scalar"
end

--- A scalar as a string, number, boolean or nil.
function shape.scalar(value)
  if type(value) ~= "userdata" then return value end
  return value ~= core.null and tostring(value) or nil
end

function shape.all_scalars(list)
  for _, item in ipairs(list) do
    if shape.kind(item) ~= "scalar" then return false end
  end
  return true
end

local TYPE_RANKS = { number = 1, string = 2, boolean = 3 }

--- An object's keys: those in the list `order` as they are there, then scalars, then by name.
function shape.keys(object, order)
  local ranks, keys = {}, {}
  for key, value in pairs(object) do
    keys[#keys + 1], ranks[key] = key, shape.kind(value) == "scalar" and 1 or 2
  end
  for i, key in ipairs(order or {}) do
    ranks[key] = i - #order
  end
  table.sort(keys, function(a, b)
    if ranks[a] ~= ranks[b] then return ranks[a] < ranks[b] end
    if type(a) ~= type(b) then return TYPE_RANKS[type(a)] < TYPE_RANKS[type(b)] end
    if type(a) == "boolean" then return b and not a end
    return a < b
  end)
  return keys
end

local USUAL_UNITS =
  { ts = "ts", dur = "ns", pid = "id", tid = "id", upid = "id", utid = "id", cpu = "id" }

--- The unit of a key or column: as declared, else the column's own, else that of a name like `dur`.
function shape.unit(name, declared, own)
  if declared and declared.unit then return declared.unit end
  if own and own ~= "" then return own end
  return USUAL_UNITS[name]
end

local function native_grid(native, declared)
  local grid = { rows = #native, native = native }
  for i, name in ipairs(native:columns()) do
    local column = native:col(name)
    local unit = shape.unit(name, declared[name], column:unit())
    grid[i] = { name = name, unit = unit, cell = function(row) return column[row] end }
  end
  return grid
end

local function list_grid(list, declared, order)
  local names = {}
  for _, row in ipairs(list) do
    if shape.kind(row) ~= "object" then return nil end
    for name, value in pairs(row) do
      if shape.kind(value) ~= "scalar" then return nil end
      names[name] = true
    end
  end
  local grid = { rows = #list }
  for _, name in ipairs(shape.keys(names, order)) do
    local rule = declared[name] or {}
    local column = { name = tostring(name), unit = shape.unit(name, rule), is_path = rule.is_path }
    function column.cell(row) return shape.scalar(list[row][name]) end
    column.unit_of = rule.unit_from and function(row) return list[row][rule.unit_from] end
    if not rule.hidden then grid[#grid + 1] = column end
  end
  return grid
end

--- A native table, a column, or a list of objects of scalars, as a list of columns
--- { name, unit, cell = function(row) } with the count of `rows`. Nil for any other value.
--- `output` is the value's entry in the metric's outputs, and `order` the metric's. A command may
--- also declare a list's column `hidden`, or give it `unit_from`: the key of each row's own unit;
--- or `is_path`, for names such as a[b].c, which are the last to be cut.
function shape.grid(value, output, order)
  local kind, declared = shape.kind(value), output and output.columns or {}
  if kind == "table" then return native_grid(value, declared) end
  if kind == "list" and value[1] then return list_grid(value, declared, order) end
  if kind ~= "column" then return nil end
  local unit = shape.unit("value", output, value:unit())
  return { rows = #value, { name = "value", unit = unit, cell = function(i) return value[i] end } }
end

--- A result without the outputs that its metric declares `display_only`.
function shape.data(result, declaration)
  if not declaration or shape.kind(result) ~= "object" then return result end
  local data, outputs = {}, declaration.outputs or {}
  for key, value in pairs(result) do
    if not (outputs[key] and outputs[key].display_only) then data[key] = value end
  end
  return data
end

--- The units that only the columns of a result's keyed tables know, by table and column; or nil.
function shape.own_units(result, declaration)
  local all, outputs = {}, type(result) == "table" and declaration and declaration.outputs
  for name, output in pairs(outputs or {}) do
    local native = output.key and shape.kind(result[name]) == "table" and result[name]
    for _, column in ipairs(native and native_grid(native, output.columns) or {}) do
      if column.unit ~= shape.unit(column.name, output.columns[column.name]) then
        all[name] = all[name] or {}
        all[name][column.name] = column.unit
      end
    end
  end
  return next(all) and all
end

--- The unit of one cell of a grid's column.
function shape.cell_unit(column, row)
  return column.unit_of and shape.scalar(column.unit_of(row)) or column.unit
end

return shape
