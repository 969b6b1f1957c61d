-- Some operators take a shorter way with a large table, or with one that is in time order.

local perfetto = require "tests.support.perfetto"
local tracelua = require "tracelua"

local rows = perfetto.rows

describe("intersect of a large table with a small one", function()
  it("gives what the large one gives piece by piece", function()
    math.randomseed(1)
    local list = {}
    for id = 1, 70000 do
      local dur = math.random(5000) == 1 and math.random(300000) or math.random(0, 20)
      list[id] = { id = id, ts = id * 10, dur = dur, cpu = id % 2 }
    end
    local large = tracelua.table(list)
    for _ = 1, 3 do
      list = {}
      for id = 1, 8 do
        list[id] = { id = id, ts = math.random(70000) * 10, dur = math.random(0, 2) * 50, cpu = 0 }
      end
      local small, by = tracelua.table(list), { by = "cpu" }
      local first, second = large:where("id <= 35000"), large:where("id > 35000")
      local expected = first:intersect(small, by):concat(second:intersect(small, by))
      assert.is_true(#expected > 8)
      assert.same(rows(expected, "ts dur id other_id"),
        rows(large:intersect(small, by), "ts dur id other_id"))
      expected = small:intersect(first, by):concat(small:intersect(second, by))
      assert.same(rows(expected:sort("id", "other_id"), "ts dur id other_id"),
        rows(small:intersect(large, by):sort("id", "other_id"), "ts dur id other_id"))
    end
  end)
end)

describe("asof of tables in time order", function()
  local function ordered(count)
    local list, ts = {}, -50
    for id = 1, count do
      ts = ts + math.random(0, 3)
      list[id] = { id = id, ts = ts, key = math.random(20) > 1 and math.random(3) or nil }
    end
    return list
  end

  local function nearest(row, others, forward, tolerance)
    local from, to, step = #others, 1, -1
    if forward then from, to, step = 1, #others, 1 end
    for i = from, to, step do
      local distance = (others[i].ts - row.ts) * step
      if row.key and others[i].key == row.key and distance >= 0 then
        return distance <= tolerance and i or perfetto.NIL
      end
    end
    return perfetto.NIL
  end

  it("matches as a plain loop does, in either direction", function()
    math.randomseed(2)
    local left, right = ordered(1030), ordered(1024)
    for _, direction in ipairs { "backward", "forward" } do
      local expected = {}
      for i, row in ipairs(left) do
        expected[i] = { i, nearest(row, right, direction == "forward", 4) }
      end
      local options = { by = "key", direction = direction, tolerance = 4 }
      assert.same(expected,
        rows(tracelua.table(left):asof(tracelua.table(right), options), "id other_id"))
    end
  end)
end)
