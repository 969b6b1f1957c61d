-- Seeded random tables, and a runner that holds an operator to its model on many of them.

local assert = require "luassert"
local tracelua = require "tracelua"

local random = { START = -7, END = 90 }

local NAMES = { "id", "ts", "dur", "k", "s", "b", "v", "x", "w" }
local STRINGS = { "", "a", "ab", "B", "b", "a\0b", "é" }
local TRACE = tracelua.trace { start_ts = random.START, end_ts = random.END }

local function pick(list) return list[math.random(#list)] end
local function sometimes(value, nil_share)
  if math.random() >= nil_share then return value end
end

-- Small ranges make ties and overlaps. `scale` moves keys off the direct-indexed path.
local function rows_of(count, scale)
  local rows, nils, keys = {}, pick { 0, 0.1, 0.5 }, pick { 2, 5, 40 }
  for id = 1, count do
    rows[id] = {
      id = id,
      ts = sometimes(math.random(-10, 100), nils / 4),
      dur = sometimes(math.random(0, pick { 2, 12, 70 }), nils / 4),
      k = sometimes(math.random(-1, keys) * scale, nils),
      s = sometimes(pick(STRINGS), nils),
      b = sometimes(math.random(2) == 1, nils),
      v = sometimes(math.random(-300, 300) * scale, nils),
      x = sometimes(math.random(-40, 40) / 8, nils),
      w = sometimes(math.random(0, 30), nils),
    }
  end
  return rows
end

-- The same rows, stored or as a view of a reversed table.
local function native(rows)
  if math.random(2) == 1 then return tracelua.table(rows, NAMES, { trace = TRACE }) end
  local reversed = {}
  for i, row in ipairs(rows) do reversed[#rows + 1 - i] = row end
  return tracelua.table(reversed, NAMES, { trace = TRACE }):sort("id")
end

local function same_cell(a, b)
  if type(a) ~= "number" or math.type(a) == "integer" then return a == b end
  return a == b or (type(b) == "number" and math.abs(a - b) <= 1e-9 * math.abs(a))
end

local function same_row(a, b)
  for name in pairs(b) do
    if a[name] == nil then return false end
  end
  for name, cell in pairs(a) do
    local kind = type(cell) == "number" and math.type(cell)
    if not same_cell(cell, b[name]) or (kind and kind ~= math.type(b[name])) then return false end
  end
  return true
end

local function compare(expected, actual, place)
  for i = 1, math.max(#expected, #actual) do
    if not (expected[i] and actual[i] and same_row(expected[i], actual[i])) then
      assert.same(expected[i], actual[i], ("%s, row %d"):format(place, i))
      error(("%s, row %d: an integer and a float differ"):format(place, i))
    end
  end
end

--- Calls `case(inputs)` for many seeds; it returns a table, and the rows that the model expects.
--- `inputs` has the rows `a` and `b`, the same as tables `t` and `u`, and a list of keys `by`. The
--- last `a` has `large` rows, enough for several blocks and for every sorting method.
function random.check(case, large)
  local rows_seen, last = 0, 60
  for seed = 1, last do
    math.randomseed(seed)
    local scale = pick { 1, 1, 1 << 33 }
    local a = rows_of(seed == last and (large or 1100) or pick { 0, 1, 4, 15, 15, 70 }, scale)
    local b = rows_of(seed == last and 20 or pick { 0, 1, 4, 15, 15, 70 }, scale)
    local by = pick { {}, { "k" }, { "s" }, { "x" }, { "b", "k" }, { "k", "w", "s" } }
    local actual, expected = case { a = a, b = b, t = native(a), u = native(b), by = by }
    compare(expected, actual:to_lua(), "seed " .. seed)
    rows_seen = rows_seen + #expected
  end
  assert.is_true(rows_seen >= last, "the cases were too empty to show anything")
end

random.pick = pick

return random
