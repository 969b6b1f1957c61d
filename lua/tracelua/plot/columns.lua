-- Reading the columns that a plot names.

local core = require "tracelua.core"
local shape = require "tracelua.base.shape"
local units = require "tracelua.base.units"

local columns = {}

--- A table of just these columns of `data`, as { NEW = "old" }. Unlike `select`, it takes any name.
function columns.pick(data, wanted)
  local picked = data:derive("_", true):select("_")
  for new, old in pairs(wanted) do
    picked = picked:derive(new, data:col(old))
  end
  return picked
end

--- The rows in which these columns are neither nil nor infinite.
function columns.finite(data, ...)
  for _, name in ipairs { ... } do
    local column = data:col(name)
    data = column:type() == "integer" and data:where(name, "~=", core.null)
      or data:where(name, ">", -math.huge):where(name, "<", math.huge)
  end
  return data
end

--- The table with a column as floats, whose sum cannot overflow however damaged a trace is.
function columns.in_floats(data, name) return data:derive(name, data:col(name) * 1.0) end

function columns.unit(data, name) return shape.unit(name, nil, data:col(name):unit()) end

--- The time that those in a table count from.
function columns.origin(data)
  local trace = core.trace_of(data)
  return trace and trace.origin or 0
end

local function named(name, id) return ("%s (%s)"):format(name or "unnamed", id) end

-- For each kind of id, what people call the thing that it stands for in a row.
local NAMES = {}

function NAMES.cpu(row) return "CPU " .. row.cpu end

function NAMES.utid(row) return row.tid and named(row.thread_name, row.tid) end

function NAMES.upid(row) return row.pid and named(row.process_name, row.pid) end

local function track_owner(row, data)
  for _, scope in ipairs { "utid", "upid", "cpu" } do
    local owner = data:has(scope) and row[scope] and NAMES[scope](row)
    if owner then return owner end
  end
  return nil
end

function NAMES.track_id(row, data)
  local owner = track_owner(row, data)
  local column = data:has("track_name") and "track_name" or "name"
  local name = data:has(column) and row[column]
  if not name then return owner end
  if not owner then return tostring(name) end
  return tostring(name) .. " · " .. owner
end

local function describe_cell(data, row, key)
  local cell = row[key]
  if cell == nil then return "(none)" end
  local is_id = NAMES[key] and math.type(cell) == "integer"
  local name = is_id and NAMES[key](row, data)
  return name or units.format(cell, columns.unit(data, key), columns.origin(data))
end

--- What to call a row of `data`, by its cells in the columns `keys`.
function columns.describe(data, row, keys)
  local parts = {}
  for i, key in ipairs(keys) do
    parts[i] = describe_cell(data, row, key)
  end
  return table.concat(parts, " · ")
end

--- The groups of `data` by the columns `keys`, in the order of the keys, each with its `name`, its
--- `first` row and a `filter` for `where`. Beyond `top` of them, those with the greatest `measure`,
--- such as "max", of the column `by` are kept. Also returns how many there are in all.
function columns.split(data, keys, top, measure, by)
  local wanted, key_names = { weight = by }, {}
  for i, key in ipairs(keys) do
    key_names[i] = "key" .. i
    wanted[key_names[i]] = key
  end
  local picked = columns.in_floats(columns.pick(data, wanted), "weight")
  local all = picked:group_by(key_names):agg(("weight = %s(weight)"):format(measure))
  local firsts = data:head(1, { by = keys })
  local places = {}
  for i = 1, #all do
    places[i] = { place = i }
  end
  local kept = all:derive("place", core.table(places, { "place" }):col("place"))
  if top > 0 and #kept > top then kept = kept:sort("-weight"):head(top) end

  local groups = {}
  for i, place in kept:sort(key_names):each("place") do
    local first, filter = firsts[place], {}
    for _, key in ipairs(keys) do
      filter[key] = first[key] == nil and core.null or first[key]
    end
    groups[i] = { name = columns.describe(data, first, keys), first = first, filter = filter }
  end
  return groups, #all
end

return columns
