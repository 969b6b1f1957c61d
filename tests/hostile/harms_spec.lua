-- A whole recording, harmed as recordings are in practice, gives each metric either the answer of
-- the whole or a quality other than `complete`. The harms that leave no evidence in the file, which
-- docs/limits.md lists, are left out.

local cli = require "tests.support.cli"
local dkjson = require "dkjson"
local ftrace = require "tests.support.ftrace"
local protobuf = require "tests.support.protobuf"

local SEED, ROUNDS = 20240607, 3

local HEADLINES = {
  cpu = { "cpu_time" },
  latency = { "count", "total", "max", "p99" },
  oom = { "count" },
  slices = { "count", "unfinished" },
}

local function pick(list) return list[math.random(#list)] end

local function keep(list, wanted)
  local kept = {}
  for i, item in ipairs(list) do
    if wanted(item, i) then kept[#kept + 1] = item end
  end
  return kept
end

local function without_range(list)
  local from = math.random(#list // 10, #list * 7 // 10)
  local to = from + math.random(#list // 20, #list // 5)
  return keep(list, function(_, i) return i < from or i > to end)
end

local function cut(list)
  return table.move(list, 1, math.random(#list // 4, #list * 3 // 4), 1, {})
end

local function switches_agree(lines)
  local running = {}
  for _, line in ipairs(lines) do
    local cpu, prev, next = line:match("%[(%d+)%].* prev_pid=(%d+).* next_pid=(%d+)")
    if cpu and (running[cpu] or prev) ~= prev then return false end
    if cpu then running[cpu] = next end
  end
  return true
end

local function text_recording()
  local text = ftrace.output("gzip -dc " .. cli.quote(ftrace.TRACES .. "tracefs.txt.gz"))
  local header, lines = {}, {}
  for line in text:gmatch("[^\n]*\n") do
    table.insert(line:find("^#") and header or lines, line)
  end
  header = table.concat(header)

  -- As the kernel would have written it, had it recorded only these.
  local function recorded(kept)
    return header:gsub("%d+/%d+", #kept .. "/" .. #kept, 1) .. table.concat(kept)
  end

  local harms = {}

  function harms.filter()
    local switches = keep(lines, function(line) return line:find(" next_pid=[1-9]") end)
    local kept
    repeat -- a task that always takes its CPU from the one that it left it to leaves no evidence
      local tid = pick(switches):match(" next_pid=(%d+)")
      kept = keep(lines, function(line)
        return line:find("-" .. tid .. " ", 1, true) or line:find("pid=" .. tid .. "%f[%D]")
      end)
    until not switches_agree(kept)
    return recorded(kept)
  end

  local sources = { " sched_switch: ", " sched_wak", " mark_victim: " }
  function harms.drop_source(round)
    return recorded(keep(lines, function(line) return not line:find(sources[round], 1, true) end))
  end

  function harms.join()
    local shift = math.random(20, 200)
    local later = text:gsub(" (%d+)(%.%d+: )", function(seconds, rest)
      return " " .. tonumber(seconds) + shift .. rest
    end)
    return text .. later, 2
  end

  function harms.cut() return header .. table.concat(cut(lines)) end

  function harms.remove_range() return header .. table.concat(without_range(lines)) end

  return text, harms
end

-- The number of the field at `at`, where its content starts, and where the next field does.
local function field_at(bytes, at)
  local tag, start = protobuf.read_varint(bytes, at)
  local value, after = protobuf.read_varint(bytes, start)
  if tag & 7 == 0 then return tag >> 3, start, after end
  assert(tag & 7 == 2, "a packet's own fields are varints and messages")
  return tag >> 3, after, after + value
end

-- Each as { bytes, fields }, the latter a set of field numbers.
local function packets_of(bytes)
  local packets, at = {}, 1
  while at <= #bytes do
    local _, inside, after = field_at(bytes, at)
    local packet = { bytes = bytes:sub(at, after - 1), fields = {} }
    while inside < after do
      local number, _, following = field_at(bytes, inside)
      packet.fields[number], inside = true, following
    end
    packets[#packets + 1], at = packet, after
  end
  return packets
end

local function perfetto_recording()
  local FTRACE_EVENTS, FTRACE_STATS, SYS_STATS, PROCESS_STATS = 1, 34, 7, 9
  local bytes = cli.read(cli.TRACE)
  local packets = packets_of(bytes)

  local function file_of(kept)
    local parts = {}
    for i, packet in ipairs(kept) do
      parts[i] = packet.bytes
    end
    return table.concat(parts)
  end

  local harms = {}

  local sources = { { FTRACE_EVENTS, FTRACE_STATS }, { SYS_STATS }, { PROCESS_STATS } }
  function harms.drop_source(round)
    local first, second = table.unpack(sources[round])
    return file_of(keep(packets, function(packet)
      return not (packet.fields[first] or packet.fields[second])
    end))
  end

  -- The other recording has no share in the answers, so any complete one must be the first's.
  function harms.join(round)
    local other = cli.read(ftrace.TRACES .. "syscalls.pftrace")
    return round == 1 and other .. bytes or bytes .. other
  end

  function harms.cut() return file_of(cut(packets)) end

  function harms.remove_range() return file_of(without_range(packets)) end

  return bytes, harms
end

local function lines_of(metric, paths)
  local lines = {}
  for line in cli.run { "-q", "-j", "1", "-f", "json", metric, table.unpack(paths) }.out
    :gmatch("[^\n]+") do
    lines[#lines + 1] = dkjson.decode(line)
  end
  assert.equal(#paths, #lines)
  return lines
end

-- `times` is how many copies of the whole the harmed file holds.
local function assert_right_or_doubted(metric, whole, harmed, times)
  if not harmed.result or harmed.quality.status ~= "complete" then return end
  for _, key in ipairs(HEADLINES[metric]) do
    local adds_up = key ~= "max" and key ~= "p99"
    local expected = whole.result[key] * (adds_up and times or 1)
    if harmed.result[key] then
      assert.equal(expected, harmed.result[key], ("%s's %s"):format(metric, key))
    end
  end
end

for format, make in pairs { text = text_recording, perfetto = perfetto_recording } do
  describe("#slow a harmed recording in " .. format, function()
    local bytes, harms = make()
    local whole = {}

    setup(function()
      local path = ftrace.save(bytes)
      for metric in pairs(HEADLINES) do
        whole[metric] = lines_of(metric, { path })[1]
        assert.equal("complete", whole[metric].quality.status)
      end
    end)

    for name, harm in pairs(harms) do
      it("is right or not complete after " .. name, function()
        math.randomseed(SEED)
        local paths, copies = {}, {}
        for round = 1, ROUNDS do
          local harmed, times = harm(round)
          assert.is_true(harmed ~= bytes)
          paths[round], copies[round] = ftrace.save(harmed), times or 1
        end
        for metric in pairs(HEADLINES) do
          for round, line in ipairs(lines_of(metric, paths)) do
            assert_right_or_doubted(metric, whole[metric], line, copies[round])
          end
        end
      end)
    end
  end)
end
