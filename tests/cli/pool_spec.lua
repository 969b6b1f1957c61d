-- The workers among which summary and report share out their metrics.

require "tracelua"
local batch = require "tracelua.base.batch"
local spool = require "tracelua.base.spool"

describe("a pool of workers", function()
  local function answers(items, jobs, work)
    local taken = {}
    batch.pool(items, jobs, work, function(item, value, failure)
      assert.is_nil(taken[item])
      taken[item] = value or failure.message
    end, "items")
    return taken
  end

  it("has a worker go on from one item to the next", function()
    local done = 0
    assert.same({ a = 1, b = 2, c = 3 }, answers({ "a", "b", "c" }, 1, function()
      done = done + 1
      return done
    end))
    assert.equal(0, done)
  end)

  it("brings back long strings and spools whole", function()
    local taken = answers({ 1, 2, 3, 4 }, 2, function(item)
      local text = spool.new()
      text:write(("<" .. item):rep(50000))
      local first, second = ("\0\"" .. item):rep(90000), ("]]" .. item):rep(40000)
      return { text = text, first = first, second = second }
    end)
    for item = 1, 4 do
      assert.is_true(taken[item].text:read(100000) == ("<" .. item):rep(50000))
      assert.is_true(taken[item].first == ("\0\"" .. item):rep(90000))
      assert.is_true(taken[item].second == ("]]" .. item):rep(40000))
    end
  end)

  it("loses only the item on which a worker dies", function()
    local taken = answers({ 1, 2, 3, 4, 5 }, 2, function(item)
      if item == 2 or item == 3 then os.execute("kill -KILL $PPID") end
      return item * 10
    end)
    local killed = "its process was ended: Killed"
    assert.same({ 10, killed, killed, 40, 50 }, taken)
  end)
end)
