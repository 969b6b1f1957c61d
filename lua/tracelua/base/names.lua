-- Lists of names, for messages.

local core = require "tracelua.core"

local names = {}

--- The string keys of a table, sorted.
function names.of(map)
  local list = {}
  for key in pairs(map) do
    if type(key) == "string" then list[#list + 1] = key end
  end
  table.sort(list)
  return list
end

--- "a, b and c", or with another last word.
function names.join(list, word)
  if #list < 2 then return list[1] or "" end
  return ("%s %s %s"):format(table.concat(list, ", ", 1, #list - 1), word or "and", list[#list])
end

--- Says that `name` is none of `known`, and offers the nearest or else all of them.
function names.unknown(what, name, known) return core.unknown(what, tostring(name), known) end

return names
