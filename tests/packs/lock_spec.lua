local cli = require "tests.support.cli"
local packs = require "tests.support.packs"

-- What the first release wrote. Never change that folder: every later one must open it.
local function first_format()
  local user = packs.machine()
  packs.sh(user.dir, ("cp -R %s/tests/packs/format-1/. ."):format(cli.quote(cli.ROOT)))
  return user
end

describe("a lock in format 1", function()
  it("is restored, runs, and is written back as it was", function()
    local user = first_format()
    local stored = user:lock()
    user:pack("sync")
    assert.equal(100000 * 2 + 7, user:result("sample/Doubled"))
    user:pack("update", "sample")
    assert.equal(stored, user:lock())
  end)

  it("holds the hash that the manual's command gives", function()
    local user = first_format()
    local line = "find pack.lua metrics lib -name '*.lua' | LC_ALL=C sort | xargs sha256sum"
    local digest = packs.sh(user.dir .. "/source", line .. " | sha256sum"):match("^%x+")
    cli.assert_says(('"sha256":"%s"'):format(digest), user:lock())
  end)

  it("keeps the fields that a later release may add", function()
    local user = first_format()
    cli.write(user.dir .. "/tracelua.lock",
      (user:lock():gsub('"format":1', '%0,"top":"t"'):gsub('"version":"0.3.1"', '%0,"own":"o"')))
    user:pack("remove", "sample")
    cli.assert_says('"top":"t"', user:lock())
    cli.assert_says('"own":"o"', user:lock())
  end)

  it("is written back byte for byte, but for what changed", function()
    local user = first_format()
    local later = '"z":[1,null,9007199254740993,"caf\233 \\"\\\\\\u0001",true,0.5]'
    local text = user:lock():gsub("\n}\n$", ",\n  " .. later .. "\n}\n")
    cli.write(user.dir .. "/tracelua.lock", "\239\187\191" .. text:gsub("\n", "\r\n"))
    user:pack("add", packs.folder("p", 1))
    assert.not_equal(text, user:lock())
    user:pack("remove", "p")
    assert.equal(text, user:lock())
  end)
end)

describe("an unusable lock", function()
  for text, says in pairs {
    ['{"format":2,"packs":[]}'] = "it is in format 2, and this traceLua reads format 1: upgrade",
    ['{"format":1,\n<<<<<<< HEAD\n'] = "merge conflict",
    ['{"format":1,"packs":{'] = "not JSON",
    ['{"format":1,"packs":{}} {}'] = "text after its end",
    ['{"format":1,\n"packs":{}\n"more":1}'] = "in line 3",
    ['{"format":1}'] = 'no "packs"',
    ["[]"] = 'no "format"',
  } do
    it("is left as it is, and stops no built-in: " .. says, function()
      local user = packs.machine(cli.folder { ["tracelua.lock"] = text })
      cli.assert_says(says, user:refusal(4, "pack", "add", packs.folder("p", 1)))
      assert.equal(text, user:lock())
      cli.assert_says(says, user:run { "list" }.err)
      assert.equal(100000, user:result("cpu").cpu_time)
    end)
  end

  it("cannot send sync outside the project, or hand git an option", function()
    local user = first_format()
    local text = user:lock():gsub('"sample"', '"../x"'):gsub("file:///srv", "--upload-pack=")
    cli.write(user.dir .. "/tracelua.lock", text)
    packs.sh(user.dir, "rm -r .tracelua")
    local message = user:refusal(2, "pack", "sync")
    cli.assert_says("'../x' is not a pack's name", message)
    cli.assert_says("cannot sync base: a URL cannot start with '-'", message)
    assert.same({ "source", "tracelua.lock" }, cli.names(user.dir))
  end)
end)

describe("an interrupted command", function()
  local user, work, pinned

  before_each(function()
    user, work = packs.machine(), packs.folder("p", 1)
    user:pack("add", (packs.commit(work)))
    pinned = user:lock()
    cli.write(work .. "/lib/number.lua", "return 2")
    packs.commit(work)
  end)

  local function assert_whole()
    assert.equal(pinned, user:lock())
    assert.equal(1, user:result("p/probe"))
    user:pack("update")
    assert.equal(2, user:result("p/probe"))
    assert.equal(2, #cli.names(user.dir .. "/.tracelua"))
  end

  for signal, number in pairs { INT = 2, KILL = 9 } do
    it("leaves the old pack and lock after SIG" .. signal .. " during the fetch", function()
      local stand_in = cli.folder { git = ("#!/bin/sh\nkill -%s $PPID\n"):format(signal) }
      packs.sh(stand_in, "chmod +x git")
      local line = ("PATH=%s:$PATH exec traceLua pack update"):format(stand_in)
      assert.equal(128 + number, cli.shell(line, user).status)
      assert_whole()
    end)
  end

  it("leaves them if the disk fills between the new copy and the lock", function()
    local other = packs.folder("q", 1)
    pinned = pinned:gsub('"format":1', '%0,"padding":"' .. ("x"):rep(1 << 16) .. '"')
    cli.write(user.dir .. "/tracelua.lock", pinned)
    local ran = cli.shell("ulimit -f 32; exec traceLua pack add " .. other, user)
    cli.assert_says("cannot write " .. user.dir .. "/tracelua.lock", ran.err)
    assert_whole()
  end)
end)

describe("commands that run at once", function()
  it("lose no pack", function()
    local user, lines = packs.machine(), {}
    for i = 1, 4 do
      lines[i] = ("traceLua pack add %s &"):format(packs.folder("p" .. i, i))
    end
    packs.sh(user.dir, table.concat(lines, " ") .. " wait")
    for i = 1, 4 do
      assert.equal(i, user:result(("p%d/probe"):format(i)))
    end
  end)
end)
