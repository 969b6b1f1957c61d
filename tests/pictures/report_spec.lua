-- The html and markdown formats, and `traceLua report`.

local cli = require "tests.support.cli"
local dkjson = require "dkjson"
local packs = require "tests.support.packs"
local patiently = require "tests.support.patiently"
local scripts = require "tests.support.scripts"

local function count(text, pattern) return select(2, text:gsub(pattern, "")) end

local PROBE = scripts.metric(
  'order = { "findings", "time", "runs" }, outputs = { time = { unit = "ns" } },',
  [[tracelua.warn("a_b is *odd*")
    local runs = trace.sched:select("dur", "open")
    return { findings = { "1. slow" }, time = 1240000000, runs = runs }]])

describe("markdown", function()
  it("has a heading, the checks, aligned tables with units, the quality and warnings", function()
    local dir = cli.folder { ["a.lua"] = PROBE, t = cli.read(scripts.TINY) }
    assert.equal([[
### probe · t

- Check **passed**: time \> 0 (time = 1240000000)

#### findings

- 1\. slow

|   time |
| -----: |
| 1.24 s |

#### runs

|    dur | open  |
| -----: | ----- |
| 100 µs | false |
|   0 ns | true  |

Quality: **complete**

- Warning: a_b is \*odd\*
]], cli.run({ "-f", "markdown", "--check", "time > 0", "a.lua", "t", dir = dir }).out)
  end)
end)

describe("html", function()
  it("is not begun for wrong usage", function()
    local ran = cli.run { "-f", "html", "cpu", "-p", "x=1", scripts.TINY }
    assert.same({ 2, "" }, { ran.status, ran.out })
  end)

  it("is one page for many traces, with those that failed", function()
    local dir = cli.folder { a = cli.read(scripts.TINY), b = "junk", c = cli.read(scripts.LOSSY) }
    local ran = cli.run { "-f", "html", "-j", "2", "cpu", dir }
    assert.equal(3, ran.status)
    assert.same({ 1, 3, 1, 1 }, {
      count(ran.out, "<!DOCTYPE"), count(ran.out, "<article>"), count(ran.out, '<pre class="error'),
      count(ran.out, "</html>\n$"),
    })
    cli.assert_says(">lossy, coverage 83.", ran.out)
  end)
end)

describe("a long table", function()
  for format, most in pairs { html = 2000, markdown = 100 } do
    it("says in " .. format .. " how much is left out", function()
      local code = "local r = {} for i = 1, 2500 do r[i] = { s = 'row' .. i } end return r"
      local text = cli.run({ "-f", format, "-e", code, scripts.TINY }).out
      assert.equal(most, count(text, "row%d"))
      cli.assert_says(("The first %d of 2500 rows"):format(most), text)
    end)
  end
end)

