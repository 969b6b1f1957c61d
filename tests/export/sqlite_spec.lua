-- Traces and results as SQLite databases, read back by sqlite3 and by pandas; and --table.

local cli = require "tests.support.cli"
local support = require "tests.pictures.support"

local TRACES = cli.ROOT .. "/tests/traces/"
local TINY, LOSSY = TRACES .. "two-switches.pftrace", TRACES .. "lost-events.pftrace"

-- Debian's pandas is for Debian's Python, which need not be the first on PATH.
local PYTHON = "/usr/bin/python3"
local SUMS_PY = cli.quote(cli.ROOT .. "/tests/export/sums.py")
local has_pandas = os.getenv("CI") or cli.shell("dpkg -s python3-pandas").status == 0
local it_with_pandas = has_pandas and it or pending

local function written(...)
  local path = cli.folder() .. "/out.db"
  local ran = cli.run { "-q", "-o", path, ... }
  return path, ran
end

local function ask(path, sql)
  local ran = cli.shell(("sqlite3 -bail %s %s"):format(cli.quote(path), cli.quote(sql)))
  assert.equal(0, ran.status, ran.err)
  return (ran.out:gsub("\n$", ""))
end

local SUMS = [[{ sched = trace:has("sched") and trace.sched:col("dur"):sum() or nil,
  slice = trace:has("slice") and trace.slice:col("dur"):sum() or nil,
  counter = trace:has("counter") and trace.counter:col("value"):sum() or nil,
  sample = trace:has("sample") and trace.sample:col("period"):sum() or nil }]]

-- Readings are floats, whose sum depends on their order.
local function assert_sum(name, expected, actual)
  assert.near(expected, actual, name == "counter" and math.abs(expected) * 1e-12 or 0)
end

