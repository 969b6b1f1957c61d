-- --check for `rollup` and `compare`. A condition reaches a row of the result by its name, as in
-- cpu_time.p95 or threads["RenderThread"].cpu_time.change.

local checks = require "tracelua.checks"
local core = require "tracelua.core"
local fail = require "tracelua.fail"
local names = require "tracelua.names"

local conditions = {}

--- Raises for a name that no row has: inconclusive if these runs only lack it, else wrong usage.
function conditions.absent(name, rows, declaration)
  local output, known = name:match("^[^.[]*"), {}
  local declared = declaration.outputs[output]
  local may_exist = declared and (declared.key ~= nil) == (name:find("^[^.[]*%[") ~= nil)
  if declared and declared.key and name == output then
    local example = ("%s[%s].COLUMN"):format(name, table.concat(declared.key, ","))
    fail.usage("%s is a table; name a number in it, as %s", name, example)
  end
  if may_exist or not rows[1] then fail.with(fail.INCONCLUSIVE, "no run gives '%s'", name) end
  for _, row in ipairs(rows) do
    if row.name:match("^[^.[]*") == output or not row.name:find("[", 1, true) then
      known[#known + 1] = row.name
    end
  end
  fail.usage("the result has %s", names.unknown("number", name, known))
end

-- Each row by its name, and true for each start of a name.
local function index_of(rows)
  local index = {}
  for _, row in ipairs(rows) do
    for at in row.name:gmatch("()[.[]") do
      index[row.name:sub(1, at - 1)] = index[row.name:sub(1, at - 1)] or true
    end
    index[row.name] = row
  end
  return index
end

local function read_field(row, field, seen, min_runs)
  local value, runs = row[field], row.n or math.min(row.n_base, row.n_head)
  if value == nil then
    fail.usage("%s has %s", row.name, names.unknown("field", tostring(field), names.of(row)))
  elseif runs < min_runs and not tostring(field):find("^n%f[_%z]") then
    fail.with(fail.INCONCLUSIVE, "fewer than %d runs give %s", min_runs, row.name)
  elseif value == core.null then
    fail.with(fail.INCONCLUSIVE, "%s has no %s", row.name, field)
  end
  seen[#seen + 1] = ("%s.%s = %s"):format(row.name, field, value)
  return value
end

local function globals_for(survey, result, rows, index, seen)
  local declaration = survey.declaration
  local function view(name)
    local found = index[name] or conditions.absent(name, rows, declaration)
    local function misuse()
      fail.usage("%s is not one number; name a field, as in %s", name,
        found == true and "a row of the result" or name .. (found.n and ".median" or ".change"))
    end
    local function look_up(_, key)
      if found ~= true then return read_field(found, key, seen, survey.options.min_runs) end
      local is_table = (declaration.outputs[name] or {}).key
      return view((is_table and "%s[%s]" or "%s.%s"):format(name, key))
    end
    return setmetatable({}, { __index = look_up, __lt = misuse, __le = misuse })
  end
  local others = { result = result, left_out = survey.left_out, tracelua = require "tracelua" }
  local function look_up(_, name)
    if index[name] or declaration.outputs[name] then
      if not index[name] then fail.with(fail.INCONCLUSIVE, "no run gives '%s'", name) end
      return view(name)
    end
    if math.type(result[name]) then seen[#seen + 1] = ("%s = %s"):format(name, result[name]) end
    return others[name] or result[name] or _G[name] or conditions.absent(name, rows, declaration)
  end
  return setmetatable({}, { __index = look_up })
end

--- Judges each --check of a survey on its result, whose table of measures is `rows`.
function conditions.judge(survey, result, rows)
  local index = survey.options.check and index_of(rows)
  local function make_globals(seen) return globals_for(survey, result, rows, index, seen) end
  for _, text in ipairs(survey.options.check or {}) do
    survey:check(text, checks.evaluate(text, make_globals))
  end
end

return conditions
