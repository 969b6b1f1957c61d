local m = require "tests.support.metrics"

describe("the memory metric", function()
  it("has the size of the Java heap, which Android's runtime reports in KiB", function()
    local result = m.run("memory", {
      counter = m.readings({ name = "Heap size (KB)", upid = m.APP },
        { { 0, 4 }, { 5, 9 }, { 9, 2 } }),
    })
    assert.same({ { "app", 4096, 9216, 2048 } },
      m.cells(result.java_heap, "process_name", "first", "peak", "last"))
  end)

  it("weights the mean by time, until the process ends", function()
    local result = m.run("memory", {
      process = { { pid = 0 }, { pid = 10, name = "app", end_ts = 40 } },
      memory = { { ts = 0, upid = 1, rss = 100 }, { ts = 30, upid = 1, rss = 500 } },
      end_ts = 1000,
    })
    assert.same({ { 500, 200, 400 } }, m.cells(result.by_process, "peak", "mean", "growth"))
  end)

  it("does not take a part that is first heard of for growth", function()
    local result = m.run("memory", {
      memory = {
        { ts = 0, upid = m.APP, rss = 100, anon = 100 },
        { ts = 5, upid = m.APP, rss = 1110, anon = 110, file = 1000 },
      },
    })
    assert.same({ { "app", 10 } }, m.cells(result.growing, "process_name", "growth"))
    assert.equal(1100, result.by_process[1].mean)
  end)

  it("measures a process that ended up to its last rise", function()
    local sizes = {}
    for ts, rss in ipairs { 10, 90, 50, 70, 30, 0 } do
      sizes[ts] = { ts = ts, upid = 1, rss = rss }
    end
    local function growth(kill)
      return m.run("memory", { memory = sizes, kill = kill }).by_process[1].growth
    end
    assert.equal(-10, growth())
    assert.equal(60, growth { { ts = 4, kind = "oom", upid = 1 } })
  end)

  it("reports the system and the heaps without any process's size", function()
    local counter = m.readings({ name = "MemTotal" }, { { 0, 1000 } })
    m.readings({ name = "MemAvailable" }, { { 0, 450 }, { 5, 50 } }, counter)
    m.readings({ name = "mem.dma_heap" }, { { 0, 8 }, { 5, 16 } }, counter)
    m.readings({ name = "mem.dma_heap_change", utid = m.MAIN }, { { 5, 8 } }, counter)
    m.readings({ name = "GPU Memory", upid = m.APP }, { { 0, 64 } }, counter)
    local result = m.run("memory", { counter = counter, end_ts = 10 })
    assert.is_nil(result.peak_rss)
    assert.equal(50, result.min_available)
    assert.same({ { "GPU Memory", "app", 64 }, { "mem.dma_heap", "nil", 12 } },
      m.cells(result.heaps, "name", "process_name", "mean"))
    assert.matches("fell to 50 B", result.findings[1])
  end)

  it("finds the peak that a loop over a recording's counters does, and plots it", function()
    local sizes, peak = {}, 0
    for _, upid, name, value in m.load().counter:where("upid", ">=", 0)
      :where { name = { "mem.rss.anon", "mem.rss.file", "mem.rss.shmem" } }
      :each("upid", "name", "value") do
      local size = sizes[upid] or { all = 0 }
      size.all, size[name] = size.all + value - (size[name] or 0), value
      sizes[upid], peak = size, math.max(peak, size.all)
    end
    local result, plotted = m.run("memory", m.load()), 0
    for _, point in ipairs(result.timeline.data) do plotted = math.max(plotted, point.rss) end
    assert.same({ peak, peak }, { result.peak_rss, plotted })
  end)
end)
