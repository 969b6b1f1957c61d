local cli = require "tests.support.cli"
local scripts = require "tests.support.scripts"

local function on_two(code, ...)
  local dir = cli.folder { ["t/a"] = cli.read(scripts.TINY), ["t/b"] = cli.read(scripts.TINY) }
  return cli.line { "-j", "2", "-e", code, "t", ... }, dir
end

describe("the output of many traces", function()
  it("is not held in memory #slow", function()
    if cli.SANITIZED then return pending("a sanitizer needs the address space") end
    local line, dir = on_two("local s = ('x'):rep(99999) for _ = 1, 1200 do print(s) end return 1")
    local ran = cli.shell("ulimit -d 100000; " .. line .. " | grep -c xxx", { dir = dir })
    assert.equal("", ran.err)
    assert.equal("2400\n", ran.out)
  end)

  it("keeps each CSV table whole and in order, when it has waited in a file", function()
    local rows = 3000
    local line, dir = on_two(([[
      local rows = {}
      for i = 1, %d do rows[i] = { i = i, text = ("x"):rep(999) } end
      return { n = 1, rows = tracelua.table(rows) }]]):format(rows), "-f", "csv")
    local expected = { "trace,quality,n\nt/a,complete,1\nt/b,complete,1\n" }
    expected[2] = "\ntrace,quality,table,i,text\n"
    for _, trace in ipairs { "t/a", "t/b" } do
      for i = 1, rows do
        table.insert(expected, ("%s,complete,rows,%d,%s\n"):format(trace, i, ("x"):rep(999)))
      end
    end
    assert.is_true(table.concat(expected) == cli.shell(line, { dir = dir }).out)

    local ran = cli.shell(line, { dir = dir, env = { TMPDIR = dir .. "/absent" } })
    assert.equal(4, ran.status)
    cli.assert_says("cannot keep output in a temporary file", ran.err)
  end)
end)
