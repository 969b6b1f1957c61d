-- What a newcomer tries first: it works, or the answer says what to write instead.

local cli = require "tests.support.cli"
local terminal = require "tests.support.terminal"

local says = cli.assert_says
local MARKERS = cli.ROOT .. "/tests/traces/atrace.pftrace"
local SAMPLES = cli.ROOT .. "/tests/traces/zstd.perf.data"

describe("a slip", function()
  for hint, case in pairs {
    ["did you mean 'trace.sched'?"] = { 4, "-e", "sched:head(1)", cli.TRACE },
    ["did you mean 'tracelua'?"] = { 4, "-e", "traceLua.duration(1)", cli.TRACE },
    ["queries are Lua, not SQL"] = { 4, "-e", "SELECT * FROM sched", cli.TRACE },
    ["makes a table of them"] = { 4, "-e", 'trace.sched:group_by("cpu")', cli.TRACE },
    ["did you mean 'frame 2361'?"] = { 5, "cpu", "--during", "Frame 2361", MARKERS },
    ["did you mean 'RenderThread'?"] = { 5, "cpu", "-p", "thread=renderthr*", cli.TRACE },
    ["(by_cpu[1].cpu = 0)"] = { 1, "cpu", "--check", "by_cpu[1].cpu > 0", cli.TRACE },
    ["(#kills = 2)"] = { 1, "oom", "--check", "#kills == 0", cli.TRACE },
    ["perf record -a -e sched:sched_"] = { 5, "latency", SAMPLES },
    ["no event 'sched_swich'; did you mean 'sched_switch'?"] =
      { 0, "-e", 'trace:events("sched_swich")', cli.TRACE },
  } do
    it("is answered with: " .. hint, function()
      local ran = cli.run { table.unpack(case, 2) }
      says(hint, ran.err)
      assert.equal(case[1], ran.status)
    end)
  end

  it("is not suspected of a script that asks whether an event was recorded", function()
    local code = 'trace:has("sched_swich") and trace:events("sched_swich")'
    assert.equal("", cli.run({ "-e", code, cli.TRACE }).err)
  end)

  it("gets the same hints in the REPL", function()
    local typed = '1 != 2\n#trace:events("sched/sched_switch")\nkill\n'
    local ran = cli.run { cli.TRACE, stdin = typed }
    says("did you mean 'trace.kill'?", ran.err)
    says("Lua writes ~=", ran.err)
    says("did you mean 'sched_switch'?", ran.err)
  end)
end)

describe("a newcomer's guess", function()
  it("at help works, for a command and for a metric", function()
    assert.same(cli.run { "--help" }, cli.run { "help" })
    assert.same(cli.run { "rollup", "--help" }, cli.run { "help", "rollup" })
    assert.same(cli.run { "describe", "cpu" }, cli.run { "cpu", "--help" })
  end)

  it("that the ending of -o picks the format is right, unless -f is given", function()
    local dir = cli.folder()
    local function written(name, ...)
      cli.run { "oom", cli.TRACE, "-o", name, dir = dir, ... }
      return cli.read(dir .. "/" .. name)
    end
    for name, format in pairs { json = "json", CSV = "csv", md = "markdown", log = "table" } do
      assert.equal(cli.run({ "oom", cli.TRACE, "-f", format }).out, written("out." .. name))
    end
    assert.matches("^oom · ", written("out.json", "-f", "table"))
  end)
end)

describe("a narrow terminal", function()
  local long = ("long-name-"):rep(9)
  local dir = cli.folder { [long] = cli.read(cli.TRACE) }
  for name, arguments in pairs {
    help = { "--help" },
    ["a command's help"] = { "compare", "--help" },
    ["a long path"] = { "cpu", "--from", "1s", long },
    ["a long word"] = { "-e", ("{ device = '%s' }"):format(long), long },
  } do
    it("holds " .. name, function()
      arguments.dir, arguments.env = dir, { COLUMNS = "60" }
      local ran = cli.run(arguments)
      assert.equal(0, ran.status)
      for line in ran.out:gmatch("[^\n]+") do
        assert.is_true(utf8.len(line) <= 60, line)
      end
    end)
  end

  it("loses nothing of a word that it breaks", function()
    local code = ("{ '%s' }"):format(("界x"):rep(50))
    local shown = cli.run({ "-e", code, cli.TRACE, env = { COLUMNS = "40" } }).out
    assert.equal("•" .. ("界x"):rep(50), (shown:gsub("[ \n]", "")))
    assert.equal(4, select(2, shown:gsub("\n", "")))
  end)

  local function at(width, rows, names)
    local code = ("tracelua.table(%s, %s)"):format(rows, names)
    return cli.run({ "-e", code, cli.TRACE, env = { COLUMNS = width } }).out
  end

  it("gives up a column that is the same in every row before any that differs", function()
    local rows = "{ { e = 'cpu-clock', f = 'a_long_function' }, { e = 'cpu-clock', f = 'b' } }"
    assert.equal("f\na_long_function\nb\n… each row above has e =\ncpu-clock\n",
      at(25, rows, "{ 'e', 'f' }"))
    assert.not_matches("each row", at(26, rows, "{ 'e', 'f' }"))
  end)

  it("wraps a last column of sentences", function()
    assert.equal("n  help\n1  one two three four five\n   six\n",
      at(26, "{ { n = 1, help = 'one two three four five six' } }", "{ 'n', 'help' }"))
  end)

  it("holds the REPL's opening lines", function()
    local term <close> = terminal.open { dir .. "/" .. long, env = { COLUMNS = "60" } }
    for line in term.opening:gmatch("[^\n]+") do
      assert.is_true(utf8.len(line) <= 60, line)
    end
  end)
end)

describe("building a table on first use", function()
  it("tells its progress from 0 to 1, and only the first time", function()
    local shares = cli.eval [[
      local shares, name = {}, "thread_state"
      require("tracelua.system").watch_replays(function(share) shares[#shares + 1] = share end)
      local _ = trace["" .. name], trace["" .. name]
      return shares]]
    assert.same({ 0, 1 }, { shares[1], shares[#shares] })
    for i = 2, #shares do
      assert.is_true(shares[i] >= shares[i - 1])
    end
  end)
end)
