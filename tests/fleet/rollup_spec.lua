local cli = require "tests.support.cli"
local fleet = require "tests.support.fleet"
local scripts = require "tests.support.scripts"

local function rollup(files, arguments)
  arguments = arguments or {}
  local all = { "rollup", "probe.lua", "in", table.unpack(arguments) }
  all.dir, all.status = fleet.folder {}, arguments.status
  for name, text in pairs(files) do
    cli.write(all.dir .. "/in/" .. name, text)
  end
  return fleet.result(all)
end

describe("rollup", function()
  local files = {}
  for i = 1, 21 do
    files[("in/%02d"):format(i)] = fleet.trace((i * 8 % 21 + 1) * 1000, i > 18 and "rare" or "app")
  end
  local dir = fleet.folder(files)

  it("gives the spread of each number, and the worst trace", function()
    local result = fleet.result { "rollup", "probe.lua", "in", dir = dir }
    assert.same({
      name = "cpu_time", n = 21, min = 1000000, median = 11000000, p95 = 20000000, max = 21000000,
      worst = "in/13", unit = "ns", better = "lower",
    }, result.measures[1])
    assert.same({ "cpu_time", "threads[app].cpu_time", "threads[rare].cpu_time" },
      fleet.column(result.measures, "name"))
    assert.same({ 21, 18, 3 }, fleet.column(result.measures, "n"))
  end)

  it("gives the same from saved lines, in any order, and from a pipe", function()
    local expected = cli.run({ "rollup", "probe.lua", "in", "-f", "json", dir = dir }).out
    local line = "traceLua probe.lua in -f json | tac | traceLua rollup probe.lua - -f json"
    assert.equal(expected, cli.shell(line, { dir = dir }).out)
  end)

  it("knows from saved lines the units that only a table's columns have", function()
    cli.run { "cpu", "in/01", "-f", "json", "-o", "cpu.jsonl", dir = dir }
    local result = fleet.result { "rollup", "cpu", "cpu.jsonl", dir = dir }
    assert.equal("ns", result.measures["by_cpu[0].busy"].unit)
    assert.same(fleet.result { "rollup", "cpu", "in/01", dir = dir }, result)
  end)

  it("shows each row in its own unit, and keeps CSV raw", function()
    local function out(format)
      return cli.run({ "rollup", "probe.lua", "in", "-f", format, dir = dir }).out
    end
    assert.matches("cpu_time +21 +1.00 ms +11.0 ms +20.0 ms +21.0 ms +in/13\n", out("table"))
    cli.assert_says("\nmeasures,cpu_time,21,1000000,11000000,20000000,21000000,in/13,ns,lower\n",
      out("csv"))
    for _, format in ipairs { "markdown", "html" } do
      cli.assert_says("11.0 ms", out(format))
    end
  end)

  it("takes parameters, windows and expressions", function()
    local function greatest(...)
      return fleet.result({ "rollup", dir = dir, ... }).measures[1].max
    end
    assert.equal(42000000, greatest("probe.lua", "-p", "scale=2", "in"))
    assert.equal(500000, greatest("probe.lua", "--to", "500us", "in"))
    assert.equal(21000000, greatest("-e", "trace.dur", "in"))
  end)

  it("takes the least as the worst where higher is better", function()
    local result = rollup { a = fleet.lines('{"fps":%s}', { 60, 31.5, 59 }) }
    assert.equal("t2", result.measures.fps.worst)
  end)

  it("covers nested numbers, but no ids, times, plots or tables without a key", function()
    local result = rollup {
      a = fleet.line("t", '{"a":{"b":{"c":1}},"pid":4,"start_ts":5,"ok":true,"list":[{"x":1}],'
        .. '"picture":{"_plot":"bar","options":{"top":3}},"threads":[{"tid":1,"runs":2}]}'),
    }
    assert.same({ "a.b.c", "threads[-].runs" }, fleet.column(result.measures, "name"))
  end)

  it("says why a result gives no numbers", function()
    cli.assert_says("declares a `key`", rollup({ a = fleet.line("t", '[{"x":1}]') }).warnings[1])
  end)

  it("tells apart the rows of one run that share a key", function()
    local rows = '{"threads":[{"thread_name":"w","runs":9},{"thread_name":"w","runs":2}]}'
    local measures = rollup({ a = fleet.line("t", rows) }).measures
    assert.same({ 9, 2 }, { measures["threads[w].runs"].max, measures["threads[w#2].runs"].max })
  end)

  it("names a row with a broken character alike from a trace and from its line", function()
    local place = fleet.folder { a = fleet.trace(5, "caf\195") }
    cli.shell("traceLua probe.lua a -f json -o a.jsonl && mv a b", { dir = place })
    local result = fleet.result { "rollup", "probe.lua", "a.jsonl", "b", dir = place }
    assert.equal(2, result.measures["threads[caf\u{FFFD}].cpu_time"].n)
  end)
end)

