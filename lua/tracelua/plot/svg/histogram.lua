-- A histogram in SVG: a column for each bin, between the labels of its edges.

local Area = require "tracelua.plot.svg.area"
local units = require "tracelua.base.units"

local histogram = {}

local HEIGHT, TICKS, WIDEST_BIN = 180, 4, 90

local function tip_of(figure, bin)
  local share = figure.total > 0 and units.format(bin.count / figure.total, "ratio") or "-"
  return ("%s – %s\n%s (%s)"):format(bin.lo, bin.hi, figure.axis:format(bin.count), share)
end

function histogram.draw(put, figure)
  local bins, axis = figure.bins, figure.axis:round(TICKS, {})
  local ticks = axis:ticks(TICKS + 1)
  local label = math.max(Area.margin(bins, "lo"), Area.margin(bins, "hi"))
  local left = math.max(Area.margin(ticks, "text"), label / 2)
  local right = math.max(Area.WIDTH - left - #bins * math.max(WIDEST_BIN, label), label / 2)
  local area = Area.open(put, figure, { left = left, right = right, height = HEIGHT })
  local width = area.width / #bins
  local every = math.ceil(label / width - 1e-9)
  area:y_ticks(ticks)
  for i, bin in ipairs(bins) do
    local x, height = left + (i - 1) * width, math.max(axis:share(bin.count) * HEIGHT, 1.5)
    local box = { x + 1, area.bottom - height, width - 2, height }
    if bin.count > 0 then area:rect("fill c1", box) end
    if (i - 1) % every == 0 then area:text("middle", x, area.bottom + 17, Area.short(bin.lo)) end
    area:rect("hover", { x, area.top, width, HEIGHT }, tip_of(figure, bin))
  end
  if #bins % every == 0 then
    area:text("middle", area:across(1), area.bottom + 17, Area.short(bins[#bins].hi))
  end
  area:close()
end

return histogram
