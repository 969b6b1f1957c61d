-- Plots as text and as SVG, on data whose picture can be worked out on paper.

local cli = require "tests.support.cli"
local support = require "tests.pictures.support"
local tracelua = require "tracelua"
local plot = require "tracelua.plot"

local rows, shown = support.rows, support.shown

-- 40 ns on two CPUs. CPU 1 lost 20 to 30, through which thread 1 seems to run.
local TRACE = tracelua.trace {
  thread = { { tid = 0 }, { tid = 5, name = "a" }, { tid = 6, name = "b" } },
  sched = {
    { ts = 0, dur = 10, cpu = 0, utid = 1 }, { ts = 10, dur = 25, cpu = 0, utid = 0 },
    { ts = 35, dur = 5, cpu = 0, utid = 2 }, { ts = 5, dur = 10, cpu = 1, utid = 2 },
    { ts = 15, dur = 20, cpu = 1, utid = 1, lossy = true },
  },
  loss = { { ts = 20, dur = 10, cpu = 1 } },
}
local LEVEL = rows("ts n", { { 0, 0 }, { 10, 10 }, { 15, 0 }, { 40, 0 } }, TRACE)
local MARKS = { marks = { { ts = 35, name = "end" } }, mark_label = "name" }

describe("in a terminal", function()
  it("bars are to scale, and only zero has none", function()
    local data =
      rows("name dur", { { "long", 2000 }, { "日本", 1050 }, { "tiny", 1 }, { "zero", 0 } })
    assert.equal([[
Runs
long  2.00 µs ████████████████████
日本  1.05 µs ██████████▌
tiny     1 ns ▏
zero     0 ns
]], shown("table", plot.bar(data, { title = "Runs" }), 34))
  end)

  it("negative bars grow to the left", function()
    assert.equal([[
a   3       ██████████████████
b  -1 ██████
]], shown("table", plot.bar(rows("name n", { { "a", 3 }, { "b", -1 } })), 30))
  end)

  it("a histogram has a line for each bin", function()
    assert.equal([[
2 – 4  2 █████████████████████
4 – 8  1 ██████████▌
]], shown("table", plot.histogram(rows("n", { { 2 }, { 3 }, { 7 } })), 30))
  end)

  it("a flame graph has callers above callees", function()
    local data = rows("stack", { { "main;io" }, { "main;draw;text" }, { "main;draw" }, { "gc" } })
    assert.equal([[
├all 4─────────────────────────────────┤
├main 75.0%──────────────────┤├gc 25.0%┤
├draw 50.0%────────┤├io 25.0%┤
├text────┤
]], shown("table", plot.flame(data), 40))
  end)

  it("a timeline leaves out idle and phantoms, and shades the CPU that lost data", function()
    assert.equal([[
CPU 0 │██████████                         █████
CPU 1 │     ██████████     ░░░░░░░░░░
      └┬───────────────────░░░░░░░░░░─────▲───┬
     0 ns                20 ns            40 ns
░ data lost   ▲ end at 0.000000 s
■ b 15 ns   ■ a 10 ns
]], shown("table", plot.timeline(TRACE.sched, MARKS), 47))
  end)

  it("a line holds each value, over shaded gaps", function()
    local lines = {}
    for line in shown("table", plot.line(LEVEL), 47):gmatch("[^\n]+") do
      lines[#lines + 1] = line
    end
    assert.equal("n  10 ┤          ⡏⠉⠉⠉⠉⡇    ░░░░░░░░░░", lines[1])
    assert.equal("      │          ⡇    ⡇    ░░░░░░░░░░", lines[2])
    assert.equal("    0 ┤⣀⣀⣀⣀⣀⣀⣀⣀⣀⣀⡇    ⣇" .. ("⣀"):rep(24), lines[8])
  end)

  it("a loss without a time is told", function()
    local trace = tracelua.trace { loss = { { layer = "buffer" } }, start_ts = 0, end_ts = 9 }
    local text = shown("table", plot.line(rows("ts n", { { 1, 1 } }, trace)))
    cli.assert_says("lost at an unknown time", text)
  end)

  it("no rows are no error", function()
    for kind, make in pairs(plot) do
      assert.equal("T\n(nothing to plot)\n", shown("table", make({}, { title = "T" })), kind)
      assert.equal("(nothing to plot)\n", shown("table", make(TRACE.sched:head(0))), kind)
    end
  end)
end)

describe("in SVG", function()
  local function boxes(class, html)
    local found = {}
    local pattern = '<rect class="' .. class .. '" x="(.-)" y="(.-)" width="(.-)" height="(.-)"'
    for x, y, width, height in html:gmatch(pattern) do
      found[#found + 1] = { x = x + 0, y = y + 0, width = width + 0, height = height + 0 }
    end
    return found
  end

  it("bars are to scale, with their values", function()
    local html = shown("html", plot.bar(rows("name dur", { { "a", 4000 }, { "b", 1000 } })))
    local bars = boxes("fill c1", html)
    assert.near(4, bars[1].width / bars[2].width, 0.01)
    cli.assert_says("<title>b\n1.00 µs</title>", html)
  end)

  it("a timeline's gap lies on its CPU's lane, at its time", function()
    local html = shown("html", plot.timeline(TRACE.sched))
    local lane, gaps = boxes("lane", html)[2], boxes("gap", html)
    assert.same({ 1, lane.y, 3 }, { #gaps, gaps[1].y, #boxes("fill", html) })
    assert.near(lane.x + lane.width / 2, gaps[1].x, 0.1)
    assert.near(lane.width / 4, gaps[1].width, 0.1)
  end)

  it("a line has gaps, marks and values", function()
    local html = shown("html", plot.line(LEVEL, MARKS))
    local left, right = html:match('class="line" d="M([%d.]+) .*H([%d.]+)V[%d.]+"')
    assert.near((left + right) / 2, boxes("gap", html)[1].x, 0.1)
    assert.near(left + (right - left) * 35 / 40, html:match('</title><line x1="(.-)"') + 0, 0.1)
    cli.assert_says("\nn: 10</title>", html)
  end)
end)
