-- The folded format, which flamegraph.pl, speedscope and others read: a line `a;b;c WEIGHT` for
-- each row of a result's flame plots, and nothing else. A differential plot has two weights.

local fail = require "tracelua.base.fail"
local shape = require "tracelua.base.shape"
local unicode = require "tracelua.unicode"

local format = {}

local function flames_in(value, found)
  local kind = shape.kind(value)
  if kind == "plot" and value._plot == "flame" then found[#found + 1] = value end
  for _, key in ipairs((kind == "object" or kind == "list") and shape.keys(value) or {}) do
    flames_in(value[key], found)
  end
  return found
end

local function write_stacks(out, data, options)
  if #data == 0 then return end
  local bases = options.base and data:col(options.base)
  for i, stack, weight in data:each(options.stack, options.value) do
    if not options.value then weight = 1 end
    if bases then weight = ("%s %s"):format(bases[i] or 0, weight or 0) end
    if stack and weight then out:write(("%s %s\n"):format(unicode.clean(stack), weight)) end
  end
end

function format.record(out, record)
  if record.result == nil then return end
  local flames = flames_in(record.result, {})
  if not flames[1] then fail.usage("-f folded needs a flame plot, such as flamegraph's") end
  for _, flame in ipairs(flames) do
    write_stacks(out, flame.data, flame.options)
  end
end

return format
