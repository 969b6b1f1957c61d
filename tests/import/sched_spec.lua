-- Scheduling: sched, thread_state and wakeup.

local perfetto = require "tests.support.perfetto"

local NIL, load, rows, stat = perfetto.NIL, perfetto.load, perfetto.rows, perfetto.stat
local LINUX, switch = perfetto.linux(), perfetto.switch

local function waking(ts, waker, pid, name)
  return { ts, name or "sched_waking", { pid = pid, comm = "woken", target_cpu = 2 }, tid = waker }
end

local function states(trace, tid, columns)
  return rows(trace.thread_state:where { tid = tid }, columns or "ts dur open state")
end

describe("sched_switch", function()
  it("closes its CPU's row and opens the next, idle included", function()
    local trace = load {
      LINUX, switch(100, 0, 0, 5), switch(130, 0, 5, 0, "D"), switch(110, 1, 0, 6),
      switch(150, 1, 6, 5, "R+"),
    }
    assert.same({
      { 100, 30, false, 0, 5, "D", 120 }, { 110, 40, false, 1, 6, "R+", 120 },
      { 130, 20, true, 0, 0, NIL, 120 }, { 150, 0, true, 1, 5, NIL, 120 },
    }, rows(trace.sched, "ts dur open cpu tid end_state priority"))
  end)

  it("leaves a row open if another thread is said to leave the CPU", function()
    local trace = load { switch(100, 0, 0, 5), switch(130, 0, 6, 7), switch(140, 0, 7, 0) }
    assert.same({ 100, 30, true, NIL }, rows(trace.sched, "ts dur open end_state")[1])
    assert.equal(1, stat(trace, "mismatched_sched_switch_tids"))
  end)

  for _, case in ipairs {
    { "4.4.0", 0x800, "R+" }, { "4.9.1-g1", 0x1000, "R+" }, { "4.14.0", 0x100, "R+" },
    { "4.4.0", 0x82, "DK" }, { "4.4.0", 0x402, "I" }, { "4.4.0", 0x40, "x" },
    { "5.10.43-android12", 0x80, "I" }, { "5.10.0", 0x40, "P" }, { "5.10.0", 0x200, NIL },
  } do
    it(("reads the state %#x of Linux %s as %s"):format(case[2], case[1], case[3]), function()
      local trace = load {
        switch(1, 0, 0, 5), switch(2, 0, 5, 0, case[2]), perfetto.linux(case[1]),
      }
      assert.same({ case[3] }, rows(trace.sched, "end_state")[1])
    end)
  end

  it("gives each thread its states, and the idle thread none", function()
    local trace = load {
      LINUX, switch(100, 0, 0, 5), switch(130, 0, 5, 0), switch(170, 1, 0, 5),
      switch(200, 1, 5, 0, "X"), perfetto.marker(300, 9, "E"),
    }
    assert.same({
      { 100, 30, false, "Running", 0, 1 }, { 130, 40, false, "S", NIL, 1 },
      { 170, 30, false, "Running", 1, NIL }, { 200, 0, true, "X", NIL, NIL },
    }, states(trace, 5, "ts dur open state cpu next_cpu"))
    assert.same({}, states(trace, 0))
  end)
end)

describe("sched_waking", function()
  it("makes a blocked thread runnable, and names it and its waker", function()
    local trace = load { LINUX, switch(100, 0, 5, 6), waking(120, 6, 5), switch(150, 0, 6, 7) }
    assert.same({ { 100, 20, false, "S" }, { 120, 30, true, "R" } }, states(trace, 5))
    local waker = trace.thread:where { tid = 6 }[1].utid
    assert.same({ { NIL }, { waker } }, states(trace, 5, "waker_utid"))
    assert.same({ { 120, 0, "woken", waker, 2 } },
      rows(trace.wakeup, "ts cpu thread_name waker_utid target_cpu"))
  end)

  it("changes nothing for a running thread, but restarts a preempted one", function()
    local trace = load { LINUX, switch(100, 0, 5, 6, "R+"), waking(110, 6, 6), waking(120, 6, 5) }
    assert.same({ { "Running" } }, states(trace, 6, "state"))
    assert.same({ { "R+" }, { "R" } }, states(trace, 5, "state"))
  end)
end)

describe("sched_wakeup", function()
  it("drives the states if no sched_waking was recorded", function()
    local trace = load { switch(100, 0, 5, 6), waking(120, 6, 5, "sched_wakeup") }
    assert.same({ { 100, "S" }, { 120, "R" } }, states(trace, 5, "ts state"))
  end)

  it("does not if one was, even later", function()
    local trace = load {
      switch(100, 0, 5, 6), waking(120, 6, 5, "sched_wakeup"), waking(140, 6, 5),
    }
    assert.same({ { 100, "S" }, { 140, "R" } }, states(trace, 5, "ts state"))
  end)
end)

describe("sched_blocked_reason", function()
  it("explains the latest blocked row, even after the waking, until the thread runs", function()
    local function reason(ts, io_wait)
      return { ts, "sched_blocked_reason", { pid = 5, caller = 1, io_wait = io_wait } }
    end
    local trace = load {
      { sequence_flags = 1, interned_data = { kernel_symbols = { { iid = 1, str = "do_io" } } } },
      switch(100, 0, 5, 6, "D"), waking(120, 6, 5), reason(121, 1), switch(130, 0, 6, 5),
      reason(140, 0),
    }
    assert.same({ { "D", true, "do_io" }, { "R", NIL, NIL }, { "Running", NIL, NIL } },
      states(trace, 5, "state io_wait blocked_function"))
  end)
end)

describe("compact_sched", function()
  local function load_compact(next_pids)
    local compact = {
      intern_table = { "a", "b" },
      switch_timestamp = { 100, 20, 30 }, switch_prev_state = { 0, 1, 2 },
      switch_next_pid = next_pids, switch_next_prio = { 100, 110, -1 },
      switch_next_comm_index = { 0, 1, 0 },
      waking_timestamp = { 90, 40 }, waking_pid = { 7, 5 }, waking_target_cpu = { 0, 1 },
      waking_prio = { 120, 120 }, waking_comm_index = { 1, 1 }, waking_common_flags = { 0, 0x10 },
    }
    return load { { ftrace_events = { cpu = 1, compact_sched = compact } } }
  end

  it("starts a CPU's rows at its second switch, and takes the waker from the last", function()
    local trace = load_compact { 5, 6, 5 }
    assert.same({ { 120, 30, 1, "b", "D", 110 }, { 150, 0, 1, "a", NIL, -1 } },
      rows(trace.sched, "ts dur cpu thread_name end_state priority"))
    assert.same({ { "S", NIL }, { "R", true }, { "Running", NIL } },
      states(trace, 5, "state irq_context"))
    assert.same({ { 130, 6, 5 } }, rows(trace:events("sched_waking"), "ts tid pid"))
    assert.same({ { 5, "a", 100, 6 }, { 6, "b", 110, 5 } },
      rows(trace:events("sched_switch"), "prev_pid prev_comm prev_prio next_pid"))
    assert.equal(1, stat(trace, "compact_sched_waking_skipped"))
  end)

  it("keeps the events before arrays of unequal length part, and says so", function()
    local trace = load_compact { 5, 6 }
    assert.same({ { 120, 6 } }, rows(trace.sched, "ts tid"))
    assert.equal(1, stat(trace, "compact_sched_has_parse_errors"))
    assert.equal("damaged", trace.quality.status)
  end)
end)
