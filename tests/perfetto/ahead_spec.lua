-- Other threads work on a file's packets ahead of the scan. Nothing may show that they did.

local cells = require "tests.support.cells"
local cli = require "tests.support.cli"
local perfetto = require "tests.support.perfetto"
local protobuf = require "tests.support.protobuf"
local tracelua = require "tracelua"

local BUNDLES, EVENTS = 160, 10

--- A bundle of some 5 KB on a CPU of its own, whose markers end in `text`.
local function bundle(number, text)
  local events = {}
  for i = 1, EVENTS do
    events[i] = perfetto.marker(number * 100 + i, 7, "I|7|" .. ("x"):rep(math.random(900)) .. text)
    events[i].cpu = number % 4
  end
  return perfetto.bytes(events)
end

local function bundles(text)
  math.randomseed(1)
  local all = {}
  for number = 1, BUNDLES do
    all[number] = bundle(number, text or "")
  end
  return all
end

--- Each run of `count` bundles as a compressed packet, with random bytes that keep it large.
local function compressed(packets, count)
  local all = {}
  for first = 1, #packets, count do
    local noise = {}
    for i = 1, 5000 do
      noise[i] = string.pack("i8", math.random(0))
    end
    local bytes = table.concat(packets, "", first, first + count - 1)
      .. perfetto.packet { synchronization_marker = table.concat(noise) }
    local command = #all % 2 == 0 and "gzip" or "zstd"
    local field = command == "gzip" and "compressed_packets" or "zstd_compressed_packets"
    all[#all + 1] = perfetto.packet { [field] = cli.shell(command, { stdin = bytes }).out }
  end
  return all
end

local function text_of(trace)
  local parts = { trace.quality.status, table.concat(trace.quality.warnings, "\n") }
  for _, name in ipairs { "ftrace_event", "stats", "loss" } do
    parts[#parts + 1] = table.concat(cells.lines(trace[name], trace[name]:columns(), "nil"), "\n")
  end
  return table.concat(parts, "\n")
end

--- The trace as several threads load it, which must be as one does.
local function load(bytes)
  local path = perfetto.file { bytes }
  local alone, trace = text_of(assert(tracelua.load(path, { threads = 1 }))), nil
  for _, threads in ipairs { 2, 16 } do
    trace = assert(tracelua.load(path, { threads = threads }))
    assert(alone == text_of(trace), ("it differs with %d threads"):format(threads))
  end
  return trace
end

local function damaged(bytes)
  local at = math.random(1000, #bytes - 1000)
  return bytes:sub(1, at) .. ("\255"):rep(30) .. bytes:sub(at + math.random(20, 900))
end

describe("a file of many pieces #threads", function()
  it("gives every event of its bundles", function()
    assert.equal(BUNDLES * EVENTS, #load(table.concat(bundles())).ftrace_event)
  end)

  it("gives none from text that looks like a bundle", function()
    local decoy = perfetto.bytes { perfetto.marker(5, 99, ("y"):rep(300)) }
    local trace = load(table.concat(bundles(decoy)))
    assert.same({ { 7, BUNDLES * EVENTS } },
      perfetto.rows(trace.ftrace_event:group_by("tid"):agg("n = count()"), "tid n"))
  end)

  it("is read on after a packet that is longer than several pieces", function()
    local all = bundles()
    table.insert(all, 50, protobuf.field(1, protobuf.field(999, ("z"):rep(3 << 20))))
    assert.equal(BUNDLES * EVENTS, #load(table.concat(all)).ftrace_event)
  end)

  it("gives every event of its compressed packets, and none of a corrupt one", function()
    local packets = compressed(bundles(), 10)
    assert.equal(BUNDLES * EVENTS, #load(table.concat(packets)).ftrace_event)
    packets[9] = packets[9]:sub(1, 20000) .. "wrong" .. packets[9]:sub(20006)
    local trace = load(table.concat(packets))
    assert.equal((BUNDLES - 10) * EVENTS, #trace.ftrace_event)
    assert.equal("damaged", trace.quality.status)
  end)

  it("loses only the bundles around some damage", function()
    local whole = table.concat(bundles())
    for _ = 1, 4 do
      local trace = load(damaged(damaged(whole)))
      assert.equal("damaged", trace.quality.status)
      assert.is_true(#trace.ftrace_event >= (BUNDLES - 6) * EVENTS)
    end
  end)
end)
