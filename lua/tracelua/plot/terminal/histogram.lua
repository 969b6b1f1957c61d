-- A histogram in a terminal: a line for each bin.

local histogram = {}

local LONGEST = 60

function histogram.draw(page, figure)
  for _, bin in ipairs(figure.bins) do
    bin.text = figure.axis:format(bin.count)
  end
  local los, lo_width = page.column(figure.bins, "lo", page.width // 4, true)
  local his, hi_width = page.column(figure.bins, "hi", page.width // 4, true)
  local counts, count_width = page.column(figure.bins, "text", page.width // 4, true)
  local room = math.min(page.width - lo_width - hi_width - count_width - 6, LONGEST)
  for i, bin in ipairs(figure.bins) do
    local bar = page:paint("cyan", page.bar(figure.axis:share(bin.count), room))
    page:line(("%s %s %s  %s %s"):format(los[i], page:paint("dim", "–"), his[i], counts[i], bar))
  end
end

return histogram
