-- Drawing rows and columns for a terminal: aligned, with units and bars, and fitted to its width.

local shape = require "tracelua.base.shape"
local style = require "tracelua.base.style"
local unicode = require "tracelua.unicode"
local units = require "tracelua.base.units"

local grid = {}

local GAP, BAR, SHORT_BAR, NARROWEST_TEXT, ROWS_ON_A_TERMINAL = 2, 12, 5, 12, 50
local READABLE = 20 -- cells of text, which are worth more than bars or a column of one value
local ROWS_KEPT = 1000 -- whose texts are made once; a long table's would fill the memory
local SEPARATOR = (" "):rep(GAP)

-- Sentences, which go on in further lines if they stand last, since a cut one says nothing.
local PROSE = { summary = true, help = true, note = true, detail = true, holds = true }

local function text_of(column, row, value, context)
  return unicode.clean(units.format(value, shape.cell_unit(column, row), context.origin))
end

local function measure(column, rows, context)
  local title, first = unicode.clean(column.name), column.cell(1)
  local laid = { column = column, title = title, width = unicode.width(title), bar = 0 }
  local values, texts = { [0] = false }, { [0] = title }
  for row = 1, rows do
    local value = column.cell(row)
    local text = text_of(column, row, value, context)
    local width = unicode.width(text)
    if row <= ROWS_KEPT then values[row], texts[row] = value, text end
    if width > laid.width then laid.width = width end
    laid.numeric = laid.numeric or type(value) == "number"
    if row == 1 and (rows > 1 or value == nil) then laid.constant = text end
    if value ~= first then laid.constant = nil end
  end
  laid.values, laid.texts = values, texts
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

-- Takes out columns that are the same in every row until the rest fits, and returns them as words.
local function lift_constants(layout, width)
  local lifted = {}
  for i = #layout, 1, -1 do
    local laid = layout[i]
    if laid.constant and #layout > 1 and total_width(layout) > width then
      table.insert(lifted, 1, table.remove(layout, i).title .. " = " .. laid.constant)
    end
  end
  return lifted
end

-- Gives up the length of text, then bars, then the last columns, whose titles it returns. A number
-- is never cut.
local function squeeze(layout, width, least)
  local dropped = {}
  if narrow_text(layout, width, math.max(least, READABLE)) then return dropped end
  set_bars(layout, 0)
  while not narrow_text(layout, width, least) and #layout > 1 do
    table.insert(dropped, 1, table.remove(layout).title)
  end
  return dropped
end

-- Makes the layout fit, at the least cost to the reader. Returns notes of what it took out.
local function fit(layout, width, least)
  if not width or total_width(layout) <= width then return {} end
  set_bars(layout, SHORT_BAR)
  local last = layout[#layout]
  local room = width - (total_width(layout) - last.width)
  last.wraps = PROSE[last.column.name] and not last.numeric
  if last.wraps and room >= READABLE then last.width = math.min(last.width, room) end
  if narrow_text(layout, width, math.max(least, READABLE)) then return {} end
  local lifted = lift_constants(layout, width)
  local notes = { lifted[1] and "… each row above has " .. table.concat(lifted, ", ") }
  local dropped = squeeze(layout, width, least)
  local count = units.counted(#dropped, "more column")
  notes[#notes + 1] = dropped[1] and ("… %s: %s"):format(count, table.concat(dropped, ", "))
  return notes
end

-- The end of a[b].c says what it is, so the cut is made in the brackets.
local function cut_path(text, width)
  local start, ending = text:match("^(.*)(%]%.[^%]]*)$")
  local room = ending and width - unicode.width(ending) or 0
  return room > 1 and style.cut(start, room) .. ending or text
end

-- Row 0 is the titles.
local function line_of(layout, row, context, indent)
  local cells = {}
  for i, laid in ipairs(layout) do
    local value, text = laid.values[row], laid.texts[row]
    if not text then
      value = laid.column.cell(row)
      text = text_of(laid.column, row, value, context)
    end
    if laid.column.is_path then text = cut_path(text, laid.width) end
    local is_last = i == #layout
    if laid.wraps then
      local margin = "\n" .. indent .. (" "):rep(total_width(layout) - laid.width)
      text = table.concat(style.wrap(text, laid.width), margin)
    else
      text = is_last and not laid.numeric and style.cut(text, laid.width)
        or style.fit(text, laid.width, laid.numeric)
    end
    if row == 0 or value == nil then text = style.paint(context, "dim", text) end
    local bar = laid.bar > 0 and units.bar(value, laid.bar) or ""
    if laid.bar > 0 and not is_last then bar = style.fit(bar, laid.bar) end
    cells[i] = bar == "" and text or text .. " " .. style.paint(context, "cyan", bar)
  end
  return table.concat(cells, SEPARATOR)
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
  local notes = fit(layout, width, context.least_text or NARROWEST_TEXT)
  for row = 0, rows do
    out:write(indent .. line_of(layout, row, context, indent) .. "\n")
  end
  local count = footer(rows, columns.rows, context, indent)
  if count then note(count) end
  for _, text in ipairs(notes) do
    note(text)
  end
end

return grid
