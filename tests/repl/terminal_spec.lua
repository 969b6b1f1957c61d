-- The REPL on a pseudo-terminal: editing, history and Ctrl-C.

local cli = require "tests.support.cli"
local terminal = require "tests.support.terminal"

local says = cli.assert_says
local TWO = cli.ROOT .. "/tests/traces/two-switches.pftrace"

describe("the REPL on a terminal", function()
  it("opens with the device, duration, quality, tables and three things to try", function()
    local term <close> = terminal.open { cli.TRACE }
    assert.matches("^trace +.*trace.pb, perfetto, 8.42 s\n", term.opening)
    assert.matches("\ndevice +Linux 6.1.0%-59%-amd64, x86_64, 4 CPUs\n", term.opening)
    assert.matches("\nquality +complete\n", term.opening)
    says("kill 2", term.opening)
    assert.not_matches("sample", term.opening)
    local tried = 0
    for line in term.opening:match("\ntry(.*)"):gmatch("[^\n]+") do
      assert.not_matches("error:", term:enter((line:gsub("%s+Tab completes.*", ""))))
      tried = tried + 1
    end
    assert.equal(3, tried)
  end)

  it("says that a trace lost data", function()
    local term <close> = terminal.open { cli.ROOT .. "/tests/traces/lost-events.pftrace" }
    assert.matches("quality +lossy, coverage", term.opening)
    says("warning: CPU", term.opening)
  end)

  it("outlives errors, and ends at Ctrl-D with status 0", function()
    local term <close> = terminal.open { cli.TRACE }
    local typo = "error: no table or field 'shed'; did you mean 'sched'?\n"
    assert.equal(typo, term:enter("trace.shed"))
    assert.equal("error: unexpected symbol near ')'\n", term:enter("1 + )"))
    assert.equal("2\n", term:enter("#trace.kill"))
    term:send(terminal.CTRL_D)
    assert.equal(0, (term:status()))
  end)

  it("cuts a table to the screen, and counts its rows", function()
    local term <close> = terminal.open { cli.TRACE, columns = 50, rows = 20 }
    local shown = term:enter("trace.sched:head(1000)")
    says("… 14 of 1000 rows\n", shown)
    says(" ms", shown)
    assert.is_true(select(2, shown:gsub("\n", "")) < 20)
    for line in shown:gmatch("[^\n]+") do
      assert.is_true(utf8.len(line) <= 50, line)
    end
  end)

  it("takes and shows wide characters, and no escape sequence from a value", function()
    local term <close> = terminal.open { TWO, env = { LC_ALL = "C", NO_COLOR = "1" } }
    assert.equal("6\n", term:enter('#"界面"'))
    assert.equal("\\x1b]0;x\n", term:enter([["\27]0;x"]]))
    assert.not_matches("\27%]", term.raw)
  end)

  describe("continues", function()
    it("unfinished input on the next line", function()
      local term <close> = terminal.open { TWO }
      term:send("for i = 1, 2 do\r")
      term:expect("\n>> ")
      term:send("\tprint(i * 21)\r")
      term:expect("\n>> ")
      assert.equal("21\n42\n", term:enter("end"))
    end)

    it("a pasted chain, which runs once", function()
      local term <close> = terminal.open { cli.TRACE }
      term:send('trace.kill\r\t:select("pid")\r  -- the first\r  :head(1)\r')
      local shown = term:prompt()
      assert.matches("\npid\n158\n1 row\n$", shown)
      assert.not_matches("oom", shown)
    end)

    it("a paste that is larger than the terminal's buffer", function()
      local term <close> = terminal.open { TWO }
      term:enter("sum = 0")
      local lines = {}
      for i = 1, 200 do
        lines[i] = ("if sum then\r\tsum = sum + %d\rend\r"):format(i)
      end
      term:send(table.concat(lines) .. '"total " .. sum\r')
      term:expect("total 20100\n")
    end)

    it("the last value or assignment, when a line that starts with a colon is typed", function()
      local term <close> = terminal.open { cli.TRACE }
      term:enter("trace.kill")
      assert.equal("pid\n158\n187\n2 rows\n", term:enter(':select("pid")'))
      term:enter("local few = trace.sched")
      term:enter("  :head(3)")
      assert.equal("3\n", term:enter("#few"))
    end)

    it("nothing after Ctrl-C at the prompt", function()
      local term <close> = terminal.open { TWO }
      term:send("x = {\r")
      term:expect("\n>> ")
      term:send("1,")
      term:expect("1,")
      term:send(terminal.CTRL_C)
      term:prompt()
      assert.equal("nil\n", term:enter("x"))
    end)
  end)

  describe("at Tab", function()
    local term
    lazy_setup(function()
      term = terminal.open { cli.TRACE }
      term:enter('local top = trace.sched:group_by("cpu"):agg("busy_time = sum(dur)")')
      term:enter("first_kill, nested = trace.kill[1], { inner = { value = 1 } }")
    end)
    lazy_teardown(function() local _ <close> = term end)

    -- The line as it stands after the keys, which is then given up.
    local function line_after(keys)
      term:send(keys .. "§")
      local shown = term:expect("§")
      term:send(terminal.CTRL_C)
      term:prompt()
      return shown:sub(1, -#"§" - 1)
    end

    for _, case in ipairs {
      { "tracel\t.dur\t", "tracelua.duration(" },
      { "first_\t", "first_kill" },
      { "plot.hi\t", "plot.histogram(" },
      { "nes\t.i\t.v\t", "nested.inner.value" },
      { "trace.thread_\t", "trace.thread_state" },
      { "trace:win\t", "trace:window(" },
      { "trace.metadata.system_re\t", "trace.metadata.system_release" },
      { "trace.sched:inters\t", "trace.sched:intersect(" },
      { 'trace.sched:col("dur"):perc\t', 'trace.sched:col("dur"):percentile(' },
      { 'trace.sched:group_by("cpu"):\t', 'trace.sched:group_by("cpu"):agg(' },
      { 'trace.sched:select("ts", "end\t', 'trace.sched:select("ts", "end_state"' },
      { "trace.kill:sort('-proc\t", "trace.kill:sort('-process_name'" },
      { 'trace.memory:agg("n = ma\trs\t', 'trace.memory:agg("n = max(rss' },
      { 'trace.sched:where("end\t ~= nil an\tthread_n\t',
        'trace.sched:where("end_state ~= nil and thread_name' },
      { 'top:derive("x", "coal\tbu\t', 'top:derive("x", "coalesce(busy_time' },
      { 'top:agg("n = count() wh\tbu\t', 'top:agg("n = count() where busy_time' },
      { 'top:agg("n = sum(cpu) / arg_ma\tbu\t', 'top:agg("n = sum(cpu) / arg_max(busy_time' },
      { 'top:sort("-(1 + bu\t', 'top:sort("-(1 + busy_time' },
      { 'top:select("x = `bu\t', 'top:select("x = `busy_time`' },
      { 'trace.slice:where("name == \'doF\t', 'trace.slice:where("name == \'doFrame\'' },
      { 'top:sort("bu\t', 'top:sort("busy_time"' },
      { 'trace.cpu:agg("all = count()"):col("\t', 'trace.cpu:agg("all = count()"):col("all"' },
      { "trace.slice:where{ track_n\t", "trace.slice:where{ track_name = " },
      { 'trace.sched:where{thread_name = "ui \t', 'trace.sched:where{thread_name = "ui main"' },
      { 'trace.kill:where{kind = {"a", "o\t', 'trace.kill:where{kind = {"a", "oom"' },
      { 'trace.slice:where("name", "==", "doF\t', 'trace.slice:where("name", "==", "doFrame"' },
      { 'top:join(top, { h\t"an\t', 'top:join(top, { how = "anti"' },
      { 'top:join(trace.cpu):col("capa\t', 'top:join(trace.cpu):col("capacity"' },
      { 'trace:events("mark_v\t):col("pi\t', 'trace:events("mark_victim"):col("pid"' },
      { "first_kill.oom\t", "first_kill.oom_score_adj" },
      { 'tracelua.run("overr\t', 'tracelua.run("overrun"' },
      { 'help("merge\t', 'help("merge_overlaps"' },
      { ".ru\too\t", ".run oom " },
      { ".run cpu to\t", ".run cpu top=" },
      { ".load " .. cli.ROOT .. "/Makef\t", ".load " .. cli.ROOT .. "/Makefile" },
    } do
      it("completes " .. case[2]:gsub("^%.load.*", "a file"), function()
        assert.equal(case[2], line_after(case[1]))
      end)
    end

    it("lists the names that are possible", function()
      assert.matches("\nsample +sched +slice .*stats .*\n> trace.s$", line_after("trace.s\t"))
    end)

    it("runs none of the user's code", function()
      term:enter("calls = 0; function spy() calls = calls + 1; return trace.sched end")
      term:enter("trap = setmetatable({}, { __index = spy, __pairs = spy, __call = spy })")
      for _, keys in ipairs { "spy():\t", "trap.\t", "trap.a.\t", "trap():\t", "trap[spy()].\t" } do
        line_after(keys)
      end
      assert.equal('top:where(spy):col("cpu"', line_after('top:where(spy):col("cp\t'))
      assert.equal("0\n", term:enter("calls"))
    end)
  end)

  describe("keeps a history", function()
    it("that the next session has, for the arrows and Ctrl-R", function()
      local env = { HOME = cli.folder() }
      do
        local term <close> = terminal.open { TWO, env = env }
        term:enter("111 * 3")
        term:send('("a")\r:rep(4)\r')
        term:expect("\naaaa\n> ")
      end
      local saved = cli.read(env.HOME .. "/.local/state/traceLua/history")
      assert.equal('111 * 3\n("a"):rep(4)\n', saved)
      local term <close> = terminal.open { TWO, env = env }
      assert.equal("aaaa\n", term:enter(terminal.UP))
      term:send(terminal.CTRL_R .. "111\r")
      term:expect("333\n> ")
    end)

    it("of bounded length", function()
      local state = cli.folder { ["traceLua/history"] = ("1\n"):rep(5000) .. "7 * 6\n" }
      local term <close> = terminal.open { TWO, env = { XDG_STATE_HOME = state } }
      assert.equal("42\n", term:enter(terminal.UP))
      assert.equal(2000, select(2, cli.read(state .. "/traceLua/history"):gsub("\n", "")))
    end)

    it("or says once that it cannot", function()
      local term <close> = terminal.open { TWO, env = { XDG_STATE_HOME = TWO } }
      assert.matches("^warning: the history is not saved: .*\n1\n$", term:enter("1"))
      assert.equal("2\n", term:enter("2"))
    end)
  end)

  describe("at Ctrl-C", function()
    local STARTS = 'print("has" .. " started") '

    local function interrupt(term, code)
      term:send(code .. "\r")
      term:expect("has started\n")
      term:await_work()
      term:send(terminal.CTRL_C)
    end

    for _, case in ipairs {
      { "a loop", STARTS .. "while true do end" },
      { "a loop that catches errors", STARTS .. "repeat pcall(spin) until false" },
      { "a coroutine", "coroutine.wrap(function() " .. STARTS .. "spin() end)()" },
      { "coroutines within coroutines", STARTS .. "coroutine.wrap(function() "
        .. "repeat coroutine.resume(coroutine.create(spin)) until false end)()" },
      { "a metric's own state", "tracelua.run('spin.lua', trace)" },
    } do
      it("stops " .. case[1] .. ", and keeps the trace and the variables", function()
        local dir = cli.folder { ["spin.lua"] = STARTS .. "while true do end" }
        local term <close> = terminal.open { cli.TRACE, dir = dir }
        term:enter("local kept = 40; function spin() while true do end end")
        interrupt(term, case[2])
        says("interrupted\n", term:prompt())
        assert.equal("42\n", term:enter("kept + #trace.kill"))
      end)
    end

    -- One call that tries globs that backtrack on many long strings: a quarter of an hour's work.
    it("stops one of our operators", function()
      local term <close> = terminal.open { cli.TRACE }
      term:enter('a, rows, globs = ("a"):rep(1000), {}, {}')
      term:enter("for i = 1, 20000 do rows[i] = { s = a .. a .. i } end t = tracelua.table(rows)")
      term:enter('for i = 1, 20 do globs[i] = "*" .. a .. "b" .. i end')
      interrupt(term, STARTS .. 'x = t:where("s", "glob", globs)')
      says("interrupted\n", term:prompt())
      assert.equal("nil\t2\n", term:enter("x, #trace.kill"))
    end)

    it("stops an export, and keeps the old file", function()
      local dir = cli.folder { ["all.json"] = "old" }
      local term <close> = terminal.open { cli.TRACE, dir = dir }
      term:enter("all = {} for i = 1, 2000 do all[i] = trace.sched end")
      term:enter("setmetatable(all, { __tostring = function() return 'many' end })")
      term:send(".export all.json\r")
      term:expect("\n")
      term:await_work()
      term:send(terminal.CTRL_C)
      says("interrupted\n", term:prompt())
      assert.same({ "all.json" }, cli.names(dir))
      assert.equal("old", cli.read(dir .. "/all.json"))
    end)

    it("says that Lua's own C cannot be stopped, and ends at the second", function()
      local term <close> = terminal.open { TWO }
      interrupt(term, STARTS .. 'string.find(("a"):rep(9999), ".-.-.-.-.-b")')
      term:expect("a second Ctrl-C ends the process\n")
      term:send(terminal.CTRL_C)
      assert.equal(130, (term:status()))
    end)
  end)

  it("leaves the terminal as it found it when it is terminated", function()
    local term <close> = terminal.open { TWO, around = "stty -g" }
    local before = assert(term.opening:match("^(%x+:%S+)\n"))
    cli.shell("kill " .. term.pid)
    local _, rest = term:status()
    assert.equal(before, rest:match("(%S+)\n$"))
  end)

  it("runs a script first with -i, and keeps its variables", function()
    local script = "local n = params.n\nfunction twice() return 2 * n end\nreturn n"
    local dir = cli.folder { ["a.lua"] = script }
    local term <close> = terminal.open { "-i", "a.lua", "-p", "n=21", TWO, dir = dir }
    assert.matches("\n21\n$", term.opening)
    assert.equal("21\t42\n", term:enter("n, twice()"))
  end)
end)
