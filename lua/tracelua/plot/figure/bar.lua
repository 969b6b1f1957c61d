-- A bar figure has `axis`, and `bars`: a list of { name, value }, whose value may be nil.

local Axis = require "tracelua.plot.axis"
local columns = require "tracelua.plot.columns"

local TOP = 40

local function greatest(data, value, top)
  local cells = data:col(value) * 1.0
  return data:derive("\1size", cells * cells):sort("-\1size"):head(top)
end

return function(data, options, note)
  local top, shown = options.top or TOP, data
  if top > 0 and #data > top then
    shown = greatest(data, options.value, top)
    note("The greatest %d of %d bars are shown.", top, #data)
  end
  local bars, lo, hi = {}, 0, 0
  for row in shown:rows() do
    local value = row[options.value]
    bars[#bars + 1] = { name = columns.describe(data, row, { options.label }), value = value }
    local is_finite = value and math.abs(value) < math.huge
    if is_finite then lo, hi = math.min(lo, value), math.max(hi, value) end
  end
  local unit = options.unit or columns.unit(data, options.value)
  if options.max then
    hi = options.max
  elseif unit == "ratio" and lo == 0 then
    hi = math.max(hi, 1)
  end
  return { bars = bars, axis = Axis.new(lo, hi, unit, columns.origin(data)) }
end
