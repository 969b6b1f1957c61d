-- An axis: a range of values with a unit, and round numbers to label it with.

local units = require "tracelua.base.units"

local Axis = {}
Axis.__index = Axis

--- A "ts" counts from `origin`. An empty range is widened.
function Axis.new(lo, hi, unit, origin)
  if hi <= lo then hi = lo + math.max(1, math.abs(lo + 0.0) / 1e6) end
  local self = { lo = lo, hi = hi, unit = unit, zero = unit == "ts" and origin or 0 }
  return setmetatable(self, Axis)
end

-- Exact for nearby integers, however large, and never overflowing.
local function distance(from, to)
  local rough = to / 2 - from / 2
  if rough > -2 ^ 61 and rough < 2 ^ 61 then return (to - from) / 2 end
  return rough
end

--- How far along a value is: from 0 to 1, and at an end if it lies beyond it.
function Axis:share(value)
  if value <= self.lo then return 0 end
  if value >= self.hi then return 1 end
  return distance(self.lo, value) / distance(self.lo, self.hi)
end

--- The value at a share.
function Axis:at(share) return self.lo * (1 - share) + self.hi * share end

--- Which of `count` equal cells, from 1, holds a value.
function Axis:cell(value, count)
  return math.min(math.floor(self:share(value) * count) + 1, count)
end

function Axis:format(value) return units.format(value, self.unit, self.zero) end

-- The least of 1, 2 and 5 times a power of ten that cuts the range into `most` parts or fewer.
-- Sizes are round in their binary unit.
function Axis:step(most)
  local least, scale = distance(self.lo, self.hi) / most * 2, 1
  while self.unit == "bytes" and least / scale > 500 and scale < 2 ^ 60 do
    scale = scale * 1024
  end
  local power = 10 ^ math.floor(math.log(least / scale, 10)) * scale
  if scale > 1 then power = math.max(power, scale) end
  for _, factor in ipairs { 1, 2, 5, 10 } do
    if power * factor >= least * 0.999 then
      return self.whole and math.max(power * factor, 1) or power * factor
    end
  end
end

--- Widens the range to round numbers, except at an end that is `fixed`: { min, max }.
function Axis:round(most, fixed)
  local step = self:step(most)
  local lo, hi = self.lo // step * step, -(-self.hi // step) * step
  if math.abs(lo) < math.huge and not fixed.min then self.lo = lo end
  if math.abs(hi) < math.huge and not fixed.max then self.hi = hi end
  return self
end

local TIME_UNITS = { { 1e9, "s" }, { 1e6, "ms" }, { 1e3, "µs" }, { 1, "ns" } }

-- With as many decimals as tell one step from the next.
function Axis:time_label(offset, step)
  local reach = math.max(math.abs(self.lo - self.zero), math.abs(self.hi - self.zero))
  for _, unit in ipairs(TIME_UNITS) do
    if reach >= unit[1] or unit[1] == 1 then
      local decimals = math.max(math.ceil(math.log(unit[1] / step, 10) - 1e-9), 0)
      return ("%." .. math.min(decimals, 9) .. "f %s"):format(offset / unit[1], unit[2])
    end
  end
end

--- A value without the zeros at the end of its digits.
function Axis:label(value)
  return (self:format(value):gsub("^(-?%d+%.%d-)0+%f[^%de]", "%1"):gsub("^(-?%d+)%.%f[^%d.]", "%1"))
end

--- At most `most` + 1 round values, each as { share, text }.
function Axis:ticks(most)
  local step, ticks = self:step(most), {}
  local first = -(-(self.lo - self.zero) // step)
  for i = 0, most do
    local offset = (first + i) * step + 0.0
    if offset > self.hi - self.zero + step / 1e6 then break end
    local text = self.unit == "ts" and self:time_label(offset, step) or self:label(offset)
    if not ticks[1] or ticks[#ticks].text ~= text then
      local share = self:share(self.zero + (math.tointeger(offset) or offset))
      ticks[#ticks + 1] = { share = share, text = text }
    end
  end
  return ticks
end

return Axis
