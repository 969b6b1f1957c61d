-- Data as a --check sees it. In plain Lua a misspelt key is nil, and `quality.statu ~= "lossy"`
-- is true. In a strict copy, reading such a key raises, at any depth.

local fail = require "tracelua.base.fail"
local names = require "tracelua.base.names"

local strict = {}

local NONE = {}

local function refuse(path, key, known)
  if next(known) == nil then fail.usage("%s is empty, so it has no key '%s'", path, key) end
  local keys = names.of(known)
  if not keys[1] then fail.usage("%s is a list, so it has no key '%s'", path, key) end
  fail.usage("%s has %s", path, names.unknown("key", key, keys))
end

local function path_to(path, key)
  if type(key) == "string" and key:find("^[%a_][%w_]*$") then return path .. "." .. key end
  return ("%s[%s]"):format(path, key)
end

-- The items of a list are rows: a key that any of them has is, in the others, a nil cell.
local function columns_of(list, declared)
  local columns = {}
  for name in pairs(declared) do
    columns[name] = true
  end
  for _, row in ipairs(list) do
    for name in pairs(type(row) == "table" and row or NONE) do
      columns[name] = true
    end
  end
  return columns
end

-- `declared` maps the keys that a metric declares here to their declarations. `nullable` is the set
-- of keys that may be nil. `copies` keeps a table that is held many times from being copied again.
local function copy_of(value, path, declared, nullable, copies)
  if type(value) ~= "table" then return value end
  if copies[value] then return copies[value] end
  local copy, columns = {}, columns_of(value, declared)
  copies[value] = copy
  for key, item in pairs(value) do
    if type(item) ~= "table" then
      copy[key] = item
    elseif math.type(key) == "integer" then
      copy[key] = copy_of(item, path_to(path, key), NONE, columns, copies)
    else
      local inner = (declared[key] or NONE).columns or NONE
      copy[key] = copy_of(item, path_to(path, key), inner, NONE, copies)
    end
  end
  local function absent(_, key)
    if type(key) ~= "string" or nullable[key] then return nil end
    if declared[key] then
      fail.with(fail.INCONCLUSIVE, "this trace gives no '%s'", path_to(path, key))
    end
    local known = {}
    for _, keys in ipairs { value, nullable } do
      for name in pairs(keys) do
        known[name] = true
      end
    end
    refuse(path, key, known)
  end
  return setmetatable(copy, { __index = absent })
end

--- A strict copy of a value, which messages call `path`. A key that is absent is wrong usage, but
--- inconclusive if it is among the `declared` outputs, and nil if it is in the set `nullable`.
--- Native tables are strict already.
function strict.copy(value, path, declared, nullable)
  return copy_of(value, path, declared or NONE, nullable or NONE, {})
end

--- The same for a library, such as math. Any other value is returned as it is.
function strict.library(library, name)
  if type(library) ~= "table" then return library end
  local function look_up(_, key)
    local value = rawget(library, key)
    if value == nil then refuse(name, tostring(key), library) end
    return value
  end
  return setmetatable({}, { __index = look_up })
end

--- Calls a function as pcall does. Meanwhile a key of a string, which Lua looks up among the
--- string's methods, is strict too.
function strict.call(body)
  local metatable = getmetatable("")
  local methods = metatable.__index
  function metatable.__index(text, key)
    return methods[key] or fail.usage("'%s' is text, so it has no key '%s'", text, key)
  end
  local ran, value = pcall(body)
  metatable.__index = methods
  return ran, value
end

return strict
