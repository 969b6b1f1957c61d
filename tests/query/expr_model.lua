-- Random expressions, each as a text and as a plain Lua function of a row. They are typed, over the
-- columns of tests/query/random.lua, and the text has only the brackets that precedence needs.

local pick = require("tests.query.random").pick

local model = { OVERFLOW = {} }

local LEVELS = {
  ["or"] = 1, ["and"] = 2, ["|"] = 4, ["~"] = 5, ["&"] = 6, ["<<"] = 7, [">>"] = 7, [".."] = 8,
  ["+"] = 9, ["-"] = 9, ["*"] = 10, ["/"] = 10, ["//"] = 10, ["%"] = 10,
}
local COMPARISON, UNARY, ATOM = 3, 11, 12

local function lua_operator(sign)
  return assert(load(("local a, b = ... return a %s b"):format(sign)))
end

local function atom(text, value) return { text = text, level = ATOM, value = value } end
local function column(name) return atom(name, function(row) return row[name] end) end

local function constant(value, text)
  local made = atom(text or tostring(value), function() return value end)
  if made.text:find("^%-") then made.level = UNARY end
  return made
end

local function quoted(text) return constant(text, "'" .. text .. "'") end

local function within(operand, level)
  return operand.level < level and "(" .. operand.text .. ")" or operand.text
end

local function binary(sign, a, b, value)
  local level = LEVELS[sign] or COMPARISON
  local text = ("%s %s %s"):format(within(a, level), sign, within(b, level + 1))
  return { text = text, level = level, value = value }
end

local function unary(sign, a, value)
  return { text = sign .. " " .. within(a, UNARY), level = UNARY, value = value }
end

local function listed(operands)
  local texts = {}
  for i, operand in ipairs(operands) do texts[i] = operand.text end
  return "(" .. table.concat(texts, ", ") .. ")"
end

-- A function of a row that computes every operand, and gives nil if any is nil.
local function strict(apply, operands)
  return function(row)
    local values, missing = {}, false
    for i, operand in ipairs(operands) do
      values[i] = operand.value(row)
      missing = missing or values[i] == nil
    end
    if missing then return nil end
    return (apply(table.unpack(values)))
  end
end

local function call(name, apply, ...)
  return atom(name .. listed { ... }, strict(apply, { ... }))
end

-- Lua's integers wrap around, which leaves them far from the same sum in floats.
local function checked(sign)
  local apply = lua_operator(sign)
  return function(a, b)
    if b == 0 and sign:find("[/%%]") then return nil end
    local result = apply(a, b)
    local wraps = math.type(result) == "integer" and sign ~= "%"
    if wraps and math.abs(apply(a + 0.0, b + 0.0) - result) > 2 ^ 62 then error(model.OVERFLOW) end
    return result
  end
end

local function arithmetic(sign, a, b) return binary(sign, a, b, strict(checked(sign), { a, b })) end
local function plain(sign, a, b) return binary(sign, a, b, strict(lua_operator(sign), { a, b })) end
local function negate(a) return checked("*")(a, -1) end
local function absolute(a) return a < 0 and negate(a) or math.abs(a) end

local function rounding(name)
  return function(real)
    local whole = name == "ceil" and math.ceil(real) or math.floor(real)
    if name == "round" and (real - whole > 0.5 or (real - whole == 0.5 and real > 0)) then
      whole = whole + 1
    end
    return math.tointeger(whole) or error(model.OVERFLOW)
  end
end

local function compare(a, b)
  local sign = pick { "==", "~=", "<", "<=", ">", ">=" }
  local apply = lua_operator(sign)
  return binary(sign, a, b, function(row)
    local x, y = a.value(row), b.value(row)
    return (sign:find("^[=~]") ~= nil or (x ~= nil and y ~= nil)) and apply(x, y)
  end)
end

local function among(a, items)
  local sign = pick { "in", "not in" }
  return binary(sign, a, atom(listed(items)), function(row)
    local x, found = a.value(row), false
    for _, item in ipairs(items) do
      found = (item.value(row) == x and x ~= nil) or found
    end
    return found == (sign == "in")
  end)
end

local function glob(a)
  local sign = pick { "glob", "not glob" }
  local pattern = pick { { "a*", "^a" }, { "*b", "b$" }, { "*1*", "1" }, { "*", "" } }
  return binary(sign, a, quoted(pattern[1]), function(row)
    local text = a.value(row)
    return (text ~= nil and text:find(pattern[2]) ~= nil) == (sign == "glob")
  end)
