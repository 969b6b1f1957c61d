local model = require "tests.query.model"
local random = require "tests.query.random"

local check, pick = random.check, random.pick

local function present(rows, name)
  return model.filter(rows, function(row) return row[name] ~= nil end)
end

local function sum(rows, amount)
  local total = 0
  for _, row in ipairs(rows) do total = total + amount(row) end
  return total
end

local function weighed(rows, name, weight)
  return present(present(rows, name), weight or name), function(row) return row[weight] or 1 end
end

local function mean(group, name, weight)
  local rows, weight_of = weighed(group, name, weight)
  local total = sum(rows, weight_of)
  return total > 0 and sum(rows, function(row) return row[name] * weight_of(row) end) / total or nil
end

local function stddev(group, name)
  local rows, middle = present(group, name), mean(group, name)
  local squares = sum(rows, function(row) return (row[name] - middle) ^ 2 end)
  return #rows > 1 and math.sqrt(squares / (#rows - 1)) or nil
end

local function per_mille(group, name, share, weight)
  local rows, weight_of = weighed(group, name, weight)
  local total, running = sum(rows, weight_of), 0
  for _, row in ipairs(model.sort(rows, { name })) do
    running = running + weight_of(row)
    if running * 1000 >= total * share then return row[name] end
  end
end

-- Holds `agg` to `expect(group)`, which gives a group's aggregates.
local function check_agg(specs, expect)
  check(function(c)
    local groups = #c.by > 0 and model.groups(c.a, c.by) or { c.a }
    return (#c.by > 0 and c.t:group_by(c.by) or c.t):agg(specs), model.map(groups, function(group)
      return model.with(model.only(group[1], c.by), expect(group))
    end)
  end, 2100)
end

describe("against a model,", function()
  it("counts and sums", function()
    check_agg({ "n = count()", "m = count(x)", "d = count_distinct(ts)", "t = sum(v)" },
      function(group)
        return {
          n = #group,
          m = #present(group, "x"),
          d = #model.groups(present(group, "ts"), { "ts" }),
          t = sum(group, function(row) return row.v or 0 end),
        }
      end)
  end)

  for _, name in ipairs { "v", "x", "s", "b" } do
    it("min, max, first and last of " .. name, function()
      local specs = model.map({ "min", "max", "first", "last" }, function(fn)
        return ("%s = %s(%s)"):format(fn, fn, name)
      end)
      check_agg(specs, function(group)
        local rows = present(group, name)
        local sorted = model.sort(rows, { name })
        return #rows == 0 and {} or {
          min = sorted[1][name], max = sorted[#rows][name],
          first = rows[1][name], last = rows[#rows][name],
        }
      end)
    end)
  end

  it("paths", function()
    check_agg({ "p = path(s)" }, function(group)
      local parts = model.map(present(group, "s"), function(row) return row.s end)
      return { p = parts[1] and table.concat(parts, ";") }
    end)
  end)

  it("means and deviations", function()
    check_agg({ "m = mean(v)", "n = mean(x, w)", "d = stddev(v)", "e = stddev(x)" }, function(group)
      return {
        m = mean(group, "v"), n = mean(group, "x", "w"),
        d = stddev(group, "v"), e = stddev(group, "x"),
      }
    end)
  end)

  it("percentiles", function()
    check_agg({ "l = p0(v)", "m = median(x)", "h = p99.9(v)", "t = p100(x)", "q = p25(v, w)" },
      function(group)
        return {
          l = per_mille(group, "v", 0), m = per_mille(group, "x", 500),
          h = per_mille(group, "v", 999), t = per_mille(group, "x", 1000),
          q = per_mille(group, "v", 250, "w"),
        }
      end)
  end)

  it("pivot", function()
    check(function(c)
      local function label(row) return row.w and "w" .. row.w % 4 end
      local groups = #c.by > 0 and model.groups(c.a, c.by) or { c.a }
      return c.t:derive("label", label):pivot("label", "v", { by = c.by }),
        model.map(groups, function(group)
          local row = model.only(group[1], c.by)
          for _, any in ipairs(present(c.a, "w")) do row[label(any)] = 0 end
          for _, own in ipairs(present(group, "w")) do
            row[label(own)] = row[label(own)] + (own.v or 0)
          end
          return row
        end)
    end, 300)
  end)

  it("histogram", function()
    check(function(c)
      local name = pick { "v", "x" }
      local bins, rows = c.t:col(name):histogram(), present(c.a, name)
      assert.equal(#rows, bins:col("count"):sum())
      return bins, model.map(bins:to_lua(), function(bin)
        local inside = model.filter(rows, function(row)
          return bin.lo <= row[name] and row[name] < bin.hi
        end)
        assert.is_true(bin.lo * bin.hi == 0 or bin.hi == 2 * bin.lo or bin.lo == 2 * bin.hi)
        return { lo = bin.lo, hi = bin.hi, count = #inside }
      end)
    end)
  end)
end)
