-- traceLua events, --absolute, and the column `text` behind them.

local cli = require "tests.support.cli"
local ftrace = require "tests.support.ftrace"
local perfetto = require "tests.support.perfetto"
local line = ftrace.line

local TRACE = ftrace.save(line("alpha", 1, 0, 0, "tick: n=1 \27[31m")
  .. line("beta", 2, 1, 500, "tock: n=2")
  .. line("beta", 2, 1, 501, "<stack trace>") .. " => leaf\n => root\n"
  .. line("alpha", 1, 0, 2000, "tracing_mark_write: B|1|draw"))

local function run(arguments, path)
  return cli.shell("traceLua " .. arguments .. " " .. cli.quote(path or TRACE))
end

local function names(arguments)
  local found = {}
  for name in run("events " .. arguments).out:gmatch(":%d +(%a+)") do found[#found + 1] = name end
  return table.concat(found, " ")
end

describe("traceLua events", function()
  it("lists each event with its payload and stack, and no control character", function()
    local out = run("events").out
    assert.matches("^0.000000000  cpu0  alpha:1  tick   n=1 [^\27]*\n"
      .. "0.000500000  cpu1  beta:2   tock   n=2\n    => leaf\n    => root\n"
      .. "0.002000000  cpu0  alpha:1  print  B|1|draw\n$", out)
    assert.equal(3, run("summary", ftrace.save(out)).status)
  end)

  it("keeps what the filters and the window ask for", function()
    assert.same({ "tick tock", "tick print", "tock", "tock", "tock" }, {
      names("-p event='t*'"), names("-p thread=alpha"), names("-p cpu=1"), names("-p tid=2"),
      names("--from 1us --to 2ms"),
    })
    assert.is_nil(run("events -p stacks=false").out:find("leaf"))
  end)

  it("says what is wrong with a filter", function()
    local ran = run("events -p event=tack")
    assert.equal(5, ran.status)
    cli.assert_says("no event matches event=tack; did you mean", ran.err)
    assert.equal(2, run("events -p events=tick").status)
  end)

  it("gives a table in another format", function()
    cli.assert_says('100000500000,1,2,beta,tock,n=2,"root;leaf"\n', run("events -f csv").out)
  end)

  it("lists a track event beside kernel events, and a marker once", function()
    local path = ftrace.save(perfetto.bytes {
      perfetto.marker(1, 1, "B|1|draw"),
      { timestamp = 5, track_event = { type = 3, name = "click" } },
    })
    local out = run("events", path).out
    assert.matches("^[^\n]*print +B|1|draw\n[^\n]*slice +click dur=0\n$", out)
  end)

  it("lists Perfetto's events and perf's samples", function()
    assert.matches("sched_switch +[^\n]*next_pid=%d",
      run("events", ftrace.TRACES .. "two-switches.pftrace").out)
    assert.matches("period=%d", run("events", ftrace.TRACES .. "zstd.perf.data").out)
  end)
end)

describe("--absolute", function()
  it("shows and takes the recorder's timestamps", function()
    assert.matches("^100.000500000  cpu1[^\n]*\n$",
      run("events -p stacks=false --absolute --from 100.0005s --to 100.002s").out)
    assert.matches("100.002000 s", run("--absolute -e 'trace.ftrace_event'").out)
    assert.equal("2\n", run("--absolute --from 99s --to 100.001s -e '#trace.ftrace_event'").out)
  end)

  it("says where the trace lies, if the window is outside it", function()
    cli.assert_says("runs from 100.000000 s to 100.002000 s", run("--absolute --to 1s -e 1").err)
    cli.assert_says("for a timestamp, add --absolute", run("--from 100.001s -e 1").err)
  end)
end)

describe("the text of ftrace_event", function()
  it("follows its rows through operators and windows, and is shown only if selected", function()
    local trace = ftrace.load(cli.read(TRACE))
    assert.same({ "ts", "cpu", "utid", "name", "flags" }, trace.ftrace_event:columns())
    local late = trace:window(ftrace.ts(1), ftrace.ts(3000)).ftrace_event:sort("-ts")
    assert.same({ "B|1|draw", "n=2" }, ftrace.lines(late, "text"))
    assert.equal("tock", late:where("text glob 'n=*'")[1].name)
    assert.error_matches(function() late:args("n") end, "have args")
  end)
end)
