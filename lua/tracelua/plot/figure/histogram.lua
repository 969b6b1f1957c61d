-- A histogram figure has `bins`, a list of { lo, hi, count } with the edges as text, their `total`,
-- and the `axis` of the counts.

local Axis = require "tracelua.plot.axis"
local columns = require "tracelua.plot.columns"
local units = require "tracelua.base.units"

local MOST_BINS = 70 -- every power of two that an integer can reach
local LONG_VOID = 4 -- so many empty bins in a row become one

-- One stray value must not fill the picture with empty bins.
local function without_long_voids(bins)
  local kept, void = {}, 0
  for _, bin in ipairs(bins) do
    void = bin.count == 0 and void + 1 or 0
    if void == LONG_VOID then table.move({}, 1, void - 2, #kept - void + 3, kept) end
    if void >= LONG_VOID then kept[#kept].hi = bin.hi else kept[#kept + 1] = bin end
  end
  return kept
end

return function(data, options, note)
  local unit, origin = options.unit or columns.unit(data, "lo"), columns.origin(data)
  data = columns.finite(data, "lo", "count"):sort("lo")
  if #data == 0 then return nil end
  local together = -(-#data // MOST_BINS)
  if together > 1 then note("Each bar sums %d of the %d bins.", together, #data) end

  local bins, total, most = {}, 0, 0
  for i, lo, hi, count in data:each("lo", "hi", "count") do
    local at = (i - 1) // together + 1
    local bin = bins[at] or { lo = units.format(lo, unit, origin), count = 0 }
    bin.hi, bin.count = units.format(hi, unit, origin), bin.count + count
    bins[at], total, most = bin, total + count, math.max(most, bin.count)
  end
  local axis = Axis.new(0, most, columns.unit(data, "count"))
  axis.whole = math.type(most) == "integer"
  return { bins = without_long_voids(bins), total = total, axis = axis }
end
