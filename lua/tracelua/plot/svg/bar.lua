-- Horizontal bars in SVG, each with its name and value.

local Area = require "tracelua.plot.svg.area"
local unicode = require "tracelua.unicode"

local bar = {}

local ROW, THICKNESS = 22, 14

function bar.draw(put, figure)
  local axis, bars = figure.axis, figure.bars
  for _, entry in ipairs(bars) do
    entry.text = axis:format(entry.value)
  end
  local left = Area.margin(bars, "name")
  local area = Area.open(put, figure,
    { left = left, right = Area.margin(bars, "text"), height = #bars * ROW, below = 4 })
  local zero = area:across(axis:share(0))
  area:rule(zero, area.top, zero, area.bottom)
  for i, entry in ipairs(bars) do
    local y, value = area.top + (i - 1) * ROW, entry.value
    local has_bar = value and value == value and value ~= 0
    local reach = has_bar and area:across(axis:share(value)) or zero
    if has_bar then
      area:rect(value < 0 and "fill c2" or "fill c1", { math.min(zero, reach),
        y + (ROW - THICKNESS) // 2, math.max(math.abs(reach - zero), 1), THICKNESS })
    end
    area:text("name end", left - 8, y + 15, Area.short(entry.name))
    area:text("", math.max(zero, reach) + 6, y + 15, Area.short(entry.text))
    area:rect("hover", { 0, y, Area.WIDTH, ROW }, unicode.clean(entry.name) .. "\n" .. entry.text)
  end
  area:close()
end

return bar
