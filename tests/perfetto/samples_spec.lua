-- The samples of Perfetto's profiler.

local perfetto = require "tests.support.perfetto"
local tracelua = require "tracelua"

local NIL, load, rows, stat = perfetto.NIL, perfetto.load, perfetto.rows, perfetto.stat

local function strings(...)
  local entries = {}
  for iid, text in ipairs { ... } do entries[iid] = { iid = iid, str = text } end
  return entries
end

-- Stack 1 is main > leaf > schedule, and stack 2 main > an address without a symbol.
local function start(timebase, leaf)
  return {
    sequence_flags = 1,
    trace_packet_defaults = { perf_sample_defaults = { timebase = timebase } },
    interned_data = {
      function_names = strings("main", leaf or "_ZN3app4drawEv", "schedule"),
      mapping_paths = strings("lib", "app.so", "kernel"),
      mappings = {
        { iid = 1, path_string_ids = { 1, 2 }, load_bias = 0x1000 },
        { iid = 2, path_string_ids = { 3 } },
      },
      frames = {
        { iid = 1, function_name_id = 1, mapping_id = 1, rel_pc = 0x1010 },
        { iid = 2, function_name_id = 2, mapping_id = 1, rel_pc = 0x1020 },
        { iid = 3, function_name_id = 3, mapping_id = 2 },
        { iid = 4, mapping_id = 1, rel_pc = 0x1abc },
      },
      callstacks = { { iid = 1, frame_ids = { 1, 2, 3 } }, { iid = 2, frame_ids = { 1, 4 } } },
    },
  }
end

local function sample(ts, fields)
  fields.cpu, fields.pid, fields.tid = fields.cpu or 0, 10, 11
  return { timestamp = ts, perf_sample = fields }
end

describe("Perfetto's samples", function()
  it("get their stacks, leaf first, and feed hotspots", function()
    local trace = load {
      start { frequency = 100 }, sample(1, { callstack_iid = 1 }), sample(2, { callstack_iid = 2 }),
      sample(3, { callstack_iid = 1, cpu = 3 }),
    }
    assert.same({
      { 1, 0, 11, 10, "cpu-clock", 10000000, "schedule", 0 },
      { 2, 0, 11, 10, "cpu-clock", 10000000, NIL, 1 },
      { 3, 3, 11, 10, "cpu-clock", 10000000, "schedule", 0 },
    }, rows(trace.sample, "ts cpu tid pid event period symbol stack_id"))
    assert.same({
      { 0, 0, "schedule", "[kernel.kallsyms]" }, { 0, 1, "app::draw", "/lib/app.so" },
      { 0, 2, "main", "/lib/app.so" }, { 1, 0, "app.so+0xabc", "/lib/app.so" },
      { 1, 1, "main", "/lib/app.so" },
    }, rows(trace.stack_frame, "stack_id depth location dso"))
    local first = tracelua.run("hotspots", trace, { sort = "total" }).by_symbol[1]
    assert.same({ "main", 0, 1 }, { first.symbol, first.self, first.total })
  end)

  it("are resolved by what was interned at their place in the file", function()
    local trace = load {
      start({}, "old"), sample(9, { callstack_iid = 1 }),
      start({}, "new"), sample(1, { callstack_iid = 1 }),
    }
    local callers = trace.sample:join(trace.stack_frame:where { depth = 1 }, { by = "stack_id" })
    assert.same({ { 1, "new" }, { 9, "old" } }, rows(callers, "ts other_symbol"))
  end)

  it("take a period that was fixed, or else the growth of their CPU's count", function()
    local function periods(timebase)
      return rows(load {
        start(timebase), sample(1, { timebase_count = 40 }),
        sample(2, { timebase_count = 7, cpu = 1 }), sample(3, { timebase_count = 100 }),
      }.sample, "event period")
    end
    assert.same({ { "cycles", 40 }, { "cycles", 7 }, { "cycles", 60 } },
      periods { counter = 10, frequency = 100 })
    assert.same({ "sched:sched_switch", 5 },
      periods { tracepoint = { name = "sched:sched_switch" }, period = 5 }[3])
  end)

  it("count what was lost, left out or cannot be resolved", function()
    local trace = load {
      start {}, sample(1, { kernel_records_lost = 12 }), sample(2, { sample_skipped_reason = 4 }),
      sample(3, { sample_skipped_reason = 3 }), sample(4, { callstack_iid = 99 }),
      sample(5, { cpu = 5000 }), sample(6, { producer_event = { source_stop_reason = 1 } }),
    }
    assert.same({ { 3, "[unknown]", NIL }, { 4, "[unknown]", NIL } },
      rows(trace.sample, "ts location stack_id"))
    assert.equal(12, trace.perf_events[1].nr_lost_samples)
    for _, name in ipairs {
      "perf_samples_not_in_scope", "perf_samples_skipped_dataloss", "impossible_cpu",
      "stackprofile_invalid_callstack_id",
    } do
      assert.equal(1, stat(trace, name), name)
    end
    local warnings = table.concat(trace.quality.warnings)
    for _, words in ipairs { "stopped early", "lost 12 events", "without a stack" } do
      assert.matches(words, warnings)
    end
    assert.same({ { "sample" } }, rows(trace.loss:distinct("affects"), "affects"))
  end)

  it("that the kernel lost leave a gap on their CPU, which touches no run", function()
    local trace = load {
      perfetto.switch(0, 0, 0, 5), start {}, sample(10, { cpu = 0 }),
      sample(30, { cpu = 0, kernel_records_lost = 12 }), perfetto.switch(50, 0, 5, 0),
    }
    assert.same({ { 10, 20, 0, "kernel", 12, "sample" } },
      rows(trace.loss, "ts dur cpu layer events affects"))
    assert.equal(0, #trace.sched:where { lossy = true })
  end)
end)
