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

describe("trace:has", function()
  it("is true of what was seen or asked for", function()
    local ftrace = {
      ftrace_events = { "oom/mark_victim", "binder/*" }, atrace_categories = { "idle" },
    }
    local trace = load {
      { trace_config = { data_sources = {
        { config = { ftrace_config = ftrace } },
        { config = { sys_stats_config = { stat_period_ms = 1 } } },
      } } },
      switch(10, 0, 0, 5),
    }
    for name in ("sched sched_switch kill binder cpu_idle print cpu_times"):gmatch("%S+") do
      assert.is_true(trace:has(name), name)
    end
    for name in ("sched_waking wakeup memory sample cpu_frequency"):gmatch("%S+") do
      assert.is_false(trace:has(name), name)
    end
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
