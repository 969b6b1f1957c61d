-- The markdown format, in GitHub's dialect, for a comment in a code review.

local outline = require "tracelua.render.outline"
local output = require "tracelua.base.output"
local shape = require "tracelua.base.shape"
local style = require "tracelua.base.style"
local unicode = require "tracelua.unicode"
local units = require "tracelua.base.units"

local format = { shows_errors = true, shows_checks = true, separator = "\n" }

local MOST_ROWS, MOST_ACROSS, PLOT_WIDTH, WIDEST_PADDING = 100, 6, 80, 100

-- A site turns these into links, mentions and emoji whatever is escaped, except in code.
local ACTIVE = { "@%w", "#%d", "://", "www%.", ":[%w_+-]+:", "[Gg][Hh]%-%d" }

-- Underscores within a word mean nothing, and are so common that they are left alone.
local function escaped(text)
  text = text:gsub("[\\`*%[%]<>|&~$#]", "\\%0")
  return (text:gsub("()(_+)()", function(from, run, to)
    local within = text:sub(from - 1, from - 1):find("%w") and text:find("^%w", to)
    return within and run or ("\\_"):rep(#run)
  end))
end

local function word_of(word)
  for _, pattern in ipairs(ACTIVE) do
    if word:find(pattern) then
      return (word:gsub("([^`|\\]*)([`|\\]*)", function(code, signs)
        return (code ~= "" and "`" .. code .. "`" or "") .. escaped(signs)
      end))
    end
  end
  return escaped(word)
end

-- Text that shows as itself within a line.
local function inline(text) return (unicode.clean(text):gsub("[^ ]+", word_of)) end

-- The same at the start of a line, where it could open a list or a code block.
local function sentence(text)
  return (inline(text):gsub("^ +", ""):gsub("^[-+=]", "\\%0"):gsub("^(%d+)([.)]%f[ \0])", "%1\\%2"))
end

local function fenced(text)
  local fence = "```"
  for run in text:gmatch("`+") do
    if #run >= #fence then fence = run .. "`" end
  end
  return ("%stext\n%s\n%s"):format(fence, text:gsub("\n$", ""), fence)
end

-- `columns` are lists of cells, with the title first and `numeric` set.
local function table_of(columns)
  local lines = {}
  for _, column in ipairs(columns) do
    local width = 3
    for _, cell in ipairs(column) do
      width = math.max(width, math.min(unicode.width(cell), WIDEST_PADDING))
    end
    table.insert(column, 2, ("-"):rep(width - 1) .. (column.numeric and ":" or "-"))
    for row, cell in ipairs(column) do
      local fitted = style.fit(cell, math.max(width, unicode.width(cell)), column.numeric)
      lines[row] = (lines[row] or "|") .. " " .. fitted .. " |"
    end
  end
  return table.concat(lines, "\n")
end

local function bullets(list, text_of)
  local lines = {}
  for i, item in ipairs(list) do
    lines[i] = "- " .. text_of(item)
  end
  return table.concat(lines, "\n")
end

-- Each takes a function that adds a block of text, a part of an outline, and the times' origin.
local writers = {}

local function write_parts(add, parts, origin)
  for _, part in ipairs(parts) do
    writers[part.kind](add, part, origin)
  end
end

function writers.scalars(add, entries, origin)
  local across, down = {}, { { "name" }, { "value" } }
  for i, entry in ipairs(entries) do
    local name, text = inline(entry.name), inline(units.format(entry.value, entry.unit, origin))
    across[i] = { name, text, numeric = type(entry.value) == "number" }
    down[1][i + 1], down[2][i + 1] = name, text
  end
  add(table_of(#entries <= MOST_ACROSS and across or down))
end

function writers.section(add, section, origin)
  add("#### " .. inline(section.name))
  write_parts(add, section.parts, origin)
end

function writers.grid(add, part, origin)
  local grid, columns = part.columns, {}
  if grid.rows == 0 then return add("No rows.") end
  if not grid[1] then return add("No columns.") end
  local rows = math.min(grid.rows, MOST_ROWS)
  for i, column in ipairs(grid) do
    columns[i] = { inline(column.name), numeric = outline.is_numeric(column, rows) }
    for row = 1, rows do
      columns[i][row + 1] =
        inline(units.format(column.cell(row), shape.cell_unit(column, row), origin))
    end
  end
  add(table_of(columns))
  if rows < grid.rows then
    add(("The first %d of %s rows; `-f csv` has every one."):format(rows, units.format(grid.rows)))
  end
end

function writers.plot(add, part)
  local text = output.buffer()
  require("tracelua.plot.terminal").draw(text, part.plot, { width = PLOT_WIDTH }, "")
  add(fenced(text:text()))
end

function writers.items(add, items, origin)
  add(#items == 0 and "None." or bullets(items, function(item)
    return sentence(units.format(shape.scalar(item), items.unit, origin))
  end))
end

function writers.text(add, part) add(fenced(unicode.clean(part.text, true))) end

local function check_text(check)
  local detail = check.detail and " (" .. check.detail .. ")" or ""
  return ("Check **%s**: %s"):format(check.verdict, inline(check.check .. detail))
end

-- A comment is read without the console, so it holds the warnings too.
function format.record(out, record, context)
  local blocks, quality = {}, record.quality
  local function add(block) blocks[#blocks + 1] = block end
  local framed = record.trace and (record.declaration or context.many or context.in_report)
  if framed then
    add("### " .. inline(record.metric .. " · " .. table.concat(outline.subjects(record), " · ")))
  end
  if record.checks and record.checks[1] then add(bullets(record.checks, check_text)) end
  if record.error then add(fenced(unicode.clean(record.error, true))) end
  if record.result ~= nil then
    write_parts(add, outline.of(record.result, record.declaration), record.origin)
  end
  local is_reported = context.in_report and not record.is_overview
  if quality and not is_reported and (framed or quality.status ~= "complete") then
    add(("Quality: **%s**%s"):format(quality.status, inline(outline.coverage(quality))))
  end
  if quality and quality.warnings[1] then
    add(bullets(quality.warnings, function(warning) return "Warning: " .. inline(warning) end))
  end
  if blocks[1] then out:write(table.concat(blocks, "\n\n") .. "\n") end
end

return format
