-- The warnings of many runs, by kind. Warnings that differ only in their numbers are of one kind.

local units = require "tracelua.base.units"

local warnings = {}

local MOST_SHOWN = 100

-- An amount's unit changes with its size, as from 990 ms to 1.01 s.
local UNITS = {}
for unit in ("ns µs us ms s B KiB MiB GiB TiB kHz MHz GHz µJ mJ J kJ"):gmatch("%S+") do
  UNITS[unit] = true
end

-- So do the words that agree with a count, as from "1 event was" to "2 events were".
local SINGULAR = { are = "is", were = "was", have = "has" }

local function without_unit(word)
  if UNITS[word] then return "#" end
end

local function singular(word) return ((SINGULAR[word] or word):gsub("e?s?$", "", 1)) end

local function kind_of(text)
  text = text:gsub("0x%x+", "#")
  text = text:gsub("[<>+-]?%d[%d.,]*", "#")
  text = text:gsub("# ?([%aµ]+)", without_unit)
  return (text:gsub("%a+", singular))
end

local Tally = {}
Tally.__index = Tally

function warnings.new() return setmetatable({ runs = 0, kinds = {}, by_kind = {} }, Tally) end

--- Counts one run's list of warnings. It comes from a saved line, and so may hold anything.
function Tally:add(texts)
  self.runs = self.runs + 1
  for _, text in ipairs(type(texts) == "table" and texts or {}) do
    text = tostring(text)
    local kind = kind_of(text)
    local entry = self.by_kind[kind]
    if not entry then
      entry = { example = text, runs = 0 }
      self.by_kind[kind] = entry
      table.insert(self.kinds, entry)
    end
    if entry.last_run ~= self.runs then entry.runs = entry.runs + 1 end
    entry.last_run = self.runs
    if text ~= entry.example then entry.varies = true end
    if text < entry.example then entry.example = text end -- whatever the order of the runs
  end
end

--- A sentence for each kind, with the number of runs that gave it; the commonest first.
function Tally:sentences()
  table.sort(self.kinds, function(a, b)
    if a.runs ~= b.runs then return a.runs > b.runs end
    return a.example < b.example
  end)
  local sentences = {}
  for i = 1, math.min(#self.kinds, MOST_SHOWN) do
    local entry = self.kinds[i]
    sentences[i] = ("%s of %s warned%s: %s"):format(units.format(entry.runs),
      units.counted(self.runs, "run"), entry.varies and ", for example" or "", entry.example)
  end
  if #self.kinds > MOST_SHOWN then
    table.insert(sentences, ("the runs gave %s of warning")
      :format(units.counted(#self.kinds - MOST_SHOWN, "rarer kind")))
  end
  return sentences
end

return warnings
