-- Writing HTML and SVG from templates. Whatever fills a template is escaped, so text from a trace
-- cannot become markup.

local unicode = require "tracelua.unicode"

local markup = {}

local ENTITIES =
  { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;" }

--- A function(template, ...) that writes to `out`. Each "?" in the template stands for the next
--- value: a number, rounded to two places, or text. With "?n", the text keeps its line breaks.
function markup.writer(out)
  return function(template, ...)
    local values, at = { ... }, 0
    out:write((template:gsub("%?(n?)", function(lines)
      at = at + 1
      local value = values[at]
      if math.type(value) == "float" then return (("%.2f"):format(value):gsub("%.?0+$", "")) end
      return (unicode.clean(tostring(value), lines == "n"):gsub("[&<>\"']", ENTITIES))
    end)))
  end
end

return markup
