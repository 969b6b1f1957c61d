-- The REPL with its lines on standard input: evaluation, the dot commands and help().

local cli = require "tests.support.cli"
local core = require "tracelua" and require "tracelua.core"
local patiently = require "tests.support.patiently"
local reference = require "tracelua.reference"

local says = cli.assert_says
local TWO = cli.ROOT .. "/tests/traces/two-switches.pftrace"

local function feed(lines, arguments)
  arguments = arguments or {}
  arguments.stdin = table.concat(lines, "\n") .. "\n"
  table.insert(arguments, arguments.trace or cli.TRACE)
  return cli.run(arguments)
end

local function shown(lines, arguments)
  local ran = feed(lines, arguments)
  assert.equal(0, ran.status, ran.err)
  return ran.out
end

describe("the REPL without a terminal", function()
  it("prints values and nothing else", function()
    local ran = feed { "1 + 1", "", "x = 5", "_ * x", "nil", "_", '"a", 2.5', "{ 1, 'b' }" }
    assert.same({ status = 0, out = '2\n10\nnil\n10\na\t2.5\n{ 1, "b" }\n', err = "" }, ran)
  end)

  it("names the line of each error, goes on, and exits 4", function()
    local ran = feed { "1", "do", "  error('boom')", "end", "x = = 1", ".nope", "2", "if x then" }
    assert.equal(4, ran.status)
    assert.equal("1\n2\n", ran.out)
    says("stdin:3: boom\n", ran.err)
    says("stdin:5: unexpected symbol near '='\n", ran.err)
    says("stdin:6: no command '.nope'", ran.err)
    says("'end' expected (to close 'if' at line 8)", ran.err)
  end)

  it("reads a file with a byte order mark, CRLF and no last newline", function()
    local text = '\239\187\191("a")\r\n  :rep(2)\r\n.timer off\r\n3'
    assert.equal("aa\n3\n", cli.run({ TWO, stdin = text }).out)
  end)

  it("keeps locals, which closures share", function()
    assert.equal("2\n12\n7\t8\tnil\n", shown {
      "local n = 0; local function count() n = n + 1 return n end",
      "count() count()",
      "n",
      "n = n + 9",
      "count()",
      "local a <const>, b, c = 7, #[[",
      "local x]] + 1 -- local y",
      "do local a = 1 end",
      "a, b, c",
    })
    says("const variable 'a'", feed({ "local a <const> = 1", "a = 2" }).err)
  end)

  it("lets a variable take the name of a library", function()
    assert.equal("1\t2\n", shown { "table, string, type = 1, 2, 3", "print(table, string)" })
  end)

  it("shows values that are not data", function()
    local out = shown {
      "t = { f = function() end }; t.self = t", "t",
      'trace.sched:group_by("cpu")',
      'setmetatable({}, { __tostring = function() return "mine" end })',
      "trace.kill:select('pid')[1]",
    }
    assert.matches("^f +function: %d+\nself +table: %d+\ngroups, .*\nmine\n{pid = 158}\n$", out)
  end)

  it("has coroutines, which can print", function()
    assert.equal("in\n1\n2\t3\nfalse\tout\n", shown {
      "step = coroutine.wrap(function(a) print('in') return coroutine.yield(a), 3 end)",
      "step(1)",
      "step(2)",
      "coroutine.resume(coroutine.create(function() error('out', 0) end))",
    })
  end)

  it("goes on after a limit", function()
    local lines = { "while true do end", 'x = ("x"):rep(1 << 30)', "#trace.kill" }
    patiently(250, function(limit)
      local ran = feed(lines, { "--timeout", limit, "--max-memory", "64M" })
      says("stdin:1: the time limit", ran.err)
      says("stdin:2: the memory limit", ran.err)
      assert.equal("2\n", ran.out)
    end)
  end)

  it("can free the variable that filled its memory", function()
    local lines = { "while true do all = { all } end", "1", "all = nil", '#("x"):rep(1e6)' }
    local ran = feed(lines, { "--max-memory", "8M", trace = TWO })
    assert.matches("^traceLua: stdin:1: the memory limit[^\n]*\n$", ran.err)
    assert.equal("1\n1000000\n", ran.out)
  end)

  it("takes a window and a format", function()
    local out = shown({ "trace.dur" }, { "--from", "1s", "--to", "1.5s", "-f", "json" })
    assert.equal(500000000, cli.decode(out)[1].result)
  end)

  it("refuses what makes no sense in it", function()
    for _, case in ipairs {
      { 2, "name a script and a trace", "cpu" },
      { 2, "name a script and a trace", "mine.lua" },
      { 2, "must be a file", "-" },
      { 2, "one trace", cli.ROOT .. "/tests/traces" },
      { 2, "one trace", "-i", "cpu", TWO, TWO },
      { 2, "--check needs a script", "--check", "true", TWO },
      { 3, "absent.pb: ", "absent.pb" },
    } do
      local ran = cli.run { table.unpack(case, 3) }
      assert.equal(case[1], ran.status, ran.err)
      says(case[2], ran.err)
    end
  end)
end)

