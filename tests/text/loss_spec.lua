-- What the kernel lost, and what cannot be read.

local cli = require "tests.support.cli"
local ftrace = require "tests.support.ftrace"
local line, rows, switch, ts = ftrace.line, ftrace.rows, ftrace.switch, ftrace.ts

local function losses(trace)
  return rows(trace.loss:sort("cpu", "ts"), "cpu", "ts", "dur", "layer", "events")
end

local function header(kept, written)
  return ("# entries-in-buffer/entries-written: %d/%d   #P:2\n"):format(kept, written)
end

local BEFORE = switch(0, 0, 1, 2) .. switch(1, 10, 3, 4)
local AFTER = switch(0, 20, 2, 1) .. switch(1, 50, 4, 3) .. switch(0, 100, 1, 2)

describe("a line of lost events", function()
  for mark, count in pairs {
    ["CPU:1 [LOST 34 EVENTS]\n"] = 34,
    ["CPU:1 [LOST EVENTS]\n"] = "-",
    ["CPU:1 [34 EVENTS DROPPED]\n"] = 34,
    ["camera: CPU:1 [EVENTS DROPPED]\n"] = "-",
    ["CPU:1 [LOST 30 EVENTS]\nCPU:1 [LOST 4 EVENTS]\n"] = 34,
  } do
    it("is a gap between its CPU's events: " .. mark:gsub("\n", " "), function()
      local trace = ftrace.load(BEFORE .. mark .. AFTER)
      assert.same({ { 1, ts(10), 40000, "kernel", count } }, losses(trace))
      assert.same({ "lossy", 0.8 }, { trace.quality.status, trace.quality.coverage })
      assert.same({ { 1, ts(10) } }, rows(trace.sched:where { lossy = true }, "cpu", "ts"))
      assert.same({ lost_events = tonumber(count) or 0, read_events = 5 }, trace.metadata)
    end)
  end

  it("reaches the trace's start or end if the CPU has no event there", function()
    local trace = ftrace.load("CPU:1 [LOST 1 EVENTS]\n" .. BEFORE .. AFTER
      .. "CPU:1 [LOST 2 EVENTS]\nCPU:2 [LOST 3 EVENTS]\n")
    assert.same({ { 1, ts(0), 10000, "kernel", 1 }, { 1, ts(50), 50000, "kernel", 2 },
      { 2, ts(0), 100000, "kernel", 3 } }, losses(trace))
    assert.equal(3, trace.cpu_count)
  end)
end)

