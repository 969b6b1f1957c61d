local cli = require "tests.support.cli"
local scripts = require "tests.support.scripts"

local function result_of(source) return scripts.run(source).result end

describe("every metric, in every format,", function()
  local packs = require "tests.support.packs"
  local ALL = [[
    local all = {}
    for _, entry in ipairs(tracelua.metrics(trace)) do
      local ran, result = pcall(tracelua.run, entry.name, trace)
      all[entry.name] = ran and result or tostring(result)
    end
    assert(all.cpu.cpu_time > 0 and all["scheduling/migrations"].migrations > 0)
    return all]]

  -- Lua seeds its hashes from addresses and the time, so each process has an order of its own.
  for _, format in ipairs { "json", "table", "csv", "markdown", "html" } do
    it("gives the same bytes as " .. format .. " on another machine", function()
      local outputs = {}
      for i, env in ipairs { { TZ = "UTC", LC_ALL = "C" }, { TZ = "JST-9", LC_ALL = "C.UTF-8" } } do
        local user = packs.machine(cli.folder { ["all.lua"] = ALL, t = cli.read(cli.TRACE) })
        user:pack("add", cli.ROOT .. "/examples/scheduling")
        user.env, env.TRACELUA_THREADS = env, i
        local ran = user:run { "-f", format, "all.lua", "t" }
        outputs[i] = ran.out .. ran.err
      end
      assert.is_true(#outputs[1] > 1000 and outputs[1] == outputs[2])
    end)
  end
end)

describe("a script's output", function()
  local MIXED = [[
    local first, second = {}, function() end
    local t = { "one", "two", b = "b", a = "a", ab = "ab", [10] = "ten", [0] = "zero",
      [-1] = "minus", [0.5] = "half", [true] = "true", [false] = "false",
      [second] = "second", [first] = "first" }
    local seen = {} ]]
  local ORDER = "one two ten minus zero half a ab b false true first second"

  for name, iterator in pairs { pairs = "pairs(t)", next = "next, t" } do
    it("has " .. name .. " in the order of the keys", function()
      local loop = ("for _, v in %s do seen[#seen + 1] = v end "):format(iterator)
      assert.equal(ORDER, result_of(MIXED .. loop .. 'return table.concat(seen, " ")'))
    end)

    it("lets " .. name .. " go on while keys are cleared", function()
      local source = ([[
        local t, seen = { a = 1, b = 2, c = 3, d = 4 }, ""
        for key in %s do seen, t[key], t.c = seen .. key, nil, nil end
        t.z, t.y = 1, 1
        for key in %s do seen = seen .. key end
        return seen]]):format(iterator, iterator)
      assert.equal("abdyz", result_of(source))
    end)
  end

  it("honours __pairs", function()
    local source = "local t = setmetatable({}, { __pairs = function() return ipairs { 7 } end })\n"
    assert.equal(7, result_of(source .. "for _, v in pairs(t) do return v end"))
  end)

  it("shows no address", function()
    local source = 'local a, b = {}, {} return { tostring(a), ("%d%% %9s %s"):format(5, b, a) }'
    assert.same({ "table: 1", "5%  table: 2 table: 1" }, result_of(source))
    cli.assert_says("differs between runs", scripts.error_of('return ("%p"):format("")'))
  end)

  it("sorts stably", function()
    local source = [[
      for len = 0, 300, 7 do
        local list = {}
        for i = 1, len do list[i] = { key = math.random(5), at = i } end
        table.sort(list, function(a, b) return a.key < b.key end)
        for i = 2, len do
          local a, b = list[i - 1], list[i]
          assert(a.key < b.key or (a.key == b.key and a.at < b.at))
        end
      end
      local words = { "b", "c", "a" }
      table.sort(words)
      return words]]
    assert.same({ "a", "b", "c" }, result_of(source))
  end)

  it("is the same bytes on every run", function()
    local source = [[
      local t, text = {}, { math.random(1e9), tostring(print), tostring(trace) }
      math.randomseed()
      for i = 1, 200 do t["key" .. math.random(1e6)], t[{}] = i, i end
      for key, value in pairs(t) do text[#text + 1] = tostring(key) .. value end
      print(trace.sched, trace.sched[1], trace.sched:col("ts"), tracelua.null)
      return { text = text, first = next(t), a = 1, b = 2, c = 3 }]]
    local _, first = scripts.run(source)
    for _ = 1, 3 do
      local _, again = scripts.run(source)
      assert.equal(first.out .. first.err, again.out .. again.err)
    end
  end)
end)
