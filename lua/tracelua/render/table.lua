-- The table format, for people at a terminal.

local grid = require "tracelua.grid"
local shape = require "tracelua.shape"
local style = require "tracelua.style"
local unicode = require "tracelua.unicode"
local units = require "tracelua.units"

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

local draw

local function draw_object(out, object, outputs, context, indent)
  local scalars, started = {}, false
  local function start_part()
    if started then out:write("\n") end
    started = true
  end
  local function flush_scalars()
    if not scalars[1] then return end
    start_part()
    draw_scalars(out, scalars, context, indent)
    scalars = {}
  end
  for _, key in ipairs(shape.keys(object, context.order)) do
    local name, value = unicode.clean(tostring(key)), object[key]
    if shape.kind(value) == "scalar" then
      scalars[#scalars + 1] = { name = name, value = value, unit = shape.unit(key, outputs[key]) }
    else
      flush_scalars()
      start_part()
      out:write(indent .. style.paint(context, "bold", name) .. "\n")
      draw(out, value, outputs[key] or {}, context, indent .. INDENT)
    end
  end
  flush_scalars()
end

local function draw_list(out, list, output, context, indent)
  if #list == 0 then out:write(indent .. style.paint(context, "dim", "(none)") .. "\n") end
  for i, item in ipairs(list) do
    if shape.kind(item) == "scalar" then
      hang(out, indent .. "• ", #indent + 2, scalar_text(item, output.unit, context, true), context)
    else
      out:write(indent .. style.paint(context, "dim", ("[%d]"):format(i)) .. "\n")
      draw(out, item, output, context, indent .. INDENT)
    end
  end
end

function draw(out, value, output, context, indent)
  local kind, columns = shape.kind(value), shape.grid(value, output, context.order)
  if columns then
    grid.draw(out, columns, context, indent)
  elseif kind == "plot" then
    require("tracelua.plot.terminal").draw(out, value, context, indent)
  elseif kind == "object" then
    draw_object(out, value, output.columns or {}, context, indent)
  elseif kind == "list" then
    draw_list(out, value, output, context, indent)
  else -- a value on its own has no unit, so it is exact
    out:write(indent .. unicode.clean(tostring(value), true) .. "\n")
  end
end

--- Draws any value. `context` is a renderer's, and may have `origin`, the time that others count
--- from. `declared` is the declaration of the metric that gave the value, if one did.
function format.value(out, value, context, declared)
  context = setmetatable({ order = declared and declared.order }, { __index = context })
  draw(out, value, { columns = declared and declared.outputs }, context, "")
end

local function heading(record, context)
  local parts = { style.paint(context, "bold", unicode.clean(record.metric)) }
  parts[2] = unicode.clean(record.trace)
  local slice, window = record.slice, record.window
  if slice then parts[#parts + 1] = unicode.clean(slice.name or "") end
  if window then
    local from = units.format(window.ts, "ts", record.origin)
    parts[#parts + 1] = ("%s from %s"):format(units.format(window.dur, "ns"), from)
  end
  return table.concat(parts, style.paint(context, "dim", " · "))
end

local function quality_line(quality, context)
  local line = "quality: " .. style.paint(context, QUALITY_COLOURS[quality.status], quality.status)
  if quality.status == "complete" then return line end
  return line .. (quality.coverage and ", coverage " .. units.format(quality.coverage, "ratio")
    or ", coverage unknown")
end

-- A plain script on one sound trace shows its value and nothing else, so that a shell can use it.
function format.record(out, record, context)
  local framed = record.trace and (record.declaration or context.many)
  if framed then out:write(heading(record, context) .. "\n\n") end
  if record.result ~= nil then
    context = setmetatable({ origin = record.origin }, { __index = context })
    format.value(out, record.result, context, record.declaration)
  end
  if framed or (record.quality and record.quality.status ~= "complete" and context.terminal) then
    out:write("\n" .. quality_line(record.quality, context) .. "\n")
  end
end

return format
