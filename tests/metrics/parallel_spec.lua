-- On a large trace, summary and report run their metrics in several processes.

local cli = require "tests.support.cli"

describe("metrics that run in parallel #slow", function()
  local path = cli.folder() .. "/long.pb"
  lazy_setup(function()
    local make = ("%s/scripts/bench/make-replay %s 25 %s"):format(cli.ROOT, cli.TRACE, path)
    assert.equal(0, cli.shell(make).status)
  end)

  local function output(threads, words)
    local line = ("%s %s %s"):format(cli.PROGRAM, words, path)
    local ran = cli.shell(("TRACELUA_THREADS=%d %s"):format(threads, line))
    assert.equal(0, ran.status, ran.err)
    return ran.out .. ran.err
  end

  it("give summary the findings and warnings that they give in turn", function()
    local trace = require("tracelua").load(path, { wanted = { "sched", "thread_state", "slice" } })
    assert.is_true(require("tracelua.core").footprint(trace) > 16 << 20)
    local in_turn = output(1, "summary")
    cli.assert_says("latency: ", in_turn)
    assert.equal(in_turn, output(3, "summary"))
  end)

  it("give the same report, and the same timeline in it", function()
    local in_turn = output(1, "report -f html")
    cli.assert_says('"layers":{"sched":', in_turn)
    assert.is_true(in_turn == output(3, "report -f html"))
  end)
end)
