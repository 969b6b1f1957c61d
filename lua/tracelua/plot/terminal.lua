-- Plots in the table format.

local grid = require "tracelua.grid"
local shape = require "tracelua.shape"

local terminal = {}

--- Shows a plot as the rows of its data.
function terminal.draw(out, plot, context, indent)
  grid.draw(out, shape.grid(plot.data) or { rows = 0 }, context, indent)
end

return terminal
