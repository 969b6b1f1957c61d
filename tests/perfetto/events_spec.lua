-- Any kernel event as a table, a team's own included.

local perfetto = require "tests.support.perfetto"

local NIL, load, rows, stat = perfetto.NIL, perfetto.load, perfetto.rows, perfetto.stat
local protobuf = require "tests.support.protobuf"

local INT64, STRING, OWN = 3, 9, 65536

local function descriptor(name, fields)
  local described = {}
  for number, field in ipairs(fields) do
    described[number] = { name = field[1], number = number, type = field[2] }
  end
  local entry = { field_id = OWN, event_descriptor = { name = name, field = described } }
  return { ftrace_events = { cpu = 0, generic_event_descriptors = { entry } } }
end

local function own(ts, values)
  local fields = {}
  for number, value in ipairs(values) do
    fields[number] = protobuf.field(number, value)
  end
  return { ts, OWN, table.concat(fields) }
end

describe("trace:events", function()
  it("narrows each field to its type, and leaves an absent one nil", function()
    local trace = load {
      {
        10, "sched_migrate_task", { comm = "a\0b", pid = -1, prio = 1 << 32 | 7 }, cpu = 3, tid = 9,
      },
      { 20, "mm_vmscan_kswapd_wake", { nid = 1 } },
    }
    assert.same({ { 10, 3, 9, "a\0b", -1, 7, NIL } },
      rows(trace:events("sched_migrate_task"), "ts cpu tid comm pid prio orig_cpu"))
    assert.same({ { "sched_migrate_task" }, { "mm_vmscan_kswapd_wake" } },
      rows(trace.ftrace_event, "name"))
  end)

  it("has the columns of a known event that never fired", function()
    assert.same({ "ts", "cpu", "utid", "state", "cpu_id" },
      load { { 10, "print" } }:events("cpu_idle"):columns())
  end)

  it("reads generic events of the old style", function()
    local field = {
      { name = "cpu", int_value = -2 }, { name = "big", uint_value = -1 },
      { name = "s", str_value = "x" },
    }
    local trace = load { { 10, "generic", { event_name = "mine", field = field } } }
    assert.same({ { 10, 0, -2, -1, "x" } }, rows(trace:events("mine"), "ts cpu arg_cpu big s"))
  end)

  it("reads those of the new style, whose descriptor may come later", function()
    local trace = load {
      own(10, { 7, "x" }), { 20, OWN + 1, "" },
      descriptor("mine", { { "n", INT64 }, { "s", STRING } }),
      descriptor("too late", {}),
    }
    assert.same({ { 10, 7, "x" } }, rows(trace:events("mine"), "ts n s"))
    assert.equal(1, stat(trace, "ftrace_generic_descriptor_errors"))
  end)
end)

describe("a team's tracepoint", function()
  it("makes slices if it has track_event_type and slice_name", function()
    local trace = load {
      descriptor("mine", {
        { "track_event_type", INT64 }, { "slice_name", STRING }, { "scope_cpu", INT64 },
      }),
      own(10, { ("B"):byte(), "x", 2 }), own(25, { ("E"):byte(), "", 2 }),
    }
    assert.same({ { 10, 15, "x", "mine", 2 } }, rows(trace.slice, "ts dur name track_name cpu"))
  end)

  it("makes a counter if it has counter_value", function()
    local trace = load {
      descriptor("mine", { { "counter_value", INT64 }, { "track_name", STRING } }),
      own(10, { 7, "depth" }),
    }
    assert.same({ { "depth", 7, 1 } }, rows(trace.counter, "name value tid"))
  end)
end)

describe("a switch without prev_state", function()
  it("leaves its thread runnable, as 0 does", function()
    local bare = perfetto.switch(20, 0, 5, 6)
    bare[3].prev_state = nil
    local trace = perfetto.load { perfetto.switch(10, 0, 0, 5), bare }
    assert.equal("R", trace.sched[1].end_state)
    assert.equal(0, trace:events("sched_switch")[2].prev_state)
  end)
end)
