-- From a plot to a figure: what is to be drawn, reduced to a given number of cells across, as plain
-- Lua data that the terminal and SVG both draw. Each kind is a module in this folder.
--
-- A figure has `kind`, `title`, `notes` (sentences on what was left out) and, unless it is `empty`,
-- the fields of its kind. Its names come from a trace, and are not yet cleaned.

local fail = require "tracelua.base.fail"
local plot = require "tracelua.plot"

local figure = {}

--- The plot, made again: a script can forge or change one after `plot` has checked it.
function figure.checked(value)
  local make = plot[value._plot]
  if not make then fail.with(fail.SCRIPT, "there is no plot of the kind '%s'", value._plot) end
  local made, again = pcall(make, value.data, value.options)
  return made and again or fail.with(fail.SCRIPT, "%s", again)
end

-- An operator's refusal, such as of a time that overflows, is about the data and not our line.
local function reduce(value, note, cells)
  local kind = require("tracelua.plot.figure." .. value._plot)
  local made, drawn = pcall(kind, value.data, value.options, note, cells)
  if made then return drawn end
  local problem = type(drawn) == "string" and drawn:match("^tracelua/[%w/]+%.lua:%d+: (.*)")
  if problem then fail.with(fail.SCRIPT, "plot.%s: %s", value._plot, problem) end
  error(drawn, 0)
end

--- `cells` is how finely a line or a timeline will be drawn. For a timeline it may be a function
--- of the lanes.
function figure.of(value, cells)
  value = figure.checked(value)
  local notes = {}
  local function note(...) notes[#notes + 1] = string.format(...) end
  local drawn = #value.data > 0 and reduce(value, note, cells) or { empty = true }
  drawn.kind, drawn.title, drawn.notes = value._plot, value.options.title, notes
  return drawn
end

return figure
