local m = require "tests.support.metrics"
local tracelua = require "tracelua"

describe("the startup metric", function()
  local function system(ts, dur, name, more)
    local row = more or {}
    row.ts, row.dur, row.name, row.upid, row.track_name = ts, dur, name, m.DAEMON, name
    return row
  end

  local function app(ts, name) return { ts = ts, dur = 5, name = name, utid = m.MAIN } end

  local OBSERVER, RENDER = "MetricsLogger:launchObserverNotify", m.WORKER

  local function ui(ts, dur)
    return { ts = ts, dur = dur, name = "Choreographer#doFrame", utid = m.MAIN }
  end

  local function render(ts, dur)
    return { ts = ts, dur = dur, name = "DrawFrame", utid = RENDER }
  end

  local function phone(slices, more)
    local tables = more or {}
    tables.slice, tables.events = slices, { atrace_am = {}, atrace_dalvik = {} }
    tables.thread = {
      { tid = 0, upid = 0 }, { tid = 10, name = "main", upid = m.APP },
      { tid = 11, name = "RenderThread", upid = m.APP }, { tid = 20, upid = m.DAEMON },
    }
    return m.trace(tables)
  end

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
      { { "cold", 50, "nil" }, { "warm", 30, 35 }, { "hot", 10, "nil" } },
      m.cells(result.launches, "kind", "dur", "from_intent"))
    assert.matches("had not ended", warnings)
  end)

  it("has no time for a launch whose first frame was not seen", function()
    local result, warnings = m.run("startup", three())
    assert.same({ 3 }, { result.count, result.median, result.max })
    assert.matches("no first frame was seen in 3", warnings)
  end)

  it("ends with the first DrawFrame, and is fully drawn with the frame after the report", function()
    local result = m.run("startup", phone {
      system(0, 1, OBSERVER .. "IntentStarted"), system(5, 20, "launching: app"),
      app(10, "activityStart"), ui(30, 10), render(38, 12),
      ui(60, 10), app(62, "reportFullyDrawn() for Main"), render(69, 6), ui(80, 5), render(84, 5),
      system(100, 1, OBSERVER .. "IntentStarted"), system(105, 20, "launching: app"),
      app(106, "activityResume"), ui(112, 5), render(116, 4),
    })
    assert.same({ { 50, 75 }, { 20, "nil" } },
      m.cells(result.launches, "initial_display", "fully_drawn"))
    assert.same({ 20, 50 }, { result.median, result.max })
  end)

  it("does not take the next launch's frame for that of one that drew none", function()
    local result = m.run("startup", phone {
      system(0, 20, "launching: app"), app(5, "activityStart"),
      system(100, 20, "launching: app"), app(105, "activityStart"), ui(112, 5), render(116, 4),
    })
    assert.same({ { "nil" }, { 20 } }, m.cells(result.launches, "initial_display"))
  end)

  it("takes a trampoline for one launch, from the first intent", function()
    local steps = {
      system(1, 1, OBSERVER .. "IntentStarted"), system(5, 10, "launching: daemon"),
      system(15, 30, "launching: app"), app(20, "activityStart"), ui(30, 10), render(38, 3),
      system(46, 1, OBSERVER .. "ActivityLaunchFinished"),
    }
    local function launched()
      return m.cells(m.run("startup", phone(steps)).launches, "package", "initial_display")
    end
    assert.same({ { "app", 40 } }, launched())
    table.insert(steps, system(0, 45, "launchingActivity#7"))
    table.insert(steps, system(45, 0, "launchingActivity#7:completed-warm:app"))
    assert.same({ { "app", 40 } }, launched())
  end)

  it("leaves out a launch that Android 10 to 12 canceled", function()
    assert.matches("no app was launched", m.refusal("startup", phone {
      system(1, 1, OBSERVER .. "IntentStarted"), system(5, 10, "launching: app"),
      system(15, 1, OBSERVER .. "ActivityLaunchCancelled"),
    }))
  end)

  it("takes a lone activityResume for a hot launch only before Android 10", function()
    local function resumed(release)
      return phone({ app(10, "activityResume"), ui(20, 5), render(24, 6) },
        { metadata = { android_build_fingerprint = "a/b/c:" .. release .. "/d" } })
    end
    assert.same({ { "app", "hot", 20 } },
      m.cells(m.run("startup", resumed "8.1.0").launches, "package", "kind", "initial_display"))
    assert.matches("no app was launched", m.refusal("startup", resumed "10"))
  end)

  it("gives each moment one cause, by the state and then by the innermost slice", function()
    local function main(ts, dur, name) return { ts = ts, dur = dur, name = name, utid = m.MAIN } end
    local trace = phone({
      system(0, 90, "launching: app"), main(10, 50, "activityStart"), main(12, 30, "inflate"),
      main(14, 4, "Lcom/a/View;"), main(15, 2, "VerifyClass com.a.View"),
      main(45, 10, "monitor contention with owner pool (12) waiters=0 blocking from <null>"),
      main(46, 8, "Lock contention on a monitor lock (owner tid: 12)"), ui(60, 35), render(90, 10),
      { ts = 20, dur = 7, name = "JIT compiling a", utid = m.SERVER },
      { ts = 99, dur = 3, name = "JIT compiling b", utid = RENDER },
    }, {
      thread_state = m.states(m.MAIN, {
        { "S", 8 }, { "R", 2 }, { "Running", 20 }, { "D", 5, io_wait = true }, { "Running", 10 },
        { "S", 9 }, { "R", 1 }, { "Running", 7 }, { "S", 25 }, { "R", 1, waker_utid = RENDER },
        { "Running", 7 }, { "S", 5 },
      }),
      wakeup = {},
    })
    local result = m.run("startup", trace)
    local times = {}
    for _, row in ipairs(result.causes) do times[row.cause] = row.time end
    assert.same({
      sleeping = 8, runnable = 4, io = 5, inflation = 21, ["class loading"] = 2, verification = 2,
      locks = 9, running = 19, ["render thread"] = 30, gc = 0, ["dex opening"] = 0,
    }, times)
    assert.same({ { 100, 1, 3 } },
      m.cells(result.launches, "initial_display", "jit_count", "jit_time"))
    assert.matches("30 ns waiting for the render thread", result.findings[2])
  end)

  it("leaves out a launch whose first frame may have been lost", function()
    assert.matches("was seen whole", m.refusal("startup", phone(
      { system(0, 20, "launching: app"), app(5, "activityStart"), ui(60, 5), render(64, 4) },
      { loss = { { ts = 30, dur = 10 } } })))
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
      thread = { {}, { tid = 10, upid = 1 }, { tid = 11, name = "RenderThread", upid = 1 } },
      slice = {
        system(0, 50, "launching: com.a"), app(20, "activityStart"), ui(30, 5), render(34, 5),
      },
    })
    assert.equal("warm", result.launches[1].kind)
    assert.matches("debuggable", result.findings[#result.findings])
  end)

  it("takes the only thread that resumed an activity for the app's, if no name fits", function()
    local function shown(...)
      return m.run("startup", phone {
        system(0, 50, "launching: com.b"), app(20, "activityResume"), ui(30, 5), render(34, 5), ...
      }).max
    end
    assert.equal(39, shown())
    assert.is_nil(shown { ts = 9, dur = 1, name = "activityResume", utid = m.SERVER })
  end)

  it("is inconclusive without a launch", function()
    assert.matches("atrace_am was not recorded", m.refusal("startup", m.load()))
  end)

  it("accounts for all of a launch, and runs for as long as cpu says", function()
    local trace = tracelua.load("examples/android.pb")
    local result = m.run("startup", trace, { top = 0 })
    local launch = result.launches[1]
    assert.same({ "cold", 210 * m.MS }, { launch.kind, m.sum(result.by_state, "time") })
    assert.same({ 215 * m.MS, 215 * m.MS }, { result.max, m.sum(result.causes, "time") })
    assert.same({ "no process yet", 10 * m.MS }, m.cells(result.by_state, "state", "time")[4])
    assert.equal(m.sum(result.by_phase, "time"), m.sum(result.by_slice, "time"))
    local cpu =
      m.run("cpu", trace:window(launch.ts, launch.ts + launch.dur), { thread = "example.shop" })
    assert.same({ "running", cpu.cpu_time }, m.cells(result.by_state, "state", "time")[1])
  end)
end)