describe("a dot command:", function()
  it(".tables counts rows, and tells what was not recorded", function()
    local out = shown({ ".tables" }, { trace = TWO })
    assert.matches("\nsched +2 +Who occupied", out)
    assert.matches("\nnot recorded: .*kill", out)
  end)

  it(".run shows a metric with its units, and leaves its result in _", function()
    local out = shown { ".run cpu top=2 thread='* *'", ".run cpu top=2", "#_.by_thread" }
    assert.matches("utilization +[%d.]+%%", out)
    assert.matches("\n2\n$", out)
    says("no parameter 'tops'; did you mean 'top'?", feed({ ".run cpu tops=2" }).err)
    says("ftrace_events", feed({ ".run oom" }, { trace = TWO }).err)
  end)

  it(".run says how much was lost under its numbers", function()
    local lossy = cli.ROOT .. "/tests/traces/lost-events.pftrace"
    local out = shown({ ".run cpu" }, { trace = lossy })
    assert.matches("\nquality: lossy, coverage [%d.]+%%\n$", out)
  end)

  it(".timer reports each later entry until it is off", function()
    assert.matches("^took %S+ %S+\n$", feed({ "1", ".timer", "2", ".timer", "3" }).err)
  end)

  it(".load runs a script in the sandbox unless it is trusted", function()
    local dir = cli.folder {
      ["my lib.lua"] = "local base = 40\nfunction answer() return base + #trace.kill end",
      ["peek.lua"] = "return io.type(io.stdout)",
      ["trick.lua"] = "return _G.io or _G._G.os or require 'io'",
    }
    assert.equal("42\n3\n", shown({ '.load "my lib.lua"', "answer()", "base = 1", "answer()" },
      { dir = dir }))
    says("does not allow files", feed({ ".load peek.lua" }, { dir = dir }).err)
    says("does not allow files", feed({}, { "-i", "peek.lua", dir = dir }).err)
    says("does not allow other modules", feed({ ".load trick.lua" }, { dir = dir }).err)
    assert.equal("file\n", shown({ ".load peek.lua" }, { "--trust", dir = dir }))
  end)

  it(".load goes on to another trace, and stays if that is unusable", function()
    local ran = feed { "a = trace", ".load " .. TWO, ".load absent.pb", "#trace.sched, #a.kill" }
    assert.equal("2\t2\n", ran.out)
    says("absent.pb: ", ran.err)
  end)

  it(".export writes the last value in the format of the file's name", function()
    local dir = cli.folder()
    shown({ 'trace.kill:select("pid")', ".export a.csv", ".export a.json", ".export a.HTML" },
      { dir = dir })
    assert.equal("pid\n158\n187\n", cli.read(dir .. "/a.csv"))
    assert.same({ { pid = 158 }, { pid = 187 } }, cli.decode(cli.read(dir .. "/a.json"))[1].result)
    assert.matches("<html.*>187<.*</html>", cli.read(dir .. "/a.HTML"))
  end)

  it(".export and .save leave files alone when they cannot do their job", function()
    local dir = cli.folder { ["a.csv"] = "old", ["t.json"] = cli.read(TWO) }
    local lines = { ".export a.csv", ".save a.csv", "1", ".export a.xyz", ".save t.json" }
    local ran = feed(lines, { dir = dir, trace = "t.json" })
    for _, part in ipairs { "no value", "nothing to save", "must end in .csv", "it is a trace" } do
      says(part, ran.err)
    end
    assert.same({ "a.csv", "t.json" }, cli.names(dir))
    assert.equal("old", cli.read(dir .. "/a.csv"))
    assert.equal(cli.read(TWO), cli.read(dir .. "/t.json"))
  end)

  local many_locals = {}
  for i = 1, 300 do
    many_locals[i] = ("local v%d = %d"):format(i, i)
  end
  many_locals[301] = "v1 + v300"

  for _, case in ipairs {
    { "errors and help", 3, { "local a = 1", "a.b.c", "help()", "print", "a + 2" } },
    { "_ and chains", 3, { "trace.sched", "x = 1", "_:head(5)", "", ".timer", ":head(3)", "#_" } },
    { "a value before statements", 7, { "7", "x = 1", "nil", "print('')", "({}).x" } },
    { "returns", 5, { "local a = 2; return a", "if a then return _ + 1 end", "return", "_ + a" } },
    { "a function defined again", 2, { "local function f() return 1 end",
      "local function g() return f() + k end", "local function f() return 2 end", "local k = 0",
      "g()" } },
    { "a line in brackets", "b", { "x = print", "(print)('a')", '("b") -- last' } },
    { "a metric", 2, { ".run cpu top=2", "#_.by_thread" } },
    { "more locals than a chunk may have", 301, many_locals },
  } do
    it(".save writes a script that gives the same after " .. case[1], function()
      local dir = cli.folder()
      feed({ table.concat(case[3], "\n"), ".save s.lua" }, { dir = dir })
      assert.equal(case[2], cli.json({ "s.lua", cli.TRACE, dir = dir }).result)
    end)
  end

  it(".save says when the script needs --trust", function()
    local dir = cli.folder()
    shown({ "os.time() > 0", ".save s.lua" }, { dir = dir })
    says("traceLua --trust s.lua TRACE", cli.read(dir .. "/s.lua"))
  end)
end)

