-- perf's accounting, and what `overrun` makes of it.

local cli = require "tests.support.cli"
local perf = require "tests.support.perf"

local function busy()
  return perf.writer { events = { { name = "a" }, { name = "b" } } }
    :sample { ts = 100, cpu = 0 }:sample { ts = 120, cpu = 1 }
    :lost { ts = 170, cpu = 1, count = 5 }:sample { ts = 200, cpu = 1, event = 2 }
end

local function overrun(w) return (cli.json { "overrun", perf.save((w:file())) }) end

describe("perf's accounting", function()
  it("has every field, and warns of each fault", function()
    local w = busy():lost_samples { count = 2, event = 2 }
      :lost_samples { count = 3, misc = 1 << 15 }
      :sample { event = 9 }:sample { misc = 4 }:sample { misc = 5 }
      :sample { period = 40, chain = { count = 99 } }:record(72, ("\0"):rep(40)):record(50, "")
      :timed(10, ("\0"):rep(72), { misc = 1 << 12 })
    for _, flags in ipairs { 1, 1 | 4, 1 | 4 | 8, 2 } do
      w:timed(11, w:pack("i8i8i8", 0, 0, flags), {})
    end
    local trace = perf.load((w:file()))
    assert.same({
      total_lost = 5, total_lost_samples = 2, total_dropped_samples = 3, total_aux_lost = 3,
      total_aux_partial = 2, total_aux_collision = 1, total_invalid_chains = 40,
      nr_invalid_chains = 1, nr_unknown_events = 1, nr_unknown_id = 1, nr_unprocessable_samples = 2,
      nr_auxtrace_errors = 1, nr_proc_map_timeout = 1, nr_lost_warned = 0,
    }, trace.perf_stats)
    assert.same({ { "a", 0, 3 }, { "b", 2, 0 } },
      perf.cells(trace.perf_events, "event", "nr_lost_samples", "nr_dropped_samples"))
    for _, part in ipairs {
      "trace data was lost", "has gaps", "collided", "invalid call chains", "unknown types",
      "no event in the header", "virtual machine, and", "decoding the hardware", "proc-map-timeout",
    } do
      cli.assert_says(part, perf.warnings(trace))
    end
  end)

  it("places a LOST after its CPU's record before it", function()
    local trace = perf.load((busy():file()))
    assert.same({ { 120, 50, 1, "kernel", 5 } },
      perf.cells(trace.loss, "ts", "dur", "cpu", "layer", "events"))
    assert.same({ "lossy", 0.75 }, { trace.quality.status, trace.quality.coverage })
  end)

  it("claims no coverage for a loss without a CPU", function()
    local w = perf.writer { events = { { fields = "ip ts" } } }
      :sample { ts = 1 }:lost { ts = 5, count = 2 }:sample { ts = 9 }
    local trace = perf.load((w:file()))
    assert.same({ "lossy" }, { trace.quality.status, trace.quality.coverage })
  end)
end)

describe("lost samples", function()
  local function affected(w) return perf.load((w:file())).loss[1].affects end
  local function mixed() return perf.writer { events = { {}, { type = 2 } } }:sample { ts = 1 } end

  it("affect `sample` alone where no tracepoint was recorded", function()
    assert.equal("sample", affected(busy()))
  end)

  it("affect what their own event feeds", function()
    assert.equal("sample", affected(mixed():lost_samples { ts = 5, count = 2 }))
    assert.equal("sample", affected(mixed():lost_samples { count = 2 }))
    assert.is_nil(affected(mixed():lost_samples { count = 2, event = 2 }))
  end)

  it("affect every table if tracepoints shared their buffer", function()
    assert.is_nil(affected(mixed():lost { ts = 5, count = 2 }))
  end)

  it("include those of no known event", function()
    local w = perf.writer { events = { {}, {} } }:sample {}:sample { event = 9 }
    local trace = perf.load((w:file()))
    assert.same({ { "import", "sample" } }, perf.cells(trace.loss, "layer", "affects"))
  end)
end)

