-- The x axis of a line or a timeline in a terminal, with its gaps and marks.

local unicode = require "tracelua.unicode"

local ruler = { LOST = { "░", "dim" } }

local MARK, TICK, PLAIN = { "▲", "red" }, { "┬" }, { "─" }
local TICK_EVERY, MOST_NAMED_MARKS = 12, 8

--- Calls `visit(cell, share, interval)` for each of `count` cells that each interval touches, with
--- the share of the cell that it covers.
function ruler.cover(axis, intervals, count, visit)
  for i = 1, #intervals do
    local interval = intervals[i]
    local from, to = axis:share(interval.ts) * count, axis:share(interval.ts + interval.dur) * count
    local cell = from < count and math.floor(from) + 1 or count
    while cell < to - 1e-9 do
      visit(cell, cell - from, interval)
      from, cell = cell, cell + 1
    end
    visit(cell, (to < cell and to or cell) - from, interval)
  end
end

--- For each cell that gaps touch, the share of it that they cover.
function ruler.lost(axis, gaps, count)
  local lost = {}
  ruler.cover(axis, gaps, count, function(cell, share) lost[cell] = (lost[cell] or 0) + share end)
  return lost
end

local function labels_of(ticks, count, margin)
  local line, used = {}, 0
  for _, tick in ipairs(ticks) do
    local text = unicode.clean(tick.text)
    local width = unicode.width(text)
    local start = math.min(margin + tick.cell - 1 - width // 2, margin + count - width)
    if start > used then
      line[#line + 1], used = (" "):rep(start - used) .. text, start + width
    end
  end
  return table.concat(line)
end

local function key_of(figure)
  local entries = {}
  if figure.gaps[1] then entries[1] = { ruler.LOST[1], ruler.LOST[2], "data lost" } end
  for i, mark in ipairs(figure.marks) do
    local text = (mark.label and mark.label .. " at " or "") .. figure.x:format(mark.ts)
    if i > MOST_NAMED_MARKS then text = ("and %d more"):format(#figure.marks - i + 1) end
    entries[#entries + 1] = { MARK[1], MARK[2], text }
    if i > MOST_NAMED_MARKS then break end
  end
  return entries
end

--- Draws the axis of `count` cells, which start after `margin` others, and the key to its signs.
function ruler.draw(page, figure, margin, count)
  local cells, ticks = {}, figure.x:ticks(math.max(count // TICK_EVERY, 2))
  for cell = 1, count do
    cells[cell] = PLAIN
  end
  for _, tick in ipairs(ticks) do
    tick.cell = math.min(math.floor(tick.share * count) + 1, count)
    cells[tick.cell] = TICK
  end
  for cell in pairs(ruler.lost(figure.x, figure.gaps, count)) do
    cells[cell] = ruler.LOST
  end
  for _, mark in ipairs(figure.marks) do
    cells[figure.x:cell(mark.ts, count)] = MARK
  end
  page:line((" "):rep(margin - 1) .. "└" .. page:cells(cells, count))
  page:line(page:paint("dim", labels_of(ticks, count, margin)))
  page:legend(key_of(figure))
end

return ruler
