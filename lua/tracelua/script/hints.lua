-- What to say about the mistakes that Lua itself explains badly, or lets pass.

local core = require "tracelua.core"

local hints = {}

local GLOBALS = { "trace", "tracelua", "params", "plot", "metric", "print" }

-- { a pattern for Lua's message, the remedy }
local SYNTAX = {
  { "near '!'$", "Lua writes ~= and not" },
  { "near '&'$", "Lua writes and" },
  { "near '|'$", "Lua writes or" },
  { "<eof> expected near '='$", "compare with ==" },
  { "malformed number near '%d[%d.]*[nums]'$", 'write a time as tracelua.duration("16ms")' },
}

--- Lua's message for a syntax error in `source`, with the remedy if it is a usual one.
function hints.syntax(message, source)
  if source:lower():find("^%s*select%s.*%sfrom%s") then
    return message .. '; queries are Lua, not SQL: trace.sched:select("ts", "dur"):head(10)'
  end
  for _, mistake in ipairs(SYNTAX) do
    if message:find(mistake[1]) then return message .. "; " .. mistake[2] end
  end
  return message
end

--- How to write the trace's table of that name, if there is one.
function hints.table(name)
  for _, known in ipairs(core.schema()) do
    if known.name == name then return "trace." .. name end
  end
end

--- Lua's message for an error, with what a global that is nil may have been meant to be.
function hints.global(message)
  local name = message:match("a nil value %(global '([%w_]+)'%)$")
  if not name then return message end
  local meant = hints.table(name) or core.nearest(name, GLOBALS)
  return meant and meant ~= name and ("%s; did you mean '%s'?"):format(message, meant) or message
end

--- Warnings for the events that `source` reads and that look like a misspelling of a recorded one.
--- Such a table is only empty. A script that asks `has` is taken to know.
function hints.events(source, trace)
  local warnings = {}
  if source:find(":has[%s(\"']") then return warnings end
  for name in source:gmatch(":events[%s(]*[\"']([%w_/:]+)[\"']") do
    local meant = not trace:has(name) and core.nearest(name, trace:event_names())
    warnings[#warnings + 1] = meant
      and ("this trace recorded no event '%s'; did you mean '%s'?"):format(name, meant) or nil
  end
  return warnings
end

return hints
