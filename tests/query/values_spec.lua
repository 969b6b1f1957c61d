local cli = require "tests.support.cli"
local tracelua = require "tracelua"

local function column_of(name, values)
  local rows = {}
  for i, value in ipairs(values) do rows[i] = { [name] = value } end
  return tracelua.table(rows, { name })
end

local function cells(t, name)
  local list = {}
  for i, cell in t:each(name) do list[i] = cell end
  return list
end

describe("numbers", function()
  it("compare exactly between integers and floats", function()
    local floats, integers = column_of("v", { 2.0 ^ 53 }), column_of("v", { (1 << 53) + 1, 3 })
    assert.equal(0, #floats:where { v = (1 << 53) + 1 })
    assert.equal(1, #floats:where("v", "<", (1 << 53) + 1))
    assert.equal(1, #integers:where("v", ">", 2.0 ^ 53))
    assert.equal(0, #floats:join(integers, { by = "v" }))
    assert.equal(0, #integers:join(floats, { by = "v" }))
    assert.equal(1, #integers:join(column_of("v", { 3.0, 3.5 }), { by = "v" }))
  end)

  it("treat both zeros as one, and NaN as the greatest", function()
    local t = column_of("v", { 0 / 0, -0.0, math.huge, 0.0, -(0 / 0) })
    assert.same({ 2, 2, 1 }, cells(t:group_by("v"):agg("n = count()"), "n"))
    assert.equal(math.huge, t:sort("v")[3].v)
    assert.equal(3, #t:where("v", ">=", 0))
    assert.equal(0, #t:where { v = 0 / 0 })
  end)

  it("may overflow on the way to a sum that fits", function()
    local v = column_of("v", { math.maxinteger, 5, -10 }):col("v")
    assert.equal(math.maxinteger - 5, v:sum())
    assert.equal(2.0 ^ 63, column_of("v", { math.maxinteger, math.maxinteger }):col("v"):mean())
  end)

  it("stay integers where whole, in a counter and in what comes of it", function()
    local t = tracelua.trace { counter = { { ts = 1, value = 4 }, { ts = 2, value = 6 } } }.counter
    local value = t:col("value")
    for _, result in ipairs { value:sum(), value:max(), (value * 2)[1], value:percentile(50) } do
      assert.equal("integer", math.type(result))
    end
    assert.equal("integer", math.type(t:delta("value")[2].value_delta))
    assert.equal(0.5, (value * 0.125)[1])
  end)

  it("count true as one", function()
    local t = column_of("lossy", { true, false, true, true })
    assert.same({ { n = 3, part = 0.75 } }, t:agg("n = sum(lossy)", "part = mean(lossy)"):to_lua())
  end)

  it("fall into bins at the ends of the integers", function()
    local bins = column_of("v", { math.mininteger, 0, 1 << 62 }):col("v"):histogram()
    assert.same({
      { lo = math.mininteger, hi = -(1 << 62), count = 1 },
      { lo = 0, hi = 1, count = 1 },
      { lo = 1 << 62, hi = math.maxinteger, count = 1 },
    }, bins:where("count", ">", 0):to_lua())
  end)
end)

describe("units", function()
  local sched = tracelua.trace { sched = { { ts = 1, dur = 2, cpu = 0, priority = 120 } } }.sched
  local ts, dur, plain = sched:col("ts"), sched:col("dur"), sched:col("priority")

  it("follow arithmetic", function()
    assert.same({ "ns", "ts", "ts", "ns", "ns" }, {
      (ts - ts):unit(), (ts + dur):unit(), (ts - 5):unit(), (dur + 1):unit(), (dur / plain):unit(),
    })
    for _, column in ipairs { dur / dur, dur / 1e6, dur * plain, sched:col("cpu") + 1 } do
      assert.is_nil(column:unit())
    end
  end)

  it("follow aggregates and series", function()
    local t = sched:agg("a = sum(dur)", "b = min(ts)", "c = stddev(ts)", "d = count(dur)")
    assert.same({ "ns", "ts", "ns" }, { t:col("a"):unit(), t:col("b"):unit(), t:col("c"):unit() })
    assert.is_nil(t:col("d"):unit())
    assert.equal("ns", sched:delta("ts"):col("ts_delta"):unit())
    assert.equal("ns", dur:histogram():col("lo"):unit())
  end)

  it("can be given", function()
    local t = tracelua.table({ { ts = 1, size = 2 } }, nil, { units = { size = "bytes" } })
    assert.equal("bytes/s", t:rate("size"):col("size_rate"):unit())
    assert.equal("kHz", t:derive("f", 5, { unit = "kHz" }):head(0):col("f"):unit())
  end)
end)

describe("a duration", function()
  it("is exact in every unit", function()
    for text, ns in pairs {
      ["7ns"] = 7, ["1.5us"] = 1500, ["1.5µs"] = 1500, [".25 ms"] = 250000, ["-2ms"] = -2000000,
      ["1.003s"] = 1003000000, ["0.5m"] = 30000000000, ["2h"] = 7200000000000, ["0"] = 0,
      ["1.9999999999s"] = 1999999999,
    } do
      assert.equal(ns, tracelua.duration(text), text)
    end
  end)
end)

describe("a glob", function()
  it("takes ? as one character, and brackets as themselves", function()
    local t = column_of("s", { "né", "n[0]", "n\\", "n0", "n" })
    assert.same({ "né", "n\\", "n0" }, cells(t:where("s", "glob", "n?"), "s"))
    assert.same({ "n[0]", "n" }, cells(t:where("s", "glob", { "*[0]", "?" }), "s"))
  end)
end)

describe("a clashing column", function()
  it("gets the prefix as often as it takes", function()
    local t = column_of("ts", { 1 })
    assert.same({ "ts", "other_ts", "other_other_ts" }, t:asof(t):asof(t):columns())
  end)
end)

describe("our userdata", function()
  local t = tracelua.table({ { v = 1, s = "a" }, { v = 2 } }, { "v", "s" })

  it("hide their metatables and tell their types", function()
    for kind, value in pairs {
      table = t, row = t[1], column = t:col("v"), groups = t:group_by("v"),
      null = tracelua.null, trace = tracelua.trace {},
    } do
      assert.is_false(getmetatable(value))
      assert.equal(kind, tracelua.type(value))
    end
    assert.is_nil(tracelua.type(io.stdout))
  end)

  it("print what they are", function()
    assert.equal("table of 2 rows (v, s)", tostring(t))
    assert.equal("{v = 2, s = nil}", tostring(t[2]))
  end)

  it("work with ipairs, and rows with pairs", function()
    local seen = {}
    for i, row in ipairs(t) do
      for name, cell in pairs(row) do seen[#seen + 1] = ("%d%s%s"):format(i, name, cell) end
    end
    assert.same({ "1v1", "1sa", "2v2" }, seen)
    assert.same({ { s = "a" } }, tracelua.table({ t[1] }, { "s" }):to_lua())
  end)

  it("outlive what they came from", function()
    local function make() return column_of("s", { "x" .. 1, "x" .. 2 }):sort("-s") end
    local row, column, step = make()[1], make():col("s"), make():each("s")
    collectgarbage()
    collectgarbage()
    assert.same({ "x2", "x1", 1, "x2" }, { row.s, column[2], step() })
  end)

  it("can be views of views, without end", function()
    local deep = tracelua.table { { ts = 1, v = 7 } }
    for _ = 1, 100000 do deep = deep:shift("v", { n = 0 }):select("ts", "v = v_shift") end
    assert.equal(7, deep[1].v)
  end)

  -- In a process of its own: the wait for a collection grows with the heap that other specs leave.
  it("are collected because of their native size", function()
    local count = cli.eval [[
      local wide = tracelua.table { { ts = 0, dur = 1 << 18 } }:bucket(1):col("ts")
      local alive = setmetatable({}, { __mode = "v" })
      for i = 1, 100 do alive[i] = wide + 1 end
      local count = 0
      for _ in pairs(alive) do count = count + 1 end
      return count
    ]]
    assert.is_true(count < 50, count .. " columns of 2 MiB are still there")
  end)

  it("let each loop without allocating", function()
    local name = ("long enough for Lua not to intern it "):rep(2)
    local step = tracelua.table { { ts = 0, dur = 5000, s = name } }:bucket(1):each("ts", "s")
    step()
    collectgarbage("stop")
    local before, count = collectgarbage("count"), 0
    for _ in step do count = count + 1 end
    local grown = collectgarbage("count") - before
    collectgarbage("restart")
    assert.same({ 4999, 0 }, { count, grown })
  end)
end)
