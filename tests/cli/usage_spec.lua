local cli = require "tests.support.cli"
local scripts = require "tests.support.scripts"

local TINY = scripts.TINY

describe("wrong usage", function()
  for says, arguments in pairs {
    ["--help"] = {},
    ["name a trace"] = { "-e", "1" },
    ["did you mean '--timeout'"] = { "--timeuot", "1s", "-e", "1", TINY },
    ["--format must be"] = { "-f", "yaml", "-e", "1", TINY },
    ["--from must be a duration"] = { "--from", "1.5", "-e", "1", TINY },
    ["--to must be later"] = { "--from", "2s", "--to", "1s", "-e", "1", TINY },
    ["--max-memory must be a size"] = { "--max-memory", "lots", "-e", "1", TINY },
    ["--min-coverage must be at most 1"] = { "--min-coverage", "90", "-e", "1", TINY },
    ["--jobs must be at least 1"] = { "-j", "0", "-e", "1", TINY },
    ["NAME=VALUE"] = { "-p", "top", "-e", "1", TINY },
    ["do not go together"] = { "--during", "a", "--each", "b", "-e", "1", TINY },
    ["requires an argument"] = { TINY, "-e" },
    ["absent.lua: No such file"] = { "absent.lua", TINY },
    ["no script or metric 'absent'"] = { "absent", TINY },
    ["the script comes first"] = { TINY, "cpu" },
    ["no directory 'absent'"] = { "--symfs", "absent", "-e", "1", TINY },
    ["only once"] = { "-e", "1", "-", "-" },
    ["cannot write absent/out"] = { "-o", "absent/out", "-e", "1", TINY },
    ["did you mean 'list'"] = { "lst" },
    ["did you mean 'report'"] = { "reprot", TINY },
    ["the built-in metric is 'cpu'"] = { "cpu.lua", TINY },
    ["did you mean 'metrics/latency.lua'"] = { "metrics/latncy.lua", TINY },
    ["a report cannot be json"] = { "report", TINY, "-o", "r.json" },
    ["write -p top=3"] = { "cpu", "top=3", TINY },
    ["is set with -p top=VALUE"] = { "cpu", "--top", "3", TINY },
    ["write --format json"] = { "cpu", "--json", TINY },
    ["compare with =="] = { "--check", "a = 1", "-e", "1", TINY },
    ["Lua writes ~="] = { "--check", "a != 1", "-e", "1", TINY },
    ["--check 'a >'"] = { "--check", "a >", "-e", "1", TINY },
  } do
    it("exits 2 and says " .. says, function()
      local ran = cli.run(arguments)
      assert.same({ 2, "" }, { ran.status, ran.out })
      cli.assert_says(says, ran.err)
    end)
  end

  it("never overwrites an input", function()
    local dir = cli.folder { trace = cli.read(TINY) }
    assert.equal(2, cli.run({ "-e", "1", "trace", "-o", "./trace", dir = dir }).status)
    assert.equal(cli.read(TINY), cli.read(dir .. "/trace"))
  end)
end)

describe("the command line", function()
  it("gives its version", function()
    assert.matches("^traceLua %d+%.%d+%.%d+\n$", cli.run({ "--version" }).out)
  end)

  it("has help that names every option, as the manual does", function()
    require "tracelua"
    local help, manual = cli.run({ "--help" }).out, cli.read("docs/cli.md")
    for _, option in ipairs(require "tracelua.cli.options") do
      cli.assert_says("--" .. option.name, help)
      cli.assert_says("--" .. option.name, manual)
    end
    cli.assert_says("Usage:\n  traceLua describe", cli.run({ "describe", "-h" }).out)
  end)

  it("has examples in its help that run", function()
    local dir = cli.folder { ["trace.pb"] = cli.read(cli.TRACE), ["traces/a"] = cli.read(TINY) }
    for _, command in ipairs { "run", "describe", "config" } do
      local examples = cli.run({ command, "--help" }).out:match("Examples:\n(.-\n)\n")
      for line in examples:gmatch("  (traceLua.-)  .-\n") do
        local status = line:find("--check", 1, true) and 1 or 0 -- the example has a kill
        assert.equal(status, cli.shell(line, { dir = dir }).status, line)
      end
    end
  end)

  it("takes options anywhere, and values that start with a dash", function()
    assert.equal("-100000\n", cli.run({ TINY, "-qe", "-trace.dur", "--format=csv" }).out:sub(7))
    assert.equal(1, cli.eval("-- a comment\nreturn 1", TINY))
  end)

  it("takes a chunk or an expression, and a trace from standard input", function()
    assert.equal(4, cli.json({ "-e", "local n = #trace.sched return n * 2", TINY }).result)
    assert.equal(2, cli.json({ "-e", "#trace.sched", "-", stdin = cli.read(TINY) }).result)
  end)

  it("runs a script as editors save it", function()
    local source = "\239\187\191#!/usr/bin/env traceLua\r\nlocal a = 1\r\nerror('here')\r\n"
    assert.equal("probe.lua:3: here", scripts.error_of(source))
    local ran = cli.run { "a.lua", TINY, dir = cli.folder { ["a.lua"] = "\255\254r\0e\0" } }
    cli.assert_says("UTF-16", ran.err)
  end)

  it("prefers a file to a built-in metric, and finds the metric from any folder", function()
    assert.equal("cpu", cli.json({ "metrics/cpu.lua", TINY }).metric)
    local dir = cli.folder { ["metrics/cpu.lua"] = "return 7", ["cpu/in-a-folder"] = "" }
    assert.equal(7, cli.json({ "metrics/cpu.lua", TINY, dir = dir }).result)
    assert.equal("cpu", cli.json({ "cpu", TINY, dir = dir }).metric)
  end)
end)

describe("an unusable trace", function()
  for name, says in pairs { absent = "No such file", empty = "empty" } do
    it("exits 3 with one sentence if it is " .. name, function()
      local line, ran = cli.json { "-e", "1", name, dir = cli.folder { empty = "" }, status = 3 }
      cli.assert_says(says, line.error)
      assert.equal(("traceLua: %s: %s\n"):format(name, line.error), ran.err)
    end)
  end

  it("is one that is damaged, with --strict", function()
    local cut = cli.read(scripts.LOSSY):sub(1, -10)
    assert.equal("damaged", cli.json({ "-e", "1", "-", stdin = cut }).quality.status)
    cli.json { "--strict", "-e", "1", "-", stdin = cut, status = 3 }
  end)
end)

describe("a script's error", function()
  for source, message in pairs {
    ["\nlocal a = nil + 1"] = "^probe%.lua:2: attempt to perform arithmetic",
    ["\nlocal = 2"] = "^probe%.lua:2: <name> expected",
    ["\nerror('bare', 0)"] = "^probe%.lua:2: bare$",
    ["\nerror { message = 'object' }"] = "^probe%.lua:2: object$",
    ["\nerror()"] = "^probe%.lua:2: the script failed$",
    ["\nsetmetatable(1, {})"] = "^probe%.lua:2: bad argument #1",
    ["\ntrace.sched:select('dru')"] = "^probe%.lua:2: .*'dur'",
  } do
    it("names its line: " .. source:sub(2), function()
      assert.matches(message, scripts.error_of(source))
    end)
  end
end)
