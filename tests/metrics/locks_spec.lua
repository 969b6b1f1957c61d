local ftrace = require "tests.support.ftrace"
local m = require "tests.support.metrics"

describe("the locks metric, on ART's monitors", function()
  local AT = " at void com.a.Cache.put(java.lang.String, int)(Cache.java:12)"
  local FROM = " waiters=0 blocking from int[] com.a.Cache$Reader.get()(Cache.java:30)"

  local function blocked(ts, dur, utid, owner, place)
    local name = "monitor contention with owner " .. owner .. (place or "") .. FROM
    return { ts = ts, dur = dur, utid = utid, name = name }
  end

  local function recorded(tables)
    tables.events = { atrace_dalvik = {} }
    return m.trace(tables)
  end

  it("names both methods, and tells what the owner was doing", function()
    local result = m.run("locks", recorded {
      slice = {
        blocked(10, 20 * m.MS, m.MAIN, "worker (11)", AT),
        blocked(30 * m.MS, 5, m.WORKER, "main (10)"),
        { ts = 0, dur = 25 * m.MS, name = "readFile", utid = m.WORKER },
        { ts = 0, dur = 3, name = "Lock contention on thread list lock", utid = m.SERVER },
      },
      thread_state = m.states(m.WORKER, { { "D", 25 * m.MS, io_wait = true } }),
    })
    assert.same({ 2, 20 * m.MS + 5, 20 * m.MS },
      { result.count, result.time, result.main_thread_time })
    assert.same({
      { 11, "com.a.Cache$Reader.get", "com.a.Cache.put", "io", "readFile" },
      { 10, "com.a.Cache$Reader.get", "nil", "nil", "nil" },
    }, m.cells(result.contentions,
      "owner_tid", "method", "owner_method", "owner_cause", "owner_detail"))
    assert.matches("main thread of app waited 20.0 ms.*blocked on I/O", result.findings[1])
  end)

  it("does not take Android 12's number for the owner's tid", function()
    local result = m.run("locks", recorded {
      metadata = { android_sdk_version = 32 },
      slice = {
        blocked(0, 30, m.MAIN, "renamed (2)"), blocked(40, 20, m.MAIN, "worker (20)"),
        blocked(70, 10, m.MAIN, "gone (20)"),
        {
          ts = 1, dur = 9, utid = m.MAIN,
          name = "Lock contention on a monitor lock (owner tid: 11)",
        },
      },
    })
    assert.same({ { 11 }, { 11 }, { "nil" } }, m.cells(result.contentions, "owner_tid"))
  end)

  it("is zero only if the category was recorded, and leaves out a wait without an end", function()
    local wait = blocked(0, 30, m.MAIN, "worker (11)")
    wait.open = true
    local result, warnings = m.run("locks", recorded { slice = { wait } })
    assert.same({ 0, 0 }, { result.count, result.time, result.kernel_count })
    assert.matches("had not ended", warnings)
    assert.matches("atrace_dalvik", m.refusal("locks", { slice = { wait } }))
  end)
end)

describe("the locks metric, on the kernel's locks", function()
  local function line(tid, us, text)
    return ("  task-%d [000] ..... 1.%06d: %s\n"):format(tid, us, text)
  end

  local function begin(tid, us, lock, flags)
    return line(tid, us, ("contention_begin: %016x (flags=%s)"):format(lock, flags))
  end

  local function finish(tid, us, lock)
    return line(tid, us, ("contention_end: %016x (ret=0)"):format(lock))
  end

  local function load(lines) return ftrace.load("# tracer: nop\n" .. table.concat(lines)) end

  it("joins a mutex's spinning and sleeping, and pairs no wait with another's end", function()
    local result, warnings = m.run("locks", load {
      finish(5, 1, 0xa0),
      begin(5, 10, 0xa0, "SPIN|MUTEX"), begin(6, 12, 0xa0, "MUTEX"), begin(5, 15, 0xa0, "MUTEX"),
      finish(5, 30, 0xa0), finish(6, 32, 0xa0),
      begin(5, 40, 0xb0, "READ"), begin(5, 50, 0xb0, "READ"), finish(5, 53, 0xb0),
      begin(5, 53, 0xb0, "WRITE"), finish(5, 53, 0xb0),
    })
    assert.same({ 4, 43000, 4, 43000 },
      { result.count, result.time, result.kernel_count, result.kernel_time })
    assert.same({ { 0xa0, "mutex", 2, 40000 }, { 0xb0, "rwsem", 2, 3000 } },
      m.cells(result.by_lock, "lock", "type", "count", "time"))
    assert.matches("whose end was not seen are left out: 1", warnings)
  end)

  it("takes the first frame beyond the tracer and the lock for the caller", function()
    local stack = line(5, 11, "<stack trace>") .. " => trace_event_raw_event_contention_begin\n"
      .. " => __mutex_lock.constprop.0\n => mutex_lock\n => pipe_write\n => vfs_write\n"
    local result = m.run("locks", load {
      begin(5, 10, 0xa0, "MUTEX"), stack, finish(5, 30, 0xa0),
      begin(5, 40, 0xa0, "MUTEX"), finish(5, 41, 0xa0),
    })
    assert.same({ { "pipe_write", 20000 }, { "nil", 1000 } },
      m.cells(result.by_caller, "caller", "time"))
  end)

  it("takes the stack from perf's sample of the event", function()
    local function event(ts, name) return { ts = ts, cpu = 0, utid = m.MAIN, name = name } end
    local result = m.run("locks", {
      ftrace_event = { event(5, "contention_begin"), event(9, "contention_end") },
      events = {
        contention_begin = { { ts = 5, cpu = 0, utid = m.MAIN, lock_addr = 8, flags = 1 } },
        contention_end = { { ts = 9, cpu = 0, utid = m.MAIN, lock_addr = 8 } },
      },
      sample = { { ts = 5, utid = m.MAIN, event = "lock:contention_begin", stack_id = 0 } },
      stack_frame = {
        { stack_id = 0, depth = 0, location = "native_queued_spin_lock_slowpath" },
        { stack_id = 0, depth = 1, location = "_raw_spin_lock" },
        { stack_id = 0, depth = 2, location = "futex_wake" },
      },
    })
    assert.same({ { "futex_wake", 4 } }, m.cells(result.by_caller, "caller", "time"))
  end)

  it("is never summed with ART's", function()
    local result = m.run("locks", load {
      line(5, 1, "tracing_mark_write: B|5|monitor contention with owner a (6) waiters=0"),
      begin(5, 2, 0xa0, "SPIN"), finish(5, 4, 0xa0), line(5, 11, "tracing_mark_write: E|5"),
    })
    assert.same({ 1, 10000, 1, 2000 },
      { result.count, result.time, result.kernel_count, result.kernel_time })
  end)
end)