describe("report", function()
  local function report(...)
    local dir = cli.folder()
    local ran = cli.run { "report", dir = dir, ... }
    ran.files = cli.names(dir)
    ran.file = ran.files[1] and cli.read(dir .. "/" .. ran.files[1])
    return ran
  end

  it("shows or names every metric, and is the same each time", function()
    local ran = report(cli.TRACE, "-o", "r.html")
    assert.same({ 0, "", "" }, { ran.status, ran.out, ran.err })
    local page, left_out = ran.file:match('^(.*)<article class="left%-out">(.*)$')
    for _, metric in ipairs(cli.json({ "list" }).result) do
      local shown = count(page, '<article id="metric%-' .. metric.name .. '">')
      assert.equal(1, shown + count(left_out, "<tr><td>" .. metric.name .. "</td>"), metric.name)
    end
    cli.assert_says('<ul class="findings"><li><a href="#metric-oom">', page)
    assert.equal(1, count(page:match("(.*)<nav>"), "OOM killer ended app %(158"))
    cli.assert_says("<td>hotspots</td><td>needs sample</td>", left_out)
    assert.equal(ran.file, report(cli.TRACE).out)
  end)

  it("opens with the quality, tells each of the trace's warnings once, and has its gaps", function()
    local warning = cli.json({ "-e", "1", scripts.LOSSY }).quality.warnings[1]:match("^[^']*")
    local opening, rest = report(scripts.LOSSY).out:match("<main>(.-)<nav>(.*)")
    cli.assert_says('<span class="badge lossy">', opening)
    local gaps = dkjson.decode(rest:match('id="timeline%-data">(.-)</script>'), 1, dkjson.null).gaps
    assert.equal(cli.eval('#trace.loss:where("ts ~= nil")', scripts.LOSSY),
      #gaps.cells // #gaps.columns)
    cli.assert_says(warning, opening)
    assert.is_nil(rest:find(warning, 1, true))
  end)

  it("takes its format from -f, the file's name or the terminal", function()
    assert.matches("^### report", report(scripts.TINY, "-o", "r.md").file)
    assert.matches("^report · ", report(scripts.TINY, "-o", "r.txt").file)
    assert.matches("^<!DOCTYPE", report(scripts.TINY, "-o", "r.txt", "-f", "html").file)
    local ran = cli.run { "report", "-q", scripts.TINY, terminal = 80, env = { NO_COLOR = 1 } }
    assert.matches("^report · .*\ncpu · ", ran.out)
  end)

  it("takes in a pack's metrics, and one that fails spoils only its own section", function()
    local needy = scripts.metric("params = { app = { required = true } },")
    local pack = packs.folder("team", 1, {
      ["metrics/probe.lua"] = packs.metric('return { findings = { "<b>odd</b>" } }'),
      ["metrics/raises.lua"] = packs.metric('error("boom")'),
      ["metrics/spins.lua"] = packs.metric("while true do end"),
      ["metrics/typo.lua"] = "return metric {",
      ["metrics/undrawable.lua"] =
        packs.metric("return plot.timeline { { ts = math.maxinteger, dur = 1, cpu = 0 } }"),
      ["metrics/needy.lua"] = needy,
    })
    local dir = cli.folder()
    patiently(1000, function(limit)
      local ran = cli.run {
        "report", scripts.TINY, "-o", "r.html", "--timeout", limit,
        dir = dir, env = { TRACELUA_PATH = pack },
      }
      assert.same({ 4, 4 }, { ran.status, count(ran.err, "traceLua: team/%a+ failed: ") })
      local page = cli.read(dir .. "/r.html")
      assert.equal(4, count(page, '<pre class="error">'))
      cli.assert_says(">team/probe</a><span>&lt;b&gt;odd&lt;/b&gt;</span>", page:match("(.*)<nav>"))
      cli.assert_says("<td>team/needy</td><td>needs -p app</td>", page)
      cli.assert_says("<dt>cpu_time</dt>", page)
      assert.matches("</html>\n$", page)
    end)
  end)

  it("keeps to a window", function()
    local text = report(cli.TRACE, "--to", "1s", "-f", "markdown").out
    cli.assert_says("1.00 s from 0.000000 s", text)
    assert.is_nil(text:find("OOM killer"))
  end)

  it("writes nothing for wrong usage or an unusable trace", function()
    local junk = cli.write(cli.folder() .. "/junk", "junk")
    for _, case in ipairs {
      { 2, "name one trace" }, { 2, "name one trace", cli.TRACE, cli.TRACE },
      { 2, "is a folder", cli.ROOT .. "/examples" }, { 2, "html, markdown or table", "-f", "csv" },
      { 3, "not a trace", junk }, { 5, "no slice matches", cli.TRACE, "--during", "nothing" },
    } do
      local ran = report("-o", "r.html", table.unpack(case, 3))
      assert.same({ case[1], {} }, { ran.status, ran.files })
      cli.assert_says(case[2], ran.err)
    end
  end)
end)
