-- The csv format. A result is one or more blocks, each with a header, with an empty line between
-- them: first its scalars as one row, then each table, whose first column `table` names it. A
-- result that is just a table is that table alone. A plot is its table.

local encode = require "tracelua.encode"
local shape = require "tracelua.base.shape"
local spool = require "tracelua.base.spool"

local format = {}

local function column_of(list)
  return { rows = #list, { name = "value", cell = function(i) return shape.scalar(list[i]) end } }
end

local function all_scalars(list)
  for _, item in ipairs(list) do
    if shape.kind(item) ~= "scalar" then return false end
  end
  return true
end

-- Sorts what is under `value` into scalars and grids, each named by its dotted path.
local function gather(found, value, path, order)
  if shape.kind(value) == "plot" then value = require("tracelua.plot.export")(value).data end
  local kind, grid = shape.kind(value), shape.grid(value, nil, order)
  if kind == "list" and not grid and all_scalars(value) then grid = column_of(value) end
  if grid then
    grid.path = path
    table.insert(found.grids, grid)
  elseif kind == "scalar" then
    local function cell() return shape.scalar(value) end
    table.insert(found.scalars, { name = path or "value", cell = cell })
  else
    for _, key in ipairs(shape.keys(value, order)) do
      gather(found, value[key], (path and path .. "." or "") .. tostring(key), order)
    end
  end
end

local function write_rows(out, grid, lead)
  if grid.native and grid[1] then
    local pieces = { lead }
    for i = 1, #grid do
      pieces[i + 1] = i < #grid and "," or "\n"
    end
    for first = 1, grid.rows, encode.BLOCK do
      out:write(encode.csv_rows(grid.native, first, pieces))
    end
    return
  end
  for row = 1, grid.rows do
    local cells = {}
    for i, column in ipairs(grid) do
      cells[i] = encode.csv(column.cell(row))
    end
    out:write(lead .. table.concat(cells, ",") .. "\n")
  end
end

-- `labels` are the { name, value } of the columns that go before the grid's own.
local function write_block(out, grid, labels)
  local header, lead = {}, ""
  local function label(name, value)
    header[#header + 1], lead = name, lead .. encode.csv(value) .. ","
  end
  for _, pair in ipairs(labels) do
    label(pair[1], pair[2])
  end
  if grid.path then label("table", grid.path) end
  for _, column in ipairs(grid) do
    header[#header + 1] = encode.csv(column.name)
  end
  out:write(table.concat(header, ",") .. "\n")
  write_rows(out, grid, lead)
end

local function labels_of(record, context)
  if not context.many or not record.trace then return {} end
  local labels = { { "trace", record.trace }, { "quality", record.quality.status } }
  local slice = record.slice
  for _, key in ipairs(slice and { "name", "ts", "dur" } or {}) do
    labels[#labels + 1] = { "slice_" .. key, slice[key] }
  end
  return labels
end

function format.record(out, record, context)
  if record.result == nil then return end
  local found = { scalars = { rows = 1 }, grids = {} }
  local declared = record.declaration
  gather(found, shape.data(record.result, declared), nil, declared and declared.order)
  if found.scalars[1] then table.insert(found.grids, 1, found.scalars) end
  for i, grid in ipairs(found.grids) do
    if i > 1 then out:write(context.many and "\0" or "\n") end -- for merge; no cell has a NUL
    write_block(out, grid, labels_of(record, context))
  end
end

-- Where the rows under a header go. The first table is written as it comes, and the others wait.
local function table_for(header, out, tables)
  if not tables[header] then
    tables[header] = tables[1] and spool.new() or out
    table.insert(tables, tables[header])
    tables[header]:write(header)
  end
  return tables[header]
end

-- Blocks with one header make one table, whichever runs they came from.
function format.merge(out, text, context)
  context.tables = context.tables or {}
  local header, rows = "", nil -- `rows` is nil until the block's header is whole
  for piece in text:drain() do
    local at = 1
    while at <= #piece do
      local stop = piece:find(rows and "\0" or "\n", at, true)
      if rows then
        rows:write(piece:sub(at, stop and stop - 1))
        if stop then header, rows = "", nil end
      else
        header = header .. piece:sub(at, stop)
        rows = stop and table_for(header, out, context.tables)
      end
      at = (stop or #piece) + 1
    end
  end
end

function format.tail(out, context)
  for i = 2, #(context.tables or {}) do
    out:write("\n")
    context.tables[i]:copy_to(out)
  end
end

return format
