-- The head of a line, in each form that is printed.

local ftrace = require "tests.support.ftrace"
local line, rows, ts = ftrace.line, ftrace.rows, ftrace.ts

describe("the head of a line", function()
  for form, text in pairs {
    ["tracefs"] = "          worker-41      [003] d..2.   512.000041: tick: n=1",
    ["a TGID"] = "          worker-41      (     40) [003] d..2.   512.000041: tick: n=1",
    ["an unknown TGID"] = "          worker-41      (-------) [003] ...1   512.000041: tick: n=1",
    ["no flags"] = "          worker-41    [003]   512.000041: tick: n=1",
    ["a real-time kernel's flags"] = "          worker-41    [003] d...2.1   512.000041: tick: n=1",
    ["no padding"] = "worker-41 (40) [003] ...1 512.000041: tick: n=1",
    ["nanoseconds"] = "          worker-41    [003]   512.000041000: tick:                 n=1",
    ["--ts-diff"] = "          worker-41    [003]   512.000041: (+498)   tick:     n=1",
    ["an instance"] = "camera:           worker-41    [003]   512.000041: tick:     n=1",
  } do
    it("is read with " .. form, function()
      local trace = ftrace.load(text .. "\n")
      assert.same({ { 512000041000, 3, 41, "worker", 1 } },
        rows(trace:events("tick"), "ts", "cpu", "tid", "thread_name", "n"))
      assert.same({ "ftrace", "complete" }, { trace.format, trace.quality.status })
    end)
  end

  it("has a time that a double could not hold", function()
    assert.equal(12345678999999901, ftrace.load("a-1 [000] 12345678.999999901: tick:\n").start_ts)
  end)

  it("keeps odd names whole", function()
    for _, name in ipairs { "io-7 [001]", "a: b", "#1", "x-1-2", "(sd-pam)", "日本語", "=> f" } do
      assert.equal(name, ftrace.load(line(name, 9, 0, 0, "tick:")).thread:where { tid = 9 }[1].name)
    end
  end)

  it("names only a thread that no payload names, and never by a placeholder", function()
    local trace = ftrace.load(ftrace.switch(0, 0, 1, 2) .. line("renamed", 2, 0, 1, "tick:")
      .. line("late", 3, 1, 2, "tick:") .. line("<...>", 3, 1, 3, "tick:")
      .. line("<...>", 4, 1, 4, "tick:"))
    assert.same({ { 1, "t1" }, { 2, "t2" }, { 3, "late" }, { 4, "-" } },
      rows(trace.thread:where("tid", ">", 0):sort("tid"), "tid", "name"))
  end)

  it("puts a thread in the process of its TGID", function()
    local trace = ftrace.load("a-5 (4) [000] 1.000001: tick:\nb-6 (-----) [000] 1.000002: tick:\n")
    assert.same({ { 5, 4 }, { 6, "-" } }, rows(trace.ftrace_event, "tid", "pid"))
  end)

  it("gives the kernel's flags", function()
    local trace = ftrace.load("a-5 [000] dNh2. 1.000001: tick:\na-5 [000] ..s1. 1.000002: tick:\n")
    assert.same({ { 0x01 | 0x24 | 0x08 }, { 0x10 } }, rows(trace.ftrace_event, "flags"))
  end)

  it("may count ticks, with a warning", function()
    local trace = ftrace.load("a-5 [000] d..2. 7000123: tick:\n")
    assert.equal(7000123, trace.start_ts)
    ftrace.assert_warns("counts ticks", trace)
  end)

  it("is counted if no event follows it", function()
    local trace = ftrace.load(line("a", 1, 0, 0, "tick:") .. line("a", 1, 0, 0, "<stack trace>")
      .. " => schedule\n" .. line("a", 1, 0, 1, "R 4 0.000001 1 0xfb7000"))
    assert.same({ 1, "complete" }, { #trace.ftrace_event, trace.quality.status })
    assert.equal(1, trace.stats:where { name = "text_lines_without_event" }[1].value)
  end)
end)

describe("the order of events", function()
  it("is by time and then as in the text, across many segments and on either thread", function()
    math.randomseed(1)
    local lines, expected = {}, {}
    for n = 1, 8000 do
      local micros = math.random(0, 300)
      lines[n] = line("a", 1, math.random(0, 3), micros, "tick: n=" .. n)
      expected[n] = { ts(micros), n }
    end
    table.sort(expected, function(a, b) return a[1] < b[1] or (a[1] == b[1] and a[2] < b[2]) end)
    for _, one_thread in ipairs { true, false } do
      local trace = ftrace.load(table.concat(lines), { one_thread = one_thread })
      assert.same(expected, rows(trace:events("tick"), "ts", "n"))
    end
  end)
end)
