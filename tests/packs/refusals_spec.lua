local cli = require "tests.support.cli"
local packs = require "tests.support.packs"

-- The message for a source that is refused, which must leave nothing behind.
local function refusal(status, source)
  local user = packs.machine()
  local message = user:refusal(status, "pack", "add", "--", source)
  assert.same({}, cli.names(user.dir))
  return message
end

describe("a manifest", function()
  for _, case in ipairs {
    { "return {", "pack.lua:1:" },
    { "name = 'p'", "it must return" },
    { "return { version = '1.0.0', api = 1 }", "it has no name" },
    { packs.manifest("../x", "1.0.0"), "'../x' is not a pack's name" },
    { packs.manifest("a.b", "1.0.0"), "'a.b' is not a pack's name" },
    { packs.manifest("metrics", "1.0.0"), "'metrics' is traceLua's own" },
    { packs.manifest("p", "1.0"), "version must be" },
    { "return { name = 'p', version = '1.0.0' }", "api must be" },
    { "return { api = 2, novelty = 1 }", "needs api 2, and this traceLua has api 1: upgrade" },
    { packs.manifest("p", "1.0.0", "require = {}"), "did you mean 'requires'" },
    { packs.manifest("p", "1.0.0", "requires = { '../x' }"), "'../x' is not a pack's name" },
    { packs.manifest("p", "1.0.0", "requires = { q = 'latest' }"), "requires.q must be" },
    { packs.manifest("p", "1.0.0", "summary = {}"), "summary must be a string" },
    { packs.manifest("p", "1.0.0", "summary = function() end"), "function" },
    { "os.execute('touch made')", "global 'os'" },
    { "return ('a'):rep(99):find(('a?'):rep(99) .. 'b')", "attempt to index a string" },
    { "local s = 'x' while true do s = s .. s end", "too much time or memory" },
    { "while true do end", "too much time or memory" },
    { string.dump(function() end), "bytecode" },
    { "\255\254r\0e\0", "UTF-16" },
  } do
    it("is refused for: " .. case[2], function()
      local folder = packs.folder("p", 1, { ["pack.lua"] = case[1] })
      local message = refusal(case[2] == "UTF-16" and 2 or 4, folder)
      cli.assert_says("cannot add " .. folder .. ": ", message)
      cli.assert_says(case[2], message)
    end)
  end
end)

describe("a pack's files", function()
  local outside = cli.folder { ["secret.lua"] = "return 1" }

  for line, says in pairs {
    ["ln -s " .. outside .. "/secret.lua lib/x.lua"] = "lib/x.lua is a symlink",
    ["rm -r lib; ln -s " .. outside .. " lib"] = "lib is a symlink",
    ["mkdir spec; ln -s ../.. spec/up"] = "spec/up is a symlink that leaves the pack",
    ["ln -s nowhere metrics/x.lua"] = "metrics/x.lua is a symlink to nowhere",
    ["ln -s . lib/again"] = "lib/again is a symlink to a folder that holds it",
    ["cp metrics/probe.lua 'metrics/probe (1).lua'"] = "metrics/probe (1).lua could not be named",
    ["rm pack.lua"] = "it has no pack.lua",
  } do
    it("are refused, in a folder and in git, where " .. says, function()
      local folder = packs.folder("p", 1)
      packs.sh(folder, line)
      cli.assert_says(says, refusal(4, folder))
      cli.assert_says(says, refusal(4, (packs.commit(folder))))
    end)
  end

  it("are not waited for", function()
    local folder = packs.folder("p", 1)
    packs.sh(folder, "mkfifo lib/x.lua")
    cli.assert_says("lib/x.lua is a named pipe", refusal(4, folder))
  end)

  it("may link to each other", function()
    local folder, user = packs.folder("p", 1), packs.machine()
    packs.sh(folder, "mv lib src; ln -s src lib; ln -s probe.lua metrics/alias.lua")
    user:pack("add", (packs.commit(folder)))
    assert.equal(1, user:result("p/alias"))
  end)
end)

describe("a source", function()
  for source, says in pairs {
    ["--upload-pack=touch made"] = "add --upload-pack=touch made: a URL cannot start with '-'",
    ["file:///no/such#--all"] = "a revision cannot start with '-'",
    ["file:///no/such#a:b"] = "'a:b' is not a revision",
    ["ext::touch made"] = "cannot name a helper program",
    ["file://me:secret@/no/such"] = "cannot add file://me:...@/no/such: the lock would hold",
    ["no-such"] = "cannot add no-such: there is no such folder",
    [packs.TRACE] = "it is a file",
  } do
    it("is refused: " .. says, function() cli.assert_says(says, refusal(2, source)) end)
  end

  it("that git cannot reach gets git's own words", function()
    cli.assert_says("not appear to be a git repository", refusal(4, "file:///no/such"))
  end)

  it("passes through no shell", function()
    local name, top = [[a b;touch made;$(touch made)`touch made`'"*]], cli.folder()
    packs.sh(top, ("mv %s %s"):format(packs.folder("p", 1), cli.quote(name)))
    for _, source in ipairs { top .. "/" .. name, (packs.commit(top .. "/" .. name)) } do
      local user = packs.machine()
      user:pack("add", source)
      user:pack("update")
      assert.equal(1, user:result("p/probe"))
      assert.equal("", packs.sh(top, ("find . %s -name made"):format(user.dir)))
    end
  end)
end)

describe("a pack that no longer matches the lock", function()
  for what, line in pairs {
    edited = "echo >>lib/number.lua", ["added to"] = "echo >lib/more.lua", cut = "rm pack.lua",
  } do
    it("is refused once " .. what .. ", until sync", function()
      local user = packs.machine()
      user:pack("add", packs.folder("p", 1))
      packs.sh(user:copy("p"), line)
      cli.assert_says("the pack 'p' is refused", user:refusal(4, "p/probe", packs.TRACE))
      cli.assert_says("no longer matches", user:refusal(4, "-e", "require 'p.number'", packs.TRACE))
      user:pack("sync")
      assert.equal(1, user:result("p/probe"))
    end)
  end

  it("is not installed by sync", function()
    local user, folder = packs.machine(), packs.folder("p", 1)
    user:pack("add", folder)
    packs.sh(user.dir, ("rm -r .tracelua; echo return 2 >%s/lib/number.lua"):format(folder))
    cli.assert_says(folder .. " no longer matches", user:refusal(4, "pack", "sync"))
    assert.same({ "tracelua.lock" }, cli.names(user.dir))
  end)
end)
