-- A result as the parts of a document, for the formats that people read. Each part has a `kind`:
--   scalars   a list of { name, value, unit, help }
--   section   `name`, maybe `help`, and `parts`; `numbered` if it is an item of a list, and
--             `titled` if it is a plot with a title, which needs no heading
--   grid      `columns`, as shape.grid gives them
--   plot      `plot`
--   items     a list of scalars with one `unit`; may be empty
--   text      `text`: a value on its own has no unit, so it is exact

local shape = require "tracelua.base.shape"
local units = require "tracelua.base.units"

local outline = {}

local parts_of

-- The last part if it is of this kind, else a new one.
local function run_of(parts, kind)
  if not parts[1] or parts[#parts].kind ~= kind then parts[#parts + 1] = { kind = kind } end
  return parts[#parts]
end

local function object_parts(object, outputs, order)
  local parts = {}
  for _, key in ipairs(shape.keys(object, order)) do
    local value, output = object[key], outputs[key] or {}
    local entry = { name = tostring(key), help = output.help }
    if shape.kind(value) == "scalar" then
      entry.value, entry.unit = shape.scalar(value), shape.unit(key, output)
      table.insert(run_of(parts, "scalars"), entry)
    else
      entry.kind, entry.parts = "section", parts_of(value, output, order)
      entry.titled = shape.kind(value) == "plot" and type(value.options) == "table"
        and value.options.title ~= nil
      parts[#parts + 1] = entry
    end
  end
  return parts
end

local function list_parts(list, output, order)
  local parts = { not list[1] and { kind = "items" } or nil }
  for i, item in ipairs(list) do
    if shape.kind(item) == "scalar" then
      local items = run_of(parts, "items")
      items[#items + 1], items.unit = item, output.unit
    else
      parts[#parts + 1] = {
        kind = "section", name = ("[%d]"):format(i), numbered = true,
        parts = parts_of(item, output, order),
      }
    end
  end
  return parts
end

function parts_of(value, output, order)
  local kind, columns = shape.kind(value), shape.grid(value, output, order)
  if columns then return { { kind = "grid", columns = columns } } end
  if kind == "plot" then return { { kind = "plot", plot = value } } end
  if kind == "object" then return object_parts(value, output.columns or {}, order) end
  if kind == "list" then return list_parts(value, output, order) end
  return { { kind = "text", text = tostring(value) } }
end

--- The parts of any value. `declared` is the declaration of the metric that gave it, if one did.
function outline.of(value, declared)
  declared = declared or {}
  return parts_of(value, { columns = declared.outputs }, declared.order)
end

--- What a record is about, after its metric: its trace, slice and window, as far as it has them.
function outline.subjects(record)
  local subjects = { record.trace }
  if record.slice then subjects[#subjects + 1] = record.slice.name or "" end
  if record.window then
    local from = units.format(record.window.ts, "ts", record.origin)
    subjects[#subjects + 1] = ("%s from %s"):format(units.format(record.window.dur, "ns"), from)
  end
  return subjects
end

--- What follows the status of a record's quality.
function outline.coverage(quality)
  if quality.status == "complete" then return "" end
  local share = quality.coverage and units.format(quality.coverage, "ratio")
  return ", coverage " .. (share or "unknown")
end

--- Whether any of the first `rows` cells of a grid's column is a number.
function outline.is_numeric(column, rows)
  for row = 1, rows do
    if type(column.cell(row)) == "number" then return true end
  end
  return false
end

return outline
