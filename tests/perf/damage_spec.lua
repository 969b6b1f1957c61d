-- Cut, corrupt and mangled perf.data files.

local cli = require "tests.support.cli"
local perf = require "tests.support.perf"
local tracelua = require "tracelua"

local SAMPLE_SIZE = 64 -- with an empty chain

local function samples(count, w)
  w = w or perf.writer()
  for ts = 1, count do w:sample { ts = ts } end
  return w
end

local function assert_damaged(bytes, kept, part)
  local trace = perf.load(bytes)
  assert.same({ "damaged", kept }, { trace.quality.status, #trace.sample })
  cli.assert_says(part, perf.warnings(trace))
  assert.error_matches(function() perf.load(bytes, { strict = true }) end, "damaged")
end

local function assert_refused(bytes, part)
  cli.assert_says(part, cli.json({ "-e", "1", perf.save(bytes), status = 3 }).error)
end

describe("a damaged perf.data", function()
  it("keeps the records of a recorder that was killed", function()
    assert_damaged(samples(9):file(true), 9, "perf was killed")
  end)

  it("keeps the whole records before any cut, and is never complete", function()
    local bytes, start = samples(4):file()
    for len = start + SAMPLE_SIZE, #bytes - 1, 7 do
      assert_damaged(bytes:sub(1, len), math.min((len - start) // SAMPLE_SIZE, 4), "cut short")
    end
  end)

  it("sees a cut inside a pipe's record, or inside a compressed one", function()
    assert_damaged(samples(9):pipe():sub(1, -2), 8, "cut short")
    local w = samples(9):compress(81, 100)
    table.remove(w.records)
    assert_damaged(w:pipe(), 500 // SAMPLE_SIZE, "of the decompressed records")
  end)

  for name, garbage in pairs {
    ["a size of 0"] = ("<I4I2I2"):pack(9, 0, 0),
    ["a size past the end"] = ("<I4I2I2"):pack(9, 0, 60000),
    ["a message of perf's"] = "[ perf record: Woken up 1 times to write data ]\n.",
    ["a megabyte of zeros"] = ("\0"):rep(1 << 20),
  } do
    it("goes on after " .. name, function()
      local bytes, start = samples(6, samples(5):bytes(garbage)):file()
      assert_damaged(bytes, 11,
        ("byte %d is corrupt; skipped %d bytes"):format(start + 5 * SAMPLE_SIZE, #garbage))
    end)
  end

  for reason, values in pairs {
    ["limit of 1024 CPUs"] = { cpu = 1024 },
    ["time is out of range"] = { ts = -5 },
    ["over a week from the others"] = { ts = 1 << 61 },
    ["period is out of range"] = { period = -5 },
    ["call chain is longer"] = { chain = { count = -1 } },
  } do
    it("skips one sample, saying: " .. reason, function()
      assert_damaged(samples(2):sample(values):sample { ts = 3 }:file(), 3, reason)
    end)
  end

  it("takes its bounds from the times that agree, wherever a garbled one stands", function()
    local base = 1 << 55
    for _, garbled in ipairs { 5, 1 << 61 } do
      for place = 1, 5 do
        local w, times = perf.writer(), { base, base + 1, base + 2, base + 3 }
        table.insert(times, place, garbled)
        for _, ts in ipairs(times) do w:sample { ts = ts } end
        local trace = perf.load((w:file()))
        assert.same({ base, 3, "damaged" }, { trace.start_ts, trace.dur, trace.quality.status })
      end
    end
  end)

  it("keeps what came before a corrupt compressed record", function()
    local w = samples(4):compress(81, 2 * SAMPLE_SIZE)
    w.records[2] = w:framed(81, 0, ("\xFF"):rep(40))
    assert_damaged(w:file(), 2, "the compressed record at byte")
  end)

  it("is mended if it went through a terminal", function()
    local bytes = samples(5000):sample { ts = 0x0A0D }:pipe()
    local mangled = "Recording...\r\n" .. bytes:gsub("\n", "\r\n")
    assert_damaged(mangled, 5001, "CRLF")
    assert_damaged("Recording...\n" .. bytes, 5001, "to byte 13")
    assert.same(perf.load(bytes).sample:to_lua(), perf.load(mangled).sample:to_lua())
  end)

  it("is told from the part of a folder that has no samples", function()
    local function part(w) return w:record(80, ("<i8i8"):pack(24, 1)):pipe() end
    assert_damaged(part(perf.writer()), 0, "perf record --threads")
    assert.equal("complete", perf.load(part(samples(1))).quality.status)
  end)

  it("is refused, with the cause, if nothing can be saved", function()
    local bytes, start = samples(2):file()
    assert_refused(bytes:sub(1, 50), "its header")
    assert_refused(bytes:sub(1, start + 10), "no records")
    assert_refused(bytes:sub(1, 32) .. ("<i8"):pack(1 << 60) .. bytes:sub(41), "list of events")
    assert_refused("PERFFILE" .. bytes:sub(9), "version 1")
    assert_refused(samples(2):pipe():sub(1, 16) .. bytes:sub(start + 1), "no description")
  end)

  it("is refused if it grows without bound when decompressed", function()
    local run_of_zeros = ("<I3"):pack(128 << 10 << 3 | 2) .. "\0"
    assert_refused(perf.writer():record(81, "\x28\xB5\x2F\xFD\0\x58" .. run_of_zeros:rep(16000))
      :file(), "limit")
  end)

  for _, name in ipairs { "zstd.perf.data", "sched.perf.data.zst" } do
    it("never crashes on seeded cuts and corruptions of " .. name, function()
      local path = cli.ROOT .. "/tests/traces/" .. name
      local whole = cli.shell("zstd -dcf " .. cli.quote(path)).out
      local loaded, most = 0, #tracelua.load(path).sample
      math.randomseed(10)
      for round = 1, 60 do
        local at, cut = math.random(#whole - 8), round % 2 == 0
        local rest = cut and "" or ("j"):pack(math.random(0)) .. whole:sub(at + 9)
        local ok, trace = pcall(tracelua.load, perf.save(whole:sub(1, at) .. rest))
        if ok then
          loaded = loaded + 1
          assert.is_true(#trace.sample <= most and #trace.sched <= #trace.ftrace_event)
          if cut then assert.equal("damaged", trace.quality.status) end
        end
      end
      assert.is_true(loaded > 30)
    end)
  end
end)
