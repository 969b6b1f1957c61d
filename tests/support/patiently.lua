-- For specs of `--timeout` in which one piece of work must be stopped while another finishes.
--
-- No fixed limit suits them: a short one fails on a busy machine, and a long one is always waited
-- for. So `attempt` gets a short limit, such as "250ms", and after each failure one that is four
-- times as long. The spec fails only if it still fails with a limit of over a minute.

local ENOUGH_MS = 60000

return function(first_ms, attempt)
  local limit_ms = first_ms
  while limit_ms < ENOUGH_MS do
    if pcall(attempt, limit_ms .. "ms") then return end
    limit_ms = limit_ms * 4
  end
  attempt(limit_ms .. "ms")
end
