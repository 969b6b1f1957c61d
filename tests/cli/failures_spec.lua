-- An exit status comes from the type of an error, and never from its wording.

local cli = require "tests.support.cli"
local tracelua = require "tracelua"
local fail = require "tracelua.base.fail"

local function changed_trace()
  local bytes = cli.read(cli.TRACE)
  local path = cli.write(cli.folder() .. "/trace", bytes)
  local trace = tracelua.load(path)
  cli.write(path, bytes .. "x")
  return trace
end

local function count_events(trace) return #trace.ftrace_event end

describe("fail.try", function()
  it("gives a trace that can no longer be read the status of an unusable one", function()
    local ran, caught = fail.try(count_events, changed_trace())
    assert.is_false(ran)
    assert.is_true(fail.is_native(caught))
    assert.same({ 3, "the file changed while it was being read" }, { fail.explain(caught) })
  end)

  it("does not take the same words, or misuse, for such a failure", function()
    local _, imitation = fail.try(error, "tracelua/analysis.lua:1: the file changed", 0)
    local _, misuse = fail.try(function() return tracelua.load(cli.TRACE).sched:col("absent") end)
    for _, caught in ipairs { imitation, misuse } do
      assert.is_false(fail.is_native(caught))
      assert.equal(4, (fail.explain(caught)))
    end
  end)

  it("returns what its function does, and leaves later errors as strings", function()
    assert.same({ true, 1, 2 }, { fail.try(table.unpack, { 1, 2 }) })
    assert.is_string(select(2, pcall(count_events, changed_trace())))
  end)
end)
