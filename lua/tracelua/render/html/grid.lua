-- Rows and columns as an HTML table. A number's cell keeps its exact value, to sort by and to show
-- on hover.

local encode = require "tracelua.encode"
local outline = require "tracelua.render.outline"
local shape = require "tracelua.base.shape"
local units = require "tracelua.base.units"

local IN_VIEW = 16 -- rows; the rest scroll, which some browsers do not show
local MOST_ROWS, LONG = 2000, 30 -- rows; bytes of text that may break anywhere

local function write_cell(put, column, row, context)
  local value, unit = column.cell(row), shape.cell_unit(column, row)
  local text = units.format(value, unit, context.origin)
  if type(value) ~= "number" then
    local class = ""
    if column.numeric then
      class = "n "
    elseif #text > LONG then
      class = "long"
    end
    if value == nil then class = class .. "nil" end
    if class == "" then return put("<td>?</td>", text) end
    return put('<td class="?">?</td>', class, text)
  end
  local exact = math.abs(value) < math.huge and encode.json(value) or text:gsub("inf", "Infinity")
  put('<td class="n" data-value="?">?', exact, text)
  if column.unit == "ratio" and value == value then
    put('<i class="meter"><i style="width:?%"></i></i>', math.min(math.max(value, 0), 1) * 100.0)
  end
  put("</td>")
end

local function write_titles(put, columns, rows)
  put("<thead><tr>")
  for _, column in ipairs(columns) do
    column.numeric = outline.is_numeric(column, rows)
    put('<th scope="col" class="?" data-unit="?"><button>?</button></th>',
      column.numeric and "n" or "", column.unit or "", column.name)
  end
  put("</tr></thead>\n")
end

--- Writes what shape.grid gives, with a writer from tracelua.render.html.markup.
return function(put, columns, context)
  if columns.rows == 0 or not columns[1] then
    return put('<p class="note">?</p>\n', columns.rows == 0 and "No rows." or "No columns.")
  end
  local rows = math.min(columns.rows, MOST_ROWS)
  put('<div class="rows"><table>')
  write_titles(put, columns, rows)
  put("<tbody>")
  for row = 1, rows do
    put("<tr>")
    for _, column in ipairs(columns) do
      write_cell(put, column, row, context)
    end
    put("</tr>\n")
  end
  put("</tbody></table></div>\n")
  if rows < columns.rows then
    put('<p class="note">The first ? of ? rows; -f csv has every one.</p>\n',
      units.format(rows), units.format(columns.rows))
  elseif rows > IN_VIEW then
    put('<p class="note">? rows</p>\n', units.format(rows))
  end
end
