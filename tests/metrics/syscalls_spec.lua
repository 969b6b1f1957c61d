local m = require "tests.support.metrics"

describe("the syscalls metric", function()
  local function call(ts, dur, name, ret)
    return { ts = ts, dur = dur, name = name, utid = m.MAIN, open = not ret, args = { ret = ret } }
  end

  it("counts every call, times those that returned, and names their errors", function()
    local result = m.run("syscalls", {
      slice = {
        call(0, 5, "sys_openat", -2), call(10, 7, "sys_openat", 3), call(20, 1, "sys_read", -512),
        call(30, 99, "sys_exit_group"), { ts = 0, dur = 9, name = "draw", utid = m.WORKER },
      },
      events = { sys_enter = {}, sys_exit = {} },
    })
    assert.same({ 4, 1, 13 }, { result.count, result.errors, result.time })
    assert.same({ { "openat", 2, 1, 12 }, { "read", 1, 0, 1 }, { "exit_group", 1, 0, "nil" } },
      m.cells(result.by_call, "call", "count", "errors", "time"))
    assert.same({ { call = "openat", error = "ENOENT", count = 1 } }, result.by_error)
  end)

  it("has no times or errors without sys_exit", function()
    local result =
      m.run("syscalls", { slice = { call(0, 5, "sys_read") }, events = { sys_enter = {} } })
    assert.same({ { 1, "nil", "nil" } }, m.cells({ result }, "count", "errors", "time"))
  end)

  it("does not believe that a system made no calls", function()
    assert.matches("none was recorded", m.refusal("syscalls", { events = { sys_enter = {} } }))
  end)

  it("counts a recording's entries", function()
    local trace = m.load("syscalls.pftrace")
    local result = m.run("syscalls", trace, { top = 0 })
    assert.equal(#trace:events("sys_enter"), result.count)
    assert.equal(result.count, m.sum(result.by_process, "count"))
    assert.equal(result.time, m.sum(result.by_call, "time"))
    assert.equal(result.errors, m.sum(result.by_error, "count"))
  end)
end)
