-- Writes small perf.data files, by the kernel's perf.data-file-format.txt and perf_event_open(2).
--
--   local w = perf.writer { big_endian = true, events = { { name = "cycles" } } }
--   w:comm { pid = 5, name = "app" }:sample { ts = 10, pid = 5, ip = 0x1000 }
--   perf.load(w:file()).sample[1].thread_name   -- "app"; w:pipe() is the same in pipe mode

local cells = require "tests.support.cells"
local cli = require "tests.support.cli"
local tracelua = require "tracelua"

local perf = { KERNEL = 1, USER = 2, IN_KERNEL = -128, IN_USER = -512 }

-- A sample's fields in their order: name, bit of sample_type.
local FIELDS = {
  { "identifier", 16 }, { "ip", 0 }, { "tid", 1 }, { "ts", 2 }, { "addr", 3 }, { "id", 6 },
  { "cpu", 7 }, { "period", 8 }, { "read", 4 }, { "chain", 5 }, { "raw", 10 },
  { "branches", 11 }, { "registers", 12 }, { "dump", 13 },
}
local TRAILER = { "tid", "ts", "id", "cpu", "identifier" }
local USUAL_FIELDS = "ip tid ts id cpu period chain"
local ATTR_SIZE, FREQ, SAMPLE_ID_ALL = 112, 10, 18

local Writer = {}
Writer.__index = Writer

--- An event may have name, type, config, period, frequency, read_format, flags, branch_type,
--- registers (a mask), and `fields`, a string of names from FIELDS.
--- The id of the Nth is 100 + N. `word` is the size of a long.
function perf.writer(options)
  options = options or {}
  return setmetatable({
    big_endian = options.big_endian, word = options.word or 8, events = options.events or { {} },
    records = {}, build_ids = {},
  }, Writer)
end

function Writer:pack(format, ...)
  return string.pack((self.big_endian and ">" or "<") .. format, ...)
end

