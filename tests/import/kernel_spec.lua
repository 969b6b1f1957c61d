-- The kernel's own work, system calls and kills.

local perfetto = require "tests.support.perfetto"

local load, rows, stat = perfetto.load, perfetto.rows, perfetto.stat

describe("interrupts", function()
  it("irq_handler_entry and exit make a slice of the CPU", function()
    local trace = load {
      { 10, "irq_handler_entry", { irq = 5, name = "eth0" }, cpu = 2 },
      { 14, "irq_handler_exit", { irq = 5, ret = 1 }, cpu = 2 },
    }
    assert.same({ { 10, 4, "IRQ (eth0)", "irq", "Irq Cpu 2", 2, "handled" } },
      rows(trace.slice:args("ret"), "ts dur name category track_name cpu ret"))
  end)

  it("softirq_entry and exit do too, for the vectors that have a name", function()
    local trace = load {
      { 10, "softirq_entry", { vec = 3 } }, { 14, "softirq_exit", { vec = 3 } },
      { 20, "softirq_entry", { vec = 10 } },
    }
    assert.same({ { 4, "NET_RX", "SoftIrq Cpu 0", 3 } },
      rows(trace.slice:args("vec"), "dur name track_name vec"))
    assert.equal(1, stat(trace, "softirq_unknown_vector"))
  end)
end)

describe("a thread's track", function()
  it("gets workqueue_execute_start and end, named by symbol or address", function()
    local trace = load {
      { sequence_flags = 1, interned_data = { kernel_symbols = { { iid = 1, str = "flush" } } } },
      { 10, "workqueue_execute_start", { ["function"] = 1 } }, { 15, "workqueue_execute_end" },
      { 20, "workqueue_execute_start", { ["function"] = 0xAB } }, { 22, "workqueue_execute_end" },
    }
    assert.same({ { 5, "flush", "workqueue" }, { 2, "0xab", "workqueue" } },
      rows(trace.slice, "dur name category"))
  end)

  it("gets scm_call_start and end", function()
    local trace = load { { 10, "scm_call_start", { x0 = 0x2000 } }, { 13, "scm_call_end" } }
    assert.same({ { 10, 3, "scm id=0x2000" } }, rows(trace.slice, "ts dur name"))
  end)

  it("gets signal_generate on the target, and signal_deliver on the emitter", function()
    local trace = load {
      { 10, "signal_generate", { pid = 7, sig = 9 }, tid = 5 },
      { 20, "signal_deliver", { sig = 11 }, tid = 6 },
    }
    assert.same({ { "signal_generate", 7, 9 }, { "signal_deliver", 6, 11 } },
      rows(trace.slice:args("signal.sig"), "name tid signal.sig"))
  end)
end)

describe("sys_enter and sys_exit", function()
  for machine, id in pairs { aarch64 = 63, armv7l = 3, armv8l = 3, i686 = 3, x86_64 = 0 } do
    it("name read on " .. machine, function()
      local trace = load {
        perfetto.linux(nil, machine), { 10, "sys_enter", { id = id, args = { 4, -1 } } },
        { 18, "sys_exit", { id = id, ret = -11 } },
      }
      assert.same({ { 8, "sys_read", 4, -1, -11 } },
        rows(trace.slice:args("args[0]", "args[1]", "ret"), "dur name args[0] args[1] ret"))
    end)
  end

  it("keep each argument in its place after one that stands for nil", function()
    local trace = load { { 10, "sys_enter", { id = 3, args = { 0x7FF5A3C96E1B47D2, 2, 3 } } } }
    local calls = trace:events("sys_enter")
    assert.same({ { 2, 3 } }, rows(calls, "args[1] args[2]"))
    assert.is_nil(calls[1]["args[0]"])
  end)

  it("use numbers on an unknown machine, and skip impossible ones", function()
    local trace = load { { 10, "sys_enter", { id = 3 } }, { 20, "sys_enter", { id = -1 } } }
    assert.same({ { "sys_3" } }, rows(trace.slice, "name"))
    assert.equal(1, stat(trace, "syscall_number_out_of_range"))
  end)

  it("make an instant of rt_sigreturn, and let a marker cut its own write short", function()
    local trace = load {
      perfetto.linux(), { 5, "sys_enter", { id = 15 } }, { 10, "sys_enter", { id = 1 } },
      perfetto.marker(12, 1, "B|1|work"), { 15, "sys_exit", { id = 1 } },
      perfetto.marker(30, 1, "E"),
    }
    assert.same({ { "sys_rt_sigreturn", 0, 0 }, { "sys_write", 2, 0 }, { "work", 18, 0 } },
      rows(trace.slice, "name dur depth"))
  end)
end)

describe("kills", function()
  local PROCESS = { timestamp = 1, process_tree = { threads = { { tid = 11, tgid = 10 } } } }
  local SCORE = { 5, "oom_score_adj_update", { pid = 10, oom_score_adj = 900 } }
  local function kills(trace) return rows(trace.kill, "ts kind pid oom_score_adj") end

  it("mark_victim is one kill for a process, however many threads it marks", function()
    local trace = load {
      PROCESS, SCORE, { 10, "mark_victim", { pid = 11 } }, { 12, "mark_victim", { pid = 10 } },
    }
    assert.same({ { 10, "oom", 10, 900 } }, kills(trace))
    assert.same({ { "mem.oom_kill", 11 }, { "mem.oom_kill", 10 } }, rows(trace.slice, "name tid"))
  end)

  for source, event in pairs {
    lowmemory_kill = { 10, "lowmemory_kill", { pid = 10, comm = "app" } },
    ["lmkd's counter"] = perfetto.marker(10, 3, "C|3|kill_one_process|10"),
    ["lmkd's slice"] = perfetto.marker(10, 3, "B|3|lmk,10,1,900,5,6"),
    ["lmkd's instant"] = perfetto.marker(10, 3, "N|3|lowmemorykiller|lmk,10,1,900"),
  } do
    it(source .. " is a low-memory kill", function()
      assert.same({ { 10, "lmk", 10, 900 } }, kills(load { PROCESS, SCORE, event }))
    end)
  end

  it("count once when they are told twice, and keep the reason", function()
    local trace = load {
      perfetto.marker(10, 3, "C|3|kill_one_process|10"), perfetto.marker(11, 3, "B|3|lmk,10,1,900"),
      perfetto.marker(12, 3, "C|3|kill_one_process|0"),
    }
    assert.same({ { 10, "NOT_RESPONDING" } }, rows(trace.kill, "ts reason"))
  end)
end)
