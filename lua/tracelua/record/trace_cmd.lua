-- Recording with trace-cmd: its command lines, as a recorder for tracelua.record.plan.

local shell = require "tracelua.record.shell"

local trace_cmd = { name = "trace-cmd", risks = { any = true } } -- -i skips an absent event

local BUFFER_KB = "8192" -- for each CPU

function trace_cmd.part(recipe, events, target)
  if recipe.tracer and target.tracers and not target.tracers[recipe.tracer] then return nil end
  if not (events[1] or recipe.tracer) then return nil end
  return { events = events, tracer = recipe.tracer }
end

-- The group "ftrace" has the markers and the tracers' records, which have no switch of their own.
local function options(plan)
  local groups = {}
  for _, event in ipairs(plan.events) do
    if not event:find("^ftrace/") then
      local name = event:gsub("/", ":")
      table.insert(groups, { "-e", name })
      if plan.stacks[event] then groups[#groups] = { "-e", name, "-R", "stacktrace" } end
    end
  end
  if plan.tracer or not groups[1] then table.insert(groups, 1, { "-p", plan.tracer or "nop" }) end
  return groups
end

--- The command that records into `path`, as lists of words. What runs meanwhile may follow.
function trace_cmd.command(plan, path)
  local head = { "trace-cmd", "record", "-b", BUFFER_KB, "-o", path }
  if not plan.target.events then table.insert(head, 3, "-i") end -- go on if an event is absent
  return { head, table.unpack(options(plan)) }
end

function trace_cmd.instructions(plan, duration)
  local groups = trace_cmd.command(plan, "trace.dat")
  table.insert(groups, shell.sleep(duration))
  return "# Run this as root.\n", shell.lines(groups) .. "\n"
end

function trace_cmd.hint(plan)
  return "To record it, add these options to the command:\ntrace-cmd record -i "
    .. shell.line(shell.flatten(options(plan)))
end

return trace_cmd
