-- A function from Lua 5.4's bytecode to the same without the names of locals and upvalues, which
-- are half of the strings that loading it must make. string.dump can only drop them together with
-- the lines. An error in such code still says where it was, but not in which variable.

local HEADER_BYTES = 32 -- with the main function's count of upvalues
local INSTRUCTION_BYTES, NUMBER_BYTES, UPVALUE_BYTES = 4, 8, 3
local NUMBER, STRING = 3, 4 -- the low four bits of a constant's tag
local EMPTY_LIST = "\x80"

local Reader = {}
Reader.__index = Reader

function Reader:skip(bytes) self.at = self.at + bytes end

function Reader:byte()
  self:skip(1)
  return self.code:byte(self.at - 1)
end

-- Seven bits in each byte, from the highest. The last byte has its top bit set.
function Reader:integer()
  local value = 0
  repeat
    local byte = self:byte()
    value = value << 7 | byte & 0x7F
  until byte >= 0x80
  return value
end

function Reader:string() self:skip(math.max(self:integer() - 1, 0)) end

function Reader:constant()
  local kind = self:byte() & 0x0F
  if kind == NUMBER then self:skip(NUMBER_BYTES) end
  if kind == STRING then self:string() end
end

function Reader:range()
  self:integer()
  self:integer()
end

function Reader:variable()
  self:string()
  self:range()
end

function Reader:list(read_item)
  for _ = 1, self:integer() do
    read_item(self)
  end
end

function Reader:body()
  self:string() -- the source
  self:range() -- of its lines
  self:skip(3) -- its parameters, whether it takes more, and its stack
  self:skip(self:integer() * INSTRUCTION_BYTES)
  self:list(Reader.constant)
  self:skip(self:integer() * UPVALUE_BYTES)
  self:list(Reader.body)
  self:skip(self:integer()) -- each instruction's line, as a step
  self:list(Reader.range) -- and for some, as a number

  table.insert(self.kept, self.code:sub(self.kept_from, self.at - 1) .. EMPTY_LIST:rep(2))
  self:list(Reader.variable)
  self:list(Reader.string)
  self.kept_from = self.at
end

return function(code)
  local reader = { code = code, at = HEADER_BYTES + 1, kept = {}, kept_from = 1 }
  setmetatable(reader, Reader):body()
  local unnamed = table.concat(reader.kept)
  assert(string.dump(assert(load(unnamed)), true) == string.dump(load(code), true))
  return unnamed
end
