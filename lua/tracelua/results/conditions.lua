-- --check for `rollup` and `compare`. A condition reaches a row of the result by its name, as in
-- cpu_time.p95 or threads["RenderThread"].cpu_time.change.

local checks = require "tracelua.analysis.checks"
local core = require "tracelua.core"
local fail = require "tracelua.base.fail"
local names = require "tracelua.base.names"
local strict = require "tracelua.analysis.strict"
local units = require "tracelua.base.units"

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

--- Raises, as inconclusive, for a number that a cut may have hidden in so many runs.
function conditions.hidden(name, runs)
  fail.with(fail.INCONCLUSIVE, "`top` may have cut %s out of %s; save results with -p top=0, or "
    .. "give the traces", name, units.counted(runs, "run"))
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
  elseif row.cut then
    conditions.hidden(row.name, row.cut)
  elseif runs < min_runs and not tostring(field):find("^n%f[_%z]") then
    fail.with(fail.INCONCLUSIVE, "fewer than %d runs give %s", min_runs, row.name)
  elseif value == core.null then
    fail.with(fail.INCONCLUSIVE, "%s has no %s", row.name, field)
  end
  seen[#seen + 1] = ("%s.%s = %s"):format(row.name, field, value)
  return value
end

-- What a name stands for in a condition. It is among the scope's `unread` until something is taken
-- from it, since a row itself would be unequal to any number.
local function view(scope, name)
  local declaration, min_runs = scope.survey.declaration, scope.survey.options.min_runs
  local found = scope.index[name] or conditions.absent(name, scope.rows, declaration)
  local function look_up(self, key)
    scope.unread[self] = nil
    if found ~= true then return read_field(found, key, scope.seen, min_runs) end
    local is_table = (declaration.outputs[name] or {}).key
    return view(scope, (is_table and "%s[%s]" or "%s.%s"):format(name, key))
  end
  local made = setmetatable({}, { __index = look_up })
  scope.unread[made] = name
  return made
end

local function globals_for(scope)
  local declaration, left_out = scope.survey.declaration, scope.survey.left_out
  local result = strict.copy(scope.result, "result")
  local others = { result = result, left_out = strict.copy(left_out, "left_out") }
  local function look_up(_, name)
    if scope.index[name] then return view(scope, name) end
    if declaration.outputs[name] then fail.with(fail.INCONCLUSIVE, "no run gives '%s'", name) end
    local value = rawget(result, name)
    if math.type(value) then table.insert(scope.seen, name .. " = " .. value) end
    return others[name] or value or checks.library(name)
      or conditions.absent(name, scope.rows, declaration)
  end
  return setmetatable({}, { __index = look_up })
end

local function evaluate(text, scope)
  local status, detail = checks.evaluate(text, function(seen)
    scope.seen, scope.unread = seen, {}
    return globals_for(scope)
  end)
  local _, unread = next(scope.unread)
  if not unread then return status, detail end
  local example = scope.index[unread] == true and scope.rows[1] or scope.index[unread]
  return fail.USAGE, ("%s is not one number; name a field, as in %s.%s")
    :format(unread, example.name, example.n and "median" or "change")
end

--- Judges each --check of a survey on its result.
function conditions.judge(survey, result)
  if not survey.options.check then return end
  local rows = result.measures
  local scope = { survey = survey, result = result, rows = rows, index = index_of(rows) }
  for _, text in ipairs(survey.options.check) do
    survey:check(text, evaluate(text, scope))
  end
end

return conditions
