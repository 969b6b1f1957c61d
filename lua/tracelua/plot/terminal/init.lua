-- Plots as lines of text. Each kind is a module in this folder, with `draw(page, figure)` and
-- optionally `cells(page)`, how finely it draws.

local Page = require "tracelua.plot.terminal.page"
local figure = require "tracelua.plot.figure"
local unicode = require "tracelua.unicode"

local terminal = {}

local USUAL_WIDTH, WIDEST, NARROWEST = 100, 160, 30

--- `context` is a renderer's. Each line starts with `indent`.
function terminal.draw(out, plot, context, indent)
  local width = math.max(math.min(context.width or USUAL_WIDTH, WIDEST) - #indent, NARROWEST)
  local page = Page.new(out, context, indent, width)
  local kind = require("tracelua.plot.terminal." .. figure.checked(plot)._plot)
  local drawn = figure.of(plot, kind.cells and kind.cells(page) or width)
  if drawn.title then page:wrap(unicode.clean(drawn.title), "bold") end
  if drawn.empty then page:wrap("(nothing to plot)", "dim") else kind.draw(page, drawn) end
  for _, note in ipairs(drawn.notes) do
    page:wrap(note, "dim")
  end
end

return terminal
