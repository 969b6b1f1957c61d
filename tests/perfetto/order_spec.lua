-- Kernel events come out whole and in order, however their times are spread and written.

local perfetto = require "tests.support.perfetto"
local protobuf = require "tests.support.protobuf"
local tracelua = require "tracelua"

local CPUS = 4

local function pick(list) return list[math.random(#list)] end

--- For each CPU, its events as { ts, cpu, tid, serial number }.
local function random_events(count, start, steps)
  local by_cpu, ts = {}, start
  for cpu = 1, CPUS do
    by_cpu[cpu] = {}
  end
  for serial = 1, count do
    ts = ts + pick(steps)
    local cpu = math.random(CPUS)
    table.insert(by_cpu[cpu], { ts, cpu, pick { 0, 5, 300, 70000, 4000000, 1 << 30 }, serial })
  end
  return by_cpu
end

--- The rule: the earliest event is next. In a tie the CPU of the last goes on, and else the first.
local function merged(by_cpu)
  local order, next_of, last = {}, { 1, 1, 1, 1 }, nil
  while true do
    local best
    for cpu, events in ipairs(by_cpu) do
      local event = events[next_of[cpu]]
      if event and (not best or event[1] < best[1] or event[1] == best[1] and cpu == last) then
        best = event
      end
    end
    if not best then return order end
    order[#order + 1], last = best, best[2]
    next_of[last] = next_of[last] + 1
  end
end

--- A field of bytes whose length takes four, as the recorder writes it.
local function padded(number, bytes)
  return protobuf.varint(number << 3 | 2) .. string.char(#bytes | 0x80, 0x80, 0x80, 0) .. bytes
end

local function encoded(event)
  local time, thread = protobuf.field(1, event[1]), protobuf.field(2, event[3])
  local payload = protobuf.field(1, event[4]) .. protobuf.field(2, event[2])
  local field = pick { protobuf.field, padded }
  local CPU_FREQUENCY = 11
  local head = math.random(20) == 1 and thread .. time or time .. thread
  return field(2, head .. field(CPU_FREQUENCY, payload))
end

--- The CPUs take turns with bundles of any length.
local function file_of(by_cpu)
  local packets, next_of = {}, { 1, 1, 1, 1 }
  repeat
    local more = false
    for cpu, events in ipairs(by_cpu) do
      local fields = { protobuf.field(1, cpu) }
      for i = next_of[cpu], math.min(next_of[cpu] + math.random(0, 200), #events) do
        fields[#fields + 1], next_of[cpu] = encoded(events[i]), i + 1
      end
      packets[#packets + 1] = { ftrace_events = table.concat(fields) }
      more = more or next_of[cpu] <= #events
    end
  until not more
  return perfetto.file(packets)
end

describe("the events of several CPUs #threads", function()
  for _, case in ipairs {
    { "from time zero", 0, { 0, 1, 7, 100, 40000 } },
    { "in a clock that ticks seldom", 1 << 40, { 0, 0, 0, 0, 1000 } },
    { "in bursts between long pauses", (1 << 35) - 5000, { 0, 1, 1, 2, 3, 5, 9, 40, 1 << 27 } },
    { "whose times outgrow eight bytes", (1 << 56) - 900000, { 0, 3, 500 } },
  } do
    it("are merged as a plain loop merges them, " .. case[1], function()
      math.randomseed(case[2])
      local by_cpu = random_events(7000, case[2], case[3])
      local path, expected = file_of(by_cpu), merged(by_cpu)
      for _, threads in ipairs { 1, 3 } do
        local events = assert(tracelua.load(path, { threads = threads })):events("cpu_frequency")
        local found = perfetto.rows(events, "ts cpu tid state")
        assert.equal(#expected, #found)
        for i, event in ipairs(expected) do
          assert(table.concat(event, " ") == table.concat(found[i], " "), "row " .. i .. " differs")
        end
      end
    end)
  end
end)
