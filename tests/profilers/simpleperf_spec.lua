-- simpleperf's perf.data and its protobuf report.

local cli = require "tests.support.cli"
local perf = require "tests.support.perf"
local samples = require "tests.profilers.samples"
local simpleperf = require "tests.support.simpleperf"

local cells, message = perf.cells, simpleperf.message

local function symbols(trace)
  local list = {}
  for i, row in ipairs(cells(trace.sample, "symbol")) do list[i] = row[1] end
  return list
end

describe("simpleperf's perf.data", function()
  for _, section in ipairs { "FILE", "FILE2" } do
    it("has each kind of symbol at its own kind of address, in " .. section, function()
      local trace = perf.load(samples.recording({
        samples.KERNEL_IP, samples.MODULE_START + 0x11F, samples.MODULE_START + 0x900, 0x71100,
        0x71200, 0x80017, 0x9020, 0xA00F, 0x71120, 0x80018,
      }, section == "FILE2"))
      assert.same({
        "schedule", "wlan_poll", "in_kallsyms", "pool::take", "[linker]soinfo::link",
        "com.example.Main.run", "com.example.Main.hot", "LazyCompile:tick", false, false,
      }, symbols(trace))
      assert.same({ status = "complete", warnings = "" },
        { status = trace.quality.status, warnings = perf.warnings(trace) })
      assert.equal("com.example", trace.metadata.app_package_name)
    end)
  end

  it("counts from the mapping's start where the oldest files give no offset", function()
    local w = perf.writer()
    w:mmap { pid = 7, start = 0x70000, len = 0x1000, offset = 0x3000, name = "/a" }
    local file = { path = "/a", kind = simpleperf.ELF, min_vaddr = 0x500, { 0x510, 4, "main" } }
    w:sample { pid = 7, ip = 0x70010 }
    assert.same({ "main" }, symbols(perf.load(simpleperf.file(w, { files = { file } }))))
  end)

  it("names events by type and config, and takes further ids from a record", function()
    local w = perf.writer { events = { { type = 0, config = 1 }, { type = 1, config = 2 } } }
    w:record(32774, ("<i8i8i8"):pack(1, 1, 109))
    w:sample { ts = 1, event = 1 }:sample { ts = 2, event = 9 }
    local meta = { "event_type_info", "faults,1,2\nraw,a=1,0,1" }
    assert.same({ { "raw,a=1" }, { "faults" } },
      cells(perf.load(simpleperf.file(w, { meta = meta })).sample, "event"))
  end)

  it("takes kallsyms from a record that is too long for one header", function()
    local text = ("ffffff8008000000 T first\n"):rep(3000) .. "ffffff8008000100 T second\n"
    local w = simpleperf.split(perf.writer(), 32769, ("<s4"):pack(text), 65527)
    w:mmap { pid = -1, start = 0xFFFFFF8008000000, len = 4096, name = "[kernel.kallsyms]" }
    local trace = perf.load((w:sample { ip = 0xFFFFFF8008000104, misc = perf.KERNEL }:file()))
    assert.same({ "second" }, symbols(trace))
    assert.equal(0, trace.perf_stats.nr_unknown_events)
  end)

  for _, type in ipairs { 66, 32777 } do
    it("decodes tracepoints by the formats in record " .. type, function()
      local format = "name: ping\nID: 5\nformat:\n"
        .. "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
        .. "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
        .. '\tfield:int n;\toffset:8;\tsize:4;\tsigned:1;\n\nprint fmt: "n=%d", REC->n\n'
      local formats = "\23\8Dtracing0.5\0" .. ("<BBI4zs8zs8I4I4zI4s8I4I4"):pack(0, 8, 4096,
        "header_page", "", "header_event", "", 0, 1, "demo", 1, format, 0, 0)
      local w = perf.writer { events = { { type = 2, config = 5, fields = "tid ts cpu raw" } } }
      w:record(type, ("<s4"):pack(formats)):sample { ts = 9, raw = ("<I4i4i4"):pack(5, 1, 42) }
      local trace = perf.load(simpleperf.file(w, {}))
      assert.same({ { 9, 42 } }, cells(trace:events("ping"), "ts", "n"))
      assert.equal("complete", trace.quality.status)
    end)
  end

  local function off_cpu()
    local w = perf.writer { events = { { type = 1 }, { type = 2, config = 47 } } }
    w:comm { pid = 7, name = "app" }
    local function leave(ts, ip)
      w:sample { ts = ts, pid = 7, event = 2, ip = ip, chain = { ip } }
    end
    leave(100, 0x10)
    w:timed(14, "", { ts = 101, pid = 7, misc = 1 << 13 }):timed(14, "", { ts = 150, pid = 8 })
    w:timed(15, ("<i8"):pack(0), { ts = 400, pid = 7 })
    leave(500, 0x20)
    w:sample { ts = 520, pid = 7, period = 9 }
    leave(600, 0x10)
    return simpleperf.file(w, { meta = {
      "trace_offcpu", "true", "event_type_info", "sched:sched_switch,2,47\ncpu-clock,1,0",
    } })
  end

  it("gives a switch the time until its thread runs again", function()
    local trace = perf.load(off_cpu())
    assert.same({ { 300 }, { 20 }, { 9 }, { 0 } }, cells(trace.sample, "period"))
    assert.equal("", perf.warnings(trace))
  end)

  it("feeds offcpu, which a window cuts", function()
    local path = perf.save(off_cpu())
    local result = cli.json({ "offcpu", path }).result
    assert.same({ 2, 320, 1 }, { result.count, result.time, result.unfinished })
    assert.same({ "0x10", 300 }, { result.by_stack[1].stack, result.by_stack[1].max })
    assert.equal(120, cli.json({ "offcpu", "--from", "200ns", path }).result.time)
  end)

  it("is lossy if the recorder's own buffer was full", function()
    local trace = perf.load(simpleperf.file(perf.writer():sample {}, { meta = {
      "record_stat", "kernelspace_lost_records=0,userspace_lost_samples=3,"
        .. "userspace_lost_non_samples=1",
    } }))
    assert.same({ "lossy", 4 }, { trace.quality.status, trace.metadata.lost_events })
  end)

  it("keeps the other files' symbols if one entry is corrupt", function()
    local bytes = samples.recording { samples.KERNEL_IP, 0x80017, 0x9020 }
    local at = select(2, bytes:find("/data/base.apk\0\3\0\0\0", 1, true)) + 8
    local trace = perf.load(bytes:sub(1, at) .. "\255" .. bytes:sub(at + 2))
    assert.same({ "schedule", false, "com.example.Main.hot" }, symbols(trace))
    assert.equal("damaged", trace.quality.status)
  end)
end)

