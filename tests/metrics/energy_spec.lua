local m = require "tests.support.metrics"
local tracelua = require "tracelua"

describe("the energy metric", function()
  local function rail(name, points, into)
    for _, point in ipairs(points) do point[1] = point[1] * m.MS end
    return m.readings({ name = "power." .. name .. "_uws", unit = "uJ" }, points, into)
  end

  local function metered()
    return m.trace {
      counter = rail("A", { { 0, 1000 }, { 100, 2000 }, { 200, 5000 } },
        rail("B", { { 0, 7 }, { 100, 107 }, { 200, 207 } })),
    }
  end

  it("takes each rail's last reading less its first", function()
    local result, warnings = m.run("energy", metered())
    assert.same({ 4200, 21, 100 * m.MS, "" },
      { result.total, result.power, result.period, warnings })
    assert.same({ { "A", 4000, 20 }, { "B", 200, 1 } },
      m.cells(result.rails, "rail", "total", "power"))
  end)

  it("shares a stretch between the windows that cut it", function()
    local first = m.run("energy", metered():window(0, 150 * m.MS))
    local second, warnings = m.run("energy", metered():window(150 * m.MS, 200 * m.MS))
    assert.same({ 2650, 1550, 31 }, { first.total, second.total, second.power })
    assert.matches("lasts 50.0 ms, less than the 100 ms between readings", warnings)
  end)

  it("says when the readings do not cover the window", function()
    local trace = m.trace { counter = rail("A", { { 0, 0 }, { 100, 1000 } }), end_ts = 400 * m.MS }
    local result, warnings = m.run("energy", trace:window(0, 200 * m.MS))
    assert.same({ 1000, 10 }, { result.total, result.power })
    assert.matches("cover only 100 ms of 200 ms", warnings)
    assert.matches("no two readings", m.refusal("energy", trace:window(200 * m.MS, 300 * m.MS)))
  end)

  it("leaves out a stretch in which a meter was reset", function()
    local result, warnings =
      m.run("energy", { counter = rail("A", { { 0, 900 }, { 1, 1000 }, { 2, 5 }, { 3, 55 } }) })
    assert.equal(150, result.total)
    assert.matches("ran backwards", warnings)
  end)

  it("reports the battery of a phone without rails, and no total", function()
    local result = m.run("energy", {
      counter = m.readings({ name = "batt.charge_uah" }, { { 0, 50 }, { 10, 80 } }),
    })
    assert.same({ charge_used = -30 }, result.battery)
    assert.is_nil(result.total)
    assert.matches("charging", result.findings[1])
  end)

  it("gives phases that add up to the readings' growth", function()
    local trace, growth, parts = tracelua.load("examples/android.pb"), 0, 0
    for row in trace.counter:where { unit = "uJ" }:group_by("name")
      :agg("first = first(value)", "last = last(value)"):rows() do
      growth = growth + row.last - row.first
    end
    for from = trace.start_ts, trace.end_ts - 1, 300 * m.MS do
      parts = parts + m.run("energy", trace:window(from, from + 300 * m.MS)).total
    end
    assert.same({ 1210000, 1210000, 1210000 }, { m.run("energy", trace).total, growth, parts })
  end)
end)
