-- A C program under the real `perf record`, with `perf report` as the judge.

local cli = require "tests.support.cli"

-- The rows of `perf report`, the most sampled first.
local function reported(dir, keys)
  local ran = cli.shell("perf report -i perf.data --stdio -g none -n -t '|' --children --sort "
    .. keys, { dir = dir, env = { HOME = dir, DEBUGINFOD_URLS = "" } })
  assert(ran.status == 0, ran.err)
  local rows = {}
  for total, self, samples, name in ran.out:gmatch("\n *([%d.]+)%% *| *([%d.]+)%% *| *(%d+) *|([^|\n]*)") do
    rows[#rows + 1] = {
      name = name:match("^(.-)%s*$"):gsub("^%[.%] ", ""), total = total / 100, self = self / 100,
      samples = tonumber(samples),
    }
  end
  table.sort(rows, function(a, b) return a.samples > b.samples end)
  return rows
end

local function assert_agree(expected, found)
  assert(found, "hotspots has no " .. expected.name)
  assert.equal(expected.samples, found.samples, expected.name)
  assert.near(expected.self, found.self, 0.00006, expected.name)
  assert.near(expected.total, found.total, 0.00006, expected.name)
end

describe("hotspots, on what perf record just wrote,", function()
  local dir = cli.folder()
  local trial = cli.shell("perf record -q -N -e cpu-clock -o trial.data true", { dir = dir })
  if trial.status ~= 0 then
    return pending("is skipped, as perf cannot record here: " .. trial.err:match("[^\n]*"))
  end

  local function ranking(by, key)
    local path, named = dir .. "/perf.data", {}
    local rows = cli.json({ "-p", "top=0", "-p", "by=" .. by, "hotspots", path }).result["by_" .. by]
    for _, row in ipairs(rows) do named[key(row)] = row end
    return rows, named
  end

  setup(function()
    local ran = cli.shell(cli.quote(cli.ROOT .. "/scripts/bench/make-perf") .. " perf.data 1M",
      { dir = dir })
    assert(ran.status == 0, ran.err)
  end)

  it("names the same top symbols and shares as perf report", function()
    local expected, compared = reported(dir, "symbol"), 0
    local rows, named = ranking("symbol", function(row) return row.symbol end)
    for i = 1, 20 do
      assert.equal(expected[i].samples, rows[i].samples)
      -- perf has further sources for the names of other files.
      if expected[i].name:find("^step_") then
        assert_agree(expected[i], named[expected[i].name])
        compared = compared + 1
      end
    end
    assert.is_true(compared >= 10)
  end)

  it("gives each file the same shares", function()
    local _, named = ranking("dso", function(row) return (row.dso or ""):match("[^/]*$") end)
    local expected = reported(dir, "dso")
    assert.equal("perf.data.program", expected[1].name)
    for _, row in ipairs(expected) do
      if row.name:find("^perf") or row.name:find("^libc") then assert_agree(row, named[row.name]) end
    end
  end)
end)
