local m = require "tests.support.metrics"

describe("the irq metric", function()
  local function irq(ts, dur, name, track)
    return { ts = ts, dur = dur, name = name, category = "irq", cpu = 0, track_name = track }
  end

  it("charges each moment to the innermost kind, and work only while it runs", function()
    local result = m.run("irq", {
      slice = {
        { ts = 0, dur = 100, name = "flush", category = "workqueue", utid = m.WORKER },
        irq(10, 20, "TIMER", "SoftIrq Cpu 0"), irq(15, 5, "IRQ (eth0)", "Irq Cpu 0"),
      },
      sched = { { ts = 0, dur = 50, cpu = 0, utid = m.WORKER } },
    })
    assert.same({ { cpu = 0, hard = 5, soft = 15, workqueue = 30, share = 0.5 } }, result.by_cpu)
    assert.same(
      { { "workqueue", "flush", 100 }, { "soft", "TIMER", 20 }, { "hard", "IRQ (eth0)", 5 } },
      m.cells(result.by_name, "kind", "name", "total"))
  end)

  it("has no figure for a kind that was not recorded", function()
    local result = m.run("irq", { slice = { irq(0, 2 * m.MS, "IRQ (eth0)", "Irq Cpu 0") } })
    assert.same({ { 2 * m.MS, "nil", "nil" } }, m.cells({ result }, "hard", "soft", "workqueue"))
    assert.matches("IRQ %(eth0%) held CPU 0 for 2.00 ms", result.findings[2])
  end)

  it("covers the time between a recording's entries and exits", function()
    local trace = m.load()
    local function handlers(entry, exit)
      return trace:events(entry):pair(trace:events(exit), { by = "cpu" }):where { open = false }
        :select("ts", "dur", "cpu")
    end
    local any = handlers("irq_handler_entry", "irq_handler_exit")
      :concat(handlers("softirq_entry", "softirq_exit")):merge_overlaps { by = "cpu" }
    local result = m.run("irq", trace)
    assert.is_true(result.soft > 0)
    assert.equal(any:col("dur"):sum(), result.hard + result.soft)
  end)
end)
