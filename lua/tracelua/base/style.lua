-- Text for a terminal: colour, padding, cutting and wrapping. Every function here takes text that
-- tracelua.unicode has cleaned.

local system = require "tracelua.system"
local unicode = require "tracelua.unicode"

local style = {}

local CODES = {
  bold = "1", dim = "2",
  red = "31", green = "32", yellow = "33", blue = "34", magenta = "35", cyan = "36",
}

--- What is known of where a file leads: `terminal`, `colour`, and `width`, which is nil for any.
--- A terminal also has a `height`.
function style.context(file)
  local width, height = system.terminal_size(file)
  local columns = math.tointeger(tonumber(os.getenv("COLUMNS") or ""))
  local plain = (os.getenv("NO_COLOR") or "") ~= "" or os.getenv("TERM") == "dumb"
  return {
    terminal = width ~= nil,
    colour = width ~= nil and not plain,
    width = columns and columns > 0 and columns or width,
    height = height,
  }
end

function style.paint(context, colour, text)
  if not context.colour or text == "" then return text end
  return ("\27[%sm%s\27[0m"):format(CODES[colour], text)
end

-- A package or a path, maybe with an id after it, or a file and an offset. Such names differ at
-- their ends.
local function is_qualified(text)
  if text:find("^[ -~]+%+0x%x+$") then return true end
  return text:gsub(" %(%d+%)$", ""):find("^[%w_@:./-]+$") and text:find("[./]%a.*[./]%a")
end

--- The text in at most `width` cells, with an ellipsis for its end or a qualified name's middle.
function style.cut(text, width)
  if unicode.width(text) <= width then return text end
  if width >= 8 and is_qualified(text) then
    return text:sub(1, width // 4) .. "…" .. text:sub(width // 4 + 1 - width)
  end
  return unicode.head(text, width - 1) .. "…"
end

--- The text in exactly `width` cells.
function style.fit(text, width, to_right)
  local room = width - unicode.width(text)
  if room < 0 then
    text = style.cut(text, width)
    room = width - unicode.width(text)
  end
  if room == 0 then return text end
  local padding = (" "):rep(room)
  return to_right and padding .. text or text .. padding
end

-- Adds the whole lines that a text fills, and gives a line of the rest and its width.
local function break_word(lines, text, width)
  local at = 1
  while true do
    local piece = unicode.head(text:sub(at, at + 16 * width), math.max(width, 2))
    if piece == "" or at + #piece > #text then return { text:sub(at) }, unicode.width(piece) end
    lines[#lines + 1], at = piece, at + #piece
  end
end

--- The text's lines, broken between words to fit `width` cells if that is given. A word that is
--- wider than that is broken too.
function style.wrap(text, width)
  local lines = {}
  for paragraph in (text .. "\n"):gmatch("([^\n]*)\n") do
    local line, used = {}, 0
    for gap, word in paragraph:gmatch("( *)([^ ]+)") do
      local cells = unicode.width(word)
      if width and used > 0 and used + #gap + cells > width then
        lines[#lines + 1], line, used = table.concat(line), { word }, cells
      else
        line[#line + 1], used = gap .. word, used + #gap + cells
      end
      if width and used > width then line, used = break_word(lines, table.concat(line), width) end
    end
    lines[#lines + 1] = table.concat(line)
  end
  return lines
end

return style
