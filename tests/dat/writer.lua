-- Writes trace.dat files, as trace-cmd.dat.v6(5) and .v7(5) describe them.
--
--   writer.file {
--     version = 7, codec = "zstd", big_endian = true, word = 4,     -- all optional
--     options = { { ID, bytes } },
--     { page, page }, { page },                                     -- each CPU's
--     instances = { camera = { { page }, {} } },
--     formats = { text }, own_formats = { text }, strings = text,   -- more than the usual ones
--     latency = text,                                               -- in place of any CPU
--   }
--
-- A page is a list of records, and may have `missed`: a count, or true. A record is what
-- writer.switch, .marker or .sample gives, or { ts = T, stamp = true } for an absolute time, or
-- { ts = T, discard = BYTES }.

local ftrace = require "tests.support.ftrace"

local writer = { PAGE = 4096, ORIGIN = 0x1000 }

local function field(declaration, offset, size, signed)
  return ("\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:%d;\n")
    :format(declaration, offset, size, signed or 0)
end

local function format(name, id, fields, print)
  return ("name: %s\nID: %d\nformat:\n"):format(name, id)
    .. field("unsigned short common_type", 0, 2) .. field("unsigned char common_flags", 2, 1)
    .. field("unsigned char common_preempt_count", 3, 1) .. field("int common_pid", 4, 4, 1) .. "\n"
    .. table.concat(fields) .. "\nprint fmt: " .. print .. "\n"
end

writer.field, writer.format = field, format

local function marker_format(word)
  return format("print", 5, { field("unsigned long ip", 8, word), field("char buf", 8 + word, 0) },
    '"%ps: %s", (void *)REC->ip, REC->buf')
end

-- The states' bits are no real kernel's, so only this text can tell them.
local SWITCH = format("sched_switch", 70, {
  field("char prev_comm[16]", 8, 16), field("pid_t prev_pid", 24, 4, 1),
  field("int prev_prio", 28, 4, 1), field("int prev_state", 32, 4, 1),
  field("char next_comm[16]", 36, 16), field("pid_t next_pid", 52, 4, 1),
  field("int next_prio", 56, 4, 1),
}, '"%s", __print_flags(REC->prev_state, "|", { 1, "D"} , { 0x02, "K" }, { 4, "S" })')

local SAMPLE = format("sample", 71, {
  field("s8 small", 8, 1, 1), field("u16 middle", 10, 2), field("__data_loc char[] label", 12, 4),
  field("s64 large", 16, 8, 1), field("u32 pair[2]", 24, 8), field("u64 caller", 32, 8),
}, '"small=%d label=%s caller=%ps", REC->small, __get_str(label), REC->caller')

function writer.switch(ts, prev, next, state)
  return { ts = ts, id = 70, tid = prev, layout = "c16i4i4i4c16i4i4",
    "t" .. prev, prev, 120, state or 4, "t" .. next, next, 110 }
end

function writer.marker(ts, tid, text)
  return { ts = ts, id = 5, tid = tid, layout = "Wz", writer.ORIGIN, text .. "\n" }
end