describe("simpleperf's report", function()
  it("names its samples by the files and threads that follow them", function()
    local trace = perf.load(samples.report)
    assert.same({
      { 100, "worker", "com.example", "cpu-clock", 50, "write" },
      { 200, "worker", "com.example", "sched:sched_switch", 300, "libc.so+0x30" },
      { 600, "worker", "com.example", "sched:sched_switch", 0, "read" },
    }, cells(trace.sample, "ts", "thread_name", "process_name", "event", "period", "location"))
    assert.same({ { "write" }, { "Main.run" } },
      cells(trace.stack_frame:where { stack_id = 0 }, "symbol"))
    assert.equal("simpleperf", trace.format)
  end)

  it("serves hotspots and offcpu", function()
    local path = perf.save(samples.report)
    assert.same({ "complete", 300 }, {
      cli.json({ "hotspots", path }).quality.status, cli.json({ "offcpu", path }).result.time,
    })
  end)

  it("is lossy if samples were lost", function()
    local messages = { message.sample { ts = 1, tid = 1 }, message.totals(1, 6) }
    local trace = perf.load(simpleperf.report(messages))
    assert.equal("lossy", trace.quality.status)
    cli.assert_says("lost 6 samples", perf.warnings(trace))
  end)

  it("goes on after a corrupt message", function()
    local at = samples.report:find(message.switch(false, 201, 8), 1, true)
    local trace = perf.load(samples.report:sub(1, at - 3) .. "\9" .. samples.report:sub(at - 1))
    assert.same({ "write", false, "read" }, symbols(trace))
    cli.assert_says(("the message at byte %d is corrupt"):format(at - 5), perf.warnings(trace))
  end)

  it("is damaged or refused wherever it is cut", function()
    for len = 10, #samples.report - 1 do
      local loaded, trace = pcall(perf.load, samples.report:sub(1, len))
      assert.is_true(not (loaded and trace) or trace.quality.status == "damaged", len)
    end
  end)

  it("is refused in another version", function()
    local run = cli.run { "hotspots", perf.save("SIMPLEPERF\2\0\0\0\0\0") }
    assert.equal(3, run.status)
    cli.assert_says("version 2", run.err)
  end)
end)
