local m = require "tests.support.metrics"

describe("the pressure metric", function()
  local S = 1000 * m.MS
  local function stalls()
    return m.trace {
      counter = m.readings({ name = "psi.mem.some" },
        { { 0, 7 * S }, { S, 7 * S + S // 2 }, { 4 * S, 8 * S }, { 5 * S, 8 * S } }),
    }
  end

  it("turns cumulative stalls into shares of the time between polls", function()
    local result = m.run("pressure", stalls())
    assert.near(0.2, result.mem_stall, 1e-12)
    assert.is_nil(result.io_stall)
    assert.same({ { "mem.some", S, 0.5 } }, m.cells(result.stalls, "resource", "stalled", "peak"))
    assert.matches("stalled for memory 20.0%%", result.findings[1])
  end)

  it("uses only the polls within a window", function()
    assert.equal(0, m.run("pressure", stalls():window(3 * S, 6 * S)).mem_stall)
    assert.matches("two polls", m.refusal("pressure", stalls():window(2 * S, 3 * S)))
  end)

  it("skips a counter's reset, and sums the disks' differences", function()
    local counter = m.readings({ name = "pgmajfault" }, { { 0, 90 }, { S, 100 }, { 2 * S, 3 } })
    m.readings({ name = "diskstat.[sda].read_amount" }, { { 0, 1 }, { 2 * S, 4 } }, counter)
    local result = m.run("pressure", { counter = counter })
    assert.same({ { "pgmajfault", 10, 10 } }, m.cells(result.vmstat, "name", "total", "per_s"))
    assert.same({ { "sda", "read", 5 << 20 } },
      m.cells(result.disks, "device", "operation", "total"))
    assert.near(2 << 20, result.disks[1].per_s, 1e-6)
  end)

  it("adds up the zones of a counter", function()
    local counter = m.readings({ name = "allocstall_dma32" }, { { 0, 1 }, { S, 3 } })
    m.readings({ name = "allocstall_normal" }, { { 0, 10 }, { S, 15 } }, counter)
    m.readings({ name = "pgfault" }, { { 0, 0 } }, counter)
    local result = m.run("pressure", { counter = counter })
    assert.same({ { "allocstall", 7, 7 } }, m.cells(result.vmstat, "name", "total", "peak_per_s"))
    assert.matches("reclaim memory 7 times", result.findings[1])
  end)

  it("has totals that are a recording's last readings less its first", function()
    local result = m.run("pressure", m.load())
    assert.is_true(m.sum(result.vmstat, "total") > 0)
    for _, row in ipairs(result.vmstat) do
      local ends = m.load().counter:where("name", "glob", row.name .. "*"):group_by("name")
        :agg("first = first(value)", "last = last(value)")
      assert.equal(ends:col("last"):sum() - ends:col("first"):sum(), row.total)
    end
  end)
end)
