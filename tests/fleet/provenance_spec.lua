-- What keeps compare and rollup from mixing, missing or multiplying runs.

require "tracelua" -- which makes its parts loadable
local analysis = require "tracelua.analysis"
local cli = require "tests.support.cli"
local fleet = require "tests.support.fleet"

-- A team's metric, which cuts with head, so that top=0 gives it no rows. The thread `victim` takes
-- as long as the trace, and is in the top two only if that is over 200 µs.
local RANKED = [[
return metric {
  name = "ranked", version = "1.0.0",
  params = { top = { default = 2, min = 1, max = MAX }, name = {}, budget = { type = "duration" } },
  outputs = {
    shown = { unit = "ns", better = "lower" }, load = { unit = "ratio", better = "lower" },
    threads = { key = { "name" }, better = "lower" },
  },
  run = function(trace, params)
    local all = tracelua.table {
      { name = "large", time = 900000 }, { name = "small", time = 200000 },
      { name = "victim", time = trace.dur },
    }
    local threads = all:sort("-time"):head(params.top)
    return { shown = threads:col("time"):sum(), load = trace.dur / 1e6, threads = threads }
  end,
}]]

local function shell(dir, line) return cli.shell(line, { dir = dir }) end

local function result_of(dir, line)
  local ran = shell(dir, line .. " -q -f json")
  local result = assert(cli.decode(ran.out)[1], ran.err).result
  for _, row in ipairs(result.measures) do
    result.measures[row.name] = row
  end
  return result, ran.status
end

local function assert_refused(cause, ran)
  assert.equal(2, ran.status, ran.err)
  cli.assert_says(cause, ran.err)
end

local function ranked_folder()
  local files = { ["m.lua"] = RANKED:gsub("MAX", "nil"), ["capped.lua"] = RANKED:gsub("MAX", "2") }
  for i = 1, 24 do
    files["base/" .. i] = fleet.trace(i <= 5 and 600 + i or 100 + i)
  end
  for i = 1, 5 do
    files["head/" .. i] = fleet.trace(600 + i)
  end
  return cli.folder(files)
end

describe("a table that `top` cuts", function()
  local dir = ranked_folder()
  local ON_VICTIM = " --max-regression 'threads[victim].time=3%'"
  shell(dir, "for side in base head; do traceLua m.lua -f json -o $side.jsonl $side; "
    .. "traceLua m.lua -p top=9 -f json -o $side.whole $side; done")
  local function compare(ending, arguments)
    return result_of(dir, ("traceLua compare m.lua --base base%s --head head%s %s")
      :format(ending, ending, arguments))
  end

  it("is seen whole on traces, while the totals stay as they were asked for", function()
    local result = result_of(dir, "traceLua rollup m.lua base")
    local row = result.measures["threads[victim].time"]
    assert.same({ 24, 106000 }, { row.n, row.min })
    assert.equal(1100000, result.measures.shown.min)
    assert.equal(1, select(2, compare("", ON_VICTIM)))
  end)

  it("is named by its saved line", function()
    assert.same({ "threads" }, cli.decode(cli.read(dir .. "/base.jsonl"))[1].cut)
    assert.is_nil(cli.decode(cli.read(dir .. "/base.whole"))[1].cut)
    assert.equal(1, select(2, compare(".whole", ON_VICTIM)))
  end)

  it("is detected if it was filtered afterwards, and not if it merely has `top` rows", function()
    local filtered = cli.read(dir .. "/m.lua"):gsub("params.top%)", '%0:where("time", "<", 5e5)')
    cli.write(dir .. "/filtered.lua", filtered)
    assert.same({ "threads" }, cli.json({ "filtered.lua", "base/9", dir = dir }).cut)
    assert.is_nil(cli.json({ "m.lua", "-p", "top=3", "base/9", dir = dir }).cut)
  end)

  it("is detected for each built-in metric, without a second run", function()
    local tables_cut = 0
    for _, name in ipairs(cli.names(cli.ROOT .. "/lua/metrics")) do
      if name:find("%.lua$") and cli.read(cli.ROOT .. "/lua/metrics/" .. name):find(" top = ") then
        local function line_with(top)
          local ran = cli.run { name:sub(1, -5), "-qfjson", "-p", "top=" .. top, cli.TRACE }
          return cli.decode(ran.out)[1] or {}
        end
        local cut, whole = line_with(1), line_with(0)
        local listed = " " .. table.concat(cut.cut or {}, " ") .. " "
        local outputs = cut.result and analysis.declaration(name:sub(1, -5), {}).outputs
        for key, output in pairs(outputs or {}) do
          if output.key and #(whole.result[key] or {}) > #(cut.result[key] or {}) then
            cli.assert_says(" " .. key .. " ", listed)
            tables_cut = tables_cut + 1
          end
        end
      end
    end
    assert.is_true(tables_cut >= 5)
  end)

  it("leaves a gate or a check on a row that it may hide inconclusive", function()
    local result, status = compare(".jsonl", ON_VICTIM)
    local row = result.measures["threads[victim].time"]
    assert.same({ 5, "cut", 19 }, { status, row.verdict, row.cut })
    assert.equal(5, select(2, compare(".jsonl", "--check 'threads.victim.time.change < 0.03'")))
    assert.equal(5,
      shell(dir, "traceLua rollup m.lua base.jsonl --check 'threads.victim.time.min > 5e5'").status)
    assert.equal(5,
      shell(dir, "traceLua compare capped.lua --base base --head head" .. ON_VICTIM).status)
  end)

  it("leaves a gate on a total, or on a row that every line has, decided", function()
    assert.equal(0, select(2, compare(".jsonl", "--max-regression 'threads[large].time=3%'")))
    assert.equal(1, select(2, compare(".jsonl", "--max-regression load=3%")))
  end)
end)

