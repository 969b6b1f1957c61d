-- A result as flat tables, for the formats that programs load: one row of all its scalars, and each
-- of its tables and lists. A plot is its table. All are named by their dotted paths.

local names = require "tracelua.base.names"
local shape = require "tracelua.base.shape"

local flat = {}

local function column_of(list, output)
  local function cell(i) return shape.scalar(list[i]) end
  return { rows = #list, { name = "value", unit = output.unit, cell = cell } }
end

-- A column is hidden only from people, who see its meaning in the other cells.
local function with_nothing_hidden(output)
  local columns = {}
  for name, rule in pairs(output.columns or {}) do
    columns[name] = not rule.hidden and rule or nil
  end
  return setmetatable({ columns = columns }, { __index = output })
end

local function gather(found, value, path, output, order)
  if shape.kind(value) == "plot" then value = require("tracelua.plot.export")(value).data end
  local kind, grid = shape.kind(value), shape.grid(value, with_nothing_hidden(output), order)
  if kind == "list" and not grid and shape.all_scalars(value) then
    grid = column_of(value, output)
  end
  if grid then
    grid.path, grid.declared = path, output.columns or {}
    table.insert(found.grids, grid)
  elseif kind == "scalar" then
    local function cell() return shape.scalar(value) end
    local name = path or "value"
    local unit = shape.unit(name:match("[^.]*$"), output)
    table.insert(found.scalars, { name = name, unit = unit, cell = cell })
    found.scalars.declared[name] = output
  else
    for _, key in ipairs(shape.keys(value, order)) do
      local inner = kind == "list" and output or (output.columns or {})[key] or {}
      gather(found, value[key], (path and path .. "." or "") .. tostring(key), inner, order)
    end
  end
end

--- The grids (see shape.grid) of a record's result. Each has its `path`, unless it holds the
--- scalars or is the whole result, and what the metric `declared` of its columns.
function flat.grids(record)
  if record.result == nil then return {} end
  local found = { scalars = { rows = 1, declared = {} }, grids = {} }
  local declared = record.declaration or {}
  local data = shape.data(record.result, record.declaration)
  gather(found, data, nil, { columns = declared.outputs }, declared.order)
  if found.scalars[1] then table.insert(found.grids, 1, found.scalars) end
  return found.grids
end

--- The { name, value, unit } of the columns that tell a record's rows from those of other runs.
function flat.labels(record, context)
  if not context.many or not record.trace then return {} end
  local labels = { { "trace", record.trace }, { "quality", record.quality.status } }
  local slice = record.slice
  for _, key in ipairs(slice and { "name", "ts", "dur" } or {}) do
    labels[#labels + 1] = { "slice_" .. key, slice[key], shape.unit(key) }
  end
  return labels
end

-- An object that has only what lies at a dotted path of this one, or nil. A key may hold dots too.
local function only(object, path)
  for key, value in pairs(object) do
    local name = tostring(key)
    if name == path then return { [key] = value } end
    if shape.kind(value) == "object" and path:sub(1, #name + 1) == name .. "." then
      local inner = only(value, path:sub(#name + 2))
      if inner then return { [key] = inner } end
    end
  end
  return nil
end

--- The record's result with only the table of that path, for --table. Else nil and the reason.
function flat.pick(record, path)
  local paths = {}
  for _, grid in ipairs(flat.grids(record)) do
    local picked = grid.path == path and only(record.result, path)
    if picked then return picked end
    paths[#paths + 1] = grid.path
  end
  if paths[1] then return nil, names.unknown("table", path, paths) end
  return nil, "the result has no tables to choose from"
end

return flat
