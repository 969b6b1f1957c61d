-- Opening a box (see tracelua.sandbox) under a run's limits, and calling into it.
--
-- `settings` may have timeout (ns), max_memory (bytes) and exit_texts, as in tracelua.run.runner.

local declaration = require "tracelua.script.declaration"
local fail = require "tracelua.base.fail"
local sandbox = require "tracelua.sandbox"
local units = require "tracelua.base.units"

local boxes = {}

local MOST_NESTED = 8

local depth = 0 -- how many boxes are running, each called by the one before
local abort_error = nil -- to raise once the outermost has stopped

local function stop_message(why, settings)
  if why == "time" then
    local limit = units.format(settings.timeout, "ns")
    return ("the time limit of %s was reached; --timeout raises it"):format(limit)
  elseif why == "memory" then
    local limit = units.format(settings.max_memory, "bytes")
    return ("the memory limit of %s was reached; --max-memory raises it"):format(limit)
  elseif why == "interrupt" then
    return "interrupted"
  end
  return "out of memory"
end

local function default_exit_texts(text) return "", text .. "\n" end

--- Gives a box's options the texts to write if the process has to end now.
function boxes.set_exit_texts(settings, options)
  local exit_texts = settings.exit_texts or default_exit_texts
  options.last_out, options.last_err = exit_texts(stop_message("time", settings))
end

--- A new box. `options` are those of sandbox.new, and gain the limits in `settings`.
function boxes.open(settings, options)
  if depth == MOST_NESTED then fail.usage("metrics call each other more than %d deep", depth) end
  options.timeout, options.max_memory = settings.timeout, settings.max_memory
  boxes.set_exit_texts(settings, options)
  local box = sandbox.new(options)
  if not box then fail.with(fail.SCRIPT, "out of memory") end
  return box
end

--- Stops every running box, which no script can catch, and then raises `caught` in the host.
function boxes.abort(caught)
  abort_error = caught
  sandbox.interrupt()
end

-- A script can reach the answer that its box gives, so each part of it is validated.
local function outcome_of(answer)
  if type(answer) ~= "table" then answer = { error = answer } end
  if answer.error == nil then
    answer.status, answer.missing = fail.DONE, nil
    return answer
  end
  local _, message = fail.explain(answer.error)
  local outcome = { error = message, status = fail.SCRIPT }
  if answer.inconclusive then
    outcome.status = fail.INCONCLUSIVE
    if declaration.is_needs(answer.missing) then outcome.missing = answer.missing end
  end
  return outcome
end

--- Calls a function of a module inside the box, which answers as those of tracelua.guest do.
--- The outcome also has `status`, and `stopped` if a limit or Ctrl-C ended it.
function boxes.call(box, settings, module, name, ...)
  depth = depth + 1
  local answer, why = box:call(module, name, ...)
  depth = depth - 1
  if abort_error and depth == 0 then
    local caught = abort_error
    abort_error = nil
    error(caught, 0)
  end

  if why == nil or why == "error" then return outcome_of(answer) end
  if why == "trace" then
    local message = outcome_of(answer).error or "the trace could not be read again"
    return { status = fail.TRACE, error = message }
  end
  return { status = fail.SCRIPT, error = answer .. stop_message(why, settings), stopped = true }
end

return boxes
