-- --check: Lua conditions over a result's keys. They are the user's own, so they run in the host.

local fail = require "tracelua.base.fail"
local hints = require "tracelua.script.hints"
local literals = require "tracelua.analysis.literals"
local names = require "tracelua.base.names"
local shape = require "tracelua.base.shape"
local strict = require "tracelua.analysis.strict"
local tracelua = require "tracelua"

local checks = {}

-- `return` takes a list, and brackets alone take "a) or (b". Only one expression suits both.
local function compile(text, globals)
  local source = literals.expand(text)
  local listed, problem = load("return " .. source, "=check", "t", globals)
  if not listed and problem:find("malformed number near '[%d.]+%a") then
    fail.usage("--check '%s': a duration ends in ns, us, ms, s, min or h, and a size in KiB, MiB, "
      .. "GiB or TiB", text)
  elseif not listed then
    fail.usage("--check '%s': %s", text, hints.syntax(problem:gsub("^check:%d+: ", ""), text))
  end
  local chunk = load("return (" .. source .. "\n)", "=check", "t", globals)
  if chunk then return chunk end
  local advice = "join conditions with 'and'"
  if text:find("%d,%d") then advice = "write numbers without commas, as in 0.9 or 1000000" end
  fail.usage("--check '%s': a check is exactly one expression; %s", text, advice)
end

--- Raises if one of the conditions does not compile.
function checks.validate(conditions)
  for _, text in ipairs(conditions) do
    compile(text, {})
  end
end

-- shape.kind would look for keys in a strict table.
local function is_scalar(value) return type(value) ~= "table" and shape.kind(value) == "scalar" end

--- What a name means in every condition, if the result does not have it: `tracelua` and Lua's
--- library. Else nil.
function checks.library(name)
  return strict.library(name == "tracelua" and tracelua or _G[name], name)
end

-- The names that a condition sees. `seen` collects "key = value" for the scalars that it reads.
local function globals_for(record, seen)
  local result = shape.kind(record.result) == "object" and record.result or {}
  local outputs = record.declaration and record.declaration.outputs or {}
  local function find(name)
    if name == "quality" then return strict.copy(record.quality, name, nil, { coverage = true }) end
    if result[name] ~= nil then
      return strict.copy(result[name], name, outputs[name] and outputs[name].columns)
    end
    if name == "result" and record.result ~= nil then
      return strict.copy(record.result, name, outputs)
    end
    if outputs[name] then fail.with(fail.INCONCLUSIVE, "this trace gives no '%s'", name) end
  end
  local found = {}
  local function look_up(_, name)
    if found[name] == nil then found[name] = find(name) end
    local value = found[name]
    if value == nil then
      return checks.library(name)
        or fail.usage("the result has %s", names.unknown("key", name, names.of(result)))
    end
    if is_scalar(value) and not seen[name] then
      seen[#seen + 1], seen[name] = ("%s = %s"):format(name, value), true
    end
    return value
  end
  return setmetatable({}, { __index = look_up })
end

--- Why a result of this quality proves nothing; nil if it is good enough.
function checks.why_inconclusive(quality, min_coverage)
  if quality.status == "missing" then return "the script read what this trace did not record" end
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
  return ran and is_scalar(value) and ("%s = %s"):format(path, value) or nil
end

--- The exit status of a condition, and a detail. `make_globals(seen)` gives the names that it sees,
--- and lists the values that it reads in `seen`.
function checks.evaluate(text, make_globals, reason)
  local seen = {}
  local globals = make_globals(seen)
  local ran, value = strict.call(compile(text, globals))
  if not ran then
    local status, message = fail.explain(value)
    return status == fail.SCRIPT and fail.USAGE or status, (message:gsub("^check:%d+: ", ""))
  elseif type(value) ~= "boolean" and value ~= nil then
    return fail.USAGE, ("it gives a %s, not true or false"):format(type(value))
  elseif reason then
    return fail.INCONCLUSIVE, reason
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
  local reason = checks.why_inconclusive(record.quality, min_coverage)
  local function make_globals(seen) return globals_for(record, seen) end
  for _, text in ipairs(conditions) do
    checks.add(record, text, checks.evaluate(text, make_globals, reason))
  end
  if conditions[1] then return end
  local status = reason and fail.INCONCLUSIVE or fail.DONE
  checks.add(record, "quality.coverage >= " .. min_coverage, status, reason)
end

return checks
