-- The forms that tracefs's options, compilers and other recorders give to the same events.

local cli = require "tests.support.cli"
local ftrace = require "tests.support.ftrace"
local rows = ftrace.rows

-- One microsecond apart.
local function text_of(events)
  local lines = {}
  for i, event in ipairs(events) do lines[i] = ftrace.line("app", 7, 0, i, event) end
  return table.concat(lines)
end

local function load(...)
  local trace = ftrace.load(text_of { ... })
  assert.equal("complete", trace.quality.status)
  return trace
end

describe("a marker", function()
  for _, head in ipairs {
    "tracing_mark_write.llvm.4377841079: ", "tracing_mark_write+0x70/0x1dd: ",
    "tracing_mark_write.llvm.43+0x70/0x1dd: ", "tracing_mark_write$5f2a01: ",
    "tracing_mark_write <ffffffff81180000>: ", "tracing_mark_write+0x7/0x1d <ffffffff81180000>: ",
    "print: tracing_mark_write.llvm.43: ", "print:  [FAILED TO PARSE] ip=0xffffffff8118 buf=",
    "print: ip=0xffffffff81180000 (-2129133568) buf=",
  } do
    it("may begin " .. head, function()
      local trace = load(head .. "B|7|draw", head .. "E|7")
      assert.same({ { "draw", 1000 } }, rows(trace.slice, "name", "dur"))
    end)
  end

  it("of hitrace may have a blank before its number", function()
    local trace = load("0: C|7|H:queue depth -4", "0: S|7|H:load 2 37", "0: F|7|H:load 2 37",
      "0: C|7|cpu 3|9")
    assert.same({ { "H:queue depth", -4 }, { "cpu 3", 9 } }, rows(trace.counter, "name", "value"))
    assert.same({ { "H:load 2", 1000 } }, rows(trace.slice, "name", "dur"))
  end)
end)

describe("raw fields", function()
  local SWITCH = "prev_comm=a prev_pid=%s prev_prio=%s prev_state=%s next_comm=b next_pid=%s "
    .. "next_prio=%s"

  local function check(prefix, spell)
    local function switch(prev, state, next)
      return prefix .. SWITCH:format(spell(prev), spell(120), spell(state), spell(next), spell(-1))
    end
    local trace = load(switch(7, 1, 30), switch(30, 2, 7))
    assert.same({ { 30, 1000, "D", -1 } },
      rows(trace.sched:where { open = false }, "tid", "dur", "end_state", "priority"))
  end

  it("follow [FAILED TO PARSE]", function() check("sched_switch: [FAILED TO PARSE] ", tostring) end)

  it("are in hex and decimal under options/fields", function()
    check("sched_switch: ", function(n) return ("0x%x (%d)"):format(n & 0xffffffff, n) end)
  end)
end)

describe("a value", function()
  for printed, value in pairs {
    ["29 [ns]"] = 29, ["-3 [%]"] = -3, ["0x1d (29)"] = 29, ["0xfffffffe (-2)"] = -2,
    ["'A'(65)"] = 65, ["(1)"] = 1, ['"a b=c"'] = "a b=c", ['""'] = "",
    ['"say "hi" now"'] = 'say "hi" now', ['"open'] = '"open', ["0x1d (7)"] = "0x1d (7)",
    ["3 [NET_RX]"] = "3 [NET_RX]",
  } do
    it("may be printed as " .. printed, function()
      local trace = load("probe: a=" .. printed .. " b=" .. printed)
      assert.same({ { value, value } }, rows(trace:events("probe"), "a", "b"))
    end)
  end
end)

it("a lazy reschedule is bit 0x02 of the flags", function()
  local expected = { dl = 0x03, dL = 0x23, db = 0x07, bB = 0xa6, bn = 0x84 }
  for letters, flags in pairs(expected) do
    local trace = ftrace.load(("  app-7 [000] %s.1. 100.000001: tick: n=1\n"):format(letters))
    assert.equal(flags, trace.ftrace_event[1].flags, letters)
  end
end)

