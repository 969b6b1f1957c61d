-- Text that waits to be written, however long it is. All the spools of a process together hold a
-- few MiB in memory, and the rest in one unlinked file in $TMPDIR.
--
-- A spool is a queue of pieces, each a string or { offset, size } in that file. Reading uses it up.

local fail = require "tracelua.base.fail"
local system = require "tracelua.system"

local spool = {}

local PIECE, MOST_IN_MEMORY = 64 << 10, 4 << 20

local in_memory, on_disk = 0, 0 -- the bytes of all pieces
local file, file_end

local function check(done, problem)
  return done or fail.with(fail.SCRIPT, "cannot keep output in a temporary file: %s", problem)
end

local function store(text)
  if in_memory + #text <= MOST_IN_MEMORY then
    in_memory = in_memory + #text
    return text
  end
  file = file or check(system.scratch())
  if on_disk == 0 then file_end = 0 end
  local piece = { offset = file_end, size = #text }
  check(file:seek("set", file_end))
  check(file:write(text))
  file_end, on_disk = file_end + #text, on_disk + #text
  return piece
end

local function retrieve(piece)
  if type(piece) == "string" then
    in_memory = in_memory - #piece
    return piece
  end
  on_disk = on_disk - piece.size
  check(file:seek("set", piece.offset))
  return check(file:read(piece.size))
end

local function size_of(piece) return type(piece) == "string" and #piece or piece.size end

local function split(piece, size)
  if type(piece) == "string" then return piece:sub(1, size), piece:sub(size + 1) end
  local rest = { offset = piece.offset + size, size = piece.size - size }
  return { offset = piece.offset, size = size }, rest
end

local Spool = {}
Spool.__index = Spool

--- An empty spool, which can stand in for an output. Its `size` is the bytes that it holds.
function spool.new()
  local fields = { size = 0, pieces = {}, first = 1, last = 0, pending = {}, pending_size = 0 }
  return setmetatable(fields, Spool)
end

function spool.is_spool(value) return getmetatable(value) == Spool end

--- For a forked process, which must not touch its parent's file, nor the spools that use it.
function spool.detach()
  in_memory, on_disk, file = 0, 0, nil
end

local function push(self, piece)
  self.last = self.last + 1
  self.pieces[self.last] = piece
end

local function pop(self)
  local piece = self.pieces[self.first]
  self.pieces[self.first] = nil
  self.first, self.size = self.first + 1, self.size - size_of(piece)
  return piece
end

function Spool:write(text)
  table.insert(self.pending, text)
  self.size, self.pending_size = self.size + #text, self.pending_size + #text
  if self.pending_size >= PIECE then self:flush() end
end

--- Makes a piece of the latest small writes, which until then do not count against the memory.
function Spool:flush()
  if self.pending_size == 0 then return end
  push(self, store(table.concat(self.pending)))
  self.pending, self.pending_size = {}, 0
end

--- An iterator over the text, in pieces.
function Spool:drain()
  self:flush()
  return function() return self.size > 0 and retrieve(pop(self)) or nil end
end

function Spool:copy_to(out)
  for text in self:drain() do
    out:write(text)
  end
end

function Spool:discard() self:copy_to { write = function() end } end

--- Moves the first `size` bytes to a spool of their own.
function Spool:take(size)
  self:flush()
  local front = spool.new()
  while front.size < size do
    local piece, wanted = self.pieces[self.first], size - front.size
    if size_of(piece) > wanted then
      piece, self.pieces[self.first] = split(piece, wanted)
      self.size = self.size - wanted
    else
      pop(self)
    end
    push(front, piece)
    front.size = front.size + size_of(piece)
  end
  return front
end

--- The first `size` bytes, as a string.
function Spool:read(size)
  local texts = {}
  for text in self:take(size):drain() do
    texts[#texts + 1] = text
  end
  return table.concat(texts)
end

return spool
