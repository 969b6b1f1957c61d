local cli = require "tests.support.cli"
local scripts = require "tests.support.scripts"

local BOUNDS = "{ from = trace.start_ts, to = trace.end_ts }"

describe("--from and --to", function()
  it("count from the trace's start, and clip its rows", function()
    local code = '{ trace.start_ts, trace.end_ts, trace.sched:col("dur"):sum() }'
    local function with(...) return cli.json({ "-e", code, scripts.TINY, ... }).result end
    assert.same({ 11000, 41000, 30000 }, with("--from", "10us", "--to", "40us"))
    assert.same({ 11000, 101000, 90000 }, with("--from", "10us", "--to", "1h"))
    assert.same({ 1000, 41000, 40000 }, with("--to", "40us"))
  end)

  it("keep the trace's last event, unless --to is just then", function()
    local code = '#trace.ftrace_event:where { ts = trace.end_ts }'
    local function with(...) return cli.json({ "-e", code, scripts.TINY, ... }).result end
    assert.same({ 1, 1, 0 }, { with("--from", "10us"), with("--to", "1h"), with("--to", "100us") })
  end)

  it("are inconclusive past the end", function()
    local line = cli.json { "--from", "1s", "-e", "1", scripts.TINY, status = 5 }
    cli.assert_says("which lasts 100 µs", line.error)
  end)

  it("judge the quality of the window alone", function()
    local line = cli.json { "--to", "1us", "-e", "1", scripts.LOSSY }
    assert.equal("complete", line.quality.status)
  end)
end)

describe("--during and --each", function()
  local function slices()
    local list = {}
    for _, slice in ipairs(cli.eval('trace.slice:select("name", "ts", "dur")', scripts.MARKERS)) do
      if slice.name:find("^f") then list[#list + 1] = slice end
    end
    assert.is_true(#list > 1)
    return list
  end

  it("picks the longest matching slice", function()
    local list = slices()
    table.sort(list, function(a, b) return a.dur > b.dur end)
    local line = cli.json { "--during", "f*", "-e", BOUNDS, scripts.MARKERS }
    assert.same(list[1], line.slice)
    assert.same({ from = list[1].ts, to = list[1].ts + list[1].dur }, line.result)
  end)

  it("runs once for each, in time order", function()
    local list, _, ran = slices(), cli.json { "--each", "f*", "-e", BOUNDS, scripts.MARKERS }
    table.sort(list, function(a, b) return a.ts < b.ts end)
    assert.equal(#list, #ran.lines)
    for i, slice in ipairs(list) do
      assert.same(slice, ran.lines[i].slice)
      assert.same({ from = slice.ts, to = slice.ts + slice.dur }, ran.lines[i].result)
    end
  end)

  it("are inconclusive without a match", function()
    local line = cli.json { "--during", "none*", "-e", "1", scripts.MARKERS, status = 5 }
    assert.equal("no slice matches 'none*'", line.error)
    line = cli.json { "--each", "*", "-e", "1", scripts.TINY, status = 5 }
    assert.equal("missing", line.quality.status)
  end)
end)

describe("a time in microseconds", function()
  it("may have the micro sign or the Greek letter", function()
    for _, unit in ipairs { "\u{B5}s", "\u{3BC}s" } do
      assert.equal(16000, cli.json({ "-e", "trace.dur", "--to", "16" .. unit, cli.TRACE }).result)
    end
  end)
end)
