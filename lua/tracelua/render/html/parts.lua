-- The parts of an outline (see tracelua.render.outline) as HTML.
-- `put` is a tracelua.render.html.markup writer.

local shape = require "tracelua.base.shape"
local units = require "tracelua.base.units"
local write_grid = require "tracelua.render.html.grid"

local writers = {}

local function write_parts(put, parts, context, level)
  for _, part in ipairs(parts) do
    writers[part.kind](put, part, context, level)
  end
end

function writers.scalars(put, entries, context)
  put('<dl class="scalars">')
  for _, entry in ipairs(entries) do
    local text = units.format(entry.value, entry.unit, context.origin)
    local is_number = type(entry.value) == "number"
    local tip = { is_number and ("%s %s"):format(entry.value, entry.unit or "") or nil }
    tip[#tip + 1] = entry.help
    put('<div title="?n"><dt>?</dt><dd class="?">?</dd></div>',
      table.concat(tip, "\n"), entry.name, is_number and "number" or "", text)
  end
  put("</dl>\n")
end

-- Findings open a result, and need no heading.
function writers.section(put, section, context, level)
  local is_lead = section.name == "findings" and level == 3
  put('<section class="part ?">', is_lead and "lead" or section.parts[1].kind)
  if not (section.titled or is_lead) then
    put("<h?>?", level, section.name)
    if section.help then put(" <small>?</small>", section.help) end
    put("</h?>\n", level)
  end
  write_parts(put, section.parts, context, math.min(level + 1, 6))
  put("</section>\n")
end

function writers.grid(put, part, context) write_grid(put, part.columns, context) end

function writers.plot(put, part) require("tracelua.plot.svg").draw(put, part.plot) end

function writers.items(put, items, context)
  if #items == 0 then return put('<p class="note">None.</p>\n') end
  put("<ul>")
  for _, item in ipairs(items) do
    put("<li>?n</li>", units.format(shape.scalar(item), items.unit, context.origin))
  end
  put("</ul>\n")
end

function writers.text(put, part) put("<pre>\n?n</pre>\n", part.text) end

return write_parts
