-- The sqlite format: a database with a table for each of a result's, `result` for its scalars,
-- `tracelua_runs` for how each run went, and `tracelua_findings` for what its findings are about.
--
-- A worker cannot reach the database, so it writes its calls of `begin` and `add` as messages: a
-- letter, a length and that many bytes.

local database = require "tracelua.render.database"
local flat = require "tracelua.render.flat"
local shape = require "tracelua.base.shape"

local format = { shows_errors = true, check = database.check }

local RUNS = {
  name = "tracelua_runs",
  columns = {
    { name = "trace" }, { name = "metric" }, { name = "version" }, { name = "slice_name" },
    { name = "slice_ts", unit = "ts" }, { name = "slice_dur", unit = "ns" },
    { name = "start_ts", unit = "ts", doc = "The trace's start" },
    { name = "quality", doc = "complete, lossy, damaged or missing" },
    { name = "coverage", unit = "ratio" }, { name = "warnings", doc = "One in each line" },
    { name = "error", doc = "Why there is no result" },
  },
}

local COLUMN = "s4s4s4"

local function sender(out)
  local function send(letter, bytes) out:write(string.pack("c1s4", letter, bytes)) end
  return {
    add = function(_, packed) send("r", packed) end,
    begin = function(_, heading)
      local parts = { string.pack("s4", heading.name) }
      for i, column in ipairs(heading.columns) do
        parts[i + 1] = string.pack(COLUMN, column.name, column.unit or "", column.doc or "")
      end
      send("h", table.concat(parts))
    end,
  }
end

local function received_heading(bytes)
  local name, at = string.unpack("s4", bytes)
  local columns = {}
  while at <= #bytes do
    local column = {}
    column.name, column.unit, column.doc, at = string.unpack(COLUMN, bytes, at)
    if column.unit == "" then column.unit = nil end
    if column.doc == "" then column.doc = nil end
    columns[#columns + 1] = column
  end
  return { name = name, columns = columns }
end

local function write_run(sink, record)
  local slice, quality = record.slice or {}, record.quality or { warnings = {} }
  sink:begin(RUNS)
  sink:add(database.pack({
    record.trace, record.metric, record.version, slice.name, slice.ts, slice.dur, record.origin,
    quality.status, quality.coverage, quality.warnings[1] and table.concat(quality.warnings, "\n"),
    record.error,
  }, #RUNS.columns))
end

local function write_grid(sink, grid, labels, is_typed)
  local columns, lead = {}, {}
  for i, label in ipairs(labels) do
    columns[i], lead[i] = { name = label[1], unit = label[3] }, label[2]
  end
  for _, column in ipairs(grid) do
    local native = is_typed and grid.native and grid.native:col(column.name)
    columns[#columns + 1] = {
      name = column.name, unit = column.unit, doc = (grid.declared[column.name] or {}).help,
      type = native and database.TYPES[native:type()] or nil,
    }
  end
  sink:begin { name = grid.path or "result", columns = columns }
  lead = database.pack(lead, #labels)
  if grid.native then
    for block in database.blocks(grid.native, lead) do
      sink:add(block)
    end
    return
  end
  for row = 1, grid.rows do
    local cells = {}
    for i, column in ipairs(grid) do
      cells[i] = column.cell(row)
    end
    sink:add(lead .. database.pack(cells, #grid))
  end
end

local function write_findings(sink, record, labels)
  if not (record.findings and record.findings[1]) then return end
  local grid = { rows = #record.findings, path = "tracelua_findings", declared = {} }
  for i, name in ipairs { "text", "weight", "ts", "dur", "utid", "tid" } do
    local function cell(row) return record.findings[row][name] end
    grid[i] = { name = name, unit = shape.unit(name), cell = cell }
  end
  write_grid(sink, grid, labels)
end

function format.head(_, context) context.database = database.open(context) end

function format.record(out, record, context)
  local sink = context.many and sender(out) or context.database
  write_run(sink, record)
  if record.error then return end
  write_findings(sink, record, flat.labels(record, context))
  for _, grid in ipairs(flat.grids(record)) do
    if grid[1] then write_grid(sink, grid, flat.labels(record, context), not context.many) end
  end
end

function format.merge(_, text, context)
  while text.size > 0 do
    local letter, size = string.unpack("c1I4", text:read(5))
    if letter == "h" then
      context.database:begin(received_heading(text:read(size)))
    else
      context.database:add(text:read(size))
    end
  end
end

function format.tail(_, context) context.database:finish() end

return format
