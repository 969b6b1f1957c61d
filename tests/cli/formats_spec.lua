local cli = require "tests.support.cli"
local scripts = require "tests.support.scripts"

local TINY = scripts.TINY

local function shown(format, code, options)
  options = options or {}
  local ran = cli.run(table.move({ "-f", format, "-e", code, TINY }, 1, 5, #options + 1, options))
  assert.equal(0, ran.status, ran.err)
  return ran.out
end

local function table_of(rows, names)
  return ("tracelua.table({ %s }, { %s })"):format(rows, names)
end

local function numbered(count)
  return ("local r = {} for i = 1, %d do r[i] = { i = i } end return "):format(count)
end

describe("json", function()
  local function result(code) return shown("json", code):match('"result":(.*),"quality"') end

  it("has one line of fixed form", function()
    local source = scripts.metric('order = { "z", "t" },', "return {a = {}, b = 1, t = {}, z = 2}")
    local dir = cli.folder { ["a.lua"] = source, t = cli.read(TINY) }
    assert.equal(
      '{"metric":"probe","version":"1.2.3","trace":"t","result":{"z":2,"t":[],"b":1,"a":[]},'
        .. '"quality":{"status":"complete","coverage":1,"warnings":[]},"settings":{}}\n',
      cli.run({ "-f", "json", "a.lua", "t", dir = dir }).out
    )
  end)

  it("keeps numbers exact, and has null for those that JSON lacks", function()
    assert.equal(
      "[9223372036854775807,-9223372036854775808,0.1,0.30000000000000004,1e+100,null,null,null]",
      result "{ math.maxinteger, math.mininteger, 0.1, 0.1 + 0.2, 1e100, 0/0, 1/0, tracelua.null }"
    )
  end)

  it("escapes controls and replaces invalid UTF-8", function()
    assert.equal(
      [["\"\\\n\u0000\u001b\u009bé� ��� �� ����"]],
      result [["\"\\\n\0\27\u{9b}é\xff \xed\xa0\x80 \xc0\x80 \xf4\x90\x80\x80"]]
    )
  end)

  it("writes tables, rows, columns and sparse lists", function()
    local t = table_of('{ b = 1, a = "x" }, { c = true }', '"b", "a", "c"')
    assert.equal('[{"b":1,"a":"x","c":null},{"b":null,"a":null,"c":true}]', result(t))
    assert.equal('{"a":"x","b":1}', result(t .. "[1]"))
    assert.equal("[1,null]", result(t .. ':col("b")'))
    assert.equal('{"1":1,"3":3,"a":4}', result "{ 1, nil, 3, a = 4 }")
    assert.equal("null", result "nil")
  end)

  it("writes a table of several blocks whole", function()
    local rows = cli.eval(numbered(2049) .. "tracelua.table(r)", TINY)
    assert.equal(2049, #rows)
    for i, row in ipairs(rows) do
      assert.equal(i, row.i)
    end
  end)

  it("sends print to standard error", function()
    local line, ran = cli.json { "-e", 'print("a", 1, nil) return 2', TINY }
    assert.same({ 2, "a\t1\tnil\n" }, { line.result, ran.err })
  end)
end)

describe("csv", function()
  it("quotes text, and keeps formulas from running", function()
    local rows = [[{ s = "=1+1", n = -1 }, { s = ' @a,"b"' }, { s = "" }, { s = "a\nb\27" }, {}]]
    local expected = 's,n\n\'=1+1,-1\n"\' @a,""b""",\n"",\n"a\nb\\x1b",\n,\n'
    assert.equal(expected, shown("csv", table_of(rows, '"s", "n"')))
    assert.equal("'-x\n'+y\n", shown("csv", '{ ["-x"] = "+y" }'))
  end)

  it("has a block for the scalars and one for each table", function()
    local code = '{ n = 1, deep = { m = 2 }, runs = trace.sched:select("dur"), notes = { "a" } }'
    assert.equal(
      "n,deep.m\n1,2\n\ntable,value\nnotes,a\n\ntable,dur\nruns,100000\nruns,0\n",
      shown("csv", code)
    )
  end)
end)

describe("table", function()
  it("shows a plain script's value alone", function()
    assert.equal("1234567\n", shown("table", "1234567"))
    assert.equal("", shown("table", "nil"))
  end)

  it("shows a metric with its units, bars, order and quality", function()
    local source = scripts.metric(
      [[order = { "time", "share", "runs" }, outputs = { time = { unit = "ns" },
        share = { unit = "ratio" }, runs = { columns = { part = { unit = "ratio" } } } },]],
      [[local runs = trace.sched:select("ts", "dur"):derive("part", trace.sched:col("dur") / 4e5)
        return { time = 1240e6, share = 0.5, runs = runs, advice = { "rest" } }]]
    )
    local dir = cli.folder { ["a.lua"] = source, t = cli.read(TINY) }
    assert.equal([[
probe · t

time   1.24 s
share   50.0% ██████████

runs
          ts     dur   part
  0.000000 s  100 µs  25.0% ███
  0.000100 s    0 ns     0%

advice
  • rest

quality: complete
]], cli.run({ "a.lua", "t", dir = dir }).out)
  end)

  it("aligns wide and combining characters", function()
    local t = table_of('{ s = "日本語", n = 1 }, { s = "e\\u{301}", n = 22 }', '"s", "n"')
    assert.equal("s        n\n日本語   1\ne\u{301}       22\n", shown("table", t))
  end)

  it("cuts text, then drops columns, to fit the width", function()
    local t = table_of('{ s = ("x"):rep(50), n = 123, last = 4 }', '"s", "n", "last"')
    local function at(columns) return shown("table", t, { env = { COLUMNS = columns } }) end
    assert.equal("s                 n  last\nxxxxxxxxxxxxx…  123     4\n", at(25))
    assert.equal("s                   n\nxxxxxxxxxxxxxxx…  123\n… 1 more column: last\n", at(21))
  end)

  it("keeps the end of a package's or a path's name", function()
    local t =
      table_of('{ s = "com.example.player:remote" }, { s = "/vendor/bin/hw/camera" }', '"s"')
    local text = shown("table", t, { env = { COLUMNS = 16 } })
    assert.equal("s\ncom.…ayer:remote\n/ven…n/hw/camera\n", text)
  end)

  local LONG = numbered(70) .. "r"

  it("cuts a long table on a terminal only", function()
    local text = shown("table", LONG, { "-q", terminal = 80, env = { NO_COLOR = 1 } })
    cli.assert_says("\n50\n… 70 rows in all", text)
    cli.assert_says("\n69\n70\n", shown("table", LONG))
  end)

  it("has colour only on a terminal without NO_COLOR", function()
    -- Without -q, a slow machine would add the escape sequences of a progress bar.
    assert.truthy(shown("table", LONG, { "-q", terminal = 80 }):find("\27[", 1, true))
    local plain = shown("table", LONG, { "-q", terminal = 80, env = { NO_COLOR = 1 } })
    assert.is_nil(plain:find("\27"))
    assert.is_nil(shown("table", LONG):find("\27"))
  end)

  it("shows escape sequences as text, everywhere", function()
    local code = [[local s = "\27[2J\r\xff\u{202e}"
      print(s) tracelua.warn(s)
      if #trace.sched ~= 2 then error(s) end
      return { [s] = s, rows = { { [s] = s } } }]]
    local ran = cli.run { "-e", code, TINY, scripts.LOSSY }
    local text, count = (ran.out .. ran.err):gsub("\\x1b%[2J\\x0d\\xff\\u{202e}", "")
    assert.equal(9, count)
    assert.is_nil(text:find("[\27\r\255]"))
  end)
end)

describe("units", function()
  require "tracelua"
  local units = require "tracelua.base.units"

  for _, case in ipairs {
    { 999, "ns", "999 ns" }, { 999600, "ns", "1.00 ms" }, { -1500, "ns", "-1.50 µs" },
    { 86400e9, "ns", "86,400 s" }, { 310 << 20, "bytes", "310 MiB" }, { 0, "bytes", "0 B" },
    { 1804800, "kHz", "1.80 GHz" }, { 0.931, "ratio", "93.1%" }, { 0.0001, "ratio", "<0.1%" },
    { 0.9999, "ratio", ">99.9%" }, { 123456, "id", "123456" }, { 123456, "count", "123,456" },
    { -1, "address", "0xffffffffffffffff" }, { 41.26, "°C", "41.3 °C" },
    { 0.000012, "", "1.20e-05" },
  } do
    it("shows " .. case[3], function() assert.equal(case[3], units.format(case[1], case[2])) end)
  end
end)
