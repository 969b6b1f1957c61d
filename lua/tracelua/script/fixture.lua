-- tracelua.trace{...}: a trace made of rows that a spec writes out. This file fills in what the
-- rows leave unsaid, as a recording would have.

local core = require "tracelua.core"

local OPTIONS = { "start_ts", "end_ts", "cpu_count", "events", "metadata", "perf_stats" }
local OWN_ID = {
  thread = "utid", process = "upid", slice = "id", track = "id", thread_state = "id",
}
local DEFAULTS = { open = false, lossy = false, oneway = false, dur = 0 }
local ENTRY_COLUMNS = { integer = "integer", float = "real" }
local TRACK_COLUMNS = { "unit", "utid", "upid", "cpu" }

-- Errors are raised without a place, and get the caller's line at the end of this file.
local function fail(message, ...) error(message:format(...), 0) end

local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do keys[#keys + 1] = tostring(key) end
  table.sort(keys)
  return keys
end

local function check_keys(map, known, what)
  local set = {}
  for _, name in ipairs(known) do set[name] = true end
  for _, key in ipairs(sorted_keys(map)) do
    if not set[key] then fail("%s", core.unknown(what, key, known)) end
  end
end

local function copy_rows(rows, name)
  if core.type(rows) == "table" then return rows:to_lua() end
  if type(rows) ~= "table" or (next(rows) and not rows[1]) then
    fail("%s must be a list of rows", name)
  end
  local copies = {}
  for i, row in ipairs(rows) do
    if type(row) ~= "table" then fail("row %d of %s must be a table", i, name) end
    copies[i] = {}
    for key, value in pairs(row) do copies[i][key] = value end
  end
  return copies
end

local function read_rows(given, definition)
  local name, rows = definition.name, copy_rows(given, definition.name)
  local known = {}
  for i, column in ipairs(definition.columns) do known[i] = column.name end
  if name == "slice" or name == "counter" then known[#known + 1] = "args" end
  for i, row in ipairs(rows) do
    check_keys(row, known, name .. " column")
    for _, column in ipairs(known) do
      if row[column] == nil then row[column] = DEFAULTS[column] end
    end
    local id = OWN_ID[name]
    if id then row[id] = row[id] or i - 1 end
  end
  return rows
end

local function index_by(rows, key)
  local index = {}
  for _, row in ipairs(rows or {}) do index[row[key]] = row end
  return index
end

local function complete_threads(tables)
  local processes = index_by(tables.process, "upid")
  for _, thread in ipairs(tables.thread or {}) do
    local process = processes[thread.upid]
    if thread.is_main_thread == nil and thread.tid and process and process.pid then
      thread.is_main_thread = thread.tid == process.pid
    end
  end
end

local function first_free_track_id(tables)
  local free = 0
  for name, column in pairs { track = "id", slice = "track_id", counter = "track_id" } do
    for _, row in ipairs(tables[name] or {}) do free = math.max(free, (row[column] or -1) + 1) end
  end
  return free
end

-- Rows that name no track share one for each name and scope. `label` is the column of the name.
local function complete_tracks(tables, rows, label)
  local threads, tracks = index_by(tables.thread, "utid"), index_by(tables.track, "id")
  local made, free = {}, first_free_track_id(tables)
  for _, row in ipairs(rows) do
    local track = tracks[row.track_id] or {}
    row[label] = row[label] or track.name
    for _, column in ipairs(TRACK_COLUMNS) do row[column] = row[column] or track[column] end
    row.upid = row.upid or (threads[row.utid] or {}).upid
    local scope = ("%q %s %s %s"):format(tostring(row[label]), row.utid, row.upid, row.cpu)
    if not row.track_id and not made[scope] then
      made[scope], free = free, free + 1
      tables.track = tables.track or {}
      table.insert(tables.track, {
        id = made[scope], name = row[label], unit = row.unit,
        utid = row.utid, upid = row.upid, cpu = row.cpu,
      })
    end
    row.track_id = row.track_id or made[scope]
  end
end

local function outermost_first(a, b)
  if a.track_id ~= b.track_id then return a.track_id < b.track_id end
  if a.ts ~= b.ts then return a.ts < b.ts end
  if a.dur ~= b.dur then return a.dur > b.dur end
  return a.id < b.id
end

local function encloses(outer, inner)
  local stop = outer.ts + outer.dur
  return outer.track_id == inner.track_id and inner.ts < stop and inner.ts + inner.dur <= stop
end

local function nest_slices(slices)
  local ordered, stack, children = {}, {}, {}
  for i, slice in ipairs(slices) do
    if not slice.ts then fail("row %d of slice needs a ts", i) end
    ordered[i] = slice
    slice.kind = slice.kind or "marker"
  end
  table.sort(ordered, outermost_first)
  for _, slice in ipairs(ordered) do
    while #stack > 0 and not encloses(stack[#stack], slice) do stack[#stack] = nil end
    slice.depth = slice.depth or #stack
    if slice.depth > 0 and #stack > 0 then slice.parent_id = slice.parent_id or stack[#stack].id end
    if slice.parent_id then
      children[slice.parent_id] = (children[slice.parent_id] or 0) + slice.dur
    end
    stack[#stack + 1] = slice
  end
  for _, slice in ipairs(slices) do
    slice.self_dur = slice.self_dur or math.max(0, slice.dur - (children[slice.id] or 0))
  end
end

local function add_entries(entries, map, owner)
  for _, key in ipairs(sorted_keys(map or {})) do
    local value = map[key]
    local column = type(value) == "number" and ENTRY_COLUMNS[math.type(value)] or "text"
    entries[#entries + 1] = { owner = owner, key = key, [column] = value }
  end
  return entries
end

local function take_args(rows)
  local entries = {}
  for i, row in ipairs(rows or {}) do
    add_entries(entries, row.args, i - 1)
    row.args = nil
  end
  return entries
end

-- The bounds and CPUs that the rows speak of.
local function measure(...)
  local first, last, cpus, cpu_count = nil, nil, {}, 0
  for _, tables in ipairs { ... } do
    for _, rows in pairs(tables) do
      for _, row in ipairs(rows) do
        if type(row.ts) == "number" then
          local stop = row.ts + (type(row.dur) == "number" and row.dur or 0)
          first, last = math.min(first or row.ts, row.ts), math.max(last or stop, stop)
        end
        if row.cpu and not cpus[row.cpu] then cpus[row.cpu], cpu_count = true, cpu_count + 1 end
      end
    end
  end
  return first or 0, last or 0, cpu_count
end

local function to_native(tables)
  local native = {}
  for name, rows in pairs(tables) do native[name] = core.table(rows) end
  return native
end

local function read_tables(spec)
  local tables, known = {}, table.move(OPTIONS, 1, #OPTIONS, 1, {})
  for _, definition in ipairs(core.schema()) do
    local given = spec[definition.name]
    tables[definition.name] = given and read_rows(given, definition)
    known[#known + 1] = definition.name
  end
  check_keys(spec, known, "table or field")
  return tables
end

local function build(spec)
  if type(spec) ~= "table" then fail("tracelua.trace takes a table, as in {sched = rows}") end
  local tables, events = read_tables(spec), {}
  for name, rows in pairs(spec.events or {}) do events[name] = copy_rows(rows, name) end
  local first, last, cpu_count = measure(tables, events)

  complete_threads(tables)
  complete_tracks(tables, tables.slice or {}, "track_name")
  complete_tracks(tables, tables.counter or {}, "name")
  nest_slices(tables.slice or {})
  for _, gap in ipairs(tables.loss or {}) do
    gap.layer, gap.reason = gap.layer or "kernel", gap.reason or "events were lost"
  end
  tables.slice_args, tables.counter_args = take_args(tables.slice), take_args(tables.counter)
  tables.metadata = add_entries({}, spec.metadata)
  tables.perf_stats = add_entries({}, spec.perf_stats)

  return core.fixture {
    tables = to_native(tables),
    events = to_native(events),
    start_ts = spec.start_ts or math.min(first, spec.end_ts or first),
    end_ts = spec.end_ts or math.max(last, spec.start_ts or last),
    cpu_count = spec.cpu_count or cpu_count,
  }
end

return function(spec)
  local ok, result = pcall(build, spec)
  if ok then return result end
  error(type(result) == "string" and result:gsub("^[^\n]-fixture[.lua]*:%d+: ", "") or result, 2)
end
