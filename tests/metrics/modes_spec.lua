local ftrace = require "tests.support.ftrace"
local m = require "tests.support.metrics"

describe("a CPU's time, split by the kernel's events,", function()
  local MODES = { "user", "system", "irq", "softirq", "idle", "unsplit" }

  local function event(micros, text) return ftrace.line("t1", 1, 0, micros, text) end

  -- Thread 1 runs from 0 to 100, thread 2 to 130, and the CPU is then idle until 200.
  local LINES = {
    ftrace.switch(0, 0, 0, 1),
    event(10, "sys_enter: NR 15 (0, 0, 0, 0, 0, 0)"),
    event(20, "softirq_entry: vec=1 [action=TIMER]"),
    event(22, "local_timer_entry: vector=236"),
    event(25, "local_timer_exit: vector=236"),
    event(30, "softirq_exit: vec=1 [action=TIMER]"),
    event(50, "sys_exit: NR -1 = 0"),
    event(60, "irq_handler_entry: irq=2 name=IPI"),
    event(61, "ipi_entry: (Rescheduling interrupts)"),
    event(63, "ipi_exit: (Rescheduling interrupts)"),
    event(64, "irq_handler_exit: irq=2 ret=handled"),
    ftrace.switch(0, 100, 1, 2),
    ftrace.switch(0, 130, 2, 0),
    ftrace.line("<idle>", 0, 0, 150, "reschedule_entry: vector=253"),
    ftrace.line("<idle>", 0, 0, 151, "reschedule_exit: vector=253"),
    ftrace.switch(0, 200, 0, 1),
  }

  local function load(without, lines)
    local kept = {}
    for _, line in ipairs(lines or LINES) do
      if not (without and line:find(without)) then table.insert(kept, line) end
    end
    return ftrace.load(table.concat(kept))
  end

  local function micros(trace, params)
    local rows = m.run("cpu", trace, params).by_mode
    local cells = m.cells(rows, table.unpack(MODES))[1]
    for i, cell in ipairs(cells) do
      if cell ~= "nil" then cells[i] = cell // 1000 end
    end
    return cells
  end

  it("takes interrupts from what they interrupt, and adds up", function()
    assert.same({ 56, 30, 8, 7, 69, 30 }, micros(load()))
  end)

  it("has no figure for what was not recorded", function()
    assert.same({ "nil", "nil", 8, 7, 69, 116 }, micros(load(" sys_exit")))
    assert.same({ 56, 37, 8, "nil", 69, 30 }, micros(load("softirq")))
    assert.is_nil(m.run("cpu", load("_e[nx]")).by_mode)
    assert.is_nil(m.run("cpu", load(), { modes = "none" }).by_mode)
    assert.matches("syscalls", m.refusal("cpu", load("_e[nx]"), { modes = "events" }))
  end)

  it("knows the mode in a window that holds no system call", function()
    assert.same({ 0, 10, 0, 0, 0, 0 }, micros(load():window(ftrace.ts(35), ftrace.ts(45))))
  end)

  it("does not guess a thread's mode across lost events", function()
    assert.same({ 15, 0, "nil", "nil", 0, 10 }, micros(load(nil, {
      ftrace.switch(0, 0, 0, 1), event(10, "sys_enter: NR 0 (0, 0, 0, 0, 0, 0)"),
      ftrace.switch(0, 10, 1, 0), "CPU:0 [LOST 9 EVENTS]\n", ftrace.switch(0, 50, 0, 1),
      event(60, "sys_exit: NR 0 = 0"), ftrace.switch(0, 65, 1, 0),
    })))
  end)

  it("counts vectors and IPIs as hard interrupts, each moment once", function()
    local result = m.run("irq", load())
    assert.same({ 8000, 7000 }, { result.hard, result.soft })
    assert.same(
      { { "TIMER", 10000 }, { "IRQ (IPI)", 4000 }, { "local_timer", 3000 }, { "ipi", 2000 },
        { "reschedule", 1000 } },
      m.cells(result.by_name, "name", "total"))
  end)

  it("leaves out a vector whose exit is missing", function()
    assert.equal(5000, m.run("irq", load("local_timer_exit")).hard)
  end)

  it("has no by_process where no process is known", function()
    local result, warnings = m.run("cpu", load())
    assert.same({ "nil", 2, "" }, { result.by_process or "nil", #result.by_thread, warnings })
  end)
end)
