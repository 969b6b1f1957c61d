describe("busiest", function()
  local trace = tracelua.trace {
    thread = { { utid = 1, name = "render" }, { utid = 2, name = "audio" } },
    sched = {
      { ts = 0, dur = 30, cpu = 0, utid = 2 },
      { ts = 30, dur = 20, cpu = 0, utid = 0 },
      { ts = 50, dur = 50, cpu = 0, utid = 1 },
    },
  }

  it("leaves out the idle task", function()
    assert.equal(80, tracelua.run("PACK_NAME/busiest", trace).cpu_time)
  end)

  it("puts the busiest thread first", function()
    local result = tracelua.run("PACK_NAME/busiest", trace, { top = 1 })
    assert.same({ { thread_name = "render", cpu_time = 50 } }, result.threads:to_lua())
  end)
end)
