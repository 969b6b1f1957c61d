-- What the host calls inside a box to run a script. Each function returns one of
-- { result, details }, { declared, position }, { error } and
-- { error, inconclusive = true, missing }.

local api = require "tracelua.guest.api"
local box = require "tracelua.box"
local environment = require "tracelua.guest.environment"

local guest = {}

local function describe_error(caught)
  if api.inconclusive_errors[caught] then
    return { error = caught.message, inconclusive = true, missing = caught.missing }
  end
  -- This may run with the limits off, so it runs nothing of the script's.
  if type(caught) == "table" then caught = rawget(caught, "message") end
  if type(caught) ~= "string" and type(caught) ~= "number" then caught = "the script failed" end
  return { error = caught .. "", position = box.position() }
end

--- Calls a script's function.
function guest.protect(body, ...)
  local ran, value = xpcall(body, describe_error, ...)
  if ran then return { result = value } end
  if type(value) ~= "table" then return { error = value } end
  if not value.inconclusive then
    -- An error from one of our own modules is the fault of the script's line that called it.
    local message = environment.explain(value.error):gsub("^tracelua/[%w_/]+%.lua:%d+: ", "")
    value.error = message:find("^[^\n]-:%d+: ") and message or value.position .. message
  end
  return value
end

--- Compiles text, never bytecode; with `expression`, as an expression if it is one.
function guest.compile(script, globals)
  local chunk = script.expression and load("return " .. script.source, script.chunk, "t", globals)
  if chunk then return chunk end
  return box.compile(script.source, script.chunk, globals)
end

local run -- of the metric that `start` found

-- A list of tracelua.std.findings keeps what its sentences are about in its metatable, which does
-- not leave the box. This hands that on as `details`, and drops such a list if it is empty.
local function with_findings(outcome)
  local list = type(outcome.result) == "table" and rawget(outcome.result, "findings")
  local hidden = type(list) == "table" and getmetatable(list)
  if type(hidden) ~= "table" or not rawget(hidden, "details") then return outcome end
  outcome.details = rawget(hidden, "details")
  if rawlen(list) == 0 then rawset(outcome.result, "findings", nil) end
  return outcome
end

--- Runs a script's top level. `script` has source, chunk, expression, trusted and trust_modules.
function guest.start(script, trace, params)
  environment.trust_modules = script.trust_modules
  local globals = environment.new(script.trusted)
  globals.trace, globals.params = trace, params
  local chunk, problem = guest.compile(script, globals)
  if not chunk then
    local hints = require "tracelua.script.hints" -- not at the top, since every run starts a box
    return { error = hints.syntax(problem, script.source) }
  end

  local outcome = guest.protect(chunk)
  local fields = outcome.result
  if not api.declared[fields] then
    if outcome.error or fields ~= nil or not next(api.declared) then
      return with_findings(outcome)
    end
    return { error = select(2, next(api.declared)) .. "write 'return' before 'metric'" }
  end
  run, fields.run = fields.run, type(fields.run) == "function"
  return { declared = fields, position = api.declared[fields] }
end

--- Runs the metric that `start` found. `declared` is the set of its parameters.
function guest.run(trace, params, declared, brief)
  local function check_name(_, name)
    if declared[name] then return nil end
    local names = require "tracelua.base.names"
    error(names.unknown("parameter", name, names.of(declared)), 2)
  end
  setmetatable(params, { __index = check_name })
  return with_findings(guest.protect(run, trace, params, brief or false))
end

return guest
