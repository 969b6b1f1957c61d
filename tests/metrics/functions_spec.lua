local ftrace = require "tests.support.ftrace"
local m = require "tests.support.metrics"
local tracelua = require "tracelua"

describe("the functions metric", function()
  local function call(name, dur, self_dur, flag)
    return {
      ts = 0, name = name, dur = dur, self_dur = self_dur, utid = m.MAIN,
      [flag or "depth"] = flag and true or 0,
    }
  end
  local CALLS = {
    call("read", 10, 2), call("read", 20, 3), call("copy", 25, 25), call("read", 99, 99, "open"),
    call("read", 0, 0, "start_unseen"), call("copy", 77, 77, "lossy"),
  }

  it("sums the calls that were seen whole", function()
    local result, warnings = m.run("functions", { function_call = CALLS })
    assert.same({ 3, 30, 2 }, { result.count, result.time, result.unpaired })
    assert.same({ { "copy", 1, 25, 25 }, { "read", 2, 30, 5 } },
      m.cells(result.by_function, "name", "count", "total", "self"))
    assert.matches("1 of the calls overlap lost data", warnings)
  end)

  it("ranks and filters as asked", function()
    assert.equal("read",
      m.run("functions", { function_call = CALLS }, { sort = "total" }).by_function[1].name)
    assert.equal(2, m.run("functions", { function_call = CALLS }, { name = "r*" }).count)
    assert.matches("did you mean 'read'",
      m.refusal("functions", { function_call = CALLS }, { name = "reed" }))
  end)

  it("is the same from a trace.dat and from each of its texts, to their seven digits #slow",
    function()
    local dat, report = ftrace.dat_and_report("graph")
    local exact = m.run("functions", tracelua.load(dat), { top = 0 }).by_function
    assert.equal(11, #exact)
    for _, trace in ipairs { tracelua.load(report), m.load "linux/graph.txt.gz",
      m.load "linux/graph-plain.txt.gz" } do
      local rows = m.run("functions", trace, { top = 0 }).by_function
      assert.same(m.cells(exact, "name", "count"), m.cells(rows, "name", "count"))
      for i, row in ipairs(rows) do
        assert.near(exact[i].total, row.total, 10 * row.count)
        assert.near(exact[i].self, row.self, 10 * row.count)
      end
    end
  end)
end)
