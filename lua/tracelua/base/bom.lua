-- Byte order marks, which some editors and shells put at the start of a text.

local bom = {}

local UTF8 = "\239\187\191"

--- The text without the mark of UTF-8 at its start.
function bom.strip(text)
  if text:sub(1, #UTF8) == UTF8 then return text:sub(#UTF8 + 1) end
  return text
end

--- Whether the text starts with a mark of UTF-16, in either byte order.
function bom.is_utf16(text)
  local start = text:sub(1, 2)
  return start == "\255\254" or start == "\254\255"
end

return bom
