-- Showing the values of an entry.

local core = require "tracelua.core"
local help = require "tracelua.repl.help"
local overview = require "tracelua.repl.overview"
local render = require "tracelua.render"
local shape = require "tracelua.base.shape"
local style = require "tracelua.base.style"
local unicode = require "tracelua.unicode"
local units = require "tracelua.base.units"

local show = {}

-- A list of names or numbers reads best as it would be typed.
local function draw_flat(out, list, context)
  local items, most = {}, context.terminal and context.rows * 4 or #list
  for i = 1, math.min(#list, most) do
    local text = unicode.clean(tostring(list[i]))
    items[i] = type(list[i]) == "string" and '"' .. text .. '"' or text
  end
  if #list > most then items[most + 1] = ("… %s in all"):format(units.format(#list)) end
  local text = items[1] and "{ " .. table.concat(items, ", ") .. " }" or "{}"
  out:write(table.concat(style.wrap(text, context.width), "\n") .. "\n")
end

local function draw(repl, value, metric)
  local out, context = repl.out, repl:context()
  if core.type(value) == "trace" then
    overview.trace(out, { trace = value, origin = value.origin }, context)
  elseif shape.kind(value) == "list" and shape.all_scalars(value) and not metric then
    draw_flat(out, value, context)
  else
    render.get("table").value(out, value, context, repl:declaration(metric))
  end
end

local function one_line(values)
  local words = {}
  for i = 1, values.n do
    if shape.kind(values[i]) ~= "scalar" or core.type(values[i]) == "trace" then return nil end
    words[i] = unicode.clean(tostring(values[i]), true)
  end
  return table.concat(words, "\t") .. "\n"
end

--- Writes a value as a whole document of a format.
function show.document(out, format, record, context)
  format = render.get(format)
  if format.head then format.head(out, context) end
  format.record(out, record, context)
  if format.tail then format.tail(out, context) end
end

--- Shows what State:evaluate gave, in the format that the command line asked for.
function show.values(repl, values)
  local format = repl.options.format
  if values.topic then
    return help.show(repl.out, values.topic, repl:context(), repl.settings)
  end
  local line = format == "table" and values.n > 0 and one_line(values)
  if line then return repl.out:write(line) end
  for i = 1, values.n do
    local metric = i == 1 and values.metric or nil
    if format == "table" then
      draw(repl, values[i], metric)
    else
      show.document(repl.out, format, repl:record(values[i], metric), repl:context())
    end
  end
end

--- Says how much was lost under a metric's numbers, if anything was. Other formats say so anyway.
function show.quality(repl)
  local quality = repl.run.reads:quality()
  if quality.status == "complete" or repl.options.format ~= "table" then return end
  repl.out:write("\nquality: " .. render.get("table").quality(quality, repl:context()) .. "\n")
end

return show
