-- Recording with perf: its command lines, as a recorder for tracelua.record.plan.

local shell = require "tracelua.record.shell"

local perf = { name = "perf", risks = {} } -- it stops at an event that is absent

local BUFFER = "8M" -- for each CPU; only root may lock so much, and only root has kernel events

function perf.part(recipe, events)
  if recipe.tracer then return nil end
  local part = { events = {} }
  for _, event in ipairs(events) do
    if not event:find("^ftrace/") then table.insert(part.events, event) end -- perf has no markers
  end
  if part.events[1] then return part end
  if recipe.perf then return { perf = recipe.perf } end
  return nil
end

local function options(plan)
  local groups = {}
  for _, text in ipairs(plan.perf) do
    local words = {}
    for word in text:gmatch("%S+") do
      table.insert(words, word)
    end
    table.insert(groups, words)
  end
  for _, event in ipairs(plan.events) do
    local name = event:find("/") and event:gsub("/", ":") or "*:" .. event
    if plan.stacks[event] then name = name .. "/call-graph=fp/" end
    table.insert(groups, { "-e", name })
    -- Else each write of these events would cause two more.
    if event:find("syscalls/") then table.insert(groups[#groups], "--exclude-perf") end
  end
  return groups
end

--- The command that records into `path`, as lists of words. What runs meanwhile may follow. Unless
--- `everything` is true, perf records only that and its children.
function perf.command(plan, path, everything)
  local head = { "perf", "record", "-o", path }
  if plan.events[1] then head = { "perf", "record", "-m", BUFFER, "-o", path } end
  if everything then table.insert(head, 3, "-a") end
  return { head, table.unpack(options(plan)) }
end

local WITH_EVENTS = "# Run this as root.\n"
local WITHOUT_EVENTS = "# Run this as root. For one program, leave out -a and put it last.\n"

function perf.instructions(plan, duration)
  local groups = perf.command(plan, "perf.data", true)
  table.insert(groups, shell.sleep(duration))
  return plan.events[1] and WITH_EVENTS or WITHOUT_EVENTS, shell.lines(groups) .. "\n"
end

function perf.hint(plan)
  local words = shell.flatten { { "perf", "record" }, table.unpack(options(plan)) }
  if plan.events[1] then table.insert(words, 3, "-a") end
  return "To record it, add these options to the command:\n" .. shell.line(words)
end

return perf
