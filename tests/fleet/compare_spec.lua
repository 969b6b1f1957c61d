local cli = require "tests.support.cli"
local fleet = require "tests.support.fleet"

-- Five runs whose median is `middle`, and which lie within `spread` of it.
local function around(middle, spread)
  return { middle + spread, middle, middle - spread, middle + spread // 2, middle - spread // 2 }
end

local function compare(base, head, arguments)
  arguments = arguments or {}
  local all = { "compare", "probe.lua", "--base", "b", "--head", "h", table.unpack(arguments) }
  all.dir, all.status = fleet.folder { b = base, h = head }, arguments.status
  return fleet.result(all)
end

local function runs_of(key, values, run) return fleet.lines('{"' .. key .. '":%d}', values, run) end

describe("compare", function()
  local files = {}
  for i, us in ipairs(around(1000, 10)) do
    files["b/" .. i], files["h/" .. i] = fleet.trace(us), fleet.trace(us + 100)
  end
  files["h/empty"] = ""
  local dir = fleet.folder(files)
  local function run(...)
    return cli.run { "compare", "probe.lua", "--base", "b", "--head", "h", dir = dir, ... }
  end

  it("gives medians, the change and its interval, from traces", function()
    local result = fleet.result { "compare", "probe.lua", "--base", "b", "--head", "h", dir = dir }
    local row = result.measures.cpu_time
    assert.same({ "worse", 1000000, 1100000, 0.1, 100000, 5, 5 },
      { row.verdict, row.base, row.head, row.change, row.delta, row.n_base, row.n_head })
    assert.is_true(1090 / 1010 - 1 <= row.low and row.low < 0.1)
    assert.is_true(0.1 < row.high and row.high <= 1110 / 990 - 1)
    assert.equal("worse", result.measures["threads[app].cpu_time"].verdict)
    assert.same({ "head", "h/empty" }, { result.left_out[1].side, result.left_out[1].trace })
  end)

  it("takes several paths a side, and its metric last", function()
    local line = "traceLua compare -f json probe.lua --base b/* --head h/1 h/[2-5] --head h/empty"
    assert.equal(run("-f", "json").out, cli.shell(line, { dir = dir }).out)
    assert.equal(run().out,
      cli.run({ "compare", "--base", "b", "--head", "h", "probe.lua", dir = dir }).out)
  end)

  it("writes every format", function()
    assert.matches("cpu_time +worse +1.00 ms +1.10 ms +%+10.0%%", run().out)
    cli.assert_says("\nmeasures,cpu_time,worse,1000000,1100000,0.1,", run("-f", "csv").out)
    for _, format in ipairs { "markdown", "html" } do
      local out = run("-f", format).out
      assert.matches("1.10 ms.-10.0%%.-h/empty", out)
    end
  end)

  it("leads with what got worse, by each output's `better`", function()
    local function side(offset)
      local lines = {}
      for i, value in ipairs(around(100, 2)) do
        local rows = ('[{"thread_name":"a","cpu_time":%d},{"thread_name":"b","cpu_time":%d},'
          .. '{"thread_name":"%d","cpu_time":1}]')
          :format(value - offset, value - 2 * offset, offset)
        lines[i] = fleet.line("t", ('{"cpu_time":%d,"fps":%d,"kills":%d,"other":%d,"threads":%s}')
          :format(value + offset, value + offset, value + offset // 20, value + offset, rows))
      end
      return table.concat(lines)
    end
    local result = compare(side(0), side(-20))
    assert.same({
      "fps", "threads[b].cpu_time", "threads[a].cpu_time", "other", "cpu_time",
      "threads[-20].cpu_time", "threads[0].cpu_time", "kills",
    }, fleet.column(result.measures, "name"))
    assert.same({ "worse", "worse", "worse", "changed", "better", "new", "gone", "noise" },
      fleet.column(result.measures, "verdict"))
    cli.assert_says("probe: 3 worse, 1 changed, 1 better, 1 new, 1 gone, 1 noise", result.summary)
  end)

  it("gives only the delta from a base of 0", function()
    local row = compare(runs_of("kills", around(0, 0)), runs_of("kills", around(2, 0))).measures[1]
    assert.same({ "worse", 2 }, { row.verdict, row.delta })
    assert.same({}, { row.change, row.low, row.high })
  end)

  it("keeps the delta of large integers exact", function()
    local base, head = around((1 << 60) + 1, 0), around((1 << 60) + 4, 0)
    assert.equal(3, compare(runs_of("kills", base), runs_of("kills", head)).measures[1].delta)
  end)

  it("is inconclusive with fewer than --min-runs", function()
    local base, head = runs_of("kills", { 1, 1, 1 }), runs_of("kills", around(9, 0))
    local result, line = compare(base, head, { status = 5 })
    assert.same({ "too few", 8 }, { result.measures[1].verdict, result.measures[1].change })
    assert.equal("base runs >= 5", line.checks[1].check)
    result = compare(base, head, { "--min-runs", "3" })
    assert.equal("worse", result.measures[1].verdict)
    cli.assert_says("understate the noise", result.warnings[1])
  end)

  it("refuses to mix versions of a metric without saying so", function()
    local old = runs_of("fps", around(9, 0), { version = "0.9.0" })
    local new = runs_of("fps", around(9, 0))
    local place = fleet.folder { b = old, h = new }
    local ran = cli.run { "compare", "probe.lua", "--base", "b", "--head", "h", dir = place }
    assert.same({ 2, "" }, { ran.status, ran.out })
    cli.assert_says("different versions of probe: 0.9.0 (b:1) and 1.0.0 (h:1)", ran.err)
    assert.same({ "versions 0.9.0 and 1.0.0 of probe are mixed" },
      compare(old, new, { "--mix-versions" }).warnings)
    local result, line = compare(old, old)
    assert.equal("0.9.0", line.version)
    cli.assert_says("which is now 1.0.0", result.warnings[1])
  end)

  it("writes its gates and checks as JUnit", function()
    local ran = run("--max-regression", "cpu_time=3%", "--check", "cpu_time.change < 0.2",
      "--max-regression", "fps=1", "--junit", "out.xml")
    assert.equal(1, ran.status)
    cli.assert_says("check failed: max-regression cpu_time=3% (1.00 ms to 1.10 ms: +10.0%", ran.err)
    cli.assert_says('tests="3" failures="1" errors="1"', cli.read(dir .. "/out.xml"))
  end)
end)

describe("--max-regression", function()
  local function gate(limit, key, base, head, status)
    local arguments = { "--max-regression", limit, status = status }
    local _, line = compare(runs_of(key, base), runs_of(key, head), arguments)
    return line.checks[1].detail
  end
  local before, after = around(1000000, 10000), around(1100000, 10000)

  it("fails, passes or cannot tell, by where the whole interval lies", function()
    gate("cpu_time=3%", "cpu_time", before, after, 1)
    gate("cpu_time=13%", "cpu_time", before, after, 0)
    gate("cpu_time=0%", "cpu_time", after, before, 0)
    local runs = gate("cpu_time=10.5%", "cpu_time", before, after, 5):match("about (%d+) runs")
    assert.is_true(tonumber(runs) > 20 and tonumber(runs) < 100)
    cli.assert_says("too near the limit", gate("cpu_time=100us", "cpu_time", before, after, 5))
  end)

  it("takes an amount", function()
    gate("cpu_time=50us", "cpu_time", before, after, 1)
    gate("cpu_time=0.2ms", "cpu_time", before, after, 0)
    gate("cpu_time=200000", "cpu_time", before, after, 0)
  end)

  it("goes the way of `better`", function()
    gate("fps=3%", "fps", before, after, 0)
    gate("fps=3%", "fps", after, before, 1)
  end)

  it("allows no share of a base of 0", function()
    gate("kills=50%", "kills", around(0, 0), around(1, 0), 1)
    gate("kills=50%", "kills", around(0, 0), around(0, 0), 0)
    gate("kills=1", "kills", around(0, 0), around(1, 0), 0)
    gate("kills=0", "kills", around(0, 0), { 0, 0, 0, 1, 1 }, 5)
  end)

  it("takes a row of a table, and is inconclusive where a side lacks it", function()
    local row = '{"threads":[{"thread_name":"a=b","cpu_time":%d}]}'
    local limit = { "--max-regression", "threads[a=b].cpu_time=1us", status = 1 }
    compare(fleet.lines(row, before), fleet.lines(row, after), limit)
    limit.status = 5
    compare(fleet.lines(row, before), runs_of("fps", after), limit)
  end)

  it("never passes by a mistake", function()
    cli.assert_says("did you mean 'cpu_time'?", gate("cpu_tim=3%", "cpu_time", before, before, 2))
    cli.assert_says("`better`", gate("other=3%", "other", before, before, 2))
    cli.assert_says("is a table", gate("threads=3%", "fps", before, before, 2))
    for _, limit in ipairs { "cpu_time", "cpu_time=", "fps=-1%", "kills=3ms", "fps=3%%" } do
      local dir = fleet.folder {}
      local ran = cli.run {
        "compare", "probe.lua", "--base", "b", "--head", "h", "--max-regression", limit, dir = dir,
      }
      assert.same({ 2, "" }, { ran.status, ran.out })
    end
  end)
end)
