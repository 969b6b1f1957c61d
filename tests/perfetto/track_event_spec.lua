-- Track events and their descriptors.

local cli = require "tests.support.cli"
local perfetto = require "tests.support.perfetto"
local protobuf = require "tests.support.protobuf"

local NIL, load, rows, stat = perfetto.NIL, perfetto.load, perfetto.rows, perfetto.stat
local event = perfetto.track_event

local BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4

local function track(uuid, fields)
  fields.uuid = uuid
  return { track_descriptor = fields }
end

local PROCESS = track(1, { process = { pid = 10, process_name = "app" } })
local THREAD = track(2, { parent_uuid = 1, thread = { pid = 10, tid = 11, thread_name = "io" } })

describe("track events", function()
  it("lie on the track of a thread, a process or neither, described before or after", function()
    local trace = load {
      event(1, BEGIN, 2, "outer", { categories = { "a", "b" } }), event(2, INSTANT, 2, "tick"),
      event(3, BEGIN, 3, "load"), event(4, INSTANT, 4, "all"), event(5, END, 2),
      event(6, INSTANT, 77, "stray"), event(7, INSTANT, nil, "default"),
      PROCESS, THREAD, track(3, { parent_uuid = 1, name = "network" }),
      track(4, { static_name = "world" }),
    }
    assert.same({
      { 1, 4, false, 0, "outer", "a,b", NIL, "io", "app" },
      { 2, 0, false, 1, "tick", NIL, NIL, "io", "app" },
      { 3, 4, true, 0, "load", NIL, "network", NIL, "app" },
      { 4, 0, false, 0, "all", NIL, "world", NIL, NIL },
      { 6, 0, false, 0, "stray", NIL, NIL, NIL, NIL },
      { 7, 0, false, 0, "default", NIL, "Default Track", NIL, NIL },
    }, rows(trace.slice, "ts dur open depth name category track_name thread_name process_name"))
    assert.equal(1, stat(trace, "track_event_unknown_track"))
  end)

  it("nest with a thread's markers, and leave its kernel name alone", function()
    local trace = load {
      perfetto.switch(1, 0, 0, 11), perfetto.marker(2, 11, "B|10|marker"), THREAD,
      event(3, BEGIN, 2, "event"), event(4, END, 2), event(5, END, 2),
      perfetto.marker(6, 11, "E|10"),
    }
    assert.same({ { "marker", 4, 0, "t11" }, { "event", 1, 1, "t11" } },
      rows(trace.slice, "name dur depth thread_name"))
  end)

  it("use their sequence's names, defaults and incremental clock, until it is cleared", function()
    local function restart(ns, name, uuid)
      return {
        sequence_flags = 1,
        trace_packet_defaults = {
          timestamp_clock_id = 64, track_event_defaults = { track_uuid = uuid },
        },
        interned_data = {
          event_names = { { iid = 1, str = name } }, event_categories = { { iid = 1, str = "ui" } },
        },
        clock_snapshot = { clocks = {
          { clock_id = 6, timestamp = ns },
          { clock_id = 64, timestamp = ns // 1000, is_incremental = true,
            unit_multiplier_ns = 1000 },
        } },
      }
    end
    local function after(us, iid)
      return event(us, INSTANT, nil, nil, { name_iid = iid, category_iids = { 1 } })
    end
    local trace = load {
      PROCESS, THREAD, restart(5000, "first", 2), after(1, 1), after(2, 1),
      restart(20000, "second", 1), after(1, 1), after(0, 9),
    }
    assert.same({
      { 6000, "first", "ui", 11 }, { 8000, "first", "ui", 11 }, { 21000, "second", "ui", NIL },
      { 21000, NIL, "ui", NIL },
    }, rows(trace.slice, "ts name category tid"))
    assert.equal(1, stat(trace, "track_event_unknown_interned_string"))
  end)

  it("give counters, scaled and summed as their descriptors say", function()
    local trace = load {
      PROCESS, THREAD, track(5, { parent_uuid = 1, name = "heap", counter = { unit = 3 } }),
      track(6, {
        parent_uuid = 2, counter = { type = 1, is_incremental = true, unit_multiplier = 10 },
      }),
      { trace_packet_defaults = { track_event_defaults = { extra_counter_track_uuids = { 6 } } } },
      event(1, COUNTER, 5, nil, { counter_value = 7 }),
      event(2, COUNTER, 5, nil, { double_counter_value = 0.5 }),
      event(3, BEGIN, 2, "work", { extra_counter_values = { 2 } }),
      event(4, END, 2, nil, { extra_counter_values = { 3 } }),
      { sequence_flags = 1 }, event(5, COUNTER, 6, nil, { counter_value = 1 }),
      event(6, COUNTER, 2, nil, { counter_value = 1 }),
    }
    assert.same({
      { 1, "heap", 7, "bytes", NIL, 10 }, { 2, "heap", 0.5, "bytes", NIL, 10 },
      { 3, "thread_time", 20, "ns", 11, 10 }, { 4, "thread_time", 50, "ns", 11, 10 },
      { 5, "thread_time", 10, "ns", 11, 10 },
    }, rows(trace.counter, "ts name value unit tid pid"))
    assert.equal(1, stat(trace, "track_event_unknown_counter"))
  end)

  it("sum an incremental counter for each sequence apart", function()
    local function add(sequence, ts, value)
      local packet = event(ts, COUNTER, 5, nil, { counter_value = value })
      packet.trusted_packet_sequence_id = sequence
      return packet
    end
    local trace = load {
      track(5, { counter = { is_incremental = true } }),
      add(7, 1, 100), add(8, 2, 50), add(7, 3, 10), add(8, 4, 5),
    }
    assert.same({ { 100 }, { 50 }, { 110 }, { 55 } }, rows(trace.counter, "value"))
  end)

  it("give a thread's time and instructions in their older form", function()
    local trace = load {
      { sequence_flags = 1,
        thread_descriptor = { pid = 10, tid = 11, reference_thread_time_us = 100 } },
      event(1, BEGIN, nil, "a", { thread_time_delta_us = 2 }),
      event(2, END, nil, nil, { thread_time_delta_us = 3, thread_instruction_count_absolute = 9 }),
      event(3, INSTANT, nil, "b", { thread_time_absolute_us = 7 }),
    }
    assert.same({
      { 1, "thread_time", 102000, 11 }, { 2, "thread_time", 105000, 11 },
      { 2, "thread_instruction_count", 9, 11 }, { 3, "thread_time", 7000, 11 },
    }, rows(trace.counter, "ts name value tid"))
  end)

  it("nest a marker in a complete event that began before it", function()
    local trace = load {
      THREAD, perfetto.switch(1, 0, 0, 11),
      event(1000, nil, 2, "whole", { legacy_event = { phase = ("X"):byte(), duration_us = 5 } }),
      perfetto.marker(2000, 11, "B|10|marker"), perfetto.marker(3000, 11, "E|10"),
      perfetto.switch(9000, 0, 11, 0),
    }
    assert.same({ { "whole", 5000, 0 }, { "marker", 1000, 1 } },
      rows(trace.slice, "name dur depth"))
  end)

  it("keep their times and names however far apart, large or disordered they are", function()
    math.randomseed(5)
    local packets, expected, now = { THREAD }, {}, { 0, 1 }
    for i = 1, 3000 do
      local writer = i // 70 % 2 + 1
      now[writer] = now[writer] + 2 * math.random(math.random(50) == 1 and 1 << 40 or 1000)
      local name = i .. ("x"):rep(math.random(60) == 1 and 3000 or math.random(20))
      local packet = event(now[writer], INSTANT, 2, name)
      packet.trusted_packet_sequence_id = writer + 10
      if math.random(30) == 1 then packet.timestamp_clock_id = 6 end
      packets[#packets + 1], expected[i] = packet, { now[writer], name }
    end
    table.sort(expected, function(a, b) return a[1] < b[1] end)
    assert.same(expected, rows(load(packets).slice, "ts name"))
  end)

  it("are read alike in a burst from one writer, whatever breaks its pattern", function()
    local field = protobuf.field
    local function packet(ts, fields, sequence)
      local body = protobuf.encode("TrackEvent", fields)
      return field(1, field(8, ts) .. field(13, 2) .. field(11, body) .. field(10, sequence or 1))
    end
    local function start(sequence, uuid)
      return {
        trusted_packet_sequence_id = sequence, sequence_flags = 1,
        trace_packet_defaults = { track_event_defaults = { track_uuid = uuid } },
        interned_data = {
          event_names = { { iid = 1, str = "a" .. sequence }, { iid = 8, str = "b" } },
          event_categories = { { iid = 1, str = "ui" }, { iid = 2, str = "" } },
        },
      }
    end
    local items, expected = { PROCESS, THREAD, start(2, 1), start(1, 2) }, {}
    local function slice(fields, row, sequence)
      local ts = 1000 * (#expected + 1)
      fields.type = BEGIN
      items[#items + 1] = packet(fields.timestamp_absolute_us and 7 or ts, fields, sequence)
      items[#items + 1] = packet(ts + 10, { type = END }, sequence)
      expected[#expected + 1] = { ts, 10, table.unpack(row) }
    end
    for _ = 1, 3 do
      slice({ name_iid = 1 }, { "a1", NIL, 11 })
      slice({ name_iid = 8, category_iids = { 1 } }, { "b", "ui", 11 })
      slice({ name_iid = 1, category_iids = { 2 } }, { "a1", NIL, 11 })
      slice({ name_iid = 1 }, { "a2", NIL, NIL }, 2)
      slice({ name_iid = 3 }, { NIL, NIL, 11 })
      slice({ name_iid = 1, timestamp_absolute_us = #expected + 1 }, { "a1", NIL, 11 })
    end
    local trace = load(items)
    assert.same(expected, rows(trace.slice, "ts dur name category tid"))
    assert.equal(3, stat(trace, "track_event_unknown_interned_string"))
  end)

  it("are skipped one by one if they are malformed", function()
    local trace = load {
      event(1, INSTANT, 2, "a"), { timestamp = 2, track_event = protobuf.field(9, "text") },
      { timestamp = 3, track_event = "\72" }, event(4, INSTANT, 2, "b"),
    }
    assert.same({ { "a" }, { "b" } }, rows(trace.slice, "name"))
    assert.equal("damaged", trace.quality.status)
  end)

  it("carry their annotations as args", function()
    local trace = load {
      { sequence_flags = 1, interned_data = {
        debug_annotation_names = { { iid = 1, str = "url" } },
        debug_annotation_string_values = { { iid = 1, str = "a/b" } },
      } },
      event(1, BEGIN, nil, "get", { debug_annotations = {
        { name_iid = 1, string_value_iid = 1 },
        { name = "at", dict_entries = {
          { name = "x", double_value = 1.5 },
          { name = "list", array_values = { { int_value = -1 }, { string_value = "two" } } },
        } },
        { name = "old",
          nested_value = { dict_keys = { "k" }, dict_values = { { int_value = 4 } } } },
      } }),
      event(2, END, nil, nil, { debug_annotations = { { name = "ok", bool_value = true } } }),
    }
    local keys = { "url", "at.x", "at.list[0]", "at.list[1]", "old.k", "ok" }
    for i, key in ipairs(keys) do keys[i] = "debug." .. key end
    assert.same({ { "a/b", 1.5, -1, "two", 4, 1 } },
      rows(trace.slice:args(table.unpack(keys)), table.concat(keys, " ")))
  end)

  it("survive annotations without end, and parents in a circle", function()
    local deep = ""
    for _ = 1, 3000 do deep = protobuf.field(12, deep) end
    local trace = load {
      track(1, { parent_uuid = 2 }), track(2, { parent_uuid = 1 }),
      event(1, INSTANT, 1, "x",
        { debug_annotations = { deep, "\50\9", { name = "n", int_value = 1 } } }),
    }
    assert.same({ { "x", 1 } }, rows(trace.slice:args("debug.n"), "name debug.n"))
    for _, name in ipairs {
      "debug_annotation_too_deep", "debug_annotation_malformed",
      "track_descriptor_ancestry_too_deep",
    } do
      assert.equal(1, stat(trace, name), name)
    end
  end)

  it("are read in their older form", function()
    local function old(delta, phase, name, legacy)
      legacy = legacy or {}
      legacy.phase = phase:byte()
      return { track_event = { timestamp_delta_us = delta, name = name, legacy_event = legacy } }
    end
    local trace = load {
      { clock_snapshot = {
        clocks = { { clock_id = 3, timestamp = 0 }, { clock_id = 6, timestamp = 5 } },
      } },
      { sequence_flags = 1,
        thread_descriptor = { pid = 10, tid = 11, reference_timestamp_us = 100 } },
      old(1, "X", "whole", { duration_us = 10 }), old(1, "B", "inner"), old(2, "E"),
      old(1, "b", "fetch", { unscoped_id = 8 }), old(1, "I", "other", { tid_override = 12 }),
      old(1, "i", "all", { instant_event_scope = 1 }), old(20, "e", "fetch", { unscoped_id = 8 }),
      old(1, "O", "object"), { previous_packet_dropped = 1 }, old(1, "I", "adrift"),
    }
    assert.same({
      { 101005, 10000, 0, "whole", 11, 10 }, { 102005, 2000, 1, "inner", 11, 10 },
      { 105005, 22000, 0, "fetch", NIL, 10 }, { 106005, 0, 0, "other", 12, 10 },
      { 107005, 0, 0, "all", NIL, NIL },
    }, rows(trace.slice, "ts dur depth name tid pid"))
    assert.equal(1, stat(trace, "track_event_of_unread_kind"))
  end)

  it("count among the slices that programs marked out", function()
    local path = perfetto.file {
      THREAD, event(1, BEGIN, 2, "work", { categories = { "ui" } }), event(9, END, 2),
    }
    cli.assert_says('"work"', cli.run { "-f", "json", "slices", path }.out)
  end)
end)

describe("a second descriptor", function()
  it("renames its process, thread or track, unless it has no name", function()
    local trace = load {
      PROCESS, THREAD, track(3, { parent_uuid = 1, name = "first" }),
      event(1, INSTANT, 2, "a"), event(2, INSTANT, 3, "b"),
      track(1, { process = { pid = 10, process_name = "editor" } }),
      track(2, { thread = { pid = 10, tid = 11, thread_name = "planner" } }),
      track(3, { parent_uuid = 1, name = "second" }), track(3, { parent_uuid = 1, name = "third" }),
      track(1, { process = { pid = 10 } }), track(3, { parent_uuid = 1 }),
    }
    assert.same({ { "editor", "planner", NIL }, { "editor", NIL, "third" } },
      rows(trace.slice, "process_name thread_name track_name"))
  end)
end)

describe("a program in a container", function()
  local TREE = { timestamp = 90, process_tree = {
    processes = {
      { pid = 500, cmdline = { "gateway" }, nspid = { 40, 1 } },
      { pid = 600, cmdline = { "logger" }, nspid = { 1 } },
    },
    threads = { { tid = 507, tgid = 500, nstid = { 47, 7 } } },
  } }

  local function by(pid, packet)
    packet.trusted_pid, packet.trusted_packet_sequence_id = pid, pid
    return packet
  end

  local function thread(uuid, pid, tid)
    return track(uuid, { thread = { pid = pid, tid = tid } })
  end

  it("has the host's ids, or no thread if the process tree does not list it", function()
    local trace = load {
      by(500, thread(1, 1, 7)), by(600, thread(2, 1, 7)), by(600, thread(3, 1, 1)),
      by(700, thread(4, 1, 7)), by(500, track(5, { process = { pid = 1 } })),
      by(500, event(1, BEGIN, 1, "worker")), by(600, event(2, BEGIN, 2, "unlisted")),
      by(600, event(3, BEGIN, 3, "main")), by(700, event(4, BEGIN, 4, "host")),
      by(700, event(5, BEGIN, 5, "process")), TREE,
    }
    assert.same({
      { "worker", 500, 507, 0 }, { "unlisted", 600, NIL, 0 }, { "main", 600, 600, 0 },
      { "host", 1, 7, 0 }, { "process", 500, NIL, 0 },
    }, rows(trace.slice, "name pid tid depth"))
  end)

  it("has them in the older form too", function()
    local trace = load {
      TREE, by(500, { sequence_flags = 1, thread_descriptor = { pid = 1, tid = 7 } }),
      by(500, event(1, INSTANT, nil, "own")),
      by(500, event(2, INSTANT, nil, "other", { legacy_event = { tid_override = 1 } })),
    }
    assert.same({ { 500, 507 }, { 500, 500 } }, rows(trace.slice, "pid tid"))
  end)
end)

describe("an interned string", function()
  local function named(iid)
    local names = { event_names = { { iid = 1, str = "" } } }
    return load {
      { sequence_flags = 1, interned_data = names },
      event(1, INSTANT, nil, nil, { name_iid = iid }),
    }
  end

  it("may be empty, but is a loss if it is absent", function()
    assert.same({}, rows(named(1).loss, "affects"))
    assert.same({ { "slice" } }, rows(named(2).loss, "affects"))
  end)
end)
