local m = require "tests.support.metrics"

describe("the thermal metric", function()
  it("puts events and polls in degrees, and weights the mean by time", function()
    local counter =
      m.readings({ name = "soc Temperature", unit = "mC" }, { { 0, 50000 }, { 75, 90000 } })
    m.readings({ name = "battery", unit = "C" }, { { 0, 31 } }, counter)
    local result = m.run("thermal", { counter = counter, end_ts = 100 })
    assert.same({ { "soc", 60, 90 }, { "battery", 31, 31 } },
      m.cells(result.zones, "zone", "mean", "max"))
    assert.is_nil(result.throttled_time)
    assert.matches("soc reached 90 °C", result.findings[1])
  end)

  it("counts once the time in which cooling and a limit overlap", function()
    local counter = m.readings({ name = "fan Cooling Device" }, { { 0, 0 }, { 10, 2 }, { 40, 0 } })
    m.readings({ name = "Cpu 0 Max Freq Limit", cpu = 0 }, { { 30, 900 }, { 60, 2000 } }, counter)
    m.readings({ name = "Cpu 1 Max Freq Limit", cpu = 1 }, { { 90, 900 } }, counter)
    local result = m.run("thermal", {
      counter = counter, cpu_available_frequencies = { { cpu = 1, freq = 1500 } }, end_ts = 100,
    })
    assert.same({ { "fan", 30, 2 } }, m.cells(result.cooling, "device", "throttled", "max_state"))
    assert.same({ { 0, 30, 2000 }, { 1, 10, 1500 } },
      m.cells(result.limits, "cpu", "throttled", "max_freq"))
    assert.same({ 60, 0.6 }, { result.throttled_time, result.throttled_share })
  end)

  it("does not take silence for a cool device", function()
    assert.matches("not recorded", m.refusal("thermal", { events = { cdev_update = {} } }))
  end)

  it("keeps zones of one type apart", function()
    local function zone(id)
      return { id = id, name = "acpitz", unit = "C", description = "thermal_zone" .. id }
    end
    local result = m.run("thermal", {
      track = { zone(0), zone(1) }, end_ts = 9,
      counter = { { ts = 0, track_id = 0, value = 88 }, { ts = 0, track_id = 1, value = 47 } },
    })
    assert.same({ { "acpitz (thermal_zone0)", 88 }, { "acpitz (thermal_zone1)", 47 } },
      m.cells(result.zones, "zone", "mean"))
  end)
end)