function writer.sample(ts, tid, label)
  return { ts = ts, id = 71, tid = tid, layout = "i1xI2I4i8I4I4I8z",
    -3, 65000, #label + 1 << 16 | 40, -(1 << 40), 7, 8, writer.ORIGIN + 0x110, label }
end

-- "W" in a layout is the kernel's word.
local function packer(spec)
  return function(layout, ...)
    return ((spec.big_endian and ">" or "<") .. layout:gsub("W", "I" .. spec.word)):pack(...)
  end
end

local function padded(bytes, unit) return bytes .. ("\0"):rep(-#bytes % unit) end

local function record_bytes(spec, record, delta)
  local pack = spec.pack
  local function head(kind, time)
    return pack("I4", spec.big_endian and kind << 27 | time or time << 5 | kind)
  end
  local function long_time(kind, time)
    return head(kind, time % (1 << 27)) .. pack("I4", time >> 27)
  end
  if record.stamp then return long_time(31, record.ts) end
  if record.discard then
    return head(29, delta) .. pack("I4", record.discard + 4) .. ("\xAA"):rep(record.discard)
  end
  local extend = ""
  if delta >= 1 << 27 then extend, delta = long_time(30, delta), 0 end
  local data = pack("I2xxi4" .. record.layout, record.id, record.tid, table.unpack(record))
  data = padded(data, 4)
  if #data <= 112 then return extend .. head(#data // 4, delta) .. data end
  return extend .. head(0, delta) .. pack("I4", #data + 4) .. data
end

local function page_bytes(spec, page)
  local records, clock = "", page[1].ts
  for _, record in ipairs(page) do
    records, clock = records .. record_bytes(spec, record, record.ts - clock), record.ts
  end
  local count = math.type(page.missed) and spec.pack("W", page.missed)
  local commit = #records | (page.missed and 1 << 31 or 0) | (count and 1 << 30 or 0)
  return padded(spec.pack("I8W", page[1].ts, page.commit or commit) .. records .. (count or ""),
    writer.PAGE)
end

local function parts_of(spec)
  local pack, word = spec.pack, spec.word
  local header = field(" u64 timestamp", 0, 8) .. field(" local_t commit", 8, word, 1)
    .. field(" int overwrite", 8, 1, 1) .. field(" char data", 8 + word, writer.PAGE - 8 - word, 1)
  local function formats(texts)
    return pack("I4" .. ("s8"):rep(#texts), #texts, table.unpack(texts))
  end
  return {
    pack("zs8zs8", "header_page", header, "header_event", "# compressed entry header\n"),
    formats { marker_format(word), table.unpack(spec.own_formats or {}) },
    pack("I4z", 1, "sched") .. formats { SWITCH, SAMPLE, table.unpack(spec.formats or {}) },
    pack("s4", ("%x t tracing_mark_write\n%x T tidy_up\n%x T last\n")
      :format(writer.ORIGIN, writer.ORIGIN + 0x100, writer.ORIGIN + 0x200)),
    pack("s4", spec.strings or ""),
    pack("s8", "1 stale\n7 saved name\n"),
  }
end

local function options_of(spec, more)
  local bytes = ""
  for _, list in ipairs { spec.options or {}, more } do
    for _, option in ipairs(list) do bytes = bytes .. spec.pack("I2s4", table.unpack(option)) end
  end
  return bytes
end

local function instances_of(spec)
  local name, cpus = next(spec.instances or {})
  return { { name = "", cpus = spec }, name and { name = name, cpus = cpus } }
end

local COMPRESS = {
  zlib = ftrace.zlib,
  zstd = function(bytes) -- one frame of one raw block
    return "\x28\xB5\x2F\xFD\xA0" .. ("<I4I3"):pack(#bytes, #bytes << 3 | 1) .. bytes
  end,
}

local function block(spec, bytes)
  if not spec.codec then return bytes end
  local packed = COMPRESS[spec.codec](bytes)
  return spec.pack("I4I4", #packed, #bytes) .. packed
end

-- The CPUs' data as it lies from `offset`, and each one's { cpu, offset, size }. A chunk is a page.
local function cpu_data(spec, cpus, offset)
  local bytes, places = "", {}
  for i, pages in ipairs(cpus) do
    local data = ""
    for _, page in ipairs(pages) do data = data .. block(spec, page_bytes(spec, page)) end
    bytes = bytes .. ("\0"):rep(-(offset + #bytes) % writer.PAGE)
    places[i] = { i - 1, offset + #bytes, #data }
    if spec.codec and #pages > 0 then data = spec.pack("I4", #pages) .. data end
    bytes = bytes .. data
  end
  return bytes, places
end

local function flyrecord(spec, cpus, offset)
  local data, places = cpu_data(spec, cpus, offset + 10 + 16 * #cpus)
  local bytes = "flyrecord\0"
  for _, place in ipairs(places) do bytes = bytes .. spec.pack("I8I8", place[2], place[3]) end
  return bytes .. data
end

local function version_6(spec, start)
  local instance = instances_of(spec)[2]
  local function top(offset)
    local buffer = instance and { 3, spec.pack("I8z", offset, instance.name) }
    local bytes = start .. table.concat(parts_of(spec)) .. spec.pack("I4", #spec) .. "options  \0"
      .. options_of(spec, { buffer }) .. "\0\0"
    if spec.latency then return bytes .. "latency  \0" .. spec.latency end
    return bytes .. flyrecord(spec, spec, #bytes)
  end
  local bytes = top(#top(0))
  return instance and bytes .. flyrecord(spec, instance.cpus, #bytes) or bytes
end

-- As trace-cmd does, it puts most options before the CPUs' data, and the buffers' after it.
local function version_7(spec, start)
  local pack = spec.pack
  local function section(id, compressed, bytes)
    return pack("I2I2I4s8", id, compressed and 1 or 0, 0, bytes)
  end
  start = start .. pack("zz", spec.codec or "none", spec.codec and "1" or "")
  local body, first, last = "", { { 8, pack("I4", #spec) } }, {}
  local function here() return #start + 8 + #body end
  for i, part in ipairs(parts_of(spec)) do
    first[#first + 1] = { 15 + i, pack("I8", here()) }
    body = body .. section(15 + i, spec.codec, block(spec, part))
  end
  local options_at = here()
  body = body .. section(0, false, options_of(spec, first) .. pack("I2I4I8", 0, 8, 0))
  local link = #body - 8
  if spec.latency then
    last[1] = pack("I2s4", 22, pack("I8zz", here(), "", "local"))
    local chunks = spec.codec and pack("I4", 2) or ""
    chunks = chunks .. block(spec, spec.latency:sub(1, 100)) .. block(spec, spec.latency:sub(101))
    body = body .. section(22, spec.codec, chunks)
  end
  for _, instance in ipairs(spec.latency and {} or instances_of(spec)) do
    local data, places = cpu_data(spec, instance.cpus, here() + 16)
    local option = pack("I8zzI4I4", here(), instance.name, "local", writer.PAGE, #places)
    for _, place in ipairs(places) do option = option .. pack("I4I8I8", table.unpack(place)) end
    last[#last + 1] = pack("I2s4", 3, option)
    body = body .. section(3, spec.codec, data)
  end
  return start .. pack("I8", options_at) .. body:sub(1, link) .. pack("I8", here())
    .. body:sub(link + 9) .. section(0, false, table.concat(last) .. pack("I2I4I8", 0, 8, 0))
end

function writer.file(spec)
  spec.version, spec.word = spec.version or 6, spec.word or 8
  spec.pack = packer(spec)
  local start = "\x17\x08\x44tracing"
    .. spec.pack("zBBI4", tostring(spec.version), spec.big_endian and 1 or 0, 4, writer.PAGE)
  return (spec.version == 6 and version_6 or version_7)(spec, start)
end

--- A CPUSTAT option.
function writer.stats(cpu, counts)
  return { 2, ("CPU: %d\nentries: 0\noverrun: %d\ncommit overrun: 0\nbytes: 0\ndropped events: %d\n"
    .. "read events: %d\n\0")
    :format(cpu, counts.overrun or 0, counts.dropped or 0, counts.read or 1) }
end

--- A list of CPUs, with the settings of one of the FORMS or any others.
function writer.with(form, spec)
  local all = {}
  for _, settings in ipairs { spec, form } do
    for key, value in pairs(settings) do all[key] = value end
  end
  return writer.file(all)
end

writer.FORMS = {
  ["version 6"] = {},
  ["version 6, big-endian, 32-bit"] = { big_endian = true, word = 4 },
  ["version 7"] = { version = 7, word = 4 },
  ["version 7 with zstd"] = { version = 7, codec = "zstd" },
  ["version 7 with zlib, big-endian"] = { version = 7, codec = "zlib", big_endian = true },
}

return writer
