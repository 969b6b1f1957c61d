local m = require "tests.support.metrics"

describe("the binder metric", function()
  local function calls(loss)
    return {
      binder = {
        { ts = 0, dur = 10, utid = m.MAIN, server_utid = m.SERVER, server_ts = 1, server_dur = 6 },
        {
          ts = 20, dur = 30, utid = m.WORKER,
          server_utid = m.SERVER, server_ts = 40, server_dur = 7,
        },
        { ts = 60, oneway = true, utid = m.MAIN, server_utid = m.SERVER, server_ts = 61 },
        { ts = 70, dur = 500, open = true, utid = m.MAIN },
      },
      loss = loss,
    }
  end

  it("splits the wait, and times only calls that were answered", function()
    local result = m.run("binder", calls())
    assert.same({ 2, 1, 1 }, { result.calls, result.oneway, result.unanswered })
    assert.same({ { "app", "daemon", 2, 1, 40, 13 } },
      m.cells(result.by_pair, "client", "server", "calls", "oneway", "client_wait", "server_time"))
    assert.same({ { 20, 7, 3 }, { 1, 6, 3 } },
      m.cells(result.slowest, "dispatch", "serving", "reply"))
  end)

  it("sums the calls that markers name by method, and main threads' waits apart", function()
    local trace = calls()
    for _, call in ipairs(trace.binder) do call.interface, call.method = "ICart", "load" end
    local result = m.run("binder", trace)
    assert.equal(10, result.main_thread_wait)
    assert.same({ { "ICart", "load", 2, 40, 10 } }, m.cells(result.by_method,
      "interface", "method", "calls", "client_wait", "main_thread_wait"))
  end)

  it("does not report the call in which a shell command runs", function()
    local trace = calls()
    trace.binder[1].dur, trace.binder[2].dur = 20 * m.MS, 900 * m.MS
    trace.binder[2].code = string.unpack(">I4", "_CMD")
    assert.matches("from main to daemon took 20.0 ms", m.run("binder", trace).findings[1])
  end)

  it("gives a failed call no time", function()
    local trace = calls()
    trace.binder[2].answered = false
    local result = m.run("binder", trace)
    assert.same({ 1, 2, 10 }, { result.calls, result.unanswered, result.client_wait })
  end)

  it("keeps an answered call across a CPU's gap, which may hold the reply to another", function()
    local result = m.run("binder", calls { { ts = 45, dur = 50, cpu = 1 } })
    assert.same({ 2, 40, 1, 0 },
      { result.calls, result.client_wait, result.oneway, result.unanswered })
  end)

  it("leaves out a call that a gap of all CPUs touches", function()
    local result, warnings = m.run("binder", calls { { ts = 45, dur = 10 } })
    assert.same({ 1, 10 }, { result.calls, result.client_wait })
    assert.matches("lost data", warnings)
  end)

  it("agrees with the slices on both sides of a recording's calls", function()
    local function total(name)
      return m.load().slice:where { name = name, open = false }:col("dur"):sum()
    end
    local result = m.run("binder", m.load(), { top = 0 })
    assert.is_true(result.calls > 0)
    assert.equal(total("binder transaction"), result.client_wait)
    assert.equal(total("binder reply"), m.sum(result.by_pair, "server_time"))
  end)
end)
