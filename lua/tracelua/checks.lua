-- --check: Lua conditions over a result's keys. They are the user's own, so they run in the host.

local fail = require "tracelua.fail"
local names = require "tracelua.names"
local shape = require "tracelua.shape"

local checks = {}

local function compile(text, globals)
  local chunk, problem = load("return " .. text, "=check", "t", globals)
  if chunk then return chunk end
  problem = require("tracelua.hints").syntax(problem:gsub("^check:%d+: ", ""), text)
  fail.usage("--check '%s': %s", text, problem)
end

--- Raises if one of the conditions does not compile.
function checks.validate(conditions)
  for _, text in ipairs(conditions) do
    compile(text, {})
  end
end

-- The names that a condition sees. `seen` collects "key = value" for the scalars that it reads.
local function globals_for(record, seen)
  local result = shape.kind(record.result) == "object" and record.result or {}
  local outputs = record.declaration and record.declaration.outputs or {}
  local others = { result = record.result, quality = record.quality, tracelua = require "tracelua" }
  local function look_up(_, name)
    local value = result[name]
    if value == nil then value = others[name] end
    if value == nil and outputs[name] then
      fail.with(fail.INCONCLUSIVE, "this trace gives no '%s'", name)
    elseif value == nil then
      return _G[name]
        or fail.usage("the result has %s", names.unknown("key", name, names.of(result)))
    end
    if shape.kind(value) == "scalar" and not seen[name] then
      seen[#seen + 1], seen[name] = ("%s = %s"):format(name, value), true
    end
    return value
  end
  return setmetatable({}, { __index = look_up })
end

--- Why a result of this quality proves nothing; nil if it is good enough.
function checks.doubt(quality, min_coverage)
  if quality.status == "complete" or min_coverage == 0 then return nil end
  if not quality.coverage then
    return ("the trace is %s, and its coverage is unknown"):format(quality.status)
  end
  if min_coverage and quality.coverage >= min_coverage then return nil end
  return ("the trace is %s, with coverage %.4g; %s"):format(quality.status, quality.coverage,
    min_coverage and "--min-coverage asks for " .. min_coverage or "--min-coverage can accept that")
end

-- "path = value" for a condition that starts with a path into the result, such as a[1].b < 3.
local function left_side(text, globals)
  local path = text:match("^%s*([%w_]*[#.[][%w_.%[%]]+)%s*[<>=~]")
  local chunk = path and load("return " .. path, "=check", "t", globals)
  if not chunk then return nil end
  local ran, value = pcall(chunk)
  return ran and shape.kind(value) == "scalar" and ("%s = %s"):format(path, value) or nil
end

--- The exit status of a condition, and a detail. `make_globals(seen)` gives the names that it sees,
--- and lists the values that it reads in `seen`.
function checks.evaluate(text, make_globals, doubt)
  local seen = {}
  local globals = make_globals(seen)
  local ran, value = pcall(compile(text, globals))
  if not ran then
    local status, message = fail.explain(value)
    return status == fail.SCRIPT and fail.USAGE or status, (message:gsub("^check:%d+: ", ""))
  elseif type(value) ~= "boolean" and value ~= nil then
    return fail.USAGE, ("it gives a %s, not true or false"):format(type(value))
  elseif doubt then
    return fail.INCONCLUSIVE, doubt
  end
  local detail = seen[1] and table.concat(seen, ", ")
  if value then return fail.DONE, detail end
  return fail.CHECK, detail or left_side(text, globals)
end

local VERDICTS = {
  [fail.DONE] = "passed",
  [fail.CHECK] = "failed",
  [fail.INCONCLUSIVE] = "inconclusive",
  [fail.USAGE] = "invalid",
}

--- Adds { check, verdict, detail } to a record's `checks`, and lets it weigh on its `status`.
function checks.add(record, text, status, detail)
  record.checks = record.checks or {}
  table.insert(record.checks, { check = text, verdict = VERDICTS[status], detail = detail })
  record.status = fail.worse(record.status, status)
end

--- Judges a record that has a result. --min-coverage alone is a check of the trace.
function checks.judge(record, conditions, min_coverage)
  local doubt = checks.doubt(record.quality, min_coverage)
  local function make_globals(seen) return globals_for(record, seen) end
  for _, text in ipairs(conditions) do
    checks.add(record, text, checks.evaluate(text, make_globals, doubt))
  end
  if conditions[1] then return end
  local status = doubt and fail.INCONCLUSIVE or fail.DONE
  checks.add(record, "quality.coverage >= " .. min_coverage, status, doubt)
end

return checks
