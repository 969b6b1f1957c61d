-- What a recording lost, and what it was asked to record.

local perfetto = require "tests.support.perfetto"

local NIL, load, rows, stat = perfetto.NIL, perfetto.load, perfetto.rows, perfetto.stat
local switch = perfetto.switch

local function bundle(fields, event)
  fields.cpu, fields.event = event.cpu, { perfetto.event(event) }
  return { ftrace_events = fields }
end

local function kernel_stats(phase, cpu_stats)
  return { ftrace_stats = { phase = phase, cpu_stats = { cpu_stats } } }
end

local function losses(trace) return rows(trace.loss, "ts dur cpu layer events") end

describe("lost_events", function()
  it("is a gap from the CPU's last event, which makes rows lossy and lowers coverage", function()
    local trace = load {
      switch(0, 0, 0, 5), switch(20, 0, 5, 6), bundle({ lost_events = true }, switch(70, 0, 6, 7)),
      switch(0, 1, 0, 8), switch(100, 1, 8, 0),
      kernel_stats(1, { cpu = 0, overrun = 2 }), kernel_stats(2, { cpu = 0, overrun = 42 }),
    }
    assert.same({ { 20, 50, 0, "kernel", 40 } }, losses(trace))
    assert.same({ { 6 } }, rows(trace.sched:where { lossy = true }, "tid"))
    assert.same({ "lossy", 0.75 }, { trace.quality.status, trace.quality.coverage })
  end)

  it("is warned of with the kernel's count, which says nothing of a window", function()
    local function after_loss(ts) return bundle({ lost_events = true }, switch(ts, 0, 5, 5)) end
    local trace = load {
      switch(0, 0, 0, 5), after_loss(1500000), after_loss(7914000000), switch(8000000000, 0, 5, 0),
      kernel_stats(1, { cpu = 0, overrun = 2 }),
      kernel_stats(2, { cpu = 0, overrun = 42, dropped_events = 5 }),
    }
    assert.matches("^CPU 0 lost 45 events in 2 gaps, 7.91 s in all: ", trace.quality.warnings[1])
    assert.matches("^CPU 0 lost events in a gap of 1.50 ms: ",
      trace:window(0, 1500000).quality.warnings[1])
  end)

  it("among the leftovers from before the recording is no loss", function()
    local trace = load {
      { timestamp = 50, service_event = { tracing_started = true } },
      bundle({ lost_events = true }, switch(10, 0, 0, 5)), switch(60, 0, 5, 6),
    }
    assert.equal("complete", trace.quality.status)
  end)
end)

describe("ftrace_stats", function()
  it("keeps the last reading of each phase, with seconds cut to nanoseconds", function()
    local trace = load {
      kernel_stats(1, { cpu = 1, entries = 1, now_ts = 1.5, oldest_event_ts = 1e30 }),
      kernel_stats(2, { cpu = 1, entries = 2 }), kernel_stats(2, { cpu = 1, entries = 3 }),
      kernel_stats(3, { cpu = 1, entries = 4 }),
    }
    assert.same({ { "start", 1, 1, 1500000000, math.maxinteger }, { "end", 1, 3, NIL, NIL } },
      rows(trace.ftrace_stats, "phase cpu entries now_ts oldest_event_ts"))
    assert.equal(1, stat(trace, "ftrace_stats_unknown_phase"))
  end)

  it("tells of a loss that no bundle places", function()
    local trace = load {
      switch(10, 0, 0, 5), kernel_stats(1, { cpu = 0, dropped_events = 1 }),
      kernel_stats(2, { cpu = 0, dropped_events = 4, commit_overrun = 2 }),
    }
    assert.same({ { NIL, 0, 0, "kernel", 5 } }, losses(trace))
    assert.is_nil(trace.quality.coverage)
  end)

  it("names the events that could not be switched on, once", function()
    local start = { ftrace_stats = { phase = 1, unknown_ftrace_events = { "a/b" } } }
    local trace = load { start, start }
    assert.same({ 1, "unknown: a/b" },
      { stat(trace, "ftrace_setup_errors"), trace.metadata.ftrace_setup_errors })
  end)
end)

