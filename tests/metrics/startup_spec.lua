local m = require "tests.support.metrics"
local tracelua = require "tracelua"

describe("the startup metric", function()
  local function system(ts, dur, name, more)
    local row = more or {}
    row.ts, row.dur, row.name, row.upid, row.track_name = ts, dur, name, m.DAEMON, name
    return row
  end

  local function app(ts, name) return { ts = ts, dur = 5, name = name, utid = m.MAIN } end

  local function three()
    return m.trace { slice = {
      system(0, 50, "launching: app"), app(10, "bindApplication"), app(20, "activityStart"),
      app(30, "activityResume"), app(70, "reportFullyDrawn() for Main"),
      system(95, 1, "MetricsLogger:launchObserverNotifyIntentStarted"),
      system(100, 30, "launching: app"), app(110, "activityStart"), app(120, "activityResume"),
      { ts = 105, dur = 1, name = "bindApplication", utid = m.SERVER },
      system(2e9, 10, "launching: app"), app(2e9 + 1, "activityResume"),
      system(3e9, 10, "launching: app", { open = true }),
    } }
  end

  it("tells cold, warm and hot by what the app itself did", function()
    local result, warnings = m.run("startup", three())
    assert.same(
      { { "cold", 50, "nil", 70 }, { "warm", 30, 35, "nil" }, { "hot", 10, "nil", "nil" } },
      m.cells(result.launches, "kind", "dur", "from_intent", "fully_drawn"))
    assert.same({ 3, 30, 50 }, { result.count, result.median, result.max })
    assert.matches("had not ended", warnings)
  end)

  it("gives a launch whole to the window in which it starts", function()
    assert.same({ { 1, 30 } },
      m.cells(m.run("startup", three():window(90, 101)).launches, "launch", "dur"))
    assert.matches("no launch of that package", m.refusal("startup", three(), { package = "x" }))
  end)

  it("believes newer releases about the kind and the outcome", function()
    local result, warnings = m.run("startup", { slice = {
      system(0, 40, "launchingActivity#1"), system(5, 35, "launching: gone"),
      system(40, 0, "launchingActivity#1:failed:gone"),
      system(100, 40, "launchingActivity#2"), system(140, 0, "launchingActivity#2:completed-hot:b"),
      system(200, 40, "launchingActivity#3"),
      system(240, 0, "launchingActivity#3:completed-same-process:b"),
    } })
    assert.same({ { "b", "hot", 40 } }, m.cells(result.launches, "package", "kind", "dur"))
    assert.matches("no breakdown", warnings)
  end)

  it("finds an activity in a process of another name by its uid", function()
    local result = m.run("startup", {
      process = { { pid = 0 }, { pid = 10, name = "ui", uid = 1010042 }, { pid = 20 } },
      package = { { name = "com.a", uid = 10042, debuggable = true } },
      slice = { system(0, 50, "launching: com.a"), app(20, "activityStart") },
    })
    assert.equal("warm", result.launches[1].kind)
    assert.matches("debuggable", result.findings[#result.findings])
  end)

  it("is inconclusive without a launch", function()
    assert.matches("no app was launched", m.refusal("startup", m.load()))
  end)

  it("accounts for all of a launch, and runs for as long as cpu says", function()
    local trace = tracelua.load("examples/android.pb")
    local result = m.run("startup", trace, { top = 0 })
    local launch = result.launches[1]
    assert.same({ "cold", 210 * m.MS }, { launch.kind, m.sum(result.by_state, "time") })
    assert.equal(m.sum(result.by_phase, "time"), m.sum(result.by_slice, "time"))
    local cpu =
      m.run("cpu", trace:window(launch.ts, launch.ts + launch.dur), { thread = "example.shop" })
    assert.same({ "running", cpu.cpu_time }, m.cells(result.by_state, "state", "time")[1])
  end)
end)
