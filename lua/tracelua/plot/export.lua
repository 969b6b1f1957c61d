-- A plot for JSON and CSV: { _plot, options, units, data }. Nothing is thinned, and every column
-- that an option names is in its table.

local columns = require "tracelua.plot.columns"
local figure = require "tracelua.plot.figure"

local COLUMN_OPTIONS = { "x", "y", "by", "lane", "label", "stack", "value", "base" }

-- A looked-up column, such as `thread_name`, is only written once it is stored.
local function with_stored(data, names)
  for _, name in ipairs(type(names) == "table" and names or { names }) do
    data = data:derive(name, data:col(name))
  end
  return data
end

return function(plot)
  plot = figure.checked(plot)
  local data, options, units = plot.data, plot.options, {}
  for _, option in ipairs(COLUMN_OPTIONS) do
    data = with_stored(data, options[option])
  end
  if options.marks and #options.marks > 0 then
    options.marks = with_stored(options.marks, options.mark_label)
  end
  for _, name in ipairs(data:columns()) do
    units[name] = columns.unit(data, name)
  end
  return { _plot = plot._plot, options = options, units = units, data = data }
end
