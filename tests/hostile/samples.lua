-- A short trace of each format that has `sched` rows: { bytes, whole }. `whole` holds the lengths
-- at which a cut falls between two packets, lines or records, and so cannot be seen.

local cli = require "tests.support.cli"
local ftrace = require "tests.support.ftrace"
local protobuf = require "tests.support.protobuf"
local writer = require "tests.dat.writer"

local function perfetto()
  local bytes, whole, at = cli.read(cli.TRACE), {}, 1
  while at < 60000 do
    local len, body = protobuf.read_varint(bytes, at + 1)
    at = body + len
    whole[at - 1] = true
  end
  return { bytes = bytes:sub(1, at - 1), whole = whole }
end

local function text()
  local bytes = ftrace.output("zcat | grep -e '^#' -e sched_ | head -n 200",
    cli.read "tests/traces/tracefs.txt.gz")
  local whole = {}
  for at in bytes:gmatch("()\n") do whole[at] = true end
  return { bytes = bytes, whole = whole }
end

local function dat()
  local spec = {}
  for cpu = 1, 3 do
    spec[cpu] = { {}, {}, {} }
    for i = 0, 119 do
      local tid = cpu * 10
      table.insert(spec[cpu][i // 40 + 1],
        writer.switch(1000 + i * 50 + cpu, tid + i % 3, tid + (i + 1) % 3))
    end
  end
  return { bytes = writer.file(spec), whole = {} }
end

-- A recording's first records in pipe mode, where the events' formats precede them.
local function perf()
  local file = ftrace.output("zstd -dc", cli.read "tests/traces/sched.perf.data.zst")
  local attr_size, attrs, attrs_len, data, data_len = ("<i8i8i8i8i8"):unpack(file, 17)
  local parts, whole, len = {}, {}, 0
  local function add(bytes)
    parts[#parts + 1], len = bytes, len + #bytes
    whole[len] = true
  end
  local function section(at)
    local offset, size = ("<i8i8"):unpack(file, at + 1)
    return file:sub(offset + 1, offset + size)
  end
  add(("<c8i8"):pack("PERFILE2", 16))
  for at = attrs, attrs + attrs_len - 1, attr_size do
    local body = file:sub(at + 1, at + attr_size - 16) .. section(at + attr_size - 16)
    add(("<I4I2I2"):pack(64, 0, 8 + #body) .. body)
  end
  local formats = section(data + data_len)
  formats = formats .. ("\0"):rep(-#formats % 8)
  add(("<I4I2I2I4I4"):pack(66, 0, 16, #formats, 0) .. formats)
  local at = data + 1
  while at < data + 40000 do
    local size = ("<I2"):unpack(file, at + 6)
    add(file:sub(at, at + size - 1))
    at = at + size
  end
  return { bytes = table.concat(parts), whole = whole }
end

return { perfetto = perfetto(), text = text(), dat = dat(), perf = perf() }
