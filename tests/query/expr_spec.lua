local tracelua = require "tracelua" -- first: it lets `require` find the rest
local cli = require "tests.support.cli"
local model = require "tests.query.expr_model"
local random = require "tests.query.random"

local expr, null = tracelua.expr, tracelua.null

local t = tracelua.table({
  { id = 1, cpu = 0, dur = 20000000, name = "frame 7", late = true, ["a-b"] = 5 },
  { id = 2, cpu = 1, dur = 5000000, name = "frame 12", late = false },
  { id = 3, cpu = 0, dur = 20000000, name = "it's", ["a-b"] = 6 },
  { id = 4 },
}, { "id", "cpu", "dur", "name", "late", "a-b" }, { units = { dur = "ns" } })

-- A column as a list, with "-" for nil.
local function cells(rows, name)
  local list = {}
  for i, cell in rows:each(name or "id") do
    list[i] = cell == nil and "-" or cell
  end
  return list
end

local function computed(text) return cells(t:derive("e", text), "e") end

describe("a random expression", function()
  -- The model's value for each row, or nil if any overflows.
  local function values_of(expression, rows)
    local values = {}
    local fits, problem = pcall(function()
      for i, row in ipairs(rows) do values[i] = expression.value(row) end
    end)
    assert(fits or problem == model.OVERFLOW, problem)
    return fits and values or nil
  end

  -- An expression that overflows must be refused, and another is then drawn.
  local function draw(inputs, kind)
    while true do
      local expression = model.expression(kind, math.random(4))
      local values = values_of(expression, inputs.a)
      if values then return expression.text, values end
      local ran, problem = pcall(inputs.t.derive, inputs.t, "e", expression.text)
      assert(not ran and problem:find("integer"), expression.text)
    end
  end

  it("gives what plain Lua gives", function()
    random.check(function(inputs)
      local specs, expected = {}, {}
      for i = 1, #inputs.a do expected[i] = {} end
      for _ = 1, 24 do
        local text, values = draw(inputs, random.pick { "integer", "float", "string", "boolean" })
        local name = text:gsub("=", ":") .. " #" .. #specs -- so that a failure shows the text
        specs[#specs + 1] = name .. " = " .. text
        for i, row in ipairs(expected) do row[name] = values[i] end
      end
      return inputs.t:select(specs), expected
    end)
  end)

  it("keeps the rows for which plain Lua gives true", function()
    random.check(function(inputs)
      local text, values = draw(inputs, "boolean")
      local expected = {}
      for i, row in ipairs(inputs.a) do
        if values[i] then expected[#expected + 1] = row end
      end
      return inputs.t:where(text), expected
    end)
  end)

  it("filters an aggregate as a loop does", function()
    random.check(function(inputs)
      local text, passes = draw(inputs, "boolean")
      local expected, by_key, least = {}, {}, {}
      for i, row in ipairs(inputs.a) do
        local key = row.id % 3
        if not by_key[key] then
          by_key[key] = { g = key, n = 0, total = 0, ids = 0 }
          expected[#expected + 1] = by_key[key]
        end
        local group = by_key[key]
        if passes[i] then
          group.n, group.ids = group.n + 1, group.ids + 1
          group.total = group.total + (row.w and row.w * 2 or 0)
          if row.s and (not least[key] or row.s < least[key]) then
            least[key], group.first = row.s, row.id
          end
        end
      end
      local specs = { "n = count()", "ids = count_distinct(id)", "total = sum(w * 2)" }
      specs[4] = "first = arg_min(id, s)"
      for i, spec in ipairs(specs) do specs[i] = spec .. " where " .. text end
      return inputs.t:group_by("g = id % 3"):agg(specs), expected
    end)
  end)
end)

describe("an expression", function()
  it("is a column where it is exactly a column's name", function()
    assert.same({ 5, "-", 6, "-" }, computed(" a-b "))
    assert.same({ 6, "-", 9, "-" }, computed("`a-b` + id"))
    assert.equal(12, t:agg("n = sum(a-b) + 1")[1].n)
    assert.same({ 3, 1, 2, 4 }, cells(t:sort("-a-b")))
  end)

  it("mixes integers and floats in branches, and compares them exactly", function()
    assert.same({ 1, 0.5, 3, 0.5 }, computed("iif(cpu == 0, id, 0.5)"))
    assert.same({ 1, 3 }, cells(t:where("id + 9007199254740992 ~= id + 9007199254740992.0")))
  end)

  it("takes numbers out of names, and rounds no address", function()
    assert.same({ 7, 12, "-", "-" }, computed("tonumber(match(name, '%d+$'))"))
    local names = tracelua.table { { s = "12" }, { s = "0xffffffc012345679" }, { s = "x" } }
    local address = 0xffffffc012345679
    assert.same({ 12, address, "-" }, cells(names:derive("n", "tonumber(s)"), "n"))
    assert.equal(1, #names:where("tonumber(s) == $1", address))
    assert.equal(address, names:agg("n = min(tonumber(s))")[1].n)
    assert.equal(12 + (1 << 60), names:derive("n", "tonumber(s) + (1 << 60)")[1].n)
  end)

  it("reads fractions beside integers, unless one of those would be rounded", function()
    local names = tracelua.table { { s = "12" }, { s = "0.5" } }
    assert.same({ 12, 0.5 }, cells(names:select("n = tonumber(s)"), "n"))
    assert.equal(1, #names:where("tonumber(s) < 1"))
    assert.equal(12.5, names:agg("n = sum(tonumber(s))")[1].n)
    local mixed = names:concat(tracelua.table { { s = "9007199254740993" } })
    assert.error_matches(function() mixed:derive("n", "tonumber(s)") end, "cannot hold both")
  end)

  it("uses Lua's string functions even after a script replaces them", function()
    local code = "string.upper = error return trace.cpu:derive('s', [[upper('a' .. cpu)]])[1].s"
    assert.equal("A0", cli.json({ "--trust", "-e", code, cli.TRACE }).result)
  end)

  it("binds values, lists and columns without parsing them", function()
    assert.same({ 3 }, cells(t:where("name == $1", "it's")))
    assert.same({}, cells(t:where("name == $1", "x' or true or '")))
    assert.same({ 4 }, cells(t:where("cpu == $1", null)))
    assert.same({ 2, 4 }, cells(t:where("cpu not in $1", { 0, null })))
    assert.same({ 1 }, cells(t:where("id in $1", t:col("cpu"))))
    local list = { 1, 2 }
    local kept = expr("id in $1", list)
    list[2] = 3
    assert.same({ 1, 2 }, cells(t:where(kept)))
    assert.equal("expr", tracelua.type(kept))
  end)

  it("sorts and ranks in brackets, where a minus is a direction", function()
    assert.same({ 3, 1, 2, 4 }, cells(t:sort("-(upper(name))")))
    assert.same({ 2 }, cells(t:top(1, expr("-(id % $1)", 3))))
  end)

  it("as a key leaves the column of that name to the aggregates", function()
    local bands = t:group_by("dur = dur // 10ms"):agg("total = sum(dur)")
    assert.same({ 2, 0, "-" }, cells(bands, "dur"))
    assert.same({ 40000000, 5000000, 0 }, cells(bands, "total"))
  end)

  it("combines aggregates, whose units carry through", function()
    local sums = t:agg("each = sum(dur - 1ms) / count()", "late = (count() where late) / count()",
      "worst = arg_max(name, dur)", "mid = median(dur) where cpu == 5")
    assert.same({ { each = 10500000.0, late = 0.25, worst = "frame 7" } }, sums:to_lua())
    assert.equal("ns", sums:col("each"):unit())
    assert.is_nil(sums:col("late"):unit())
  end)

  it("may be long without being deep", function()
    assert.same({ 1000, 2000, 3000, 4000 }, computed(("id + "):rep(999) .. "id"))
    assert.same({ 2 }, cells(t:where(("id == 0 or "):rep(3000) .. "id == 2")))
  end)

  for _, mistake in ipairs {
    { "id > 0 and dru > 0", [[did you mean 'dur'? (at character 12 of "id > 0 and dru > 0")]] },
    { "'é' == name + 1", "+ needs numbers, not strings; tonumber reads a number from one (at "
      .. "character 8 " },
    { "id * 9223372036854775807 > 0", "overflow in *; multiply by 1.0 to work in floats (at "
      .. "character 4 " },
    { "gretest(id, 1) > 0", "did you mean 'greatest'?" },
    { "max(id, 1) > 0", "did you mean 'greatest'?" },
    { "id > mean(id)", "stands only in agg" },
    { "id = 1", "write ==" },
    { "late AND late", "write and" },
    { "name like 'a%'", "write glob" },
    { "dur > 5mss", "no unit 'mss'; did you mean 'ms'?" },
    { "dur > '5ms'", "write 5ms without quotes" },
    { "id", "where needs booleans, not integers" },
    { "id > $1", "$1 has no value" },
    { "id > 0,9", "expected an operator or the end, not ','" },
    { "match(name, '[a') ~= nil", "malformed pattern" },
    { "case(late, true)", "case takes 3 or more arguments, not 2" },
    { ("("):rep(201) .. "late" .. (")"):rep(201), "nested more than 200 deep" },
    { ("id + "):rep(3000) .. "id > 0", "chains more than 2000 operators" },
  } do
    it("is refused as " .. mistake[1]:sub(1, 40), function()
      local ran, message = pcall(t.where, t, mistake[1])
      assert.is_false(ran)
      assert.matches(mistake[2], message, 1, true)
    end)
  end
end)

describe("where", function()
  it("takes a duration's text for a column of durations", function()
    assert.same({ 1, 3 }, cells(t:where("dur", ">", "5ms")))
    assert.same({ 2 }, cells(t:where { dur = { "5ms", "1s" } }))
  end)

  it("warns of a glob that seems to hold a class and matches nothing", function()
    local code = [[
      local t = tracelua.table { { s = "cpu1" }, { s = "a[0-9]" } }
      t:where("s", "glob", "cpu[0-9]")
      t:agg("n = count() where s not glob 'gpu[a-z]*'")
      return #t:where("s glob 'a[0-9]' or s glob '[kworker]'")]]
    local warnings = table.concat(cli.json({ "-e", code, cli.TRACE }).quality.warnings, "\n")
    assert.matches("the glob 'cpu[0-9]' matches nothing", warnings, 1, true)
    assert.matches("the glob 'gpu[a-z]*' matches nothing", warnings, 1, true)
    assert.equal(2, select(2, warnings:gsub("the glob", "")))
  end)
end)
