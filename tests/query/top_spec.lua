local model = require "tests.query.model"
local random = require "tests.query.random"
local tracelua = require "tracelua"

local check, pick = random.check, random.pick

local function first_of_each(rows, n, by)
  local kept = {}
  for _, group in ipairs(model.groups(rows, by)) do
    for i, row in ipairs(group) do
      kept[row] = n == 0 or i <= n
    end
  end
  return model.filter(rows, function(row) return kept[row] end)
end

describe("top", function()
  local KEYS = { "k", "-k", "s", "-s", "b", "-b", "x", "-x", "v", "-v" }

  for count = 1, 2 do
    it(("is sort and then head, by %d of the columns"):format(count), function()
      check(function(c)
        local names = { pick(KEYS), count == 2 and pick(KEYS) or nil }
        local n, by = pick { 0, 1, 1, 2, 3, 9, 10000 }, pick { {}, c.by }
        if #c.a > 100 then n = 40 end
        return c.t:top(n, names, { by = by }), first_of_each(model.sort(c.a, names), n, by)
      end, 2500)
    end)
  end

  it("orders NaN, infinities and zeros as sort does", function()
    local rows = {}
    for id = 1, 120 do
      rows[id] = { id = id, x = ({ 0 / 0, 0.0, -0.0, math.huge, -math.huge, 1.5 })[id % 7] }
    end
    local t = tracelua.table(rows)
    for _, name in ipairs { "x", "-x" } do
      local sorted = t:sort(name):head(25)
      assert.same(sorted:select("id"):to_lua(), t:top(25, name):select("id"):to_lua())
    end
  end)

  it("takes names one by one, with or without options", function()
    local t = tracelua.table { { g = 1, v = 1 }, { g = 1, v = 3 }, { g = 2, v = 2 } }
    assert.same({ { g = 2, v = 2 } }, t:top(1, "-g", "v"):to_lua())
    assert.same({ { g = 1, v = 3 }, { g = 2, v = 2 } }, t:top(1, "-v", { by = "g" }):to_lua())
    assert.equal(1, #t:top(1, "v", {}))
  end)

  it("says what is wrong with a call", function()
    local t = tracelua.table { { dur = 1 } }
    assert.error_matches(function() t:top(-1, "dur") end, "cannot be negative")
    assert.error_matches(function() t:top(1) end, "top needs columns")
    assert.error_matches(function() t:top("dur") end, "number of rows must be an integer")
    assert.error_matches(function() t:top(1, "dru") end, "did you mean 'dur'")
    assert.error_matches(function() t:top(1, "dur", { per = "dur" }) end, "no option 'per'")
  end)
end)

describe("asof with on", function()
  it("matches as it would if that column were ts", function()
    check(function(c)
      local options = { by = c.by, direction = pick { "backward", "forward" }, tolerance = 9 }
      local expected = c.t:derive("ts", c.t:col("w")):asof(c.u:derive("ts", c.u:col("w")), options)
      options.on = "w"
      return c.t:asof(c.u, options):select("id", "other_id"),
        expected:select("id", "other_id"):to_lua()
    end)
  end)
end)
