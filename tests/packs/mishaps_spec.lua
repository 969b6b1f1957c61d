local background = require "tests.support.background"
local cli = require "tests.support.cli"
local packs = require "tests.support.packs"
local patiently = require "tests.support.patiently"

-- A machine whose pack has that metric, and after it one with a finding.
local function machine_with(source)
  local user = packs.machine()
  user.env.TRACELUA_PATH = packs.folder("acme", 1, {
    ["metrics/bad.lua"] = source,
    ["metrics/probe.lua"] = packs.metric("return { findings = { 'still here' } }"),
  })
  return user
end

local BAD = {
  loops = packs.metric("while true do end"),
  ["loops before it declares itself"] = packs.metric("return 1", "while true do end"),
  ["loops in Lua's library"] = packs.metric("return ('a'):rep(99):find(('a-'):rep(20) .. 'b')"),
  ["fills its memory"] = packs.metric("return ('a'):rep(1 << 30)"),
}

for what, source in pairs(BAD) do
  describe("a pack's metric that " .. what .. " #slow", function()
    it("is listed by summary as not running, and the rest run", function()
      patiently(1000, function(limit)
        local result = machine_with(source)
          :json("summary", "--timeout", limit, "--max-memory=99M", packs.TRACE).result
        local runs = {}
        for _, row in ipairs(result.metrics) do
          runs[row.metric] = row.runs
        end
        assert.same({ false, true, true }, { runs["acme/bad"], runs["acme/probe"], runs.cpu })
        cli.assert_says("acme/probe: still here", table.concat(result.findings, "\n"))
      end)
    end)

    it("costs a report only its own section", function()
      patiently(1000, function(limit)
        local ran = machine_with(source):run {
          "report", "-f", "markdown", "--timeout", limit, "--max-memory=99M", packs.TRACE,
          status = 4,
        }
        cli.assert_says("still here", ran.out)
        assert.matches("^traceLua: acme/bad failed: [^\n]*\n$", ran.err)
        cli.assert_says(what:find("loops") and "its share of the time" or "memory limit", ran.err)
      end)
    end)
  end)
end

describe("a pack's warnings", function()
  it("do not push out those of the metrics that run after it", function()
    local user = machine_with(packs.metric("for i = 1, 500 do tracelua.warn('odd %d', i) end"))
    cli.write(user.env.TRACELUA_PATH .. "/metrics/late.lua", packs.metric("tracelua.warn('mine')"))
    local warnings = table.concat(user:json("summary", packs.TRACE).quality.warnings, "\n")
    assert.matches("odd 100\nmine", warnings)
  end)
end)

describe("a run that began before pack update", function()
  it("keeps the copy that its lock named, until a later command sweeps it", function()
    local user, folder = packs.machine(), packs.folder("acme", 1)
    user:pack("add", folder)
    user:pack("add", packs.folder("first", 0))
    packs.sh(user.dir, "mkfifo go")
    local code = "require 'first.number'; io.open('began', 'w'):close(); io.open('go'):read('a')"
      .. "; return require 'acme.number'"
    local run = background.start("run", user.dir, cli.line { "-e", code, packs.TRACE })
    finally(background.kill_all)
    background.await("the run", function() return io.open(user.dir .. "/began") end):close()
    cli.write(folder .. "/lib/number.lua", "return 2")
    user:pack("update")
    packs.sh(user.dir, ": > go")
    assert.same({ 0, "1\n" }, { run:finish() })

    assert.equal(2, user:result("acme/probe"))
    user:pack("sync")
    assert.equal("1", packs.sh(user.dir, "ls -d .tracelua/acme-* | wc -l"))
  end)
end)

describe("requires, below version 1.0", function()
  for wanted, status in pairs { ["0.1"] = 4, ["0.1.5"] = 4, ["0.2"] = 0, [">= 0.1"] = 0 } do
    it(("exits %d if %s meets 0.2.3"):format(status, wanted), function()
      local user, requires = packs.machine(), ("requires = { base = %q }"):format(wanted)
      user.env.TRACELUA_PATH =
        packs.folder("app", 1, { ["pack.lua"] = packs.manifest("app", "1.0.0", requires) })
        .. ":" .. packs.folder("base", 1, { ["pack.lua"] = packs.manifest("base", "0.2.3") })
      user:run { "app/probe", packs.TRACE, status = status }
    end)
  end
end)

describe("a signal during pack add", function()
  it("leaves no half of a clone", function()
    -- This git leaves some files where it was to clone, and signals the traceLua that ran it.
    local dir = cli.folder { ["bin/git"] = [[#!/bin/sh
      mkdir -p .tracelua/.scratch/deep/er && touch .tracelua/.scratch/deep/er/file
      ln -s "$PWD/bin" .tracelua/.scratch/link
      kill -TERM "$(cat pid)"]] }
    local line = "chmod +x bin/git; echo $$ > pid; PATH=$PWD/bin:$PATH exec "
    local ran = cli.shell(line .. cli.line { "pack", "add", "file:///absent.git" }, { dir = dir })
    assert.equal(143, ran.status, ran.err)
    assert.same({ ".gitignore" }, cli.names(dir .. "/.tracelua"))
    assert.same({ "git" }, cli.names(dir .. "/bin"))
  end)
end)
