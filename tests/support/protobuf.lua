-- Encodes Lua tables as the messages of protos/*.proto, whose fields they name. A key that is a
-- number is written as that field, undeclared: an integer as a varint, a string as bytes. A string
-- in place of a message is taken for its encoding.

local lfs = require "lfs"

local protobuf = {}

local messages = {}

local function read_schema(path)
  local open = {}
  for line in io.lines(path) do
    local kind, name = line:match("^%s*(%l+) ([%w_]+) {")
    local label, type, field, number = line:match("^%s*(%l*)%s([%w_.]+) ([%w_]+) = (%d+)")
    if kind == "message" then
      messages[name] = {}
      open[#open + 1] = messages[name]
    elseif kind then
      open[#open + 1] = kind == "oneof" and open[#open] or {}
    elseif field and #open > 0 then
      open[#open][field] = {
        number = tonumber(number), type = type:match("[%w_]+$"), repeated = label == "repeated",
        packed = line:find("packed = true") ~= nil, holds = line:match("// (%u%w+),"),
      }
    end
    if line:find("}%s*$") then open[#open] = nil end
  end
end

for name in lfs.dir("protos") do
  if name:find("%.proto$") then read_schema("protos/" .. name) end
end

function protobuf.varint(value)
  local bytes = {}
  while value & ~0x7F ~= 0 do
    bytes[#bytes + 1] = value & 0x7F | 0x80
    value = value >> 7
  end
  bytes[#bytes + 1] = value
  return string.char(table.unpack(bytes))
end

local varint = protobuf.varint

--- The varint that starts at byte `at`, and where what follows it starts.
function protobuf.read_varint(bytes, at)
  local value, shift = 0, 0
  repeat
    local byte = bytes:byte(at)
    value = value | (byte & 0x7F) << shift
    shift = shift + 7
    at = at + 1
  until byte < 0x80
  return value, at
end

--- A field with its tag: an integer or boolean as a varint, a string as bytes.
function protobuf.field(number, value)
  if type(value) == "string" then return varint(number << 3 | 2) .. varint(#value) .. value end
  if type(value) == "boolean" then value = value and 1 or 0 end
  return varint(number << 3) .. varint(value)
end

local FIXED = { double = { 1, "<d" }, fixed64 = { 1, "<i8" }, float = { 5, "<f" } }

local function encode_one(field, value)
  local fixed = FIXED[field.type]
  if fixed then return varint(field.number << 3 | fixed[1]) .. string.pack(fixed[2], value) end
  if type(value) == "table" then value = protobuf.encode(field.holds or field.type, value) end
  return protobuf.field(field.number, value)
end

local function encode_field(field, value)
  if not field.repeated then return encode_one(field, value) end
  local parts = {}
  for i, element in ipairs(value) do
    parts[i] = field.packed and varint(element) or encode_one(field, element)
  end
  local all = table.concat(parts)
  return field.packed and protobuf.field(field.number, all) or all
end

--- The fields are written in the order of their numbers. A field of bytes takes a table too if its
--- comment starts with the name of a message and a comma.
function protobuf.encode(name, values)
  local declared = assert(messages[name], "no message is called " .. name)
  local parts = {}
  for key, value in pairs(values) do
    local field = math.type(key) and { number = key } or declared[key]
    assert(field, name .. " has no field " .. key)
    parts[#parts + 1] = { field.number, encode_field(field, value) }
  end
  table.sort(parts, function(a, b) return a[1] < b[1] end)
  for i, part in ipairs(parts) do
    parts[i] = part[2]
  end
  return table.concat(parts)
end

return protobuf
