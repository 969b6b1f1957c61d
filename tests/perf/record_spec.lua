-- A C program under the real `perf record`, with `perf report` as the judge.

local cli = require "tests.support.cli"

local SOURCE = cli.ROOT .. "/scripts/bench/perf-workload.c"
local ROW = "\n *([%d.]+)%% *| *([%d.]+)%% *| *(%d+) *|([^|\n]*)"
local PRINTED = 0.00006 -- perf prints hundredths of a percent

local dir = cli.folder()

local function shell(line)
  return cli.shell(line, { dir = dir, env = { HOME = dir, DEBUGINFOD_URLS = "", LC_ALL = "C" } })
end

-- The rows of `perf report`, the greatest self share first.
local function reported(key)
  local ran, rows = shell("perf report -i perf.data --stdio -g none -n -t '|' --sort " .. key), {}
  assert(ran.status == 0, ran.err)
  for total, self, samples, name in ran.out:gmatch(ROW) do
    rows[#rows + 1] = {
      name = name:match("^(.-)%s*$"):gsub("^%[.%] ", ""), total = total / 100, self = self / 100,
      samples = tonumber(samples),
    }
  end
  table.sort(rows, function(a, b) return a.self > b.self end)
  return rows
end

-- The rows of `hotspots`, and the same by name, without any folder.
local function ranking(by)
  local line = cli.json { "-p", "top=0", "-p", "by=" .. by, "hotspots", "perf.data", dir = dir }
  local rows, named = line.result["by_" .. by], {}
  for _, row in ipairs(rows) do named[(row[by] or ""):match("[^/]*$")] = row end
  return rows, named
end

local function assert_agree(expected, found)
  assert(found, "hotspots has no " .. expected.name)
  assert.equal(expected.samples, found.samples, expected.name)
  assert.near(expected.self, found.self, PRINTED, expected.name)
  assert.near(expected.total, found.total, PRINTED, expected.name)
end

describe("hotspots, on what perf record just wrote,", function()
  local built = shell("cc -O1 -fno-omit-frame-pointer -pthread -o walk " .. cli.quote(SOURCE))
  assert(built.status == 0, built.err)
  local recorded = shell("perf record -o perf.data -e cpu-clock -F 10000 -g ./walk 40000")
  if recorded.status ~= 0 then
    return pending("is skipped, as perf may not record here: " .. recorded.err:gsub("%s+", " "))
  end

  it("names the same top symbols and shares as perf report", function()
    local expected, compared = reported("symbol"), 0
    local rows, named = ranking("symbol")
    for i = 1, 10 do
      -- What perf calls a place in a stripped library depends on the machine.
      if expected[i].name:find("^step_") then
        assert_agree(expected[i], named[expected[i].name])
        compared = compared + 1
      end
      assert.near(expected[i].self, rows[i].self, PRINTED)
    end
    assert.is_true(compared >= 5)
  end)

  it("gives each file the same shares", function()
    local expected, _, named = reported("dso"), ranking("dso")
    assert.equal("walk", expected[1].name)
    for _, row in ipairs(expected) do
      if not row.name:find("^%[") then assert_agree(row, named[row.name]) end
    end
  end)
end)
