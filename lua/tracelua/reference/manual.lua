-- The wording that help() and the generated pages of the manual share.

local core = require "tracelua.core"
local names = require "tracelua.base.names"

local manual = {}

local function short(type) return (type:gsub("tracelua%.", "")) end

local function call(entry, params)
  local words = {}
  for i, param in ipairs(params) do
    words[i] = param[1]
  end
  local options = {}
  for i, option in ipairs(entry.options or {}) do
    options[i] = option[1]
  end
  if options[1] then words[#words + 1] = "{ " .. table.concat(options, ", ") .. " }" end
  local returns = entry.returns and entry.returns ~= "nil" and " -> " .. short(entry.returns) or ""
  return "(" .. table.concat(words, ", ") .. ")" .. returns
end

--- An entry of tracelua.reference by its whole name: "table:head", "trace.dur", "print".
function manual.name(section, entry)
  if section.globals then return entry.name end
  return section.name .. (section.class and entry.params and ":" or ".") .. entry.name
end

--- The ways to write an entry, a line each.
function manual.signatures(section, entry)
  local name = manual.name(section, entry)
  if not entry.params then return { name .. ": " .. short(entry.type) } end
  local lines = { name .. call(entry, entry.params) }
  for i, params in ipairs(entry.overloads or {}) do
    lines[i + 1] = name .. call(entry, params)
  end
  return lines
end

--- A sentence on the looked-up columns of a table with these columns, or nil.
function manual.looked_up(columns)
  local stored, further = {}, {}
  for _, column in ipairs(columns) do
    stored[column.name] = true
  end
  local of_process = stored.upid and { "pid", "process_name" } or {}
  for _, name in ipairs(stored.utid and core.looked_up or of_process) do
    if not stored[name] then further[#further + 1] = "`" .. name .. "`" end
  end
  return further[1] and "It also has the looked-up columns " .. names.join(further) .. "."
end

return manual
