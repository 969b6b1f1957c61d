local cli = require "tests.support.cli"
local packs = require "tests.support.packs"

describe("new", function()
  local author
  before_each(function() author = packs.machine() end)

  it("makes a pack that passes its specs and its lint, which knows the sandbox", function()
    author:run { "new", "deep/my-pack/" }
    author.dir = author.dir .. "/deep/my-pack"
    cli.assert_says("2 successes / 0 failures", author:run { "test" }.out)
    assert.equal(100000, author:result("my-pack/busiest").cpu_time)
    packs.sh(author.dir, "luacheck .")
    cli.write(author.dir .. "/lib/clock.lua", "return os.time()")
    cli.assert_says("undefined variable 'os'", cli.shell("luacheck --no-color .", author).out)
  end)

  it("points the editor at the annotations", function()
    author:run { "new", ".", "--name", "p" }
    local settings = require("dkjson").decode(cli.read(author.dir .. "/.luarc.json"))
    local path = ("%s/%s/tracelua.lua"):format(author.dir, settings["workspace.library"][1])
    assert.equal(author:run { "annotations" }.out, cli.read(path))
  end)

  it("overwrites nothing", function()
    cli.write(author.dir .. "/p/README.md", "ours")
    author:run { "new", "p" }
    assert.equal("ours", cli.read(author.dir .. "/p/README.md"))
    cli.write(author.dir .. "/q/pack.lua", "ours")
    cli.assert_says("q has a pack.lua already", author:refusal(2, "new", "q"))
    assert.same({ "pack.lua" }, cli.names(author.dir .. "/q"))
  end)

  it("refuses a name that no pack can have", function()
    cli.assert_says("'my pack' is not a pack's name", author:refusal(2, "new", "my pack"))
    cli.assert_says("'../x' is not", author:refusal(2, "new", "p", "--name", "../x"))
    assert.same({}, cli.names(author.dir))
  end)
end)

describe("test", function()
  local function test(status, files, ...)
    local ran = packs.machine():run { status = status, "test", packs.folder("p", 1, files), ... }
    return ran.out .. ran.err
  end

  local SPECS = {
    ["spec/a_spec.lua"] = 'it("holds", function() assert.equal(1, require "p.number") end)',
    ["spec/b_spec.lua"] = [[it("is wrong", function()
      assert.equal(2, require("tracelua").run("p/probe", tracelua.trace {})) end)]],
  }

  it("fails with a spec, and says where", function()
    local text = test(1, SPECS)
    cli.assert_says("1 success / 1 failure", text)
    cli.assert_says("spec/b_spec.lua:2", text)
  end)

  it("passes options on to busted", function()
    cli.assert_says("ok 1 - holds", test(0, SPECS, "--", "--filter", "holds", "-o", "TAP"))
  end)

  it("fails without specs, and with a broken metric that none covers", function()
    cli.assert_says("spec", test(1, {}))
    local files = { ["metrics/x.lua"] = "return metric {}", ["spec/a_spec.lua"] = "" }
    cli.assert_says("p/x is broken", test(1, files))
  end)

  it("runs metrics in the sandbox", function()
    local files = { ["lib/number.lua"] = "return os.time()" }
    files["spec/b_spec.lua"] = SPECS["spec/b_spec.lua"]
    cli.assert_says("the sandbox does not allow", test(1, files))
  end)

  it("says what is missing", function()
    local user = packs.machine()
    cli.assert_says("no pack.lua here or above", user:refusal(2, "test"))
    user.env.LUA_PATH_5_4 = "/no/such/?.lua"
    cli.assert_says("lua-busted", user:refusal(2, "test", packs.folder("p", 1)))
  end)
end)

describe("the example pack", function()
  local EXAMPLE = cli.ROOT .. "/examples/scheduling"

  it("passes its specs", function()
    cli.assert_says("5 successes / 0 failures", packs.machine():run { "test", EXAMPLE }.out)
  end)

  it("counts what a plain loop over the example trace does", function()
    local cpu_of, last_on, migrations, preemptions = {}, {}, 0, 0
    for run in require("tracelua").load(cli.TRACE).sched:sort("ts"):rows() do
      local last = last_on[run.cpu] or { utid = 0 }
      if last.utid ~= 0 and last.end_state:find("^R") then preemptions = preemptions + 1 end
      if run.utid ~= 0 and (cpu_of[run.utid] or run.cpu) ~= run.cpu then
        migrations = migrations + 1
      end
      cpu_of[run.utid], last_on[run.cpu] = run.cpu, run
    end
    assert.is_true(migrations > 0 and preemptions > 0)
    local user = packs.machine()
    user:pack("add", EXAMPLE)
    assert.equal(migrations, user:json("scheduling/migrations", cli.TRACE).result.migrations)
    assert.equal(preemptions, user:json("scheduling/preemptions", cli.TRACE).result.preemptions)
  end)
end)
