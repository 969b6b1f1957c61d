-- Lines in SVG, on one pair of axes.

local Area = require "tracelua.plot.svg.area"
local unicode = require "tracelua.unicode"

local line = { CELLS = 480 }

local HEIGHT, RIGHT, Y_TICKS, STRIPS, MOST_IN_A_TIP = 220, 30, 6, 120, 12

local function draw_series(area, number, points)
  local figure, put, path = area.figure, area.put, {}
  local segment = figure.step and "H%.1fV%.1f" or "L%.1f %.1f"
  local x, y
  for i, point in ipairs(points) do
    x, y = area:across(figure.x:share(point.x)), area:up(figure.y:share(point.y))
    path[i] = (i == 1 and "M%.1f %.1f" or segment):format(x, y)
  end
  put('<g class="?" data-series="?"><path class="line" d="?"/>', Area.colour(number), number,
    table.concat(path))
  put('<circle class="fill" cx="?" cy="?" r="2.2"/></g>\n', x, y)
end

-- For each strip that a series crosses, its lowest and highest value there.
local function ranges_of(figure, points)
  local ranges, last, last_strip = {}, nil, nil
  local function touch(strip, y)
    local range = ranges[strip] or { y, y }
    ranges[strip], range[1], range[2] = range, math.min(range[1], y), math.max(range[2], y)
  end
  for _, point in ipairs(points) do
    local strip = figure.x:cell(point.x, STRIPS)
    for held = last and figure.step and last_strip + 1 or strip + 1, strip do
      touch(held, last.y)
    end
    touch(strip, point.y)
    last, last_strip = point, strip
  end
  return ranges
end

local function tip_of(figure, strip, ranges)
  local lines = {}
  for i, series in ipairs(figure.series) do
    local range = ranges[i][strip]
    if range and #lines < MOST_IN_A_TIP then
      local low, high = figure.y:format(range[1]), figure.y:format(range[2])
      lines[#lines + 1] = unicode.clean(series.name) .. ": "
        .. (low == high and low or low .. " – " .. high)
    end
  end
  local from, to = figure.x:at((strip - 1) / STRIPS), figure.x:at(strip / STRIPS)
  local period = figure.x:format(from) .. " – " .. figure.x:format(to)
  return lines[1] and period .. "\n" .. table.concat(lines, "\n")
end

local function draw_tips(area, figure)
  local ranges, width = {}, area.width / STRIPS
  for i, series in ipairs(figure.series) do
    ranges[i] = ranges_of(figure, series.points)
  end
  for strip = 1, STRIPS do
    local tip = tip_of(figure, strip, ranges)
    local box = { area.left + (strip - 1) * width, area.top, width, HEIGHT }
    if tip then area:rect("hover", box, tip) end
  end
end

function line.draw(put, figure)
  local ticks = figure.y:ticks(Y_TICKS)
  local left = math.max(Area.margin(ticks, "text"), RIGHT)
  local area = Area.open(put, figure, { left = left, right = RIGHT, height = HEIGHT })
  area:y_ticks(ticks)
  area:x_ticks()
  area:gaps(figure.gaps, area.top, HEIGHT)
  for i, series in ipairs(figure.series) do
    draw_series(area, i, series.points)
  end
  draw_tips(area, figure)
  area:marks()
  area:close()
  area:legend(figure.series)
end

return line