describe("a limit on a ratio", function()
  it("is refused if it is a bare number above 1", function()
    local dir, line = ranked_folder(), "traceLua compare m.lua --base base --head head "
    assert_refused("write load=3%", shell(dir, line .. "--max-regression load=3"))
    assert.equal(0, shell(dir, line .. "--max-regression load=0.9").status)
  end)
end)

describe("runs that were made differently", function()
  local dir = ranked_folder()
  local function mix(first, second, options)
    return shell(dir, ("traceLua m.lua -f json %s base/1 > a; traceLua m.lua -f json %s base/2 > b;"
      .. "traceLua rollup m.lua a b %s"):format(first, second, options or ""))
  end

  it("are refused, with the name of the parameter or option", function()
    assert_refused([[parameter 'name' is not set for a:1, but "x" for b:1]], mix("", "-pname=x"))
    assert_refused("--to is", mix("--to 1s", "--to 2s"))
    assert_refused("--recorded is", mix("--recorded kill", ""))
    cli.write(dir .. "/w.lua", 'return { slice = trace.sched:select("ts", "dur", "utid", '
      .. '"name = thread_name") }')
    assert_refused("--with is", mix("--with w.lua", ""))
    assert_refused("--from is", mix("--from 1us", ""))
    assert_refused("'name'", mix("-pname=x", "-pname=x", "head"))
    assert_refused("this command", mix("", "", "-pname=x"))
  end)

  it("match by value, whatever their limits and `top`", function()
    assert.equal(0, mix("-pbudget=1ms --from 0", "-pbudget=1000us -ptop=3 --timeout 1h").status)
    assert.equal(0, mix("-pname=x", "-pname=x").status)
  end)

  it("match a line of release 0.1.0, which records no options", function()
    local old = fleet.folder { old = fleet.line("t", '{"cpu_time":5}'), new = fleet.trace(1) }
    assert.equal(2, result_of(old, "traceLua rollup probe.lua old new -p scale=7 --to 1s").runs)
  end)

  it("of one earlier version of the metric still compare among themselves", function()
    shell(dir, "sed s/1.0.0/0.9.0/ m.lua > old.lua; sed -i s/budget/gone/ old.lua; for side in "
      .. "base head; do traceLua old.lua -p gone=1ms -f json -o $side.old $side; done")
    local line = "traceLua compare m.lua --base base.old --head head.old --max-regression load=3%"
    assert.equal(1, shell(dir, line).status)
  end)
end)

describe("runs of packs", function()
  local function folder()
    return cli.folder {
      ["p/pack.lua"] = 'return { name = "acme", version = "1.0.0", api = 1 }',
      ["p/lib/scale.lua"] = "return 1",
      ["p/metrics/cpu.lua"] = [[return metric { name = "cpu", version = "1.0.0",
        run = function(trace) return { cpu_time = trace.dur * require "acme.scale" } end }]],
      ["loose.lua"] = 'return tracelua.run("acme/cpu", trace)',
      one = fleet.trace(1), two = fleet.trace(2),
    }
  end
  local function after(change, metric, options)
    local line = "export TRACELUA_PATH=p; traceLua M -f json one > a; " .. change
      .. "; traceLua M -f json two > b; traceLua rollup M a b " .. (options or "")
    return shell(folder(), (line:gsub("%f[%w]M%f[%W]", metric)))
  end

  it("are refused beside, and in place of, a built-in metric of the same name", function()
    local dir = folder()
    shell(dir, "TRACELUA_PATH=p traceLua acme/cpu -f json one > a")
    assert_refused("acme", shell(dir, "traceLua rollup cpu two a"))
    assert_refused("acme", shell(dir, "traceLua rollup cpu a"))
  end)

  it("are refused if the pack's version or a library that they used differs", function()
    assert_refused("the pack 'acme'", after("sed -i s/1.0.0/1.1.0/ p/pack.lua", "acme/cpu"))
    for _, metric in ipairs { "acme/cpu", "loose.lua" } do
      assert_refused("acme.scale", after("echo return 9 > p/lib/scale.lua", metric))
    end
    assert.equal(0, after("echo return 9 > p/lib/other.lua", "acme/cpu").status)
    assert.equal(0, after("echo return 9 > p/lib/scale.lua", "acme/cpu", "--mix-versions").status)
  end)
end)