describe("bad input to rollup", function()
  local lossy = cli.read(scripts.LOSSY)
  local files = {
    ["in/good"] = fleet.trace(1000),
    ["in/empty"] = "",
    ["in/lossy"] = lossy,
    ["in/damaged"] = lossy:sub(1, -50),
    ["-a 'b\" $c"] = fleet.trace(3000),
  }
  local dir = fleet.folder(files)

  it("is named and counted, and changes no number", function()
    local result =
      fleet.result { "rollup", "probe.lua", "--", "in", "-a 'b\" $c", "gone", dir = dir }
    assert.same({ "in/damaged", "in/empty", "in/lossy", "gone" },
      fleet.column(result.left_out, "trace"))
    cli.assert_says("damaged", result.left_out[1].reason)
    cli.assert_says("lossy, with coverage 0.8", result.left_out[3].reason)
    assert.equal("probe over 2 runs; 4 runs left out", result.summary)
    local row = result.measures.cpu_time
    assert.same({ 2, 3000000, "-a 'b\" $c" }, { row.n, row.max, row.worst })
  end)

  it("is told on the console too", function()
    local ran = cli.run { "rollup", "probe.lua", "in", "-o", "out", dir = dir }
    cli.assert_says("warning: left out in/damaged and 2 more", ran.err)
  end)

  it("is let in by --min-coverage, which is said", function()
    local result = rollup({ a = lossy }, { "--min-coverage", "0.8" })
    assert.equal(1, result.runs)
    assert.equal("--min-coverage let in 1 run with lost data", result.warnings[1])
    cli.assert_says("1 of 1 run warned: CPU 0 lost 1678 events", result.warnings[2])
    assert.equal(0, rollup({ a = lossy }, { "--min-coverage", "0.9", status = 5 }).runs)
  end)

  it("is inconclusive with fewer than --min-runs", function()
    local _, line = rollup({ a = fleet.trace(1), b = "" }, { "--min-runs", "2", status = 5 })
    assert.same({ "runs >= 2", "inconclusive" }, { line.checks[1].check, line.checks[1].verdict })
  end)
end)

describe("rollup --check", function()
  local files = {
    a = fleet.lines('{"cpu_time":%d,"threads":[{"thread_name":"a.b","runs":4}]}', { 1, 2, 9 }),
  }
  local function check(text, status)
    local _, line = rollup(files, { "--check", text, status = status })
    return line.checks[1].detail
  end

  it("reaches each row by its name", function()
    assert.equal("cpu_time.median = 2, runs = 3", check("cpu_time.median < 3 and runs == 3"))
    assert.equal("cpu_time.max = 9", check("cpu_time.max < 9", 1))
    assert.equal("threads[a.b].runs.n = 3", check('threads["a.b"].runs.n == 3 and #left_out == 0'))
  end)

  it("is inconclusive on what the runs do not give", function()
    assert.equal("no run gives 'fps'", check("fps.min > 30", 5))
    assert.equal("no run gives 'threads[c]'", check("threads.c.runs.max < 1", 5))
  end)

  it("never passes by a mistake", function()
    cli.assert_says("did you mean 'cpu_time'?", check("cpu_tim.max ~= 0", 2))
    cli.assert_says("did you mean 'median'?", check("cpu_time.medain ~= 0", 2))
    cli.assert_says("as in cpu_time.median", check("cpu_time < 5", 2))
    cli.assert_says("as in cpu_time.median", check("cpu_time ~= 5", 2))
  end)
end)
