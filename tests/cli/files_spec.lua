local background = require "tests.support.background"
local cli = require "tests.support.cli"
local scripts = require "tests.support.scripts"

local TRACE = cli.read(scripts.TINY)
local TEXT = "app-7 (7) [000] ...1 10.000000: tracing_mark_write: B|7|frame\n"

local function folder()
  return cli.folder { ["a.pb"] = TRACE, ["b.pb"] = TRACE, ["m.lua"] = "return 1", old = "old" }
end

-- After `setup`, the command must refuse to write `kept`, and leave the folder as it was.
local function assert_refused(setup, command, kept, reason)
  local dir = folder()
  assert.equal(0, cli.shell(setup, { dir = dir }).status)
  local before, listed = cli.read(dir .. "/" .. kept), cli.names(dir)
  local ran = cli.shell("traceLua " .. command, { dir = dir })
  assert.equal(2, ran.status, ran.err)
  cli.assert_says(reason, ran.err)
  assert.equal(before, cli.read(dir .. "/" .. kept))
  assert.same(listed, cli.names(dir))
end

describe("no output replaces", function()
  for _, command in ipairs {
    "cpu -o *.pb", "cpu --junit *.pb", "bundle cpu -o a.pb", "report b.pb -o a.pb",
    "rollup cpu b.pb -o a.pb", "list -o a.pb", "config cpu -o a.pb", "annotations -o a.pb",
    "cpu -o a.pb - < a.pb",
  } do
    it("a trace, in " .. command, function() assert_refused(":", command, "a.pb", "is a trace") end)
  end

  for what, setup in pairs {
    ["behind a symlink"] = "ln -s a.pb out",
    ["behind a hard link"] = "ln a.pb out",
    ["compressed twice"] = "gzip -c a.pb | gzip > out",
    ["of text, without a header"] = "printf %s " .. cli.quote(TEXT) .. " > out",
    ["in a layout that is not read"] = [[printf 'cpus=2\nsh-7 0.... 12us : what\n' > out]],
    ["that is too short to load"] = [[printf 'PERFILE2\150\0\0\0' > out]],
  } do
    it("a trace " .. what, function()
      assert_refused(setup, "cpu -o out b.pb", "out", "is a trace")
    end)
  end

  it("an archive that may hold a trace", function()
    assert_refused([[printf '\3757zXZ\0\0' > out]], "cpu -o out b.pb", "out", "a trace")
  end)

  it("a Lua file, or the script under any name", function()
    assert_refused(":", "cpu -o m.lua a.pb", "m.lua", "a Lua file")
    assert_refused("ln -s m.lua out", "cpu -o out a.pb", "m.lua", "a Lua file")
    assert_refused("mv m.lua m", "./m --junit m a.pb", "m", "the script")
    assert_refused("mv m.lua m", "rollup ./m -o m a.pb", "m", "")
    assert_refused("traceLua bundle cpu -o b", "--bundle b -o b a.pb", "b", "the bundle")
  end)

  it("another output, even one that does not exist yet", function()
    assert_refused(":", "cpu -o old --junit ./old a.pb", "old", "another output")
    assert_refused("ln -s new link", "cpu -o new --junit link a.pb", "old", "another output")
    assert_refused(":", "cpu --junit old a.pb >> old", "old", "another output")
  end)

  it("a read-only file", function()
    assert_refused("chmod a-w old", "cpu -o old a.pb", "old", "read-only")
  end)
end)

describe("an old file", function()
  it("is replaced if it is an earlier output, compressed or not", function()
    local ran = cli.shell([[set -e
      for f in r.json r.csv r.html r.md r.txt; do
        traceLua -e '{ a = "first" }' -o $f a.pb; traceLua -e '{ a = "second" }' -o $f a.pb
        grep -q second $f
      done
      gzip r.json; traceLua cpu -o r.json.gz a.pb
      printf '\nnotes\n' > notes; traceLua cpu -o notes a.pb
      traceLua annotations -o types.lua; traceLua annotations -o types.lua
      traceLua cpu -o /dev/null --junit /dev/null a.pb]], { dir = folder() })
    assert.equal(0, ran.status, ran.err)
  end)

  it("stays if the run is inconclusive and has no result", function()
    local dir = folder()
    assert.equal(5, cli.run { "jank", "-f", "json", "-o", "old", "a.pb", dir = dir }.status)
    assert.equal("old", cli.read(dir .. "/old"))
  end)

  for _, signal in ipairs { "QUIT", "USR1", "XCPU", "RTMIN" } do
    it("stays, and nothing beside it, after SIG" .. signal, function()
      local dir = cli.folder { ["out/old"] = "old" }
      local line = cli.line { "-e", "while true do end", "-o", "out/old", scripts.TINY }
      -- Specs that run as a background job inherit an ignored SIGQUIT.
      local process = background.start("run", dir, "env --default-signal prlimit --core=0 " .. line)
      finally(background.kill_all)
      background.await("a draft", function() return cli.names(dir .. "/out")[2] end)
      assert.is_true(process:kill(signal) > 128)
      assert.same({ "old" }, cli.names(dir .. "/out"))
      assert.equal("old", cli.read(dir .. "/out/old"))
    end)
  end
end)
