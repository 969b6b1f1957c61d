-- Values in words that people read: 1.24 s, 310 MiB, 93.1%.

local units = {}

-- Three significant digits, and never an exponent for the sizes that matter.
local function digits(number)
  local size = number < 0 and -number or number
  if size >= 1e15 or (size < 1e-3 and size > 0) then return ("%.2e"):format(number) end
  if size < 0.9995 then return ("%.3g"):format(number) end
  if size >= 99.95 then return ("%.0f"):format(number) end
  if size >= 9.995 then return ("%.1f"):format(number) end
  return ("%.2f"):format(number)
end

local function grouped(text)
  if #text < 5 then return text end
  local sign, whole = text:match("^(-?)(%d%d%d%d%d+)$")
  if not whole then return text end
  return sign .. whole:reverse():gsub("%d%d%d", "%0,"):reverse():gsub("^,", "")
end

local function plain(number)
  local whole = math.tointeger(number)
  return grouped(whole and tostring(whole) or digits(number))
end

local function scaled(step, ...)
  local labels = { ... }
  return function(number)
    local at = 1
    while labels[at + 1] and (number >= 999.5 or number <= -999.5) do
      number, at = number / step, at + 1
    end
    return (at == 1 and plain(number) or grouped(digits(number))) .. " " .. labels[at]
  end
end

local function percent(ratio)
  if ratio == 0 or ratio == 1 then return ratio == 0 and "0%" or "100%" end
  if ratio > 0 and ratio < 0.0005 then return "<0.1%" end
  if ratio >= 0.9995 and ratio < 1 then return ">99.9%" end
  return ("%.1f%%"):format(ratio * 100)
end

local function whole(format)
  return function(number)
    return math.tointeger(number) and format:format(number) or digits(number)
  end
end

local FORMATS = {
  ns = scaled(1000, "ns", "µs", "ms", "s"),
  bytes = scaled(1024, "B", "KiB", "MiB", "GiB", "TiB"),
  kHz = scaled(1000, "kHz", "MHz", "GHz"),
  uJ = scaled(1000, "µJ", "mJ", "J", "kJ"),
  ratio = percent,
  change = function(ratio) return ratio == 0 and "0%" or ("%+.1f%%"):format(ratio * 100) end,
  id = whole("%d"),
  address = whole("0x%x"),
  count = plain,
  [""] = plain,
}

function FORMATS.ts(ts, origin) return ("%.6f s"):format((ts - (origin or 0)) / 1e9) end

--- A string, number, boolean or nil as text, which is not yet cleaned for a terminal. A "ts" counts
--- from `origin`, the trace's start. A unit that is not known is shown after the number.
function units.format(value, unit, origin)
  if value == nil then return "-" end
  if type(value) ~= "number" then return tostring(value) end
  if value ~= value then return "nan" end
  if value == math.huge then return "inf" end
  if value == -math.huge then return "-inf" end
  local format = FORMATS[unit or ""]
  return format and format(value, origin) or plain(value) .. " " .. unit
end

--- "1 row", "12,345 rows".
function units.counted(count, noun)
  return ("%s %s%s"):format(plain(count), noun, count == 1 and "" or "s")
end

local EIGHTHS = { [0] = "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" }

--- A bar for a share from 0 to 1, of at most `width` cells.
function units.bar(share, width)
  if type(share) ~= "number" or share ~= share then return "" end
  local eighths = math.floor(math.min(math.max(share, 0), 1) * width * 8 + 0.5)
  return ("█"):rep(eighths // 8) .. EIGHTHS[eighths % 8]
end

return units