end

local function logic(a, b)
  local sign = pick { "and", "or" }
  return binary(sign, a, b, function(row)
    if sign == "and" then return a.value(row) and b.value(row) or false end
    return a.value(row) or b.value(row) or false
  end)
end

local function case(name, operands)
  return atom(name .. listed(operands), function(row)
    for i = 1, #operands - 1, 2 do
      if operands[i].value(row) then return operands[i + 1].value(row) end
    end
    return operands[#operands].value(row)
  end)
end

local function coalesce(a, b)
  return atom("coalesce" .. listed { a, b }, function(row)
    local first = a.value(row)
    if first ~= nil then return first end
    return b.value(row)
  end)
end

local LEAVES = {
  integer = function()
    return pick {
      column("k"), column("v"), column("w"), column("id"), constant(math.random(-3, 9)),
      constant(2000, "2us"), constant(1536, "1.5KiB"),
    }
  end,
  float = function() return pick { column("x"), constant(math.random(-9, 9) / 4) } end,
  string = function() return pick { column("s"), column("s"), quoted("ab"), quoted("") } end,
  boolean = function() return pick { column("b"), column("b"), constant(math.random(2) == 1) } end,
}

-- Each form gets a function that makes an operand of a type.
local FORMS = {
  integer = {
    function(of) return arithmetic(pick { "//", "%" }, of "integer", of "integer") end,
    function(of) return arithmetic(pick { "+", "-", "*" }, of "integer", of "integer") end,
    function(of) return plain(pick { "&", "|", "~", "<<", ">>" }, of "integer", of "integer") end,
    function(of) return call("abs", absolute, of "integer") end,
    function(of) return call("len", string.len, of "string") end,
    function(of) return call("least", math.min, of "integer", of "integer") end,
    function(of)
      local a = of "integer"
      local inverted = unary("~", a, strict(function(n) return ~n end, { a }))
      return pick { inverted, unary("-", a, strict(negate, { a })) }
    end,
    function(of)
      local name = pick { "floor", "ceil", "round" }
      return call(name, rounding(name), of "float")
    end,
  },
  float = {
    function(of) return arithmetic(pick { "+", "-", "*" }, of "float", of "number") end,
    function(of) return arithmetic(pick { "/", "//", "%" }, of "float", of "number") end,
    function(of) return arithmetic(pick { "+", "-", "/" }, of "integer", of "float") end,
    function(of) return arithmetic("/", of "integer", of "integer") end,
    function(of) return call("greatest", math.max, of "float", of "float", of "float") end,
  },
  string = {
    function(of) return plain("..", of "string", of(pick { "string", "integer", "float" })) end,
    function(of) return call("upper", string.upper, of "string") end,
    function(of) return call("sub", string.sub, of "string", of "integer", of "integer") end,
    function(of) return call("match", string.match, of "string", quoted(pick {"%d+", "(.)b"})) end,
    function(of) return call("gsub", string.gsub, of "string", quoted("%l"), quoted("<%0>")) end,
    function(of) return call("tostring", tostring, of(pick { "boolean", "integer" })) end,
  },
  boolean = {
    function(of) return compare(of "number", of "number") end,
    function(of) return compare(of "string", of "string") end,
    function(of) return compare(of "number", constant(nil)) end,
    function(of) return among(of "number", { of "number", LEAVES.integer(), constant(3) }) end,
    function(of) return among(of "string", { of "string", quoted("A"), quoted("b") }) end,
    function(of) return glob(of "string") end,
    function(of) return logic(of "boolean", of "boolean") end,
    function(of) return logic(of "boolean", of "boolean") end,
    function(of)
      local a = of "boolean"
      return unary("not", a, function(row) return not a.value(row) end)
    end,
  },
}

--- An expression of that type, at most `depth` deep: { text, value = function(row) }. Its function
--- raises model.OVERFLOW where the result does not fit an integer.
function model.expression(kind, depth)
  if kind == "number" then kind = pick { "integer", "float" } end
  if depth == 0 or math.random(8) == 1 then return LEAVES[kind]() end
  local function of(wanted) return model.expression(wanted, depth - 1) end
  local choice = math.random(12)
  if choice == 1 then return case("iif", { of "boolean", of(kind), of(kind) }) end
  if choice == 2 then
    return case("case", { of "boolean", of(kind), of "boolean", of(kind), constant(nil) })
  end
  if choice == 3 then return coalesce(of(kind), of(kind)) end
  return pick(FORMS[kind])(of)
end

return model
