-- The csv format. A result is one or more blocks, each with a header, with an empty line between
-- them: first its scalars as one row, then each table, whose first column `table` names it. A
-- result that is just a table, or the table that --table picks, is that table alone.

local encode = require "tracelua.encode"
local flat = require "tracelua.render.flat"
local spool = require "tracelua.base.spool"

local format = {}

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

function format.record(out, record, context)
  for i, grid in ipairs(flat.grids(record)) do
    if i > 1 then out:write(context.many and "\0" or "\n") end -- for merge; no cell has a NUL
    if context.table then grid.path = nil end
    write_block(out, grid, flat.labels(record, context))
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
