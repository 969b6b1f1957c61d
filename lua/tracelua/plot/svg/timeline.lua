-- A timeline in SVG. A span has the colour of its label, and is as tall as it is busy.

local Area = require "tracelua.plot.svg.area"
local unicode = require "tracelua.unicode"
local units = require "tracelua.base.units"

local timeline = { CELLS = 300 }

local ROW, LANE, RIGHT = 28, 24, 30

local function tip_of(area, span)
  local label, figure = span.label and unicode.clean(span.label), area.figure
  if figure.thinned then
    return ("%s\n%s busy%s"):format(area:period(span), units.format(span.busy, "ratio"),
      label and ", mostly " .. label or "")
  end
  local period = ("%s from %s"):format(units.format(span.dur, "ns"), figure.x:format(span.ts))
  return label and label .. "\n" .. period or period
end

-- One group for each colour, so that the legend can pick it out.
local function draw_lane(area, lane, y, numbers)
  local groups, plain = {}, area.figure.legend[1] and "c0" or "c1"
  for _, span in ipairs(lane.spans) do
    local number = numbers[span.label] or 0
    groups[number] = groups[number] or {}
    table.insert(groups[number], span)
  end
  for number = 0, #area.figure.legend do
    local colour = number > 0 and Area.colour(number) or plain
    area.put('<g class="spans ?" data-series="?">', colour, number)
    for _, span in ipairs(groups[number] or {}) do
      local height = math.max(span.busy * LANE, 1.5)
      area:rect("fill", area:box(span, y + LANE - height, height), tip_of(area, span))
    end
    area.put("</g>")
  end
  area:gaps(lane.gaps, y, LANE)
end

function timeline.draw(put, figure)
  local left, numbers = Area.margin(figure.lanes, "name"), {}
  local area = Area.open(put, figure, { left = left, right = RIGHT, height = #figure.lanes * ROW })
  for i, entry in ipairs(figure.legend) do
    numbers[entry.name], entry.remark = i, units.format(entry.dur, "ns")
  end
  area:x_ticks()
  for i, lane in ipairs(figure.lanes) do
    local y = area.top + (i - 1) * ROW
    area:rect("lane", { left, y, area.width, LANE })
    area:text("name end", left - 8, y + 16, Area.short(lane.name))
    draw_lane(area, lane, y, numbers)
  end
  area:marks()
  area:close()
  area:legend(figure.legend)
end

return timeline
