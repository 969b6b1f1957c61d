-- A flame graph in SVG, with callers above what they call. Each frame is an SVG of its own, which
-- cuts its name to its width however the page's script zooms it.

local Area = require "tracelua.plot.svg.area"
local unicode = require "tracelua.unicode"
local units = require "tracelua.base.units"

local flame = { CELLS = 1000 }

local ROW, LONGEST_NAME, REDDEST, HUES = 18, 160, 10, 40
local GREW, SHRANK, USUAL_SATURATION = 0, 215, 85
local TOO_THIN_TO_NAME = 0.02
local FEWEST_LETTERS = 90 -- across the narrowest plot

-- A name has the same colour wherever it is.
local function hue_of(name)
  local hash = 0
  for _, byte in ipairs { name:byte(1, 64) } do
    hash = (hash * 31 + byte) % 65521
  end
  return REDDEST + hash % HUES
end

-- A change is grey when small, and strongest for a frame that is new or gone.
local function colour_of(frame)
  if not frame.growth then return hue_of(frame.name), USUAL_SATURATION end
  return frame.growth > 0 and GREW or SHRANK, math.floor(100 * math.sqrt(math.abs(frame.growth)))
end

-- A number is left out where the frame's edge might cut it.
local function label_of(frame)
  local name = Area.short(frame.name, LONGEST_NAME)
  local full = frame.delta and name .. " " .. frame.delta
  return full and #full <= frame.share * FEWEST_LETTERS and full or name
end

function flame.draw(put, figure)
  local deepest = 0
  for _, frame in ipairs(figure.frames) do
    deepest = math.max(deepest, frame.depth)
  end
  put('<div class="frames">')
  local area =
    Area.open(put, figure, { left = 0, right = 0, height = (deepest + 1) * ROW, below = 4 })
  for _, frame in ipairs(figure.frames) do
    local share = units.format(frame.share, "ratio")
    local hue, saturation = colour_of(frame)
    put('<svg class="?" x="?%" y="?" width="?%" height="?" style="--hue:?;--saturation:?%" '
      .. 'data-span="?">',
      frame.share < TOO_THIN_TO_NAME and "frame thin" or "frame",
      frame.start * 100, area.top + frame.depth * ROW, frame.share * 100, ROW, hue, saturation,
      ("%.7f %.7f"):format(frame.start, frame.share))
    put('<title>?n</title><rect width="100%" height="100%"/><text x="4" y="13">?</text></svg>\n',
      ("%s\n%s (%s)"):format(unicode.clean(frame.name), frame.text, frame.delta or share),
      label_of(frame))
  end
  area:close()
  put('</div><p class="note">Click a frame to zoom in, and the top one to zoom out.</p>')
end

return flame
