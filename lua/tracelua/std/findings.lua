-- A metric's `findings`: short sentences on what stands out.
--
-- The list holds plain strings. What each is about is kept in the list's metatable, as `details`,
-- where tracelua.guest finds it when the metric returns.

local findings = {}

local Findings = {}

-- A row raises an error for a column that it lacks, where a Lua table gives nil.
local function optional(values, name)
  local found, value = pcall(function() return values[name] end)
  if found and math.type(value) == "integer" then return value end
  return nil
end

local function check_about(about)
  for name, value in pairs(about) do
    if name == "weight" then
      if type(value) ~= "number" or value ~= value then error("weight must be a number", 0) end
    elseif name ~= "ts" and name ~= "dur" and name ~= "utid" then
      error(("a finding has ts, dur, utid and weight, but no '%s'"):format(name), 0)
    elseif math.type(value) ~= "integer" then
      error(name .. " must be an integer", 0)
    end
  end
end

function Findings:add(text, values, about)
  if type(text) ~= "string" then error("add takes a sentence: found:add(text, values)", 0) end
  values, about = values or {}, about or {}
  check_about(about)
  local hidden = getmetatable(self)
  local sentence = text:gsub("{([%w_]+):?([^{}%s]*)}", function(name, unit)
    if values[name] == nil then return "unknown" end
    return tracelua.format(values[name], unit, hidden.origin)
  end)

  local detail = { utid = about.utid or optional(values, "utid") }
  detail.ts = about.ts or optional(values, "ts")
  if detail.ts then detail.dur = about.dur or optional(values, "dur") end
  if about.weight then detail.weight = math.max(0.0, math.min(about.weight, 1.0)) end
  table.insert(self, sentence)
  hidden.details[sentence] = detail
end

--- An empty list to return as `findings`, which is left out of the result if it stays empty.
--- `list:add(text, values, about)` adds a sentence, in which `{name}` or `{name:unit}` stands for a
--- field of `values`, a row or a Lua table. `about` may give the finding's `ts`, `dur` and `utid`,
--- which otherwise come from `values`, and a `weight` from 0 to 1 that says how much it matters.
function findings.new(trace)
  if tracelua.type(trace) ~= "trace" then error("findings.new takes the trace", 0) end
  return setmetatable({}, { __index = Findings, origin = trace.origin, details = {} })
end

--- Sorts a list of findings with their details, as `tracelua.findings` gives them, by how much they
--- matter, and returns it. Among equals, those whose `metric` is `overrun` come first, since loss
--- qualifies all else.
function findings.by_weight(list)
  local ranks = {}
  for i, finding in ipairs(list) do
    ranks[finding] = finding.metric == "overrun" and i - #list or i
  end
  table.sort(list, function(a, b)
    if a.weight ~= b.weight then return a.weight > b.weight end
    return ranks[a] < ranks[b]
  end)
  return list
end

return findings
