-- A timeline in a terminal: a line for each lane, whose cells are as tall as they are busy and have
-- the colour of the label that covers most.

local ruler = require "tracelua.plot.terminal.ruler"
local units = require "tracelua.base.units"

local timeline = {}

local HEIGHTS = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }
local SLIVER = 0.01 -- of a thinned span, which is whole nanoseconds long, in the next cell

local function names_of(page, lanes) return page.column(lanes, "name", page.width // 3) end

--- The cells that the lanes' names leave, so that a figure's cell is one of the terminal.
function timeline.cells(page)
  return function(lanes) return page.width - select(2, names_of(page, lanes)) - 2 end
end

-- For each cell that a lane's spans touch: how busy it is, and the label that covers most of it.
local function sums_of(figure, lane, count)
  local sums, labels, by_label = {}, {}, {}
  ruler.cover(figure.x, lane.spans, count, function(cell, share, span)
    if figure.thinned and share < SLIVER then return end
    local busy, label = share * span.busy, span.label
    sums[cell] = (sums[cell] or 0) + busy
    if not label then return end
    local by, leader = by_label[cell] or {}, labels[cell]
    by[label], by_label[cell] = (by[label] or 0) + busy, by
    if not leader or by[label] > by[leader] then labels[cell] = label end
  end)
  return sums, labels
end

local function cells_of(figure, lane, count, colours)
  local cells, sums, labels = {}, sums_of(figure, lane, count)
  for cell, busy in pairs(sums) do
    local eighths = math.floor(busy * #HEIGHTS + 0.5)
    local height = eighths < 1 and HEIGHTS[1] or HEIGHTS[eighths] or HEIGHTS[#HEIGHTS]
    cells[cell] = { height, colours[labels[cell]] }
  end
  for cell, share in pairs(ruler.lost(figure.x, lane.gaps, count)) do
    if share >= 0.5 or not cells[cell] then cells[cell] = ruler.LOST end
  end
  return cells
end

function timeline.draw(page, figure)
  local colours, legend = {}, {}
  for i, entry in ipairs(table.move(figure.legend, 1, #page.COLOURS, 1, {})) do
    colours[entry.name] = page.colour(i)
    legend[i] = { "■", page.colour(i), entry.name .. " " .. units.format(entry.dur, "ns") }
  end
  local names, name_width = names_of(page, figure.lanes)
  local count = page.width - name_width - 2
  for i, lane in ipairs(figure.lanes) do
    page:line(names[i] .. " │" .. page:cells(cells_of(figure, lane, count, colours), count))
  end
  ruler.draw(page, figure, name_width + 2, count)
  page:legend(legend)
end

return timeline
