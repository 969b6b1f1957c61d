-- Plots as inline SVG, which render/html/page.css colours. Each kind is a module in this folder,
-- with `draw(put, figure)` and optionally `CELLS`, how finely it draws. A shape's <title> holds
-- its values.

local figure = require "tracelua.plot.figure"

local svg = {}

--- `put` is a writer from tracelua.render.html.markup.
function svg.draw(put, plot)
  local kind = require("tracelua.plot.svg." .. figure.checked(plot)._plot)
  local drawn = figure.of(plot, kind.CELLS)
  put('<figure class="?">', drawn.kind)
  if drawn.title then put("<figcaption>?</figcaption>", drawn.title) end
  if drawn.empty then put('<p class="note">Nothing to plot.</p>') else kind.draw(put, drawn) end
  for _, note in ipairs(drawn.notes) do
    put('<p class="note">?</p>', note)
  end
  put("</figure>\n")
end

return svg
