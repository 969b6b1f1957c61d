local cli = require "tests.support.cli"
local packs = require "tests.support.packs"
local patiently = require "tests.support.patiently"

local function statuses(user)
  local list = {}
  for i, row in ipairs(user:json("pack", "list").result) do
    list[i] = table.concat({ row.name, row.scope, row.status }, " ")
  end
  return list
end

describe("a pack's metric", function()
  local user
  before_each(function() user = packs.machine() end)

  it("goes by its own name while no other has it, and never hides a built-in", function()
    user:pack("add", packs.folder("a", 1, { ["metrics/cpu.lua"] = packs.metric("return 'mine'") }))
    assert.same({ 1, 1 }, { user:result("probe"), user:result("metrics/probe.lua") })
    assert.is_nil(user:json("cpu", packs.TRACE).pack)
    assert.equal("mine", user:result("a/cpu"))
    user:pack("add", packs.folder("b", 2))
    cli.assert_says("could be a/probe or b/probe", user:refusal(2, "probe", packs.TRACE))
    cli.assert_says("did you mean 'probe'", user:refusal(2, "b/prob", packs.TRACE))
  end)

  it("is listed, described and called, and its library is shared", function()
    user:pack("add", packs.folder("a", 20, { ["lib/deep/er.lua"] = "return 2" }))
    cli.assert_says("a/probe", user:run { "list" }.out)
    assert.equal("1.2.3", user:json("describe", "a/probe").result.version)
    cli.write(user.dir .. "/mine.lua",
      'return tracelua.run("a/probe", trace) + require "a.number" + require "a.deep.er"')
    assert.equal(42, user:result("mine.lua"))
  end)

  it("stays in the sandbox, as does its library under -e, until --trust", function()
    user:pack("add", packs.folder("a", "os.time() and 1"))
    cli.assert_says("a/lib/number.lua:1: the sandbox", user:refusal(4, "a/probe", packs.TRACE))
    cli.assert_says("the sandbox", user:refusal(4, "-e", "require 'a.number'", packs.TRACE))
    assert.equal(1, user:json("--trust", "a/probe", packs.TRACE).result)
  end)

  it("runs as a file too, from anywhere, with its library", function()
    local line = user:json(packs.folder("a", 5) .. "/metrics/probe.lua", packs.TRACE)
    assert.same({ 5, "a" }, { line.result, line.pack.name })
  end)

  it("names its pack in each result of many traces", function()
    user:pack("add", packs.folder("a", 1))
    local lines = cli.decode(user:run { "-f", "json", "a/probe", packs.TRACE, packs.TRACE }.out)
    assert.same({ "a", "1.0.0" }, { lines[1].pack.name, lines[2].pack.version })
  end)

  it("runs as an editor on Windows saves it", function()
    local function saved(text) return "\239\187\191" .. text:gsub("\n", "\r\n") .. "\r\n" end
    user:pack("add", packs.folder("a", 0, {
      ["pack.lua"] = saved(packs.manifest("a", "1.0.0")),
      ["lib/number.lua"] = saved("-- one\nreturn 1"),
      ["metrics/probe.lua"] = saved(packs.metric("return require 'a.number'")),
      ["metrics/probe.lua~"] = "old",
      ["metrics/._probe.lua"] = "\0",
    }))
    cli.write(user.dir .. "/tracelua.lock", saved(user:lock()))
    assert.equal(1, user:result("probe"))
  end)
end)

describe("packs of one name", function()
  it("are taken from here, the project, TRACELUA_PATH, then the user", function()
    local user, shelf = packs.machine(), cli.folder()
    user:pack("add", "--user", packs.folder("p", 4))
    assert.same({}, cli.names(user.dir))
    assert.equal(4, user:result("p/probe"))
    packs.sh(shelf, ("mv %s any-name"):format(packs.folder("p", 3)))
    user.env.TRACELUA_PATH = ":" .. shelf .. ":" .. packs.folder("q", 9)
    assert.same({ 3, 9 }, { user:result("p/probe"), user:result("q/probe") })
    user:pack("add", packs.folder("p", 2))
    assert.equal(2, user:result("p/probe"))
    assert.same({ "p project ok", "p path hidden", "q path ok", "p user hidden" }, statuses(user))
    user.dir = packs.sh(user.dir, ("mv %s work; echo $PWD/work/lib"):format(packs.folder("p", 1)))
    assert.equal(1, user:result("p/probe"))
  end)

  it("never stand in for a pinned one that is refused", function()
    local user = packs.machine()
    user:pack("add", "--user", packs.folder("p", 2))
    user:pack("add", packs.folder("p", 1))
    packs.sh(user.dir, "rm -r .tracelua")
    cli.assert_says("not installed", user:refusal(4, "p/probe", packs.TRACE))
    cli.write(user.dir .. "/tracelua.lock", "{")
    cli.assert_says("tracelua.lock: it is not JSON", user:refusal(2, "p/probe", packs.TRACE))
  end)

  it("do not replace each other unasked", function()
    local user, other = packs.machine(), packs.folder("p", 2)
    user:pack("add", packs.folder("p", 1))
    cli.assert_says("a pack 'p' already", user:refusal(2, "pack", "add", other))
    cli.assert_says("has no pack 'q'", user:refusal(2, "pack", "remove", "q"))
    user:pack("remove", "p")
    assert.same({ "tracelua.lock" }, cli.names(user.dir))
    user:pack("add", other)
    assert.equal(2, user:result("p/probe"))
  end)
end)

