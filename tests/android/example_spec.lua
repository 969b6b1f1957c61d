-- The made-up recording of a phone, through everything that should know of it.

local cli = require "tests.support.cli"
local perfetto = require "tests.support.perfetto"
local tracelua = require "tracelua"

local PATH = cli.ROOT .. "/examples/android.pb"
local METRICS = { "jank", "startup", "energy", "critical_path" }

describe("examples/android.pb", function()
  it("is what its recipe writes", function()
    assert.is_true(cli.read(PATH) == require "tests.support.phone", "run make examples/android.pb")
  end)

  it("has the same rows whichever table is built first", function()
    local names = { "frame", "counter", "slice", "thread_state", "track", "thread", "process" }
    for _, name in ipairs(names) do
      local after_others = tracelua.load(PATH, { wanted = names })
      assert.same(after_others[name]:to_lua(), tracelua.load(PATH)[name]:to_lua())
    end
  end)

  it("gives each of the four metrics a place in summary and in the report", function()
    local runs = {}
    for _, row in ipairs(cli.json { "summary", PATH }.result.metrics) do
      runs[row.metric] = row.runs
    end
    local report = cli.run { "report", "-f", "markdown", PATH }
    assert.equal(0, report.status, report.err)
    for _, name in ipairs(METRICS) do
      assert.is_true(runs[name], name)
      assert.matches("\n#+ " .. name:gsub("_", "\\?_"), report.out)
    end
  end)

  it("loads with any one of its Android packets cut short or garbled", function()
    local bytes = cli.read(PATH)
    local tail = assert(bytes:find("com.example.shop\16", 1, true)) -- from the package list on
    math.randomseed(11)
    for _ = 1, 60 do
      local at = math.random(tail, #bytes)
      local byte = string.char(math.random(0, 255))
      local rest = math.random(4) > 1 and byte .. bytes:sub(at + 1) or ""
      local trace = perfetto.load { bytes:sub(1, at - 1) .. rest }
      assert.is_true(#trace.sched > 0 and (trace.frame:col("dur"):min() or 0) >= 0)
      local times = trace.counter:select("ts")
      assert.same(times:sort("ts"):to_lua(), times:to_lua())
    end
  end)
end)

describe("config", function()
  it("records what the four metrics need", function()
    local text = cli.run { "config", table.unpack(METRICS) }.out
    for _, line in ipairs {
      '"android.surfaceflinger.frametimeline"', '"android.packages_list"', '"android.power"',
      "collect_power_rails: true", "battery_poll_ms", 'atrace_categories: "am"', "sched_waking",
    } do
      assert.equal(1, select(2, text:gsub(line, "")), line)
    end
    assert.is_nil(text:gsub("%b{}", ""):find("[{}]"))
  end)

  it("is quoted to someone whose trace has no frames", function()
    local ran = cli.run { "jank", cli.TRACE }
    assert.equal(5, ran.status)
    cli.assert_says("android.surfaceflinger.frametimeline", ran.out .. ran.err)
  end)
end)