it("a tracepoint that was sampled by frequency is not complete", function()
  local path = cli.ROOT .. "/tests/traces/sched.perf.data.zst"
  local bytes = cli.shell("zstd -dc " .. cli.quote(path)).out
  assert.equal("complete", perf.load(bytes).quality.status)
  local flags_at = ("<i8"):unpack(bytes, 25) + 41 -- of the first attr
  local flags = ("<i8"):pack(("<i8"):unpack(bytes, flags_at) | 1 << 10)
  local trace = perf.load(bytes:sub(1, flags_at - 1) .. flags .. bytes:sub(flags_at + 8))
  assert.same({ { "ftrace_event" } }, perf.cells(trace.loss, "affects"))
  cli.assert_says("record it with -c 1", perf.warnings(trace))
end)

describe("a ring of --overwrite", function()
  local WRITE_BACKWARD = 1 << 27

  -- Each ring has so many samples of 64 bytes, the newest first.
  local function recorded(options, ...)
    local w = perf.writer { events = { { flags = WRITE_BACKWARD } } }
    for cpu, count in ipairs { ... } do
      for n = 1, count do w:sample { ts = (1000 - n) * 1000000, cpu = cpu } end
    end
    return perf.load((w:command { "perf", "record", table.unpack(options) }:file()))
  end

  for _, options in ipairs { { "-m", "2" }, { "-gm2" }, { "--mmap-pages=8K" }, { "-m", "5K,4" } } do
    it("is lossy only once it is full: " .. table.concat(options, " "), function()
      local trace = recorded(options, 20, 128)
      assert.same({ "lossy" }, { trace.quality.status, trace.metadata.lost_events })
      cli.assert_says("--overwrite` wrapped", perf.warnings(trace))
      assert.equal("complete", recorded(options, 100, 100).quality.status)
    end)
  end

  it("has perf's usual size without -m", function()
    assert.equal("complete", recorded({ "--", "make", "-m", "1" }, 128).quality.status)
  end)
end)

it("hiperf's command line, which is one string, is no damage", function()
  local trace = perf.load((perf.writer():sample { ts = 1 }:command("hiperf record -d 2"):file()))
  assert.same({ "complete", "hiperf record -d 2" },
    { trace.quality.status, trace.metadata.perf_cmdline })
end)

describe("overrun on perf.data", function()
  for name, case in pairs {
    ["a summary that repeats LOST once"] = { { count = 5 }, 5 },
    ["what the summary alone knows of"] = { { count = 8 }, 8 },
    ["the hardware's loss as well"] = { { count = 2, ts = 210 }, 7 },
    ["nothing that BPF dropped"] = { { count = 30, misc = 1 << 15 }, 5 },
  } do
    it("counts " .. name, function()
      local result = overrun(busy():lost_samples(case[1])).result
      assert.equal(case[2], result.lost)
      assert.near(case[2] / (case[2] + 3), result.loss_ratio, 1e-9)
    end)
  end

  it("lists the records, and warns where perf report does", function()
    local line = overrun(busy():lost_samples { count = 5 })
    assert.same({
      { type = "SAMPLE", count = 3, share = 0.6 }, { type = "LOST", count = 1, share = 0.2 },
      { type = "LOST_SAMPLES", count = 1, share = 0.2 },
    }, line.result.records)
    local warnings = table.concat(line.quality.warnings, "\n")
    cli.assert_says("wrote 5 records and lost 1 chunk;", warnings)
    cli.assert_says("lost 62.5% of 8 samples", warnings)
  end)

  it("says 0 when nothing was lost, and that throttling is not loss", function()
    local line = overrun(perf.writer():sample { ts = 1 }:timed(5, ("\0"):rep(24), { ts = 2 }))
    assert.same({ 0, "complete", {} },
      { line.result.lost, line.quality.status, line.quality.warnings })
    cli.assert_says("paused sampling", line.result.findings[1])
  end)
end)
