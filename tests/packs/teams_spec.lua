local cli = require "tests.support.cli"
local packs = require "tests.support.packs"

describe("two teams", function()
  it("share a pack, whose result changes only with update", function()
    local authors, server = packs.machine(), cli.folder()
    local work, url = authors.dir .. "/gfx", "file://" .. server
    authors:run { "new", "gfx" }
    authors:run { "test", "gfx" }
    local _, first = packs.commit(work)
    packs.sh(server, "git init -q --bare -b main")
    packs.sh(work, "git tag v0.1.0; git push -q --tags " .. url .. " main")

    -- The trace has one run of 100 µs.
    local users = packs.machine()
    cli.assert_says("gfx/busiest", users:pack("add", url))
    cli.assert_says(first, users:lock())
    local pinned = users:json("gfx/busiest", packs.TRACE)
    assert.same({ name = "gfx", version = "0.1.0" }, pinned.pack)
    assert.equal(100000, pinned.result.cpu_time)
    local project = packs.commit(users.dir)
    assert.equal("tracelua.lock", packs.sh(users.dir, "git ls-files"))

    packs.sh(work, [[sed -i 's/:sum()/:sum() * 2/' metrics/busiest.lua
      sed -i s/0.1.0/0.2.0/ pack.lua; git commit -qam double; git push -q ]] .. url .. " main")
    users:pack("sync")
    assert.same(pinned, users:json("gfx/busiest", packs.TRACE))

    local second = packs.machine()
    packs.sh(second.dir, "git clone -q " .. project .. " .")
    cli.assert_says("run traceLua pack sync", second:refusal(4, "gfx/busiest", packs.TRACE))
    cli.assert_says("run traceLua pack sync", second:refusal(4, "busiest", packs.TRACE))
    second:pack("sync")
    assert.same(pinned, second:json("gfx/busiest", packs.TRACE))
    assert.equal(users:lock(), second:lock())

    cli.assert_says("updated gfx from 0.1.0", second:pack("update"))
    local updated = second:json("gfx/busiest", packs.TRACE)
    assert.same({ "0.2.0", 200000 }, { updated.pack.version, updated.result.cpu_time })
    assert.equal(2, #cli.names(second.dir .. "/.tracelua")) -- the new copy, and .gitignore

    second:pack("add", url .. "#v0.1.0")
    cli.assert_says("is up to date", second:pack("update"))
    assert.same(pinned, second:json("gfx/busiest", packs.TRACE))
  end)
end)

describe("a pack in git", function()
  it("is pinned at a branch, a commit, or a ref that a clone lacks", function()
    local work, user = packs.folder("p", 1), packs.machine()
    local url, first = packs.commit(work)
    packs.sh(work, [[git checkout -qb next; echo return 2 >lib/number.lua; git commit -qam two
      git checkout -q --detach; echo return 3 >lib/number.lua; git commit -qam three
      git update-ref refs/changes/7 HEAD; git checkout -q main]])
    for rev, number in pairs { next = 2, [first:sub(1, 8)] = 1, ["refs/changes/7"] = 3 } do
      user:pack("add", url .. "#" .. rev)
      packs.sh(user.dir, "rm -r .tracelua")
      user:pack("sync")
      assert.equal(number, user:result("p/probe"))
    end
    cli.assert_says("no branch, tag or commit 'v9'", user:refusal(4, "pack", "add", url .. "#v9"))
  end)

  it("is what was committed, whatever git is told to do to a checkout", function()
    local work = packs.folder("p", 1, { [".gitattributes"] = "* text eol=crlf filter=up\n" })
    local plain, odd = packs.machine(), packs.machine()
    plain:pack("add", work)
    local settings = '[core]\nautocrlf = true\n[filter "up"]\nsmudge = rev\n'
    cli.write(odd.env.HOME .. "/.gitconfig", settings)
    odd.env.GIT_INDEX_FILE, odd.env.GIT_DIR = odd.dir .. "/index", odd.dir .. "/git" -- as in a hook
    odd:pack("add", (packs.commit(work)))
    assert.equal(assert(plain:lock():match('"sha256":"%x+"')), odd:lock():match('"sha256":"%x+"'))
    assert.same({ ".tracelua", "tracelua.lock" }, cli.names(odd.dir))
  end)

  it("may be named by a path, which counts from the lock", function()
    local top = cli.folder()
    packs.sh(top, ("mkdir project; mv %s p"):format(packs.folder("p", 1)))
    packs.commit(top .. "/p")
    local user = packs.machine(top .. "/project")
    user:pack("add", "../p#main")
    user.dir = cli.write(user.dir .. "/deep/file", ""):match("(.*)/")
    packs.sh(top, "rm -r project/.tracelua")
    user:pack("sync")
    assert.equal(1, user:result("p/probe"))
  end)
end)
