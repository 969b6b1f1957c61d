-- An SQLite database as an output. Rows are added a block at a time, under a heading:
--   { name, columns }, where a column is { name, type, unit, doc } and needs only its name.
-- A table gains the columns that a later heading brings, and `tracelua_columns` describes them all.

local encode = require "tracelua.encode"
local fail = require "tracelua.base.fail"
local lfs = require "lfs"
local sqlite = require "tracelua.sqlite"
local unicode = require "tracelua.unicode"

local database = { BLOCK = encode.BLOCK }

local Database = {}
Database.__index = Database

local MAGIC = "SQLite format 3\0"
local APPLICATION_ID, APPLICATION_ID_AT = "tLua", 69

--- For a column's `type`, by the type of a native column. SQLite converts a value to its column's
--- type where it can, so a column whose values may vary in type must have none.
database.TYPES = {
  integer = "INTEGER", boolean = "INTEGER", float = "REAL", number = "NUMERIC", string = "TEXT",
}

--- The `count` values of a list, packed for Database:add.
function database.pack(values, count)
  local cells = {}
  for i = 1, count do
    cells[i] = encode.packed(values[i])
  end
  return table.concat(cells)
end

--- An iterator over the packed rows of a native table, each after the packed values in `lead`.
function database.blocks(rows, lead)
  local pieces, first = { lead }, 1 - encode.BLOCK
  for i = 1, #rows:columns() do
    pieces[i + 1] = ""
  end
  return function()
    first = first + encode.BLOCK
    return first <= #rows and encode.packed_rows(rows, first, pieces) or nil
  end
end

local function is_foreign(path)
  local file <close> = io.open(path, "rb")
  local head = file and file:read(100) or ""
  return head:sub(1, #MAGIC) == MAGIC
    and head:sub(APPLICATION_ID_AT, APPLICATION_ID_AT + 3) ~= APPLICATION_ID
end

--- Raises unless a database may be written to the output that has this context.
function database.check(context)
  local path = context.path or fail.usage("a database can only be written to a file: -o FILE.db")
  -- Whoever names a database of their own expects tables to be added to it.
  if is_foreign(path) then
    fail.usage("cannot write %s: it is a database that traceLua did not make, and all of its "
      .. "tables would be lost", path)
  end
  -- SQLite would apply the old file's log to the new one.
  for _, ending in ipairs { "-wal", "-journal" } do
    if (lfs.attributes(path .. ending, "size") or 0) > 0 then
      fail.usage("cannot write %s: another program is changing it, or left %s%s",
        path, path, ending)
    end
  end
end

function Database:check(done, problem)
  return done or fail.with(fail.SCRIPT, "cannot write %s: %s", self.path, problem)
end

function Database:run(sql, packed) self:check(self.connection:run(sql, packed)) end

--- The database in the draft of the output that has this context.
function database.open(context)
  database.check(context)
  local self = setmetatable({ path = context.path, tables = {}, taken = {} }, Database)
  self.connection = self:check(sqlite.open(context.draft))
  -- A draft that fails is thrown away, and one that is published is synced then.
  self:run("PRAGMA journal_mode = OFF")
  self:run("PRAGMA synchronous = OFF")
  self:run("PRAGMA application_id = " .. string.unpack(">i4", APPLICATION_ID))
  self:run("BEGIN")
  self:run("CREATE TABLE tracelua_columns "
    .. "(table_name TEXT, name TEXT, unit TEXT, description TEXT)")
  self.taken.tracelua_columns = true
  return self
end

local function quoted(name) return '"' .. name:gsub('"', '""') .. '"' end

-- SQLite ignores the case of a name.
local function claim(taken, wanted)
  local stem = unicode.clean(wanted)
  local name, count = stem, 1
  while taken[name:lower()] do
    count = count + 1
    name = stem .. "_" .. count
  end
  taken[name:lower()] = true
  return name
end

local function new_table(self, wanted)
  local is_reserved = wanted:lower():find("^sqlite_")
  local name = claim(self.taken, is_reserved and "_" .. wanted or wanted)
  self.tables[wanted] = { name = name, columns = {}, taken = {} }
  return self.tables[wanted]
end

--- Says where the rows of the following calls of `add` go.
function Database:begin(heading)
  local is_new = not self.tables[heading.name]
  local target = self.tables[heading.name] or new_table(self, heading.name)
  local names, added, times = {}, {}, {}
  for i, column in ipairs(heading.columns) do
    times[column.name] = (times[column.name] or 0) + 1
    local key = times[column.name] .. " " .. column.name
    if not target.columns[key] then
      local name = claim(target.taken, column.name)
      target.columns[key] = quoted(name)
      added[#added + 1] = quoted(name) .. (column.type and " " .. column.type or "")
      self:run("INSERT INTO tracelua_columns VALUES (?, ?, ?, ?)",
        database.pack({ target.name, name, column.unit, column.doc }, 4))
    end
    names[i] = target.columns[key]
  end
  if is_new then
    self:run(("CREATE TABLE %s (%s)"):format(quoted(target.name), table.concat(added, ", ")))
  else
    for _, definition in ipairs(added) do
      self:run(("ALTER TABLE %s ADD COLUMN %s"):format(quoted(target.name), definition))
    end
  end
  self.insert = ("INSERT INTO %s (%s) VALUES (%s)")
    :format(quoted(target.name), table.concat(names, ", "), ("?"):rep(#names, ", "))
end

--- Adds one or more packed rows.
function Database:add(packed) self:run(self.insert, packed) end

--- Writes all that is pending. The output is still to be committed.
function Database:finish()
  self:run("COMMIT")
  self.connection:close()
end

return database
