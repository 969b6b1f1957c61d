-- Drawing rows and columns for a terminal: aligned, with units and bars, and fitted to its width.

local shape = require "tracelua.shape"
local style = require "tracelua.style"
local unicode = require "tracelua.unicode"
local units = require "tracelua.units"

local grid = {}

local GAP, BAR, SHORT_BAR, NARROWEST_TEXT, ROWS_ON_A_TERMINAL = 2, 12, 5, 12, 50

local function text_of(column, row, value, context)
  return unicode.clean(units.format(value, shape.cell_unit(column, row), context.origin))
end

local function measure(column, rows, context)
  local laid = { column = column, title = unicode.clean(column.name), bar = 0 }
  laid.width = unicode.width(laid.title)
  for row = 1, rows do
    local value = column.cell(row)
    laid.width = math.max(laid.width, unicode.width(text_of(column, row, value, context)))
    if type(value) == "number" then laid.numeric = true end
  end
  if column.unit == "ratio" and laid.numeric then laid.bar = BAR end
  return laid
end

local function total_width(layout)
  local total = -GAP
  for _, laid in ipairs(layout) do
    total = total + GAP + laid.width + (laid.bar > 0 and laid.bar + 1 or 0)
  end
  return total
end

local function set_bars(layout, width)
  for _, laid in ipairs(layout) do
    laid.bar = math.min(laid.bar, width)
  end
end

-- Cuts the text columns to the greatest common width at which the layout fits, if there is one.
local function narrow_text(layout, width, least)
  local function narrowed(laid, most)
    if laid.numeric then return laid.width end
    return math.min(laid.width, math.max(most, laid.column.is_path and width // 3 or 0))
  end
  for most = width, least, -1 do
    local saved = 0
    for _, laid in ipairs(layout) do
      saved = saved + laid.width - narrowed(laid, most)
    end
    if total_width(layout) - saved <= width then
      for _, laid in ipairs(layout) do
        laid.width = narrowed(laid, most)
      end
      return true
    end
  end
end

-- Gives up the length of bars, then of text, then bars, then the last columns, whose titles it
-- returns. A number is never cut.
local function fit(layout, width, least)
  local dropped = {}
  if not width or total_width(layout) <= width then return dropped end
  set_bars(layout, SHORT_BAR)
  if narrow_text(layout, width, least) then return dropped end
  set_bars(layout, 0)
  while not narrow_text(layout, width, least) and #layout > 1 do
    table.insert(dropped, 1, table.remove(layout).title)
  end
  return dropped
end

-- The end of a[b].c says what it is, so the cut is made in the brackets.
local function cut_path(text, width)
  local start, ending = text:match("^(.*)(%]%.[^%]]*)$")
  local room = ending and width - unicode.width(ending) or 0
  return room > 1 and style.cut(start, room) .. ending or text
end

-- Row 0 is the titles.
local function line_of(layout, row, context)
  local cells = {}
  for i, laid in ipairs(layout) do
    local value = row > 0 and laid.column.cell(row)
    local text = row > 0 and text_of(laid.column, row, value, context) or laid.title
    if laid.column.is_path then text = cut_path(text, laid.width) end
    local is_last = i == #layout
    text = is_last and not laid.numeric and style.cut(text, laid.width)
      or style.fit(text, laid.width, laid.numeric)
    if row == 0 or value == nil then text = style.paint(context, "dim", text) end
    local bar = laid.bar > 0 and units.bar(value, laid.bar) or ""
    if laid.bar > 0 and not is_last then bar = style.fit(bar, laid.bar) end
    cells[i] = bar == "" and text or text .. " " .. style.paint(context, "cyan", bar)
  end
  return table.concat(cells, (" "):rep(GAP))
end

local function footer(shown, all, context, indent)
  local count = units.counted(all, "row")
  if shown == all then return context.counts_rows and indent == "" and count end
  if context.counts_rows then return ("… %d of %s"):format(shown, count) end
  return ("… %s in all; a pipe or -o gets every one"):format(count)
end

--- Draws what shape.grid gives. `context` is a renderer's, with `origin` for times; on a terminal
--- it shows `context.rows` rows at most, and with `counts_rows` counts those of a table on its own.
--- Text is cut to no less than `context.least_text` cells. Each line starts with `indent`.
function grid.draw(out, columns, context, indent)
  local width = context.width and context.width - #indent
  local function note(text)
    for _, line in ipairs(style.wrap(text, width)) do
      out:write(indent .. style.paint(context, "dim", line) .. "\n")
    end
  end
  if columns.rows == 0 or not columns[1] then
    return note(columns.rows == 0 and "(no rows)" or "(no columns)")
  end

  local most = context.terminal and (context.rows or ROWS_ON_A_TERMINAL) or columns.rows
  local rows, layout = math.min(columns.rows, most), {}
  for i, column in ipairs(columns) do
    layout[i] = measure(column, rows, context)
  end
  local dropped = fit(layout, width, context.least_text or NARROWEST_TEXT)
  for row = 0, rows do
    out:write(indent .. line_of(layout, row, context) .. "\n")
  end
  local count = footer(rows, columns.rows, context, indent)
  if count then note(count) end
  if dropped[1] then
    note(("… %s: %s"):format(units.counted(#dropped, "more column"), table.concat(dropped, ", ")))
  end
end

return grid
