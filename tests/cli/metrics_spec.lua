local cli = require "tests.support.cli"
local scripts = require "tests.support.scripts"

local metric, run = scripts.metric, scripts.run

describe("a metric's declaration", function()
  for fields, says in pairs {
    ["sumary = 'x',"] = "did you mean 'summary'",
    ["api = 2, novel = 1,"] = "needs api 2",
    ["version = 1,"] = "metric.version must be",
    ["name = '../x',"] = "metric.name must be",
    ["needs = 'sched',"] = "metric.needs must be a table",
    ["needs = { { 'sched' } },"] = "any =",
    ["params = { top = 10 },"] = "metric.params.top must be a table",
    ["params = { 'top' },"] = "keyed by name",
    ["params = { top = { defualt = 1 } },"] = "did you mean 'default'",
    ["params = { t = { default = 'soon', type = 'duration' } },"] = "t.default must be a duration",
    ["outputs = { n = { better = 'less' } },"] = '"lower" or "higher"',
    ["outputs = { t = { columns = { c = { units = 'ns' } } } },"] = "t.columns.c has no field",
  } do
    it("is refused with " .. fields, function()
      local message = scripts.error_of(metric(fields))
      assert.matches("^probe%.lua:1: ", message)
      cli.assert_says(says, message)
    end)
  end

  it("must have a function to run, and be returned", function()
    cli.assert_says("metric.run must be", scripts.error_of('return metric { name = "a" }'))
    cli.assert_says("write 'return'", scripts.error_of((metric(""):gsub("^return", ""))))
  end)

  it("runs its top level's print once", function()
    assert.equal("top\n", select(2, run('print("top") ' .. metric(""))).err)
  end)
end)

describe("parameters", function()
  local source = metric [[params = {
    top = { default = 10, min = 0 }, share = { default = 0.5 }, all = { default = true },
    label = { default = "a" }, process = { help = "optional" },
    budget = { default = "16ms", type = "duration" }, by = { choices = { "cpu", "thread" } },
  },]]

  it("have their defaults", function()
    local defaults = { top = 10, share = 0.5, all = true, label = "a", budget = 16e6 }
    assert.same(defaults, run(source).result)
  end)

  it("take the types that are declared", function()
    local line = run(source, {
      "-p", "top=3", "-p", "share=1", "-p", "all=false", "-p", "label=07", "-p", "process=a=b",
      "-p", "budget=1.5s", "-p", "by=cpu",
    })
    assert.same(
      { top = 3, share = 1, all = false, label = "07", process = "a=b", budget = 15e8, by = "cpu" },
      line.result
    )
  end)

  for given, says in pairs {
    ["tops=1"] = "did you mean 'top'",
    ["top=2.5"] = "a whole number",
    ["top=-1"] = "at least 0",
    ["all=maybe"] = "true or false",
    ["budget=16"] = "a duration",
    ["by=core"] = "cpu or thread",
  } do
    it("refuse " .. given .. " before any trace is read", function()
      local _, ran = run(source, { "-p", given, status = 2, trace = "absent" })
      cli.assert_says(says, ran.err)
    end)
  end

  it("may be required", function()
    local _, ran = run(metric "params = { slice = { required = true } },", { status = 2 })
    cli.assert_says("-p slice=VALUE", ran.err)
  end)

  it("are checked when the metric reads them", function()
    local message = scripts.error_of(metric("params = { top = {} },", "return params.tpo"))
    assert.equal("probe.lua:2: no parameter 'tpo'; did you mean 'top'?", message)
  end)

  it("of a plain script are numbers and booleans where they look so", function()
    local line = run("return params", { "-p", "n=3", "-p", "on=false", "-p", "name=x" })
    assert.same({ n = 3, on = false, name = "x" }, line.result)
  end)
end)

