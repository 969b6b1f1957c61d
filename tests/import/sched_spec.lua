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

describe("a switch that contradicts the one before", function()
  -- Thread 5 seems to run from 100, but 6 leaves at 130. Thread 8 sleeps through that.
  local function filtered()
    return load {
      LINUX, switch(80, 0, 0, 8), switch(90, 0, 8, 6), switch(100, 0, 6, 5),
      perfetto.marker(105, 9, "B|9|work"), waking(110, 5, 6), switch(130, 0, 6, 8),
      perfetto.marker(135, 9, "E"), switch(140, 0, 8, 0),
    }
  end

  it("makes lossy the run that it ends and both threads' states there, and no slice", function()
    local trace = filtered()
    assert.same({ { 100, 5 } }, rows(trace.sched:where { lossy = true }, "ts tid"))
    assert.same({ { 100, 6, "S" }, { 100, 5, "Running" }, { 110, 6, "R" } },
      rows(trace.thread_state:where { lossy = true }, "ts tid state"))
    assert.same({ { false } }, rows(trace.slice, "lossy"))
  end)

  it("is a loss, whose warning names filtering", function()
    local trace = filtered()
    assert.same({ { 100, 30, 0, "sched" } }, rows(trace.loss, "ts dur cpu affects"))
    assert.equal("lossy", trace.quality.status)
    assert.matches("filtered", trace.quality.warnings[1])
  end)
end)

describe("a gap", function()
  local function trace()
    return load {
      LINUX, switch(100, 0, 7, 5), switch(100, 1, 0, 6),
      { ftrace_events = { cpu = 1, lost_events = true, event = {
        perfetto.event(switch(150, 1, 8, 0)),
      } } },
      switch(200, 0, 5, 0),
    }
  end

  it("touches the runs of its own CPU, and every other state", function()
    assert.same({ { 7, "S" }, { 6, "Running" } },
      rows(trace().thread_state:where { lossy = true }, "tid state"))
  end)

  it("explains a contradiction, which is then no further loss", function()
    assert.same({ { 1, NIL } }, rows(trace().loss, "cpu affects"))
  end)
end)

describe("a CPU's lead-in", function()
  local function lead_ins(items)
    return rows(load(items).cpu:select("utid = lead_in_utid", "lead_in_ts", "lead_in_dur"),
      "tid lead_in_ts lead_in_dur")
  end

  it("is from the trace's first switch to its own, for the thread that then leaves", function()
    assert.same({ { 0, 100, 0 }, { 7, 100, 400 }, { 0, 100, 50 } },
      lead_ins { switch(100, 0, 0, 5), switch(500, 1, 7, 0), switch(150, 2, 0, 6) })
  end)

  it("is unknown for a thread that ran elsewhere meanwhile", function()
    assert.same({ NIL, NIL, NIL },
      lead_ins({ switch(100, 0, 0, 5), switch(120, 0, 5, 0), switch(500, 1, 5, 0) })[2])
  end)

  it("is unknown in a recording that was filtered", function()
    assert.same({ NIL, NIL, NIL },
      lead_ins({ switch(100, 0, 0, 5), switch(120, 0, 6, 0), switch(500, 1, 7, 0) })[2])
  end)

  it("is unknown if the CPU lost events in it", function()
    local lost = { cpu = 1, lost_events = true, event = { perfetto.event(switch(500, 1, 7, 0)) } }
    assert.same({ NIL, NIL, NIL }, lead_ins({ switch(100, 0, 0, 5), { ftrace_events = lost } })[2])
  end)
end)

describe("sched_waking", function()
  it("marks the sleep that follows as woken, if that leads straight to a run", function()
    local trace = load {
      LINUX, switch(100, 0, 0, 5),
      waking(109, 6, 5), switch(110, 0, 5, 0), switch(130, 0, 0, 5),
      waking(139, 6, 5), switch(140, 0, 5, 0), waking(150, 6, 5), switch(160, 0, 0, 5),
      switch(170, 0, 5, 0), switch(180, 0, 0, 5),
      waking(189, 6, 5), switch(190, 0, 5, 0, "R+"), switch(200, 0, 0, 5),
      waking(209, 6, 5), switch(210, 0, 5, 0),
    }
    assert.same({ { 110, 20, "S" } },
      rows(trace.thread_state:where { woken = true }, "ts dur state"))
  end)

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
