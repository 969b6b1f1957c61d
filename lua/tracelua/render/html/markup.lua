-- Writing HTML and SVG from templates. Whatever fills a template is escaped, so text from a trace
-- cannot become markup.

local unicode = require "tracelua.unicode"

local markup = {}

local ENTITIES =
  { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;" }

local NOT_PLAIN = "[^a-zA-Z0-9 .,:_/%%-]" -- most texts have none, and need no further look

local function escaped(value, keeps_lines)
  local kind = math.type(value)
  if kind == "integer" then return value end
  if kind == "float" then return (("%.2f"):format(value):gsub("%.?0+$", "")) end
  local text = tostring(value)
  if not text:find(NOT_PLAIN) then return text end
  return (unicode.clean(text, keeps_lines):gsub("[&<>\"']", ENTITIES))
end

-- The texts around a template's places, and whether each place keeps line breaks. A table's cells
-- fill the same few templates thousands of times.
local function parsed(template)
  local texts, keeps_lines = { template:match("^[^?]*") }, {}
  for lines, text in template:gmatch("%?(n?)([^?]*)") do
    keeps_lines[#texts] = lines == "n"
    texts[#texts + 1] = text
  end
  return { texts = texts, keeps_lines = keeps_lines }
end

--- A function(template, ...) that writes to `out`. Each "?" in the template stands for the next
--- value: a number, rounded to two places, or text. With "?n", the text keeps its line breaks.
function markup.writer(out)
  local templates = {}
  return function(template, ...)
    templates[template] = templates[template] or parsed(template)
    local texts, keeps_lines = templates[template].texts, templates[template].keeps_lines
    local filled = texts[1]
    for i = 1, #keeps_lines do
      filled = filled .. escaped((select(i, ...)), keeps_lines[i]) .. texts[i + 1]
    end
    out:write(filled)
  end
end

return markup
