local cli = require "tests.support.cli"
local perf = require "tests.support.perf"
local profile = require "tests.support.profile"

local function folded(...)
  local ran = cli.run { "-f", "folded", table.unpack(profile.arguments("flamegraph", ...)) }
  assert.equal(0, ran.status, ran.err)
  return ran.out, ran.err
end

describe("flamegraph", function()
  it("folds the stacks of the most sampled event, root first, by name", function()
    local out, err = folded()
    assert.equal("io:pool;app+0x10 10\nio:pool;copy 10\nui;main;parse;copy 30\n"
      .. "ui;main;parse;parse;parse 50\n", out)
    cli.assert_says("this is cycles alone", err)
  end)

  it("takes another event, root or filter", function()
    assert.equal("main;copy 7\n", (folded("event=faults", "root=none")))
    assert.equal("ui;app+0x10 10\nui;copy 10\n", (folded("tid=6", "root=process")))
    assert.equal("io:pool;[app] 10\n", (folded("dso=app", "offsets=false")))
  end)

  it("keeps a name with control characters on its line", function()
    local path = perf.save((perf.writer():comm { name = "a\n\27[0mb" }:sample { ip = 1 }:file()))
    local ran = cli.run { "-f", "folded", "flamegraph", path }
    assert.matches("^a%C*b;0x1 1\n$", ran.out)
    cli.assert_says("record with -g", ran.err)
  end)

  it("is what -f folded needs", function()
    local ran = cli.run { "-f", "folded", "hotspots", profile.PATH }
    assert.same({ 2, "" }, { ran.status, ran.out })
    cli.assert_says("needs a flame plot", ran.err)
  end)
end)
