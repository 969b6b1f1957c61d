-- Writing any value of a result as JSON, with exact integers and keys in a fixed order.

local encode = require "tracelua.encode"
local output = require "tracelua.base.output"
local shape = require "tracelua.base.shape"

local json = {}

local writers = {}

--- Writes to anything with a `write` method. `order` lists the keys that come first in any object.
function json.write(out, value, order) writers[shape.kind(value)](out, value, order) end

function writers.scalar(out, value) out:write(encode.json(shape.scalar(value))) end

function writers.list(out, list, order)
  out:write("[")
  for i = 1, #list do
    if i > 1 then out:write(",") end
    json.write(out, list[i], order)
  end
  out:write("]")
end

function writers.object(out, object, order)
  for i, key in ipairs(shape.keys(object, order)) do
    out:write((i == 1 and "{" or ",") .. encode.json(tostring(key)) .. ":")
    json.write(out, object[key], order)
  end
  out:write("}")
end

writers.column = writers.list

function writers.plot(out, plot)
  local export, opening = require("tracelua.plot.export")(plot), "{"
  for _, key in ipairs { "_plot", "options", "units", "data" } do
    out:write(opening .. '"' .. key .. '":')
    local value = export[key]
    local is_empty = type(value) == "table" and not next(value)
    if is_empty then out:write("{}") else json.write(out, value) end
    opening = ","
  end
  out:write("}")
end

function writers.table(out, native)
  local pieces = {}
  for i, name in ipairs(native:columns()) do
    pieces[i] = (i == 1 and ",{" or ",") .. encode.json(name) .. ":"
  end
  pieces[#pieces + 1] = pieces[1] and "}" or ",{}"
  out:write("[")
  for first = 1, #native, encode.BLOCK do
    local rows = encode.json_rows(native, first, pieces)
    out:write(first == 1 and rows:sub(2) or rows)
  end
  out:write("]")
end

function json.encode(value, order)
  local buffer = output.buffer()
  json.write(buffer, value, order)
  return buffer:text()
end

return json