describe("the events of syscalls", function()
  local function metric(events)
    local result = cli.json({ "syscalls", ftrace.save(text_of(events)) }).result
    return { result.count, result.errors, result.time }
  end

  for name, events in pairs {
    tracefs = { "sys_read(fd: 3, count: 1f)", "sys_read -> 0xfffffffffffffff5" },
    ["a 32-bit kernel"] = { "sys_read(fd: 3, count: 0x1f)", "sys_read -> 0xfffffff5" },
    ["options/verbose"] = {
      "sys_read(unsigned int fd: 3, size_t count: 1f)", "sys_read -> 0xfffffffffffffff5",
    },
    ["trace-cmd"] = {
      "sys_enter_read: fd: 0x00000003, count: 0x0000001f", "sys_exit_read: 0xfffffffffffffff5",
    },
    ["trace-cmd -R"] = {
      "sys_enter_read: __syscall_nr=0 fd=3 count=31", "sys_exit_read: __syscall_nr=0 ret=-11",
    },
  } do
    it("are read as printed by " .. name, function()
      local trace = load(table.unpack(events))
      assert.same({ { 3, 31 } }, rows(trace:events("sys_enter_read"), "fd", "count"))
      assert.same({ { "sys_read", 1000, 3, -11 } },
        rows(trace.slice:args("fd", "ret"), "name", "dur", "fd", "ret"))
      assert.same({ 1, 1, 1000 }, metric(events))
    end)
  end

  it("count a call once beside raw_syscalls, whichever comes first", function()
    local raw = { "sys_enter: NR 39 (0, 0, 0, 0, 0, 0)", "sys_exit: NR 39 = -1" }
    local named = { "sys_getpid()", "sys_getpid -> 0xffffffffffffffff" }
    for _, order in ipairs { { raw, named }, { named, raw } } do
      local a, b = table.unpack(order)
      assert.same({ 2, 2, 4000 }, metric { a[1], b[1], a[2], b[2], a[1], b[1], a[2], b[2] })
    end
  end)

  it("do not nest where only their entries were recorded", function()
    local entries = {}
    for i = 1, 600 do entries[i] = "sys_getpid()" end
    assert.same({ 600 }, metric(entries))
    assert.same({ { 1000, 0, true }, { 0, 0, true } },
      rows(load("sys_getpid()", "sys_getpid()").slice, "dur", "depth", "open"))
  end)

  it("count a number beyond the table of names", function()
    local trace = load("sys_enter: NR 983042 (0, 0, 0, 0, 0, 0)", "sys_exit: NR 983042 = 0")
    assert.same({ { "sys_983042", 1000 } }, rows(trace.slice, "name", "dur"))
  end)

  it("end a write at the marker that it wrote", function()
    local trace = load("sys_write(fd: 3)", "0: B|7|draw", "sys_write -> 0x8", "0: E|7")
    assert.same({ { "sys_write", 1000, 0 }, { "draw", 2000, 0 } },
      rows(trace.slice, "name", "dur", "depth"))
  end)

  it("are not the function tracer's lines", function()
    local events = load("sys_read <-do_syscall_64", "sys_getpid()").ftrace_event
    assert.same({ "function", "sys_enter_getpid" }, ftrace.lines(events, "name"))
  end)
end)

describe("a long zstd window", function()
  -- One frame of one raw block.
  local function frame(window_log)
    local text = text_of { "tick: n=1" }
    return ("<c4xBI3"):pack("\x28\xB5\x2F\xFD", window_log - 10 << 3, #text << 3 | 1) .. text
  end

  it("is read", function() assert.equal("complete", ftrace.load(frame(28)).quality.status) end)

  it("is refused by name past the limit", function()
    ftrace.assert_refused("window is larger than the limit of 256 MiB", frame(31))
  end)
end)
