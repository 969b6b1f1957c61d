-- Writes simpleperf's files: a perf.data with its sections and records, and its protobuf report.

local perf = require "tests.support.perf"
local protobuf = require "tests.support.protobuf"

local simpleperf = { KERNEL = 0, MODULE = 1, ELF = 2, DEX = 3, JIT_MAP = 4 }

local field = protobuf.field

--- An entry of the section FILE. A symbol is { address, size, name }.
local function plain_entry(file)
  local body = ("<zI4i8I4"):pack(file.path, file.kind, file.min_vaddr or 0, #file)
  for _, symbol in ipairs(file) do
    body = body .. ("<i8I4z"):pack(table.unpack(symbol))
  end
  if file.kind == simpleperf.DEX then body = body .. ("<I4i8"):pack(1, 0x70) end
  if file.offset then body = body .. ("<i8"):pack(file.offset) end
  return ("<s4"):pack(body)
end

local function protobuf_entry(file)
  local body = field(1, file.path) .. field(2, file.kind) .. field(3, file.min_vaddr or 0)
  for _, symbol in ipairs(file) do
    body = body .. field(4, field(1, symbol[1]) .. field(2, symbol[2]) .. field(3, symbol[3]))
  end
  if file.offset then
    body = body .. field(file.kind == simpleperf.MODULE and 7 or 6, field(1, file.offset))
  end
  return ("<s4"):pack(body)
end

local function with_bits(bytes, features)
  local words = { 0, 0, 0, 0 }
  for _, feature in ipairs(features) do
    local word = feature[1] // 64 + 1
    words[word] = words[word] | 1 << feature[1] % 64
  end
  return bytes:sub(1, 72) .. ("<i8i8i8i8"):pack(table.unpack(words)) .. bytes:sub(105)
end

--- The file of a perf.writer, with simpleperf's sections in place of perf's. `own` may have
--- `files`, `newer` to write those as FILE2, and `meta`, a list of keys and values in turn.
function simpleperf.file(writer, own)
  local entries = {}
  for i, file in ipairs(own.files or {}) do
    entries[i] = own.newer and protobuf_entry(file) or plain_entry(file)
  end
  local features = { { 4, writer:text("5.10.0") } }
  if writer.build_ids[1] then table.insert(features, 1, { 2, table.concat(writer.build_ids) }) end
  if not own.newer then table.insert(features, { 128, table.concat(entries) }) end
  if own.meta then table.insert(features, { 129, table.concat(own.meta, "\0") .. "\0" }) end
  table.insert(features, { 130, "an aid for debugging" })
  if own.newer then table.insert(features, { 132, table.concat(entries) }) end
  function writer.features() return features end
  return with_bits(writer:file(), features)
end

--- Adds a record of any length, in pieces of `size` bytes.
function simpleperf.split(writer, type, body, size)
  local whole = ("<I4I2I2"):pack(type, (8 + #body) >> 16, (8 + #body) & 0xFFFF) .. body
  for at = 1, #whole, size do
    writer:record(32772, whole:sub(at, at + size - 1))
  end
  return writer:record(32773, "")
end

--- Adds the MMAP2 of Java that the JIT compiled.
function simpleperf.jit_mmap(writer, v)
  local body = ("<i4i4i8i8i8c24I4I4c32")
    :pack(v.pid, v.pid, v.start, v.len, 0, "", 0x4005, 0, v.name)
  return writer:timed(10, body, { pid = v.pid, misc = perf.USER })
end

--- The messages of a report. A frame is { address, file, symbol }.
simpleperf.message = {}

function simpleperf.message.sample(v)
  local body = field(1, v.ts) .. field(2, v.tid)
  for _, frame in ipairs(v) do
    body = body .. field(3, field(1, frame[1]) .. field(2, frame[2]) .. field(3, frame[3]))
  end
  return field(1, body .. field(4, v.period or 1) .. field(5, v.event or 0))
end

function simpleperf.message.totals(kept, lost) return field(2, field(1, kept) .. field(2, lost)) end

function simpleperf.message.file(id, path, ...)
  local body = field(1, id) .. field(2, path)
  for _, symbol in ipairs { ... } do
    body = body .. field(3, symbol)
  end
  return field(3, body)
end

function simpleperf.message.thread(tid, pid, name)
  return field(4, field(1, tid) .. field(2, pid) .. field(3, name))
end

function simpleperf.message.about(traces_off_cpu, ...)
  local body = ""
  for _, event in ipairs { ... } do
    body = body .. field(1, event)
  end
  return field(5, body .. field(2, "com.example") .. field(6, traces_off_cpu))
end

function simpleperf.message.switch(is_in, ts, tid)
  return field(6, field(1, is_in) .. field(2, ts) .. field(3, tid))
end

function simpleperf.report(messages)
  local parts = { "SIMPLEPERF\1\0" }
  for i, message in ipairs(messages) do
    parts[i + 1] = ("<s4"):pack(message)
  end
  return table.concat(parts) .. "\0\0\0\0"
end

return simpleperf
