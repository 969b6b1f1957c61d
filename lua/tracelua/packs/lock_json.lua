-- The JSON of tracelua.lock. It is laid out the same way every time, with keys in a fixed order, so
-- that a change makes a small diff. A string keeps its bytes, since a path need not be UTF-8.

local bom = require "tracelua.base.bom"
local decode = require "tracelua.decode"
local names = require "tracelua.base.names"

local lock_json = {}

-- Any other key follows these, in alphabetical order.
local FIELD_ORDER = {
  "format", "packs", "version", "git", "rev", "commit", "folder", "sha256", "requires", "metrics",
}

-- The keys of these objects are the names of packs, and not fields.
local KEYED_BY_PACK = { packs = true, requires = true }

local Object = {} -- the metatable that tells an empty object from an empty array

function lock_json.new_object() return setmetatable({}, Object) end

--- Whether a decoded value is a JSON object.
function lock_json.is_object(value) return getmetatable(value) == Object end

--- The value of a text, in which null is nil. Else nil, and what is wrong and where.
function lock_json.decode(text)
  text = bom.strip(text)
  local value, problem, offset = decode.document(text, Object)
  if not problem then return value end
  local _, newlines = text:sub(1, offset - 1):gsub("\n", "")
  return nil, ("%s, in line %d"):format(problem, newlines + 1)
end

local function escape(character)
  if character == '"' or character == "\\" then return "\\" .. character end
  return ("\\u%04x"):format(character:byte())
end

local function quoted(text) return '"' .. text:gsub('[\0-\31"\\]', escape) .. '"' end

local function keys_of(object, first)
  local keys, is_listed = {}, {}
  for _, key in ipairs(first) do
    if object[key] ~= nil then table.insert(keys, key) end
    is_listed[key] = true
  end
  for _, key in ipairs(names.of(object)) do
    if not is_listed[key] then table.insert(keys, key) end
  end
  return keys
end

local encode

local function encode_object(object, indent, is_keyed_by_pack)
  local inner, lines = indent .. "  ", {}
  for i, key in ipairs(keys_of(object, is_keyed_by_pack and {} or FIELD_ORDER)) do
    local value = encode(object[key], inner, not is_keyed_by_pack and KEYED_BY_PACK[key])
    lines[i] = "\n" .. inner .. quoted(key) .. ":" .. value
  end
  return "{" .. table.concat(lines, ",") .. "\n" .. indent .. "}"
end

local function encode_array(array, indent)
  local length, items = 0, {}
  for index in pairs(array) do -- `#` could stop at a null
    length = math.max(length, index)
  end
  for i = 1, length do
    items[i] = encode(array[i], indent)
  end
  return "[" .. table.concat(items, ",") .. "]"
end

function encode(value, indent, is_keyed_by_pack)
  if type(value) == "string" then return quoted(value) end
  if value == nil or value == math.huge or value == -math.huge then return "null" end
  if type(value) ~= "table" then return tostring(value) end
  if lock_json.is_object(value) or type(next(value)) == "string" then
    return encode_object(value, indent, is_keyed_by_pack)
  end
  return encode_array(value, indent)
end

--- The whole text of the file.
function lock_json.encode(document) return encode(document, "") .. "\n" end

return lock_json
