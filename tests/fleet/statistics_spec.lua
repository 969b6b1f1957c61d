require "tracelua"
local changes = require "tracelua.results.changes"
local fail = require "tracelua.base.fail"
local gates = require "tracelua.results.gates"
local samples = require "tracelua.samples"
local statistics = require "tracelua.results.statistics"

local function samples_of(values)
  local list = samples.new()
  for _, value in ipairs(values) do
    list:add(value)
  end
  return list
end

describe("samples", function()
  it("give nearest-rank percentiles", function()
    local list = samples_of { 15, 50, 35, 20, 40 }
    for p, expected in pairs { [0] = 15, [30] = 20, [40] = 20, [50] = 35, [95] = 50 } do
      assert.equal(expected, statistics.percentile(list, p))
    end
    assert.has_error(function() list:rank(6) end)
  end)

  it("stay exact as integers, and take floats among them", function()
    local list = samples_of { math.maxinteger, math.maxinteger - 1, math.mininteger }
    assert.equal(math.maxinteger - 1, list:rank(2))
    list = samples_of { 3, -2, 0.5, 1 }
    assert.same({ -2, 0.5, 1, 3 }, { list:rank(1), list:rank(2), list:rank(3), list:rank(4) })
  end)

  it("have a delta that does not wrap around", function()
    assert.equal(2 ^ 64, statistics.delta(math.mininteger, math.maxinteger))
  end)
end)

describe("the interval", function()
  local function resampled_median(values)
    local drawn = {}
    for i = 1, #values do
      drawn[i] = values[math.random(#values)]
    end
    table.sort(drawn)
    return drawn[(#drawn + 1) // 2]
  end

  -- The bootstrap as the textbook has it, which draws every resample in full.
  it("is that of resampling", function()
    math.randomseed(1)
    for _, counts in ipairs { { 10, 10 }, { 7, 30 }, { 41, 40 } } do
      local sides, deltas = { {}, {} }, {}
      for side, count in ipairs(counts) do
        for i = 1, count do
          sides[side][i] = math.random(1000000)
        end
      end
      for i = 1, 2000 do
        deltas[i] = resampled_median(sides[2]) - resampled_median(sides[1])
      end
      table.sort(deltas)
      local low, high =
        statistics.interval(samples_of(sides[1]), samples_of(sides[2]), statistics.delta)
      assert.is_true(deltas[25] <= low and low <= deltas[80])
      assert.is_true(deltas[1920] <= high and high <= deltas[1975])
    end
  end)
end)

describe("in simulations of 10 runs a side", function()
  local TRIALS = 1000

  local function side(time, noise)
    local values = {}
    for i = 1, 10 do
      local normal = math.sqrt(-2 * math.log(1 - math.random()))
        * math.cos(2 * math.pi * math.random())
      values[i] = math.floor(time * (1 + noise * normal))
    end
    return { name = "cpu_time", better = "lower", samples = samples_of(values) }
  end

  -- How many times in 100 `happens(base, head)`, at the least and the most of three seeds.
  local function rates(regression, noise, happens)
    local found = {}
    for seed = 1, 3 do
      math.randomseed(seed)
      local times = 0
      for _ = 1, TRIALS do
        if happens(side(1e9, noise), side(1e9 * (1 + regression), noise)) then times = times + 1 end
      end
      found[seed] = times * 100 / TRIALS
    end
    return math.min(table.unpack(found)), math.max(table.unpack(found))
  end

  local function verdict(base, head) return changes.row(base, head, 5).verdict end

  local function gate_gives(status)
    return function(base, head) return gates.decide(base, head, 0.03, true) == status end
  end

  it("a 10% regression under 3% noise is flagged at least 95 times in 100", function()
    local least = rates(0.1, 0.03, function(...) return verdict(...) == "worse" end)
    assert.is_true(least >= 95, least)
  end)

  it("no change is flagged, either way, at most 7 times in 100", function()
    local _, most = rates(0, 0.03, function(...) return verdict(...) ~= "noise" end)
    assert.is_true(most <= 7, most)
  end)

  it("a gate of 3% passes that regression under 8% noise at most 5 times in 100", function()
    local _, most = rates(0.1, 0.08, gate_gives(fail.DONE))
    assert.is_true(most <= 5, most)
  end)

  it("that gate passes no change under 1% noise at least 95 times in 100", function()
    local least = rates(0, 0.01, gate_gives(fail.DONE))
    assert.is_true(least >= 95, least)
  end)
end)