describe("data that was not recorded", function()
  it("gives status 5 and the config lines that would record it", function()
    local line, ran = run(metric "needs = { 'sched', 'cpu_times' },", { status = 5 })
    assert.equal("missing", line.quality.status)
    assert.equal("probe needs cpu_times, which this trace did not record", line.error)
    cli.assert_says("stat_counters: STAT_CPU_TIMES", ran.err)
    assert.is_nil(ran.err:find("sched_switch"))
  end)

  it("is not missed if an alternative was", function()
    assert.same({}, run(metric "needs = { { any = { 'cpu_times', 'sched' } } },").result)
    assert.same({}, run(metric "needs = { any = { 'cpu_times', 'sched' } },").result)
  end)

  it("can be found out while running", function()
    local line, ran = run('tracelua.missing("psi", "my_event")', { status = 5 })
    assert.equal("psi or my_event was not recorded", line.error)
    assert.equal("missing", line.quality.status)
    cli.assert_says("psi_period_ms", ran.err)
    cli.assert_says('ftrace_events: "my_event"', ran.err)
  end)

  it("differs from having nothing to say", function()
    local line = run('tracelua.inconclusive("no frame of %d", 60)', { status = 5 })
    assert.same({ "no frame of 60", "complete" }, { line.error, line.quality.status })
  end)
end)

describe("tracelua.run", function()
  local dir = cli.folder {
    ["inner.lua"] = metric(
      "params = { n = { default = 1 } },",
      'tracelua.warn("mind %d", params.n) return { rows = trace.sched:head(params.n) }'
    ),
    ["needy.lua"] = metric "needs = { 'binder' },",
  }
  local function eval(code, status)
    return cli.json { "-e", code, scripts.TINY, dir = dir, status = status }
  end

  it("gives native tables back, and passes warnings on once", function()
    local call = 'tracelua.run("inner.lua", trace, { n = 2 }).rows'
    local line = eval(("#%s + %s:col('dur'):sum()"):format(call, call))
    assert.same({ 100002, { "mind 2" } }, { line.result, line.quality.warnings })
  end)

  it("is inconclusive if the other metric is, unless that is caught", function()
    assert.equal("missing", eval('tracelua.run("needy.lua", trace)', 5).quality.status)
    assert.is_false(eval('(pcall(tracelua.run, "needy.lua", trace))').result)
  end)

  it("checks the parameters", function()
    assert.matches("^%-e:1: .*'m'", eval('tracelua.run("inner.lua", trace, { m = 2 }).x', 4).error)
  end)

  it("works in a stock interpreter", function()
    local tracelua = require "tracelua"
    local result, warnings = tracelua.run(dir .. "/inner.lua", tracelua.load(scripts.TINY))
    assert.same({ 100000, { "mind 1" } }, { result.rows[1].dur, warnings })
  end)
end)

describe("list, describe and config", function()
  local dir = cli.folder {
    ["a.lua"] = metric [[needs = { "sched", { any = { "kill", "my_event" } } }, uses = { "psi" },
      params = { top = { default = 3, help = "rows" } },
      outputs = { n = { unit = "ns", better = "lower" } },]],
  }

  it("list the metrics, as tracelua.metrics does", function()
    local listed = cli.json({ "list" }).result
    local known = cli.eval("tracelua.metrics(trace)", scripts.TINY)
    assert.equal(#cli.names("lua/metrics"), #listed)
    for i, entry in ipairs(listed) do
      assert.same({ entry.name, entry.summary }, { known[i].name, known[i].summary })
      assert.equal(known[i].missing == nil, known[i].available)
    end
  end)

  it("describe what is declared", function()
    local result = cli.json({ "describe", "a.lua", dir = dir }).result
    assert.equal("sched, and kill or my_event", result.needs)
    assert.same({ { name = "top", type = "integer", default = 3, help = "rows" } }, result.params)
    assert.same({ { name = "n", unit = "ns", better = "lower" } }, result.outputs)
  end)

  it("give a config with each line once", function()
    local text = cli.run({ "config", "a.lua", "a.lua", dir = dir }).out
    for _, line in ipairs {
      '"sched/sched_switch"', '"oom/mark_victim"', '"my_event"', "psi_period_ms", "linux.ftrace",
      "scan_all_processes_on_start", "size_kb", "duration_ms",
    } do
      assert.equal(1, select(2, text:gsub(line, "")), line)
    end
    assert.is_nil(text:gsub("%b{}", ""):find("[{}]"))
  end)

  it("know how to record every table", function()
    local tracelua = require "tracelua"
    for _, name in ipairs(tracelua.load(scripts.TINY):tables()) do
      assert.is_table(require("tracelua.record.recipes").declared(name), name)
    end
  end)
end)
