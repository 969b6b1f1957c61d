-- Payloads, written here as the kernel's and trace-cmd's format strings print them.

local ftrace = require "tests.support.ftrace"
local rows, ts = ftrace.rows, ftrace.ts

local function trace_of(...)
  local lines = {}
  for i, event in ipairs { ... } do lines[i] = ftrace.line("app", 7, 0, i, event) end
  return ftrace.load(table.concat(lines))
end

local function fields_of(event)
  local trace = trace_of(event)
  assert.equal("complete", trace.quality.status)
  local fields = trace:events(event:match("^[%w_]+")):to_lua()[1]
  fields.ts, fields.cpu, fields.utid = nil, nil, nil
  return fields
end

describe("a known event", function()
  local woken = { comm = "k pid=3 x", pid = 425, prio = 120, target_cpu = 10 }
  local call = { debug_id = 2, target_node = 1, to_proc = 9, to_thread = 0, reply = 0, flags = 16,
    code = 26 }
  for event, fields in pairs {
    ["sched_waking: comm=k pid=3 x pid=425 prio=120 target_cpu=010"] = woken,
    ["sched_wakeup:         k pid=3 x:425 [120] CPU:010"] = woken,
    ["sched_wakeup: comm=a pid=1 prio=2 success=1 target_cpu=003 state=W"] =
      { comm = "a", pid = 1, prio = 2, success = 1, target_cpu = 3, state = "W" },
    ["task_newtask: pid=9 comm=a b clone_flags=3d0f00 oom_score_adj=-900"] =
      { pid = 9, comm = "a b", clone_flags = 0x3d0f00, oom_score_adj = -900 },
    ["irq_handler_exit: irq=27 ret=handled"] = { irq = 27, ret = 1 },
    ["softirq_entry: vec=3 [action=NET_RX]"] = { vec = 3, action = "NET_RX" },
    ["workqueue_execute_start: work struct 00000000c0ffee42: function tidy_up"] =
      { work = 0xc0ffee42, ["function"] = "tidy_up" },
    ["rss_stat: mm_id=5 curr=1 type=MM_ANONPAGES size=4096B"] =
      { mm_id = 5, curr = 1, member = 1, size = 4096 },
    ["sched_blocked_reason: pid=4 iowait=1 caller=wait_on_page+0x1c/0x40"] =
      { pid = 4, io_wait = 1, caller = "wait_on_page" },
    ["cpu_frequency_limits: min=300000 max=1800000 cpu_id=4"] =
      { min_freq = 300000, max_freq = 1800000, cpu_id = 4 },
    ["binder_transaction: transaction=2 dest_node=1 dest_proc=9 dest_thread=0 reply=0 flags=0x10 "
      .. "code=0x1a"] = call,
    ["binder_transaction: debug_id=2 target_node=1 to_proc=9 to_thread=0 reply=0 code=0x1a "
      .. "flags=16"] = call,
  } do
    it("has the fields of " .. event, function() assert.same(fields, fields_of(event)) end)
  end

  it("gives its handler numbers, though only its keys are known", function()
    local trace = trace_of("gpu_mem_total: gpu_id=0 pid=0 size=8192")
    assert.same({ { 8192 } }, rows(trace.counter, "value"))
  end)
end)

describe("prev_state", function()
  local function state_after(switch)
    return trace_of("sched_switch: a:1 [120] S ==> app:7 [120]", switch).sched[1].end_state
  end

  it("is read from the kernel's letters, or a number", function()
    for printed, state in pairs {
      R = "R", ["R+"] = "R+", S = "S", ["D|K"] = "DK", ["K|D"] = "DK", ["D|N"] = "I", x = "x",
      ["0"] = "R", ["2"] = "D", ["128"] = "I", ["130"] = "DK", ["256"] = "R+", ["4096"] = "R+",
    } do
      assert.equal(state, state_after("sched_switch: prev_comm=app prev_pid=7 prev_prio=120 "
        .. "prev_state=" .. printed .. " ==> next_comm=a next_pid=1 next_prio=120"))
    end
  end)

  it("is read from trace-cmd's older letters", function()
    for printed, state in pairs { W = "I", ["D|W"] = "DK", D = "D" } do
      assert.equal(state, state_after("sched_switch: app:7 [120] " .. printed .. " ==> a:1 [120]"))
    end
  end)
end)

describe("a marker", function()
  it("is the event print however it is printed", function()
    for _, start in ipairs { "tracing_mark_write: ", "0: ", "print:     tracing_mark_write: ",
      "print: 0xffff00000819ff24s: ", "print: ip=tracing_mark_write buf=" } do
      local trace = trace_of(start .. "B|7|load: a=1 ", start .. "E|7")
      assert.same({ { "print" }, { "print" } }, rows(trace.ftrace_event, "name"))
      assert.same({ { ts(1), 1000, "load: a=1 " } }, rows(trace.slice, "ts", "dur", "name"))
    end
  end)

  it("from devlib is a CPU's frequency, unless the kernel has just said the same", function()
    local devlib = "tracing_mark_write: cpu_frequency_devlib:        state=%d cpu_id=2"
    assert.is_true(trace_of(devlib:format(500)):has("cpu_frequency"))
    local trace = trace_of(devlib:format(500), "cpu_frequency: state=900 cpu_id=2",
      devlib:format(900), devlib:format(700), devlib:format(900))
    assert.same({ { ts(1), 2, 500 }, { ts(2), 2, 900 }, { ts(4), 2, 700 }, { ts(5), 2, 900 } },
      rows(trace.counter:where { name = "cpufreq" }, "ts", "cpu", "value"))
  end)
end)

describe("a custom event", function()
  it("has an integer column where every value is one, and else strings", function()
    local events = trace_of("job: cpu=5 mask=0x1f slot=008 big=9007199254740993 why=too hot",
      "job: cpu=-1 mask=0x3e slot=none big=1 why=7", "job: extra=1"):events("job")
    assert.same({
      { 5, 31, "008", 9007199254740993, "too hot", "-" },
      { -1, 62, "none", 1, "7", "-" },
      { "-", "-", "-", "-", "-", 1 },
    }, rows(events, "arg_cpu", "mask", "slot", "big", "why", "extra"))
  end)

  it("keeps what is not key=value as text", function()
    assert.same({ text = "dev 8,13 ino 5", len = 4 }, fields_of("write: dev 8,13 ino 5 len=4"))
    assert.same({ dev = "(7,0)", ino = 121 }, fields_of("f2fs_write_end: dev = (7,0), ino = 121"))
  end)
end)

describe("sched_wakeup", function()
  it("wakes a thread only in a trace without sched_waking", function()
    local wakeup, waking = "sched_wakeup: a:1 [120] CPU:000", "sched_waking: b:2 [120] CPU:000"
    assert.same({ { 1 } }, rows(trace_of(wakeup).wakeup, "tid"))
    assert.same({ { 2 } }, rows(trace_of(wakeup, waking).wakeup, "tid"))
  end)
end)
