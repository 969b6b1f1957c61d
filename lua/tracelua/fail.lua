-- The exit statuses, and errors that carry one.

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

--- The status and message of any caught error.
function fail.explain(caught)
  if getmetatable(caught) == Failure then return caught.status, caught.message end
  return fail.SCRIPT, caught == "not enough memory" and "out of memory" or tostring(caught)
end

local GRAVITY = { [0] = 0, [5] = 1, [1] = 2, [3] = 3, [4] = 4, [2] = 5 }

--- The status that wins when both occur.
function fail.worse(a, b) return GRAVITY[b] > GRAVITY[a] and b or a end

return fail
