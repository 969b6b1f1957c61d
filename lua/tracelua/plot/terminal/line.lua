-- Lines in a terminal, in braille dots. Each has a strip of its own, all to one scale, so that they
-- can be told apart without colour.

local ruler = require "tracelua.plot.terminal.ruler"

local line = {}

function line.cells(page) return page.width * 2 end

local BRAILLE, MARKED = 0x2800, { "┊", "red" }
local DOTS = { { 0x40, 0x04, 0x02, 0x01 }, { 0x80, 0x20, 0x10, 0x08 } } -- by column, from below

-- For each column of dots, the lowest and the highest dot that the line passes through.
local function trace_of(figure, points, across, up)
  local lows, highs = {}, {}
  local function touch(x, y)
    lows[x], highs[x] = math.min(lows[x] or y, y), math.max(highs[x] or y, y)
  end
  local last_x, last_y
  for _, point in ipairs(points) do
    local x, y = figure.x:cell(point.x, across), figure.y:cell(point.y, up)
    local held = last_y
    for between = (last_x or x) + 1, x do
      touch(between, held)
      local part = figure.step and 0 or (between - last_x) / (x - last_x)
      held = math.floor(last_y + (y - last_y) * part + 0.5)
      touch(between, held)
    end
    touch(x, y)
    last_x, last_y = x, y
  end
  return lows, highs
end

-- The rows of a strip from the top, each with the dots of its cells.
local function dots_of(figure, points, count, height)
  local rows, lows, highs = {}, trace_of(figure, points, count * 2, height * 4)
  for row = 1, height do
    rows[row] = {}
  end
  for x, low in pairs(lows) do
    for y = low, highs[x] do
      local row, cell = rows[height - (y - 1) // 4], (x + 1) // 2
      row[cell] = (row[cell] or 0) | DOTS[(x - 1) % 2 + 1][(y - 1) % 4 + 1]
    end
  end
  return rows
end

local function background_of(figure, count)
  local cells = {}
  for cell in pairs(ruler.lost(figure.x, figure.gaps, count)) do
    cells[cell] = ruler.LOST
  end
  for _, mark in ipairs(figure.marks) do
    cells[figure.x:cell(mark.ts, count)] = MARKED
  end
  return { __index = cells }
end

-- In lines, for each of `count` series.
local function strip_height(count)
  if count >= 5 then return 2 end
  if count >= 3 then return 3 end
  if count == 2 then return 5 end
  return 8
end

function line.draw(page, figure)
  local series, y = figure.series, figure.y
  local height = strip_height(#series)
  local ends = { { text = y:label(y.hi) }, { text = y:label(y.lo) } }
  local limits, limit_width = page.column(ends, "text", page.width // 4, true)
  local names, name_width = page.column(series, "name", page.width // 4)
  local margin = name_width + limit_width + 4
  local count = page.width - margin
  local background = background_of(figure, count)

  for i, one in ipairs(series) do
    for row, dots in ipairs(dots_of(figure, one.points, count, height)) do
      local cells = setmetatable({}, background)
      for cell, bits in pairs(dots) do
        cells[cell] = { utf8.char(BRAILLE + bits), page.colour(i) }
      end
      local limit = nil
      if row == 1 then
        limit = limits[1]
      elseif row == height then
        limit = limits[2]
      end
      local name = row == 1 and page:paint(page.colour(i), names[i]) or (" "):rep(name_width)
      local edge = limit and page:paint("dim", limit) .. " ┤" or (" "):rep(limit_width) .. " │"
      page:line(name .. "  " .. edge .. page:cells(cells, count))
    end
  end
  ruler.draw(page, figure, margin, count)
end

return line
