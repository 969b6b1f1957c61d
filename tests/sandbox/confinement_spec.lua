local cli = require "tests.support.cli"
local scripts = require "tests.support.scripts"

describe("the sandbox", function()
  for what, source in pairs {
    ["files (io)"] = 'return io.open("note.txt"):read("a")',
    ["(os)"] = 'return os.getenv("PATH")',
    ["(lfs)"] = "return lfs.currentdir()",
    ["debug"] = "return debug.getregistry()",
    ["package"] = "return package.loadlib",
    ["coroutines"] = "return coroutine.wrap(print)",
    ["allow load;"] = 'return load("return 1")()',
    ["loadfile"] = 'return loadfile("probe.lua")',
    ["dofile"] = 'return dofile("probe.lua")',
    ["collectgarbage"] = 'return collectgarbage("stop")',
    ["string.dump"] = "return string.dump(function() end)",
    ["bytecode"] = 'return (""):dump()',
    ["tracelua.load"] = 'return tracelua.load("note.txt")',
    ["__gc"] = "setmetatable({}, { __gc = false })",
    ["module 'io'"] = 'return require "io"',
    ["module 'lfs'"] = 'return require "lfs"',
    ["module 'tracelua.core'"] = 'return require "tracelua.core"',
    ["module 'probe'"] = 'return require "probe"',
    ["path '../probe'"] = 'return require "../probe"',
  } do
    it("refuses " .. what .. ", and says how to allow it", function()
      local message = scripts.error_of(source)
      assert.matches("^probe%.lua:1: .*%-%-trust", message)
      cli.assert_says(what, message)
    end)
  end

  it("offers exactly these globals", function()
    local source = "local all = {} for name in pairs(_G) do all[#all + 1] = name end return all"
    assert.equal(
      "_G _VERSION assert error getmetatable ipairs math metric next pairs params pcall plot print "
        .. "rawequal rawget rawlen rawset require select setmetatable string table tonumber "
        .. "tostring trace tracelua type utf8 xpcall",
      table.concat(scripts.run(source).result, " ")
    )
  end)

  it("hides the metatables of strings and of native values", function()
    local source = [[
      local seen = {}
      for i, value in ipairs { "", trace, trace.sched, trace.sched[1], trace.sched:col("ts") } do
        seen[i] = type(getmetatable(value)) == "table"
      end
      return seen]]
    assert.same({ false, false, false, false, false }, scripts.run(source).result)
  end)

  it("keeps native values whole, and alive for as long as an iterator or row is", function()
    for _, change in ipairs { "trace.dur = 1", "trace.sched.head = 1", "trace.sched[1].ts = 1" } do
      cli.assert_says("cannot be changed", scripts.error_of(change))
    end
    cli.assert_says("'__gc'", scripts.error_of("trace.sched:__gc()"))
    cli.assert_says("method of a table", scripts.error_of("trace.sched.head(trace, 1)"))
    local code = [[
      local function loaded() return tracelua.load(%q).sched end
      local step, row = loaded():each("utid"), loaded()[2]
      collectgarbage() collectgarbage()
      return { step(), step(), row.ts == trace.sched[2].ts }]]
    assert.same({ 1, 2, true }, cli.eval(code:format(scripts.TINY), scripts.TINY))
  end)

  it("runs no finalizer that is slipped into a metatable afterwards", function()
    local source = [[
      local metatable = {}
      setmetatable({}, metatable)
      metatable.__gc = function() print("finalized") end
      for _ = 1, 1e5 do local _ = {} end]]
    assert.equal("", select(2, scripts.run(source)).err)
  end)

  it("never runs bytecode, even with --trust", function()
    local dir = cli.folder { ["a.lua"] = string.dump(load("return 1")) }
    local ran = cli.run { "--trust", "a.lua", scripts.TINY, dir = dir }
    assert.equal(4, ran.status)
    cli.assert_says("bytecode", ran.err)
    cli.assert_says("binary chunk", cli.run({ "-e", "\27Lua", scripts.TINY }).err)
  end)

  it("confines a metric's header in describe and config too", function()
    local dir = cli.folder { ["a.lua"] = 'io.open("made", "w")\n' .. scripts.metric("") }
    assert.equal(4, cli.run({ "describe", "a.lua", dir = dir }).status)
    assert.equal(4, cli.run({ "config", "a.lua", dir = dir }).status)
    assert.same({ "a.lua" }, cli.names(dir))
  end)

  it("lets tracelua.run name no file", function()
    cli.assert_says("no metric 'probe.lua'", scripts.error_of('tracelua.run("probe.lua", trace)'))
  end)

  it("holds a file that -e runs", function()
    local dir = cli.folder { ["a.lua"] = "return io.stdout ~= nil" }
    local code = 'tracelua.run("a.lua", trace)'
    cli.assert_says("--trust", cli.json({ "-e", code, scripts.TINY, dir = dir, status = 4 }).error)
    assert.is_true(cli.json({ "--trust", "-e", code, scripts.TINY, dir = dir }).result)
  end)

  it("survives a script that tampers with its own verdict", function()
    local source = 'local _, e = pcall(tracelua.missing, "psi") e.missing = { 7 } error(e)'
    assert.equal("psi was not recorded", scripts.run(source, { status = 5 }).error)
  end)

  it("is lifted by --trust, and for -e", function()
    assert.equal("secret", scripts.run('return io.lines("note.txt")()', { "--trust" }).result)
    assert.equal(3, cli.eval('load("return math.abs(-3)")()', scripts.TINY))
  end)

  it("loads none of the program's own Lua from the working folder or LUA_PATH", function()
    local planted = 'io.open("ran", "w") return {}'
    local dir = cli.folder {
      ["lfs.lua"] = planted,
      ["tracelua.lua"] = planted,
      ["tracelua/cli/init.lua"] = planted,
      ["tracelua/guest.lua"] = planted,
    }
    local env = { LUA_PATH = "./?.lua", LUA_INIT = planted }
    assert.equal(2, cli.json({ "-e", "#trace.sched", scripts.TINY, dir = dir, env = env }).result)
    assert.same({ "lfs.lua", "tracelua", "tracelua.lua" }, cli.names(dir))
  end)
end)

describe("a result", function()
  for says, source in pairs {
    ["contains itself (at 'again')"] = "local t = {} t.again = { t } return t",
    ["nested too deeply"] = "local t = {} for _ = 1, 1e5 do t = { t } end return t",
    ["holds a function"] = "return { f = print }",
    ["has a table as a key"] = "return { [{}] = 1 }",
    ["larger than 1024 MiB"] = [[
      local t = ("x"):rep(40)
      t = { t, ("y"):rep(1 << 20) }
      for _ = 1, 40 do t = { t, t } end
      return t]],
  } do
    it("is refused if it " .. says, function() cli.assert_says(says, scripts.error_of(source)) end)
  end

  it("is read without its metamethods", function()
    local source = "local trap = {__index = error, __pairs = error, __len = error}\n"
      .. "return setmetatable({ n = 1 }, trap)"
    assert.same({ n = 1 }, scripts.run(source).result)
  end)

  it("may hold one table twice", function()
    assert.same({ { 1 }, { 1 } }, scripts.run("local t = { 1 } return { t, t }").result)
  end)
end)
