local cli = require "tests.support.cli"
local fleet = require "tests.support.fleet"

local CLEAN = fleet.lines('{"cpu_time":%d}', { 30, 10, 20 })

local function rollup(text, ...)
  local arguments = { "rollup", "probe.lua", "saved", ... }
  arguments.dir = fleet.folder { saved = text }
  return fleet.result(arguments)
end

local function refusal(text)
  local dir = fleet.folder { saved = text }
  local result = fleet.result { "rollup", "probe.lua", "saved", dir = dir, status = 5 }
  assert.equal(1, #result.left_out)
  return result.left_out[1].reason
end

describe("saved results", function()
  -- This file is never to be rewritten: it stands for those that users have kept.
  it("of release 0.1.0 still open", function()
    local result = fleet.result { "rollup", "cpu", cli.ROOT .. "/tests/fleet/saved-0.1.0.jsonl" }
    local row = result.measures.cpu_time
    assert.same({ 3, 1000000, 2000000, 3000000 }, { row.n, row.min, row.median, row.max })
    assert.equal(3000000, result.measures["by_cpu[0].busy"].max)
    assert.same({ "empty", "lossy" }, fleet.column(result.left_out, "trace"))
  end)

  for how, text in pairs {
    ["with CRLF"] = CLEAN:gsub("\n", "\r\n"),
    ["with a byte-order mark, or one for each file joined"] = CLEAN:gsub("[^\n]+", "\u{FEFF}%0"),
    ["with blank lines"] = "\n" .. CLEAN:gsub("\n", "\n \t\r\n"),
    ["without a last newline"] = CLEAN:sub(1, -2),
    ["with spaces"] = CLEAN:gsub("[:,{]", "%0 "),
    ["with keys of a later release"] = CLEAN:gsub('"trace"', '"later":[{"a":null}],%0'),
  } do
    it("give the same " .. how, function() assert.same(rollup(CLEAN), (rollup(text))) end)
  end

  it("keep integers exact", function()
    local text = fleet.lines('{"cpu_time":%d}', { (1 << 53) + 1, math.maxinteger, (1 << 53) + 3 })
    local _, _, ran = rollup(text)
    cli.assert_says('"min":9007199254740993,"median":9007199254740995,', ran.out)
    cli.assert_says('"max":9223372036854775807,', ran.out)
  end)

  it("lose only the last line, wherever it is cut", function()
    local last, lines = fleet.line("é.pb", '{"cpu_time":123456,"x":[true,null,-1.5e3]}'), {}
    for length = 1, #last - 2 do
      lines[length] = last:sub(1, length) .. "\n"
    end
    local result = rollup(CLEAN .. table.concat(lines):sub(1, -2))
    assert.same({ 3, 30, #lines }, { result.runs, result.measures.cpu_time.max, #result.left_out })
    for _, line in ipairs(result.left_out) do
      cli.assert_says("the line is cut short", line.reason)
    end
    assert.equal("saved:" .. #lines + 3, result.left_out[#lines].trace)
    cli.assert_says("analyse é.pb again", result.left_out[#lines].reason)
  end)

  it("name each line that is no run", function()
    local wrong = {
      "warning: from 2>&1", "[1]", "null", '{"metric":"probe","result":{"cpu_time":99}}',
      '{"metric":"probe","error":{}}', ("["):rep(100000), "1" .. ("0"):rep(100), '"caf\233"',
    }
    local result = rollup(table.concat(wrong, "\n") .. "\n" .. CLEAN)
    assert.equal(30, result.measures.cpu_time.max)
    for i = 1, #wrong do
      assert.equal("saved:" .. i, result.left_out[i].trace)
    end
    cli.assert_says("UTF8", result.left_out[8].reason)
  end)

  it("in another form are refused with the cause", function()
    cli.assert_says("UTF-16", refusal("\255\254" .. CLEAN:gsub(".", "%0\0")))
    cli.assert_says("jq -c .", refusal((CLEAN:gsub("[{,]", "%0\n  "))))
    cli.assert_says("JSON array", refusal("[" .. CLEAN:gsub("\n{", ",{") .. "]"))
    cli.assert_says("CR alone", refusal((CLEAN:gsub("\n", "\r"))))
  end)

  it("of another metric are passed over, which is said", function()
    local result = rollup(CLEAN .. CLEAN:gsub("probe", "other"))
    assert.equal(3, result.runs)
    assert.same({ "saved has results of other, which are passed over" }, result.warnings)
  end)

  it("are beyond the reach of a parameter, which is said", function()
    assert.same({ "--param does not apply to saved results" }, rollup(CLEAN, "-pscale=2").warnings)
  end)

  it("in an input folder are not replaced by the output, as an earlier output is", function()
    local dir = fleet.folder { ["in/saved"] = CLEAN }
    local function status(output)
      return cli.run({ "rollup", "probe.lua", "in", "-f", "json", "-o", output, dir = dir }).status
    end
    assert.same({ 2, 0, 0 }, { status("in/saved"), status("in/out"), status("in/out") })
    assert.equal(CLEAN, cli.read(dir .. "/in/saved"))
  end)

  it("take memory for their numbers, and not for their text", function()
    if cli.SANITIZED then return pending("a sanitizer needs more address space than the limit") end
    local line = fleet.line("t&", ('{"cpu_time":5,"note":"%s"}'):format(("x"):rep(10000)))
    local dir = fleet.folder { line = line }
    local ran = cli.shell('seq 10000 | sed "s/.*/$(cat line)/" | '
      .. "(ulimit -v 60000; traceLua rollup probe.lua - -f json)", { dir = dir })
    assert.equal(10000, cli.decode(ran.out)[1].result.runs)
  end)
end)
