-- The types of parameters, and giving a script its parameters' values.

local core = require "tracelua.core"
local names = require "tracelua.base.names"

local params = {}

local SIZE_SHIFTS = { [""] = 0, K = 10, M = 20, G = 30, T = 40 }
local BOOLEANS = { ["true"] = true, yes = true, ["1"] = true, ["false"] = false, no = false }
BOOLEANS["0"] = false

local function to_number(value)
  local number = tonumber(value)
  return number and math.abs(number) < math.huge and number or nil
end

local function to_size(value)
  local digits, prefix = tostring(value):upper():match("^([%d.]+) ?([KMGT]?)I?B?$")
  return tonumber(digits) and math.tointeger(tonumber(digits) * 2.0 ^ SIZE_SHIFTS[prefix] // 1)
end

local function to_duration(value)
  local valid, ns = pcall(core.duration, value)
  return valid and ns >= 0 and ns or nil
end

--- For each type, what it is called and a function from a value, or its text, to the value or nil.
params.types = {
  integer = { "a whole number", function(value) return math.tointeger(to_number(value)) end },
  number = { "a number", to_number },
  string = { "text", function(value) return type(value) == "string" and value or nil end },
  boolean = { "true or false", function(value) return BOOLEANS[tostring(value)] end },
  duration = { "a duration such as 16ms or 1.5s", to_duration },
  size = { "a size such as 64M or 2G", to_size },
}

--- The value in the type, or nil and "must be ...". `rule` may have `choices`, `min` and `max`.
function params.convert(type_name, value, rule)
  local wanted, convert = table.unpack(params.types[type_name])
  local converted = convert(value)
  rule = rule or {}
  if rule.choices then
    wanted = names.join(rule.choices, "or")
    for _, choice in ipairs(rule.choices) do
      if choice == converted then return converted end
    end
  elseif converted and rule.min and converted < rule.min then
    wanted = "at least " .. rule.min
  elseif converted and rule.max and converted > rule.max then
    wanted = "at most " .. rule.max
  elseif converted ~= nil then
    return converted
  end
  return nil, ("must be %s, not '%s'"):format(wanted, value)
end

--- A metric's values: `given` over the defaults. Else nil and what is wrong.
function params.bind(declaration, given)
  local declared, values = declaration.params, {}
  for _, name in ipairs(names.of(given)) do
    if not declared[name] then
      local unknown = names.unknown("parameter", name, names.of(declared))
      return nil, declaration.name .. " has " .. unknown
    end
  end
  for _, name in ipairs(names.of(declared)) do
    local param, value, problem = declared[name], given[name], nil
    if value == nil then value = param.default end
    if value ~= nil then
      values[name], problem = params.convert(param.type, value, param)
    elseif param.required then
      problem = ("must be given: -p %s=VALUE"):format(name)
    end
    if problem then
      return nil, ("%s's parameter '%s' %s"):format(declaration.name, name, problem)
    end
  end
  return values
end

--- A plain script declares nothing, so text that spells a number or a boolean becomes one.
function params.guess(given)
  local values = {}
  for name, value in pairs(given) do
    if value == "true" or value == "false" then
      values[name] = value == "true"
    else
      values[name] = type(value) == "string" and to_number(value) or value
    end
  end
  return values
end

return params