describe("a run that is given again", function()
  local function runs(line)
    local dir = fleet.folder { a = fleet.trace(1), twin = fleet.trace(1), b = fleet.trace(2) }
    cli.write(dir .. "/m.lua", (RANKED:gsub("MAX", "nil")))
    return result_of(dir, line).runs
  end
  local SAVE, ROLLUP = "traceLua probe.lua -f json ", "traceLua rollup probe.lua "

  it("counts once, by whatever path, link or line", function()
    assert.equal(1, runs("ln a hard; ln -s a soft; " .. ROLLUP .. "a ./a hard soft"))
    assert.equal(2, runs(SAVE .. "a b > x; sed 's/$/\\r/' x > y; " .. ROLLUP .. "x y x"))
    assert.equal(1, runs("ln -s a soft;" .. SAVE .. "a soft > x;" .. ROLLUP .. "x ./a"))
    assert.equal(1, runs(SAVE .. "a > x;" .. SAVE .. "./a >> x; rm a;" .. ROLLUP .. "x"))
    assert.equal(1, runs("traceLua m.lua -f json a > x; traceLua rollup m.lua x a"))
  end)

  it("is not a file with equal bytes, nor a path with another result", function()
    assert.equal(2, runs(ROLLUP .. "a twin"))
    assert.equal(2, runs(SAVE .. "a twin > x;" .. ROLLUP .. "x"))
    assert.equal(2, runs(SAVE .. "a > x; cp b a;" .. ROLLUP .. "x a"))
  end)

  it("is not a slice of --each that another thread has at the same time", function()
    local lines = { "# tracer: nop" }
    for _, event in ipairs { "1.000000: %s: B|7|frame", "1.001000: %s: E|7" } do
      for tid = 7, 8 do
        lines[#lines + 1] = ("app-%d (7) [000] ...1 "):format(tid)
          .. event:format("tracing_mark_write")
      end
    end
    local dir = cli.folder { t = table.concat(lines, "\n") .. "\n", ["m.lua"] = "return 1" }
    local line = "traceLua m.lua --each frame -f json t > x; traceLua rollup m.lua x x"
    assert.equal(2, result_of(dir, line).runs)
  end)
end)

describe("the warnings of runs", function()
  it("are given once for each kind, with the number of runs", function()
    local lines = {}
    for i, texts in ipairs {
      '"990 ms of 1 frame was lost","no symbols"', '"1.20 s of 12,000 frames were lost"',
      '"3 µs of 2 frames were lost","4 µs of 2 frames were lost"', "",
    } do
      lines[i] = fleet.line("t" .. i, '{"cpu_time":1}'):gsub("%[%]", "[" .. texts .. "]")
    end
    local dir = fleet.folder { saved = table.concat(lines) }
    assert.same({
      "3 of 4 runs warned, for example: 1.20 s of 12,000 frames were lost",
      "1 of 4 runs warned: no symbols",
    }, result_of(dir, "traceLua rollup probe.lua saved").warnings)
  end)
end)

describe("saved results in gzip", function()
  local values = {}
  for i = 1, 2000 do
    values[i] = i
  end
  local dir = fleet.folder { saved = fleet.lines('{"cpu_time":%d}', values), t = fleet.trace(9) }
  shell(dir, "gzip t; (head -n 900 saved | gzip; tail -n +901 saved | gzip) > z")

  it("are read from a file or a pipe, beside a compressed trace", function()
    for _, line in ipairs { "%s z t.gz", "cat z | %s - t.gz" } do
      local row = result_of(dir, line:format("traceLua rollup probe.lua")).measures.cpu_time
      assert.same({ 2001, 1, 1001, 9000 }, { row.n, row.min, row.median, row.max })
    end
  end)

  it("are reported if they are cut short", function()
    local result = result_of(dir, "head -c -200 z > short; traceLua rollup probe.lua short")
    assert.is_true(result.runs > 900 and result.runs < 2000)
    assert.equal("the gzip data is cut short", result.left_out[1].reason)
  end)
end)
