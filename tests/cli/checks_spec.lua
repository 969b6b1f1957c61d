local cli = require "tests.support.cli"
local scripts = require "tests.support.scripts"

local LOSSY = scripts.LOSSY
local SOURCE = scripts.metric("outputs = { rare = {} },", "return { n = 2, rows = trace.sched }")

local function check(arguments) return scripts.run(SOURCE, arguments) end

describe("--check", function()
  it("sees the result's keys, native tables, the quality and Lua's library", function()
    local line = check { "--check", "n == 2 and #rows:head(1) == math.abs(-1)", "--check",
      "quality.coverage == 1 and result.n < tracelua.duration('1ms')" }
    assert.same({ "passed", "passed" }, { line.checks[1].verdict, line.checks[2].verdict })
  end)

  it("takes durations and sizes as expressions do, and leaves strings alone", function()
    check { "--check", "16.6ms == 16600000 and 1min == 60e9 and n < 3ns and 1.5KiB == 1536",
      "--check", [=[#'1s' + #"\"2ms" + #[[3us]] == 9 and ({ p1s = 1 }).p1s == 0x1]=] }
    local ran = cli.run { "-e", "{ n = 2 }", "--check", "n < 5MB", scripts.TINY }
    assert.equal(2, ran.status)
    cli.assert_says("MiB", ran.err)
  end)

  it("fails if any does, and shows the values and the result", function()
    local line, ran = check { "--check", "n > 5", "--check", "n > 0", status = 1 }
    assert.equal("traceLua: check failed: n > 5 (n = 2)\n", ran.err)
    assert.equal(2, line.result.n)
  end)

  it("never passes by a slip", function()
    local function detail(text, status)
      return check({ "--check", text, status = status }).checks[1].detail
    end
    cli.assert_says("did you mean 'rows'", detail("rws ~= 0", 2))
    cli.assert_says("not true or false", detail("n", 2))
    cli.assert_says("gives no 'rare'", detail("rare ~= 1", 5))
  end)

  it("is exactly one expression", function()
    for _, text in ipairs { "n > 0,9", "n > 0, n > 5", "n > 5) or (true", "" } do
      local ran = cli.run { "-e", "{ n = 2 }", "--check", text, scripts.TINY }
      assert.equal(2, ran.status, text)
    end
    check { "--check", "math.max(n, 1) == 2 -- a comment, with a comma" }
  end)

  describe("on nested keys", function()
    local source = scripts.metric("outputs = { disk = { columns = { rare = {} } } },", [[return {
      disk = { io = { reads = 1 } }, list = { { a = 1 }, { b = 2 } }, quality = { status = "own" },
    }]])
    for text, status in pairs {
      ['quality.statu ~= "lossy"'] = 2, ["result.dsk ~= 0"] = 2, ["disk.io.raeds ~= 0"] = 2,
      ["list[1].c == nil"] = 2, ["list.a ~= 0"] = 2, ["quality.status.x ~= 0"] = 2,
      ["disk.io.reads ~= math.hug"] = 2, ["disk.rare ~= 0"] = 5,
      ["list[1].b == nil and list[3] == nil and #list == 2 and next(disk) == 'io'"] = 0,
      ['quality.status == "complete" and result.quality.status:upper() == "OWN"'] = 0,
    } do
      it(("exits %d for %s"):format(status, text), function()
        scripts.run(source, { "--check", text, status = status })
      end)
    end
  end)

  it("offers the nearest of all the keys of quality", function()
    local run = cli.run { "-e", "{ n = 1 }", "--check", "quality.statu == 1", scripts.TINY }
    cli.assert_says("did you mean 'status'", run.err)
  end)

  it("follows the same rules in rollup", function()
    for text, status in pairs {
      ["runs > 0,9"] = 2, ["result.rusn ~= 0"] = 2, ["measures[1].mdian ~= 0"] = 2,
      ["result.runs == 1 and measures[1].median == 2"] = 0,
    } do
      local dir = cli.folder { ["m.lua"] = scripts.metric("", "return { n = 2 }") }
      cli.json { "rollup", "m.lua", "--check", text, scripts.TINY, dir = dir, status = status }
    end
  end)

  it("is inconclusive on a lossy trace, unless it is covered well enough", function()
    check { "--check", "n == 2", trace = LOSSY, status = 5 }
    check { "--check", "n == 3", trace = LOSSY, status = 5 }
    check { "--check", "n == 2", "--min-coverage", "0.84", trace = LOSSY, status = 5 }
    check { "--check", "n == 2", "--min-coverage", "0.83", trace = LOSSY, status = 0 }
    check { "--check", "n == 3", "--min-coverage", "0.83", trace = LOSSY, status = 1 }
  end)

  it("is implied by --min-coverage", function()
    check { trace = LOSSY, status = 0 }
    check { "--min-coverage", "0.9", trace = LOSSY, status = 5 }
  end)
end)

describe("--junit", function()
  it("has a case for each check and trace, and for each trace without a result", function()
    local dir = cli.folder { ["<a>"] = cli.read(scripts.TINY), b = cli.read(LOSSY), ["c\27"] = "" }
    local ran = cli.run {
      "-e", "{ n = 1 }", "--check", "n < 2", "--check", 'n == "&"', "--junit", "out.xml",
      "<a>", "b", "c\27", dir = dir,
    }
    assert.equal(3, ran.status)
    local xml = cli.read(dir .. "/out.xml")
    cli.assert_says('tests="5" failures="1" errors="3"', xml)
    cli.assert_says('<testcase classname="&lt;a&gt;" name="n &lt; 2"/>', xml)
    cli.assert_says('== &quot;&amp;&quot;">\n    <failure type="failed" message="n = 1"/>', xml)
    cli.assert_says('<testcase classname="c\\x1b" name="runs">\n    <error type="error"', xml)
  end)
end)
