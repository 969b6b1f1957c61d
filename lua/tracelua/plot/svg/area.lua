-- The rectangle of an SVG in which data is drawn, and what goes around it: axes, gaps, marks and a
-- legend.

local style = require "tracelua.base.style"
local unicode = require "tracelua.unicode"

local Area = { WIDTH = 980 }
Area.__index = Area

local LETTER, LONGEST_NAME = 6.8, 44 -- a generous mean width; letters
local SEAM = 0.05 -- more than rounding takes from a width, so that neighbours touch
local COLOURS, X_TICKS, BELOW, ABOVE, ABOVE_MARKS = 10, 10, 24, 8, 26

--- A name, cut to what a margin has room for.
function Area.short(name, letters)
  return style.cut(unicode.clean(name), letters or LONGEST_NAME)
end

--- The margin that the texts under `key` in a list need.
function Area.margin(list, key)
  local most = 0
  for _, item in ipairs(list) do
    most = math.max(most, unicode.width(Area.short(item[key])))
  end
  return most * LETTER + 14
end

function Area.colour(number) return "c" .. (number - 1) % COLOURS + 1 end

--- Opens the SVG. `size` has the area's `height`, and the margins `left` and `right`.
function Area.open(put, figure, size)
  local top = figure.marks and figure.marks[1] and ABOVE_MARKS or ABOVE
  local self = { put = put, figure = figure, left = size.left, top = top, height = size.height }
  self.width, self.bottom = Area.WIDTH - size.left - size.right, top + size.height
  put('<svg viewBox="0 0 ? ?" role="img" aria-label="?">\n', Area.WIDTH,
    self.bottom + (size.below or BELOW), figure.title or figure.kind .. " plot")
  return setmetatable(self, Area)
end

function Area:close() self.put("</svg>") end

function Area:across(share) return self.left + share * self.width end

function Area:up(share) return self.bottom - share * self.height end

function Area:text(class, x, y, text)
  self.put('<text class="?" x="?" y="?">?</text>', class, x, y, text)
end

--- `box` is { x, y, width, height }. `tip` is what hovering shows.
function Area:rect(class, box, tip)
  self.put('<rect class="?" x="?" y="?" width="?" height="?"', class, table.unpack(box))
  if tip then self.put("><title>?n</title></rect>\n", tip) else self.put("/>") end
end

function Area:rule(...) self.put('<line class="rule" x1="?" y1="?" x2="?" y2="?"/>', ...) end

function Area:x_ticks()
  for _, tick in ipairs(self.figure.x:ticks(X_TICKS)) do
    local x = self:across(tick.share)
    self:rule(x, self.top, x, self.bottom + 4)
    self:text("middle", x, self.bottom + 17, Area.short(tick.text))
  end
end

function Area:y_ticks(ticks)
  for _, tick in ipairs(ticks) do
    local y = self:up(tick.share)
    self:rule(self.left, y, self:across(1), y)
    self:text("end", self.left - 8, y + 4, Area.short(tick.text))
  end
end

--- The box of an interval { ts, dur }, which is never too thin to see.
function Area:box(interval, y, height)
  local axis = self.figure.x
  local from, to = axis:share(interval.ts), axis:share(interval.ts + interval.dur)
  return { self:across(from), y, math.max((to - from) * self.width + SEAM, 1), height }
end

function Area:period(interval)
  local axis = self.figure.x
  return axis:format(interval.ts) .. " – " .. axis:format(interval.ts + interval.dur)
end

function Area:gaps(gaps, y, height)
  for _, gap in ipairs(gaps) do
    self:rect("gap", self:box(gap, y, height), "data lost\n" .. self:period(gap))
  end
end

-- A label that would run into the last one is only shown on hover.
function Area:marks()
  local axis, free = self.figure.x, 0
  for _, mark in ipairs(self.figure.marks) do
    local x, top = self:across(axis:share(mark.ts)), self.top
    self.put('<g class="mark"><title>?n</title><line x1="?" y1="?" x2="?" y2="?"/>',
      (mark.label and unicode.clean(mark.label) .. "\n" or "") .. axis:format(mark.ts),
      x, top, x, self.bottom)
    self.put('<path d="M? ?l-4 -7h8z"/>', x, top)
    local label = Area.short(mark.label or "", 28)
    local width = unicode.width(label) * LETTER
    local start = math.max(math.min(x - width / 2, Area.WIDTH - width), 0)
    if start >= free and width > 0 then
      self:text("middle", start + width / 2, top - 12, label)
      free = start + width + LETTER
    end
    self.put("</g>\n")
  end
end

--- After the SVG: the entries { name, remark } in their colours, maybe `others`, and gaps.
function Area:legend(entries)
  self.put('<ul class="legend">')
  for i, entry in ipairs(entries) do
    self.put('<li class="?" data-series="?"><i></i>?', Area.colour(i), i, entry.name)
    self.put(entry.remark and "<small>?</small></li>" or "</li>", entry.remark)
  end
  if entries.others then self.put('<li class="c0" data-series="0"><i></i>others</li>') end
  if self.figure.gaps[1] then self.put('<li class="gap"><i></i>data lost</li>') end
  self.put("</ul>")
end

return Area
