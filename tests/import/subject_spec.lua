-- A subject is one file and a line in the list; scripts/make/toy.mk builds the program with one.

local cli = require "tests.support.cli"
local ftrace = require "tests.support.ftrace"

describe("a new subject", function()
  local dir = cli.folder {
    ["trace.txt"] = ftrace.line("child", 7, 0, 0, "toy_tick: ticks=3")
      .. ftrace.line("child", 7, 0, 500, "toy_tick: ticks=4")
      .. ftrace.line("child", 7, 0, 1000, "toy_tick: ticks=5"),
    ["ticks.lua"] = [[return metric { name = "ticks", version = "1.0.0", needs = { "toy" },
      run = function(trace) return { ticks = trace.toy:col("ticks"):sum() } end }]],
  }
  local function run(words, stdin)
    local line = cli.quote(cli.BUILD .. "/toy/traceLua") .. " " .. words
    local ran = cli.shell(line, { dir = dir, stdin = stdin })
    assert.equal(0, ran.status, ran.err)
    return ran
  end

  it("has its table built only when a script reads it", function()
    assert.not_matches("toy was built", run("-e '#trace.thread' trace.txt").err)
    local ran = run("-f json ticks.lua trace.txt")
    assert.matches("toy was built", ran.err)
    assert.matches('"ticks":12', ran.out)
  end)

  it("has its table cut by a window", function()
    assert.matches('"ticks":4', run("-f json --from 100us --to 900us ticks.lua trace.txt").out)
  end)

  it("is in help()", function()
    local out = run("trace.txt", "help(trace.toy)\nhelp('toy')\n").out
    assert.matches("Each winding of the toy", out)
    assert.matches("How often it ticked", out)
  end)

  it("is in config", function()
    assert.matches('ftrace_events: "toys/toy_tick"', run("config ticks.lua").out, 1, true)
  end)
end)

describe("the subjects' declarations", function()
  it("name only tables and columns that exist, and give an event one handler", function()
    local ran = cli.shell(cli.quote(cli.BUILD .. "/toy/declarations"))
    assert.matches("^checked %d+ subjects\n$", ran.out)
  end)
end)
