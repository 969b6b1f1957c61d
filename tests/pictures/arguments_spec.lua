-- What `plot` takes, and the form of a plot in JSON and CSV.

local cli = require "tests.support.cli"
local scripts = require "tests.support.scripts"

describe("a plot's arguments", function()
  for code, message in pairs {
    ['bar(trace.sched, { value = "durr" })'] = "no column 'durr'; did you mean 'dur'?",
    ['bar(trace.sched, { label = "thread_nam" })'] = "did you mean 'thread_name'?",
    ['line(trace.sched, { titel = "x" })'] = "no option 'titel'; did you mean 'title'?",
    ['line(trace.sched, "dur")'] = "options go in braces",
    ['line(trace.sched, { y = "end_state" })'] = "'end_state' must hold numbers, not strings",
    ['line(trace.sched, { y = { "dur", "ts" } })'] = "'dur' and 'ts' differ in unit",
    ["line(trace.sched, { min = 2, max = 1 })"] = "min must be less than max",
    ['line(trace.sched, { marks = trace.kill, mark_label = "nam" })'] = "no column 'nam'",
    ['line(trace.sched, { mark_label = "cpu" })'] = "mark_label needs marks",
    ["line(trace.sched, { marks = trace.thread })"] = "no column 'ts'",
    ["timeline(trace.thread)"] = "no column 'ts'",
    ["timeline(trace.sched, { top = -1 })"] = "top must be a whole number",
    ['flame(trace.sched, { stack = "cpu" })'] = "'cpu' must hold strings, not integers",
    ['bar(trace.sched:select("end_state"))'] = "no column suits value",
    ["histogram(5)"] = "its data must be a table of rows, not a number",
  } do
    it("refuses " .. code, function()
      local problem = scripts.error_of("\nreturn plot." .. code)
      cli.assert_says("probe.lua:2: plot." .. code:match("^%a+") .. ": ", problem)
      cli.assert_says(message, problem)
    end)
  end

  it("offers the nearest kind", function()
    cli.assert_says("probe.lua:1: no plot 'hist", scripts.error_of("return plot.histogam(trace)"))
  end)

  it("checks a plot again that a script forged or changed", function()
    for code, message in pairs {
      ['{ _plot = "pie" }'] = "the kind 'pie'",
      ['{ _plot = "../x" }'] = "the kind '../x'",
      ['{ _plot = "bar", data = 1 }'] = "must be a table of rows",
      ['local p = plot.bar(trace.sched) p.options.value = "x" return { p = p }'] = "no column 'x'",
    } do
      local line = cli.json { "-e", code, scripts.TINY, status = 4 }
      cli.assert_says(message, line.error)
    end
  end)

  it("has defaults", function()
    assert.same({
      { label = "thread_name", value = "t" },
      { x = "ts", y = { "value" }, by = { "track_id" } },
      { x = "bucket", y = { "n" } },
      { lane = "cpu", label = "thread_name" },
      { lane = "utid", label = "state" },
      { lane = "track_id", label = "name" },
    }, cli.eval [[{
      plot.bar(trace.sched:group_by("tid", "thread_name"):agg("t = sum(dur)")).options,
      plot.line(trace.counter).options,
      plot.line(trace.sched:bucket("1s"):group_by("bucket"):agg("n = count()")).options,
      plot.timeline(trace.sched).options,
      plot.timeline(trace.thread_state).options,
      plot.timeline(trace.slice).options,
    }]])
  end)
end)

describe("a plot as data", function()
  local BAR = 'plot.bar(trace.sched:select("utid", "dur"):head(1), { label = "tid", title = "T" })'
  local function shown(format, code)
    return cli.run({ "-f", format, "-e", code, scripts.TINY }).out
  end
  local tid

  setup(function() tid = cli.eval("trace.sched[1].tid", scripts.TINY) end)

  it("has a fixed form in JSON, with the columns that it looks up", function()
    cli.assert_says('"result":{"_plot":"bar","options":{"label":"tid","title":"T","value":"dur"},'
      .. '"units":{"dur":"ns","tid":"id","utid":"id"},"data":[{"utid":', shown("json", BAR))
    cli.assert_says((',"dur":100000,"tid":%d}]}'):format(tid), shown("json", BAR))
    cli.assert_says('{"_plot":"histogram","options":{},"units":{"hi":"ns","lo":"ns"},'
      .. '"data":[{"lo":65536,"hi":131072,"count":1}]}',
      shown("json", 'plot.histogram(trace.sched:head(1), { value = "dur" })'))
  end)

  it("is its table in CSV", function()
    assert.matches(("^utid,dur,tid\n%%d+,100000,%d\n$"):format(tid), shown("csv", BAR))
    assert.matches("^n\n1\n\ntable,utid,dur,tid\np,", shown("csv", "{ n = 1, p = " .. BAR .. " }"))
  end)
end)
