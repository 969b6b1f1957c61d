local cli = require "tests.support.cli"
local packs = require "tests.support.packs"

local TRACE = [[
# tracer: nop
server-815 (815) [000] ...1 1.000000: req_begin: id=1 kind=read
server-815 (815) [000] ...1 1.002000: req_end: id=1
server-815 (815) [000] ...1 1.003000: req_begin: id=2 kind=write
server-815 (815) [000] ...1 1.008000: req_end: id=2
]]

local REQUESTS = [[
local spans = trace:events("req_begin"):pair(trace:events("req_end"), { by = "id" })
return { slice = spans:select("ts", "dur", "utid", "name = kind") }
]]

local function folder(files)
  files = files or {}
  files["t.txt"] = files["t.txt"] or TRACE
  files["requests.lua"] = REQUESTS
  return cli.folder(files)
end

local function json(line, dir, env)
  local ran = cli.shell(line, { dir = dir, env = env })
  assert.equal(0, ran.status, ran.err)
  return cli.decode(ran.out)[1]
end

describe("--with", function()
  it("runs its scripts in turn, on the whole trace, before a window is chosen", function()
    local dir = folder {
      ["count.lua"] = 'return { counter = { { ts = 0, name = "n", value = #trace.slice } } }',
    }
    local line = json("traceLua -f json --with requests.lua --with count.lua --during write "
      .. "-e '{ trace.dur, #trace.slice, trace.counter[1].value }' t.txt", dir)
    assert.same({ 5000000, 1, 2 }, line.result)
    assert.equal("complete", line.quality.status)
  end)

  it("works under the REPL, report, rollup and compare", function()
    local dir = folder { ["u.txt"] = TRACE }
    local typing = { dir = dir, stdin = "40 + #trace.slice" }
    assert.matches("42", cli.shell("traceLua --with requests.lua t.txt", typing).out)
    assert.matches("write", cli.shell("traceLua report -f markdown --with requests.lua t.txt",
      { dir = dir }).out)
    local code = "--with requests.lua -f json -e '{ total = trace.slice:col(\"dur\"):sum() }' "
    local rolled = json("traceLua rollup " .. code .. "t.txt u.txt", dir)
    assert.equal(7000000, rolled.result.measures[1].max)
    local compare = "traceLua compare " .. code .. "--base t.txt --head u.txt"
    assert.matches("7000000", cli.shell(compare, { dir = dir }).out)
  end)

  it("takes a module of a pack", function()
    local dir = folder {
      ["packs/team/pack.lua"] = packs.manifest("team", "1.0.0"),
      ["packs/team/lib/requests.lua"] = REQUESTS,
    }
    local line = "traceLua -f json --with team/requests -e '#trace.slice' t.txt"
    assert.equal(2, json(line, dir, { TRACELUA_PATH = dir .. "/packs" }).result)

    cli.write(dir .. "/own.lua", 'return require("team.rows")')
    cli.write(dir .. "/packs/team/lib/rows.lua", "return {}")
    local saved = json("traceLua -f json --with own.lua -e 1 t.txt", dir,
      { TRACELUA_PATH = dir .. "/packs" })
    assert.matches("^1%.0%.0 ", saved.libraries["team.rows"])
  end)

  it("travels in a bundle", function()
    local line = "traceLua bundle slices --with requests.lua -o b.json && rm requests.lua && "
      .. "traceLua -f json --bundle b.json "
    assert.equal(2, json(line .. "--with requests.lua t.txt", folder()).result.count)
    assert.equal(2, json(line .. "t.txt", folder()).result.count)
  end)

  it("is recorded in a saved line", function()
    local dir = folder { ["other.lua"] = "return {}" }
    local line = "traceLua -f json --with requests.lua --with other.lua slices t.txt"
    local digests = json(line, dir).settings.with
    assert.equal(2, #digests)
    assert.not_equal(digests[1], digests[2])
  end)

  it("lets what its script read count for the quality", function()
    local lossy = TRACE:gsub("(server[^\n]*id=2 kind)", "CPU:0 [LOST 3 EVENTS]\n%1")
    local line = "traceLua -f json --with requests.lua -e '#trace.slice' t.txt"
    assert.equal("lossy", json(line, folder { ["t.txt"] = lossy }).quality.status)

    local other = "# tracer: nop\napp-9 (9) [000] ...1 1.000000: tracing_mark_write: B|9|native\n"
    local dir = folder {
      ["t.txt"] = other,
      ["blind.lua"] = 'return { slice = trace:events("req_begin") }',
      ["asks.lua"] = 'trace:has("req_begin") return { slice = trace:events("req_begin") }',
    }
    local function quality(script, code)
      return json(("traceLua -f json --with %s -e '%s' t.txt"):format(script, code), dir).quality
    end
    assert.equal("missing", quality("blind.lua", "#trace.slice").status)
    assert.matches("req_begin", quality("blind.lua", "#trace.slice").warnings[1])
    assert.equal("complete", quality("blind.lua", "#trace.thread").status)
    assert.equal("complete", quality("asks.lua", "#trace.slice").status)

    local failed = cli.shell(line, { dir = dir })
    assert.equal(5, failed.status)
    assert.matches("req_begin and req_end, which this trace did not record", failed.err)
  end)

  it("has a twin in Lua, whose reads count as well", function()
    local more = 'trace:with { slice = { { ts = 1, dur = 1, name = "a", track_name = "t" } } }'
    local function status(code)
      return json("traceLua -f json -e '" .. code .. "' t.txt", folder()).quality.status
    end
    assert.equal("complete", status("#" .. more .. ".slice"))
    assert.equal("missing", status("#" .. more .. ".sched"))
  end)

  it("passes on its script's warnings", function()
    local dir = folder { ["w.lua"] = 'tracelua.warn("odd") return {}' }
    local line = json("traceLua -f json --with w.lua -e 1 t.txt", dir)
    assert.same({ "w.lua: odd" }, line.quality.warnings)
  end)

  it("fails with the script's name and the cause", function()
    local function fails(source, status, message)
      local dir = folder { ["own.lua"] = source }
      local ran = cli.shell("traceLua --with own.lua -e 1 t.txt", { dir = dir })
      assert.equal(status, ran.status)
      assert.matches(message, ran.err)
    end
    fails('return { slice = { { ts = 1, name = "a", utid = 1 } } }', 4, "own%.lua: row 1 .*'dur'")
    fails("return trace.slice", 4, "own%.lua: the script must return")
    fails('io.open("t.txt")', 4, "own%.lua:1: the sandbox")
    fails("return {", 4, "own%.lua:1:")
    fails(nil, 2, "own%.lua: No such file")
  end)
end)
