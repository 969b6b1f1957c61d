-- The table format, for people at a terminal.

local grid = require "tracelua.render.grid"
local outline = require "tracelua.render.outline"
local shape = require "tracelua.base.shape"
local style = require "tracelua.base.style"
local unicode = require "tracelua.unicode"
local units = require "tracelua.base.units"

local format = { shows_print = true, separator = "\n" }

local INDENT, BAR, NARROWEST = "  ", 20, 20
local QUALITY_COLOURS = { complete = "green", lossy = "yellow", damaged = "red", missing = "red" }

local function scalar_text(value, unit, context, keep_lines)
  return unicode.clean(units.format(shape.scalar(value), unit, context.origin), keep_lines)
end

-- Writes `lead` and then the text, whose further lines start below its first.
local function hang(out, lead, lead_width, text, context)
  local width = context.width and math.max(context.width - lead_width, NARROWEST)
  for i, line in ipairs(style.wrap(text, width)) do
    out:write((i == 1 and lead or (" "):rep(lead_width)) .. line .. "\n")
  end
end

-- A run of { name, value, unit }: names on the left, numbers right-aligned among themselves.
local function draw_scalars(out, entries, context, indent)
  local name_width, number_width = 0, 0
  for _, entry in ipairs(entries) do
    entry.name = unicode.clean(entry.name)
    entry.text = scalar_text(entry.value, entry.unit, context)
    name_width = math.max(name_width, unicode.width(entry.name))
    if type(entry.value) == "number" then
      number_width = math.max(number_width, unicode.width(entry.text))
    end
  end
  for _, entry in ipairs(entries) do
    local lead = indent .. style.fit(entry.name, name_width) .. "  "
    local used = #indent + name_width + 2
    if type(entry.value) == "number" then
      local room = math.min(BAR, (context.width or math.huge) - used - number_width - 1)
      local bar = entry.unit == "ratio" and room > 0 and units.bar(entry.value, room) or ""
      local number = style.paint(context, "bold", style.fit(entry.text, number_width, true))
      if bar ~= "" then bar = " " .. style.paint(context, "cyan", bar) end
      out:write(lead .. number .. bar .. "\n")
    else
      hang(out, lead, used, entry.text, context)
    end
  end
end

local drawers = {}

-- The parts of an object stand apart, and the items of a list do not.
local function draw(out, parts, context, indent)
  for i, part in ipairs(parts) do
    if i > 1 and part.kind ~= "items" and not part.numbered then out:write("\n") end
    drawers[part.kind](out, part, context, indent)
  end
end

drawers.scalars = draw_scalars

function drawers.section(out, section, context, indent)
  local colour = section.numbered and "dim" or "bold"
  out:write(indent .. style.paint(context, colour, unicode.clean(section.name)) .. "\n")
  draw(out, section.parts, context, indent .. INDENT)
end

function drawers.grid(out, part, context, indent) grid.draw(out, part.columns, context, indent) end

function drawers.plot(out, part, context, indent)
  require("tracelua.plot.terminal").draw(out, part.plot, context, indent)
end

function drawers.items(out, items, context, indent)
  if #items == 0 then out:write(indent .. style.paint(context, "dim", "(none)") .. "\n") end
  for _, item in ipairs(items) do
    hang(out, indent .. "• ", #indent + 2, scalar_text(item, items.unit, context, true), context)
  end
end

function drawers.text(out, part, _, indent)
  out:write(indent .. unicode.clean(part.text, true) .. "\n")
end

--- Draws any value. `context` is a renderer's, and may have `origin`, the time that others count
--- from. `declared` is the declaration of the metric that gave the value, if one did.
function format.value(out, value, context, declared)
  draw(out, outline.of(value, declared), context, "")
end

-- What does not fit beside the rest goes on a line of its own.
local function heading(record, context)
  local width, name = context.width or math.huge, unicode.clean(record.metric)
  local text, used = style.paint(context, "bold", style.cut(name, width)), unicode.width(name)
  for _, subject in ipairs(outline.subjects(record)) do
    subject = style.cut(unicode.clean(subject), math.max(width - #INDENT, NARROWEST))
    used = used + 3 + unicode.width(subject)
    local gap = used > width and "\n" .. INDENT or style.paint(context, "dim", " · ")
    text = text .. gap .. subject
    if used > width then used = #INDENT + unicode.width(subject) end
  end
  return text
end

--- A quality in words: "lossy, coverage 93.1%".
function format.quality(quality, context)
  local status = style.paint(context, QUALITY_COLOURS[quality.status], quality.status)
  return status .. outline.coverage(quality)
end

local function quality_line(...) return "quality: " .. format.quality(...) end

-- A report is read without the console. Only its overview tells the trace's quality.
local function write_troubles(out, record, context)
  if record.error then hang(out, "error: ", 7, unicode.clean(record.error, true), context) end
  if record.is_overview then out:write("\n" .. quality_line(record.quality, context) .. "\n") end
  for i, warning in ipairs(record.quality and record.quality.warnings or {}) do
    if i == 1 and not record.is_overview then out:write("\n") end
    hang(out, style.paint(context, "yellow", "warning: "), 9, unicode.clean(warning), context)
  end
end

-- A plain script on one complete trace shows only its value, so that a shell can use it.
function format.record(out, record, context)
  local framed = record.trace and (record.declaration or context.many or context.in_report)
  if framed then out:write(heading(record, context) .. "\n\n") end
  if record.result ~= nil then
    context = setmetatable({ origin = record.origin }, { __index = context })
    format.value(out, record.result, context, record.declaration)
  end
  if context.in_report then return write_troubles(out, record, context) end
  if framed or (record.quality and record.quality.status ~= "complete" and context.terminal) then
    out:write("\n" .. quality_line(record.quality, context) .. "\n")
  end
end

return format
