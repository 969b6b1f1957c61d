-- What plots show, whatever draws them.

local support = require "tests.pictures.support"
local tracelua = require "tracelua"
local figure = require "tracelua.plot.figure"
local plot = require "tracelua.plot"

local rows = support.rows

describe("a line", function()
  it("keeps a spike and a dip of one point in a million, at their times", function()
    local trace = tracelua.trace { start_ts = 0, end_ts = 1000000 }
    local points = rows("ts dur", { { 0, 1000000 } }, trace):bucket(1)
    points = points:derive("y", points:col("ts") * 7919 % 100):select("ts", "y")
      :concat(rows("ts y", { { 654321, 5000 }, { 123456, -40 } }))
    local series = figure.of(plot.line(points), 200).series[1]
    assert.equal(1000002, series.count)
    assert.is_true(#series.points <= 4 * 201)
    local unusual = {}
    for _, point in ipairs(series.points) do
      if point.y < 0 or point.y >= 100 then unusual[#unusual + 1] = point end
    end
    assert.same({ { x = 123456, y = -40 }, { x = 654321, y = 5000 } }, unusual)
  end)

  it("keeps the first, lowest, highest and last point of each cell", function()
    math.randomseed(6)
    for _ = 1, 20 do
      local list, cells = {}, {}
      for x = 0, 999 do
        local point, at = { x = x, y = math.random(-1e6, 1e6) / 4 }, x // 100
        local cell = cells[at] or { first = point, low = point, high = point }
        cell.low = point.y < cell.low.y and point or cell.low
        cell.high = point.y > cell.high.y and point or cell.high
        cells[at], cell.last = cell, point
        table.insert(list, math.random(#list + 1), point)
      end
      list[#list + 1] = { x = 1000, y = 0 }
      local expected, kept = { [1000] = 0 }, {}
      for _, cell in pairs(cells) do
        for _, point in pairs(cell) do
          expected[point.x] = point.y
        end
      end
      for _, point in ipairs(figure.of(plot.line(list, { x = "x" }), 10).series[1].points) do
        kept[point.x] = point.y
      end
      assert.same(expected, kept)
    end
  end)

  it("shows the highest series, by name, and says that there are more", function()
    local trace = tracelua.trace {
      process = { { upid = 0, pid = 0 }, { upid = 1, pid = 7, name = "a" }, { upid = 2, pid = 8 } },
      start_ts = 0, end_ts = 9,
    }
    local data = rows("ts upid n", { { 1, 2, 5 }, { 2, 0, 1 }, { 3, 1, 9 }, { 4, nil, 7 } }, trace)
    local drawn = figure.of(plot.line(data, { by = "upid", top = 3 }), 10)
    local names = {}
    for i, series in ipairs(drawn.series) do
      names[i] = series.name .. "=" .. series.points[1].y
    end
    assert.same({ "a (7)=9", "unnamed (8)=5", "(none)=7" }, names)
    assert.same({ "The 3 highest of 4 lines are shown." }, drawn.notes)
  end)
end)

describe("a timeline", function()
  it("gives each cell of many rows its busy share and its main label", function()
    local list = {}
    for i = 0, 99 do -- 3 of "a" and 1 of "b" in each 10, then the other way round, twice as long
      local long, short = table.unpack(i < 50 and { "a", "b" } or { "b", "a" })
      local scale = i < 50 and 1 or 2
      list[#list + 1] = { i * 10, 3 * scale, 0, long }
      list[#list + 1] = { i * 10 + 7, scale, 0, short }
    end
    local data = rows("ts dur cpu name", list, tracelua.trace { start_ts = 0, end_ts = 1000 })
    local drawn = figure.of(plot.timeline(data), 2)
    assert.same({
      { ts = 0, dur = 500, label = "a", busy = 0.4 },
      { ts = 500, dur = 500, label = "b", busy = 0.8 },
    }, drawn.lanes[1].spans)
    assert.same({ { name = "b", dur = 350 }, { name = "a", dur = 250 } }, drawn.legend)
  end)

  it("takes durations whose sum overflows, as a damaged trace has", function()
    local data = rows("ts dur cpu name", { { 0, 1 << 62, 0, "a" }, { 0, 1 << 62, 1, "a" } })
    assert.equal(2.0 ^ 63, figure.of(plot.timeline(data), 10).legend[1].dur)
  end)

  it("shows the deepest of nested slices", function()
    local trace = tracelua.trace {
      slice = {
        { ts = 0, dur = 10, name = "out", cpu = 0 }, { ts = 2, dur = 3, name = "in", cpu = 0 },
      },
    }
    local seen = {}
    for i, span in ipairs(figure.of(plot.timeline(trace.slice), 10).lanes[1].spans) do
      seen[i] = ("%s %d+%d"):format(span.label, span.ts, span.dur)
    end
    assert.same({ "out 0+2", "in 2+3", "out 5+5" }, seen)
  end)
end)

describe("bars", function()
  it("keep the greatest, either way from zero, when there are too many", function()
    local data = rows("name n", { { "a", 1 }, { "b", -9 }, { "c" }, { "d", 5 } })
    local drawn = figure.of(plot.bar(data, { top = 2 }))
    assert.same({ { name = "b", value = -9 }, { name = "d", value = 5 } }, drawn.bars)
    assert.same({ "The greatest 2 of 4 bars are shown." }, drawn.notes)
  end)
end)

describe("a histogram", function()
  it("makes one bin of many empty ones", function()
    local drawn = figure.of(plot.histogram(rows("n", { { 1 }, { 4 }, { 300 } })))
    local seen = {}
    for i, bin in ipairs(drawn.bins) do
      seen[i] = ("%s-%s:%d"):format(bin.lo, bin.hi, bin.count)
    end
    assert.same({ "1-2:1", "2-4:0", "4-8:1", "8-256:0", "256-512:1" }, seen)
  end)
end)

describe("any plot of any table", function()
  local POOLS = {
    { 0 }, { 1, 2, 3 }, { -5, 0, 7 }, { 0.5, 1e-9, -2.25 }, { 1e300, -1e300, 1e-300 },
    { 1 / 0, -1 / 0, 0 / 0, 1 }, { math.maxinteger // 64, math.mininteger // 64 + 1 },
    { 1700000000000000000 // 8, 1700000000000000000 // 8 + 3 },
  }
  local TIMES = { { 0 }, { -3, 0, 40, 999 }, { 1700000000000000000, 1700000000000000005 } }
  local function pick(list) return list[math.random(#list)] end

  local function random_table()
    local list, values, times, nils = {}, pick(POOLS), pick(TIMES), pick { 0, 0.3, 1 }
    local function sometimes(value) return math.random() >= nils / 2 and value or nil end
    for i = 1, pick { 0, 1, 2, 30 } do
      local name = pick(support.NAMES).raw .. pick { "", ";x", ";;" }
      list[i] = { sometimes(pick(times)), sometimes(pick { 0, 1, 50 }), sometimes(math.random(3)),
        nils < 1 and sometimes(name) or nil, nils < 1 and sometimes(pick(values)) or nil }
    end
    local loss = { { ts = times[1], dur = 2, cpu = 1 }, { layer = "file" } }
    return rows("ts dur cpu name n", list, tracelua.trace { loss = pick { loss, {} } })
  end

  it("is drawn within the width, with finite coordinates", function()
    local unicode = require "tracelua.unicode"
    math.randomseed(1)
    for _ = 1, tonumber(os.getenv("ROUNDS")) or 60 do
      local data, unit = random_table(), pick { "ns", "bytes", "ratio", "ts", "id", "°C" }
      local plots = {
        plot.bar(data, { label = "name", value = "n", unit = unit }),
        plot.line(data, { y = "n", by = "name", unit = unit, marks = data, mark_label = "name" }),
        plot.line(data, { x = "n", y = "dur", min = 60 }),
        plot.histogram(data:col("n"), { unit = unit }),
        plot.flame(data, { stack = "name", value = "n" }),
        plot.timeline(data, { marks = data }),
      }
      local width = pick { 34, 61, 100 }
      for line in support.shown("table", plots, width):gmatch("[^\n]+") do
        assert.is_true(unicode.width(line) <= width, line)
      end
      for attribute in support.shown("html", plots):gmatch(' %w+="([^"]*)"') do
        assert.is_nil(attribute:find("%f[%l]nan%f[%L]") or attribute:find("%f[%l]inf%f[%L]"))
      end
    end
  end)
end)
