local model = require "tests.query.model"
local random = require "tests.query.random"
local tracelua = require "tracelua"

local check, pick = random.check, random.pick

describe("against a model,", function()
  local COMPARISONS = {
    ["=="] = function(a, b) return a == b end,
    ["~="] = function(a, b) return a ~= b end,
    ["<"] = function(a, b) return a and a < b end,
    ["<="] = function(a, b) return a and a <= b end,
    [">"] = function(a, b) return a and a > b end,
    [">="] = function(a, b) return a and a >= b end,
  }
  for op, holds in pairs(COMPARISONS) do
    it("where " .. op, function()
      check(function(c)
        local name = pick { "k", "x", "s" }
        local value = name == "s" and pick { "", "a", "aa", "b" }
          or pick { 0, 1, 1.0, -0.5, 1.125, 1 << 33, 1e300, math.mininteger, math.maxinteger }
        return c.t:where(name, op, value),
          model.filter(c.a, function(row) return holds(row[name], value) end)
      end)
    end)
  end

  it("where, with lists and several columns", function()
    check(function(c)
      return c.t:where { s = { "a", "b", "é", "absent", tracelua.null }, b = false }
        :where("w", "~=", { 3, 1, 4, 15, 9 }),
        model.filter(c.a, function(row)
          local listed = row.s == nil or row.s == "a" or row.s == "b" or row.s == "é"
          local barred = { [3] = true, [1] = true, [4] = true, [15] = true, [9] = true }
          return listed and row.b == false and not barred[row.w]
        end)
    end)
  end)

  it("where and derive, with functions", function()
    local function wanted(row) return row.v and row.v > 0 end
    local function label(row) return row.s and row.s .. row.id end
    check(function(c)
      return c.t:where(wanted):derive("label", label), model.map(model.filter(c.a, wanted),
        function(row) return model.with(row, { label = label(row) }) end)
    end)
  end)

  it("sort", function()
    check(function(c)
      local names = { pick { "k", "-k", "s", "-s", "-b" }, pick { "v", "-v", "x", "-x", "-ts" } }
      return c.t:sort(names), model.sort(c.a, names)
    end, 5000)
  end)

  it("head", function()
    check(function(c)
      local n, kept = pick { 0, 1, 3, 1000 }, {}
      for _, group in ipairs(model.groups(c.a, c.by)) do
        for i, row in ipairs(group) do kept[row] = i <= n end
      end
      return c.t:head(n, { by = c.by }), model.filter(c.a, function(row) return kept[row] end)
    end)
  end)

  it("distinct", function()
    check(function(c)
      local names = { "ts", table.unpack(c.by) }
      return c.t:distinct(names), model.map(model.groups(c.a, names), function(group)
        return model.only(group[1], names)
      end)
    end)
  end)

  it("select and concat", function()
    check(function(c)
      local first = model.map(c.a, function(row) return { s = row.s, n = row.v, b = row.b } end)
      local second = model.map(c.b, function(row) return { s = row.s, n = row.k, x = row.x } end)
      return c.t:select("s", "n = v", "b"):concat(c.u:select("x", "n=k", "s")),
        table.move(second, 1, #second, #first + 1, first)
    end)
  end)

  local ARITHMETIC = {
    ["+"] = function(a, b) return a + b end,
    ["-"] = function(a, b) return a - b end,
    ["*"] = function(a, b) return a * b end,
    ["/"] = function(a, b) return b ~= 0 and a / b or nil end,
    ["//"] = function(a, b) return b ~= 0 and a // b or nil end,
    ["%"] = function(a, b) return b ~= 0 and a % b or nil end,
  }
  for sign, apply in pairs(ARITHMETIC) do
    it("column " .. sign, function()
      check(function(c)
        local left, right = pick { "v", "x", -7 }, pick { "ts", "x" }
        if left ~= -7 and math.random(3) == 1 then right = pick { 0, -1, 3, 0.5 } end
        local function column(side) return type(side) == "string" and c.t:col(side) or side end
        local function cell(row, side) return type(side) == "number" and side or row[side] end
        local result = apply(column(left), column(right)) or column(left) / 0
        return c.t:derive("r", result), model.map(c.a, function(row)
          local a, b = cell(row, left), cell(row, right)
          return model.with(row, { r = a and b and apply(a, b) })
        end)
      end)
    end)
  end

  it("coalesce", function()
    check(function(c)
      local name, value = table.unpack(pick { { "v" }, { "v", 7 }, { "x", 2.5 }, { "s", "none" } })
      local filled = c.t:col(name):coalesce(value or c.t:col("ts"))
      return c.t:derive("r", filled), model.map(c.a, function(row)
        return model.with(row, { r = row[name] or value or row.ts })
      end)
    end)
  end)

  it("gsub", function()
    check(function(c)
      return c.t:derive("s", c.t:col("s"):gsub("[ab]", "<%0>")), model.map(c.a, function(row)
        return model.with(row, { s = row.s and (row.s:gsub("[ab]", "<%0>")) })
      end)
    end)
  end)

  it("each and rows", function()
    check(function(c)
      local seen, next_row = {}, c.t:rows()
      for i, s, x, b in c.t:each("s", "x", "b") do
        seen[i] = { s = s, x = x, b = b, v = next_row().v }
      end
      assert.is_nil(next_row())
      return tracelua.table(seen), model.map(c.a, function(row)
        return model.only(row, { "s", "x", "b", "v" })
      end)
    end)
  end)

  for _, how in ipairs { "inner", "left", "full", "anti", "semi" } do
    it(how .. " join", function()
      check(function(c)
        local met = {}
        local rows = model.flat_map(c.a, function(row)
          local matches = model.matches(row, c.b, c.by)
          if how == "semi" or how == "anti" then
            return { (#matches > 0) == (how == "semi") and row or nil }
          end
          if #matches == 0 and how ~= "inner" then return { row } end
          return model.map(matches, function(other)
            met[other] = true
            return model.beside(row, other, c.by)
          end)
        end)
        for _, other in ipairs(how == "full" and c.b or {}) do
          rows[#rows + 1] = not met[other] and model.beside(model.only(other, c.by), other, c.by)
            or nil
        end
        return c.t:join(c.u, { by = c.by, how = how }), rows
      end, 200)
    end)
  end
end)