describe("the service", function()
  it("makes gaps by dropping packets, but for a CPU whose bundles follow on", function()
    local after = bundle({ previous_bundle_end_timestamp = 30 }, switch(60, 0, 5, 6))
    after.previous_packet_dropped = 1
    local trace = load {
      switch(10, 0, 0, 5), switch(20, 1, 0, 8), after,
      bundle({ previous_bundle_end_timestamp = 20 }, switch(70, 1, 8, 0)),
    }
    assert.same({ { 10, 50, 0, "buffer", NIL } }, losses(trace))
  end)

  it("has lost the bundles that a later one names and the file lacks", function()
    local trace = load {
      switch(10, 0, 0, 5), bundle({ previous_bundle_end_timestamp = 10 }, switch(20, 0, 5, 6)),
      bundle({ previous_bundle_end_timestamp = 45 }, switch(60, 0, 6, 0)),
    }
    assert.same({ { 20, 40, 0, "buffer", NIL } }, losses(trace))
  end)

  it("harms only the tables of the sources that write to a buffer that wrapped", function()
    local trace = load {
      { trace_config = { data_sources = {
        { config = { name = "linux.ftrace", ftrace_config = {} } },
        { config = { name = "android.log", target_buffer = 1 } },
      } } },
      switch(10, 0, 0, 5), { trace_stats = { buffer_stats = { {}, { bytes_overwritten = 1 } } } },
    }
    assert.same({ { "log" } }, rows(trace.loss, "affects"))
  end)

  it("has lost data in a buffer past the 64th, and in packets that it found malformed", function()
    local buffers = {}
    for i = 1, 70 do buffers[i] = { chunks_discarded = i // 70 } end
    for _, stats in ipairs { { buffer_stats = buffers }, { invalid_packets = 1 } } do
      assert.same({ { NIL, 0, NIL, "buffer", NIL } },
        losses(load { switch(10, 0, 0, 5), { trace_stats = stats } }))
    end
  end)

  it("loses nothing by flagging a sequence's first packet", function()
    local first = bundle({}, switch(10, 0, 0, 5))
    first.previous_packet_dropped = 1
    assert.same({}, losses(load { first }))
  end)

  for _, counter in ipairs { "trace_writer_packet_loss", "abi_violations", "patches_failed" } do
    it("has lost data if it counts " .. counter, function()
      local stats = { trace_stats = { buffer_stats = { { [counter] = 1 } } } }
      assert.same({ { NIL, 0, NIL, "buffer", NIL } }, losses(load { switch(10, 0, 0, 5), stats }))
    end)
  end

  it("has lost preserved events if its buffer wrapped among them", function()
    local trace = load {
      { ftrace_stats = { phase = 1, preserve_ftrace_buffer = true } },
      { timestamp = 50, service_event = { tracing_started = true } },
      switch(10, 0, 0, 5), bundle({ previous_bundle_end_timestamp = 30 }, switch(60, 1, 0, 8)),
    }
    assert.same({ { 10, 20, NIL, "buffer", NIL } }, losses(trace))
  end)

  it("has overwritten the start if its buffer wrapped", function()
    local trace = load {
      switch(10, 0, 0, 5), switch(40, 1, 0, 8), switch(90, 1, 8, 0),
      { trace_stats = { buffer_stats = { { bytes_overwritten = 1 }, { chunks_discarded = 3 } } } },
    }
    assert.same({ { 10, 30, NIL, "buffer", NIL }, { NIL, 0, NIL, "buffer", NIL } }, losses(trace))
    assert.equal(3, stat(trace, "traced_buf_chunks_discarded"))
  end)
end)

describe("packets that are not read", function()
  it("are counted by name, and a trace of nothing else says so", function()
    local trace = load { { chrome_events = "" }, { chrome_events = "" }, { [777] = "" } }
    assert.same({ { "unread_packet_chrome_events", NIL, 2 }, { "unread_packet_unknown", 777, 1 } },
      rows(trace.stats, "name idx value"))
    assert.matches("does not read, such as chrome_events", trace.quality.warnings[1])
  end)
end)

describe("a drop on a program's own sequence", function()
  local BEGIN, END = 1, 2

  local function event(sequence, ts, type, name)
    return {
      trusted_packet_sequence_id = sequence, timestamp = ts,
      track_event = { type = type, track_uuid = sequence, name = name },
    }
  end

  local function drop(sequence)
    return { trusted_packet_sequence_id = sequence, previous_packet_dropped = 1 }
  end

  it("makes its slices across it lossy, and nothing else", function()
    local trace = load {
      switch(0, 0, 0, 5), event(6, 5, BEGIN, "other"), event(5, 10, BEGIN, "before"),
      event(5, 20, END), event(5, 30, BEGIN, "across"), drop(5), drop(5), event(5, 60, END),
      event(5, 70, BEGIN, "after"), event(5, 80, END), event(6, 85, END), switch(90, 0, 5, 0),
    }
    assert.same({ { "across" } }, rows(trace.slice:where { lossy = true }, "name"))
    assert.same({ { 30, 30, "buffer", "slice" } }, rows(trace.loss, "ts dur layer affects"))
    assert.equal(0, #trace.sched:where { lossy = true })
  end)

  it("is only warned of if none of its packets are read", function()
    local trace = load { { trusted_packet_sequence_id = 5, chrome_events = "" }, drop(5) }
    assert.same({}, losses(trace))
    assert.matches("dropped packets of a writer", table.concat(trace.quality.warnings))
  end)
end)

describe("input that is left out", function()
  local function at(fields)
    fields.timestamp = fields.timestamp or 15
    return fields
  end

  local function kernel(event) return { ftrace_events = { cpu = 0, event = { event } } } end

  for name, case in pairs {
    ["an event of an unknown clock"] = {
      at { timestamp_clock_id = 5, track_event = { type = 3 } }, "slice",
    },
    ["a bundle of an unknown clock"] = { bundle({ ftrace_clock = 4 }, switch(15, 0, 5, 5)), NIL },
    ["a packet whose interned data is lost"] = {
      at { sequence_flags = 2, perf_sample = {} }, "sample",
    },
    ["a kernel event without a time"] = { kernel { pid = 1, print = {} }, "ftrace_event" },
    ["a reading of no counter"] = { at { track_event = { type = 4, track_uuid = 9 } }, "counter" },
    ["an incomplete frame"] = { at { frame_timeline_event = {} }, "frame" },
    ["an unparsed log line"] = { { android_log = { stats = { num_failed = 1 } } }, "log" },
  } do
    it("is our own loss, for " .. name, function()
      local trace = load { switch(10, 0, 0, 5), case[1], switch(20, 0, 5, 0) }
      assert.same({ { "import", case[2] } }, rows(trace.loss, "layer affects"))
    end)
  end

  for name, packet in pairs {
    ["an unknown key of meminfo"] = at { sys_stats = { meminfo = { { key = 999 } } } },
    ["a kernel event of an unknown kind"] = kernel { timestamp = 15, pid = 5, [999] = "" },
    ["a flow"] = at { track_event = { legacy_event = { phase = ("s"):byte() } } },
  } do
    it("harms no table, for " .. name, function()
      assert.same({}, losses(load { switch(10, 0, 0, 5), packet, switch(20, 0, 5, 0) }))
    end)
  end

  it("is warned of if it is another machine's", function()
    local trace = load { switch(10, 0, 0, 5), at { machine_id = 7, sys_stats = {} } }
    assert.equal("complete", trace.quality.status)
    assert.matches("other machines", trace.quality.warnings[1])
  end)
end)
