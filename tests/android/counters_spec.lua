-- Power rails, the battery and GPU counters.

local perfetto = require "tests.support.perfetto"

local NIL, load, rows, stat = perfetto.NIL, perfetto.load, perfetto.rows, perfetto.stat

local MS = 1000000

local function energy(ts, ...)
  local readings = {}
  for i, reading in ipairs { ... } do
    readings[i] = { index = reading[1], timestamp_ms = reading[2], energy = reading[3] }
  end
  return { timestamp = ts, power_rails = { energy_data = readings } }
end

local function rail(index, name)
  local descriptor = { index = index, rail_name = name, subsys_name = "CPU" }
  return { power_rails = { rail_descriptor = { descriptor } } }
end

describe("power rails", function()
  it("are read at their own times, among other counters, whenever they are named", function()
    local trace = load {
      { timestamp = 15 * MS, sys_stats = { num_forks = 1 } },
      energy(30 * MS, { 0, 20, 700 }, { 1, 10, 1 << 40 }, { 0, nil, 900 }),
      rail(0, "BIG"),
    }
    assert.same({
      { 10 * MS, "power.rail1_uws", 1 << 40, "uJ" }, { 15 * MS, "num_forks", 1, "count" },
      { 20 * MS, "power.BIG_uws", 700, "uJ" }, { 30 * MS, "power.BIG_uws", 900, "uJ" },
    }, rows(trace.counter, "ts name value unit"))
    assert.equal("CPU", trace.track:where { name = "power.BIG_uws" }[1].description)
    assert.equal(1, stat(trace, "power_rail_unknown_index"))
  end)

  it("are named anew in each of two joined recordings", function()
    local config = { trace_config = { duration_ms = 1 } }
    local trace = load {
      config, rail(0, "A"), energy(1, { 0, 1, 5 }), config, rail(0, "B"), energy(2, { 0, 2, 6 }),
    }
    assert.same({ { "power.A_uws" }, { "power.B_uws" } }, rows(trace.counter, "name"))
  end)

  it("count a reading whose time cannot be", function()
    local trace = load { rail(0, "A"), energy(1, { 0, math.maxinteger, 5 }, { 0, 3, 6 }) }
    assert.same({ 1, 1 }, { #trace.counter, stat(trace, "clock_sync_failure") })
  end)

  it("do not stretch a CPU's last run", function()
    local trace = load {
      perfetto.switch(1, 0, 0, 5), perfetto.switch(9, 1, 0, 6), energy(1, { 0, 50, 5 }),
    }
    assert.same({ 8, 9, 1 }, { trace.sched[1].dur, trace.end_ts, #trace.counter })
  end)
end)

describe("the battery", function()
  it("has no bearing on the order of kernel events that tie", function()
    local function tick(ts, cpu) return { ts, "cpu_idle", { cpu_id = cpu }, cpu = cpu } end
    local items = { tick(1, 0), tick(9, 0), tick(2, 1), tick(9, 1) }
    local order = rows(load(items).ftrace_event, "cpu")
    table.insert(items, { timestamp = 5, battery = { current_ua = 1 } })
    assert.same({ { 0 }, { 1 }, { 1 }, { 0 } }, order)
    assert.same(order, rows(load(items).ftrace_event, "cpu"))
  end)

  it("gives a counter for each reading that it has", function()
    local trace = load {
      { timestamp = 1, battery = { charge_counter_uah = 9, capacity_percent = 2.5 } },
      { timestamp = 1, battery = { current_ua = -4 } },
      { timestamp = 2, battery = { name = "aux", voltage_uv = 3800000 } },
    }
    assert.same({
      { "batt.charge_uah", 9, "uAh" }, { "batt.capacity_pct", 2.5, "%" },
      { "batt.current_ua", -4, "uA" }, { "batt.aux.voltage_uv", 3800000, "uV" },
    }, rows(trace.counter, "name value unit"))
  end)
end)

describe("GPU counters", function()
  local specs = {
    { counter_id = 9, name = "Busy", description = "of the time", numerator_units = { 37 } },
    { counter_id = 2, name = "Read", numerator_units = { 7 }, denominator_units = { 22 } },
    { counter_id = 5, name = "Clocks", denominator_units = { 22 } },
  }
  local readings = {
    { counter_id = 9, double_value = 12.5 }, { counter_id = 2, int_value = 4096 },
    { counter_id = 5, int_value = 0 }, { counter_id = 77, int_value = 1 }, { counter_id = 9 },
  }
  local function check(trace)
    assert.same({
      { "Busy", 12.5, "%" }, { "Read", 4096, "bytes/s" }, { "Clocks", 0, "1/s" },
      { "gpu_counter(77)", 1, NIL },
    }, rows(trace.counter, "name value unit"))
    assert.same({ 500, "of the time" }, { trace.start_ts, trace.track[1].description })
    assert.equal(1, stat(trace, "gpu_counters_missing_spec"))
    assert.equal(1, stat(trace, "gpu_counters_invalid_reading"))
  end

  it("take their names and units from a descriptor, whose own time is no bound", function()
    check(load {
      { timestamp = 0, gpu_counter_event = { counter_descriptor = { specs = specs } } },
      { timestamp = 500, gpu_counter_event = { counters = readings } },
    })
  end)

  it("or from an interned one", function()
    check(load { {
      timestamp = 500, sequence_flags = 1,
      interned_data = {
        gpu_counter_descriptors = { { iid = 3, counter_descriptor = { specs = specs } } },
      },
      gpu_counter_event = { counter_descriptor_iid = 3, counters = readings },
    } })
  end)

  it("keep two GPUs apart", function()
    local function reading(gpu)
      return { timestamp = 1, gpu_counter_event = { gpu_id = gpu, counters = { readings[1] } } }
    end
    local trace = load {
      { gpu_counter_event = { counter_descriptor = { specs = specs } } }, reading(0), reading(1),
    }
    assert.same({ { "Busy", 0 }, { "Busy", 1 } }, rows(trace.counter, "name track_id"))
  end)
end)
