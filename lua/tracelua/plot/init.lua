-- A script's `plot`. A plot is plain data, { _plot = KIND, data, options }, so that it can leave
-- the sandbox and each output format can draw it in its own way.

local plot = {}

for _, kind in ipairs { "bar", "line", "histogram", "flame" } do
  plot[kind] = function(data, options) return { _plot = kind, data = data, options = options } end
end

return plot
