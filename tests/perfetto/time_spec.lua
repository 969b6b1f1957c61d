-- Order, clocks, sequences and the events that are dropped.

local perfetto = require "tests.support.perfetto"

local NIL, load, rows, stat = perfetto.NIL, perfetto.load, perfetto.rows, perfetto.stat

local MONOTONIC, RAW, BOOTTIME = 3, 5, 6

local function tick(ts, cpu)
  return { ts, "cpu_frequency", { state = ts, cpu_id = 0 }, cpu = cpu }
end

local function poll(ts, fields)
  fields = fields or {}
  fields.timestamp, fields.sys_stats = ts, { num_forks = ts }
  return fields
end

local function snapshot(readings, primary)
  local clocks = {}
  for id, ts in pairs(readings) do
    clocks[#clocks + 1] = type(ts) == "table" and ts or { clock_id = id, timestamp = ts }
  end
  return { clock_snapshot = { clocks = clocks, primary_trace_clock = primary } }
end

local function bundle(fields, ...)
  fields.cpu, fields.event = fields.cpu or 0, {}
  for i, event in ipairs { ... } do
    fields.event[i] = perfetto.event(event)
  end
  return { ftrace_events = fields }
end

local function started(ts) return { timestamp = ts, service_event = { tracing_started = true } } end

local function times(trace)
  local list = {}
  for i, ts in trace.counter:each("ts") do
    list[i] = ts
  end
  return list
end

describe("events", function()
  it("come in time order from any order of CPUs, packets and events", function()
    local trace = load { tick(50, 0), tick(20, 0), poll(40), tick(30, 1), poll(5), tick(10, 0) }
    assert.same({ 5, 10, 20, 30, 40, 50 }, times(trace))
    assert.same({ 5, 50 }, { trace.start_ts, trace.end_ts })
  end)

  -- Small bundles are read through a window, which this file is several times as large as.
  it("are all read from many small bundles, in order, nearly so, shuffled or reversed", function()
    local count, expected = 12000, {}
    for ts = 1, count do
      expected[ts] = ts
    end
    math.randomseed(1)
    for _, place in ipairs {
      function(ts) return ts end,
      function(ts) return ts + math.random(2000) end,
      function() return math.random() end,
      function(ts) return -ts end,
    } do
      local bundles, places = {}, {}
      for ts = 1, count do
        bundles[ts] = bundle({ cpu = ts % 4 }, tick(ts))
        places[bundles[ts]] = place(ts)
      end
      table.sort(bundles, function(a, b) return places[a] < places[b] end)
      assert.same(expected, times(load(bundles)))
    end
  end)

  it("of one time let the queue before them go on, and else packets go first", function()
    local trace = load { tick(10, 1), tick(20, 1), tick(30, 2), poll(10), poll(30), tick(20, 2) }
    assert.same({
      { "num_forks" }, { "cpufreq" }, { "cpufreq" }, { "cpufreq" }, { "cpufreq" }, { "num_forks" },
    },
      rows(trace.counter, "name"))
    assert.same({ { 1 }, { 1 }, { 2 }, { 2 } }, rows(trace.ftrace_event, "cpu"))
  end)

  it("without a time, thread or payload are counted, as are unknown ones", function()
    local trace = load {
      { ftrace_events = { cpu = 0, event = {
        { pid = 1, print = {} }, { timestamp = 1, print = {} }, { timestamp = 2, pid = 1 },
        { timestamp = 3, pid = 1, [999] = "" }, { timestamp = 4, hyp_enter = {} },
      } } },
      { ftrace_events = { event = { perfetto.event(tick(5)) } } },
    }
    assert.same({ { "hyp_enter", 0 } }, rows(trace.ftrace_event, "name tid"))
    assert.same({ 4, 1 },
      {
        stat(trace, "ftrace_bundle_tokenizer_errors"), stat(trace, "ftrace_event_of_unknown_kind"),
      })
  end)

  it("of another machine are skipped", function()
    local trace = load { poll(10), poll(20, { machine_id = 7 }) }
    assert.same({ { 10 }, 1 }, { times(trace), stat(trace, "packet_of_another_machine") })
  end)
end)

describe("a clock", function()
  it("takes the offset of the last snapshot before it, or of the first", function()
    local mono = function(ts) return poll(ts, { timestamp_clock_id = MONOTONIC }) end
    assert.same({ 1050, 1150, 5250 }, times(load {
      snapshot { [MONOTONIC] = 100, [BOOTTIME] = 1100 },
      snapshot { [MONOTONIC] = 200, [BOOTTIME] = 5200 },
      mono(50), mono(150), mono(250),
    }))
  end)

  it("is tried again at the end, and counted if it is still unknown", function()
    local trace = load {
      poll(150, { timestamp_clock_id = MONOTONIC }), poll(1, { timestamp_clock_id = 1 }),
      snapshot { [MONOTONIC] = 100, [BOOTTIME] = 1100 },
    }
    assert.same({ { 1150 }, 1 }, { times(trace), stat(trace, "clock_sync_failure") })
  end)

  it("of a sequence may be its default, incremental, scaled, and linked through another", function()
    local own = { clock_id = 64, timestamp = 10, is_incremental = true, unit_multiplier_ns = 1000 }
    assert.same({ 3100, 6100 }, times(load {
      snapshot { [MONOTONIC] = 0, [BOOTTIME] = 1000 }, snapshot { [MONOTONIC] = 100, [64] = own },
      { sequence_flags = 1, trace_packet_defaults = { timestamp_clock_id = 64 } }, poll(2), poll(3),
    }))
  end)

  it("of ftrace is the bundle's own, and may bring its snapshot", function()
    assert.same({ 1010, 2020 }, times(load {
      snapshot { [RAW] = 0, [BOOTTIME] = 1000 }, bundle({ ftrace_clock = 4 }, tick(10)),
      bundle({ ftrace_clock = 2, ftrace_timestamp = 50, boot_timestamp = 2050 }, tick(20)),
    }))
  end)

  it("has not run backwards if a snapshot only lies after a newer one", function()
    local function of_app(packet)
      packet.trusted_packet_sequence_id = 2
      return packet
    end
    local function mono(ts) return poll(ts, { timestamp_clock_id = MONOTONIC }) end
    for _, writer in ipairs { of_app, function(packet) return packet end } do
      assert.same({ 1150, 2250, 5350 }, times(load {
        snapshot { [MONOTONIC] = 100, [BOOTTIME] = 1100 },
        snapshot { [MONOTONIC] = 300, [BOOTTIME] = 5300 },
        writer(snapshot { [MONOTONIC] = 200, [BOOTTIME] = 2200 }), mono(150), mono(250), mono(350),
      }))
    end
  end)

  it("keeps the times of earlier kernel events when an older snapshot follows", function()
    assert.same({ 1060, 5350 }, times(load {
      snapshot { [RAW] = 300, [BOOTTIME] = 5300 }, bundle({ ftrace_clock = 4 }, tick(350)),
      snapshot { [RAW] = 50, [BOOTTIME] = 1050 }, bundle({ ftrace_clock = 4 }, tick(60)),
    }))
  end)

  it("cannot be converted from once it was set back", function()
    local trace = load {
      snapshot { [1] = 900, [BOOTTIME] = 1000 }, poll(910, { timestamp_clock_id = 1 }),
      snapshot { [1] = 800, [BOOTTIME] = 2000 }, poll(920, { timestamp_clock_id = 1 }),
    }
    assert.same({ { 1010 }, 1 }, { times(trace), stat(trace, "clock_sync_failure") })
  end)

  it("of the trace need not be BOOTTIME", function()
    assert.same({ 7, 10 }, times(load {
      snapshot({ [MONOTONIC] = 0, [BOOTTIME] = 1000 }, MONOTONIC), tick(1010), poll(7),
    }))
  end)
end)

describe("early events", function()
  it("are dropped before tracing started, wherever the file says so", function()
    local trace = load { tick(10), tick(20), poll(5), started(20) }
    assert.same({ { 5, 20 }, 1 },
      { times(trace), stat(trace, "ftrace_packet_before_tracing_start") })
  end)

  it("are kept if the kernel's buffer was preserved", function()
    assert.same({ 10 }, times(load {
      started(20), tick(10), { ftrace_stats = { phase = 1, preserve_ftrace_buffer = true } },
    }))
  end)

  it("have only a row of ftrace_event until every CPU has data", function()
    local trace = load {
      bundle({ previous_bundle_end_timestamp = 5 }, tick(10), tick(40)),
      bundle({ cpu = 1, previous_bundle_end_timestamp = 30 }, tick(50)),
    }
    assert.same({ { 40, 50 }, 3 }, { times(trace), #trace.ftrace_event })
    assert.same({ { 10, 20, NIL, "buffer" } }, rows(trace.loss, "ts dur cpu layer"))
  end)

  it("go by their own recording, where two are joined", function()
    local trace = load { started(10), tick(5), tick(15), started(100), tick(95), tick(105) }
    assert.same({ 15, 105 }, times(trace))
  end)
end)

describe("a kernel symbol", function()
  it("is that of its packet's place in its own sequence", function()
    local function work(ts, fields)
      local packet = bundle({}, { ts, "workqueue_execute_start", { ["function"] = 1 }, tid = ts })
      for key, value in pairs(fields) do
        packet[key] = key == "interned_data" and {
          kernel_symbols = { { iid = 1, str = value } },
        } or value
      end
      return packet
    end
    local trace = load {
      work(50, { interned_data = "before any clearing" }),
      work(40, { sequence_flags = 1, interned_data = "a" }), work(30, { interned_data = "again" }),
      work(20, { trusted_packet_sequence_id = 2 }),
      work(10, { sequence_flags = 1, interned_data = "b" }),
    }
    assert.same({ { "b" }, { "0x1" }, { "a" }, { "a" }, { "0x1" } }, rows(trace.slice, "name"))
  end)
end)
