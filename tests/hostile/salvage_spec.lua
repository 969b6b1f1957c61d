-- What is saved of a trace that was cut, corrupted, or sent through a terminal.

local cli = require "tests.support.cli"
local ftrace = require "tests.support.ftrace"
local samples = require "tests.hostile.samples"
local tracelua = require "tracelua"

local TRIALS = 500
local PATH = cli.folder() .. "/trace"

-- The trace, or nil if it is refused with a reason.
local function try(bytes)
  local ok, trace = pcall(tracelua.load, cli.write(PATH, bytes))
  assert(ok or trace:find(PATH, 1, true) and not trace:find("out of memory"), trace)
  return ok and trace or nil
end

local function closed_rows(trace)
  local rows = {}
  for row in trace.sched:where { open = false }:rows() do
    rows[#rows + 1] =
      ("%d %d %d %d %d %s"):format(row.cpu, row.ts, row.dur, row.tid, row.priority, row.end_state)
  end
  return rows
end

for name, sample in pairs(samples) do
  describe("a " .. name .. " trace", function()
    local bytes = sample.bytes

    it("that is cut anywhere says so, and keeps its rows", function()
      local all, is_row, most = closed_rows(try(bytes)), {}, 0
      for _, row in ipairs(all) do is_row[row] = true end
      math.randomseed(1)
      for _ = 1, TRIALS do
        local len = math.random(#bytes - 1)
        local trace = try(bytes:sub(1, len))
        assert(not trace or sample.whole[len] or trace.quality.status == "damaged", len)
        assert(trace or len < #bytes * 0.75, len)
        local rows = trace and closed_rows(trace) or {}
        for _, row in ipairs(rows) do assert(is_row[row], len .. ": " .. row) end
        most = math.max(most, #rows)
      end
      assert.is_true(#all > 30 and most > #all * 0.8)
    end)

    it("that is corrupted anywhere is read or refused", function()
      local read = 0
      math.randomseed(2)
      for _ = 1, TRIALS do
        local trace = try(ftrace.corrupt(bytes, 1))
        if trace then ftrace.touch(trace) end
        read = read + (trace and 1 or 0)
      end
      assert.is_true(read > TRIALS / 2)
    end)
  end)
end

describe("what a terminal does is undone and named:", function()
  local function crlf(bytes) return (bytes:gsub("\n", "\r\n")) end
  local BANNER = "\27[2m[1.000] perfetto_cmd.cc:1\27[0m Connected\n\nTTL: 10s\n"

  local files = { perfetto = samples.perfetto.bytes, dat = samples.dat.bytes }
  files.perf, files.gzip = samples.perf.bytes, ftrace.output("gzip", files.perfetto)
  files.zstd = ftrace.output("zstd", files.perfetto)

  for name, bytes in pairs(files) do
    for fault, case in pairs {
      CRLF = { crlf(bytes), "CRLF" },
      ["CRLF twice"] = { crlf(crlf(bytes)), "CRLF" },
      ["a banner"] = { BANNER .. bytes, "banner of text from byte 0 to byte " .. #BANNER },
      both = { crlf(BANNER .. bytes), "CRLF", "banner" },
    } do
      it(name .. " with " .. fault, function()
        local clean, trace = ftrace.load(bytes), ftrace.load(case[1])
        assert.same(closed_rows(clean), closed_rows(trace))
        assert.same({ "damaged", #clean.loss + #case - 1 }, { trace.quality.status, #trace.loss })
        for i = 2, #case do ftrace.assert_warns(case[i], trace) end
      end)
    end
  end

  it("but not in compressed text that has CRLFs of its own", function()
    local lines = crlf(samples.text.bytes)
    local stored = "\x28\xB5\x2F\xFD\xA0" .. ("<I4I3"):pack(#lines, #lines << 3 | 1) .. lines
    assert.equal(#ftrace.load(samples.text.bytes).loss, #ftrace.load(stored).loss)
  end)
end)

describe("a file that is taken for a trace is named:", function()
  for why, bytes in pairs {
    ["JSON, but no trace"] = '\xEF\xBB\xBF\r\n[{"name":"X","ts":1},\r\n',
    ["a Perfetto config"] = "\nbuffers {\n  size_kb: 1024\n}\n",
    ["a zip archive that holds no trace"] = "PK\3\4\20\0\0\0" .. samples.perfetto.bytes,
    ["a tar archive that holds no trace"] =
      ("<c257c255"):pack("t.pb", "ustar") .. samples.perfetto.bytes,
    ["a 7-Zip archive"] = "7z\xBC\xAF\x27\x1C\0\4",
    ["compressed more than twice"] = ftrace.output("gzip | gzip | gzip", samples.dat.bytes),
    ["Git LFS"] = "version https://git-lfs.github.com/spec/v1\n",
    ["empty"] = "",
  } do
    it(why, function() ftrace.assert_refused(why, bytes) end)
  end
end)
