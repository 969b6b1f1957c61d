local cli = require "tests.support.cli"
local patiently = require "tests.support.patiently"
local scripts = require "tests.support.scripts"

local SPIN = "local function spin() while true do end end "

describe("--timeout", function()
  for what, source in pairs {
    ["a loop"] = "spin()",
    ["a loop that pcall restarts"] = "while true do pcall(spin) end",
    ["a script that goes on to return"] = "return pcall(spin)",
    ["an xpcall handler"] = "xpcall(spin, spin)",
    ["__close"] = "local _ <close> = setmetatable({}, { __close = spin }) spin()",
    ["a function that an operator calls"] = "trace.sched:where(spin)",
    ["a sort that runs no Lua"] = [[
      table.sort(setmetatable({}, { __len = function() return 1 << 30 end }), rawequal)]],
  } do
    it("stops " .. what, function()
      local message = scripts.error_of(SPIN .. source, "--timeout", "50ms")
      cli.assert_says("the time limit of 50.0 ms was reached", message)
    end)
  end

  it("names the line that was running", function()
    patiently(50, function(limit)
      assert.matches("^probe%.lua:3: ", scripts.error_of("\n\nwhile 1 do end", "--timeout", limit))
    end)
  end)

  it("covers a metric that another calls", function()
    local dir = cli.folder { ["spin.lua"] = SPIN .. "spin()" }
    local code = 'while true do pcall(tracelua.run, "spin.lua", trace) end'
    local line = cli.json { "--timeout", "50ms", "-e", code, scripts.TINY, dir = dir, status = 4 }
    cli.assert_says("time limit", line.error)
  end)

  for what, source in pairs {
    ["coroutine.wrap"] = "coroutine.wrap(spin)()",
    ["coroutine.resume"] = "while true do coroutine.resume(coroutine.create(spin)) end",
    ["coroutine.close"] = [[ local thread = coroutine.create(function()
      local _ <close> = setmetatable({}, { __close = spin }) coroutine.yield() end)
      coroutine.resume(thread) coroutine.close(thread)]],
    ["load's reader"] = "while true do load(spin) end",
  } do
    it("stops trusted code in " .. what .. ", at its line", function()
      patiently(50, function(limit)
        local message = scripts.error_of(SPIN .. source, "--trust", "--timeout", limit)
        assert.matches("^probe%.lua:1: the time limit", message)
      end)
    end)
  end

  local PATTERN = 'return ("a"):rep(90):find(("a*"):rep(30) .. "b")'

  for what, source in pairs {
    ["a pattern"] = PATTERN,
    ["string.rep"] = 'return (""):rep(1 << 62)',
    ["table.move"] = "table.move({}, 1, 1 << 62, 2)",
    ["table.insert"] = [[
      table.insert(setmetatable({}, { __len = function() return 1 << 62 end }), 1, 0)]],
  } do
    it("ends the process if the loop of " .. what .. " does not notice", function()
      cli.assert_says("time limit", scripts.error_of(source, "--timeout", "50ms"))
    end)
  end

  it("then costs one trace of many, and leaves no file behind", function()
    local dir = cli.folder { ["a.lua"] = "if #trace.sched > 2 then " .. PATTERN .. " end return 7" }
    patiently(200, function(limit)
      local ran = cli.run {
        "--timeout", limit, "-f", "json", "-o", "out", "a.lua", scripts.LOSSY, scripts.TINY,
        dir = dir,
      }
      assert.equal(4, ran.status)
      local lines = cli.decode(cli.read(dir .. "/out"))
      cli.assert_says("time limit", lines[1].error)
      assert.equal(7, lines[2].result)
      assert.same({ "a.lua", "out" }, cli.names(dir))
    end)
  end)
end)

describe("--max-memory", function()
  local JOIN = [[
    local rows = {}
    for i = 1, 3000 do rows[i] = { k = 1, v = i } end
    local t = tracelua.table(rows, { "k", "v" })
    local function join() return #t:join(t, { by = "k" }) end ]]

  for what, source in pairs {
    ["a growing table"] = "local t = {} for i = 1, 1e7 do t[i] = { i } end",
    ["one long string"] = 'return #("x"):rep(9 << 20)',
    ["a refusal that pcall catches"] = 'pcall(string.rep, "x", 9 << 20) return 1',
    ["a refusal that __close replaces"] = [[
      pcall(function()
        local _ <close> = setmetatable({}, { __close = function() error("other") end })
        return ("x"):rep(9 << 20)
      end)
      return 1]],
    ["an operator"] = JOIN .. "return join()",
    ["an operator under pcall"] = JOIN .. "while true do pcall(join) end",
  } do
    it("stops " .. what, function()
      local message = scripts.error_of(source, "--max-memory", "8M")
      cli.assert_says("the memory limit of 8.00 MiB was reached", message)
    end)
  end

  it("counts only what is alive, also when a string buffer asks", function()
    local source = [[
      local kept, bytes = ("k"):rep(3 << 20), 0
      for i = 1, 40 do
        for j = 1, i * 200 do local _ = { j } end
        bytes = bytes + #("x"):rep(2 << 20)
      end
      return bytes + #kept]]
    assert.equal(83 << 20, scripts.run(source, { "--max-memory", "8M" }).result)
  end)

  it("is not fooled by a forged error", function()
    assert.equal(1, scripts.run('pcall(error, "not enough memory", 0) return 1').result)
  end)

  it("fails cleanly wherever a small limit falls", function()
    local source = scripts.metric("", 'print(1) return { t = trace.sched:sort("dur") }')
    local statuses = {}
    for limit = 1000, 250000, 7919 do
      local dir = cli.folder { ["a.lua"] = source }
      local ran = cli.run { "--max-memory", limit, "a.lua", scripts.TINY, dir = dir }
      statuses[ran.status] = true
      if ran.status ~= 0 then cli.assert_says("memory", ran.err) end
    end
    assert.same({ [0] = true, [4] = true }, statuses)
  end)
end)

describe("recursion", function()
  it("ends as the script's error", function()
    cli.assert_says("stack overflow", scripts.error_of("local function f() f() end f()"))
    cli.assert_says("8 deep", scripts.error_of('tracelua.run("probe.lua", trace)', "--trust"))
  end)
end)
