-- A built-in metric has no privileges: a team can copy one into a pack and change it there.

local cli = require "tests.support.cli"
local packs = require "tests.support.packs"

local TRACES = {
  "examples/android.pb", "examples/trace.pb", "examples/profile/perf.data",
  "tests/traces/power.pftrace", "tests/traces/syscalls.pftrace",
}

-- The result or the error of each metric whose name starts with the prefix, by its own name.
local RUN_ALL = [[
  local PARAMS = {
    critical_path = { thread = "*" }, deadlines = { slice = "*", budget = "1ms" },
    periodic = { thread = "*", period = "1ms" }, summary = { findings = false },
  }
  local outcomes = {}
  for name in params.names:gmatch("%S+") do
    local ran, result = pcall(tracelua.run, (params.prefix or "") .. name, trace, PARAMS[name])
    outcomes[name] = { ran = ran, result = ran and result or nil }
  end
  return outcomes
]]

it("each built-in metric gives the same result when it is copied into a pack #slow", function()
  local files = { ["pack.lua"] = packs.manifest("copy", "1.0.0"), ["all.lua"] = RUN_ALL }
  local names = {}
  for i, file in ipairs(cli.names("lua/metrics")) do
    files["metrics/" .. file] = cli.read("lua/metrics/" .. file)
    names[i] = file:gsub("%.lua$", "")
  end
  local machine = packs.machine(cli.folder(files))
  local chosen = "names=" .. table.concat(names, " ")

  local answered, count = {}, 0
  for _, trace in ipairs(TRACES) do
    local path = cli.ROOT .. "/" .. trace
    local expected = machine:json("all.lua", "-p", chosen, path).result
    assert.same(expected, machine:json("all.lua", "-p", chosen, "-p", "prefix=copy/", path).result)
    for name, outcome in pairs(expected) do
      if outcome.ran and not answered[name] then answered[name], count = true, count + 1 end
    end
  end
  assert.is_true(count >= 21, "only " .. count .. " metrics had an answer to compare")
end)
