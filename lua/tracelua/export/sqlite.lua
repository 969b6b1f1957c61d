-- A trace's tables as an SQLite database.

local args = require "tracelua.args"
local core = require "tracelua.core"
local database = require "tracelua.render.database"
local fail = require "tracelua.base.fail"
local names = require "tracelua.base.names"

local sqlite = {}

local TABLES = {
  name = "tracelua_tables",
  columns = {
    { name = "name" }, { name = "rows", unit = "count" },
    { name = "quality", doc = "complete, lossy or damaged, by the losses that affect this table" },
    { name = "coverage", unit = "ratio" }, { name = "description" },
  },
}
local FACTS = { name = "tracelua_trace", columns = { { name = "name" }, { name = "value" } } }

local ARGS = {
  name = "slice_args", doc = "The args of slices.", losses_of = "slice",
  columns = {
    { name = "id", doc = "The slice" }, { name = "key" },
    { name = "integer", doc = "Its value is in one of these three columns" },
  },
}

local function schema_of(name)
  if name == ARGS.name then return ARGS end
  for _, known in ipairs(core.schema()) do
    if known.name == name then return known end
  end
  return { name = name, doc = "The kernel events of this name.", columns = {}, is_event = true }
end

local function rows_of(trace, schema)
  if schema.is_event then return trace:events(schema.name) end
  if schema ~= ARGS then return trace[schema.name] end
  return args.of(trace.slice, "id"):select("id", "key", "integer", "real", "text")
end

-- A table that `has` denies may still hold a part of what it is for.
local function recorded_tables(trace)
  local list = {}
  for _, name in ipairs(trace:tables()) do
    if trace:has(name) or #trace[name] > 0 then
      list[#list + 1] = name
      if name == "slice" then list[#list + 1] = ARGS.name end
    end
  end
  return list
end

-- An empty table would say that nothing happened, so one that was not recorded is never written.
local function chosen_tables(trace, wanted)
  local known, is_known, list, is_listed = trace:tables(), {}, {}, {}
  known[#known + 1] = ARGS.name
  table.move(trace:event_names(), 1, #trace:event_names(), #known + 1, known)
  for _, name in ipairs(known) do
    is_known[name] = true
  end
  for _, name in ipairs(wanted) do
    local schema = schema_of(name)
    if not is_known[name] and not trace:has(name) then
      fail.usage("%s", names.unknown("table or recorded event", name, known))
    elseif not trace:has(schema.losses_of or name) and #rows_of(trace, schema) == 0 then
      fail.with(fail.INCONCLUSIVE, "inconclusive: this trace did not record %s", name)
    end
    if not is_listed[name] then list[#list + 1] = name end
    is_listed[name] = true
  end
  return list
end

local function write_table(db, trace, schema, progress)
  local rows, docs, columns = rows_of(trace, schema), {}, {}
  for _, column in ipairs(schema.columns) do
    docs[column.name] = column.doc
  end
  for i, name in ipairs(rows:columns()) do
    local column = rows:col(name)
    local unit = column:unit() ~= "" and column:unit() or nil
    local sql_type = database.TYPES[column:type()]
    columns[i] = { name = name, type = sql_type, unit = unit, doc = docs[name] }
  end
  db:begin { name = schema.name, columns = columns }
  local done = 0
  for block in database.blocks(rows, "") do
    db:add(block)
    done = done + database.BLOCK
    progress(math.min(done / #rows, 1), "writing " .. schema.name)
  end
  local quality = core.quality(trace, { schema.losses_of or schema.name })
  db:begin(TABLES)
  db:add(database.pack({ schema.name, #rows, quality.status, quality.coverage, schema.doc }, 5))
end

local function write_facts(db, trace, path)
  local quality = trace.quality
  db:begin(FACTS)
  local function add(name, value) db:add(database.pack({ name, value }, 2)) end
  add("trace", path)
  for _, name in ipairs { "format", "start_ts", "end_ts", "dur", "cpu_count" } do
    add(name, trace[name])
  end
  add("quality", quality.status)
  add("coverage", quality.coverage)
  for _, warning in ipairs(quality.warnings) do
    add("warning", warning)
  end
  for _, name in ipairs(names.of(trace.metadata)) do
    add("metadata." .. name, trace.metadata[name])
  end
end

sqlite.check = database.check

--- The tables that the first pass should build.
function sqlite.wanted(options)
  if options.table then return options.table end
  local list = { ARGS.name }
  for _, known in ipairs(core.schema()) do
    list[#list + 1] = known.name
  end
  return list
end

--- Writes a trace or a window to an output. `job` has its `path`, the command's `options`, and
--- `progress(share, label)`.
function sqlite.write(out, trace, job)
  local list = job.options.table and chosen_tables(trace, job.options.table)
    or recorded_tables(trace)
  local db = database.open(out.context)
  write_facts(db, trace, job.path)
  for _, name in ipairs(list) do
    write_table(db, trace, schema_of(name), job.progress)
  end
  db:finish()
end

return sqlite