describe("requires", function()
  local function app(range)
    local manifest = packs.manifest("app", "1.0.0", ("requires = { base = %q }"):format(range))
    return packs.folder("app", "require 'base.number' + 1", { ["pack.lua"] = manifest })
  end

  it("holds through add, update and remove", function()
    local user, base, needy = packs.machine(), packs.folder("base", 1), app("1.0")
    cli.assert_says("requires base 1.0, which is missing", user:refusal(4, "pack", "add", needy))
    user:pack("add", needy, base)
    cli.assert_says("app requires it", user:refusal(4, "pack", "remove", "base"))
    cli.write(base .. "/pack.lua", packs.manifest("base", "2.0.0"))
    cli.assert_says("app requires base 1.0, not 2.0.0", user:refusal(4, "pack", "update"))
    assert.equal(2, user:result("app/probe"))
    user:pack("remove", "base", "app")
    assert.same({}, statuses(user))
  end)

  it("is checked of a pack that was never added", function()
    local user = packs.machine()
    user.env.TRACELUA_PATH = app(">= 1.1") .. ":" .. packs.folder("base", 1)
    cli.assert_says("requires base >= 1.1, not 1.0.0", user:refusal(4, "app/probe", packs.TRACE))
  end)

  it("compares numbers, not text", function()
    local satisfies = require("tracelua") and require("tracelua.packs.versions").satisfies
    for wanted, verdict in pairs {
      ["*"] = true, ["1"] = true, ["1.9"] = true, ["1.10.2"] = true, [">= 0.11"] = true,
      ["1.10.3"] = false, ["1.11"] = false, ["0.9"] = false, [">=2"] = false,
    } do
      assert.equal(verdict, satisfies("1.10.2-rc1", wanted), wanted)
    end
  end)
end)

describe("one broken pack", function()
  it("stops neither list nor another pack", function()
    local user, gone = packs.machine(), packs.folder("gone", 1)
    local good = packs.folder("good", 1, { ["metrics/typo.lua"] = "return metric {" })
    user:pack("add", good, gone, packs.folder("edited", 1), packs.folder("mangled", 1))
    cli.write(user:copy("edited") .. "/lib/number.lua", "return 2")
    local mangled = user:lock():gsub('("mangled":{%s*)"version"', '%1"v"')
    cli.write(user.dir .. "/tracelua.lock", mangled)
    user.env.TRACELUA_PATH = packs.folder("x", 1, { ["pack.lua"] = "return {" }) .. ":/no/such"

    local listed = user:run { "list" }
    cli.assert_says("good/probe", listed.out)
    for _, part in ipairs { "good/typo", "edited", "mangled", "pack.lua:1:", "/no/such" } do
      cli.assert_says(part, listed.err)
    end
    assert.same({ "edited project refused", "gone project ok", "good project ok",
      "mangled project refused" }, { table.unpack(statuses(user), 1, 4) })

    packs.sh(good, "echo return 7 >lib/number.lua; rm -r " .. gone)
    cli.assert_says("cannot update gone", user:refusal(4, "pack", "update"))
    assert.same({ 7, 1 }, { user:result("good/probe"), user:result("gone/probe") })
    user:pack("remove", "mangled")
  end)

  it("does not end list even with a loop that cannot be stopped", function()
    local user, head = packs.machine(), "local _ = ('a'):rep(99):find(('a?'):rep(99) .. 'b')"
    user:pack("add", packs.folder("p", 1, { ["metrics/endless.lua"] = packs.metric("", head) }))
    patiently(300, function(limit)
      local listed = user:run { "list", "--timeout", limit }
      cli.assert_says("p/endless is broken: the time limit", listed.err)
      cli.assert_says("p/probe", listed.out)
    end)
  end)
end)
