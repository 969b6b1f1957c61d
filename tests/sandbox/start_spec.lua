-- What is done to shorten a run must not show in its results or its errors.

local cli = require "tests.support.cli"

describe("a Lua state's heap", function()
  it("keeps blocks of every size whole as they are freed, grown and spilled to malloc", function()
    local code = [[
      local kept, wrong = {}, 0
      for i = 1, 20000 do
        local slot, list = i * 7 % 1500 + 1, {}
        for k = 1, i % 40 do list[k] = i end
        kept[slot] = { i = i, list = list, text = string.char(i % 256):rep(i % 600) }
        if i % 5000 == 0 then collectgarbage() end
      end
      for _, item in ipairs(kept) do
        local i = item.i
        if item.text ~= string.char(i % 256):rep(i % 600) then wrong = wrong + 1 end
        for k = 1, i % 40 do wrong = wrong + (item.list[k] == i and 0 or 1) end
      end
      return { #kept, wrong }]]
    assert.same({ 1500, 0 }, cli.eval(code, cli.TRACE))
  end)
end)

describe("a built-in metric, whose box is made before the load,", function()
  it("gives each of several traces what it gives that trace alone", function()
    local other = cli.ROOT .. "/examples/android.pb"
    local function lines(...) return cli.run({ "cpu", "-f", "json", ... }).out end
    assert.equal(lines(cli.TRACE) .. lines(other), lines("-j", "2", cli.TRACE, other))
  end)

  it("is still held to the memory limit", function()
    local ran = cli.run { "cpu", "--max-memory", "50K", cli.TRACE }
    assert.equal(4, ran.status)
    cli.assert_says("the memory limit of 50.0 KiB was reached", ran.err)
  end)
end)
