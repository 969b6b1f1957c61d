-- Computed columns are packed in chunks, and operators take whole blocks of them by shorter ways.
-- These tables have several blocks, of every width, and are held to plain loops.

local model = require "tests.query.model"
local random = require "tests.query.random"
local tracelua = require "tracelua"

local LEN, NAMES = 5300, { "id", "ts", "dur", "k", "v", "b", "s", "x" }
local SPREADS = { 0, 6, 3000, 1 << 20, 1 << 40 } -- of `v`, from block to block
local TRACE = tracelua.trace { start_ts = 0, end_ts = 40 * LEN }

local function sometimes(value, nil_share)
  if math.random() >= nil_share then return value end
end

local function make_rows()
  local rows, ts = {}, 0
  for id = 1, LEN do
    local block = (id - 1) // 1024
    local nils = block % 2 * 0.1
    ts = ts + math.random(0, 9)
    rows[id] = {
      id = id, ts = ts, dur = sometimes(math.random(0, 9), nils),
      k = sometimes(math.random(-2, 30), nils),
      v = sometimes(math.random(0, SPREADS[block % 5 + 1]) - 2, nils),
      b = sometimes(block == 0 or math.random(block * 9) == 1, nils),
      s = sometimes(random.pick { "a", "b", "c", "" }, nils),
      x = sometimes(random.pick { 0.0, -0.0, 1.5, -2.25 }, nils),
    }
  end
  return rows
end

local function packed(rows)
  local stored = tracelua.table(rows, NAMES, { trace = TRACE })
  return stored:head(0):concat(stored)
end

