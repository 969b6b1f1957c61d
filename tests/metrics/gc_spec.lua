local m = require "tests.support.metrics"

describe("the gc metric", function()
  local function collection(ts, dur, name, utid)
    return { ts = ts, dur = dur, name = name .. " GC", utid = utid or m.WORKER }
  end

  local function recorded(slices, sizes)
    return m.trace {
      slice = slices, events = { atrace_dalvik = {} },
      counter = sizes and m.readings({ name = "Heap size (KB)", upid = m.APP }, sizes),
    }
  end

  it("tells the kind of each collection by its name", function()
    local names = {
      "NativeAlloc concurrent copying", "Alloc young concurrent copying",
      "Background young concurrent copying", "Background sticky concurrent mark sweep",
      "CollectorTransition concurrent mark compact", "Explicit concurrent copying",
      "Background concurrent copying",
    }
    local slices = {}
    for i, name in ipairs(names) do slices[i] = collection(100 * i, 10 - i, name) end
    assert.same({
      { "native_alloc" }, { "alloc" }, { "young" }, { "young" }, { "collector_transition" },
      { "explicit" }, { "full" },
    }, m.cells(m.run("gc", recorded(slices)).collections, "kind"))
  end)

  it("measures the heap's fall up to the first reading after the end", function()
    local trace = recorded(
      {
        collection(10, 20, "Background concurrent"),
        collection(10, 5, "Alloc concurrent", m.SERVER)
      },
      { { 0, 900 }, { 5, 50 }, { 15, 60 }, { 35, 20 }, { 40, 1 } })
    local result = m.run("gc", trace)
    assert.same({ { "app", 40 * 1024 }, { "daemon", "nil" } },
      m.cells(result.collections, "process_name", "reclaimed"))
    assert.same({ 2, 25, 900 * 1024 }, { result.count, result.time, result.heap_peak })
    assert.equal(5, m.run("gc", trace, { process = "daemon" }).time)
  end)

  it("reports a main thread that waited for the collector", function()
    local result = m.run("gc", recorded {
      { ts = 0, dur = 9 * m.MS, name = "GC: Wait For Completion Alloc", utid = m.MAIN },
    })
    assert.same({ 0, 9 * m.MS }, { result.count, result.wait_time })
    assert.matches("main thread of app waited 9.00 ms", result.findings[1])
  end)

  it("is inconclusive if only other categories were recorded", function()
    assert.matches("atrace_dalvik", m.refusal("gc", m.load()))
  end)
end)
