-- The lifetimes and names of threads and processes.

local perfetto = require "tests.support.perfetto"

local NIL, load, rows = perfetto.NIL, perfetto.load, perfetto.rows

local THREAD = 0x10000

local function newtask(ts, parent, pid, comm, flags)
  return { ts, "task_newtask", { pid = pid, comm = comm, clone_flags = flags or 0 }, tid = parent }
end

local function tree(ts, processes, threads)
  return { timestamp = ts, process_tree = { processes = processes, threads = threads } }
end

local function threads(trace, tid, columns)
  return rows(trace.thread:where { tid = tid }, columns)
end

describe("task_newtask", function()
  it("starts a process, whose parent may become known later", function()
    local trace = load { newtask(100, 11, 20, "child"), tree(200, {}, { { tid = 11, tgid = 10 } }) }
    assert.same({ { "child", 100, trace.process:where { pid = 10 }[1].upid } },
      rows(trace.process:where { pid = 20 }, "name start_ts parent_upid"))
    assert.same({ { "R", 100 } }, rows(trace.thread_state:where { tid = 20 }, "state ts"))
  end)

  it("starts a thread in the emitter's process", function()
    local trace = load {
      newtask(100, 11, 12, "worker", THREAD), perfetto.marker(110, 11, "B|10|x"),
    }
    assert.same({ { "worker", 10, false, 100 } },
      threads(trace, 12, "name pid is_main_thread start_ts"))
  end)

  it("gives a reused pid a new lifetime", function()
    local trace = load { newtask(100, 1, 20, "old"), newtask(200, 1, 20, "new") }
    assert.same({ { "old", NIL }, { "new", NIL } }, threads(trace, 20, "process_name end_ts"))
  end)
end)

describe("task_rename", function()
  it("renames a main thread's process, even where the thread's name is outranked", function()
    local trace = load {
      tree(50, { { pid = 10, cmdline = { "zygote" } } }, {
        { tid = 10, tgid = 10, name = "main" },
      }),
      { 100, "task_rename", { pid = 10, newcomm = "app" } },
      { 110, "task_rename", { pid = 30, newcomm = "loose" } },
    }
    assert.same({ { "main", "app" } }, threads(trace, 10, "name process_name"))
    assert.same({ { "loose", NIL } }, threads(trace, 30, "name pid"))
  end)

  it("renames its emitter if it names no thread", function()
    local trace = load { { 1, "task_rename", { newcomm = "x" }, tid = 30 } }
    assert.same({ { "x" } }, threads(trace, 30, "name"))
  end)
end)

describe("sched_process_free", function()
  it("ends a thread and, for the main one, its process; an exit ends nothing", function()
    local trace = load {
      newtask(100, 1, 20, "app"), { 150, "sched_process_exit", { pid = 20 } },
      { 200, "sched_process_free", { pid = 20 } }, perfetto.marker(300, 20, "E"),
    }
    assert.same({ { 200, 20 }, { NIL, NIL } }, threads(trace, 20, "end_ts pid"))
    assert.same({ { 200 } }, rows(trace.process:where { pid = 20 }, "end_ts"))
  end)
end)

describe("process_tree", function()
  it("gives names, command lines, users and starts", function()
    local trace = load {
      tree(50, {
        { pid = 10, ppid = 1, cmdline = { "/bin/sh", "-c", "x" }, uid = 1000 },
        { pid = 11, ppid = 1, cmdline = { "nginx: worker" }, process_start_from_boot = 7 },
        { pid = 12, ppid = 1 },
      }),
    }
    assert.same({
      { 10, "/bin/sh", "/bin/sh -c x", 1000, NIL }, { 11, "nginx:", "nginx: worker", NIL, 7 },
    }, rows(trace.process:where("pid", ">", 1), "pid name cmdline uid start_ts"))
  end)

  it("is skipped whole if an entry is malformed, and may have fields that are unknown", function()
    local sound = { tid = 5, tgid = 5, [40] = "new" }
    assert.same({ { 5 } }, threads(load { tree(50, {}, { sound }) }, 5, "pid"))
    for _, faulty in ipairs { "\8", "\10\1x", "\18\9x" } do -- cut, of another type, overlong
      local trace = load { tree(50, {}, { sound, faulty }) }
      assert.same({}, threads(trace, 5, "pid"))
      assert.matches("malformed process_tree packet at byte 0", trace.quality.warnings[1])
    end
  end)

  it("leaves the queue out of a kernel worker's names", function()
    local name = "kworker/0:1-events"
    local trace = load {
      tree(50, {
        { pid = 9, ppid = 2, cmdline = { name } },
      }, { { tid = 9, tgid = 9, name = name } }),
    }
    assert.same({ { "kworker/0:1", "kworker/0:1" } }, threads(trace, 9, "name process_name"))
  end)

  it("makes a new thread of a tid that is claimed for another process", function()
    local trace = load {
      tree(50, {}, { { tid = 12, tgid = 10 } }), tree(60, {}, { { tid = 12, tgid = 11 } }),
    }
    assert.same({ { 10 }, { 11 } }, threads(trace, 12, "pid"))
  end)
end)
