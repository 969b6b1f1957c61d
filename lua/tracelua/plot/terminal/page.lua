-- The part of a terminal that a plot is drawn on, and what all kinds draw alike.

local style = require "tracelua.base.style"
local unicode = require "tracelua.unicode"
local units = require "tracelua.base.units"

local Page = { COLOURS = { "cyan", "yellow", "magenta", "green", "blue", "red" } }
Page.__index = Page

local BLANK = { " " }

function Page.new(out, context, indent, width)
  return setmetatable({ out = out, context = context, indent = indent, width = width }, Page)
end

function Page.colour(number) return Page.COLOURS[(number - 1) % #Page.COLOURS + 1] end

function Page:paint(colour, text)
  return colour and style.paint(self.context, colour, text) or text
end

function Page:line(text) self.out:write(((self.indent .. text):match("^.*[^ ]") or "") .. "\n") end

function Page:wrap(text, colour)
  for _, line in ipairs(style.wrap(text, self.width)) do
    self:line(self:paint(colour, style.cut(line, self.width)))
  end
end

--- A row of `count` cells, each { text, colour } or nil, as text.
function Page:cells(cells, count)
  local runs, run, colour = {}, {}, nil
  for i = 1, count + 1 do
    local cell = cells[i] or BLANK
    if cell[2] ~= colour or i > count then
      runs[#runs + 1], run, colour = self:paint(colour, table.concat(run)), {}, cell[2]
    end
    run[#run + 1] = cell[1]
  end
  return table.concat(runs)
end

--- The texts under `key` in a list, cleaned and padded to one width of at most `most`; and that.
function Page.column(list, key, most, to_right)
  local texts, width = {}, 0
  for i, item in ipairs(list) do
    texts[i] = unicode.clean(item[key])
    width = math.max(width, math.min(unicode.width(texts[i]), most or math.huge))
  end
  for i, text in ipairs(texts) do
    texts[i] = style.fit(text, width, to_right)
  end
  return texts, width
end

--- A bar for a share of `width` cells. Only zero has none.
function Page.bar(share, width)
  return share > 0 and width > 0 and units.bar(math.max(share, 1 / 8 / width), width) or ""
end

--- Short entries, each { symbol, colour, text }, as many on a line as fit.
function Page:legend(entries)
  local line, used = {}, 0
  for i, entry in ipairs(entries) do
    local text = style.cut(unicode.clean(entry[3]), self.width - 2)
    if used > 0 and used + 2 + unicode.width(text) > self.width then
      self:line(table.concat(line, "   "))
      line, used = {}, 0
    end
    line[#line + 1] = self:paint(entry[2], entry[1]) .. " " .. text
    used = used + 5 + unicode.width(text)
    if i == #entries then self:line(table.concat(line, "   ")) end
  end
end

return Page
