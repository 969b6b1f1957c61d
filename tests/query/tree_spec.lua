local cli = require "tests.support.cli"
local tracelua = require "tracelua"

local THREADS = { { utid = 1, tid = 10, upid = 1 }, { utid = 2, tid = 11, upid = 1 } }

-- Slices that nest properly, each with the `above` of its ancestors, nearest first.
local function grow(slices, utid, from, to, above)
  while from < to - 2 and math.random(8) > 1 do
    local ts = math.random(from, from + (to - from) // 3)
    local slice = { ts = ts, dur = math.random(1, to - ts), utid = utid, name = "s" .. #slices }
    slices[#slices + 1] = { row = slice, above = above }
    grow(slices, utid, ts + 1, ts + slice.dur, { slice, table.unpack(above) })
    from = ts + slice.dur
  end
  return slices
end

local function forest(seed)
  math.randomseed(seed)
  local slices, rows = grow(grow({}, 1, 0, 300, {}), 2, 0, 300, {}), {}
  for i, slice in ipairs(slices) do
    table.insert(rows, math.random(i), slice.row)
  end
  return slices, rows
end

local function pairs_of(found, origins)
  local named, list = origins:select("origin_id = id", "origin = name"), {}
  local joined = found:join(named, { by = "origin_id" })
  for i, origin, name, dur in joined:each("origin", "name", "dur") do
    list[i] = ("%s %s %d"):format(origin, name, dur)
  end
  table.sort(list)
  return list
end

local MAKERS = {
  ["written out"] = function(rows)
    return tracelua.trace { start_ts = 0, end_ts = 300, thread = THREADS, slice = rows }
  end,
  ["added by with"] = function(rows)
    return tracelua.trace { start_ts = 0, end_ts = 300, thread = THREADS }:with { slice = rows }
  end,
}

describe("ancestors and descendants", function()
  for kind, make in pairs(MAKERS) do
    it("follow a model, also in windows, for slices " .. kind, function()
      local seen = 0
      for seed = 1, 40 do
        local slices, rows = forest(seed)
        local trace, from, to = make(rows), 0, 300
        if seed % 2 == 0 then
          from, to = math.random(0, 140), math.random(150, 300)
          trace = trace:window(from, to)
        end
        local function shown(row) return math.min(row.ts + row.dur, to) - math.max(row.ts, from) end
        local up, down = {}, {}
        for _, slice in ipairs(slices) do
          for _, outer in ipairs(shown(slice.row) > 0 and slice.above or {}) do
            up[#up + 1] = ("%s %s %d"):format(slice.row.name, outer.name, shown(outer))
            down[#down + 1] = ("%s %s %d"):format(outer.name, slice.row.name, shown(slice.row))
          end
        end
        table.sort(up)
        table.sort(down)
        assert.same(up, pairs_of(trace.slice:ancestors(), trace.slice), seed)
        assert.same(down, pairs_of(trace.slice:descendants(), trace.slice), seed)
        seen = seen + #up
      end
      assert.is_true(seen > 500)
    end)
  end

  local trace = MAKERS["written out"] {
    { ts = 0, dur = 90, name = "a", utid = 1 },
    { ts = 10, dur = 30, name = "b", utid = 1 },
    { ts = 12, dur = 5, name = "c", utid = 1, args = { n = 7 } },
    { ts = 50, dur = 5, name = "d", utid = 1 },
  }

  it("come nearest first and depth first, with their args", function()
    local below = trace.slice:where { name = "a" }:select("id"):descendants():args("n")
    assert.same({ { name = "b" }, { name = "c", n = 7 }, { name = "d" } },
      below:select("name", "n"):to_lua())
    assert.same({ { name = "b" }, { name = "a" } },
      trace.slice:where { name = "c" }:ancestors():select("name"):to_lua())
  end)

  it("need an id, and give nothing for one that is nil or unknown", function()
    assert.error_matches(function() trace.slice:select("name"):ancestors() end, "column 'id'")
    assert.equal(0, #tracelua.table({ { id = 99 }, {} }, { "id" }, { trace = trace }):ancestors())
  end)

  it("refuse parents that form a loop", function()
    local loop = tracelua.trace {
      slice = { { ts = 0, name = "a", parent_id = 1 }, { ts = 1, name = "b", parent_id = 0 } },
    }
    assert.error_matches(function() loop.slice:ancestors() end, "inside itself")
    assert.error_matches(function() loop.slice:descendants() end, "inside itself")
  end)
end)

describe("args", function()
  local slices = tracelua.trace {
    slice = {
      { ts = 0, name = "a", args = { size = 1, file = "x" } },
      { ts = 1, name = "a", args = { size = 2 } },
      { ts = 2, name = "b", args = { ret = 0 } },
    },
  }.slice

  it("are listed for the table's own rows", function()
    local a = slices:where { name = "a" }
    assert.same({ { key = "file", count = 1 }, { key = "size", count = 2 } }, a:arg_keys():to_lua())
    assert.equal(4, a:concat(a):arg_keys()[2].count)
    assert.equal(0, #a:head(0):arg_keys())
  end)

  it("warn of a key that no row has", function()
    local function warnings(code) return cli.json { "-e", code, cli.TRACE }.quality.warnings end
    assert.same({ "no row has the arg 'vex'; did you mean 'vec'?" },
      warnings '#trace.slice:args("vex", "vec")')
    assert.same({}, warnings '#trace.slice:head(0):args("vex")')
  end)
end)

describe("is_main_thread", function()
  it("is looked up by utid", function()
    local trace = tracelua.trace {
      process = { { upid = 1, pid = 10 } },
      thread = THREADS,
      sched = { { ts = 0, utid = 2 }, { ts = 1, utid = 1 } },
    }
    assert.same({ { is_main_thread = false }, { is_main_thread = true } },
      trace.sched:select("is_main_thread"):to_lua())
  end)
end)
