local m = require "tests.support.metrics"

describe("the anr metric", function()
  local function told(ts, name, upid)
    return { ts = ts, name = name, value = 1, upid = upid or m.DAEMON }
  end

  local function recorded(tables)
    tables.events = { atrace_am = {} }
    tables.process =
      { { pid = 0 }, { pid = 10, name = "app" }, { pid = 20, name = "system_server" } }
    return m.trace(tables)
  end

  local function three()
    return recorded {
      counter = {
        told(99, "Subject(for ErrorId u-1):Broadcast (id #2): stuck"),
        told(100, "ErrorId:app 10#u-1"),
        told(150, "ErrorId:app#u-2"), told(160, "ErrorId:gone:ui 77#u-3"),
        told(170, "ErrorId:fake 1#u-4", m.APP),
      },
      slice = { { ts = 20, dur = 150, name = "loadAll", utid = m.MAIN, open = true } },
      thread_state = m.states(m.MAIN, { { "Running", 70 }, { "D", 100, io_wait = true } }),
    }
  end

  it("lists the system server's reports, each with its subject", function()
    assert.same({
      { 100, 10, "app", "Broadcast (id #2): stuck" }, { 150, "nil", "app", "nil" },
      { 160, 77, "gone:ui", "nil" },
    }, m.cells(m.run("anr", three()).anrs, "ts", "pid", "process_name", "subject"))
    assert.equal(1, m.run("anr", three(), { process = "gone*" }).count)
    assert.equal(1, m.run("anr", three():window(155, 170)).count)
  end)

  it("follows the main thread back, by pid or else by name", function()
    local result = m.run("anr", three(), { before = "40ns" })
    assert.same({
      { 1, "io", 30, "loadAll" }, { 1, "running", 10, "loadAll" },
      { 2, "io", 40, "loadAll" }
    },
      m.cells(result.main_thread, "anr", "cause", "time", "detail"))
    assert.matches("ANR in app.*30 ns blocked on I/O %(loadAll%)", result.findings[1])
  end)

  it("is zero only where an ANR would have shown", function()
    assert.equal(0, m.run("anr", recorded {}).count)
    assert.matches("atrace_am", m.refusal("anr", m.load()))
    assert.matches("Android 11 does not mark",
      m.refusal("anr", recorded { metadata = { android_sdk_version = 30 } }))
    local function twelve(build)
      local fingerprint = "google/oriole/oriole:12/SQ1D.220205.004/8151327:" .. build .. "/keys"
      return recorded { metadata = { android_build_fingerprint = fingerprint } }
    end
    assert.matches("of a user build", m.refusal("anr", twelve("user")))
    assert.equal(0, m.run("anr", twelve("userdebug")).count)
  end)
end)
