local runs = require "scheduling.runs"

local RENDER, AUDIO = 1, 2

local function trace_of(sched)
  local thread = { { utid = RENDER, name = "render" }, { utid = AUDIO, name = "audio" } }
  return tracelua.trace { thread = thread, sched = sched }
end

-- audio cuts in on CPU 0, so render goes on at CPU 1, and later comes back.
local trace = trace_of {
  { ts = 0, dur = 10, cpu = 0, utid = RENDER, end_state = "R+" },
  { ts = 0, dur = 12, cpu = 1, utid = 0, end_state = "R" },
  { ts = 10, dur = 10, cpu = 0, utid = AUDIO, end_state = "S" },
  { ts = 12, dur = 5, cpu = 1, utid = RENDER, end_state = "S" },
  { ts = 20, dur = 10, cpu = 0, utid = RENDER, end_state = "S" },
  { ts = 30, dur = 10, cpu = 0, utid = AUDIO, end_state = "S" },
}

describe("runs.after_another", function()
  it("does not look across lost events", function()
    local sched = trace_of({
      { ts = 0, dur = 10, cpu = 0, utid = RENDER },
      { ts = 10, dur = 10, cpu = 0, utid = AUDIO, lossy = true },
      { ts = 20, dur = 10, cpu = 0, utid = RENDER },
    }).sched
    local found = runs.after_another(sched, "cpu", { "utid" }):select("ts", "utid_shift")
    assert.same({ { ts = 10, utid_shift = RENDER } }, found:to_lua())
  end)
end)

describe("migrations", function()
  it("counts the runs that follow one on another CPU", function()
    local result = tracelua.run("scheduling/migrations", trace)
    assert.same({ 2, 2 / 3 }, { result.migrations, result.share })
    assert.same({ { thread_name = "render", migrations = 2 } }, result.threads:to_lua())
    assert.same({ from_cpu = 0, to_cpu = 1, migrations = 1 }, result.routes:to_lua()[1])
  end)

  it("has no share if nothing ran twice", function()
    assert.is_nil(tracelua.run("scheduling/migrations", trace_of {}).share)
  end)
end)

describe("preemptions", function()
  it("counts neither a thread that slept nor the idle task", function()
    assert.same({ { thread_name = "render", preempted_by = "audio", preemptions = 1 } },
      tracelua.run("scheduling/preemptions", trace).pairs:to_lua())
  end)

  it("looks at the threads asked for", function()
    assert.equal(0, tracelua.run("scheduling/preemptions", trace, { thread = "au*" }).preemptions)
  end)
end)
