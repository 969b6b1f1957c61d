-- A flame graph in a terminal: a line for each depth, with callers above what they call.

local style = require "tracelua.base.style"
local unicode = require "tracelua.unicode"
local units = require "tracelua.base.units"

local flame = {}

local NAMED, MOST_NAMELESS = 4, 3 -- cells that show part of a name; rows that show none
local COLOURS = { "yellow", "red", "magenta" }
local SLIGHT = 0.025 -- the growth of a frame that changed by about 5%

local function label_of(frame)
  if frame.depth == 0 then return unicode.clean(frame.text) end
  return frame.delta and unicode.clean(frame.delta) or units.format(frame.share, "ratio")
end

local function colour_of(frame, place)
  if not frame.growth then return COLOURS[(place + frame.depth) % #COLOURS + 1] end
  if math.abs(frame.growth) < SLIGHT then return "dim" end
  return frame.growth > 0 and "red" or "blue"
end

local function box(frame, width)
  if width < NAMED then return width == 1 and "│" or "├" .. ("─"):rep(width - 2) .. "┤" end
  local name = unicode.clean(frame.name)
  local full = name .. " " .. label_of(frame)
  local text = unicode.width(full) <= width - 2 and full or style.cut(name, width - 2)
  return "├" .. text .. ("─"):rep(width - 2 - unicode.width(text)) .. "┤"
end

function flame.draw(page, figure)
  local rows, last_named = {}, 0
  for _, frame in ipairs(figure.frames) do
    local row = rows[frame.depth + 1] or { used = 0 }
    local from = math.max(math.floor(frame.start * page.width + 0.5), row.used)
    local to = math.floor((frame.start + frame.share) * page.width + 0.5)
    if to > from then
      local colour = colour_of(frame, #row)
      row[#row + 1] = (" "):rep(from - row.used) .. page:paint(colour, box(frame, to - from))
      row.used = to
      if to - from >= NAMED then last_named = math.max(last_named, frame.depth + 1) end
    end
    rows[frame.depth + 1] = row
  end
  for i, row in ipairs(rows) do
    if i > last_named + MOST_NAMELESS then
      return page:wrap("… deeper frames are too thin to name; -f html can zoom in", "dim")
    end
    page:line(table.concat(row))
  end
end

return flame
