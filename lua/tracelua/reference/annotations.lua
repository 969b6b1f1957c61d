-- The API as annotations for the Lua language server (LuaLS), made from tracelua.reference and the
-- schema of the tables.

local core = require "tracelua.core"
local reference = require "tracelua.reference"
local style = require "tracelua.base.style"

local annotations = {}

local TYPES = { float = "number" } -- where a column's type is not spelt as LuaLS spells it

local function add(lines, text, ...) lines[#lines + 1] = text:format(...) end

local function add_doc(lines, doc, example)
  for paragraph in (doc or ""):gmatch("[^\n]+") do
    for _, line in ipairs(style.wrap(paragraph, 96)) do
      add(lines, "--- %s", line)
    end
  end
  if example then add(lines, "--- ```lua\n--- %s\n--- ```", (example:gsub("\n", "\n--- "))) end
end

local function add_field(lines, name, type, doc)
  add(lines, "---@field %s %s # %s", name, type, (doc or ""):gsub("\n", " "))
end

local function title(name) return (("_" .. name):gsub("_(%w)", string.upper)) end

-- A function's options are a class, so that each has its own help.
local function add_options(lines, section, entry)
  local class = ("tracelua.%s%sOptions"):format(title(section.name), title(entry.name))
  add(lines, "\n---@class %s", class)
  for _, option in ipairs(entry.options) do
    add_field(lines, option[1]:gsub("%??$", "?", 1), option[2], option[3])
  end
  return class
end

local function add_overload(lines, section, entry, params)
  local parts = { section.class and "self: " .. section.class or nil }
  for _, param in ipairs(params) do
    parts[#parts + 1] = param[1] .. ": " .. param[2]
  end
  add(lines, "---@overload fun(%s): %s", table.concat(parts, ", "), entry.returns or "nil")
end

local function add_function(lines, section, entry, prefix)
  local params, words = { table.unpack(entry.params) }, {}
  if entry.options then table.insert(params, { "options?", add_options(lines, section, entry) }) end
  add(lines, "")
  add_doc(lines, entry.doc, entry.example)
  for i, param in ipairs(params) do
    add(lines, "---@param %s %s", param[1], param[2])
    words[i] = param[1]:gsub("%?$", "")
  end
  if entry.returns and entry.returns ~= "nil" then add(lines, "---@return %s", entry.returns) end
  for _, other in ipairs(entry.overloads or {}) do
    add_overload(lines, section, entry, other)
  end
  add(lines, "function %s%s(%s) end", prefix, entry.name, table.concat(words, ", "))
end

-- What a class has beyond its entries.
local further = {}

function further.trace(lines)
  for _, known in ipairs(core.schema()) do
    add_field(lines, known.name, "tracelua.Table." .. known.name, known.doc)
  end
end

function further.table(lines) add(lines, "---@field [integer] tracelua.Row") end

function further.column(lines) add(lines, "---@field [integer] any") end

function further.row(lines) add(lines, "---@field [string] any") end

-- The server knows Lua's own `print` already.
local function add_globals(lines, section)
  for _, entry in ipairs(section.entries) do
    if not entry.params then
      add(lines, "")
      add_doc(lines, entry.doc, entry.example)
      add(lines, "---@type %s\n%s = nil", entry.type, entry.name)
    elseif entry.name ~= "print" then
      add_function(lines, section, entry, "")
    end
  end
end

local function add_section(lines, section)
  if section.globals then return add_globals(lines, section) end
  add(lines, "")
  add_doc(lines, section.doc)
  add(lines, "---@class %s", section.class or section.name)
  for _, operator in ipairs(section.operators or {}) do
    local operand = operator[2] and "(" .. operator[2] .. ")" or ""
    add(lines, "---@operator %s%s: %s", operator[1], operand, operator[3])
  end
  for _, entry in ipairs(section.entries) do
    if not entry.params then add_field(lines, entry.name, entry.type, entry.doc) end
  end
  if further[section.name] then further[section.name](lines) end
  local holder = section.class and title(section.name) or section.name
  add(lines, section.class and "local %s = {}" or "%s = {}", holder)
  local prefix = holder .. (section.class and ":" or ".")
  for _, entry in ipairs(section.entries) do
    if entry.params then add_function(lines, section, entry, prefix) end
  end
end

-- The rows of a trace's own table have known columns.
local function add_table(lines, known)
  local row = "tracelua.Row." .. known.name
  add(lines, "\n---@class %s: tracelua.Row", row)
  for _, column in ipairs(known.columns) do
    local doc = (column.doc or "") .. (column.unit and " (" .. column.unit .. ")" or "")
    add_field(lines, column.name, TYPES[column.type] or column.type, doc)
  end
  add(lines, "\n---@class tracelua.Table.%s: tracelua.Table", known.name)
  add(lines, "---@field [integer] %s", row)
  add(lines, "---@field rows fun(self: tracelua.Table): fun(): %s", row)
end

function annotations.text()
  local lines = { "---@meta tracelua", "-- Written by `traceLua annotations`." }
  add(lines, "\n---@class tracelua.Expr")
  for _, section in ipairs(reference) do
    add_section(lines, section)
  end
  for _, known in ipairs(core.schema()) do
    add_table(lines, known)
  end
  add(lines, "\nreturn tracelua\n")
  return table.concat(lines, "\n")
end

return annotations