describe("the header's counts", function()
  it("put a gap before each CPU's first event if the buffer wrapped", function()
    local trace = ftrace.load(header(5, 1005) .. BEFORE .. AFTER)
    assert.same({ { 0, ts(0), 0, "kernel", "-" }, { 1, ts(0), 10000, "kernel", "-" } },
      losses(trace))
    assert.same({ "lossy", 5 }, { trace.quality.status, #trace.ftrace_event })
  end)

  it("and the lines count no loss twice", function()
    local function lost(text) return cli.json({ "overrun", ftrace.save(text) }).result.lost end
    assert.equal(100, lost(header(5, 105) .. BEFORE .. "CPU:1 [LOST 34 EVENTS]\n" .. AFTER))
    assert.equal(34, lost(header(5, 15) .. BEFORE .. "CPU:1 [LOST 34 EVENTS]\n" .. AFTER))
    assert.equal(0, lost(header(5, 5) .. BEFORE .. AFTER))
  end)

  it("show that whole lines are missing", function()
    local trace = ftrace.load(header(5, 5) .. BEFORE)
    ftrace.assert_warns("counts 5 events and the text has 2", trace)
    assert.same({ "damaged" }, { trace.quality.status, trace.quality.coverage })
  end)

  it("take a stack trace for one entry", function()
    local stack = line("t4", 4, 1, 11, "<stack trace>") .. " => schedule\n => poll\n"
    assert.equal("complete", ftrace.load(header(6, 6) .. BEFORE .. stack .. AFTER).quality.status)
  end)
end)

describe("texts joined end to end", function()
  for name, head in pairs { tracefs = "# tracer: nop\n", ["trace-cmd"] = "cpus=2\n" } do
    it("have a gap at the seam, in either order: " .. name, function()
      for _, parts in ipairs { { BEFORE, AFTER }, { AFTER, BEFORE } } do
        local trace = ftrace.load(head .. parts[1] .. head .. parts[2])
        assert.same({ { "-", ts(10), 10000, "buffer", "-" } }, losses(trace))
        ftrace.assert_warns("joined end to end", trace)
      end
    end)
  end

  it("add up what their headers count", function()
    local trace = ftrace.load(header(2, 12) .. BEFORE .. header(3, 23) .. AFTER)
    assert.same({ 30, "lossy" }, { trace.metadata.lost_events, trace.quality.status })
    assert.same({ { ts(0), 10000 }, { ts(20), 30000 } },
      rows(trace.loss:where { cpu = 1 }:sort("ts"), "ts", "dur"))
  end)

  it("are one recording if each is another CPU's", function()
    local function joined(head)
      return ftrace.load(head .. switch(0, 0, 1, 2) .. head .. switch(1, 10, 3, 4))
    end
    assert.equal("complete", joined(header(2, 2)).quality.status)
    assert.equal(100, joined(header(2, 102)).metadata.lost_events)
  end)
end)

describe("lines that cannot be read", function()
  it("are counted, and the first is shown with its number", function()
    local trace = ftrace.load(BEFORE .. "[ 1.2] usb\27 reset\n" .. AFTER .. "more\nnoise\n")
    assert.same({ "3 lines cannot be read; the first is line 3: [ 1.2] usb? reset",
      "lines 7 to 8 cannot be read: more" }, trace.quality.warnings)
    assert.same({ "damaged", 5 }, { trace.quality.status, #trace.ftrace_event })
    assert.equal(3, trace.stats:where { name = "text_unreadable_lines" }[1].value)
  end)

  for what, text in pairs {
    ["a switch that lacks a field"] = switch(1, 15, 4, 9):gsub(" next_pid=9", ""),
    ["a pid that is not a number"] = line("t4", 4, 1, 15, "sched_waking: comm=a pid=1x prio=1"),
    ["a time that has lost its point"] = switch(1, 15, 4, 9):gsub("100%.", "100"),
    ["a hole of zeros"] = "\0\0\0" .. switch(1, 15, 4, 9),
  } do
    it("include " .. what .. ", which changes no other row", function()
      local trace = ftrace.load(BEFORE .. text .. AFTER)
      ftrace.assert_warns("line 3 cannot be read", trace)
      assert.same(ftrace.load(BEFORE .. AFTER).sched:to_lua(), trace.sched:to_lua())
      assert.equal(0, #trace.wakeup)
    end)
  end

  it("include a first event that is mangled or cut, but not a prompt", function()
    local first = switch(1, 15, 4, 9)
    local spoiled = { (first:gsub("%[", "")), (first:gsub("100%.", "1x0.")), first:sub(-40) }
    for _, text in ipairs(spoiled) do
      local trace = ftrace.load("$ cat trace\n" .. text .. AFTER)
      assert.equal("damaged", trace.quality.status)
      ftrace.assert_warns("line 2 cannot be read", trace)
    end
    local prompts = "[root@board 6.1.0]# trace-cmd report -i 2.dat\n[   12.345678] Dumping:\n"
    assert.equal("complete", ftrace.load(prompts .. BEFORE).quality.status)
  end)

  it("are all counted, though not all are listed", function()
    local trace = ftrace.load((line("a", 1, 0, 0, "tick:") .. "noise\n"):rep(1500))
    ftrace.assert_warns("1500 lines cannot be read; the first is line 2", trace)
    assert.equal("500 more lines cannot be read", trace.loss[1001].reason)
  end)

  it("are refused under --strict", function()
    local ran = cli.run { "--strict", "cpu", ftrace.save(BEFORE .. "noise\n" .. AFTER) }
    assert.equal(3, ran.status)
    cli.assert_says("line 3 cannot be read: noise", ran.err)
  end)
end)

describe("a limit is named:", function()
  it("a line's length", function()
    local function marker(len) return line("a", 1, 0, 15, "0: " .. ("x"):rep(len)) end
    assert.equal(1000000, #ftrace.load(marker(1000000)):events("print")[1].buf)
    local trace = ftrace.load(BEFORE .. marker(1 << 21) .. AFTER .. "noise\n")
    ftrace.assert_warns("line 3 is longer than the limit of 1048576 bytes", trace)
    ftrace.assert_warns("line 7 cannot be read", trace)
    assert.equal(5, #trace.ftrace_event)
  end)

  it("CPUs", function()
    ftrace.assert_refused("line 3 has a CPU beyond the limit of 1024",
      BEFORE .. switch(1024, 0, 1, 2))
  end)
end)

describe("a recording", function()
  local text = ftrace.recorded("tracefs.txt"):sub(1, 30000):match("^.*\n")

  local function closed(trace)
    return ftrace.lines(trace.sched:where { open = false }, "ts", "dur", "cpu", "tid", "end_state")
  end

  it("that is cut anywhere is damaged, and keeps the rows before the cut", function()
    local whole, kept = {}, 0
    for _, row in ipairs(closed(ftrace.load(text))) do whole[row] = true end
    math.randomseed(2)
    for _ = 1, 500 do
      local cut = text:sub(1, math.random(2000, #text))
      local trace = assert(ftrace.try(cut))
      assert.equal("damaged", trace.quality.status)
      for _, row in ipairs(closed(trace)) do kept = kept + assert(whole[row] and 1, row) end
    end
    assert.is_true(kept > 5000)
  end)

  it("that is corrupted loses only the lines that were hit", function()
    local events = #ftrace.load(text).ftrace_event
    math.randomseed(3)
    for _ = 1, 500 do
      local trace = assert(ftrace.try(ftrace.corrupt(text)))
      assert.is_true(ftrace.touch(trace) > events and #trace.ftrace_event >= events - 12)
    end
  end)
end)
