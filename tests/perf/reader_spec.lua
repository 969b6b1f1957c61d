-- The layouts of perf.data, and the rows that its records make.

local cli = require "tests.support.cli"
local perf = require "tests.support.perf"
local tracelua = require "tracelua"

local cells = perf.cells
local KERNEL_TEXT = 0xFFFFFFFF81000000

local function small_recording(options)
  options.events = { { name = "cycles:P", frequency = 4000 }, { type = 1, config = 2 } }
  return perf.writer(options)
    :mmap { pid = -1, start = KERNEL_TEXT, len = 0x9000, offset = KERNEL_TEXT,
      name = "[kernel.kallsyms]_text" }
    :comm { pid = 5, name = "app" }
    :mmap { pid = 5, start = 0x1000, len = 0x1000, offset = 0x4000, name = "/no/such/app" }
    :sample { ts = 30, cpu = 1, pid = 5, ip = KERNEL_TEXT + 16, period = 7, misc = perf.KERNEL,
      chain = { perf.IN_KERNEL, KERNEL_TEXT + 16, perf.IN_USER, 0x1010, 0x9999 } }
    :sample { ts = 20, cpu = 0, pid = 5, tid = 6, ip = 0x1020, period = 3, event = 2 }
end

describe("perf.data", function()
  local forms = {
    ["a file"] = function(w) return w:file() end,
    ["a pipe"] = function(w) return w:pipe() end,
    ["COMPRESSED pieces"] = function(w) return w:compress(81, 37):file() end,
    ["a pipe of COMPRESSED2 pieces"] = function(w) return w:compress(83, 50):pipe() end,
  }
  local machines = {
    ["little-endian"] = {}, ["32-bit little-endian"] = { word = 4 },
    ["big-endian"] = { big_endian = true }, ["32-bit big-endian"] = { big_endian = true, word = 4 },
  }
  for form, bytes_of in pairs(forms) do
    for machine, options in pairs(machines) do
      it(("gives the same rows as %s, %s"):format(form, machine), function()
        local trace = perf.load((bytes_of(small_recording(options))))
        assert.same({ "perf", "complete", 20, 30, "6.1.0" }, { trace.format, trace.quality.status,
          trace.start_ts, trace.end_ts, trace.metadata.system_release })
        assert.same({
          { 20, 0, 6, "app", "page-faults", 3, "/no/such/app", "app+0x4020", false },
          { 30, 1, 5, "app", "cycles:P", 7, "[kernel.kallsyms]", "[kernel.kallsyms]+0x10", 0 },
        }, cells(trace.sample, "ts", "cpu", "tid", "process_name", "event", "period", "dso",
          "location", "stack_id"))
        assert.same({
          { 0, KERNEL_TEXT + 16, "[kernel.kallsyms]+0x10" }, { 1, 0x1010, "app+0x4010" },
          { 2, 0x9999, "0x9999" },
        }, cells(trace.stack_frame, "depth", "ip", "location"))
        assert.same({ { "cycles:P", 4000, false }, { "page-faults", false, 1 } },
          cells(trace.perf_events, "event", "frequency", "period"))
      end)
    end
  end

  it("reads each event by its own layout, and takes a missing period from the event", function()
    local trace = perf.load((perf.writer { events = {
      { name = "a", fields = "identifier ip ts", period = 500 },
      { name = "b", fields = "identifier tid ts addr cpu", frequency = 99 },
      { name = "c", fields = "identifier ts period read chain", read_format = 1 | 4 | 8 },
    } }:sample { ts = 1, ip = 0x10 }:sample { ts = 2, event = 2, pid = 9, addr = 77, cpu = 3 }
      :sample { ts = 3, event = 3, period = 5, read = { 2, 50, 8, 103, 0, 102 }, chain = { 0x30 } }
      :file()))
    assert.same({
      { "a", 0x10, false, false, 500 }, { "b", false, 9, 3, 1 }, { "c", false, false, false, 8 },
    }, cells(trace.sample, "event", "ip", "tid", "cpu", "period"))
    assert.same({ { 0x30 } }, cells(trace.stack_frame, "ip"))
  end)

  it("names an event as perf does where the file does not", function()
    local trace = perf.load((perf.writer { events = {
      { config = 1 }, { type = 1 }, { type = 3, config = 0x10002 }, { type = 4, config = 0x3c }, {},
    } }:record(78, ("<i8i8c8"):pack(2, 105, "renamed")):sample {}:file()))
    assert.same({ { "instructions" }, { "cpu-clock" }, { "LLC-load-misses" }, { "raw 0x3c" },
      { "renamed" } }, cells(trace.perf_events, "event"))
  end)

  it("sorts CPUs that were written in turns, stably, on one thread or two", function()
    local w, expected = perf.writer(), {}
    for round = 0, 2 do
      for cpu = 0, 1 do
        for ts = round * 1000 + 1, round * 1000 + 1000 do
          w:sample { ts = ts, cpu = cpu }
          expected[2 * ts - 1 + cpu] = { ts, cpu }
        end
      end
    end
    for _, one_thread in ipairs { true, false } do
      local trace = perf.load(w:file(), { one_thread = one_thread })
      assert.same(expected, cells(trace.sample, "ts", "cpu"))
    end
  end)

  it("follows threads through fork, exec, exit and the reuse of a pid", function()
    local trace = perf.load((perf.writer():comm { pid = 5, name = "sh" }
      :fork { ts = 1, pid = 7, parent = 5 }:fork { ts = 2, pid = 5, tid = 6, parent = 5 }
      :comm { ts = 3, pid = 7, name = "ls" }:timed(4, ("\0"):rep(24), { ts = 4, pid = 7 })
      :sample { ts = 5, pid = 7 }:sample { ts = 6, pid = 5, tid = 6 }
      :fork { ts = 7, pid = 7, parent = 5 }:sample { ts = 8, pid = 7 }
      :sample { ts = 9, pid = -1 }:file()))
    assert.same({ { 7, 7, "ls" }, { 5, 6, "sh" }, { 7, 7, "sh" }, { false, false, false } },
      cells(trace.sample, "pid", "tid", "thread_name"))
    assert.are_not.equal(trace.sample[1].utid, trace.sample[3].utid)
  end)

  it("finds the mapping of a sample's time and process, as a list of them all would", function()
    math.randomseed(7)
    local w, maps, expected = perf.writer(), { {} }, {}
    for ts = 1, 3000 do
      local pid, address, choice = math.random(#maps), math.random(200), math.random(30)
      if choice == 1 then
        maps[#maps + 1] = { table.unpack(maps[pid]) }
        w:fork { ts = ts, pid = #maps, parent = pid }
      elseif choice < 10 then
        local map = { ts = ts, pid = pid, start = address, len = math.random(40), name = "f" .. ts }
        table.insert(maps[pid], map)
        w:mmap(map)
      else
        local found = { false, false }
        for _, map in ipairs(maps[pid]) do
          local offset = address - map.start
          if offset >= 0 and offset < map.len then found = { map.name, offset } end
        end
        expected[#expected + 1] = found
        w:sample { ts = ts, pid = pid, ip = address }
      end
    end
    assert.same(expected, cells(perf.load((w:file())).sample, "dso", "offset"))
  end)

  it("keeps equal stacks once", function()
    local trace = perf.load((perf.writer():sample { chain = { 1, 2 } }:sample { chain = { 2, 1 } }
      :sample { chain = { perf.IN_USER, 1, 2 } }:sample { chain = { perf.IN_USER } }:file()))
    assert.same({ { 0 }, { 1 }, { 0 }, { false } }, cells(trace.sample, "stack_id"))
    assert.equal(4, #trace.stack_frame)
  end)

  it("tells stacks that were not recorded from stacks that are empty", function()
    assert.is_true(perf.load((perf.writer():sample {}:file())):has("stack_frame"))
    local flat = perf.load((perf.writer { events = { { fields = "ip" } } }:sample {}:file()))
    assert.same({ true, false }, { flat:has("sample"), flat:has("stack_frame") })
  end)

  it("steps over AUX data and records of unknown types", function()
    local trace = perf.load((perf.writer():record(71, ("<i8c32"):pack(11, "")):bytes("not records")
      :record(57, "12345678"):record(200, ""):sample { ts = 1 }:file()))
    assert.same({ { "SAMPLE", 1 }, { "AUXTRACE", 1 }, { "UNKNOWN", 2 } },
      cells(trace.perf_records, "type", "count"))
    assert.equal("complete", trace.quality.status)
  end)
end)

-- The expected values are those of `perf report --stats` and `perf script --ns`, version 6.1.
describe("a real recording", function()
  it("made with -z has all its samples", function()
    local trace = tracelua.load(cli.ROOT .. "/tests/traces/zstd.perf.data")
    assert.same({ 2180, 4368737440 }, { #trace.sample, trace.sample:col("period"):sum() })
  end)

  it("made with `perf sched record` feeds the importers", function()
    local trace = tracelua.load(cli.ROOT .. "/tests/traces/sched.perf.data.zst")
    assert.same({ 916, 916, 448 },
      { #trace.sched, #trace.sample:where { event = "sched:sched_switch" }, #trace.wakeup })
    assert.same({ { 117242162962, 154550, 20, "S" } },
      cells(trace.sched:where { cpu = 1 }:head(1), "ts", "dur", "tid", "end_state"))
    local runs = trace.sched:where { open = false }:where("utid", "~=", 0)
    local running = trace.thread_state:where { state = "Running" }
    assert.equal(#runs, #runs:join(running, { by = { "ts", "dur", "utid", "cpu" } }))
  end)
end)
