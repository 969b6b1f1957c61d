-- A kernel without ftrace, which reports one thread's state at a time.

local cli = require "tests.support.cli"
local perfetto = require "tests.support.perfetto"

local NIL, load, rows, stat = perfetto.NIL, perfetto.load, perfetto.rows, perfetto.stat

local STATES = { Created = 1, R = 2, Running = 3, S = 4, Z = 7, X = 8 }
local A, B = 1 << 32 | 1, 2 << 32 | 1 -- alike in their low halves

local function state(ts, tid, name)
  return { timestamp = ts, generic_kernel_task_state_event = { tid = tid, state = STATES[name] } }
end

local function tree(threads)
  local processes = { { pid = 1 << 40, cmdline = "io-pkt -d e1000" } }
  return { timestamp = 1, generic_kernel_process_tree = { processes = processes,
    threads = threads } }
end

describe("a generic kernel's switch", function()
  local EXPECTED = { { 10, 10, A, "S" }, { 20, 0, B, NIL } }

  it("may say first who left", function()
    local trace = load { state(10, A, "Running"), state(20, A, "S"), state(20, B, "Running") }
    assert.same(EXPECTED, rows(trace.sched, "ts dur tid end_state"))
    assert.same({ true, true }, { trace:has("sched"), trace:has("thread_state") })
  end)

  it("may say first who came", function()
    local trace = load { state(10, A, "Running"), state(20, B, "Running"), state(20, A, "S") }
    assert.same(EXPECTED, rows(trace.sched, "ts dur tid end_state"))
  end)

  it("leaves the state unknown if it is told only later", function()
    local trace = load { state(10, A, "Running"), state(20, B, "Running"), state(30, A, "S") }
    assert.same({ { 10, NIL, false }, { 10, NIL, true } }, rows(trace.sched, "dur end_state open"))
    assert.same({ { 10, 10, "Running" }, { 30, 0, "S" } },
      rows(trace.thread_state:where { tid = A }, "ts dur state"))
  end)
end)

describe("a generic kernel's thread", function()
  it("has a lifetime from its creation until it is destroyed", function()
    local trace = load {
      state(10, A, "Created"), state(20, A, "Z"), state(25, A, "R"), state(30, A, "X"),
      state(40, A, "R"),
    }
    assert.same({ { 10, 30 }, { NIL, NIL } },
      rows(trace.thread:where { tid = A }, "start_ts end_ts"))
    assert.same({ 1, "lossy" }, { stat(trace, "generic_task_state_invalid"), trace.quality.status })
  end)

  it("is numbered apart from its process, and may be renamed", function()
    local trace = load {
      tree { { tid = A, pid = 1 << 40, comm = "a", is_main_thread = true },
        { tid = B, pid = 1 << 40 } },
      { timestamp = 5, generic_kernel_task_rename_event = { tid = B, comm = "b" } },
    }
    assert.same({ { A, "a", 1 << 40, "io-pkt", true }, { B, "b", 1 << 40, "io-pkt", false } },
      rows(trace.thread:where("utid > 0"), "tid name pid process_name is_main_thread"))
  end)

  it("is idle time if the list says that it is the idle thread", function()
    local trace = load {
      tree { { tid = B, pid = 1, is_idle = true } },
      state(10, A, "Running"), state(20, B, "Running"), state(50, A, "Running"),
    }
    assert.same({ { A, 10 }, { 0, 30 }, { A, 0 } }, rows(trace.sched, "tid dur"))
  end)
end)

describe("a generic kernel's runnable time", function()
  it("is known without wakeups, so no metric warns of their absence", function()
    local line = cli.json { "thread_states", perfetto.file {
      state(10, A, "R"), state(40, A, "Running"), state(50, A, "S"),
    } }
    assert.same({ 30, 10, {} }, { line.result.runnable, line.result.running,
      line.quality.warnings })
  end)
end)

describe("a generic kernel's frequencies", function()
  it("are in kHz", function()
    assert.same({ { "cpufreq", 1500000, 2 }, { "gpufreq", 600000, NIL } }, rows(load {
      { timestamp = 1, generic_kernel_cpu_freq_event = { cpu = 2, freq_hz = 1500000000 } },
      { timestamp = 2, generic_gpu_frequency_event = { frequency_khz = 600000 } },
    }.counter, "name value cpu"))
  end)
end)
