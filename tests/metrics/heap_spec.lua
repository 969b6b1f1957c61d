local heaps = require "tests.support.heaps"
local m = require "tests.support.metrics"
local perfetto = require "tests.support.perfetto"

describe("the heap metric", function()
  local profile = heaps.profile
  local LEAK, CHURN, BARE = 1, 2, 3

  local function load(items)
    local stacks = heaps.stacks {
      { "main@/bin", "leak@/lib.so", "operator new(unsigned long)@/lib.so", "malloc@/libc.so" },
      { "main@/bin", "churn@/lib.so", "malloc@/libc.so" }, { "@/bare.so", "malloc@/libc.so" },
    }
    return perfetto.load { heaps.PROCESSES, heaps.CLOCKS, stacks, table.unpack(items) }
  end

  local GROWING = {
    profile(10, { { LEAK, 100 }, { CHURN, 500, 480 } }),
    profile(20, { { LEAK, 200 }, { CHURN, 900, 900 } }),
    profile(30, { { LEAK, 300 } }),
    profile(30, { { CHURN, 40 } }, { pid = 20 }),
  }

  it("sums what is unreleased and allocated, and blames the allocator's caller", function()
    local result = m.run("heap", load(GROWING))
    assert.same({ 340, 1240 }, { result.unreleased, result.allocated })
    assert.same({ { "leak", 300, 300 }, { "churn", 40, 940 } },
      m.cells(result.by_function, "location", "unreleased", "allocated"))
    assert.equal("malloc <- churn <- main", result.by_stack[2].stack)
    assert.same({ { 10, 120 }, { 20, 200 }, { 30, 340 } },
      m.cells(result.dumps, "ts", "unreleased"))
    assert.matches("^leak allocated 300 B in com.app .* each of 3 dumps", result.findings[1])
  end)

  it("picks a process, and ranks by what was allocated", function()
    local result = m.run("heap", load(GROWING), { process = "com.app", by = "allocated", top = 1 })
    assert.same({ 300, { { "churn", 900 } } },
      { result.unreleased, m.cells(result.by_function, "location", "allocated") })
  end)

  it("gives the growth within a window", function()
    assert.equal(80, m.run("heap", load(GROWING):window(15, 25)).unreleased)
    assert.matches("no dump", m.refusal("heap", load(GROWING):window(21, 25)))
  end)

  it("never counts Java's allocations as unreleased", function()
    local java = profile(10, { { CHURN, 70 } }, { heap_name = "com.android.art" })
    local both = load { java, profile(10, { { LEAK, 10 } }) }
    local result, warnings = m.run("heap", both)
    assert.same({ 10, 10 }, { result.unreleased, result.allocated })
    assert.matches("Java's allocations are left out", warnings)
    local picked = m.run("heap", both, { heap = "*.art" })
    for _, alone in ipairs { picked, (m.run("heap", load { java })) } do
      assert.same({ nil, 70 }, { alone.unreleased, alone.allocated })
    end
  end)

  it("keeps allocations without a stack, and warns of a file without symbols", function()
    local result, warnings = m.run("heap", load { profile(10, { { 9, 10 }, { BARE, 90 } }) })
    assert.same({ { "bare.so+0x60", 90 }, { "[unknown]", 10 } },
      m.cells(result.by_function, "location", "unreleased"))
    assert.matches("bare.so has no symbols", warnings)
  end)

  it("tells an empty profile from none", function()
    assert.equal(0, m.run("heap", load { profile(10, {}) }).unreleased)
    assert.matches("heap_allocation", m.refusal("heap", load {}))
    assert.matches("no dump", m.refusal("heap", load { GROWING[1] }, { process = "com.other" }))
  end)
end)
