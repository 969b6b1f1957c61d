-- The exit statuses, and errors that carry one. A status always comes from an error's type, never
-- from its wording.

local core = require "tracelua.core"

local fail = {
  DONE = 0,
  CHECK = 1,
  USAGE = 2,
  TRACE = 3,
  SCRIPT = 4, -- also a machine that ran out of memory or disk
  INCONCLUSIVE = 5,
  CLOSED_PIPE = 141, -- what a shell reports for SIGPIPE
}

local Failure = { __tostring = function(failure) return failure.message end }

--- Raises { status, message }; the arguments after `status` are string.format's.
function fail.with(status, ...)
  error(setmetatable({ status = status, message = string.format(...) }, Failure))
end

function fail.usage(...) fail.with(fail.USAGE, ...) end

--- The status for the cause of a failure in the native core: "trace" or "memory".
function fail.status_of(cause)
  if cause == "trace" then return fail.TRACE end
  return fail.SCRIPT
end

local function native_failure(cause, message)
  return setmetatable({ status = fail.status_of(cause), message = message, cause = cause }, Failure)
end

--- As pcall, except that meanwhile the native core raises failures with a status and a `cause`,
--- where it would raise strings.
function fail.try(body, ...) return core.try(native_failure, body, ...) end

--- Whether an error that fail.try caught is one of the native core.
function fail.is_native(caught) return getmetatable(caught) == Failure and caught.cause ~= nil end

--- The status and message of any caught error.
function fail.explain(caught)
  if getmetatable(caught) == Failure then return caught.status, caught.message end
  if caught == "not enough memory" then return fail.SCRIPT, "out of memory" end
  return fail.SCRIPT, tostring(caught)
end

local SEVERITY = {
  [fail.DONE] = 0,
  [fail.INCONCLUSIVE] = 1,
  [fail.CHECK] = 2,
  [fail.TRACE] = 3,
  [fail.SCRIPT] = 4,
  [fail.USAGE] = 5,
}

--- The status that wins when both occur.
function fail.worse(a, b)
  if SEVERITY[b] > SEVERITY[a] then return b end
  return a
end

return fail
