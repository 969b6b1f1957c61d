local model = require "tests.query.model"
local random = require "tests.query.random"

local check, pick = random.check, random.pick

local function until_the_end(row) return math.max(0, random.END - row.ts) end

-- Rows without a ts get neither dur nor open.
local function without_dur(rows)
  return model.map(rows, function(row)
    local copy = model.with(row, {})
    copy.dur = nil
    return copy
  end)
end

local function covered(rows, ts)
  for _, row in ipairs(rows) do
    if model.covers(row, ts) then return true end
  end
  return false
end

local function overlap(a, b)
  if not a.ts or not b.ts then return nil end
  local ts = math.max(a.ts, b.ts)
  local function holds(row) return model.covers(row, ts) or row.ts == ts end
  local stop = math.min(a.ts + (a.dur or 0), b.ts + (b.dur or 0))
  return holds(a) and holds(b) and { ts = ts, dur = stop - ts } or nil
end

describe("against a model,", function()
  it("delta and rate", function()
    check(function(c)
      return c.t:delta("v", { by = c.by }):rate("v", { by = c.by }),
        model.along_time(c.a, c.by, function(row, i, series)
          local before = series[i - 1] or {}
          local delta = row.v and before.v and row.v - before.v
          local rate = delta and row.ts > before.ts and delta / (row.ts - before.ts) * 1e9
          return { v_delta = delta, v_rate = rate or nil }
        end)
    end)
  end)

  it("cumsum", function()
    check(function(c)
      local total
      return c.t:cumsum("v", { by = c.by }), model.along_time(c.a, c.by, function(row, i)
        total = (i > 1 and total or 0) + (row.v or 0)
        return { v_cumsum = total }
      end)
    end)
  end)

  it("shift", function()
    check(function(c)
      local n = pick { 0, 1, 3, -1 }
      return c.t:shift("s", { by = c.by, n = n }),
        model.along_time(c.a, c.by, function(_, i, series)
          return { s_shift = (series[i - n] or {}).s }
        end)
    end)
  end)

  it("spans", function()
    check(function(c)
      return c.t:spans { by = c.by },
        model.along_time(without_dur(c.a), c.by, function(row, i, series)
          local after = series[i + 1]
          return { dur = after and after.ts - row.ts or until_the_end(row), open = not after }
        end)
    end)
  end)

  it("asof", function()
    check(function(c)
      local direction, tolerance = pick { "backward", "forward" }, pick { 0, 5, 1000 }
      return c.t:asof(c.u, { by = c.by, direction = direction, tolerance = tolerance }),
        model.map(c.a, function(row)
          local near = model.filter(model.timed(model.matches(row, c.b, c.by)), function(other)
            local ahead = row.ts and (other.ts - row.ts) * (direction == "forward" and 1 or -1)
            return ahead and ahead >= 0 and ahead <= tolerance
          end)
          return model.beside(row, near[direction == "forward" and 1 or #near], c.by)
        end)
    end)
  end)

  it("pair", function()
    check(function(c)
      local order, begins, closer = pick { "lifo", "fifo" }, without_dur(c.a), {}
      for _, finish in ipairs(model.timed(c.b)) do
        local waiting = model.filter(model.timed(model.matches(finish, begins, c.by)), function(row)
          return row.ts <= finish.ts and not closer[row]
        end)
        closer[waiting[order == "fifo" and 1 or #waiting] or {}] = finish
      end
      return c.t:pair(c.u, { by = c.by, order = order }), model.map(begins, function(row)
        if not row.ts then return row end
        local finish = closer[row]
        local dur = finish and finish.ts - row.ts or until_the_end(row)
        return model.beside(model.with(row, { dur = dur, open = not finish }), finish, c.by)
      end)
    end)
  end)

  it("clip", function()
    check(function(c)
      local from = math.random(-20, 80)
      local to = from + pick { 0, 1, 30, 200 }
      return c.t:clip(from, to), model.flat_map(c.a, function(row)
        return model.pieces(row, function(ts) return from <= ts and ts < to end)
      end)
    end)
  end)

  it("bucket", function()
    check(function(c)
      local width, origin = pick { 3, 16, 1000 }, ({ -1001, 0, 55 })[math.random(4)]
      local function bucket_of(ts) return ts - (ts - (origin or random.START)) % width end
      return c.t:bucket(width, { origin = origin }), model.flat_map(c.a, function(row)
        return model.map(model.pieces(row, bucket_of), function(piece)
          return model.with(piece, { bucket = bucket_of(piece.ts) })
        end)
      end)
    end)
  end)

  it("subtract", function()
    check(function(c)
      return c.t:subtract(c.u, { by = c.by }), model.flat_map(c.a, function(row)
        local others = model.matches(row, c.b, c.by)
        return model.pieces(row, function(ts) return not covered(others, ts) end)
      end)
    end)
  end)

  for _, how in ipairs { "inner", "left" } do
    it(how .. " intersect", function()
      check(function(c)
        local left_out, order = { "ts", "dur", table.unpack(c.by) }, { "id", "ts", "other_id" }
        local rows = model.flat_map(c.a, function(row)
          local others = model.matches(row, c.b, c.by)
          local pieces = model.flat_map(others, function(other)
            local shared = overlap(row, other)
            return { shared and model.beside(model.with(row, shared), other, left_out) }
          end)
          if how == "inner" or (model.is_instant(row) and #pieces > 0) then return pieces end
          local gaps = model.pieces(model.with(row, { dur = row.dur or 0 }), function(ts)
            return not covered(others, ts)
          end)
          return table.move(gaps, 1, #gaps, #pieces + 1, pieces)
        end)
        local result = c.t:intersect(c.u, { by = c.by, how = how })
        assert.same(result:sort("id"):select("id"):to_lua(), result:select("id"):to_lua())
        return result:sort(order), model.sort(rows, order)
      end, 300)
    end)
  end

  it("merge_overlaps", function()
    check(function(c)
      local merged = c.t:merge_overlaps { by = c.by }
      return merged, model.flat_map(model.groups(c.a, c.by), function(rows)
        local union = model.stretches(-10, 170, function(ts) return covered(rows, ts) end)
        return model.map(union, function(stretch)
          return model.with(model.only(rows[1], c.by), model.only(stretch, { "ts", "dur" }))
        end)
      end)
    end)
  end)

  it("flatten", function()
    check(function(c)
      return c.t:flatten { by = c.by }, model.flat_map(model.groups(c.a, c.by), function(rows)
        local deepest_first = model.sort(rows, { "-ts", "dur", "-id" })
        local pieces = model.stretches(-10, 170, function(ts)
          return model.filter(deepest_first, function(row) return model.covers(row, ts) end)[1]
        end)
        return model.map(pieces, function(piece)
          return model.with(piece.label, { ts = piece.ts, dur = piece.dur })
        end)
      end)
    end, 300)
  end)
end)
