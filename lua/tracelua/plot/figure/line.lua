-- A line figure has the axes `x` and `y`, `step`, `gaps` and `marks` (see tracelua.plot.time), and
-- `series`: a list of { name, count, points }, each point being { x, y }.

local Axis = require "tracelua.plot.axis"
local columns = require "tracelua.plot.columns"
local thin = require "tracelua.plot.thin"
local time = require "tracelua.plot.time"

local TOP, Y_TICKS = 10, 5

local function groups_of(data, options, note)
  if not (options.by and options.by[1]) then return { {} } end
  local groups, all = columns.split(data, options.by, options.top or TOP, "max", options.y[1])
  if #groups < all then note("The %d highest of %d lines are shown.", #groups, all) end
  return groups
end

local function series_of(data, options, note)
  local series = {}
  for _, group in ipairs(groups_of(data, options, note)) do
    local rows = group.filter and data:where(group.filter) or data
    for _, y in ipairs(options.y) do
      local points = columns.finite(columns.pick(rows, { x = options.x, y = y }), "x", "y")
      local name = group.name or y
      if group.name and #options.y > 1 then name = group.name .. " · " .. y end
      if #points > 0 then
        series[#series + 1] = { name = name, count = #points, points = points }
      end
    end
  end
  return series
end

local function range(series, name)
  local lo, hi = math.huge, -math.huge
  for _, line in ipairs(series) do
    local column = line.points:col(name)
    lo, hi = math.min(lo, column:min()), math.max(hi, column:max())
  end
  return lo, hi
end

-- `counter` tells each row's unit in a column.
local function y_unit(data, options)
  local unit = options.unit or columns.unit(data, options.y[1])
  if unit or options.y[1] ~= "value" or not data:has("unit") then return unit end
  local found = data:distinct("unit")
  return #found == 1 and type(found[1].unit) == "string" and found[1].unit or nil
end

local function y_axis(data, options, series)
  local lo, hi = range(series, "y")
  local unit = y_unit(data, options)
  if unit ~= "ts" then lo, hi = math.min(lo, 0), math.max(hi, 0) end
  local axis = Axis.new(options.min or lo, options.max or hi, unit, columns.origin(data))
  axis.whole = data:col(options.y[1]):type() == "integer"
  return unit == "ts" and axis or axis:round(Y_TICKS, options)
end

return function(data, options, note, cells)
  local series = series_of(data, options, note)
  if not series[1] then return nil end
  local figure = { series = series, y = y_axis(data, options, series), gaps = {} }
  local lo, hi = range(series, "x")
  local x_unit = columns.unit(data, options.x)
  figure.marks, figure.step = time.marks(options, note), options.step
  if x_unit == "ts" then
    if options.step == nil then figure.step = options.y[1] ~= "dur" end
    figure.x = time.axis(data, lo, hi, options.marks)
    figure.gaps = time.gaps(time.loss(data, figure.x, note), figure.x, cells)
  else
    figure.x = Axis.new(lo, hi, x_unit)
    figure.x.whole = data:col(options.x):type() == "integer"
  end
  for _, line in ipairs(series) do
    line.points = thin.line(line.points, figure.x, cells)
  end
  return figure
end
