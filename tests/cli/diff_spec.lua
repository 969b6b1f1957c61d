-- traceLua diff.

local cli = require "tests.support.cli"

local function script(folder, periods)
  local lines = {}
  for i, name in ipairs { "parse", "draw", "save", "sync" } do
    if periods[name] then
      lines[#lines + 1] = ("app 1 %d.0: %d cycles:\n\t%d0 %s (%s/app)\n\t90 main (%s/app)\n\n")
        :format(i, periods[name], i, name, folder, folder)
    end
  end
  return table.concat(lines)
end

local dir = cli.folder {
  old = script("/v1", { parse = 100, draw = 700, save = 200 }),
  new = script("/v2", { parse = 400, draw = 200, sync = 50 }),
  other = "main;parse 5\n",
  ["notes.txt"] = "no trace\n",
}

local function run(...) return cli.run { dir = dir, "diff", ... } end
local function result(...) return cli.json({ dir = dir, "diff", ... }).result end

local function periods(measures)
  local list = {}
  for _, row in ipairs(measures) do
    local name = row.name:match("^by_symbol%[cycles,(%a+),app%]%.period$")
    list[#list + 1] = name and { name, row.base or false, row.head or false, row.delta or false }
  end
  return list
end

describe("diff", function()
  local PERIODS = {
    { "draw", 700, 200, -500 }, { "parse", 100, 400, 300 }, { "save", 200, false, false },
    { "sync", false, 50, false }, { "main", 0, 0, 0 },
  }

  it("lines up two builds in two folders, the largest change first", function()
    assert.same(PERIODS, periods(result("hotspots", "old", "new").measures))
  end)

  it("sees the rows that top would cut", function()
    assert.same(PERIODS, periods(result("hotspots", "-p", "top=1", "old", "new").measures))
  end)

  it("takes a saved run for a side, and a trace from a pipe", function()
    cli.run { dir = dir, "hotspots", "old", "-f", "json", "-o", "old.json" }
    local piped = cli.json {
      dir = dir, stdin = cli.read(dir .. "/new"), "diff", "hotspots", "old.json", "-",
    }
    assert.same(PERIODS, periods(piped.result.measures))
    cli.assert_says("the parameter 'by'", run("hotspots", "-p", "by=dso", "old.json", "new").err)
  end)

  it("takes any script, and the same trace twice", function()
    local row = result("-e", "#trace.sample", "old", "old").measures[1]
    assert.same({ "value", 3, 3, 0 }, { row.name, row.base, row.head, row.delta })
  end)

  it("says which side lost data", function()
    cli.write(dir .. "/cut", cli.read(dir .. "/new") .. "garbage\n")
    local found = result("hotspots", "old", "cut")
    assert.same({ "complete", "damaged" }, { found.base_quality, found.head_quality })
    cli.assert_says("head: ", found.warnings[1])
  end)

  it("has the exit status of a side that fails", function()
    assert.same({ 3, 5, 2, 2, 5 }, {
      run("hotspots", "old", "notes.txt").status, run("cpu", "old", "new").status,
      run("hotspots", "old").status, run("hotspots", "old", ".").status,
      run("-e", "'text'", "old", "new").status,
    })
  end)
end)

describe("diff flamegraph", function()
  it("has every stack of either side", function()
    assert.equal("main;draw 700 200\nmain;parse 100 400\nmain;save 200 0\nmain;sync 0 50\n",
      run("flamegraph", "-p", "root=none", "-f", "folded", "old", "new").out)
  end)

  it("draws what grew in red and what shrank in blue, as wide as both sides", function()
    local page = run("flamegraph", "-f", "html", "old", "new").out
    local function frame(name)
      local pattern = 'width="([%d.]+)%%"[^>]*hue:(%d+);%-%-saturation:(%d+)%%[^>]*><title>' .. name
      local width, hue, saturation = page:match(pattern)
      return { math.floor(width * 16.5 + 0.5), tonumber(hue), tonumber(saturation) }
    end
    assert.same({ { 200, 215, 100 }, { 50, 0, 100 }, { 500, 0, 77 } },
      { frame("save"), frame("sync"), frame("parse") })
    local text = run("flamegraph", "old", "new").out
    cli.assert_says("all 1000 → 650", text)
    cli.assert_says("draw -500", text)
  end)

  it("does not subtract one event from another", function()
    local refused = run("flamegraph", "old", "other")
    assert.equal(5, refused.status)
    cli.assert_says("cycles in base, and samples in head", refused.err)
  end)
end)