describe("help", function()
  local function squeezed(text) return (text:gsub("%s+", " ")) end

  it("has the reference's text for each entry", function()
    local lines, docs = {}, {}
    for _, section in ipairs(reference) do
      for _, entry in ipairs(section.entries) do
        lines[#lines + 1] = ('help("%s.%s")'):format(section.name, entry.name)
        docs[#lines] = entry.doc
      end
    end
    local out = squeezed(shown(lines))
    for _, doc in ipairs(docs) do
      says(squeezed(doc), out)
    end
  end)

  it("has the schema's text for each table", function()
    for _, known in ipairs(core.schema()) do
      local out = squeezed(shown({ ("help(trace.%s)"):format(known.name) }, { trace = TWO }))
      says("trace." .. known.name .. " " .. known.doc, out)
      says(known.columns[#known.columns].doc, out)
    end
  end)

  it("knows functions, made tables, metrics and the commands", function()
    for line, part in pairs {
      ['help("intersect")'] = "table:intersect(other, { by, how, prefix }) -> Table",
      ["help(trace.sched.asof)"] = "table:asof(",
      ["tracelua.duration"] = "tracelua.duration(text) -> integer",
      ["help(plot.bar)"] = "plot.bar(",
      ["tracelua"] = "inconclusive",
      ["help(trace)"] = "event_names",
      ['help(trace.sched:agg("t = sum(dur)"))'] = "t  integer  ns",
      [".help overrun"] = "loss_ratio",
      ["help()"] = ".export FILE",
    } do
      says(part, shown { line })
    end
  end)

  it("offers the nearest name, or where a word comes up", function()
    says("did you mean 'intersect'?", feed({ 'help("intresect")' }).err)
    says("comes up under agg", feed({ 'help("stddev")' }).err)
  end)
end)
