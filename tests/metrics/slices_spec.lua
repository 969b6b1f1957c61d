local m = require "tests.support.metrics"

describe("the slices metric", function()
  local function trace(sched)
    return {
      slice = {
        { ts = 0, dur = 10, name = "frame 1", utid = m.MAIN },
        { ts = 2, dur = 4, name = "draw", utid = m.MAIN },
        { ts = 20, dur = 30, name = "frame 2", utid = m.MAIN },
        { ts = 21, dur = 1, name = "sys_read", kind = "syscall", utid = m.MAIN },
        { ts = 60, dur = 9, name = "frame 3", utid = m.MAIN, open = true },
        { ts = 0, dur = 99, name = "download", upid = m.APP },
        { ts = 0, dur = 70, name = "TIMER", kind = "irq", cpu = 0 },
      },
      sched = sched,
    }
  end

  it("sums total, self and CPU time of names that differ in numbers", function()
    local result = m.run("slices", trace {
      { ts = 7, dur = 18, cpu = 0, utid = m.MAIN }, { ts = 0, dur = 50, cpu = 1, utid = m.WORKER },
    }, { normalize = true })
    assert.same({ { "frame #", 2, 40, 35, 8, 30 }, { "draw", 1, 4, 4, 0, 4 } },
      m.cells(result.by_name, "name", "count", "total", "self", "cpu_time", "max"))
    assert.same({ { "download", 99 } }, m.cells(result.async, "name", "total"))
    assert.same({ 4, 1 }, { result.count, result.unfinished })
  end)

  it("has no CPU time without sched", function()
    assert.same({ { "frame 2", "nil" } },
      m.cells(m.run("slices", trace(), { top = 1 }).by_name, "name", "cpu_time"))
  end)

  it("does not take the kernel's slices for a record of markers", function()
    local irqs = { { ts = 0, dur = 7, name = "TIMER", kind = "irq", cpu = 0 } }
    assert.matches("not recorded", m.refusal("slices", { slice = irqs }))
  end)

  it("finds the self time that flattening a recording's slices does", function()
    local flat = m.load().slice:where("utid", ">=", 0):flatten():where { open = false }
    local result = m.run("slices", m.load(), { top = 0 })
    assert.is_true(#result.by_name > 1)
    for _, row in ipairs(result.by_name) do
      assert.equal(flat:where { name = row.name }:col("dur"):sum(), row.self)
      assert.is_true(row.cpu_time <= row.total)
    end
  end)
end)
