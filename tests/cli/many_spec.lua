local cli = require "tests.support.cli"
local scripts = require "tests.support.scripts"

local TINY, LOSSY = cli.read(scripts.TINY), cli.read(scripts.LOSSY)

local function field_of(lines, name)
  local values = {}
  for i, line in ipairs(lines) do
    values[i] = line[name] or false
  end
  return values
end

describe("many traces", function()
  local dir = cli.folder {
    tiny = TINY,
    lossy = LOSSY,
    empty = "",
    ["-dash"] = TINY,
    ["in/b 'quoted\" $x"] = TINY,
    ["in/a/deep"] = TINY,
    ["in/.hidden"] = "",
    ["in/out.jsonl"] = "from an earlier run",
  }

  it("come from folders in sorted order, whatever their names", function()
    cli.json { "-e", "1", "-o", "in/out.jsonl", "--", "-dash", "in/", dir = dir }
    local lines = cli.decode(cli.read(dir .. "/in/out.jsonl"))
    assert.same({ "-dash", "in/a/deep", "in/b 'quoted\" $x" }, field_of(lines, "trace"))
  end)

  it("keep the input's order when the first is slow", function()
    local code = "for _ = 1, #trace.sched > 2 and 2e7 or 0 do end return #trace.sched > 2"
    local _, ran = cli.json { "-j", "3", "-e", code, "lossy", "tiny", "tiny", dir = dir }
    assert.same({ true, false, false }, field_of(ran.lines, "result"))
  end)

  it("give the lines that each gives alone", function()
    local function out(...)
      return cli.run({ "-f", "json", "-e", "trace.sched", dir = dir, ... }).out
    end
    assert.equal(out("lossy") .. out("empty") .. out("tiny"), out("lossy", "empty", "tiny"))
  end)

  it("lose one line to a process that dies", function()
    local code = 'if #trace.sched > 2 then os.execute("kill -9 $PPID") end return 1'
    local _, ran = cli.json { "-e", code, "lossy", "tiny", dir = dir, status = 4 }
    assert.same({ "its process was ended: Killed", false }, field_of(ran.lines, "error"))
  end)

  it("exit with the gravest status", function()
    local function status(code, ...)
      return cli.run({ "--check", "result", "-e", code, dir = dir, ... }).status
    end
    assert.equal(5, status("true", "lossy", "tiny"))
    assert.equal(1, status("false", "lossy", "tiny"))
    assert.equal(3, status("false", "lossy", "empty", "tiny"))
    assert.equal(4, status("error()", "empty", "tiny"))
    assert.equal(2, status("#trace.sched > 2 and error() or 7", "empty", "lossy", "tiny"))
  end)

  it("make one CSV table of each block", function()
    local ran = cli.run { "-f", "csv", "-e", "{ n = 1 }", "tiny", "empty", "lossy", dir = dir }
    assert.equal("trace,quality,n\ntiny,complete,1\nlossy,lossy,1\n", ran.out)
    cli.assert_says("warning: lossy: CPU", ran.err)
    ran = cli.run { "-f", "csv", "-e", '{ n = 1, t = { "a\\n\\nb" } }', "tiny", "tiny", dir = dir }
    assert.equal(
      "trace,quality,n\n" .. ("tiny,complete,1\n"):rep(2)
        .. "\ntrace,quality,table,value\n" .. ('tiny,complete,t,"a\n\nb"\n'):rep(2),
      ran.out
    )
  end)

  it("keep what each prints with its result", function()
    local ran = cli.run { "-e", 'print("said") return 1', "tiny", "tiny", dir = dir }
    local one = "said\n-e · tiny\n\n1\n\nquality: complete\n"
    assert.equal(one .. "\n" .. one, ran.out)
  end)

  it("show progress on a terminal after half a second, and clear it", function()
    local code = 'os.execute("sleep 0.7")'
    local ran = cli.run { "-j1", "-e", code, "tiny", "tiny", dir = dir, terminal = 80 }
    cli.assert_says(" 50%  1 of 2 traces\27[K", ran.out)
    assert.is_nil(ran.out:match("[^\r]*$"):find("traces"))
  end)

  it("refuse an empty folder", function()
    assert.equal(3, cli.run({ "-e", "1", cli.folder() }).status)
  end)
end)
