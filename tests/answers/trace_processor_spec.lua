-- Compares whole tables with answers that traceLua did not produce. README.md gives their origin.

local cli = require "tests.support.cli"
local json = require "dkjson"
local rows = require "tests.support.comparable_rows"
local tracelua = require "tracelua"

local TRACES = {
  example = "examples/trace.pb",
  overrun = "tests/traces/overrun.pftrace",
  syscalls = "tests/traces/syscalls.pftrace",
  power = "tests/traces/power.pftrace",
  ["lost-events"] = "tests/traces/lost-events.pftrace",
  ["ring-wrapped"] = "tests/traces/ring-wrapped.pftrace",
  ["two-switches"] = "tests/traces/two-switches.pftrace",
}

local function answers_for(name)
  local path = ("%s/tests/answers/%s.jsonl.xz"):format(cli.ROOT, name)
  local unpacked = cli.shell("xz -dc " .. cli.quote(path))
  local answers = {}
  for line in unpacked.out:gmatch("[^\n]+") do answers[#answers + 1] = json.decode(line) end
  assert(#answers > 0, unpacked.err)
  return answers
end

for name, path in pairs(TRACES) do
  describe(path, function()
    local globals = { tracelua = tracelua }

    lazy_setup(function() globals.trace = assert(tracelua.load(path)) end)

    for _, answer in ipairs(answers_for(name)) do
      it("has trace_processor's rows for " .. answer.name, function()
        local result = assert(load(answer.query, answer.name, "t", globals))()
        rows.assert_same_set(
          rows.of_lists(answer.rows, #answer.columns),
          rows.of_table(result, answer.columns)
        )
      end)
    end
  end)
end
