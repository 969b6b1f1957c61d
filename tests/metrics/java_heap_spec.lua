local heaps = require "tests.support.heaps"
local m = require "tests.support.metrics"
local perfetto = require "tests.support.perfetto"

describe("the java_heap metric", function()
  local function load(...) return perfetto.load { heaps.PROCESSES, ... } end

  -- Both roots lead to the cache, so neither retains it. The weak reference is no way there.
  local function dump(ts, pid)
    return heaps.dump(ts, {
      { "Main", 10, view = 3, weak = 9 }, { "Worker", 10, task = 4 }, { "View", 20, cache = 5 },
      { "Task", 20, view = 3, cache = 5 }, { "Cache", 30, head = 6 }, { "Node", 100, next = 7 },
      { "Node", 100, next = 6, data = 8 }, { "byte[]", 1000 }, { "WeakReference", 5, referent = 8 },
      { "Node", 7000, next = 6 },
    }, { 1, 2 }, pid)
  end

  it("counts once what a class retains, and leaves garbage out", function()
    local result = m.run("java_heap", load(dump(5)), { top = 4 })
    assert.same({
      { "Cache", 1, 30, 1230 }, { "Node", 2, 200, 1200 }, { "byte[]", 1, 1000, 1000 },
      { "Worker", 1, 10, 30 },
    }, m.cells(result.by_class, "type_name", "objects", "self_size", "retained_size"))
    assert.same({ 9, 1295, 7000 }, { result.objects, result.size, result.by_process[1].garbage })
  end)

  it("shows what holds the object that retains most, and what it holds", function()
    local result = m.run("java_heap", load(dump(5)))
    assert.same(
      { { "Main", "ROOT_JAVA_FRAME" }, { "View", "Main.view" }, { "Cache", "View.cache" } },
      m.cells(result.path, "type_name", "held_by"))
    assert.same({ { "Node", 1, 1200 } },
      m.cells(result.held, "type_name", "objects", "retained_size"))
    assert.matches("^One Cache retains 1.20 KiB, 95.0%% .* com.app. View.cache holds it, and so",
      result.findings[1])
    local sole = m.run("java_heap", load(dump(5)), { class = "byte*" })
    assert.matches("Node.data holds it%.$", sole.findings[1])
  end)

  it("leads to a class that is asked for, by strong references only", function()
    local trace = load(dump(5))
    assert.equal(6, #m.run("java_heap", trace, { class = "byte*" }).path)
    assert.matches("did you mean 'Cache'", m.refusal("java_heap", trace, { class = "Cach" }))
  end)

  it("takes the last dump of each process, or of the one that is picked", function()
    local trace = load(dump(5), heaps.dump(9, { { "Small", 8 } }, { 1 }), dump(7, 20))
    assert.same({ { "com.other", 7, 1295 }, { "com.app", 9, 8 } },
      m.cells(m.run("java_heap", trace).by_process, "process_name", "ts", "size"))
    assert.equal(8, m.run("java_heap", trace, { process = "com.app" }).size)
    assert.equal(1295, m.run("java_heap", trace:window(5, 6)).size)
  end)

  it("has no answer without a dump, or for one without roots", function()
    assert.matches("heap_object", m.refusal("java_heap", load()))
    assert.matches("no heap dump", m.refusal("java_heap", load(dump(5)), { process = "com.other" }))
    assert.matches("no roots", m.refusal("java_heap", load(heaps.dump(5, { { "A", 8 } }, {}))))
  end)
end)
