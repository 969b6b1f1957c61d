-- Bars in a terminal: a name, a value and a bar on each line.

local bar = {}

local LONGEST = 60

-- Negative values grow to the left of zero, in whole cells.
local function bar_of(page, axis, value, room)
  if not value or value ~= value then return "" end
  local zero, reach = axis:share(0), axis:share(value)
  local left = math.ceil(zero * room)
  if value >= 0 then
    local share = zero < 1 and (reach - zero) / (1 - zero) or 0
    return (" "):rep(left) .. page:paint("cyan", page.bar(share, room - left))
  end
  local length = math.min(math.max(math.floor((zero - reach) * room + 0.5), 1), left)
  return (" "):rep(left - length) .. page:paint("yellow", ("█"):rep(length))
end

function bar.draw(page, figure)
  for _, entry in ipairs(figure.bars) do
    entry.text = figure.axis:format(entry.value)
  end
  local values, value_width = page.column(figure.bars, "text", page.width // 2, true)
  local names, name_width = page.column(figure.bars, "name", (page.width - value_width) // 2)
  local room = math.min(page.width - name_width - value_width - 3, LONGEST)
  for i, entry in ipairs(figure.bars) do
    page:line(names[i] .. "  " .. values[i] .. " " .. bar_of(page, figure.axis, entry.value, room))
  end
end

return bar
