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

local function cells_of(figure, lane, count, colours)
  local sums, cells = {}, {}
  for _, span in ipairs(lane.spans) do
    ruler.cover(figure.x, span, count, function(cell, share)
      if figure.thinned and share < SLIVER then return end
      local sum, label = sums[cell] or { busy = 0, most = -1, by = {} }, span.label or ""
      local busy = share * span.busy
      sum.busy, sum.by[label] = sum.busy + busy, (sum.by[label] or 0) + busy
      if sum.by[label] > sum.most then sum.most, sum.label = sum.by[label], label end
      sums[cell] = sum
    end)
  end
  for cell, sum in pairs(sums) do
    local height = math.min(math.max(math.floor(sum.busy * #HEIGHTS + 0.5), 1), #HEIGHTS)
    cells[cell] = { HEIGHTS[height], colours[sum.label] }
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
