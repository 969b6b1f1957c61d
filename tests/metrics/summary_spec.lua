local m = require "tests.support.metrics"
local cli = require "tests.support.cli"

describe("the summary metric", function()
  local function by_name(result)
    local metrics = {}
    for _, row in ipairs(result.metrics) do metrics[row.metric] = row end
    return metrics
  end

  it("gathers the findings of the metrics that can run, with loss first", function()
    local result = m.run("summary", {
      kill = { { ts = 5, kind = "oom", utid = m.MAIN, upid = m.APP } },
      metadata = { lost_events = 4, system_release = "6.1" },
    })
    assert.matches("^overrun: .* 4 events", result.findings[1])
    assert.matches("^oom: .* app", result.findings[2])
    assert.same({ kernel = "6.1" }, result.device)
    assert.is_true(by_name(result).oom.runs)
    assert.same({ metric = "binder", runs = false, note = "needs binder" }, by_name(result).binder)
  end)

  it("says of each metric what running it on a recording does", function()
    local metrics = by_name(m.run("summary", m.load()))
    assert.is_true(metrics.cpu.runs)
    assert.is_false(metrics.syscalls.runs)
    for name, row in pairs(metrics) do
      assert.equal(row.runs and 0 or 5, cli.run { name, cli.TRACE }.status, name)
    end
  end)

  it("plots the CPU time that cpu finds", function()
    local result = m.run("summary", m.load(), { findings = false })
    local points = result.cpu_use.data
    assert.near(m.run("cpu", m.load()).utilization, m.sum(points, "busy") / #points, 0.02)
    assert.is_nil(result.findings)
  end)

  it("plots no CPU use where only some tasks' switches were recorded", function()
    local function plotted(scope)
      local runs = { { ts = 0, dur = 5000, cpu = 0, utid = m.MAIN } }
      local trace = m.trace { sched = runs, metadata = { sched_scope = scope } }
      return m.run("summary", trace, { findings = false }).cpu_use ~= nil
    end
    assert.same({ true, false }, { plotted(nil), plotted("tasks") })
  end)
end)