local function same(expected, actual, names, what)
  assert.equal(#expected, #actual, what)
  for _, name in ipairs(names) do
    for i, cell in actual:each(name) do
      if cell ~= expected[i][name] then
        assert.equal(expected[i][name], cell, ("%s: %s of row %d"):format(what, name, i))
      end
    end
  end
end

describe("a table of several blocks #slow", function()
  -- Each has `rows`, and the same as a table `t`.
  local forms = {}
  lazy_setup(function()
    math.randomseed(3)
    local rows = make_rows()
    local whole = packed(rows)
    local function add(name, condition, keep)
      local t = whole:where(condition)
      table.insert(forms, { name = name, t = t, rows = model.filter(rows, keep) })
    end
    add("packed", "true", function() return true end)
    add("nearly all", "id ~= 1500", function(row) return row.id ~= 1500 end)
    add("two in three", "id % 3 > 0", function(row) return row.id % 3 > 0 end)
    add("few", "id % 100 == 0", function(row) return row.id % 100 == 0 end)
    table.insert(forms, { name = "sorted", t = whole:sort("k"), rows = model.sort(rows, { "k" }) })
  end)

  local function each_form(check)
    for _, form in ipairs(forms) do check(form.t, form.rows, form.name) end
  end

  local function set(from, to, step)
    local list, members = {}, {}
    for key = from, to, step do list[#list + 1], members[key] = key, true end
    return list, members
  end

  it("has its rows' cells, as a view too", function()
    each_form(function(t, rows, form) same(rows, t, { "id", "ts", "k", "v", "b", "s" }, form) end)
  end)

  it("is filtered by ranges, nils and logic", function()
    local conditions = {
      ["v == -2"] = function(row) return row.v == -2 end,
      ["v ~= -2"] = function(row) return row.v ~= -2 end,
      ["v >= 3"] = function(row) return row.v and row.v >= 3 end,
      ["v < 70000"] = function(row) return row.v and row.v < 70000 end,
      ["v == nil"] = function(row) return row.v == nil end,
      ["k ~= nil"] = function(row) return row.k ~= nil end,
      ["id > 2000"] = function(row) return row.id > 2000 end,
      ["id <= 2000"] = function(row) return row.id <= 2000 end,
      ["s == 'none'"] = function() return false end,
      ["s ~= 'none'"] = function() return true end,
      ["b"] = function(row) return row.b end,
      ["not b"] = function(row) return not row.b end,
      ["b or s in ('a', '')"] = function(row) return row.b or row.s == "a" or row.s == "" end,
      ["k > 2 and not (s == 'a' and v > 1 or b)"] = function(row)
        return row.k and row.k > 2 and not (row.s == "a" and row.v and row.v > 1 or row.b)
      end,
    }
    each_form(function(t, rows, form)
      for text, keep in pairs(conditions) do
        same(model.filter(rows, keep), t:where(text), { "id" }, form .. ", " .. text)
      end
      same(model.filter(rows, function(row) return row.k == 4 and row.b == false end),
        t:where { k = 4, b = false }, { "id" }, form)
    end)
  end)

  it("is filtered by sets, whether short, long or without a gap", function()
    for _, range in ipairs { { 0, 4, 2 }, { -2, 20, 3 }, { 0, 2000, 3 }, { -2, 900, 1 } } do
      local list, members = set(table.unpack(range))
      local cells = tracelua.table(model.map(list, function(v) return { v = v } end)):col("v")
      each_form(function(t, rows, form)
        same(model.filter(rows, function(row) return members[row.v] end), t:where("v in $1", cells),
          { "id" }, form)
        same(model.filter(rows, function(row) return not members[row.v] end),
          t:where("v not in $1", list), { "id" }, form)
      end)
    end
  end)

  it("is grouped by keys of narrow and wide bounds", function()
    local keys = { { "part" }, { "v" }, { "k", "s", "b" }, { "x", "k" }, { "ts", "id", "k", "v" } }
    each_form(function(t, rows, form)
      rows = model.map(rows, function(row)
        return model.with(row, { part = row.id // 2500, x = row.x and row.x + 0.0 })
      end)
      t = t:derive("part", "id // 2500")
      for _, by in ipairs(keys) do
        local groups = model.groups(rows, by)
        local expected = model.map(groups, function(group)
          local sums = { id = group[1].id, n = #group, sum = 0 }
          for _, row in ipairs(model.filter(group, function(row) return row.v end)) do
            sums.low = math.min(sums.low or row.v, row.v)
            sums.high = math.max(sums.high or row.v, row.v)
            sums.sum = sums.sum + (row.b and row.v or 0)
          end
          return sums
        end)
        same(expected, t:group_by(by):agg("n = count()", "low = min(v)", "sum = sum(v) where b",
          "high = max(v)", "first = first(id)"):derive("id", "first"),
          { "id", "n", "low", "high", "sum" }, form .. ", " .. by[1])
        same(expected, t:head(1, { by = by }), { "id" }, form .. ", head by " .. by[1])
      end
    end)
  end)

  it("gives several percentiles of one column, in any order", function()
    local t = forms[1].t:concat(forms[1].t):concat(forms[1].t)
    for _, name in ipairs { "v", "k", "ts" } do
      local sorted = {}
      for _, cell in t:each(name) do sorted[#sorted + 1] = cell end
      table.sort(sorted)
      local percents, specs = { 99, 50, 50, 1, 75, 100, 0, 74 }, {}
      for i, share in ipairs(percents) do specs[i] = ("a%d = p%d(%s)"):format(i, share, name) end
      local actual = t:agg(specs)[1]
      for i, percent in ipairs(percents) do
        assert.equal(sorted[math.max((#sorted * percent + 99) // 100, 1)], actual["a" .. i])
      end
    end
  end)

  it("gives its top rows", function()
    each_form(function(t, rows, form)
      for _, key in ipairs { "-v", "v", "-ts", "k" } do
        same(table.move(model.sort(rows, { key }), 1, 7, 1, {}), t:top(7, key), { "id" }, form)
      end
    end)
  end)

  it("adds and subtracts, and tells of overflow", function()
    each_form(function(t, rows, form)
      local function sum(row) return { n = row.v and row.k and row.v - row.k + row.id } end
      same(model.map(rows, sum), t:derive("n", "v - k + id"), { "n" }, form)
    end)
    local t = forms[1].t
    assert.error_matches(function() t:derive("n", "id + 9223372036854770808") end, "overflow")
    assert.error_matches(function() t:derive("n", "-9223372036854770809 - id") end, "overflow")
    assert.equal(math.mininteger, t:derive("n", "-9223372036854770508 - id"):col("n"):min())
  end)

  it("is cut into buckets and clipped", function()
    each_form(function(t, rows, form)
      local width, from, to = 9000, 300, 20000
      same(model.flat_map(rows, function(row)
        return model.map(model.pieces(row, function(ts) return ts // width end), function(piece)
          return model.with(piece, { bucket = piece.ts // width * width })
        end)
      end), t:bucket(width), { "id", "ts", "dur", "bucket" }, form)
      same(model.flat_map(rows, function(row)
        return model.pieces(row, function(ts) return ts >= from and ts < to end)
      end), t:clip(from, to), { "id", "ts", "dur" }, form)
    end)
  end)

  it("relates each row to its neighbours", function()
    each_form(function(t, rows, form)
      local by = { by = "s" }
      same(model.along_time(rows, { "s" }, function(row, i, series)
        local before, after = series[i - 1], series[i + 1]
        return {
          dur = (after and after.ts or TRACE.end_ts) - row.ts, open = not after,
          ts_delta = before and row.ts - before.ts, id_shift = after and after.id,
        }
      end), t:spans(by):delta("ts", by):shift("id", { by = "s", n = -1 }),
      { "dur", "open", "ts_delta", "id_shift" }, form)
    end)
  end)

  -- Each key's rows in `others` follow one another, some after a gap, and some are instants.
  local function in_sequence()
    local others, ends = {}, {}
    for id = 1, 150 do
      local k = math.random(0, 3)
      local ts = (ends[k] or 0) + math.random(0, 1) * math.random(600)
      others[id] = { id = id, k = k, ts = ts, dur = math.random(0, 3) * 200 }
      ends[k] = ts + others[id].dur
    end
    others = model.timed(others)
    return others, tracelua.table(others, { "id", "k", "ts", "dur" })
  end

  it("meets rows that follow one another, in whatever order it has", function()
    local others, u = in_sequence()
    local of_key, covered = {}, {}
    for _, other in ipairs(others) do
      for ts = other.ts, other.ts + other.dur - 1 do covered[ts * 64 + other.k] = true end
    end
    for k = 0, 3 do of_key[k] = model.matches({ k = k }, others, { "k" }) end
    each_form(function(t, rows, form)
      local pieces, rest, latest = {}, {}, {}
      for i, row in ipairs(rows) do
        local candidates, stop = of_key[row.k] or {}, row.ts + (row.dur or 0)
        latest[i] = {}
        for _, other in ipairs(candidates) do
          local ts = math.max(row.ts, other.ts)
          local function touches(each, last) return ts < last or ts == each.ts end
          if touches(row, stop) and touches(other, other.ts + other.dur) then
            local dur = math.min(stop, other.ts + other.dur) - ts
            pieces[#pieces + 1] = { id = row.id, other_id = other.id, ts = ts, dur = dur }
          end
          if other.ts <= row.ts then latest[i].other_id = other.id end
        end
        local kept = model.pieces(row, function(ts) return not covered[ts * 64 + (row.k or 4)] end)
        table.move(kept, 1, #kept, #rest + 1, rest)
      end
      same(pieces, t:intersect(u, { by = "k" }), { "id", "other_id", "ts", "dur" }, form)
      same(rest, t:subtract(u, { by = "k" }), { "id", "ts", "dur" }, form)
      same(latest, t:asof(u, { by = "k" }), { "other_id" }, form)
    end)
  end)

  it("refuses at once to pair every row with every other", function()
    local steps = forms[1].t:head(1):select("ts = 0", "dur = 60000"):bucket(1)
    local long = steps:select("ts = 0", "dur = 60000")
    assert.error_matches(function() long:intersect(steps) end, "more than 2147483647 rows")
  end)
end)
