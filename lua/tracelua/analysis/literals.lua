-- Durations and sizes in a check, which are written as in an expression: 16.6ms or 2GiB.

local tracelua = require "tracelua"

local literals = {}

local TIMES = { ns = true, us = true, ms = true, s = true, min = true, h = true }
local SIZES = { KiB = 1 << 10, MiB = 1 << 20, GiB = 1 << 30, TiB = 1 << 40 }

local function value_of(word)
  local digits, unit = word:match("^([%d.]+)(%a+)$")
  local number = digits and tonumber(digits)
  if not number then return nil end
  if SIZES[unit] then return math.floor((number + 0.0) * SIZES[unit] + 0.5) end
  if not TIMES[unit] then return nil end
  local fits, duration = pcall(tracelua.duration, word)
  return fits and duration or nil
end

-- The last position of the string that begins at `at`, or nil if none begins there.
local function end_of_string(source, at)
  local level = source:match("^%[(=*)%[", at)
  if level then return select(2, source:find("]" .. level .. "]", at, true)) or #source end
  local quote = source:match("^['\"]", at)
  if not quote then return nil end
  repeat
    at = at + (source:sub(at, at) == "\\" and 2 or 1)
  until at >= #source or source:sub(at, at) == quote
  return at
end

--- Lua source in which each such literal outside a string is a number. Lua reads none of them
--- itself, so no valid source changes.
function literals.expand(source)
  local pieces, at = {}, 1
  while at <= #source do
    local last = end_of_string(source, at) or select(2, source:find("^[%w_.]+", at)) or at
    local piece = source:sub(at, last)
    pieces[#pieces + 1], at = value_of(piece) or piece, last + 1
  end
  return table.concat(pieces)
end

return literals
