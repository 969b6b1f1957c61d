-- Packets in a file: compressed, oddly written, and damaged.

local cli = require "tests.support.cli"
local perfetto = require "tests.support.perfetto"
local protobuf = require "tests.support.protobuf"

local load, rows, switch = perfetto.load, perfetto.rows, perfetto.switch

local function packet(ts) return perfetto.bytes { switch(ts, 0, ts - 10, ts) } end

local A, B, C = packet(10), packet(20), packet(30)

local function compressed(command, bytes) return cli.shell(command, { stdin = bytes }).out end

local function assert_salvaged(trace, times, words)
  assert.same(times, rows(trace.sched, "ts"))
  assert.equal("damaged", trace.quality.status)
  cli.assert_says(words, trace.quality.warnings[1])
end

describe("a Perfetto file", function()
  for name, items in pairs {
    ["empty packets and other fields"] = { A, "\10\0", protobuf.field(2, "x"), B, "\24\1", C },
    ["a length in four bytes"] = {
      A, "\10" .. string.char(#B - 2 | 0x80) .. "\128\128\0" .. B:sub(3), C,
    },
    ["deflated packets"] = { A, { compressed_packets = compressed("gzip", B .. C) } },
    ["zstd packets"] = { { zstd_compressed_packets = compressed("zstd", A .. B) }, C },
    ["gzip in members"] = { compressed("gzip", A), compressed("gzip", B .. C) },
    ["zstd in frames"] = { compressed("zstd", A .. B), compressed("zstd", C) },
  } do
    it("may have " .. name, function()
      local trace = load(items)
      assert.same({ { 10 }, { 20 }, { 30 } }, rows(trace.sched, "ts"))
      assert.equal("complete", trace.quality.status)
    end)
  end

  it("keeps what precedes a cut, and says where that is", function()
    assert_salvaged(load { A, B, C:sub(1, -2) }, { { 10 }, { 20 } },
      "cut short: its last packet, at byte " .. #A + #B)
  end)

  for name, middle in pairs {
    ["garbage"] = ("\255"):rep(#B),
    ["a wrong tag"] = "\18" .. B:sub(2),
    ["a huge length"] = "\10\255\255\255\127" .. B:sub(6),
    ["a length that is too short"] = "\10\5" .. B:sub(3),
  } do
    it("goes on after " .. name .. ", and doubts the rows across it", function()
      local trace = load { A, middle, C }
      assert_salvaged(trace, { { 10 }, { 30 } }, ("skipped %d bytes at byte %d"):format(#B, #A))
      assert.same({ { true }, { false } }, rows(trace.sched, "lossy"))
    end)
  end

  it("is found behind a recorder's messages", function()
    assert_salvaged(load { "[1.000] perfetto_cmd.cc:1 Connected\n", A, B }, { { 10 }, { 20 } },
      "the recorder's messages")
  end)

  for name, item in pairs {
    ["bundle"] = { ftrace_events = "\8\0\18\9" },
    ["event"] = { ftrace_events = { cpu = 0, event = { "\8\20\16\1\34\2\10\9" } } },
    ["sys_stats"] = { timestamp = 20, sys_stats = "\10\9" },
    ["compressed packet"] = { compressed_packets = compressed("gzip", B):sub(1, -3) },
    ["nesting of compression"] = {
      compressed_packets = compressed("gzip", perfetto.packet {
        compressed_packets = compressed("gzip", B),
      }),
    },
    ["CPU"] = { ftrace_events = { cpu = 1024 } },
  } do
    it("loses only a malformed " .. name, function()
      assert_salvaged(load { A, item, C }, { { 10 }, { 30 } }, "at byte " .. #A)
    end)
  end

  it("is refused if nothing can be saved, or if --strict finds damage", function()
    local ran = cli.run { "-e", "1", perfetto.file { A:sub(1, -2) } }
    assert.equal(3, ran.status)
    cli.assert_says("cut short", ran.err)
    assert.equal(3, cli.run { "--strict", "-e", "1", perfetto.file { A, B:sub(1, -2) } }.status)
  end)
end)
