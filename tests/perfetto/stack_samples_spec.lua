-- The packet stack_sample, and the call stacks of track events.

local perfetto = require "tests.support.perfetto"

local NIL, load, rows = perfetto.NIL, perfetto.load, perfetto.rows

local function in_place(...)
  local frames = {}
  for i, name in ipairs { ... } do
    frames[i] = { function_name = name, source_file = name .. ".py", line_number = i }
  end
  return { frames = frames }
end

local START = {
  sequence_flags = 1,
  trace_packet_defaults = {
    stack_sample_defaults = {
      primary_descriptor = { name = "wall-time" }, follower_descriptors = { { name = "cycles" } },
    },
  },
  interned_data = {
    function_names = { { iid = 1, str = "interned" } },
    frames = { { iid = 1, function_name_id = 1 } },
    callstacks = { { iid = 1, frame_ids = { 1 } } },
    stack_sample_task_contexts = { { iid = 1, pid = 5, tid = 7 } },
    stack_sample_execution_contexts = { { iid = 1, cpu = 3 } },
    stack_sample_counter_descriptors = { { iid = 1, name = "bytes", unit_multiplier = 1024 } },
  },
}

describe("stack_sample", function()
  local function sample(ts, fields) return { timestamp = ts, stack_sample = fields } end

  it("takes each part in place, interned or from the defaults", function()
    local trace = load {
      START,
      sample(10, {
        task_context = { pid = 5, tid = 6 }, execution_context = { cpu = 2 }, primary_weight = 100,
        callstack = in_place("main", "leaf"), follower_weights = { 9 },
      }),
      sample(20, {
        task_context_iid = 1, execution_context_iid = 1, callstack_iid = 1, primary_weight = 2,
        primary_descriptor_iid = 1, unwind_error = "too deep",
      }),
      sample(30, { task_context = { pid = 5 }, primary_descriptor = { name = "ticks" } }),
    }
    assert.same({
      { 10, 6, 2, "wall-time", 100, "leaf", 2, false },
      { 20, 7, 3, "bytes", 2048, "interned", NIL, true },
      { 30, NIL, NIL, "ticks", 1, NIL, NIL, false },
    }, rows(trace.sample, "ts tid cpu event period symbol line unfinished"))
    assert.same({ { "leaf", "leaf.py" }, { "main", "main.py" } },
      rows(trace.stack_frame:where { stack_id = 0 }, "symbol file"))
    assert.same({ { 10, "wall-time", 100 }, { 10, "cycles", 9 }, { 20, "bytes", 2 } },
      rows(trace.counter, "ts name value"))
    assert.equal("complete", trace.quality.status)
  end)

  it("is lossy if it names what the trace does not hold", function()
    local faults = { { callstack_iid = 9 }, { task_context_iid = 9 }, { callstack = "\10\9" } }
    for _, fields in ipairs(faults) do
      local trace = load { START, sample(10, fields) }
      assert.same({ 1, "lossy" }, { #trace.sample, trace.quality.status })
    end
  end)
end)

describe("a track event's call stack", function()
  local BEGIN, END, INSTANT = 1, 2, 3
  local function event(ts, fields)
    fields.track_uuid = 1
    return { timestamp = ts, track_event = fields }
  end

  it("is its slice's, from the begin or else from the end", function()
    local trace = load {
      START, { track_descriptor = { uuid = 1, thread = { pid = 5, tid = 6 } } },
      event(10, { type = BEGIN, name = "both", callstack = in_place("main", "first") }),
      event(11, { type = INSTANT, name = "none" }),
      event(20, { type = END, callstack_iid = 1 }),
      event(30, { type = BEGIN, name = "at its end" }),
      event(40, { type = END, callstack_iid = 1 }),
      event(50, {
        name = "complete", legacy_event = { phase = ("X"):byte(), duration_us = 1 },
        callstack = in_place("held"),
      }),
      event(9000, { type = INSTANT, name = "last" }),
    }
    local leaves = trace.stack_frame:where { depth = 0 }:select("stack_id", "symbol")
    assert.same({
      { "both", "first" }, { "none", NIL }, { "at its end", "interned" }, { "complete", "held" },
      { "last", NIL },
    }, rows(trace.slice:join(leaves, { by = "stack_id", how = "left" }), "name symbol"))
    assert.is_false(trace:has("sample"))
  end)
end)