describe("a trace as a database", function()
  it_with_pandas("gives sqlite3 and pandas our sums, as --table's CSV does #slow", function()
    local paths, expected = {}, {}
    for i, trace in ipairs {
      cli.TRACE, LOSSY, TRACES .. "mixed.dat", TRACES .. "tracefs.txt.gz",
      TRACES .. "zstd.perf.data",
    } do
      paths[i], expected[i] = written("export", trace), cli.eval(SUMS, trace)
      for name, sum in pairs(expected[i]) do
        local column = ({ counter = "value", sample = "period" })[name] or "dur"
        local sql = ("SELECT coalesce(sum(%s), 0) FROM %s"):format(column, name)
        assert_sum(name, sum, tonumber(ask(paths[i], sql)))
      end
    end
    local csv = cli.folder() .. "/threads.csv"
    cli.run { "cpu", "-p", "top=0", "--table", "by_thread", "-o", csv, cli.TRACE }
    paths[#paths + 1] = csv
    expected[#paths] = { time = cli.json({ "cpu", cli.TRACE }).result.cpu_time }

    local ran = cli.shell(table.concat({ PYTHON, SUMS_PY, table.unpack(paths) }, " "))
    assert.equal(0, ran.status, ran.err)
    for i, sums in ipairs(cli.decode(ran.out)[1]) do
      assert.is_not_nil(next(expected[i]))
      for name, sum in pairs(expected[i]) do
        assert_sum(name, sum, sums[name])
      end
    end
  end)

  it("has units, NULLs and each table's quality, and no table that was not recorded", function()
    local path = written("export", LOSSY)
    assert.equal("ns", ask(path,
      "SELECT unit FROM tracelua_columns WHERE table_name = 'sched' AND name = 'dur'"))
    assert.equal("lossy", ask(path, "SELECT quality FROM tracelua_tables WHERE name = 'sched'"))
    assert.equal("lossy", ask(path, "SELECT value FROM tracelua_trace WHERE name = 'quality'"))
    assert.equal("null", ask(path, "SELECT DISTINCT typeof(end_state) FROM sched WHERE open"))
    assert.equal("", ask(path, "SELECT name FROM sqlite_master WHERE name = 'sample'"))
  end)

  it("has only the tables and events of --table, within the window", function()
    local window = { "--from", "3.7s", "--to", "3.8s" }
    local path = written("export", cli.TRACE, "--table", "sched_waking", "--table", "slice_args",
      table.unpack(window))
    local code = '{ #trace:events("sched_waking"), trace.slice:arg_keys():col("count"):sum() }'
    local counts = cli.json({ "-e", code, cli.TRACE, table.unpack(window) }).result
    assert.equal(("sched_waking|%d\nslice_args|%d"):format(table.unpack(counts)),
      ask(path, "SELECT name, rows FROM tracelua_tables"))
    assert.equal(5, select(2, written("export", TINY, "--table", "sample")).status)
    local _, ran = written("export", TINY, "--table", "shed")
    cli.assert_says("did you mean 'sched'", ran.err)
  end)
end)

describe("a result as a database", function()
  local EXACT = [[{ big = math.maxinteger, third = 1 / 3, whole = 2.0, text = "007", yes = true,
    rows = tracelua.table { { n = math.mininteger, x = 0.1 + 0.2, s = "a\xffb" }, { n = 1 } } }]]

  it("keeps each value and its type, from a worker too", function()
    for _, traces in ipairs { { TINY }, { TINY, LOSSY } } do
      local path = written("-e", EXACT, table.unpack(traces))
      assert.equal("9223372036854775807|1|real|text|1", ask(path,
        "SELECT DISTINCT big, third = 1.0 / 3, typeof(whole), typeof(text), yes FROM result"))
      assert.equal("-9223372036854775808|1|a\u{FFFD}b\n1||",
        ask(path, "SELECT DISTINCT n, x = 0.1 + 0.2, s FROM rows"))
    end
  end)

  it("tells many runs apart, adds the columns of later ones, and says which failed", function()
    local dir = cli.folder { a = cli.read(TINY), b = "junk", c = cli.read(LOSSY) }
    local code = '{ runs = #trace.sched, gaps = #trace.loss > 0 and "some" or nil }'
    local path, ran = written("-e", code, dir)
    assert.equal(3, ran.status)
    assert.equal("a|complete|\nc|lossy|some",
      ask(path, "SELECT substr(trace, -1), quality, gaps FROM result"))
    assert.equal("a|0\nb|1\nc|0",
      ask(path, "SELECT substr(trace, -1), error IS NOT NULL FROM tracelua_runs"))
  end)

  it("has a metric's units and findings, and the result of rollup", function()
    local path = written("oom", cli.TRACE)
    assert.equal("158\n187", ask(path, "SELECT tid FROM tracelua_findings ORDER BY ts"))
    assert.equal("ns", ask(written("cpu", TINY),
      "SELECT unit FROM tracelua_columns WHERE table_name = 'result' AND name = 'cpu_time'"))
    assert.equal("cpu", ask(written("rollup", "cpu", TINY, LOSSY),
      "SELECT metric FROM tracelua_runs"))
  end)

  it("takes any name as a name", function()
    local code = [[{ ['x"); DROP TABLE result; --'] = { 1 }, a = 1, A = 2, sqlite_master = { 3 } }]]
    local path = written("-e", code, TINY)
    assert.equal("2|1", ask(path, "SELECT A, a_2 FROM result"))
    assert.equal("1\n3", ask(path, [[SELECT * FROM "x""); DROP TABLE result; --";
      SELECT * FROM _sqlite_master]]))
    assert.equal("ok", ask(written("export", support.hostile_trace()), "PRAGMA integrity_check"))
  end)

  it("replaces one of ours with a result, but not another's or one in use", function()
    local path = written("-e", "1", TINY)
    local function write(code) return cli.run { "-e", code, TINY, "-o", path } end
    assert.same({ 0, 4 }, { write("2").status, write("error()").status })
    assert.equal("2", ask(path, "SELECT * FROM result"))
    cli.write(path .. "-wal", "pending")
    cli.assert_says("another program is changing it", write("3").err)
    os.remove(path .. "-wal")
    os.remove(path)
    ask(path, "CREATE TABLE mine (x); INSERT INTO mine VALUES (9)")
    assert.same({ 2, "9" }, { write("3").status, ask(path, "SELECT x FROM mine") })
    assert.same({ "out.db" }, cli.names(path:match("(.*)/")))
    assert.equal(2, cli.run({ "-f", "sqlite", "-e", "1", TINY }).status)
  end)
end)

describe("--table", function()
  local RESULT = "{ n = 1, inner = { rows = { { a = 1 }, { a = 2 } } }, list = { 5 } }"

  it("gives one table, whose CSV has no other header or column", function()
    assert.equal("a\n1\n2\n",
      cli.run({ "-e", RESULT, "--table", "inner.rows", "-f", "csv", TINY }).out)
    assert.same({ list = { 5 } }, cli.json({ "-e", RESULT, "--table", "list", TINY }).result)
    local dir = cli.folder { a = cli.read(TINY), b = cli.read(TINY) }
    assert.equal("trace,quality,value\na,complete,5\nb,complete,5\n",
      cli.run({ "-e", RESULT, "--table", "list", "-f", "csv", "a", "b", dir = dir }).out)
  end)

  it("is wrong for a key that is no table, and inconclusive for one that is absent", function()
    local ran = cli.run { "-e", RESULT, "--table", "n", TINY }
    assert.same({ 2, "" }, { ran.status, ran.out })
    cli.assert_says("inner.rows", ran.err)
    local metric = 'metric { name = "m", version = "1.0.0", api = 1, summary = "x", '
      .. 'outputs = { "rows" }, run = function() return {} end }'
    local dir = cli.folder { ["m.lua"] = "return " .. metric }
    assert.equal(5, cli.run({ "m.lua", "--table", "rows", TINY, dir = dir }).status)
  end)
end)

describe("the ending of -o", function()
  it("is refused if it names a data format that is not written, unless -f is given", function()
    local dir = cli.folder()
    for _, name in ipairs { "a.parquet", "a.XLSX", "a.arrow" } do
      local ran = cli.run { "-e", "1", TINY, "-o", name, dir = dir }
      assert.equal(2, ran.status)
      cli.assert_says("does not write", ran.err)
    end
    assert.same({}, cli.names(dir))
    cli.run { "-e", "7", TINY, "-o", "a.log", dir = dir }
    cli.run { "-e", "7", TINY, "-f", "csv", "-o", "a.arrow", dir = dir }
    assert.same({ "7\n", "value\n7\n" }, { cli.read(dir .. "/a.log"), cli.read(dir .. "/a.arrow") })
  end)
end)