local function padded(text) return text .. ("\0"):rep(8 - #text % 8) end

local function has(event, field)
  return (event.fields or USUAL_FIELDS):find("%f[%a]" .. field .. "%f[%A]")
end

local function unhex(hex)
  return (hex:gsub("..", function(byte) return string.char(tonumber(byte, 16)) end))
end

function Writer:field(name, values)
  if name == "tid" then return self:pack("i4i4", values.pid or 1, values.tid or values.pid or 1) end
  if name == "cpu" then return self:pack("i4i4", values.cpu or 0, 0) end
  if name == "id" or name == "identifier" then return self:pack("i8", 100 + (values.event or 1)) end
  local list = values[name]
  if name == "raw" then return self:pack("s4", list) end
  if name == "dump" then return list and self:pack("s8i8", list, #list) or self:pack("i8", 0) end
  if name == "read" or name == "branches" or name == "registers" then -- word for word
    return self:pack(("i8"):rep(#list), table.unpack(list))
  end
  if name ~= "chain" then return self:pack("i8", values[name] or name == "period" and 1 or 0) end
  list = list or {}
  return self:pack(("i8"):rep(#list + 1), list.count or #list, table.unpack(list))
end

function Writer:framed(type, misc, body)
  return self:pack("I4I2I2", type, misc, 8 + #body) .. body
end

--- Appends any bytes; `record` a header and body; `timed` also the fields that end a record.
function Writer:bytes(bytes)
  self.records[#self.records + 1] = bytes
  return self
end

function Writer:record(type, body, misc) return self:bytes(self:framed(type, misc or 0, body)) end

function Writer:timed(type, body, values)
  for _, name in ipairs(TRAILER) do
    if has(self.events[values.event or 1], name) then body = body .. self:field(name, values) end
  end
  return self:record(type, body, values.misc)
end

function Writer:sample(values)
  local event, body = self.events[values.event or 1] or self.events[1], ""
  for _, field in ipairs(FIELDS) do
    if has(event, field[1]) then body = body .. self:field(field[1], values) end
  end
  return self:record(9, body, values.misc or perf.USER)
end

function Writer:comm(v) return self:timed(3, self:field("tid", v) .. padded(v.name), v) end

function Writer:fork(v)
  local ids = self:pack("i4i4i4i4i8", v.pid, v.parent, v.tid or v.pid, v.parent, v.ts or 0)
  return self:timed(7, ids, v)
end

--- With `build_id`, in hex, it is an MMAP2 that holds it.
function Writer:mmap(v)
  local body = self:field("tid", v) .. self:pack("i8i8i8", v.start, v.len, v.offset or 0)
  if not v.build_id then return self:timed(1, body .. padded(v.name), v) end
  v.misc = 1 << 14
  return self:timed(10, body .. self:pack("Bxxxc20i8", #v.build_id // 2, unhex(v.build_id), 5)
    .. padded(v.name), v)
end

function Writer:lost(v) return self:timed(2, self:pack("i8i8", 101, v.count), v) end
function Writer:lost_samples(v) return self:timed(13, self:pack("i8", v.count), v) end

--- Adds a file to the list of build ids.
function Writer:build_id(name, hex)
  local body = self:pack("i4c20Bxxx", -1, unhex(hex), #hex // 2) .. padded(name)
  table.insert(self.build_ids, self:framed(67, 1 << 15 | perf.USER, body))
  return self
end

--- Moves the records so far into one zstd stream of stored blocks, in pieces of `size` bytes.
function Writer:compress(type, size)
  local plain = table.concat(self.records)
  self.records = {}
  for at = 1, #plain, size do
    local block = plain:sub(at, at + size - 1)
    local piece = (at == 1 and "\x28\xB5\x2F\xFD\0\x58" or "") .. ("<I3"):pack(#block << 3) .. block
    self:record(type, type == 83 and padded(self:pack("i8", #piece) .. piece) or piece)
  end
  return self
end

function Writer:attr(event)
  local bits, flags = 0, event.flags or 0
  for _, field in ipairs(FIELDS) do
    if has(event, field[1]) then bits = bits | 1 << field[2] end
  end
  for _, flag in ipairs { SAMPLE_ID_ALL, event.frequency and FREQ } do
    flags = flags | 1 << (self.big_endian and 63 - flag or flag)
  end
  return self:pack("c" .. ATTR_SIZE, self:pack("I4I4i8i8i8i8i8c24i8i8", event.type or 0, ATTR_SIZE,
    event.config or 0, event.frequency or event.period or 1, bits, event.read_format or 0, flags,
    "", event.branch_type or 0, event.registers or 0))
end

function Writer:text(text) return self:pack("s4", padded(text)) end

--- Gives the file a command line: a list of words, or one string as hiperf writes it.
function Writer:command(words)
  if type(words) == "string" then
    self.command_line = self:text(words)
    return self
  end
  self.command_line = self:pack("I4", #words)
  for _, word in ipairs(words) do self.command_line = self.command_line .. self:text(word) end
  return self
end

-- A list of { bit, content }.
function Writer:features()
  local described = self:pack("I4I4", #self.events, ATTR_SIZE)
  for i, event in ipairs(self.events) do
    described = described .. self:attr(event) .. self:pack("I4", 1) .. self:text(event.name or "")
      .. self:pack("i8", 100 + i)
  end
  local features = {
    { 2, table.concat(self.build_ids) }, { 3, self:text("box") }, { 4, self:text("6.1.0") },
    { 12, described },
  }
  if self.command_line then table.insert(features, 4, { 11, self.command_line }) end
  return features
end

function Writer:magic() return self.big_endian and "2ELIFREP" or "PERFILE2" end

function Writer:pipe()
  local parts = { self:magic(), self:pack("i8", 16) }
  for i, event in ipairs(self.events) do
    parts[#parts + 1] = self:framed(64, 0, self:attr(event) .. self:pack("i8", 100 + i))
  end
  for _, feature in ipairs(self:features()) do
    parts[#parts + 1] = self:framed(80, 0, self:pack("i8", feature[1]) .. feature[2])
  end
  return table.concat(parts) .. table.concat(self.records)
end

--- The file, and the offset of its data. If `killed`, it is as perf leaves one unfinished.
function Writer:file(killed)
  local ids, attrs, data = "", "", table.concat(self.records)
  for i, event in ipairs(self.events) do
    attrs = attrs .. self:attr(event) .. self:pack("i8i8", 104 + #ids, 8)
    ids = ids .. self:pack("i8", 100 + i)
  end
  local start, features, bits, index, contents = 104 + #ids + #attrs, self:features(), 0, "", ""
  for _, feature in ipairs(features) do
    bits = bits | 1 << feature[1]
    index = index .. self:pack("i8i8", start + #data + 16 * #features + #contents, #feature[2])
    contents = contents .. feature[2]
  end
  local header = self:magic() .. self:pack("i8i8i8i8i8i8i8i8c32", 104, ATTR_SIZE + 16, 104 + #ids,
    #attrs, start, killed and 0 or #data, 0, 0, self:pack("I" .. self.word, bits))
  return header .. ids .. attrs .. data .. (killed and "" or index .. contents), start
end

local folder, saved = cli.folder(), 0

--- Writes bytes to a new file, and returns its path.
function perf.save(bytes)
  saved = saved + 1
  return cli.write(("%s/%d.data"):format(folder, saved), bytes)
end

function perf.load(bytes, options) return tracelua.load(perf.save(bytes), options) end

--- The rows of a table as lists of the named cells, with false for nil.
function perf.cells(t, ...) return cells.rows(t, { ... }, false) end

function perf.warnings(trace) return table.concat(trace.quality.warnings, "\n") end

return perf
